"""Checks expressions."""

from __future__ import annotations

from functools import reduce

from ptoref.asl.check import calls, constraints, operators, patterns, slices, typespecs
from ptoref.asl.check.relations import common_type, same_structure, same_term, satisfies
from ptoref.asl.check.scope import READS, VARIES, Scope
from ptoref.asl.errors import Problem
from ptoref.asl.runtime.text import brief
from ptoref.asl.semantics import fold, ir, symbolic, terms
from ptoref.asl.semantics.fold import prim
from ptoref.asl.semantics.types import BOOLEAN, Array, Bits, Integer, Record, Tuple, Type
from ptoref.asl.syntax import tree


def check(scope: Scope, node: tree.Expr) -> ir.Expr:
    node.checked = expr = _check(scope, node)
    return expr


def mismatch(value: ir.Expr, wanted: Type, what: str) -> Problem:
    def shown(type_: Type) -> str:
        return f"{type_} ({type_.spelling()})" if type_.name and isinstance(type_, Integer | Bits) else str(type_)

    hint = "; `as` narrows an integer" if isinstance(value.type, Integer) and isinstance(wanted, Integer) else ""
    return Problem(value.pos, f"{what} must be {shown(wanted)}, not {shown(value.type)}{hint}")


def require(value: ir.Expr, wanted: Type, what: str) -> ir.Expr:
    if not satisfies(value.type, wanted):
        raise mismatch(value, wanted, what)
    return value


def check_kind(scope: Scope, node: tree.Expr, kind: type[Type], what: str) -> ir.Expr:
    value = check(scope, node)
    if not isinstance(value.type, kind):
        raise Problem(node.pos, f"{what} must be of {kind.__name__.lower()} type, not {value.type}")
    return value


def condition(scope: Scope, node: tree.Expr) -> ir.Expr:
    return require(check(scope, node), BOOLEAN, "a condition")


def _check(scope: Scope, node: tree.Expr) -> ir.Expr:
    pos = node.pos
    match node:
        case tree.Name():
            return variable(scope, node)
        case tree.Literal():
            return fold.const(node.value, pos, constraints.exactly(node.value) if type(node.value) is int else None)
        case tree.Binary():
            return operators.binary(node.op, pos, check(scope, node.left), check(scope, node.right))
        case tree.Call():
            return calls.check(scope, node, "function")
        case tree.FieldOf():
            return field(check(scope, node.base), node.name, pos)
        case tree.BitsLiteral():
            return fold.const(node.value, pos, typespecs.bits(node.width, pos))
        case tree.Sliced():
            base = check(scope, node.base)
            if not isinstance(base.type, Bits | Integer):
                raise Problem(
                    pos, f"{base.type} cannot be sliced" + "; index it with `[[ ]]`" * isinstance(base.type, Array)
                )
            return slices.extract(base, [slices.check(scope, part, base.type) for part in node.slices], pos)
        case tree.Indexed():
            base = check_kind(scope, node.base, Array, "what `[[ ]]` indexes")
            return fold.index(base, subscript(scope, node.index, base.type), pos)
        case tree.Unary():
            return operators.unary(node.op, pos, check(scope, node.operand))
        case tree.Cast():
            return _cast(check(scope, node.value), typespecs.resolve(scope, node.type), pos)
        case tree.Conditional():
            test, then, otherwise = (
                condition(scope, node.condition),
                check(scope, node.then),
                check(scope, node.otherwise),
            )
            type_ = common_type(then.type, otherwise.type)
            if type_ is None:
                raise Problem(pos, f"the arms have types that do not mix: {then.type} and {otherwise.type}")
            return fold.cond(type_, pos, test, then, otherwise)
        case tree.Matches():
            return patterns.matches(scope, check(scope, node.value), node.patterns)
        case tree.TupleLiteral():
            items = [check(scope, item) for item in node.items]
            return fold.construct(
                typespecs.with_parts_in_limit(Tuple(tuple(item.type for item in items)), pos), pos, items
            )
        case tree.RecordLiteral():
            return _record(scope, node)
        case tree.FieldsOf():
            return joined_fields(check(scope, node.base), node)
        case tree.BaseValue():
            return typespecs.base_value(typespecs.resolve(scope, node.type), pos)
        case tree.Arbitrary():
            scope.note(VARIES | READS, pos)
            type_ = typespecs.resolve(scope, node.type)
            if isinstance(node.type, tree.IntegerType) and node.type.constraints:
                return fold.typed(typespecs.least_value(typespecs.ranges(scope, node.type.constraints), pos), type_)
            return typespecs.base_value(type_, pos, arbitrary=True)
    raise TypeError(node)


def variable(scope: Scope, node: tree.Name) -> ir.Expr:
    local = scope.locals.get(node.name)
    if local:
        scope.effects |= VARIES * local.mutable
        if isinstance(local.term, int):
            return fold.const(local.term, node.pos, local.type)
        return fold.read(local, node.pos)
    meaning = scope.environment.meaning(node.name, node.pos)
    if meaning.effects:
        scope.note(meaning.effects, node.pos)
    if isinstance(meaning.value, ir.Const):
        return fold.const(meaning.value.value, node.pos, meaning.value.type)
    if isinstance(meaning.value, ir.Global):
        return fold.read(meaning.value, node.pos)
    raise Problem(node.pos, f"{node.name} is a type, not a value")


