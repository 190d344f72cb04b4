"""Finds the buffers among the globals, and the order in which the others get their first values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ptoref.asl.errors import Problem
from ptoref.asl.limits import MIN_BUFFER_LENGTH
from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.effects import effects_of, through_calls
from ptoref.asl.semantics.types import Array, Bits

_FORMATS = {8: "B", 16: "H", 32: "I", 64: "Q"}


def is_only_indexed(variable: ir.Global, functions: Iterable[ir.Function]) -> bool:
    parts = [part for function in functions for part in ir.walk_expressions(function.body) if variable in part.reads]
    indexes = sum(
        isinstance(part, ir.Index) and isinstance(part.base, ir.Read) and variable in part.base.reads for part in parts
    )
    return indexes == sum(isinstance(part, ir.Read) for part in parts)


def buffer_format(variable: ir.Global) -> str | None:
    match variable.type, variable.initial:
        case Array(length=int(length), element=Bits(width=int(width))), ir.Fill(element=element):
            if variable.mutable and length >= MIN_BUFFER_LENGTH and fold.is_const(element) and element.value == 0:
                return next((code for size, code in _FORMATS.items() if width <= size), None)
    return None


def _mentioned(function: ir.Function) -> tuple[frozenset[ir.Global], list[ir.Function]]:
    effects = effects_of([] if function.hosted else function.body)
    return effects.globals, effects.calls


def ordered(variables: Sequence[ir.Global]) -> list[ir.Global]:
    """Each global after those that its initial value needs, and otherwise by name, as in ASLRef."""
    unplaced, started = set(variables), set()
    mentioned: dict[ir.Function, frozenset[ir.Global]] = {}
    result: list[ir.Global] = []

    def place(wanted: Iterable[ir.Global]) -> None:
        for variable in sorted(wanted, key=lambda each: (each.name, each.pos)):
            if variable not in unplaced:
                continue
            if variable in started:
                raise Problem(variable.pos, f"the initial value of {variable.name} depends on itself")
            started.add(variable)
            if initial := variable.initial:
                indirect = [through_calls(callee, _mentioned, mentioned) for callee in initial.calls]
                place(unplaced & set(initial.reads).union(*indirect))
            unplaced.remove(variable)
            result.append(variable)

    place(variables)
    return result
