"""The intervals of terms and of types."""

from __future__ import annotations

from collections.abc import Hashable
from functools import reduce
from math import ceil, floor

from ptoref.asl.semantics import intervals, operations, types
from ptoref.asl.semantics.intervals import Interval
from ptoref.asl.semantics.symbolic import Apply, Term


def _of_atom(atom: Hashable) -> Interval:
    if not isinstance(atom, Apply):
        return getattr(atom, "lo"), getattr(atom, "hi")  # noqa: B009
    args = [of_term(arg) for arg in atom.args]
    return intervals.hull(args[1], args[2]) if atom.op == "if" else operations.interval(str(atom.op), args)


def of_term(term: Term) -> Interval:
    if isinstance(term, int):
        return term, term
    low = high = 0  # These may be fractions on the way.
    bounded_below = bounded_above = True
    for monomial, coefficient in term.terms:
        product: Interval = (1, 1)
        for index, factor in enumerate(factor for factor, power in monomial for _ in range(power)):
            product = operations.interval("mul", [product, _of_atom(factor)]) if index else _of_atom(factor)
        least, most = product if coefficient > 0 else product[::-1]
        bounded_below &= least is not None
        bounded_above &= most is not None
        low += (least or 0) * coefficient  # type: ignore[assignment]
        high += (most or 0) * coefficient  # type: ignore[assignment]
    return ceil(low) if bounded_below else None, floor(high) if bounded_above else None


def of_type(type_: types.Type) -> Interval:
    if type(type_) is types.Bits:
        return intervals.of_width(of_term(type_.width)[1])
    if type(type_) is types.Integer and type_.ranges:
        (low, high), *others = type_.ranges
        if not others and type(low) is int and type(high) is int:
            return low, high
        return reduce(intervals.hull, [(of_term(low)[0], of_term(high)[1]) for low, high in type_.ranges])
    if type(type_) is types.Enumeration:
        return 0, len(type_.labels) - 1
    return intervals.ANYTHING
