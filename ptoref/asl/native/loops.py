"""Puts compiled loops in the place of their Python functions, and decides when each version is compiled.

Nothing here imports Numba or LLVM until a compiled loop needs it.
"""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ptoref.asl import cache, progress
from ptoref.asl.errors import AslError, Problem
from ptoref.asl.native.channel import Channel, PythonProgram, address_of
from ptoref.asl.native.plan import INLINE_HINT, Build, Cached, Code, Driver, Plan, Plans, StatePlan
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.asl.numba.native import Native, describe
from ptoref.garbage import collecting_later

if TYPE_CHECKING:
    from ptoref.asl.native.planner import Planner
    from ptoref.asl.runtime.unit import Recipe
    from ptoref.asl.semantics import ir

Entry = Callable[[Any], int]

# These count the work of `pragma loop`. A unit takes Python a few microseconds, and machine code a few nanoseconds.
LOAD_WORK = 20_000  # Importing LLVM and loading from the cache takes about 50 ms.
COMPILE_WORK = 300_000  # Importing Numba and compiling takes a second or two.
HOT_COMPILE_WORK = 8_000  # A process that has compiled one loop is likely to be long, and has imported Numba.
# These count the work with one set of modes. Loading its version takes about 2 ms, and compiling it 100 ms or more.
LOAD_SPECIAL_WORK = 200_000
SPECIALISE_WORK = 10_000_000
# Large calls are a sign of a model, which uses a few sets of modes over and over. Its first versions are compiled as
# soon as they would be loaded, or in place of the general version, which takes several times as long to compile.
LARGE_CALL_WORK = 1024
MOST_EARLY_VERSIONS = 16

_TOO_LARGE = "an unconstrained integer that this loop reads needs more than 64 bits"

Modes = tuple[int, ...]

_latest_planner: dict[str, Planner] = {}  # Each holds a whole translation, so only one is kept.


class CompiledLoops:
    """The compiled loops of one program with one set of natives. All instances share them."""

    def __init__(self, program: PythonProgram, recipe: Recipe, natives: Mapping[str, Native]) -> None:
        self.program, self.recipe = program, recipe
        self.natives = natives
        self.estimates = program.units[0].loops  # for each, the function that gives the work of a call
        self.loops = {symbol: CompiledLoop(self, symbol) for symbol in self.estimates}
        self.python_work = 0
        self.compile_work = COMPILE_WORK

    @property
    def has_compiled(self) -> bool:
        return self.compile_work == HOT_COMPILE_WORK

    @cached_property
    def cached(self) -> Cached[Plans]:
        return Cached(cache.key([], self.recipe.key, describe(self.natives)), lambda: self._planner().loops)

    @property
    def plans(self) -> Plans:
        return self.cached.get()

    def plan_state(self, driver: Driver) -> StatePlan:
        planner = self._planner()
        self.cached.get()  # If these plans were made later, they would need a new planner.
        _latest_planner.clear()  # A planner can take only one driver.
        with progress.working("planning the compiled machine"), collecting_later():
            return planner.state_plan(driver)

    def _planner(self) -> Planner:
        from ptoref.asl.native.planner import Planner
        from ptoref.asl.translator import translated_again

        if self.cached.key not in _latest_planner:
            _latest_planner.clear()
            with progress.working("planning the compiled loops"), collecting_later():
                translation = translated_again(self.program.sources, self.recipe, self.program.units[0])
                _latest_planner[self.cached.key] = Planner(translation, self.program.sources, self.natives)
        return _latest_planner[self.cached.key]

    def checked(self) -> ir.Module:
        """The program before it is optimised, of which the twins' fingerprints are taken."""
        from ptoref.asl.translator import Translator

        return Translator(self.recipe.config, self.recipe.hosted).check(self.program.sources)

    def check(self, compile: bool = False) -> list[str]:
        """Gives the names of the compiled loops, or raises AslError for those that cannot be compiled."""
        if self.plans.problems:
            raise AslError.report(self.program.sources, [Problem(*item) for item in self.plans.problems.values()])
        for loop in self.loops.values() if compile else ():
            loop.load()
        return [plan.name for plan in self.plans.loops.values()]

    def source(self) -> str:
        """The LLVM IR of all the compiled loops."""
        self.check()
        return "\n\n".join(dict.fromkeys(code.source for plan in self.plans.loops.values() for code in plan.routines))

    def install(self, namespace: dict[str, Any], eager: bool) -> None:
        for symbol, loop in self.loops.items():
            namespace[symbol] = loop.stub(namespace, eager)


