"""Reads and replaces slices and bit fields."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from ptoref.asl.check import expressions, operators, static, typespecs
from ptoref.asl.check.scope import WRITES, Scope
from ptoref.asl.errors import Problem
from ptoref.asl.runtime.text import brief
from ptoref.asl.semantics import fold, ir, symbolic, terms
from ptoref.asl.semantics.fold import prim
from ptoref.asl.semantics.symbolic import Term
from ptoref.asl.semantics.types import BitField, Bits, Integer, Type
from ptoref.asl.syntax import tree


class Slice(NamedTuple):
    low: ir.Expr  # checked against the width of what is sliced
    size: ir.Expr  # cannot fail once `low` has been evaluated
    width: Term


def check(scope: Scope, node: tree.Slice, base: Type) -> Slice:
    pos = node.pos
    width: Term = 1
    if node.high:
        what = "a bound of `[high:low]`"
        high = static.constrained(scope, node.high, what)
        width = symbolic.add(symbolic.subtract(high, static.constrained(scope, node.low, what)), 1)
        low: ir.Expr = node.low.checked
    else:
        with scope.forbidding(WRITES, pos, "the place of a slice may call only `pure` and `readonly` functions"):
            low = expressions.check_kind(scope, node.low, Integer, "the place of a slice")
        if node.width:
            width = static.constrained(scope, node.width, "the width of a slice")
    typespecs.bits(width, pos)
    size = terms.to_expr(width, pos)
    if node.width and not fold.is_inert(node.width.checked):
        size = node.width.checked
    size = fold.checked_width(size, pos)
    if not isinstance(base, Bits):
        return Slice(fold.within(low, 0, None, pos, "a slice starts at bit {}"), size, width)
    last = terms.to_expr(symbolic.subtract(base.width, width), pos)
    message = (
        f"bit {{}} is outside {base.spelling()}"
        if width == 1
        else f"the slice [{{}} +: {brief(width)}] is outside {base.spelling()}"
    )
    return Slice(fold.within(low, 0, last, pos, message), size, width)


def bit_field(type_: Bits, name: str, pos: int) -> BitField:
    for field in type_.fields:
        if field.name == name:
            return field
    raise Problem(pos, f"{type_} has no field {name}")


def of_fields(fields: Sequence[BitField], pos: int) -> list[Slice]:
    return [
        Slice(fold.const(low, pos), fold.const(width, pos), width) for field in fields for low, width in field.slices
    ]


def total(slices: Sequence[Slice], pos: int) -> Bits:
    return typespecs.bits(reduce(symbolic.add, (part.width for part in slices)), pos)


def extract(value: ir.Expr, slices: Sequence[Slice], pos: int) -> ir.Expr:
    def gather(whole: ir.Expr) -> ir.Expr:
        parts = [
            fold.typed(prim("wrap", pos, prim("shr", pos, whole, low), size), Bits(width))
            for low, size, width in slices
        ]
        return reduce(lambda high, low: operators.concatenate(pos, high, low), parts)

    return gather(value) if len(slices) == 1 else fold.evaluated_once([value], gather)


def split(value: ir.Expr, widths: Sequence[Term], pos: int) -> list[ir.Expr]:
    """Cuts a stable value into parts, the most significant first."""
    if len(widths) == 1:
        return [value]
    parts = []
    low: Term = 0
    for width in reversed(widths):
        parts.append(extract(value, [Slice(terms.to_expr(low, pos), terms.to_expr(width, pos), width)], pos))
        low = symbolic.add(low, width)
    return parts[::-1]


def insert(whole: ir.Expr, place: Slice, value: ir.Expr, pos: int) -> ir.Expr:
    """`whole` with one slice replaced. `whole` must be inert, and `place.low` stable."""
    low, size, _ = place
    ones = prim("wrap", pos, -1, size)
    if fold.is_const(low) and fold.is_const(size) and whole.hi is not None:
        kept = prim("xor", pos, prim("wrap", pos, -1, operators.width_of(whole)), prim("shl", pos, ones, low))
        return fold.typed(prim("or", pos, prim("and", pos, whole, kept), prim("shl", pos, value, low)), whole.type)

    # Flipping the bits that differ needs no mask as wide as the whole.
    def flip(old: ir.Expr) -> ir.Expr:
        changes = prim("xor", pos, prim("wrap", pos, prim("shr", pos, old, low), size), value)
        return prim("xor", pos, old, prim("shl", pos, changes, low))

    return fold.typed(fold.evaluated_once([whole], flip), whole.type)


def require_disjoint(slices: Sequence[Slice], pos: int) -> ir.Expr:
    """Refuses known slices that overlap, and gives the test that the others do not."""
    known = [(low.value, width) for low, _, width in slices if fold.is_const(low) and isinstance(width, int)]
    typespecs.require_disjoint(known, pos)
    if len(known) == len(slices):
        return fold.const(True, pos)
    if len(slices) > 32:
        raise Problem(pos, "more than 32 slices with places that are not constant are assigned at once")
    ends = [prim("add", pos, low, size) for low, size, _ in slices]
    apart = [
        prim("any", pos, prim("le", pos, ends[i], slices[j].low), prim("le", pos, ends[j], slices[i].low))
        for i in range(len(slices))
        for j in range(i)
    ]
    return prim("all", pos, *apart)
