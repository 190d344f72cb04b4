"""Lowers ASL functions to routines: their statements, and their calls."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from ptoref.asl.errors import Problem
from ptoref.asl.native import values
from ptoref.asl.native.adapter import adapter
from ptoref.asl.native.analysis import Analysis
from ptoref.asl.native.builder import BUILT_STRING, OVERFLOW, Value
from ptoref.asl.native.expressions import ExpressionLowering
from ptoref.asl.native.hoist import hoist_checks
from ptoref.asl.native.layout import BUFFER_BITS, Leaf, UnsupportedError, leaves, leaves_of, size_of
from ptoref.asl.native.routine import (
    Branch,
    Break,
    Call,
    Check,
    Count,
    Forever,
    HostCall,
    Parameter,
    Return,
    Routine,
    Service,
    Signature,
    Statement,
    Store,
    prune,
    walk,
)
from ptoref.asl.native.sticky import flatten_sticky_bits
from ptoref.asl.native.values import FALSE, INT64_MAX, INT64_MIN, STRING_OPERATIONS, ZERO, Node
from ptoref.asl.numba.native import MOVE, PEEK, POKE, PREFETCH, RUN_ADDRESS, Native
from ptoref.asl.semantics import ir, types
from ptoref.asl.semantics.evaluate import Evaluator

_SERVICES = {RUN_ADDRESS: "run_address", PREFETCH: "prefetch", MOVE: "move"}
_WORD_MASK = (1 << values.WORD) - 1


class Library:
    """The routines of a program's compiled loops. Each is lowered once."""

    def __init__(self, module: ir.Module, natives: Mapping[str, Native]) -> None:
        self.module = module
        self.globals = {variable.name: variable for variable in module.globals}
        self.functions = {function.name: function for function in module.functions if function.exported}
        self.analysis = Analysis(module, natives)
        self.adapter = cache(lambda function: adapter(function, natives[function.name], self.globals))
        self._routines: dict[tuple[ir.Function, tuple[int, ...]], Routine | UnsupportedError] = {}
        self._tables: dict[ir.Global, Any] = {}
        self._active: list[ir.Function] = []

    def lowering(self, function: ir.Function, widths: tuple[int, ...]) -> FunctionLowering:
        return _LoopLowering(self, function, function.symbol)

    def routine(self, function: ir.Function, widths: tuple[int, ...] = ()) -> Routine:
        """`widths` has the bits of each parameter, if any is an unconstrained integer that needs more than a word."""
        if function in self._active:
            raise UnsupportedError(f"call {function.name} recursively")
        if (function, widths) not in self._routines:
            lowering = self.lowering(function, widths)
            self._active.append(function)
            try:
                self._routines[function, widths] = lowering.lower()
            except UnsupportedError as error:
                error.pos = lowering.pos if error.pos is None else error.pos
                self._routines[function, widths] = error
            finally:
                self._active.pop()
        if isinstance(found := self._routines[function, widths], UnsupportedError):
            raise found
        return found

    def table(self, variable: ir.Global) -> Any:
        """The value of a global `let` that depends on nothing at run time. For any other global, it gives None."""
        if variable not in self._tables:
            self._tables[variable] = None
            if variable.initial and not variable.mutable:
                with suppress(Problem):
                    self._tables[variable] = Evaluator(lambda function: function.body).run(variable.initial)
        return self._tables[variable]


