"""Lowers the ASL outside compiled loops. Its globals lie in the frame, and what cannot be compiled runs in Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ptoref.asl.native import values
from ptoref.asl.native.builder import Value
from ptoref.asl.native.entry import LoopFrame, Slot
from ptoref.asl.native.layout import BUFFER_BITS, Leaf, UnsupportedError, leaves, leaves_of, size_of
from ptoref.asl.native.lower import FunctionLowering, Library
from ptoref.asl.native.plan import Driver
from ptoref.asl.native.routine import Catch, Check, Parameter, Routine, Service, Site, Store
from ptoref.asl.native.values import STRING_OPERATIONS, WORD, ZERO, Node
from ptoref.asl.semantics import ir, types

FIRST_STATE_WORD = 1 << 13  # The words below serve sites, and are the frame of each compiled loop that is called.
_WIDEST = 512  # bits in an unconstrained integer that is passed, returned or named

Widths = tuple[int, ...]


class StateLibrary(Library):
    def __init__(
        self,
        loops: Library,
        frames: Mapping[ir.Function, LoopFrame],
        more: ir.Module,
        untrusted: range,
        driver: Driver,
    ) -> None:
        """`more` is the driver's module. An `untrusted` function runs in Python if its integers may overflow a word."""
        super().__init__(loops.module, loops.analysis.natives)
        self.analysis, self._tables = loops.analysis, loops._tables
        self.frames, self.untrusted = frames, untrusted
        own = {function.name: function for function in more.functions}
        self.stand_ins = {name: own[stand_in] for name, stand_in in driver.stand_ins.items()}
        self.observing = self.globals[driver.observing] if driver.observing else None
        self.numbers = {function: number for number, function in enumerate(frames, 1)}
        self.python_calls: dict[ir.Function, str] = {}
        self.used: dict[ir.Global, None] = {}
        self.words = FIRST_STATE_WORD
        self.slots: dict[ir.Global, list[Slot]] = {}
        self.places: dict[ir.Global, Value] = {}
        self.buffers: dict[ir.Global, int] = {}
        for variable in (*self.module.globals, *more.globals):
            self._allocate(variable)
        self.relocatable = driver.relocatable
        self.relocated_frame = next((each for each in more.globals if each.name == "RelocatedFrame"), None)

    def _allocate(self, variable: ir.Global) -> None:
        if variable.buffer:
            self.buffers[variable] = self.words
            self.words += 1
        elif self.table(variable) is None:
            try:
                shapes = leaves_of(variable)
            except UnsupportedError:
                return  # Whatever uses it runs in Python.
            self.slots[variable] = []
            for leaf in shapes:
                node = Node("let", (), *leaf.limits, storage=leaf.width)
                self.slots[variable].append(Slot(self.words, node, leaf, variable.name))
                self.words += size_of(leaf) * leaf.width // WORD
            self.places[variable] = [slot.place for slot in self.slots[variable]]

    def attempt(self, function: ir.Function, widths: Widths = ()) -> Routine | None:
        """Gives None for a function that must run in Python."""
        try:
            return self.routine(function, widths)
        except UnsupportedError as error:
            self.python_calls.setdefault(function, f"compiled code cannot {error}")
            return None

    def lowering(self, function: ir.Function, widths: Widths) -> FunctionLowering:
        return _StateLowering(self, function, widths)


