"""How values lie in compiled code: a record is its scalar leaves, and an array has a column for each leaf."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ptoref.asl.native.values import INT64_MAX, INT64_MIN, width_for
from ptoref.asl.semantics import ir, types

BUFFER_BITS = {"B": 8, "H": 16, "I": 32, "Q": 64}


class UnsupportedError(Exception):
    """Something that compiled code cannot do. The first handler that knows the place in the ASL fills in `pos`."""

    def __init__(self, what: str, pos: int | None = None) -> None:
        super().__init__(what)
        self.pos = pos


class Leaf(NamedTuple):
    """One scalar of a value or, inside an array, the column of that scalar in all the elements."""

    suffix: str  # for naming variables
    type: types.Type
    lo: int | None
    hi: int | None
    length: int | None = None  # of its column, if it is inside an array

    @property
    def limits(self) -> tuple[int, int]:
        """Its interval, with the machine's limit where ASL has none."""
        most = (1 << 64) - 1 if isinstance(self.type, types.Bits) else INT64_MAX
        return INT64_MIN if self.lo is None else self.lo, most if self.hi is None else self.hi

    @property
    def width(self) -> int:
        return width_for(*self.limits)

    @property
    def reference_width(self) -> int:
        """The bits of a scalar global that is passed by reference. Narrow flags let a vector hold more elements."""
        return 32 if self.limits[0] >= 0 and self.limits[1] < 1 << 31 else self.width


def parts(type_: types.Type) -> Sequence[tuple[str, types.Type]]:
    """The fields of a record or the items of a tuple."""
    if isinstance(type_, types.Record):
        return type_.fields
    assert isinstance(type_, types.Tuple)
    return [(f"item{position}", item) for position, item in enumerate(type_.items)]


def length_of(array: types.Array) -> int:
    if not isinstance(array.length, int):
        raise UnsupportedError("use an array whose length is not constant")
    return array.length


def leaves(type_: types.Type) -> list[Leaf]:
    return _leaves(type_, id(type_))


@lru_cache(maxsize=4096)
def _leaves(type_: types.Type, _identity: int) -> list[Leaf]:
    """Records of one name are equal even if their fields differ, as they may in two programs."""
    match type_:
        case types.Record() | types.Tuple():
            return [leaf._replace(suffix=f"_{name}{leaf.suffix}") for name, t in parts(type_) for leaf in leaves(t)]
        case types.Array():
            length = length_of(type_)
            return [leaf._replace(length=length * size_of(leaf)) for leaf in leaves(type_.element)]
        case types.Boolean():
            return [Leaf("", type_, 0, 1)]
        case types.Enumeration():
            return [Leaf("", type_, 0, len(type_.labels) - 1)]
        case types.Bits():
            return [Leaf("", type_, 0, (1 << type_.width) - 1 if isinstance(type_.width, int) else None)]
        case types.Integer():
            ends = [end for span in type_.ranges or () for end in span]
            numbers = [end for end in ends if isinstance(end, int)]
            known = bool(ends) and len(numbers) == len(ends)
            return [Leaf("", type_, min(numbers), max(numbers)) if known else Leaf("", type_, None, None)]
        case types.String():
            return [Leaf("", type_, None, None)]
    raise UnsupportedError(f"use values of type {type_}")


def size_of(leaf: Leaf) -> int:
    return 1 if leaf.length is None else leaf.length


def leaves_of(holder: ir.Variable | ir.Expr) -> list[Leaf]:
    """Like `leaves`, with the interval that the checker found for a scalar."""
    if isinstance(holder.type, types.Integer | types.Bits):
        return [Leaf("", holder.type, holder.lo, holder.hi)]
    return leaves(holder.type)


def field_span(type_: types.Type, position: int) -> slice:
    """Which of a record's leaves make up one field."""
    counts = [len(leaves(part)) for _, part in parts(type_)[: position + 1]]
    return slice(sum(counts[:-1]), sum(counts))


def columns(type_: types.Type, value: Any) -> list[list[Any]]:
    """The values of each leaf of a constant."""
    if isinstance(type_, types.Array):
        elements = [columns(type_.element, element) for element in value]
        return [[x for element in elements for x in element[at]] for at in range(len(leaves(type_)))]
    if types.is_aggregate(type_):
        return [column for (_, part), item in zip(parts(type_), value, strict=True) for column in columns(part, item)]
    return [[value]]
