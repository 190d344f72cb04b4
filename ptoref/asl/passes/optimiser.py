"""Runs the passes over a module, callees first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice

from ptoref.asl.errors import NeedsWholeProgram, Problem
from ptoref.asl.limits import MAX_WIDTH
from ptoref.asl.passes import initialise, inline
from ptoref.asl.passes.prune import prune
from ptoref.asl.passes.simplify import Simplifier
from ptoref.asl.passes.tabulate import tabulate
from ptoref.asl.runtime.names import Names
from ptoref.asl.semantics import fold, intervals, ir
from ptoref.asl.semantics.evaluate import Evaluator
from ptoref.asl.semantics.symbolic import Term
from ptoref.asl.semantics.types import NOTHING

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
        self.made: dict[ir.Function, _Version] = {}
        self.templates: dict[ir.Function, inline.Template] = {}
        self.results: dict[ir.Function, intervals.Interval] = {}
        self.closed: set[ir.Function] = set()  # these depend on nothing but their arguments, and change nothing

    def run(self, module: ir.Module) -> ir.Module:
        earlier = len(self.made)
        exported = [self.version(function, ()) for function in module.functions]
        candidates = {variable: code for variable in module.globals if (code := initialise.buffer_format(variable))}
        setup = self.initialiser([variable for variable in module.globals if variable not in candidates])
        made = list(islice(reversed(self.made), len(self.made) - earlier))[::-1]
        whole = initialise.used_whole(made)
        if any(isinstance(variable, ir.Global) and variable.buffer for variable in whole):
            raise NeedsWholeProgram
        for variable, code in candidates.items():
            if variable in whole:
                assert variable.initial
                setup.body.insert(0, ir.Assign(variable.pos, fold.read(variable, variable.pos), variable.initial))
            else:
                variable.buffer = code
        called = _called([setup, *exported])
        functions = [function for function in made if function in called and function is not setup]
        # What was only ever inlined is not emitted, so a later module must make its own.
        for function in made:
            if function not in called:
                del self.versions[self.made[function]]
        return replace(module, functions=sorted(functions, key=lambda function: function.pos), initialiser=setup)

    def seal(self) -> None:
        """Discards the bodies: later modules call these functions as they are."""
        for function in self.made:
            function.body = []
        self.templates, self.closed = {}, set()

    def initialiser(self, variables: Sequence[ir.Global]) -> ir.Function:
        body: list[ir.Stmt] = [ir.Assign(v.pos, fold.read(v, v.pos), v.initial) for v in variables if v.initial]
        return self.version(ir.Function("initialise", "initialise", 0, [], NOTHING, body), ())

    def callee(self, function: ir.Function, args: list[ir.Expr]) -> tuple[ir.Function, list[ir.Expr]]:
        """The optimised function that a call goes to, and the arguments that it still takes."""
        if function in self.made:
            return function, args
        count = function.width_parameters
        widths = tuple(arg.value for arg in args[:count] if fold.is_const(arg))
        room = (function, widths) in self.versions or self.copies[function] < _MAX_COPIES
        if len(widths) == count and room and not function.hosted:
            return self.version(function, widths), args[count:]
        return self.version(function, ()), args

    def version(self, old: ir.Function, widths: tuple[int, ...]) -> ir.Function:
        if (old, widths) in self.versions:
            return self.versions[old, widths]
        values: dict[Hashable, Term] = dict(zip(old.parameters, widths, strict=False))
        simplifier = Simplifier(self, old.body, values)
        for parameter, width in zip(old.parameters, widths, strict=False):
            simplifier.bindings[parameter] = fold.const(width, parameter.pos)
        new = replace(
            old,
            symbol=self.names.fresh(
                "_".join(
                    [*["set"] * old.setter, old.name, *(str(width) for width in widths if 0 <= width <= MAX_WIDTH)]
                )
            ),
            parameters=[simplifier.declare(parameter) for parameter in old.parameters[len(widths) :]],
            result=simplifier.type(old.result),
            body=[],
            width_parameters=old.width_parameters - len(widths),
            exported=old.exported and not widths,
        )
        self.versions[old, widths] = new
        self.made[new] = old, widths
        self.copies[old] += 1
        if not old.hosted:
            new.body = simplifier.block(old.body, {})[0]
            self.finish(new)
        return new

    def finish(self, function: ir.Function) -> None:
        prune(function.body)
        if self.is_closed(function):
            self.closed.add(function)
            tabulate(function, lambda call: self.precomputed(call, _ENTRY_STEPS))
        statements = ir.walk_statements(function.body)
        spans = [fold.span(stmt.value) for stmt in statements if isinstance(stmt, ir.Return) and stmt.value]
        self.results[function] = reduce(intervals.hull, spans) if spans else intervals.ANYTHING
        if template := inline.template(function, self.results[function]):
            self.templates[function] = template

    def is_closed(self, function: ir.Function) -> bool:
        if function.loop_work or any(isinstance(stmt, ir.Print) for stmt in ir.walk_statements(function.body)):
            return False
        return not any(
            (isinstance(expr, ir.Read) and isinstance(expr.variable, ir.Global))
            or (isinstance(expr, ir.Call) and expr.function not in self.closed)
            for expr in ir.walk_expressions(function.body)
        )

    def returned(self, function: ir.Function) -> intervals.Interval:
        return self.results.get(function, intervals.ANYTHING)

    def precomputed(self, call: ir.Expr, steps: int = _CALL_STEPS) -> ir.Const | None:
        """The value of a call that is quick to find now."""
        if not isinstance(call, ir.Call) or call.function not in self.closed or not all(map(fold.is_const, call.args)):
            return None
        try:
            value = Evaluator(lambda function: function.body, steps).run(call)
        except Problem:
            return None
        return fold.const(() if call.type == NOTHING else value, call.pos, call.type)


def _called(roots: Sequence[ir.Function]) -> set[ir.Function]:
    seen, pending = set(roots), list(roots)
    while pending:
        for expr in ir.walk_expressions(pending.pop().body):
            if isinstance(expr, ir.Call) and expr.function not in seen:
                seen.add(expr.function)
                pending.append(expr.function)
    return seen