class _StateLowering(FunctionLowering):
    """An unconstrained integer is as wide as its value needs, unless it is assigned to a variable or a field."""

    library: StateLibrary

    def __init__(self, library: StateLibrary, function: ir.Function, widths: Widths) -> None:
        super().__init__(library, function, "_".join([function.symbol, "in_state", *map(str, widths)]))
        self.widths = widths

    def parameter_leaves(self, at: int) -> list[Leaf]:
        shapes = super().parameter_leaves(at)
        if self.widths and self.widths[at] > WORD:
            half = 1 << self.widths[at] - 1
            return [shapes[0]._replace(lo=-half, hi=half - 1)]
        return shapes

    def bind(self, name: str, node: Node, leaf: Leaf) -> Node:
        if _may_widen(node, leaf):
            return self.freeze(values.assume(node, leaf.lo, leaf.hi), name + leaf.suffix)
        return super().bind(name, node, leaf)

    def limit(self, node: Node, lo: int, hi: int, message: str) -> Node:
        if (node.lo < lo or node.hi > hi) and self.pos in self.library.untrusted:
            raise UnsupportedError("be sure that its integers fit in a word")
        return super().limit(node, lo, hi, message)

    def statement(self, statement: ir.Stmt) -> None:
        is_of_driver = statement.pos >= self.library.untrusted.stop
        match statement:
            case ir.Try(handlers=[ir.Handler(variable=None) as handler]) if is_of_driver:
                self._catch(statement.body, handler)
            case _:
                super().statement(statement)

    def _catch(self, body: Sequence[ir.Stmt], handler: ir.Handler) -> None:
        """This catches only a bare `throw` in compiled code, so the driver's host must handle any other."""
        with self.nested() as tried:
            self.block(body)
        reached = dict.fromkeys(routine for callee in self.callees.values() for routine in callee.closure())
        sites = [*self.sites, *(site for routine in reached for site in routine.sites)]
        with self.nested() as handling:
            self.block(handler.body)
        self.emit(Catch(tried, [site.label for site in sites if _only_throws(site, handler.type)], handling))

    def global_place(self, variable: ir.Global) -> Value:
        if (table := self.constant_table(variable)) is not None:
            return table
        library = self.library
        library.used[variable] = None
        if variable.buffer:
            like = Node("let", (), *leaves_of(variable)[0].limits, storage=BUFFER_BITS[variable.buffer])
            return [values.pointer_at(self._address(variable), like, variable.name)]
        if variable not in library.slots:
            raise UnsupportedError(f"use {variable.name}")
        self.uses_state = True
        if library.relocated_frame and variable.name in library.relocatable:
            (start,) = self.global_place(library.relocated_frame)
            return [_relocated(slot, start) for slot in library.slots[variable]]
        return library.places[variable]

    def _address(self, buffer: ir.Global) -> Node:
        self.library.used[buffer] = None
        return values.load(values.in_frame(self.library.buffers[buffer], owner=values.ADDRESSES), ZERO)

    def global_argument(self, parameter: Parameter) -> Node:
        """Only a native takes globals. If it takes a narrow one by reference, it uses the low half of the word."""
        assert isinstance(parameter.owner, ir.Global)
        node = self.global_place(parameter.owner)[0]
        return node.args[0] if parameter.is_reference else node

    def call_host(self, function: ir.Function, arguments: list[Value]) -> Value:
        stand_in = self.library.stand_ins.get(function.name)
        if stand_in and stand_in is not self.function:
            return self.call_routine(stand_in, arguments)
        return super().call_host(function, arguments)

    def call_routine(self, function: ir.Function, arguments: list[Value]) -> Value:
        library = self.library
        if not (frame := library.frames.get(function)):
            return self._call_in_state(function, arguments)
        called = {site.function.name for routine in frame.routine.closure() for site in routine.sites if site.is_call}
        if not (library.observing and called & library.stand_ins.keys()):
            return self._run_loop(function, frame, arguments)
        with self.nested() as observed:
            slow = self._call_in_state(function, arguments)
        with self.nested() as unobserved:
            fast = self._run_loop(function, frame, arguments)
        return self.merge(self.freeze(self.global_place(library.observing)[0]), (observed, slow), (unobserved, fast))

    def _call_in_state(self, function: ir.Function, arguments: list[Value]) -> Value:
        widths = tuple(map(_width_for, function.parameters, arguments))
        widths = widths if max(widths, default=0) > WORD else ()
        is_faulty_loop = function.loop_work and function not in self.library.frames  # Python reports why.
        if is_faulty_loop or not (callee := self.library.attempt(function, widths)):
            self.uses_state = True
            return self.call_host(function, arguments)
        passed: dict[ir.Variable, Value] = {
            variable: value if widths and widths[at] > WORD else self.fitted(variable, value)
            for at, (variable, value) in enumerate(zip(function.parameters, arguments, strict=True))
        }
        return self.invoke(callee, passed, function.result)

    def _run_loop(self, function: ir.Function, frame: LoopFrame, arguments: list[Value]) -> Value:
        """Calls a compiled loop, as `CompiledLoop` does from Python."""
        if frame.words > FIRST_STATE_WORD:
            raise UnsupportedError(f"pass so much to {function.name}")
        passed = self.passed(function, arguments)
        work = self._work(function, passed)

        # Put the inputs in the loop's frame, and pack its number and its modes in the key of the version.
        key = values.constant(self.library.numbers[function])
        for (variable, at), slot in frame.inputs.items():
            node = self.global_place(variable)[at] if isinstance(variable, ir.Global) else passed[variable][at]
            node = self.held(node)
            self.assign(slot.place, node, slot.leaf)
            if mode := frame.modes.get(slot.word):
                offset = values.apply("sub", node, values.constant(mode.least))
                key = values.apply("or", key, values.apply("shl", offset, values.constant(mode.shift)))
        for buffer, word in frame.buffers.items():
            self.emit(Store(values.in_frame(word), ZERO, self._address(buffer)))

        # Run it, and take back the globals that it writes, even if it fails.
        failed = self.variable("failed", 0, 1)
        self.emit(Service("run_loop", [key, work], failed))
        for variable, slots in frame.written.items():
            self.assign_all(self.global_place(variable), [slot.place for slot in slots], leaves_of(variable))
        self.emit(Check(values.negate(failed), None, []))
        self.uses_state = True
        return [
            self.freeze(slot.place) if leaf.length is None else self.duplicate("result", leaf, slot.place)
            for slot, leaf in zip(frame.results, leaves(function.result), strict=True)
        ]

    def _work(self, function: ir.Function, passed: dict[ir.Variable, Value]) -> Node:
        assert function.loop_work
        outer, self.locals = self.locals, dict(passed)
        work = self.scalar(function.loop_work)
        self.locals = outer
        return self.freeze(values.apply("min", values.apply("max", work, ZERO), values.constant(1 << 40)))


