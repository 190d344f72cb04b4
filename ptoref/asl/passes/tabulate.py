"""Turns a function of one small argument, such as an enumeration, into a table."""

from __future__ import annotations

from collections.abc import Callable

from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.types import NOTHING, Array

_MAX_ENTRIES = 256


def tabulate(function: ir.Function, precomputed: Callable[[ir.Expr], ir.Const | None]) -> bool:
    """Says whether it did so. The function must depend on nothing but its argument."""
    if len(function.parameters) != 1 or function.result == NOTHING or isinstance(function.result, Array):
        return False
    parameter, pos = function.parameters[0], function.pos
    if parameter.lo is None or parameter.hi is None or not 0 <= parameter.lo <= parameter.hi < _MAX_ENTRIES:
        return False
    branches = any(isinstance(stmt, ir.If | ir.For) for stmt in function.body)
    if (
        not branches
        and sum(isinstance(part, ir.Prim | ir.Call | ir.Construct) for part in ir.walk_expressions(function.body)) < 3
    ):
        return False
    values = []
    for argument in range(parameter.lo, parameter.hi + 1):
        value = precomputed(ir.Call(function.result, pos, function, [fold.const(argument, pos)]))
        if value is None:
            return False
        values.append(value.value)
    table = (values[0],) * parameter.lo + tuple(values)
    lookup = fold.index(ir.Const(Array(len(table), function.result), pos, table), fold.read(parameter, pos), pos)
    function.body = [ir.Return(pos, lookup)]
    return True
