"""What the specialiser knows of a value.

A value is an expression that has no effect and that nothing can change, so it may be used late, twice or never. A
record, tuple or short array may instead be `Parts`, which is built only if something needs it whole.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from ptoref.asl import fold, ir
from ptoref.asl.types import Array, Record, Tuple, Type

_LONGEST = 32  # array that is followed element by element


@dataclass(eq=False, slots=True)
class Parts:
    type: Type
    items: list[Any]  # values; within a global, also None for what only its storage knows


Value = ir.Expr | Parts


def part_types(type_: Type) -> list[Type] | None:
    """None for a type that is not taken apart."""
    if isinstance(type_, Array):
        return [type_.element] * type_.length if isinstance(type_.length, int) and type_.length <= _LONGEST else None
    if isinstance(type_, Record):
        return [item for _, item in type_.fields]
    return list(type_.items) if isinstance(type_, Tuple) else None


def select(base: ir.Expr, position: int) -> ir.Expr:
    """A field or an element."""
    if isinstance(base.type, Array):
        return fold.index(base, fold.const(position, base.pos), base.pos)
    return fold.field(base, position, base.pos)


def part(value: Value | None, position: int) -> Value | None:
    if value is None:
        return None
    return value.items[position] if isinstance(value, Parts) else select(value, position)


def from_parts(type_: Type, items: list[Any]) -> Value:
    is_exception = isinstance(type_, Record) and type_.kind == "exception"
    if not is_exception and all(map(fold.is_const, items)):
        return ir.Const(type_, 0, tuple(item.value for item in items))
    return Parts(type_, items)


def with_part(value: Value | None, type_: Type, path: list[int], new: Value | None) -> Value | None:
    """The value with another at the end of a path of positions."""
    if not path:
        return new
    types = part_types(type_)
    assert types is not None
    items = list(value.items) if isinstance(value, Parts) else [part(value, n) for n in range(len(types))]
    items[path[0]] = with_part(items[path[0]], types[path[0]], path[1:], new)
    return from_parts(type_, items)


def is_complete(value: Value | None) -> bool:
    return all(map(is_complete, value.items)) if isinstance(value, Parts) else value is not None


def is_cheap(value: Value) -> bool:
    """Whether to repeat it rather than name it. A counter stays a sum, so that many increments make one."""
    if fold.is_prim(value, "add", "sub"):  # type: ignore[arg-type]
        return isinstance(value.args[0], ir.Read) and fold.is_const(value.args[1])
    return isinstance(value, Parts | ir.Const | ir.Read) or (isinstance(value, ir.Field) and is_cheap(value.base))


def key(value: Value | None, with_bounds: bool = False) -> Hashable:
    """Equal for values that are sure to be."""
    bounds = fold.span(value) if with_bounds and isinstance(value, ir.Expr) else None
    match value:
        case ir.Const():
            return "const", value.value
        case ir.Read():
            return value.variable, bounds
        case ir.Field():
            return key(value.base, with_bounds), value.position, bounds
        case ir.Prim():
            return value.op, bounds, *[key(arg, with_bounds) for arg in value.args]
        case Parts():
            return "parts", *[key(item, with_bounds) for item in value.items]
    return value


def same(a: Value | None, b: Value | None) -> bool:
    """Whether one can stand for the other anywhere. Bounds count, since they may hold in one branch only."""
    return a is b or key(a, with_bounds=True) == key(b, with_bounds=True)
