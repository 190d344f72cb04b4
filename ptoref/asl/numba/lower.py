"""Lowers ASL functions to routines: their statements, their calls, and the globals that they pass along."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ptoref.asl import ir, types
from ptoref.asl.errors import Problem
from ptoref.asl.evaluate import Evaluator
from ptoref.asl.numba import values
from ptoref.asl.numba.adapter import adapter
from ptoref.asl.numba.analysis import Analysis
from ptoref.asl.numba.builder import OVERFLOW, Value
from ptoref.asl.numba.expressions import ExpressionLowering
from ptoref.asl.numba.hoist import hoist_checks
from ptoref.asl.numba.layout import BUFFER_BITS, UnsupportedError, leaves, leaves_of
from ptoref.asl.numba.native import Native
from ptoref.asl.numba.printer import Printer
from ptoref.asl.numba.routine import (
    FRAME,
    Branch,
    Break,
    Check,
    Count,
    Do,
    Forever,
    Parameter,
    Return,
    Routine,
    prune,
    walk,
)
from ptoref.asl.numba.sticky import flatten_sticky_bits
from ptoref.asl.numba.values import FALSE, INT64_MAX, INT64_MIN, ZERO, Node


class Library:
    """The routines of one program, each lowered once."""

    def __init__(self, module: ir.Module, natives: Mapping[str, Native]) -> None:
        self.globals = {variable.name: variable for variable in module.globals}
        self.analysis = Analysis(natives)
        self._routines: dict[ir.Function, Routine] = {}
        self._adapters: dict[ir.Function, Routine] = {}
        self._tables: dict[ir.Global, Any] = {}
        self._active: list[ir.Function] = []

    def routine(self, function: ir.Function) -> Routine:
        if function in self._active:
            raise UnsupportedError(f"call {function.name} recursively")
        if function.hosted:
            raise UnsupportedError(f"call {function.name}, of which the host gives no native version")
        if function not in self._routines:
            lowering = _FunctionLowering(self, function)
            self._active.append(function)
            try:
                self._routines[function] = lowering.lower()
            except UnsupportedError as error:
                error.pos = lowering.pos if error.pos is None else error.pos
                raise
            finally:
                self._active.pop()
        return self._routines[function]

    def table(self, variable: ir.Global) -> Any:
        """The value of a `let` that depends on nothing at run time, and otherwise None."""
        if variable not in self._tables:
            self._tables[variable] = None
            if variable.initial and not variable.mutable:
                with suppress(Problem):
                    self._tables[variable] = Evaluator(lambda function: function.body).run(variable.initial)
        return self._tables[variable]

    def adapter(self, function: ir.Function) -> Routine:
        if function not in self._adapters:
            self._adapters[function] = adapter(function, self.analysis.natives[function.name], self.globals)
        return self._adapters[function]


class _FunctionLowering(ExpressionLowering):
    def __init__(self, library: Library, function: ir.Function) -> None:
        super().__init__(function.symbol, library.analysis)
        self.library, self.function, self.pos = library, function, function.pos
        self.parameters = [Parameter(FRAME, "frame")]
        self.passed_along: dict[ir.Variable | str, Value] = {}  # globals and contexts
        self.result_columns: dict[int, Node] = {}
        self.callees: dict[str, Routine] = {}
        self.inlining: list[ir.Function] = []

    def lower(self) -> Routine:
        for variable in self.function.parameters:
            self.locals[variable] = [self.variable_for(variable.name, leaf) for leaf in leaves_of(variable)]
            self.parameters += [Parameter(n, "argument", variable, at) for at, n in enumerate(self.locals[variable])]
        shapes = leaves(self.function.result)
        for at, leaf in enumerate(shapes):
            if leaf.length is not None:
                self.result_columns[at] = self.variable_for("result", leaf)
                self.parameters.append(Parameter(self.result_columns[at], "result", leaf=at))
        self.block(self.function.body)

        body = self.prologue + self.body
        flatten_sticky_bits(body)
        hoist_checks(body)
        needed = prune(body)
        returns = [statement.values for statement in walk(body) if isinstance(statement, Return)]
        returns = returns or [[ZERO] * (len(shapes) - len(self.result_columns))]
        results = [
            Node("let", (), min(node.lo for node in nodes), max(node.hi for node in nodes))
            for nodes in zip(*returns, strict=True)
        ]
        routine = Routine(self.symbol, [p for p in self.parameters if p.node in needed], results, strings=self.strings)
        routine.callees = list(self.callees.values())
        routine.sites = list(dict.fromkeys(s.site for s in walk(body) if isinstance(s, Check)))
        routine.source = Printer(routine).source(body)
        return routine

    def block(self, body: Sequence[ir.Stmt], holds: Node = FALSE) -> None:
        hot, cold = self.analysis.split(body)
        for statement in hot:
            self.pos = statement.pos
            self.statement(statement)
        if cold:
            self.leave_unless(holds, cold)

    def statement(self, statement: ir.Stmt) -> None:
        match statement:
            case ir.Assign(target=ir.Read(variable=ir.Local() as variable)):
                self.set_local(variable, self.value(statement.value, borrow=variable.mutable), statement.value)
            case ir.Assign():
                value = self.settled(self.value(statement.value, borrow=True))
                self.assign_all(self.place(statement.target), value, leaves(statement.target.type))
            case ir.Unpack():
                rest = self.settled(self.value(statement.value))
                for variable in statement.targets:
                    count = len(leaves(variable.type))
                    self.set_local(variable, rest[:count])
                    rest = rest[count:]
            case ir.Evaluate():
                self.value(statement.value)
            case ir.If():
                self.choice(statement.arms, statement.otherwise)
            case ir.For():
                self.counted_loop(statement)
            case ir.While():
                with self.nested() as body:
                    condition = self.scalar(statement.condition)
                    if not condition.lo:
                        self.emit(Branch(values.negate(condition), [Break()], []))
                    self.block(statement.body)
                self.emit(Forever(body))
            case ir.Break():
                self.emit(Break())
            case ir.Return():
                self.leave_with(statement.value)
            case ir.Try():
                raise UnsupportedError("catch exceptions")
            case ir.Print():
                raise UnsupportedError("print")

    def settled(self, value: Value) -> Value:
        """Safe to assign leaf by leaf, even to the variables that it is made of."""
        return value if len(value) == 1 else [node if node.storage else self.freeze(node) for node in value]

    def set_local(self, variable: ir.Local, value: Value, source: ir.Expr | None = None) -> None:
        if not variable.mutable:
            self.define(variable, value, source)
            return
        shapes = leaves_of(variable)
        if variable not in self.locals:
            self.locals[variable] = [
                self.variable_for(variable.name, leaf, True) if leaf.length is None else self.stack(variable.name, leaf)
                for leaf in shapes
            ]
        self.assign_all(self.locals[variable], self.settled(value), shapes)

    def choice(self, arms: Sequence[tuple[ir.Expr, list[ir.Stmt]]], otherwise: list[ir.Stmt]) -> None:
        outer = self.body
        for at, (test, body) in enumerate(arms):
            condition = self.scalar(test)
            if self.analysis.is_cold(body):
                self.block(body, holds=values.negate(condition))
            elif condition.lo or (at == len(arms) - 1 and self.analysis.is_cold(otherwise)):
                if not condition.lo:
                    self.block(otherwise, holds=condition)
                otherwise = body
                break
            elif condition.hi:
                with self.nested() as then:
                    self.block(body)
                branch = Branch(condition, then, [])
                self.emit(branch)
                self.body = branch.otherwise
        self.block(otherwise)
        self.body = outer

    def counted_loop(self, loop: ir.For) -> None:
        first = self.freeze(self.limit(self.scalar(loop.first), INT64_MIN, INT64_MAX, OVERFLOW), "first")
        stop = values.apply("add", self.scalar(loop.last), values.constant(loop.step))
        stop = self.freeze(self.limit(stop, INT64_MIN, INT64_MAX, OVERFLOW), "stop")
        lo, hi = (first.lo, stop.hi - 1) if loop.step > 0 else (stop.lo + 1, first.hi)
        if lo <= hi:
            counter = self.variable(loop.variable.name, lo, hi)
            self.locals[loop.variable] = [counter]
            with self.nested() as body:
                self.block(loop.body)
            self.emit(Count(counter, first, stop, loop.step, body))

    def leave_with(self, expr: ir.Expr | None) -> None:
        value = self.value(expr, borrow=True) if expr else []
        scalars = []
        for at, (node, leaf) in enumerate(zip(value, leaves(self.function.result), strict=True)):
            if leaf.length is not None:
                self.copy(self.result_columns[at], node, leaf.length)
            elif expr and expr.lo is not None and expr.hi is not None:
                scalars.append(node)
            else:
                scalars.append(self.bind("result", node, leaf))
        self.emit(Return(scalars))

    def global_place(self, variable: ir.Global) -> Value:
        if (table := self.library.table(variable)) is not None:
            if variable not in self.passed_along:
                self.passed_along[variable] = self.constant(variable.type, table)
            return self.passed_along[variable]
        shapes = leaves_of(variable)
        is_written = variable.name in self.analysis.written(self.function)
        if variable not in self.passed_along:
            self.passed_along[variable] = []
            for at, leaf in enumerate(shapes):
                is_cell = is_written and leaf.length is None
                storage = BUFFER_BITS[variable.buffer] if variable.buffer else leaf.width
                storage = leaf.cell_width if is_cell else 0 if leaf.length is None else storage
                node = self.variable(variable.name + leaf.suffix, *leaf.limits, storage=storage)
                self.passed_along[variable].append(node)
                self.parameters.append(Parameter(node, "global", variable, at, is_cell))
        pairs = zip(self.passed_along[variable], shapes, strict=True)
        return [values.load(node, ZERO) if is_written and leaf.length is None else node for node, leaf in pairs]

    def call(self, call: ir.Call) -> Value:
        function = call.function
        arguments = [self.value(arg, borrow=isinstance(ir.root(arg), ir.Local)) for arg in call.args]
        if self.analysis.inlines(function) and function not in self.inlining:
            return self.inline(call, arguments)
        passed: dict[ir.Variable | str | None, Value] = {
            variable: [self.fit(node, leaf) for node, leaf in zip(value, leaves_of(variable), strict=True)]
            for variable, value in zip(function.parameters, arguments, strict=True)
        }
        native = self.analysis.natives.get(function.name)
        if not native:
            return self.invoke(self.library.routine(function), passed, function.result)
        if not native.partial:
            return self.invoke(self.library.adapter(function), passed, function.result)
        outcome = types.Tuple((types.BOOLEAN, function.result))
        done, *quick = self.invoke(self.library.adapter(function), passed, outcome)
        with self.nested() as fallback:
            slow = self.invoke(self.library.routine(function), passed, function.result)
        return self.merge(done, ([], quick), (fallback, slow), leaves(function.result), likely=True)

    def inline(self, call: ir.Call, arguments: list[Value]) -> Value:
        outer, self.locals = self.locals, {}
        self.inlining.append(call.function)
        for variable, value, source in zip(call.function.parameters, arguments, call.args, strict=True):
            self.define(variable, value, source)
        body = call.function.body
        ending = body[-1] if body and isinstance(body[-1], ir.Return) else None
        self.block(body[:-1] if ending else body)
        result = self.value(ending.value) if ending and ending.value else []
        if any(node.storage for node in result):  # It may be one of the arguments, which were only borrowed.
            pairs = zip(result, leaves(call.function.result), strict=True)
            result = [self.duplicate("result", leaf, node) if node.storage else node for node, leaf in pairs]
        self.inlining.pop()
        self.locals = outer
        return result

    def invoke(self, callee: Routine, passed: dict[ir.Variable | str | None, Value], result: types.Type) -> Value:
        self.callees[callee.symbol] = callee
        shapes = leaves(result)
        columns = {at: self.stack("result", leaf) for at, leaf in enumerate(shapes) if leaf.length is not None}
        args = []
        for parameter in callee.parameters:
            if parameter.kind == "argument":
                node = passed[parameter.owner][parameter.leaf]
            else:
                node = columns[parameter.leaf] if parameter.kind == "result" else self.hidden_argument(parameter)
            args.append((node, parameter.node.width))
        targets = [self.variable("r", like.lo, like.hi) for like in callee.results]
        self.emit(Do(callee.symbol, args, targets))
        scalars = iter(targets)
        return [columns.get(at) or next(scalars) for at in range(len(shapes))]

    def hidden_argument(self, parameter: Parameter) -> Node:
        owner = parameter.owner
        if isinstance(owner, ir.Global):
            node = self.global_place(owner)[parameter.leaf]
            return self.passed_along[owner][parameter.leaf] if parameter.is_cell else node
        if owner is None:
            return FRAME
        if owner not in self.passed_along:
            self.passed_along[owner] = [self.variable(f"{owner}_context", INT64_MIN, INT64_MAX)]
            self.parameters.append(Parameter(self.passed_along[owner][0], "context", owner))
        return self.passed_along[owner][0]
