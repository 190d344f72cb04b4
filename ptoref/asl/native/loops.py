"""Puts loops in the place of their Python functions, and decides when each is compiled.

Nothing here imports Numba or LLVM until a compiled loop needs it.
"""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ptoref.asl import cache, progress
from ptoref.asl.errors import AslError, Problem
from ptoref.asl.native.plan import INLINE_HINT, Build, Code, Driver, Plan, Plans, StatePlan
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.asl.numba.native import Native, describe
from ptoref.garbage import collecting_later

if TYPE_CHECKING:
    from ptoref.asl.native.planner import Planner
    from ptoref.asl.program import Program
    from ptoref.asl.runtime.unit import Recipe
    from ptoref.asl.semantics import ir

Entry = Callable[[Any], int]

# In units of `pragma loop`, each of which takes Python a microsecond or a few, and machine code a nanosecond or a few.
LOAD_WORK = 20_000  # Importing LLVM and loading from the cache takes about 50 ms.
COMPILE_WORK = 300_000  # Importing Numba and compiling takes a second or two.
HOT_COMPILE_WORK = 8_000  # A process that has been through that is a long one, and has Numba at hand.
# With the same modes. Loading one more version takes about 2 ms, and compiling it 100 ms or more.
LOAD_SPECIAL_WORK = 200_000
SPECIALISE_WORK = 10_000_000
# Large calls mark a model, which uses few modes over and over. Its versions are compiled when they would be loaded,
# or at once in place of the general one, which takes several times as long to compile.
LARGE_CALL_WORK = 1024
MOST_EARLY_VERSIONS = 16

Modes = tuple[int, ...]

_latest_planner: dict[str, Planner] = {}  # Each holds a whole translation, so only one is kept.


class CompiledLoops:
    """The loops of one program with one set of natives, which all instances share."""

    def __init__(self, program: Program, recipe: Recipe, natives: Mapping[str, Native]) -> None:
        self.program, self.recipe = program, recipe
        self.natives = natives
        self.work = program.units[0].loops
        self.loops = {symbol: CompiledLoop(self, symbol) for symbol in self.work}
        self.python_work = 0
        self.compile_work = COMPILE_WORK

    @property
    def has_compiled(self) -> bool:
        return self.compile_work == HOT_COMPILE_WORK

    @cached_property
    def key(self) -> str:
        return cache.key([], self.recipe.key, describe(self.natives))

    @cached_property
    def stored_plans(self) -> Plans | None:
        data = cache.load(self.key)
        return pickle.loads(data) if data else None

    @cached_property
    def plans(self) -> Plans:
        if not self.stored_plans:
            self.stored_plans = self._planner().loops
            cache.store(self.key, pickle.dumps(self.stored_plans))
        return self.stored_plans

    def plan_state(self, driver: Driver) -> StatePlan:
        planner = self._planner()
        self.plans  # noqa: B018 (It is stored while the planner is at hand.)
        _latest_planner.clear()  # It can plan only one.
        with progress.working("planning the compiled machine"), collecting_later():
            return planner.state_plan(driver)

    def _planner(self) -> Planner:
        from ptoref.asl.native.planner import Planner
        from ptoref.asl.translator import translated_again

        if self.key not in _latest_planner:
            _latest_planner.clear()
            with progress.working("planning the compiled loops"), collecting_later():
                translation = translated_again(self.program.sources, self.recipe, self.program.units[0])
                _latest_planner[self.key] = Planner(translation, self.program.sources, self.natives)
        return _latest_planner[self.key]

    def checked(self) -> ir.Module:
        """The program before it is optimised, of which the twins' fingerprints are taken."""
        from ptoref.asl.translator import Translator

        return Translator(self.recipe.config, self.recipe.hosted).check(self.program.sources)

    def check(self, compile: bool = False) -> list[str]:
        """Raises AslError for the loops that cannot be compiled, and otherwise gives the names of all."""
        if self.plans.problems:
            raise AslError.report(self.program.sources, [Problem(*item) for item in self.plans.problems.values()])
        for loop in self.loops.values() if compile else ():
            loop.load()
        return [plan.name for plan in self.plans.loops.values()]

    def source(self) -> str:
        """What LLVM is given."""
        self.check()
        return "\n\n".join(dict.fromkeys(code.source for plan in self.plans.loops.values() for code in plan.routines))

    def install(self, namespace: dict[str, Any], eager: bool) -> None:
        for symbol, loop in self.loops.items():
            namespace[symbol] = _stub(loop, namespace, eager)