def _relocated(slot: Slot, frame_start: Node) -> Node:
    assert slot.leaf.length is not None and slot.owner
    address = values.apply("add", frame_start, values.constant(8 * slot.word))
    return values.pointer_at(values.apply("and", address, values.constant((1 << WORD) - 1)), slot.node, slot.owner)


def _only_throws(site: Site, exception: types.Type | None) -> bool:
    first = next(iter(site.function.body), None)
    return not site.is_call and isinstance(first, ir.Throw) and first.value.type == exception


def _may_widen(node: Node, leaf: Leaf) -> bool:
    is_unconstrained = isinstance(leaf.type, types.Integer) and None in (leaf.lo, leaf.hi)
    return is_unconstrained and not node.storage and node.op not in STRING_OPERATIONS and node.width < _WIDEST


def _width_for(parameter: ir.Variable, value: Sequence[Node]) -> int:
    """The bits that an argument needs, if it is an unconstrained integer that may not fit in a word, or else 0."""
    if types.is_aggregate(parameter.type):
        return 0
    (leaf,), (node,) = leaves_of(parameter), value
    node = values.assume(node, leaf.lo, leaf.hi) if _may_widen(node, leaf) else ZERO
    if (leaf.limits[0] <= node.lo and node.hi <= leaf.limits[1]) or node is ZERO:
        return 0
    return values.width_for(min(node.lo, -1), node.hi)
