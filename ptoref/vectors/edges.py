"""The bit patterns at which a unit is most likely to go wrong, listed systematically."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ptoref import numeric
from ptoref.numeric.formats import Format

Patterns = NDArray[np.uint64]

MOST_EXHAUSTIVE = 1 << 16  # A unit with no more combinations of operands than this is given all of them.
_MOST_CROSSED = 1 << 14  # the limit on the combinations of edge patterns


def step_of(fmt: Format) -> int:
    """The difference between neighbouring patterns, which is the lowest bit that may be set."""
    return fmt.valid & -fmt.valid


def pattern_count(fmt: Format) -> int:
    return 1 << fmt.valid.bit_count()


def every_pattern(fmt: Format) -> Patterns:
    return np.arange(pattern_count(fmt), dtype=np.uint64) * np.uint64(step_of(fmt))


def crossed(patterns: Patterns, operands: int) -> Patterns:
    """Every combination of the patterns, as one row of `operands` patterns for each."""
    return np.stack(np.meshgrid(*[patterns] * operands, indexing="ij"), axis=-1).reshape(-1, operands)


def edges(fmt: Format, operands: int = 1) -> Patterns:
    """The edge patterns of a format.

    There are three lists, from the most detailed (2) to the least (0). This is the first whose combinations for that
    many operands are few enough, or an empty list if none is.
    """
    for detail in (2, 1, 0):
        found = set(_float_edges(fmt, detail) if fmt.is_float else _integer_edges(fmt, detail))
        if len(found) ** operands <= _MOST_CROSSED:
            return np.array(sorted(found), np.uint64)
    return np.array([], np.uint64)


def _runs(width: int, detail: int) -> set[int]:
    """Values of `width` bits that have a single one, or a single run of ones that starts at either end."""
    ones = (1 << width) - 1
    places = range(width) if detail == 2 else (0, 1, width - 1) if detail else (0,)
    runs = {each for place in places if place >= 0 for each in (1 << place, (1 << place) - 1, -1 << place)}
    return {run & ones for run in (0, ones, *runs)}


def _float_edges(fmt: Format, detail: int) -> Iterator[int]:
    if fmt.encoding != "float":  # HiF8 and E8M0 do not have an exponent and a mantissa in fixed places.
        magnitudes = {*_runs(fmt.bits, detail), fmt.largest, numeric.from_number(1, fmt)}
    else:
        top, bias, digits = (1 << fmt.exponent_bits) - 1, fmt.bias, fmt.mantissa_bits
        exponents = {0, bias, top}
        if detail:
            exponents |= {1, top - 1, bias - 1, bias + 1, bias - digits - 1}
        if detail == 2:
            exponents |= {2, top - 2, digits, bias - digits, *(bias + n for n in (2, 3, digits, digits + 1))}
        fields = product((each for each in exponents if 0 <= each <= top), _runs(digits, detail))
        magnitudes = {fmt.largest, *((exponent << digits | mantissa) << fmt.padding for exponent, mantissa in fields)}
    return (magnitude ^ sign for magnitude in magnitudes for sign in (0, fmt.sign))


def _integer_edges(fmt: Format, detail: int) -> Iterator[int]:
    values = _runs(fmt.bits, detail) | {fmt.largest}
    if detail == 2:  # A sum of two powers of two can be a tie when it is converted to a float.
        values |= {(1 << high) + (1 << low) + n for high in range(fmt.bits) for low in range(high) for n in (0, 1)}
    return (sign * value & fmt.valid for value in values for sign in (1, -1))


def with_neighbours(patterns: Patterns, fmt: Format) -> Patterns:
    """The patterns just below those given, then the patterns themselves, and then those just above."""
    step = np.uint64(step_of(fmt))
    return np.concatenate([patterns - step, patterns, patterns + step]) & np.uint64(fmt.valid)


def rounding_boundaries(source: Format, result: Format) -> Patterns:
    """The sources of a conversion at which rounding is hardest.

    They lie at each quarter of the way between neighbouring results, and past the last result. Each comes with its two
    neighbours.
    """
    results = every_pattern(result) if result.bits <= 8 else edges(result)
    both = np.concatenate([results, (results - np.uint64(step_of(result))) & np.uint64(result.valid)])
    here, before = numeric.convert(both, result, "FP64")[0].view(np.float64).reshape(2, -1)
    with np.errstate(all="ignore"):
        points = here + np.outer([-0.75, -0.5, -0.25, 0, 0.5, 1], here - before)
    points = np.unique(points[np.isfinite(points)])
    return np.unique(
        with_neighbours(numeric.convert(points.view(np.uint64), "FP64", source)[0].astype(np.uint64), source)
    )
