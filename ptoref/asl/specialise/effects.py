"""What a call may do, counting all that it calls."""

from __future__ import annotations

from dataclasses import dataclass, field

from ptoref.asl import ir


@dataclass(slots=True)
class Effects:
    uses: set[ir.Global] = field(default_factory=set)  # reads or writes
    writes: set[ir.Global] = field(default_factory=set)
    throws: bool = False
    calls_host: bool = False
    size: int = 0  # in expressions


class EffectsOf(dict[ir.Function, Effects]):
    def __init__(self) -> None:
        self._own: dict[ir.Function, tuple[Effects, set[ir.Function]]] = {}

    def __missing__(self, function: ir.Function) -> Effects:
        total, seen, pending = Effects(), {function}, [function]
        while pending:
            effects, callees = self._direct(pending.pop())
            total.uses |= effects.uses
            total.writes |= effects.writes
            total.throws |= effects.throws
            total.calls_host |= effects.calls_host
            total.size += effects.size
            pending += callees - seen
            seen |= callees
        self[function] = total
        return total

    def _direct(self, function: ir.Function) -> tuple[Effects, set[ir.Function]]:
        if function not in self._own:
            effects, callees = Effects(calls_host=function.hosted), set()
            for stmt in ir.walk_statements(function.body):
                effects.throws |= isinstance(stmt, ir.Throw)
                if isinstance(stmt, ir.Assign) and isinstance(root := ir.root(stmt.target), ir.Global):
                    effects.writes.add(root)
            for expr in ir.walk_expressions(function.body):
                effects.size += 1
                if isinstance(expr, ir.Call):
                    callees.add(expr.function)
                elif isinstance(expr, ir.Read) and isinstance(expr.variable, ir.Global):
                    effects.uses.add(expr.variable)
            self._own[function] = effects, callees
        return self._own[function]
