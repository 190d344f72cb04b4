"""Decides which functions are inlined, and reshapes their bodies so that they can be."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.effects import Effects, effects_of
from ptoref.asl.semantics.intervals import Interval
from ptoref.asl.semantics.types import NOTHING, STRING, Type

_MAX_NODES = 48
_MAX_UPDATE_NODES = 400  # The copies that are saved can cost far more than a call.
_MAX_MESSAGE_NODES = 150  # A compiled loop can pass a message that it builds only to a function that is inlined.
_NEVER_INLINED = frozenset({ir.For, ir.While, ir.Try, ir.Pragma})


class Template(NamedTuple):
    """A function's body with no `return` in it: statements to run, and then the value."""

    body: list[ir.Stmt]
    value: ir.Expr | None
    has_effects: bool  # it calls, throws, prints or assigns a global
    reads: list[ir.Variable]  # once for each use
    late: set[ir.Variable]  # what it may read after an effect
    reassigned: set[ir.Variable | None]
    exempt_size: int  # the part that `pragma inline` brought in, which does not make a caller too large to inline


class Update(NamedTuple):
    """The body of a function that gives a changed copy of an argument: `var result = tile; ...; return result;`.

    In `x = F(x)`, the body can run on x itself, which then stands for both the parameter and the copy.
    """

    parameter: ir.Local
    copy: ir.Variable
    body: list[ir.Stmt]  # without the statements that make and return the copy


def reassigned(body: list[ir.Stmt]) -> set[ir.Variable | None]:
    """The variables that more than one statement assigns to."""
    once: set[ir.Variable | None] = set()
    again: set[ir.Variable | None] = set()
    for stmt in ir.walk_statements(body):
        if type(stmt) is ir.Assign:
            root = ir.root(stmt.target)
            (again if root in once else once).add(root)
    return again


def update(function: ir.Function, effects: Effects) -> Update | None:
    if not effects.updates or effects.size > _MAX_UPDATE_NODES or effects.kinds & _NEVER_INLINED:
        return None
    *body, last = function.body
    if not (isinstance(last, ir.Return) and isinstance(last.value, ir.Read) and len(effects.results) == 1):
        return None
    copy = last.value.variable
    for at, stmt in enumerate(body):
        if copy in effects_of([stmt]).reads:
            match stmt:
                case ir.Assign(target=ir.Read(), value=ir.Read(variable=ir.Local() as source)):
                    rest = body[:at] + body[at + 1 :]
                    if source in function.parameters and not _is_read_after_change(source, copy, rest):
                        return Update(source, copy, rest)
            break
    return None


def _is_read_after_change(source: ir.Variable, copy: ir.Variable, body: list[ir.Stmt]) -> bool:
    """Whether statements with no loop in them may read the source once the copy differs from it."""
    for at, stmt in enumerate(body):
        if copy in map(ir.root, effects_of([stmt]).targets):
            is_read_inside = any(_is_read_after_change(source, copy, block) for block in ir.blocks(stmt))
            return is_read_inside or source in effects_of(body[at + 1 :]).reads
    return False


def template(function: ir.Function, effects: Effects, returned: Interval, exempt_size: int) -> Template | None:
    statements = function.body
    if function.pragma("inline"):
        statements = statements[1:]
        effects, exempt_size = effects_of(statements), effects.size
    limit = _MAX_NODES
    if any(each.type == STRING for each in function.parameters):
        limit = 0 if function.noreturn else _MAX_MESSAGE_NODES  # A call that only throws is too rare to inline.
    if effects.size - exempt_size > limit or effects.kinds & _NEVER_INLINED:
        return None
    if any(isinstance(ir.root(target), ir.Local) for target in effects.updates):
        return None  # Returning such a local saves a copy.
    body: list[ir.Stmt] | None = []
    value = None if function.result == NOTHING else _as_expression(statements, function.result)
    if value is None:
        last = statements[-1] if statements else None
        if isinstance(last, ir.Return) and not ir.returns(statements[:-1]):
            body, value = statements[:-1], last.value
        else:
            result = fold.local("result", function.result, function.pos, mutable=True, within=returned)
            body = _without_returns(statements, result)
            value = None if function.result == NOTHING else fold.read(result, function.pos)
    return None if body is None else _described(body, value, exempt_size)


def _described(body: list[ir.Stmt], value: ir.Expr | None, exempt_size: int) -> Template:
    has_effects = False
    reads: list[ir.Variable] = []
    late: set[ir.Variable] = set()
    for stmt in ir.walk_statements([*body, ir.Return(0, value)]):
        exprs = ir.expressions(stmt)
        # The arguments of an outermost call are read before it has any effect.
        inner = exprs[0].args if len(exprs) == 1 and isinstance(exprs[0], ir.Call) else exprs
        has_effects = has_effects or fold.has_call(*inner)
        for expr in exprs:
            reads += expr.reads
            late.update(expr.reads if has_effects else ())
        if not has_effects:
            assigns_global = isinstance(stmt, ir.Assign) and isinstance(ir.root(stmt.target), ir.Global)
            has_effects = assigns_global or isinstance(stmt, (ir.Throw, ir.Print)) or fold.has_call(*exprs)
    return Template(body, value, has_effects, reads, late, reassigned(body), exempt_size)


def _continued(stmt: ir.If, rest: Sequence[ir.Stmt]) -> list[list[ir.Stmt]] | None:
    """The branches, with what follows the `if` moved into the only one that reaches it."""
    branches = ir.blocks(stmt)
    if rest and sum(not ir.ends(branch) for branch in branches) > 1:
        return None
    return [branch if ir.ends(branch) else [*branch, *rest] for branch in branches]


def _as_expression(body: Sequence[ir.Stmt], type_: Type) -> ir.Expr | None:
    match body:
        case [ir.Return(value=value), *_]:
            return value
        case [ir.Evaluate(value=ir.Fail() as failure), *_]:
            return fold.fail(type_, failure.pos, failure.message, *failure.details)
        case [ir.Evaluate(value=ir.Call(function=ir.Function(noreturn=True)) as call), *_]:
            return fold.typed(call, type_)
        case [ir.Assign(target=ir.Read(variable=ir.Local(mutable=False) as variable), value=bound), *rest]:
            result = _as_expression(rest, type_)
            return result and fold.let(variable, bound, result)
        case [ir.If() as stmt, *rest] if branches := _continued(stmt, rest):
            values = [_as_expression(branch, type_) for branch in branches]
            result = values.pop()
            for (condition, _), arm in zip(reversed(stmt.arms), reversed(values), strict=True):
                result = arm and result and fold.cond(type_, stmt.pos, condition, arm, result)
            return result
    return None


def _without_returns(body: Sequence[ir.Stmt], result: ir.Local) -> list[ir.Stmt] | None:
    for index, stmt in enumerate(body):
        if isinstance(stmt, ir.Return):
            return [
                *body[:index],
                *([ir.Assign(stmt.pos, fold.read(result, stmt.pos), stmt.value)] if stmt.value else []),
            ]
        if isinstance(stmt, ir.If) and ir.returns([stmt]):
            converted = [_without_returns(branch, result) for branch in _continued(stmt, body[index + 1 :]) or []]
            branches = [branch for branch in converted if branch is not None]
            if len(branches) <= len(stmt.arms):
                return None
            arms = [(condition, branch) for (condition, _), branch in zip(stmt.arms, branches, strict=False)]
            return [*body[:index], ir.If(stmt.pos, arms, branches[-1], inlined_at=stmt.inlined_at)]
    return list(body)