def _stub(loop: CompiledLoop, namespace: dict[str, Any], eager: bool) -> Callable[..., Any]:
    """Runs the Python function until the loop may have machine code, and then steps aside."""
    in_python, work = namespace[loop.symbol], namespace[loop.family.work[loop.symbol]]

    def stub(*args: Any) -> Any:
        if namespace[loop.symbol] is stub:
            if not (eager or loop.is_worth_binding):
                loop.note_python_work(work(*args))
            if not (eager or loop.is_worth_binding):
                return in_python(*args)
            from ptoref.asl.native.binding import bind_loop

            namespace[loop.symbol] = bind_loop(loop, namespace, None if eager else in_python)
        return namespace[loop.symbol](*args)

    return stub


class CompiledLoop:
    def __init__(self, family: CompiledLoops, symbol: str) -> None:
        self.family, self.symbol = family, symbol
        self.entry: Entry | None = None
        self.special: dict[Modes, Entry] = {}
        self._python_work = 0
        self._tried_cache = False
        self._work_by_modes: Counter[Modes] = Counter()

    @cached_property
    def plan(self) -> Plan:
        plans = self.family.plans
        if self.symbol in plans.problems:
            raise AslError.report(self.family.program.sources, [Problem(*plans.problems[self.symbol])])
        return plans.loops[self.symbol]

    def load(self, may_compile: bool = True) -> bool:
        self.entry = self.entry or self._machine_code([None] * len(self.plan.modes), may_compile)
        if self.entry and not self.plan.modes:
            self.special[()] = self.entry
        return self.entry is not None

    def note_python_work(self, work: int) -> None:
        self._python_work += work
        self.family.python_work += work

    @property
    def is_worth_binding(self) -> bool:
        family = self.family
        is_hot = self._python_work >= family.compile_work
        return bool(is_hot or self.entry or self.special or (family.python_work >= LOAD_WORK and family.stored_plans))

    def choose(self, modes: Modes, work: int, uncounted: int = 0, has_python: bool = False) -> Entry | None:
        """The entry for a call whose modes have none of their own yet, or None if Python had better run it.

        With data type, rounding mode and the like as constants, LLVM folds the table look-ups and the choices away.
        """
        family, is_new = self.family, modes not in self._work_by_modes
        before = self._work_by_modes[modes]
        self._work_by_modes[modes] = done = before + work + uncounted
        if not self._tried_cache:
            self._tried_cache = True
            self.load(may_compile=False)
        if not self.entry and has_python:
            self.note_python_work(work)
        must_compile = not self.entry and (not has_python or self._python_work >= family.compile_work)
        serves_model = work >= LARGE_CALL_WORK or bool(self.special and not self.entry)
        is_early = serves_model and len(self.special) < MOST_EARLY_VERSIONS
        is_due = (is_early and must_compile) or done >= (LOAD_SPECIAL_WORK if is_early else SPECIALISE_WORK)
        if is_due or (must_compile and has_python):
            family.compile_work = HOT_COMPILE_WORK
        may_be_cached = before < LOAD_SPECIAL_WORK <= done or (is_new and not self.entry)
        if (is_due or may_be_cached) and (entry := self._machine_code(modes, may_compile=is_due)):
            self.special[modes] = entry
            return entry
        if must_compile:
            self.load()
        return self.entry

    def routines(self, modes: Sequence[int | None]) -> list[Code]:
        """None leaves a mode to be read at each call."""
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
            raise AslError.report(self.family.program.sources, [problem]) from error
        return code.run if code else None
