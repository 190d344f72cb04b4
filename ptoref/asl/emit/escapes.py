"""What a caller needs to know of a function to save copies: what it keeps of its arguments, and what it gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ptoref.asl.emit.owned import Owned, Owners, owned_at
from ptoref.asl.semantics import ir
from ptoref.asl.semantics.types import is_aggregate


class Summary(NamedTuple):
    kept: set[int]  # the arguments of which a record or array may outlive the call
    copied: dict[int, list[Owned]]  # the arguments that are assigned whole, with the parts that each copy renews
    # For each `return`, the parts of the result that nothing else refers to. None if all of it may be shared.
    fresh: list[Owned] | None

    def only_borrows(self, index: int, owned: Owned) -> bool:
        """Whether no part of an owned argument outlives the call."""
        return index not in self.kept and all(copy.covers(owned) for copy in self.copied.get(index, ()))

    def gives_unshared(self, owned: Owned) -> bool:
        """Whether a variable can own the result without a copy."""
        return self.fresh is not None and all(result.covers(owned) for result in self.fresh)


def unknown_summary(function: ir.Function) -> Summary:
    return Summary(set(range(len(function.parameters))), {}, None)


class Summariser:
    def __init__(
        self, function: ir.Function, locals_: Owners, globals_: Owners, summary_of: Callable[[ir.Function], Summary]
    ) -> None:
        self.function, self.locals, self.globals, self.summary_of = function, locals_, globals_, summary_of
        # The argument that each variable is, or is a part of.
        self.origins: dict[ir.Variable | None, int] = {
            parameter: index for index, parameter in enumerate(function.parameters) if is_aggregate(parameter.type)
        }
        self.kept: set[int] = set()
        self.copied: dict[int, list[Owned]] = {}

    def summary(self, results: Sequence[ir.Expr]) -> Summary:
        """`results` are the values that the function returns."""
        for stmt in ir.walk_statements(self.function.body) if self.origins else ():
            if isinstance(stmt, ir.Assign):
                self.assign(stmt.target, stmt.value)
            else:
                for expr in ir.expressions(stmt):
                    self.visit(expr)
        fresh = [self.fresh(value) for value in results]
        if self.function.loop_work or None in fresh:
            return Summary(self.kept, self.copied, None)
        return Summary(self.kept, self.copied, list(dict.fromkeys(owned for each in fresh for owned in each or ())))

    def fresh(self, value: ir.Expr) -> list[Owned] | None:
        if isinstance(value, ir.Call):
            return self.summary_of(value.function).fresh
        if isinstance(value, ir.Read) and value.variable in self.locals:
            return [self.locals[value.variable]]
        return None

    def whole_argument(self, value: ir.Expr) -> int | None:
        if isinstance(value, ir.Read) and value.variable in self.function.parameters:
            return self.origins.get(value.variable)
        return None

    def assign(self, target: ir.Expr, value: ir.Expr) -> None:
        variable = target.variable if isinstance(target, ir.Read) else None
        index, copy = self.whole_argument(value), owned_at(target, self.locals, self.globals)
        if index is not None and copy:
            self.copied.setdefault(index, []).append(copy)
        elif isinstance(variable, ir.Local) and not variable.mutable:
            self.alias(variable, value)
        else:
            self.visit(value)
        self.visit(target, escapes=False)

    def alias(self, variable: ir.Variable, value: ir.Expr) -> None:
        if is_aggregate(value.type) and ir.root(value) in self.origins:
            self.origins[variable] = self.origins[ir.root(value)]
        self.visit(value, escapes=False)

    def visit(self, expr: ir.Expr, escapes: bool = True) -> None:
        if self.origins.keys().isdisjoint(expr.reads):
            return
        if escapes and is_aggregate(expr.type) and ir.root(expr) in self.origins:
            self.kept.add(self.origins[ir.root(expr)])
        if isinstance(expr, ir.Let):
            self.alias(expr.variable, expr.value)
            self.visit(expr.body)
        elif isinstance(expr, ir.Call):
            callee = self.summary_of(expr.function)
            for position, arg in enumerate(expr.args):
                index, copies = self.whole_argument(arg), callee.copied.get(position, [])
                if index is not None:
                    self.copied[index] = list(dict.fromkeys(self.copied.get(index, []) + copies))
                self.visit(arg, position in callee.kept or (index is None and bool(copies)))
        else:
            for operand in ir.operands(expr):
                self.visit(operand, not isinstance(expr, ir.Field | ir.Index))
