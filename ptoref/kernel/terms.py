"""What is known of a scalar before the run. This is how a[i : i + 32] is found to have 32 rows."""

from collections.abc import Hashable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Unknown:
    """A number that the kernel will compute. Two with one `origin` are the same number."""

    origin: Hashable = field(default_factory=object)
    values: range | None = field(default=None, compare=False)
    # Expected upper bounds. They only decide how much room a tile gets, and the run checks that the size fits.
    ceilings: "tuple[Terms, ...]" = field(default=(), compare=False)


# A sum of multiples of unknowns, with the constant under None.
Terms = dict[Unknown | None, int]


def combined(left: Terms, right: Terms, factor: int) -> Terms:
    """left + factor * right."""
    sums = {key: left.get(key, 0) + factor * right.get(key, 0) for key in left | right}
    return {key: multiple for key, multiple in sums.items() if multiple}


def constant_of(terms: Terms) -> int | None:
    return None if terms.keys() - {None} else terms.get(None, 0)


def values_of(terms: Terms) -> range | None:
    """A range that surely holds the sum."""
    lowest = highest = 0
    for unknown, multiple in terms.items():
        values = range(1, 2) if unknown is None else unknown.values
        if not values:
            return None
        ends = multiple * values[0], multiple * values[-1]
        lowest, highest = lowest + min(ends), highest + max(ends)
    return range(lowest, highest + 1)


def ceiling_of(terms: Terms, depth: int = 6) -> int | None:
    """The greatest value that the sum is expected to have."""
    found: list[int | None] = [values[-1] if (values := values_of(terms)) else None]
    unknown = next((each for each, multiple in terms.items() if each and each.ceilings and multiple > 0), None)
    if unknown and depth:
        rest = combined(terms, {unknown: 1}, -terms[unknown])
        found += (ceiling_of(combined(rest, ceiling, terms[unknown]), depth - 1) for ceiling in unknown.ceilings)
    return min((each for each in found if each is not None), default=None)


def forgotten(terms: Terms) -> Terms:
    """What is still known of a scalar once a loop or a branch may have changed it."""
    ceiling = ceiling_of(terms)
    return {Unknown(ceilings=(terms,) if ceiling is None else (terms, {None: ceiling})): 1}


def counter_terms(first: object, step: int, values: range | None) -> Terms:
    """`first` is an int if it is known, and the counter's `values` are there if its end is known too."""
    trip = Unknown(values=range((values[-1] - values[0]) // step + 1) if values else None)
    return combined({trip: step}, {None: first}, 1) if isinstance(first, int) else {trip: 1}


def result_terms(mnemonic: str, left: Terms, right: Terms) -> Terms:
    """What is known of a scalar instruction's result. The mnemonic "floordiv" stands for Python's //."""
    first, second = constant_of(left), constant_of(right)
    origin = mnemonic, frozenset(left.items()), frozenset(right.items())
    if mnemonic in ("add", "sub"):
        return combined(left, right, 1 if mnemonic == "add" else -1)
    if mnemonic == "mul" and first is not None:
        return combined({}, right, first)
    if mnemonic in ("min", "max") and first is not None and second is not None:
        return combined({}, {None: (min if mnemonic == "min" else max)(first, second)}, 1)
    if second is not None:
        if mnemonic == "mul" or (mnemonic == "sll" and 0 <= second < 63):
            return combined({}, left, second if mnemonic == "mul" else 1 << second)
        if (mnemonic == "floordiv" and second > 0) or (mnemonic == "sra" and 0 <= second < 63):
            return _quotient(left, second if mnemonic == "floordiv" else 1 << second)
    return {Unknown(origin, ceilings=(left, right) if mnemonic == "min" else ()): 1}


def _quotient(dividend: Terms, divisor: int) -> Terms:
    """Takes out what divides exactly, so that (c + 128) // 32 is c // 32 + 4."""
    whole = {key: multiple // divisor for key, multiple in dividend.items() if key is None or not multiple % divisor}
    rest = combined(dividend, whole, -divisor)
    if constant_of(rest) is not None:
        return combined(whole, {}, 0)
    values, ceiling = values_of(rest), ceiling_of(rest)
    unknown = Unknown(
        ("floordiv", frozenset(rest.items()), divisor),
        values and range(values[0] // divisor, values[-1] // divisor + 1),
        () if ceiling is None else ({None: ceiling // divisor},),
    )
    return combined(whole, {unknown: 1}, 1)
