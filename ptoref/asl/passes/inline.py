"""Decides which functions are inlined, and reshapes their bodies so that they can be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.intervals import Interval
from ptoref.asl.semantics.types import NOTHING, Type

_MAX_NODES = 48


@dataclass(eq=False, slots=True)
class Template:
    """A function's body with no `return` in it: statements to run, and then the value."""

    body: list[ir.Stmt]
    value: ir.Expr | None
    has_effects: bool  # it calls, throws, prints or assigns a global
    uses: Counter[ir.Variable]
    late: set[ir.Variable]  # what it may read after an effect


def template(function: ir.Function, returned: Interval) -> Template | None:
    if function.hosted or len(list(islice(ir.walk_expressions(function.body), _MAX_NODES + 1))) > _MAX_NODES:
        return None
    for stmt in ir.walk_statements(function.body):
        if isinstance(stmt, ir.For | ir.While | ir.Try | ir.Pragma):
            return None
        if (
            isinstance(stmt, ir.Assign)
            and not isinstance(stmt.target, ir.Read)
            and isinstance(ir.root(stmt.target), ir.Local)
        ):
            return None  # Returning such a local saves a copy.
    body: list[ir.Stmt] | None = []
    value = None if function.result == NOTHING else _as_expression(function.body, function.result)
    if value is None:
        last = function.body[-1] if function.body else None
        if isinstance(last, ir.Return) and not ir.returns(function.body[:-1]):
            body, value = function.body[:-1], last.value
        else:
            result = fold.local("result", function.result, function.pos, mutable=True, within=returned)
            body = _without_returns(function.body, result)
            value = None if function.result == NOTHING else fold.read(result, function.pos)
    return None if body is None else _describe(body, value)


def _describe(body: list[ir.Stmt], value: ir.Expr | None) -> Template:
    result = Template(body, value, False, Counter(), set())
    for stmt in ir.walk_statements([*body, ir.Return(0, value)]):
        exprs = ir.expressions(stmt)
        # The arguments of an outermost call are read before it has any effect.
        inner = exprs[0].args if len(exprs) == 1 and isinstance(exprs[0], ir.Call) else exprs
        result.has_effects |= fold.has_call(*inner)
        read = [part.variable for part in ir.walk(*exprs) if isinstance(part, ir.Read)]
        result.uses.update(read)
        result.late.update(read if result.has_effects else ())
        assigns_global = isinstance(stmt, ir.Assign) and isinstance(ir.root(stmt.target), ir.Global)
        result.has_effects |= assigns_global or isinstance(stmt, ir.Throw | ir.Print) or fold.has_call(*exprs)
    return result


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
