"""Checks assignments, and lowers them to writes of whole variables, fields and elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ptoref.asl.check import calls, expressions, slices, typespecs
from ptoref.asl.check.scope import ANY_EFFECT, Scope
from ptoref.asl.errors import Problem
from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.effects import effects_of
from ptoref.asl.semantics.types import NOTHING, Array, Bits, Record, Tuple, Type
from ptoref.asl.syntax import tree

_Selection = tree.FieldOf | tree.FieldsOf | tree.Indexed | tree.Sliced


class Place(NamedTuple):
    current: ir.Expr  # an expression that reads the place
    write: Callable[[ir.Expr], None]
    direct: bool = False  # whether a write is one Assign, which does not read the old value


def stable(value: ir.Expr, out: list[ir.Stmt], always: bool = False) -> ir.Expr:
    """Evaluates a value now, for use in later statements."""
    if fold.is_stable(value) and not (always and isinstance(value, ir.Read) and value.variable.mutable):
        return value
    temporary = fold.temporary(value)
    out.append(ir.Assign(value.pos, fold.read(temporary, value.pos), value))
    return fold.read(temporary, value.pos)


def run_time_check(condition: ir.Expr, pos: int, message: str, *details: ir.Expr) -> ir.Stmt:
    failure = ir.Evaluate(pos, fold.fail(NOTHING, pos, message, *details))
    return ir.If(pos, [(fold.prim("not", pos, condition), [failure])], [])


def unpack(value: ir.Expr, count: int, pos: int, out: list[ir.Stmt]) -> list[ir.Expr]:
    if not isinstance(value.type, Tuple) or len(value.type.items) != count:
        raise Problem(pos, f"{value.type} cannot be split into {count} values")
    temporaries = [fold.local("t", item, pos) for item in value.type.items]
    out.append(ir.Unpack(pos, temporaries, value))
    return [fold.read(each, pos) for each in temporaries]


class Assignment:
    def __init__(self, scope: Scope, pos: int, out: list[ir.Stmt]) -> None:
        self.scope, self.pos, self.out = scope, pos, out
        self.through_accessor: ir.Local | None = None

    def check(self, target: tree.Expr, source: tree.Expr) -> None:
        base = target
        while isinstance(base, _Selection):
            base = base.base
        if isinstance(base, tree.Call) and base is not target:
            old = calls.check(self.scope, base, "getter")
            self.through_accessor = fold.local("t", old.type, self.pos, mutable=True)
            self.out.append(ir.Assign(self.pos, fold.read(self.through_accessor, self.pos), old))
            self.assign(target, expressions.check(self.scope, source))
            self.assign(base, fold.read(self.through_accessor, self.pos))
        else:
            self.assign(target, expressions.check(self.scope, source))

    def assign(self, target: tree.Expr, value: ir.Expr) -> None:
        match target:
            case tree.Discard():
                self.out.append(ir.Evaluate(self.pos, value))
            case tree.Call():
                self.out.append(ir.Evaluate(self.pos, calls.check(self.scope, target, "setter", value)))
            case tree.TupleLiteral():
                for item, part in zip(target.items, unpack(value, len(target.items), self.pos, self.out), strict=True):
                    self.assign(item, part)
            case _:
                start = len(self.out)
                place = self.place(target, reread=False)
                expressions.require(value, place.current.type, _path(target) or "the value")
                # ASL evaluates the value before the indexes of the target. That shows only if either calls a function.
                preparation, self.out[start:] = self.out[start:], []
                direct = place.direct and not preparation
                if isinstance(target, tree.FieldsOf) or (not direct and (value.calls or effects_of(preparation).calls)):
                    value = stable(value, self.out)
                self.out += preparation
                place.write(value)

    def stored(self, storage: ir.Expr) -> Place:
        return Place(storage, lambda value: self.out.append(ir.Assign(self.pos, storage, value)), direct=True)

    def place(self, node: tree.Expr, reread: bool) -> Place:
        """`reread` says that the place will be read too, so that its indexes must be evaluated beforehand."""
        pos = node.pos
        match node:
            case tree.Name():
                value = expressions.variable(self.scope, node)
                if not isinstance(value, ir.Read) or not value.variable.mutable:
                    raise Problem(pos, f"{node.name} cannot be assigned to: it is not a `var`")
                if isinstance(value.variable, ir.Global):
                    self.scope.note(ANY_EFFECT, pos)
                return self.stored(value)
            case tree.Call() if self.through_accessor:
                return self.stored(fold.read(self.through_accessor, pos))
            case tree.Indexed():
                base = self.place(node.base, reread).current
                if not isinstance(base.type, Array):
                    raise Problem(pos, f"what `[[ ]]` indexes must be of array type, not {base.type}")
                index = expressions.subscript(self.scope, node.index, base.type)
                return self.stored(
                    fold.index(base, stable(index, self.out) if reread or fold.has_call(index) else index, pos)
                )
            case tree.FieldOf():
                start = len(self.out)
                outer = self.place(node.base, reread)
                type_ = outer.current.type
                if isinstance(type_, Tuple):
                    raise Problem(pos, "an item of a tuple cannot be assigned to")
                if not isinstance(type_, Bits):
                    return self.stored(expressions.field(outer.current, node.name, pos))
                if not reread:
                    del self.out[start:]
                    outer = self.place(node.base, reread=True)
                field = slices.bit_field(type_, node.name, pos)
                return self.sliced(outer, slices.of_fields([field], pos), field.type)
            case tree.Sliced():
                outer = self.place(node.base, reread=True)
                type_ = outer.current.type
                if not isinstance(type_, Bits):
                    raise Problem(pos, f"a slice of {type_} cannot be assigned to")
                parts = [slices.check(self.scope, part, type_) for part in node.slices]
                parts = [
                    slices.Slice(stable(low, self.out), stable(size, self.out), width) for low, size, width in parts
                ]
                return self.sliced(outer, parts, slices.total(parts, pos))
            case tree.FieldsOf():
                return self.fields(self.place(node.base, reread=True), node)
        raise Problem(pos, "this cannot be assigned to")

    def sliced(self, outer: Place, parts: Sequence[slices.Slice], type_: Type) -> Place:
        pos = self.pos

        def write(value: ir.Expr) -> None:
            whole = outer.current
            if len(parts) > 1:
                value = stable(value, self.out, always=True)
                self.out.append(run_time_check(slices.require_disjoint(parts, pos), pos, "these slices overlap"))
            for part, bits in zip(parts, slices.split(value, [part.width for part in parts], pos), strict=True):
                whole = slices.insert(whole if whole is outer.current else stable(whole, self.out), part, bits, pos)
            outer.write(whole)

        current = slices.extract(outer.current, parts, pos)
        return Place(fold.narrowed(current, type_, fold.span(current)), write)

    def fields(self, outer: Place, node: tree.FieldsOf) -> Place:
        pos, type_ = node.pos, outer.current.type
        typespecs.require_distinct((name, pos) for name in node.names)
        if isinstance(type_, Bits):
            parts = slices.of_fields([slices.bit_field(type_, name, pos) for name in node.names], pos)
            return self.sliced(outer, parts, slices.total(parts, pos))
        if not isinstance(type_, Record):
            raise Problem(pos, f"{type_} has no fields")
        members = [expressions.bits_field(outer.current, name, pos) for name in node.names]
        widths = [member.type.width for member in members if isinstance(member.type, Bits)]

        def write(value: ir.Expr) -> None:
            for member, bits in zip(members, slices.split(value, widths, pos), strict=True):
                self.stored(member).write(bits)

        return Place(expressions.joined_fields(outer.current, node), write)


def _path(node: tree.Expr) -> str | None:
    """The text of a variable or of a field of one."""
    if isinstance(node, tree.FieldOf) and (base := _path(node.base)):
        return f"{base}.{node.name}"
    return node.name if isinstance(node, tree.Name) else None