class CompiledLoop:
    def __init__(self, group: CompiledLoops, symbol: str) -> None:
        self.group, self.symbol = group, symbol
        self.entry: Entry | None = None  # of the general version
        self.special: dict[Modes, Entry] = {}  # the versions that are specialised for their modes
        self._python_work = 0
        self._is_hot = False
        self._tried_cache = False
        self._work_by_modes: Counter[Modes] = Counter()

    @cached_property
    def plan(self) -> Plan:
        plans = self.group.plans
        if self.symbol in plans.problems:
            raise AslError.report(self.group.program.sources, [Problem(*plans.problems[self.symbol])])
        return plans.loops[self.symbol]

    def load(self, may_compile: bool = True) -> bool:
        self.entry = self.entry or self._machine_code([None] * len(self.plan.modes), may_compile)
        if self.entry and not self.plan.modes:
            self.special[()] = self.entry
        return self.entry is not None

    def stub(self, namespace: dict[str, Any], eager: bool) -> Callable[..., Any]:
        """Runs an instance's Python function until there may be machine code, and then replaces itself."""
        symbol = self.symbol
        in_python, work = namespace[symbol], namespace[self.group.estimates[symbol]]

        def stub(*args: Any) -> Any:
            if namespace[symbol] is stub:
                if not (eager or self._may_have_code):
                    self._note_python_work(work(*args))
                if not (eager or self._may_have_code):
                    return in_python(*args)
                namespace[symbol] = self._caller(namespace, work, None if eager else in_python)
            return namespace[symbol](*args)

        return stub

    def _caller(self, namespace: dict[str, Any], work: Callable[..., int], in_python: Any) -> Callable[..., Any]:
        """Calls the machine code through a frame. `in_python`, if given, takes the calls that do not yet pay for it."""
        channel = Channel(self.group.program, namespace, [self.group.plans.sites], self.plan.words)
        for word, symbol in self.plan.buffers.items():
            channel.frame[word] = address_of(namespace[symbol])
        store_inputs, result, written = channel.bind(self.plan.glue)

        def call(*args: Any) -> Any:
            try:
                modes = store_inputs(*args)
            except struct.error:
                namespace["fail"](self.plan.pos, _TOO_LARGE)
            if not (run := self.special.get(modes) or self.choose(modes, work(*args), has_python=bool(in_python))):
                return in_python(*args)
            try:
                has_left = run(channel.frame)
            finally:
                for symbol, value in written:
                    namespace[symbol] = value()
            return channel.leave() if has_left else result()

        return call

    def _note_python_work(self, work: int) -> None:
        """If one more call like this would reach the limit, there is nothing to gain by waiting for it."""
        self._python_work += work
        self.group.python_work += work
        self._is_hot = self._python_work + work >= self.group.compile_work

    @property
    def _may_have_code(self) -> bool:
        group = self.group
        may_load = group.python_work >= LOAD_WORK and group.cached.stored
        return bool(self._is_hot or self.entry or self.special or may_load)

    def choose(self, modes: Modes, work: int, uncounted: int = 0, has_python: bool = False) -> Entry | None:
        """The version for a call whose modes have none of their own yet, or None if Python had better run it.

        `uncounted` is the work that has been done with these modes since the last time that this was asked.
        """
        group, is_new = self.group, modes not in self._work_by_modes
        before = self._work_by_modes[modes]
        self._work_by_modes[modes] = done = before + work + uncounted
        if not self._tried_cache:
            self._tried_cache = True
            self.load(may_compile=False)
        if not self.entry and has_python:
            self._note_python_work(work)

        # Decide what is worth compiling now.
        must_compile = not self.entry and (self._is_hot or not has_python)
        serves_model = work >= LARGE_CALL_WORK or bool(self.special and not self.entry)
        is_early = serves_model and len(self.special) < MOST_EARLY_VERSIONS
        is_due = (is_early and must_compile) or done >= (LOAD_SPECIAL_WORK if is_early else SPECIALISE_WORK)
        if is_due or (must_compile and has_python):
            group.compile_work = HOT_COMPILE_WORK

        # Prefer a specialised version, even if only the cache can give one.
        may_be_cached = before < LOAD_SPECIAL_WORK <= done or (is_new and not self.entry)
        if (is_due or may_be_cached) and (entry := self._machine_code(modes, may_compile=is_due)):
            self.special[modes] = entry
            return entry
        if must_compile:
            self.load()
        return self.entry

    def routines(self, modes: Sequence[int | None]) -> list[Code]:
        """The routines of one version. A mode that is None is read at each call."""
        own = self.plan.routines
        if None not in modes:
            own = [each._replace(source=each.source.replace(INLINE_HINT, " alwaysinline", 1)) for each in own]
        return [*(mode.reader(value) for mode, value in zip(self.plan.modes, modes, strict=True)), *own]

    def _machine_code(self, modes: Sequence[int | None], may_compile: bool) -> Entry | None:
        routines = self.routines(modes)
        try:
            with default_float_mode():
                from ptoref.asl.native import store

            code = store.machine_code(
                Build.of(self.plan.name, routines), "loop", routines.copy if may_compile else None
            )
        except Exception as error:  # Numba lets a native's mistakes out as almost anything.
            problem = Problem(self.plan.pos, f"Numba cannot compile the loop {self.plan.name}: {error}")
            raise AslError.report(self.group.program.sources, [problem]) from error
        return code.run if code else None
