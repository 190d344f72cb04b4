"""What statements read, write and call. Every stage that asks about effects starts from here."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ptoref.asl.semantics import ir

_Union = TypeVar("_Union", int, frozenset[Any])


class Effects:
    """The effects of just the given statements, without those of their inner blocks or of their callees."""

    def __init__(self, statements: Iterable[ir.Stmt]) -> None:
        self.reads: list[ir.Variable] = []  # once for each mention, even as a target
        self.calls: list[ir.Function] = []
        self.targets: list[ir.Expr] = []  # of assignments
        self.results: list[ir.Expr] = []
        self.kinds: set[type[ir.Stmt]] = set()
        self.size = 0
        for stmt in statements:
            self.kinds.add(type(stmt))
            if type(stmt) is ir.Assign:
                self.targets.append(stmt.target)
            elif type(stmt) is ir.Return and stmt.value:
                self.results.append(stmt.value)
            for expr in ir.expressions(stmt):
                self.reads += expr.reads
                self.calls += expr.calls
                self.size += expr.size

    @property
    def globals(self) -> frozenset[ir.Global]:
        return frozenset([variable for variable in self.reads if type(variable) is ir.Global])

    @property
    def updates(self) -> list[ir.Field | ir.Index]:
        """The targets that are only a part of a variable."""
        return [target for target in self.targets if isinstance(target, (ir.Field, ir.Index))]


def effects_of(body: list[ir.Stmt]) -> Effects:
    return Effects(ir.walk_statements(body))


def through_calls(
    function: ir.Function,
    direct: Callable[[ir.Function], tuple[_Union, Iterable[ir.Function]]],
    totals: dict[ir.Function, _Union],
) -> _Union:
    """The union of some effect over a function and all that it may call, recursively or not.

    `direct` gives a function's own effect and its callees. `totals` remembers the answers.
    """
    if function not in totals:
        total, callees = direct(function)
        seen, pending = {function}, list(callees)
        while pending:
            if (callee := pending.pop()) not in seen:
                seen.add(callee)
                more, callees = (totals[callee], ()) if callee in totals else direct(callee)
                total |= more
                pending += callees
        totals[function] = total
    return totals[function]