class FunctionLowering(ExpressionLowering):
    """Lowers one function. A subclass decides how globals are reached, and how other routines are called."""

    def __init__(self, library: Library, function: ir.Function, symbol: str) -> None:
        super().__init__(symbol, library.analysis)
        self.library, self.function, self.pos = library, function, function.pos
        self.statement_places = (function.pos,)
        self.parameters: list[Parameter] = []
        self.tables: dict[ir.Global, Value] = {}
        self.result_columns: dict[int, Node] = {}
        self.callees: dict[str, Routine] = {}
        self.uses_state = False

    @abstractmethod
    def global_argument(self, parameter: Parameter) -> Node:
        """What to pass for a global that a callee takes as a parameter."""

    @abstractmethod
    def call_routine(self, function: ir.Function, arguments: list[Value]) -> Value: ...

    def may_change(self, variable: ir.Variable) -> bool:
        is_program_global = self.library.globals.get(variable.name) is variable  # A stand-in may write a driver's.
        return variable.name in self.analysis.written(self.function) if is_program_global else variable.mutable

    def parameter_leaves(self, at: int) -> list[Leaf]:
        return leaves_of(self.function.parameters[at])

    def improve(self, body: list[Statement]) -> None:
        pass

    def lower(self) -> Routine:
        for n, variable in enumerate(self.function.parameters):
            self.locals[variable] = [self.variable_for(variable.name, leaf) for leaf in self.parameter_leaves(n)]
            self.parameters += [Parameter(n, variable, at) for at, n in enumerate(self.locals[variable])]
        shapes = leaves(self.function.result)
        for at, leaf in enumerate(shapes):
            if leaf.length is not None:
                self.result_columns[at] = self.variable_for("result", leaf)
                self.parameters.append(Parameter(self.result_columns[at], None, at))
        self.block(self.function.body)

        # Drop what nothing uses, parameters included.
        body = self.prologue + self.body
        self.improve(body)
        needed = prune(body)
        if built := [node.detail for node in needed if node.op in STRING_OPERATIONS]:
            raise UnsupportedError(BUILT_STRING, min(built))
        parameters = [each for each in self.parameters if each.node in needed]
        signature = self.signature(parameters, list(walk(body)), len(shapes) - len(self.result_columns))
        callees = list(self.callees.values())
        return Routine(signature, parameters, body, callees, self.sites, self.strings, self.function.name)

    def signature(self, parameters: list[Parameter], statements: list[Statement], results: int) -> Signature:
        returns = [each.values for each in statements if isinstance(each, Return)] or [[ZERO] * results]
        callees = [callee.signature for callee in self.callees.values()]
        kinds = set(map(type, statements))
        return Signature(
            self.symbol,
            parameters=tuple(each.node for each in parameters),
            results=tuple(
                Node("let", (), min(node.lo for node in nodes), max(node.hi for node in nodes))
                for nodes in zip(*returns, strict=True)
            ),
            references=frozenset(at for at, each in enumerate(parameters) if each.is_reference),
            calls_host=bool(kinds & {HostCall, Service}) or any(each.calls_host for each in callees),
            calls_native=any(each.native or each.calls_native for each in callees),
            uses_state=self.uses_state or Check in kinds or any(each.uses_state for each in callees),
            writes=tuple(sorted(self.analysis.written(self.function))),
        )

    def block(self, body: Sequence[ir.Stmt], holds: Node = FALSE) -> None:
        """If the block has a cold end, compiled code leaves there, unless the condition `holds`."""
        hot, cold = self.analysis.split(body)
        outer = self.statement_places
        for statement in hot:
            self.pos, self.statement_places = statement.pos, (statement.pos, *statement.inlined_at)
            self.statement(statement)
        self.statement_places = outer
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
        """The value in a form that is safe to assign leaf by leaf, even to the variables that it is made of."""
        return value if len(value) == 1 else list(map(self.held, value))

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

    def constant_table(self, variable: ir.Global) -> Value | None:
        if variable not in self.tables and (table := self.library.table(variable)) is not None:
            self.tables[variable] = self.constant(variable.type, table)
        return self.tables.get(variable)

    def passed(self, function: ir.Function, arguments: list[Value]) -> dict[ir.Variable, Value]:
        return {each: self.fitted(each, value) for each, value in zip(function.parameters, arguments, strict=True)}

    def fitted(self, parameter: ir.Variable, value: Value) -> Value:
        return [self.fit(node, leaf) for node, leaf in zip(value, leaves_of(parameter), strict=True)]

    def call(self, call: ir.Call) -> Value:
        function = call.function
        arguments = [self.value(arg, borrow=isinstance(ir.root(arg), ir.Local)) for arg in call.args]
        native = self.analysis.natives.get(function.name)
        if native and native.in_asl and native.partial:
            (done,) = self.call_routine(self.library.functions[native.in_asl], arguments)
            with self.nested() as fallback:
                self.call_routine(function, arguments)
            self.emit(Branch(done, [], fallback, likely=True))
            return []
        if native and native.in_asl:
            function, native = self.library.functions[native.in_asl], None
        if native:
            return self.call_native(function, native, arguments)
        if function.hosted:
            return self.call_host(function, arguments)
        return self.call_routine(function, arguments)

    def call_native(self, function: ir.Function, native: Native, arguments: list[Value]) -> Value:
        if native in (PEEK, POKE, *_SERVICES):
            return self.builtin(native, [node for (node,) in arguments])
        passed = self.passed(function, arguments)
        if not native.partial:
            return self.invoke(self.library.adapter(function), passed, function.result)
        outcome = types.Tuple((types.BOOLEAN, function.result))
        done, *quick = self.invoke(self.library.adapter(function), passed, outcome)
        with self.nested() as fallback:
            slow = self.call_routine(function, list(passed.values()))
        return self.merge(done, ([], quick), (fallback, slow), likely=True)

    def builtin(self, native: Native, args: list[Node]) -> Value:
        if native in _SERVICES:
            failed = self.variable("failed", 0, 1)
            self.emit(Service(_SERVICES[native], list(map(self.freeze, args)), failed))
            self.emit(Check(values.negate(failed), None, []))
            return []
        if args[1].op != "const":
            raise UnsupportedError("peek or poke a number of bytes that is not constant")
        like = Node("let", (), 0, (1 << 8 * args[1].lo) - 1, storage=8 * args[1].lo)
        pointer = self.host_pointer(args[0], like)
        if native == PEEK:
            return [self.freeze(values.load(pointer, ZERO))]
        self.emit(Store(pointer, ZERO, self.freeze(args[2])))
        return []

    def host_pointer(self, address: Node, like: Node) -> Node:
        return values.pointer_at(self.freeze(address), like, values.HOST_MEMORY)

    def call_host(self, function: ir.Function, arguments: list[Value]) -> Value:
        """Has Python call the function."""
        shapes = leaves(function.result)
        is_unbounded = any(isinstance(each.type, types.Integer) and None in (each.lo, each.hi) for each in shapes)
        if any(leaf.length is not None for leaf in shapes) or (is_unbounded and not function.hosted):
            raise UnsupportedError(f"take an array or an unconstrained integer from {function.name}")
        live = {
            variable: list(zip(map(self.held, value), map(size_of, leaves(variable.type)), strict=True))
            for variable, value in zip(function.parameters, arguments, strict=True)
        }
        site = self.site(function, live)
        site.results = [self.variable_for("r", leaf) for leaf in shapes]
        self.emit(HostCall(site.label, site.saved, site.results))
        return list(site.results)

    def held(self, node: Node) -> Node:
        return node if node.storage else self.freeze(node)

    def invoke(self, callee: Routine, passed: dict[ir.Variable, Value], result: types.Type) -> Value:
        self.callees[callee.symbol] = callee
        shapes = leaves(result)
        columns = {at: self.stack("result", leaf) for at, leaf in enumerate(shapes) if leaf.length is not None}
        args = []
        for parameter in callee.parameters:
            if isinstance(parameter.owner, ir.Global):
                args.append(self.global_argument(parameter))
            else:
                args.append(passed[parameter.owner][parameter.leaf] if parameter.owner else columns[parameter.leaf])
        targets = [self.variable("r", like.lo, like.hi) for like in callee.signature.results]
        self.emit(Call(callee.signature, args, targets))
        scalars = iter(targets)
        return [columns.get(at) or next(scalars) for at in range(len(shapes))]