def subscript(scope: Scope, node: tree.Expr, array: Type) -> ir.Expr:
    assert isinstance(array, Array)
    last = symbolic.subtract(array.length, 1)
    index = check_kind(scope, node, Integer, "an index")
    return fold.within(index, 0, terms.to_expr(last, node.pos), node.pos, f"the index {{}} is outside 0..{brief(last)}")


def field(base: ir.Expr, name: str, pos: int) -> ir.Expr:
    type_ = base.type
    if isinstance(type_, Bits):
        found = slices.bit_field(type_, name, pos)
        return fold.typed(slices.extract(base, slices.of_fields([found], pos), pos), found.type)
    position = type_.position(name) if isinstance(type_, Record) else None
    if isinstance(type_, Tuple):
        position = {f"item{index}": index for index in range(len(type_.items))}.get(name)
    if position is None:
        raise Problem(pos, f"{type_} has no field {name}")
    if isinstance(type_, Record) and type_.kind == "collection" and not isinstance(base, ir.Read):
        raise Problem(pos, "a collection can only be used through its fields")
    return fold.field(base, position, pos)


def bits_field(base: ir.Expr, name: str, pos: int) -> ir.Expr:
    value = field(base, name, pos)
    if not isinstance(value.type, Bits) or not isinstance(base.type, Record):
        raise Problem(pos, f"`.[ ]` joins bit vectors, and {name} is {value.type}")
    return value


def joined_fields(base: ir.Expr, node: tree.FieldsOf) -> ir.Expr:
    pos = node.pos
    if isinstance(base.type, Bits):
        return slices.extract(
            base, slices.of_fields([slices.bit_field(base.type, name, pos) for name in node.names], pos), pos
        )

    def join(record: ir.Expr) -> ir.Expr:
        parts = [bits_field(record, name, pos) for name in node.names]
        joined = reduce(lambda high, low: operators.concatenate(pos, high, low), parts)
        assert isinstance(joined.type, Bits)
        return fold.typed(joined, Bits(joined.type.width))

    return join(base) if isinstance(base, ir.Read) else fold.evaluated_once([base], join)


def _record(scope: Scope, node: tree.RecordLiteral) -> ir.Expr:
    type_ = typespecs.resolve(scope, tree.NamedType(node.pos, node.name))
    if not isinstance(type_, Record):
        raise Problem(node.pos, f"{node.name} is not a record or an exception")
    typespecs.require_distinct((name, value.pos) for name, value in node.fields)
    wanted = dict(type_.fields)
    values = {}
    for name, value in node.fields:
        if name not in wanted:
            raise Problem(value.pos, f"{type_} has no field {name}")
        values[name] = require(check(scope, value), wanted[name], f"{name} of {type_}")
    if missing := [name for name in wanted if name not in values]:
        raise Problem(node.pos, f"this {type_} lacks {', '.join(missing)}")

    def build(*items: ir.Expr) -> ir.Expr:
        by_name = dict(zip(values, items, strict=True))
        return fold.construct(type_, node.pos, [by_name[name] for name in wanted])

    items = list(values.values())
    return (
        build(*items)
        if list(values) == list(wanted) or not fold.has_call(*items)
        else fold.evaluated_once(items, build)
    )


def _cast(value: ir.Expr, wanted: Type, pos: int) -> ir.Expr:
    actual = value.type
    match actual, wanted:
        case Integer(), Integer():
            if wanted.ranges is None or constraints.is_subset(actual, wanted):
                return fold.typed(value, wanted)
            message = f"{{}} is not in {wanted.spelling()}"
            spans = [(terms.to_expr(low, pos), terms.to_expr(high, pos)) for low, high in wanted.ranges]
            if len(spans) == 1:
                return fold.typed(fold.within(value, *spans[0], pos, message), wanted)
            return fold.typed(
                fold.evaluated_once([value], lambda x: fold.guarded(_inside(x, spans), x, pos, message, x)), wanted
            )
        case Bits(), Bits():
            if same_term(actual.width, wanted.width):
                return fold.typed(value, wanted)
            widths = operators.width_of(value), terms.to_expr(wanted.width, pos)
            same = prim("eq", pos, *widths)
            message = "bits({}) is not bits({})"
            checked = fold.evaluated_once([value], lambda x: fold.guarded(same, x, pos, message, *widths))
            return fold.typed(checked, wanted)
        case Tuple(), Tuple() if len(actual.items) == len(wanted.items):
            positions = list(enumerate(wanted.items))
            return fold.evaluated_once(
                [value],
                lambda x: fold.construct(
                    wanted, pos, [_cast(fold.field(x, i, pos), item, pos) for i, item in positions]
                ),
            )
        case Record(), Record() if actual != wanted and same_structure(actual, wanted):
            count = len(wanted.fields)
            return fold.evaluated_once(
                [value], lambda x: fold.construct(wanted, pos, [fold.field(x, i, pos) for i in range(count)])
            )
    if not same_structure(actual, wanted):
        raise Problem(pos, f"`as` cannot turn {actual} into {wanted}")
    return fold.typed(value, wanted)


def _inside(value: ir.Expr, spans: list[tuple[ir.Expr, ir.Expr]]) -> ir.Expr:
    pos = value.pos
    tests = [
        prim("eq", pos, value, low)
        if fold.is_const(low) and fold.span(low) == fold.span(high)
        else prim("all", pos, prim("ge", pos, value, low), prim("le", pos, value, high))
        for low, high in spans
    ]
    return prim("any", pos, *tests)
