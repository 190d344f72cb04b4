"""The machine as machine code: driver.asl, and Python's part in it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ptoref.asl import Instance, Program, Source
from ptoref.asl.native.compiled_state import CompiledProgram, CompiledState
from ptoref.asl.native.plan import Driver
from ptoref.isa import LONGEST, Decoded
from ptoref.machine import platform, spec, tlb
from ptoref.machine.bindings import step_function
from ptoref.machine.code import Guest
from ptoref.machine.compiled import commits
from ptoref.machine.compiled.driver_state import LARGE_ARRAYS, DriverState

if TYPE_CHECKING:
    from ptoref.machine.compiled.regions import Regions

_HERE = Path(__file__).parent
_SOURCES = ("driver.asl", *commits.ASL_FILES)
_SWITCHING = "switching.asl"  # only for four streams
_STEPS_BETWEEN_SIGNALS = 1 << 23  # Python then has a turn, in which Ctrl-C takes effect.
_STEPS_TO_FIRST_LOOK = 3_000_000  # So many single steps are taken before the first look for hot code.
_STEPS_PER_INSTRUCTION = 10_000  # Compiling one instruction of a region takes as long as so many single steps.
_NEVER = 1 << 62

_programs: dict[Program, CompiledProgram] = {}


class Task(IntEnum):
    RUN = 0
    WRITE_COMMITS = 1
    MATCH_COMMITS = 2
    REPORT_BLOCK = 3


def compiled_program(program: Program, guest: Guest) -> CompiledProgram:
    if program not in _programs:
        isa, stepped = guest.isa, guest.bindings.keys() - {platform.EXIT_FORM}
        has_four_streams = program.constant("StreamCount") == 4

        def sources() -> list[Source]:
            from ptoref.machine.compiled.decoding import decoder_asl

            written = [commits.layout_asl(), Source("<decoder>", decoder_asl(isa, stepped))]
            names = (*_SOURCES, _SWITCHING) if has_four_streams else _SOURCES
            return [*(Source.read(_HERE / name) for name in names), *written]

        manifests = {each.manifest for each in isa.extensions}
        driver = Driver(
            identity=repr((_own_text(), LARGE_ARRAYS, sorted(stepped), [each.row for each in isa.forms.values()])),
            sources=sources,
            entry="RunFourStreams" if has_four_streams else "RunCompiled",
            hosted=("FindWindow", "RunRegion", "Spill", "MoveHostMemory", "CommitsBlockAt"),
            stand_ins=commits.STAND_INS,
            observing="Observed",
            relocatable=LARGE_ARRAYS if has_four_streams else (),
            named=[step_function(isa.forms[name]) for name in sorted(stepped)],
            dispatchers=("ExecuteTileOperation",),
            first_untrusted=next((n for n, each in enumerate(program.sources) if each.name in manifests), 1 << 20),
        )
        _programs[program] = CompiledProgram(program.loops(spec.natives()), driver)
    return _programs[program]


@cache
def _own_text() -> bytes:
    names = ("driver.py", "commits.py", "decoding.py", "../roles.py", *_SOURCES, _SWITCHING)
    return b"".join((_HERE / name).read_bytes() for name in names)


class CompiledMachine:
    """One machine's use of the compiled code. `mode` is that machine's `specialise`."""

    def __init__(self, code: CompiledProgram, state: Instance, guest: Guest, mode: str) -> None:
        self._guest, self._mode = guest, mode
        hosts = {"FindWindow": self._window, "Spill": guest.spill, "CommitsBlockAt": self._commits_block_at}
        hosts |= dict.fromkeys(("RunRegion", "MoveHostMemory"), tlb.only_when_compiled)
        self.state = CompiledState(code, state.namespace, hosts)
        self.driver = DriverState(self.state)
        self.prepare: Callable[[], bool] = lambda: True  # It runs before each entry, and may forbid that.
        self._regions: Regions | None = None
        self._steps_between_looks = {"auto": _STEPS_TO_FIRST_LOOK, "always": 0, "routines": _NEVER}[mode]
        self.driver.steps_to_next_look = self._steps_between_looks

    def _window(self, pc: int) -> tuple[int, int]:
        window = self._guest.window(pc)
        return window.start, min(window.stop - window.start, _NEVER)

    def _commits_block_at(self, pc: int) -> bool:
        decoded = self._decode(pc)
        return decoded is not None and self._guest.commits_block(decoded.form)

    def _enter(self) -> bool:
        return self.prepare() and self.state.enter()

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Gives compiled code the globals, for a plain run."""
        self._enter()
        self.driver.interrupted, self.driver.declined, self.driver.task = False, False, Task.RUN
        try:
            yield
        finally:
            self.state.exit()

    @property
    def needs_python(self) -> bool:
        return bool(self.driver.interrupted or self.driver.declined or not self.state.is_entered)

    def run_until(self, cycle: int) -> None:
        """Stops early where Python must take a step. What the ASL throws comes out here."""
        driver = self.driver
        while not self.needs_python:
            driver.step_limit = limit = min(cycle, driver.cycle + _STEPS_BETWEEN_SIGNALS)
            self.state.run()
            if driver.cycle >= cycle:
                return
            if driver.cycle < limit and not self.needs_python:
                self._look_for_hot_code()

    def run_task(self, task: Task, cycle: int) -> None:
        """Takes single steps until the task stops."""
        if self._enter():
            self.driver.interrupted, self.driver.task, self.driver.step_limit = False, task, min(cycle, _NEVER)
            try:
                self.state.run()
            finally:
                self.state.exit()

    def _look_for_hot_code(self) -> None:
        """Compiles a region. The next look comes once single steps have taken about as long as this compiling did."""
        if not self._regions:
            from ptoref.machine.compiled.regions import Regions

            self._regions = Regions(
                self.state, self._decode, self._guest.watch_instruction, is_eager=self._mode == "always"
            )
        instructions = self._regions.compile_from(self.driver.pc)
        steps = self._steps_between_looks
        if self._mode == "auto":
            steps = max(_STEPS_TO_FIRST_LOOK, _STEPS_PER_INSTRUCTION * instructions or 2 * steps)
        self.driver.steps_to_next_look = self._steps_between_looks = max(steps, 1)

    def _decode(self, pc: int) -> Decoded | None:
        window = self._guest.window(pc)
        if pc % 2 or pc not in window:
            return None
        decoded = self._guest.isa.decode(self._guest.memory.peek(pc, LONGEST))
        return decoded if isinstance(decoded, Decoded) and pc + decoded.length <= window.stop else None

    def forget(self, address: int, length: int) -> None:
        """Drops the regions if they were compiled from any of these bytes, which have changed."""
        if self._regions and self._regions.overlap(address, length):
            self.forget_all()

    def forget_all(self) -> None:
        self.driver.interrupted, self.driver.window_bytes = True, 0
        if self._regions:
            self._regions.drop()
            if self._mode == "auto":  # Code that keeps changing is not worth compiling.
                self._steps_between_looks *= 2
