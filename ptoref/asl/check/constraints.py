"""The sets of integers that constrained types stand for."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import lru_cache, reduce

from ptoref.asl.semantics import bounds, ir, operations, symbolic, terms
from ptoref.asl.semantics.symbolic import Apply, Term
from ptoref.asl.semantics.terms import Range, at_most
from ptoref.asl.semantics.types import INTEGER, Integer, Precision

_MAX_ENUMERATED = 512
_MAX_SYMBOLIC = 32
# Past these sizes the language itself stops enumerating the results of an operation.
_LANGUAGE_RANGE, _LANGUAGE_PAIRS = (1 << 14) + 1, 1 << 17


class AlwaysFails(Exception):
    """No pair of operands meets the operation's precondition."""


@lru_cache(maxsize=4096)
def exactly(value: Term) -> Integer:
    return Integer(((value, value),))


def union(first: Integer, second: Integer) -> Integer:
    if first.ranges is None or second.ranges is None:
        return INTEGER
    return Integer(terms.merged(first.ranges + second.ranges), max(first.precision, second.precision))


def negated(type_: Integer) -> Integer:
    return combine("sub", exactly(0), type_)


def _sizes(ranges: Sequence[Range]) -> list[int]:
    return [max(b - a + 1, 0) if isinstance(a, int) and isinstance(b, int) else 1 for a, b in ranges]


def _points(ranges: Sequence[Range]) -> list[Range]:
    return [
        point
        for low, high in ranges
        for point in (
            [(v, v) for v in range(low, high + 1)] if isinstance(low, int) and isinstance(high, int) else [(low, high)]
        )
    ]


def bound(value: int | None) -> Term:
    """A known bound, or one about which nothing can be proved."""
    return symbolic.atom(ir.Local("?", INTEGER, 0)) if value is None else value


def _hull(ranges: Sequence[Range]) -> list[Range]:
    low, high = bounds.of_type(Integer(tuple(ranges)))
    return [(bound(low), bound(high))]


def combine(op: str, left: Integer, right: Integer) -> Integer:
    """The type of an operation's result. `op` is a primitive, or "exact" for DIV."""
    if left.ranges is None or right.ranges is None:
        return INTEGER
    lefts: Sequence[Range] = left.ranges
    rights: Sequence[Range] = right.ranges
    precision = max(left.precision, right.precision)
    # Drop the divisors, shifts and exponents that would fail at run time.
    if op not in ("add", "sub", "mul"):
        least = int(op in ("div", "mod", "exact"))
        rights = [
            (max(low, least) if isinstance(low, int) else low, high)
            for low, high in rights
            if not isinstance(high, int) or high >= least
        ]
        if not rights:
            raise AlwaysFails
    # The results of these operations have gaps, so list the operands one by one if there are few enough.
    if op not in ("add", "sub"):
        left_sizes, right_sizes = _sizes(lefts), _sizes(rights)
        pairs = sum(right_sizes) * (1 if op == "mod" else sum(left_sizes))
        if precision == Precision.EXACT and (
            max(left_sizes + right_sizes) > _LANGUAGE_RANGE or pairs > _LANGUAGE_PAIRS
        ):
            precision = Precision.LOST
        elif op == "mod":
            pass
        elif 0 < pairs <= _MAX_ENUMERATED:
            lefts, rights = _points(lefts), _points(rights)
        else:
            precision = max(precision, Precision.HULL)
    if len(lefts) * len(rights) > (_MAX_SYMBOLIC if _symbolic([*lefts, *rights]) else _MAX_ENUMERATED):
        lefts, rights, precision = _hull(lefts), _hull(rights), max(precision, Precision.HULL)
    results = [result for first in lefts for second in rights for result in _combine(op, first, second)]
    if not results:
        raise AlwaysFails
    return Integer(terms.merged(results), precision)


def quotient(dividend: Term, divisor: Term) -> Term:
    """The result of DIV, which is exact."""
    if isinstance(divisor, int) and divisor > 0:
        return symbolic.divide(dividend, divisor)
    return 1 if dividend == divisor else terms.apply("div", dividend, divisor)


def _combine(op: str, first: Range, second: Range) -> list[Range]:
    (a, b), (c, d) = first, second

    def result(left: Term, right: Term) -> Term:
        return quotient(left, right) if op == "exact" else terms.apply(op, left, right)

    if op == "add":
        return [(result(a, c), result(b, d))]
    if op == "sub":
        return [(result(a, d), result(b, c))]
    if op == "mod":
        return [(0, symbolic.subtract(d, 1))]
    if op == "exact" and isinstance(a, int) and isinstance(b, int) and isinstance(c, int) and c == d:
        return [(-(-a // c), b // c)] if -(-a // c) <= b // c else []
    if a == b and c == d:
        return [(result(a, c), result(a, c))]
    if not _symbolic([first, second]):
        spans = [bounds.of_type(Integer((span,))) for span in (first, second)]
        low, high = operations.interval("div" if op == "exact" else op, spans)
        return [(bound(low), bound(high))]
    if op == "pow":
        below = result(symbolic.subtract(0, a), d)
        return [(0, result(b, d)), (symbolic.subtract(0, below), below)] + [(1, 1)] * (c != d)
    if op == "mul":
        if at_most(0, c) and (c == d or at_most(0, a)):
            return [(result(a, c), result(b, d))]
        corners = [result(left, right) for left in first for right in second]
        return [(low, high) for low in corners for high in corners]
    # The result moves one way with the left operand, and towards or away from zero with the right.
    least = c if c == d else int(op in ("div", "exact"))
    return [(result(a, least), result(b, d)), (result(a, d), result(b, least))]


def _of_atom(atom: Hashable) -> Integer:
    if isinstance(atom, Apply):
        args = [_expanded(arg) for arg in atom.args]
        if atom.op == "if":
            return union(args[1], args[2])
        return combine(str(atom.op), *args) if atom.op in ("mul", "div", "mod", "pow", "shr") else INTEGER
    type_ = atom.expr.type if isinstance(atom, terms.Opaque) else getattr(atom, "type", None)
    return type_ if isinstance(type_, Integer) else INTEGER


def _expanded(term: Term) -> Integer:
    """The values of a term, given the types of its atoms."""
    if isinstance(term, int):
        return exactly(term)
    total = exactly(0)
    for factors, coefficient in term.ordered():
        product = reduce(lambda a, b: combine("mul", a, b), map(_of_atom, factors), exactly(coefficient.numerator))
        total = combine("add", total, combine("div", product, exactly(coefficient.denominator)))
    return total


def _covered(span: Range, targets: Sequence[Range], depth: int = 3) -> bool:
    low, high = span
    if span in targets or any(at_most(least, low) and at_most(high, most) for least, most in targets):
        return True
    if isinstance(low, int) and isinstance(high, int):
        return low > high
    if depth == 0:
        return False
    try:
        lows, highs = _expanded(low).ranges, _expanded(high).ranges
    except AlwaysFails:
        return False
    if lows is None or highs is None:
        return False
    wider = terms.merged(lows if low == high else [(least, most) for least, _ in lows for _, most in highs])
    if span in wider or _symbolic(wider) > _MAX_SYMBOLIC:
        return False
    return all(_covered(part, targets, depth - 1) for part in wider)


def _symbolic(ranges: Sequence[Range]) -> int:
    return sum(not isinstance(low, int) or not isinstance(high, int) for low, high in ranges)


def is_subset(inner: Integer, outer: Integer) -> bool:
    if outer.ranges is None:
        return True
    return inner.ranges is not None and all(_covered(span, outer.ranges) for span in inner.ranges)
