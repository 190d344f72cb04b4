"""Checks statements."""

from __future__ import annotations

from collections.abc import Sequence

from ptoref.asl.check import calls, expressions, operators, patterns, static, typespecs
from ptoref.asl.check.assignments import Assignment, run_time_check, stable, unpack
from ptoref.asl.check.scope import ANY_EFFECT, READS, VARIES, WRITES, Scope
from ptoref.asl.errors import Problem
from ptoref.asl.semantics import fold, ir, terms
from ptoref.asl.semantics.fold import prim
from ptoref.asl.semantics.symbolic import Term
from ptoref.asl.semantics.types import INTEGER, NOTHING, Integer, Precision, Record, Tuple, Type, is_aggregate
from ptoref.asl.syntax import tree

# No run lasts long enough to reach a greater loop limit.
_NO_LIMIT = 1 << 62


def block(scope: Scope, nodes: Sequence[tree.Stmt]) -> list[ir.Stmt]:
    """Errors join `scope.problems`. Checking goes on unless they would lead to others."""
    out: list[ir.Stmt] = []
    with scope.nested():
        for node in nodes:
            try:
                _statement(scope, node, out)
            except Problem as problem:
                scope.problems.append(problem)
                if isinstance(node, tree.Declare):
                    break
    return out


def _statement(scope: Scope, node: tree.Stmt, out: list[ir.Stmt]) -> None:
    pos = node.pos
    match node:
        case tree.Declare():
            _declare(scope, node, out)
        case tree.Assign():
            Assignment(scope, pos, out).check(node.target, node.value)
        case tree.If():
            arms = [(expressions.condition(scope, test), block(scope, body)) for test, body in node.arms]
            out.append(ir.If(pos, arms, block(scope, node.otherwise)))
        case tree.Return():
            _return(scope, node, out)
        case tree.CallStmt():
            node.call.checked = calls.check(scope, node.call, "procedure")
            out.append(ir.Evaluate(pos, node.call.checked))
        case tree.Assert():
            with scope.forbidding(WRITES, pos, "an assertion may call only `pure` and `readonly` functions"):
                out.append(run_time_check(expressions.condition(scope, node.condition), pos, "assertion failed"))
        case tree.Case():
            _case(scope, node, out)
        case tree.For():
            _for(scope, node, out)
        case tree.While():
            test, countdown = expressions.condition(scope, node.condition), _limit(scope, node.limit, out)
            out.append(ir.While(pos, test, countdown + block(scope, node.body)))
        case tree.Repeat():
            body = _limit(scope, node.limit, out) + block(scope, node.body)
            leave = ir.If(node.until.pos, [(expressions.condition(scope, node.until), [ir.Break(pos)])], [])
            out.append(ir.While(pos, fold.const(True, pos), [*body, leave]))
        case tree.Try():
            out.append(ir.Try(pos, block(scope, node.body), [_handler(scope, catcher) for catcher in node.catchers]))
        case tree.Throw():
            value = expressions.check(scope, node.value)
            _exception(value.type, node.value.pos)
            scope.note(ANY_EFFECT, pos)
            out.append(ir.Throw(pos, value))
        case tree.Print():
            scope.note(ANY_EFFECT, pos)
            parts = [operators.text(expressions.check(scope, arg)) for arg in node.args]
            out.append(ir.Print(pos, prim("join", pos, *parts, fold.const("\n" * node.newline, pos))))
        case tree.Unreachable():
            out.append(ir.Evaluate(pos, fold.fail(NOTHING, pos, "an `unreachable` statement was reached")))
        case tree.Pragma():
            out.append(ir.Pragma(pos, node.name, [expressions.check(scope, arg) for arg in node.args]))


def _with_effects(scope: Scope, node: tree.Expr) -> tuple[ir.Expr, int]:
    with scope.watching() as effects:
        value = expressions.check(scope, node)
    return value, effects[0]


def remembered_term(scope: Scope, node: tree.Expr, effects: int) -> Term | None:
    """The term that an immutable variable with this initial value stands for, if one is of use."""
    if effects & (VARIES | WRITES) or not isinstance(node.checked.type, Integer) or fold.has_call(node.checked):
        return None
    term = static.term_of(scope, node)
    return term if terms.is_transparent(term) else None


