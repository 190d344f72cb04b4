"""Finds the buffers among the globals, and the order in which the others get their first values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ptoref.asl.errors import Problem
from ptoref.asl.limits import MIN_BUFFER_LENGTH
from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.types import Array, Bits

_FORMATS = {8: "B", 16: "H", 32: "I", 64: "Q"}


def _reachable(root: ir.Expr) -> Iterator[ir.Expr]:
    """The parts of an expression, and of every function that it can lead to."""
    seen = set()
    pending = [ir.walk(root)]
    while pending:
        for expr in pending.pop():
            yield expr
            if isinstance(expr, ir.Call) and expr.function not in seen and not expr.function.hosted:
                seen.add(expr.function)
                pending.append(ir.walk_expressions(expr.function.body))


def used_whole(functions: Sequence[ir.Function]) -> set[ir.Variable]:
    """The global arrays that are not only indexed."""
    balance: dict[ir.Variable, int] = {}
    for function in functions:
        for expr in ir.walk_expressions(function.body):
            read = expr.base if isinstance(expr, ir.Index) else expr
            if isinstance(read, ir.Read) and isinstance(read.variable, ir.Global) and isinstance(read.type, Array):
                balance[read.variable] = balance.get(read.variable, 0) + (1 if read is expr else -1)
    return {variable for variable, surplus in balance.items() if surplus}


def buffer_format(variable: ir.Global) -> str | None:
    match variable.type, variable.initial:
        case Array(length=int(length), element=Bits(width=int(width))), ir.Fill(element=element):
            if variable.mutable and length >= MIN_BUFFER_LENGTH and fold.is_const(element) and element.value == 0:
                return next((code for size, code in _FORMATS.items() if width <= size), None)
    return None


def ordered(variables: Sequence[ir.Global]) -> list[ir.Global]:
    """Each global after those that its initial value needs, and otherwise by name, as in ASLRef."""
    own, started = set(variables), set()
    result: dict[ir.Global, None] = {}

    def place(variable: ir.Global) -> None:
        if variable in started:
            raise Problem(variable.pos, f"the initial value of {variable.name} depends on itself")
        started.add(variable)
        for part in _reachable(variable.initial) if variable.initial else ():
            if (
                isinstance(part, ir.Read)
                and isinstance(other := part.variable, ir.Global)
                and other in own
                and other not in result
            ):
                place(other)
        result[variable] = None

    for variable in sorted(variables, key=lambda variable: variable.name):
        if variable not in result:
            place(variable)
    return list(result)
