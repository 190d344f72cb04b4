"""Interval arithmetic for the primitive operations, and the intervals of terms and types."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import reduce
from math import ceil, floor
from typing import TypeAlias

from ptoref.asl.semantics import types
from ptoref.asl.semantics.symbolic import Apply, Term

Interval: TypeAlias = tuple[int | None, int | None]
ANYTHING: Interval = (None, None)
# Bounds of more bits than this count as no bound: they prove nothing useful, and cost time.
_MAX_BITS = 4096


def hull(first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    return None if a is None or c is None else min(a, c), None if b is None or d is None else max(b, d)


def meet(first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    return a if c is None or (a is not None and a > c) else c, b if d is None or (b is not None and b < d) else d


def of_width(width: int | None) -> Interval:
    return 0, None if width is None or width > _MAX_BITS else (1 << max(width, 0)) - 1


def _add(first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    return None if a is None or c is None else a + c, None if b is None or d is None else b + d


def _negate(value: Interval) -> Interval:
    low, high = value
    return None if high is None else -high, None if low is None else -low


def _multiply(first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    if a is not None and b is not None and c is not None and d is not None:
        if max(-a, b).bit_length() + max(-c, d).bit_length() <= _MAX_BITS:
            corners = a * c, a * d, b * c, b * d
            return min(corners), max(corners)
        return (0 if a >= 0 and c >= 0 else None), None
    return (a * c if a is not None and c is not None and a >= 0 and c >= 0 else None), None


def _divide(first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    least = max(c or 1, 1)
    most = None if d is None else max(d, 1)
    low = None if a is None else a // least if a < 0 else a // most if most else 0
    high = None if b is None else b // least if b >= 0 else b // most if most else -1
    return low, high


def _two_to_the(exponent: Interval) -> Interval:
    low, high = exponent
    return 1 << min(max(low or 0, 0), _MAX_BITS), None if high is None or high > _MAX_BITS else 1 << max(high, 0)


def _power(base: Interval, exponent: Interval) -> Interval:
    (a, b), (c, d) = base, exponent
    if a is None or b is None or d is None or max(-a, b).bit_length() * d > _MAX_BITS:
        return (None if a is None or a < 0 else min(a, 1)), None
    most: int = max(max(-a, b, 0) ** max(d, 0), 1)
    return (-most if a < 0 else 0 if a == 0 else a ** min(max(c or 0, 0), max(d, 0))), most


def _bitwise(op: str, first: Interval, second: Interval) -> Interval:
    (a, b), (c, d) = first, second
    naturals = [high for low, high in (first, second) if low is not None and low >= 0]
    if op == "and" and naturals:
        return 0, min((high for high in naturals if high is not None), default=None)
    if a is None or b is None or c is None or d is None:
        return (0 if len(naturals) == 2 else None), None
    top = 1 << max(a.bit_length(), b.bit_length(), c.bit_length(), d.bit_length())
    if len(naturals) < 2:
        return -top, top - 1
    return (max(a, c) if op == "or" else 0), min(top - 1, b + d)


def of_operation(op: Hashable, args: Sequence[Interval]) -> Interval:
    """What an operation on integers can give, if its precondition holds."""
    first, second = args[0], args[-1]
    (a, b), d = first, second[1]
    match op:
        case "add":
            return _add(first, second)
        case "sub":
            return _add(first, _negate(second))
        case "wrap":
            return meet(of_width(d), (0, b if a is not None and a >= 0 else None))
        case "shr":
            return _divide(first, _two_to_the(second))
        case "shl":
            return _multiply(first, _two_to_the(second))
        case "and" | "or" | "xor":
            return _bitwise(str(op), first, second)
        case "mul":
            return _multiply(first, second)
        case "div":
            return _divide(first, second)
        case "mod":
            return meet((0, None if d is None else d - 1), (0, b if a is not None and a >= 0 else None))
        case "signed":
            half = _two_to_the(_add(second, (-1, -1)))[1]
            return ANYTHING if half is None else (-half, half - 1)
        case "neg":
            return _negate(first)
        case "abs":
            return meet(hull(first, _negate(first)), (max(a or 0, 0), None))
        case "min":
            return hull(first, second)[0], meet(first, second)[1]
        case "max":
            return meet(first, second)[0], hull(first, second)[1]
        case "pow":
            return _power(first, second)
        case "bit_count" | "bit_length":
            return int(a is not None and a > 0), None if b is None else b.bit_length()
        case "if":
            return hull(args[1], args[2])
    return ANYTHING


def _of_atom(atom: Hashable) -> Interval:
    if isinstance(atom, Apply):
        return of_operation(atom.op, [of_term(arg) for arg in atom.args])
    return getattr(atom, "lo"), getattr(atom, "hi")  # noqa: B009


def of_term(term: Term) -> Interval:
    if isinstance(term, int):
        return term, term
    low = high = 0  # These may be fractions on the way.
    bounded_below = bounded_above = True
    for monomial, coefficient in term.terms:
        product: Interval = (1, 1)
        for index, factor in enumerate(factor for factor, power in monomial for _ in range(power)):
            product = _multiply(product, _of_atom(factor)) if index else _of_atom(factor)
        least, most = product if coefficient > 0 else product[::-1]
        bounded_below &= least is not None
        bounded_above &= most is not None
        low += (least or 0) * coefficient  # type: ignore[assignment]
        high += (most or 0) * coefficient  # type: ignore[assignment]
    return ceil(low) if bounded_below else None, floor(high) if bounded_above else None


def of_type(type_: types.Type) -> Interval:
    if type(type_) is types.Bits:
        return of_width(of_term(type_.width)[1])
    if type(type_) is types.Integer and type_.ranges:
        return reduce(hull, [(of_term(low)[0], of_term(high)[1]) for low, high in type_.ranges])
    if type(type_) is types.Enumeration:
        return 0, len(type_.labels) - 1
    return ANYTHING