def _declare(scope: Scope, node: tree.Declare, out: list[ir.Stmt]) -> None:
    pos = node.pos
    values: list[ir.Expr]
    types: Sequence[Type]
    term = None
    if node.value is None:
        assert node.type
        types = [typespecs.resolve(scope, node.type)] * len(node.names)
        values = [typespecs.base_value(type_, pos) for type_ in types]
    else:
        value, effects = _with_effects(scope, node.value)
        type_ = typespecs.declared(scope, node.type, value.type) if node.type else typespecs.inferred(value.type, pos)
        expressions.require(value, type_, "the initial value")
        if len(node.names) == 1:
            values, types = [value], [type_]
            term = None if node.mutable else remembered_term(scope, node.value, effects)
        else:
            values = unpack(value, len(node.names), pos, out)
            assert isinstance(type_, Tuple)
            types = type_.items
    for name, type_, value in zip(node.names, types, values, strict=True):
        if isinstance(name, tree.Name):
            variable = scope.declare(
                name.name, type_, name.pos, node.mutable, (None, None) if node.mutable else fold.span(value)
            )
            variable.term = term
            out.append(ir.Assign(pos, fold.read(variable, pos), value))


def _return(scope: Scope, node: tree.Return, out: list[ir.Stmt]) -> None:
    if (node.value is None) != (scope.result == NOTHING):
        raise Problem(node.pos, "a procedure returns no value" if node.value else f"this must return {scope.result}")
    value = (
        expressions.require(expressions.check(scope, node.value), scope.result, "the result") if node.value else None
    )
    if value and scope.on_exit:
        value = stable(value, out)
    out += [*scope.on_exit, ir.Return(node.pos, value)]


def _case(scope: Scope, node: tree.Case, out: list[ir.Stmt]) -> None:
    value = stable(expressions.check(scope, node.value), out)
    arms = []
    for arm in node.arms:
        test = patterns.matches(scope, value, arm.patterns)
        if arm.guard:
            test = prim("all", arm.pos, test, expressions.condition(scope, arm.guard))
        arms.append((test, block(scope, arm.body)))
    if node.otherwise:
        otherwise = block(scope, node.otherwise)
    else:
        shown = fold.const("the value", node.pos) if is_aggregate(value.type) else operators.text(value)
        otherwise = [ir.Evaluate(node.pos, fold.fail(NOTHING, node.pos, "no `when` matches {}", shown))]
    out.append(ir.If(node.pos, arms, otherwise))


def _for(scope: Scope, node: tree.For, out: list[ir.Stmt]) -> None:
    ends, effects_of_ends = [], 0
    for end in (node.first, node.last):
        value, effects = _with_effects(scope, end)
        if not isinstance(value.type, Integer):
            raise Problem(end.pos, f"a loop's bound must be an integer, not {value.type}")
        if effects & WRITES:
            raise Problem(end.pos, "a loop's bound may call only `pure` and `readonly` functions")
        ends.append((end, not effects & VARIES))
        effects_of_ends |= effects
    first, last = node.first.checked, node.last.checked
    ends = ends[:: node.step]
    type_ = INTEGER
    if first.type.ranges and last.type.ranges:
        low, high = (static.loop_bound(scope, end, immutable, side) for side, (end, immutable) in enumerate(ends))
        # ASL keeps other bounds as expressions, and so never finds their arithmetic too big to enumerate.
        plain = all(immutable and fold.is_const(end.checked) for end, immutable in ends) and not effects_of_ends & READS
        type_ = Integer(((low, high),), Precision.EXACT if plain else Precision.HULL)
    interval = least, most = ends[0][0].checked.lo, ends[1][0].checked.hi
    countdown = _limit(scope, node.limit, out, _NO_LIMIT if least is None or most is None else most - least + 1)
    with scope.nested():
        index = scope.declare(node.index.name, type_, node.index.pos, within=interval)
        out.append(ir.For(node.pos, index, first, last, node.step, countdown + block(scope, node.body)))


def _limit(scope: Scope, node: tree.Expr | None, out: list[ir.Stmt], most_rounds: int = _NO_LIMIT) -> list[ir.Stmt]:
    """Sets up the counter for a loop limit, and gives the statements that start each round."""
    if node is None:
        return []
    pos, limit = node.pos, static.constrained(scope, node, "a loop limit")
    if isinstance(limit, int) and limit >= most_rounds:
        return []
    start: ir.Expr = node.checked
    left = fold.read(
        fold.local("rounds_left", INTEGER, pos, True, (min(start.lo, 0) if start.lo is not None else None, start.hi)),
        pos,
    )
    out.append(ir.Assign(pos, left, start))
    message = "the loop has reached its limit"
    return [run_time_check(prim("gt", pos, left, 0), pos, message), ir.Assign(pos, left, prim("sub", pos, left, 1))]


def _exception(type_: Type, pos: int) -> Record:
    if not isinstance(type_, Record) or type_.kind != "exception":
        raise Problem(pos, f"{type_} is not an exception")
    return type_


def _handler(scope: Scope, node: tree.Catcher) -> ir.Handler:
    type_ = _exception(typespecs.resolve(scope, node.type), node.type.pos) if node.type else None
    with scope.nested():
        variable = scope.declare(node.name.name, type_, node.name.pos) if node.name and type_ else None
        return ir.Handler(type_, variable, block(scope, node.body))
