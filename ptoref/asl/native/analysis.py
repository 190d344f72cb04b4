"""What the lowering needs to know of the IR: which blocks are cold, what they read, and what functions write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ptoref.asl.native.layout import field_span, leaves
from ptoref.asl.numba.native import Native
from ptoref.asl.semantics import ir
from ptoref.asl.semantics.effects import Effects, through_calls


class Analysis:
    def __init__(self, module: ir.Module, natives: Mapping[str, Native]) -> None:
        self.natives = natives
        self._catches = any(
            type(s) is ir.Try for function in module.functions for s in ir.walk_statements(function.body)
        )
        self._never_returns: dict[ir.Function, bool] = {}
        self._leaving: dict[ir.Stmt, bool] = {}
        self._written: dict[ir.Function, frozenset[str]] = {}

    def split(self, body: Sequence[ir.Stmt]) -> tuple[Sequence[ir.Stmt], Sequence[ir.Stmt]]:
        """Divides a block into a hot start and a cold end, which can only throw or fail."""
        start = 0
        for at, statement in enumerate(body):
            if self._may_leave(statement):
                start = at + 1
            elif self._throws(statement):
                return body[:start], body[start : at + 1]
        return body, ()

    def _may_leave(self, statement: ir.Stmt) -> bool:
        if not (blocks := ir.blocks(statement)):
            return isinstance(statement, ir.Return | ir.Break)
        if statement not in self._leaving:
            self._leaving[statement] = any(self._may_leave(inner) for block in blocks for inner in block)
        return self._leaving[statement]

    def is_cold(self, body: Sequence[ir.Stmt]) -> bool:
        hot, cold = self.split(body)
        return bool(cold) and not hot

    def never_returns(self, expr: ir.Expr) -> bool:
        if not isinstance(expr, ir.Call):
            return isinstance(expr, ir.Fail)
        function = expr.function
        if function not in self._never_returns:
            self._never_returns[function] = False  # in case it is recursive
            self._never_returns[function] = function.noreturn or (not function.hosted and self.is_cold(function.body))
        return self._never_returns[function]

    def _throws(self, statement: ir.Stmt) -> bool:
        match statement:
            case ir.Evaluate():
                return self.never_returns(statement.value)
            case ir.If():
                return all(map(self.is_cold, ir.blocks(statement)))
        return isinstance(statement, ir.Throw)

    def _hot_statements(self, body: Sequence[ir.Stmt]) -> list[ir.Stmt]:
        hot = [statement for statement in self.split(body)[0] if not isinstance(statement, ir.Pragma)]
        return hot + [inner for outer in hot for block in ir.blocks(outer) for inner in self._hot_statements(block)]

    def written(self, function: ir.Function) -> frozenset[str]:
        """The names of the globals that a function may assign before compiled code goes on.

        A cold block counts only in a program that has a `try`, because Python may then return after a throw.
        """
        return through_calls(function, self._writes_and_callees, self._written)

    def _writes_and_callees(self, function: ir.Function) -> tuple[frozenset[str], list[ir.Function]]:
        native = self.natives.get(function.name)
        runs_body = not function.hosted and (not native or native.partial)
        statements = ir.walk_statements if self._catches else self._hot_statements
        effects = Effects(statements(function.body) if runs_body else ())
        names = [root.name for root in map(ir.root, effects.targets) if isinstance(root, ir.Global)]
        return frozenset([*names, *(native.globals if native else ())]), effects.calls


def leaves_read(body: Sequence[ir.Stmt], known: Mapping[ir.Variable, object]) -> dict[ir.Local, set[int]]:
    """Gives the leaves that a block may need, for each of the `known` locals that it mentions."""
    found: dict[ir.Local, set[int]] = {}

    def visit(expr: ir.Expr) -> None:
        chain = []
        while isinstance(expr, ir.Field):
            chain.append(expr)
            expr = expr.base
        if isinstance(expr, ir.Read) and isinstance(expr.variable, ir.Local) and expr.variable in known:
            span = range(len(leaves(expr.variable.type)))
            for step in reversed(chain):
                span = span[field_span(step.base.type, step.position)]
            found.setdefault(expr.variable, set()).update(span)
        for operand in ir.operands(expr):
            visit(operand)

    for statement in ir.walk_statements(body):
        for expr in ir.expressions(statement):
            visit(expr)
    return found
