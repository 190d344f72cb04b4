"""Runs the passes over a module, callees first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import reduce

from ptoref.asl.errors import NeedsWholeProgram, Problem
from ptoref.asl.limits import MAX_WIDTH
from ptoref.asl.passes import initialise, inline
from ptoref.asl.passes.prune import prune
from ptoref.asl.passes.simplify import UNKNOWN, Simplifier, Summary
from ptoref.asl.passes.tabulate import tabulate
from ptoref.asl.runtime.names import Names
from ptoref.asl.semantics import fold, intervals, ir
from ptoref.asl.semantics.effects import Effects, effects_of
from ptoref.asl.semantics.evaluate import Evaluator
from ptoref.asl.semantics.symbolic import Term
from ptoref.asl.semantics.types import NOTHING, Type

_Version = tuple[ir.Function, tuple[int, ...]]  # a checked function, and constants for its parameters

_MAX_COPIES = 48  # of one function, for different parameters
_CALL_STEPS = 40  # to find the value of a call with constant arguments
_ENTRY_STEPS = 300  # to find an entry of a table


class Optimiser:
    """Keeps what it has learnt, so that a later module can build on an earlier one."""

    def __init__(self) -> None:
        self.names = Names()
        self.versions: dict[_Version, ir.Function] = {}
        self.copies: Counter[ir.Function] = Counter()
        self.summaries: dict[ir.Function, Summary] = {}  # of every function that has been made
        self.effects: dict[ir.Function, Effects] = {}  # of those made for the current module

    def run(self, module: ir.Module) -> ir.Module:
        exported = [self.version(function, ()) for function in module.functions]
        formats = {variable: code for variable in module.globals if (code := initialise.buffer_format(variable))}
        setup = self.initialiser([variable for variable in module.globals if variable not in formats])
        self.choose_buffers(formats, setup)
        made, self.effects = self.effects, {}
        called, pending = set(), [setup, *exported]
        while pending:
            if (function := pending.pop()) in made and function not in called:
                called.add(function)
                pending += made[function].calls
        # What was only ever inlined is not emitted, so a later module must make its own.
        self.versions = {key: each for key, each in self.versions.items() if each in called or each not in made}
        functions = [function for function in made if function in called and function is not setup]
        return replace(module, functions=sorted(functions, key=lambda function: function.pos), initialiser=setup)

    def choose_buffers(self, formats: dict[ir.Global, str], setup: ir.Function) -> None:
        """`formats` has the globals that are buffers if they are only ever indexed."""
        users: dict[ir.Global, list[ir.Function]] = {variable: [] for variable in formats}
        for function, effects in self.effects.items():
            for variable in effects.globals:
                if variable in formats or variable.buffer:
                    users.setdefault(variable, []).append(function)
        for variable, functions in users.items():
            if initialise.is_only_indexed(variable, functions):
                variable.buffer = variable.buffer or formats[variable]
            elif variable.buffer:
                raise NeedsWholeProgram
            else:
                setup.body[:0] = _first_values([variable])

    def seal(self) -> None:
        """Discards the bodies: later modules call these functions as they are."""
        for function, summary in self.summaries.items():
            function.body = []
            self.summaries[function] = Summary(summary.returned)

    def initialiser(self, variables: Sequence[ir.Global]) -> ir.Function:
        return self.version(ir.Function("initialise", "initialise", 0, [], NOTHING, _first_values(variables)), ())

    def call(self, function: ir.Function, args: list[ir.Expr], type_: Type, pos: int) -> ir.Expr:
        """A call of the optimised version of a function, or its value if that is quick to find."""
        if function not in self.summaries:
            count = function.width_parameters
            widths = tuple(arg.value for arg in args[:count] if fold.is_const(arg)) if count else ()
            has_room = (function, widths) in self.versions or self.copies[function] < _MAX_COPIES
            if len(widths) < count or not has_room or function.hosted:
                widths = ()
            function, args = self.version(function, widths), args[len(widths) :]
        summary = self.summaries[function]
        call = fold.narrowed(ir.Call(type_, pos, function, args), type_, summary.returned)
        if summary.is_closed and all(map(fold.is_const, args)):
            return _precomputed(call, _CALL_STEPS) or call
        return call

    def version(self, old: ir.Function, widths: tuple[int, ...]) -> ir.Function:
        if (old, widths) in self.versions:
            return self.versions[old, widths]
        values: dict[Hashable, Term] = dict(zip(old.parameters, widths, strict=False))
        simplifier = Simplifier(self.call, self.summaries, inline.reassigned(old.body), values)
        for parameter, width in zip(old.parameters, widths, strict=False):
            simplifier.bindings[parameter] = fold.const(width, parameter.pos)
        suffixes = [str(width) for width in widths if 0 <= width <= MAX_WIDTH]
        new = replace(
            old,
            symbol=self.names.fresh("_".join([*["set"] * old.setter, old.name, *suffixes])),
            parameters=[simplifier.declare(parameter) for parameter in old.parameters[len(widths) :]],
            result=simplifier.type(old.result),
            body=[],
            width_parameters=old.width_parameters - len(widths),
            exported=old.exported and not widths,
        )
        self.versions[old, widths] = new
        self.summaries[new], self.effects[new] = UNKNOWN, Effects(())  # Its own body may call it.
        self.copies[old] += 1
        if not old.hosted:
            new.body = simplifier.block(old.body, {})[0]
            self.finish(new, simplifier.exempt_size)
        return new

    def finish(self, function: ir.Function, exempt_size: int) -> None:
        prune(function.body, set())
        effects = effects_of(function.body)
        callees = [self.summaries[callee] for callee in effects.calls]
        is_closed = all(callee.is_closed for callee in callees) and not (
            effects.globals or ir.Print in effects.kinds or function.loop_work
        )
        if is_closed and tabulate(function, lambda call: _precomputed(call, _ENTRY_STEPS)):
            effects = effects_of(function.body)
        may_throw = ir.Throw in effects.kinds or any(callee.may_throw for callee in callees)
        returned = reduce(intervals.hull, map(fold.span, effects.results)) if effects.results else intervals.ANYTHING
        update = inline.update(function, effects) if is_closed and not may_throw else None
        self.effects[function] = effects
        self.summaries[function] = Summary(
            returned, is_closed, may_throw, inline.template(function, effects, returned, exempt_size), update
        )


def _first_values(variables: Sequence[ir.Global]) -> list[ir.Stmt]:
    return [ir.Assign(each.pos, fold.read(each, each.pos), each.initial) for each in variables if each.initial]


def _precomputed(call: ir.Expr, steps: int) -> ir.Const | None:
    try:
        value = Evaluator(steps=steps).run(call)
    except Problem:
        return None
    return fold.const(() if call.type == NOTHING else value, call.pos, call.type)