class _LoopLowering(FunctionLowering):
    """For a compiled loop. Each global is passed along as a parameter, so that LLVM can keep it in a register."""

    def __init__(self, library: Library, function: ir.Function, symbol: str) -> None:
        super().__init__(library, function, symbol)
        self.passed_along: dict[ir.Variable, Value] = {}

    def improve(self, body: list[Statement]) -> None:
        flatten_sticky_bits(body)
        hoist_checks(body)

    def host_pointer(self, address: Node, like: Node) -> Node:
        """LLVM sees that accesses follow one another only if they are offsets from one pointer."""
        total = address
        while total.op == "assume" or (total.op == "and" and total.args[1].lo == total.args[1].hi == _WORD_MASK):
            total = total.args[0]
        if total.op != "add":
            return super().host_pointer(address, like)
        return Node("pointer", tuple(map(self.freeze, total.args)), like.lo, like.hi, values.HOST_MEMORY, like.storage)

    def global_place(self, variable: ir.Global) -> Value:
        if (table := self.constant_table(variable)) is not None:
            return table
        shapes = leaves_of(variable)
        is_written = variable.name in self.analysis.written(self.function)
        if variable not in self.passed_along:
            self.passed_along[variable] = []
            for at, leaf in enumerate(shapes):
                is_reference = is_written and leaf.length is None
                storage = BUFFER_BITS[variable.buffer] if variable.buffer else leaf.width
                storage = leaf.reference_width if is_reference else 0 if leaf.length is None else storage
                node = self.variable(variable.name + leaf.suffix, *leaf.limits, storage=storage)
                self.passed_along[variable].append(node)
                self.parameters.append(Parameter(node, variable, at, is_reference))
        pairs = zip(self.passed_along[variable], shapes, strict=True)
        return [values.load(node, ZERO) if is_written and leaf.length is None else node for node, leaf in pairs]

    def global_argument(self, parameter: Parameter) -> Node:
        owner = parameter.owner
        assert isinstance(owner, ir.Global)
        node = self.global_place(owner)[parameter.leaf]
        return self.passed_along[owner][parameter.leaf] if parameter.is_reference else node

    def call_routine(self, function: ir.Function, arguments: list[Value]) -> Value:
        passed = self.passed(function, arguments)
        return self.invoke(self.library.routine(function), passed, function.result)
