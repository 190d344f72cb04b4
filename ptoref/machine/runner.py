"""Runs instructions in Python, and hands a long run over to machine code."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from ptoref.asl import AslError, AslException, Program
from ptoref.machine.code import CodeCache, Fetched, Guest
from ptoref.machine.state import State

if TYPE_CHECKING:
    from ptoref.machine.compiled.driver import CompiledMachine

MODES = ("auto", "always", "routines", "never")
MUST_WAIT = "MustWait"  # the ASL's exception for an instruction that waits for other PEs

# Work is counted in plain steps, each of which takes Python about a microsecond. Nothing is timed, so a run can be
# repeated. Python runs for a turn, and then offers the run to the compiled machine.
_TURN = 300  # Handing over costs about as much.
_SLICE = 50  # Within a turn, the work is added up after so many steps.
_LONG_RUN = 2 * _TURN

# What other things cost.
_TILE = 30  # a block that makes a tile, without its compiled loops
_DECODING = 10  # decoding one instruction
_LOADING = 40_000  # importing LLVM, and loading the compiled machine from the cache
_COMPILING = 2_000_000  # compiling the machine
_COMPILING_AFTER_LOOPS = 100_000  # the same in a process that has compiled loops, which is likely to be a long one

_work_in_python: Counter[Program] = Counter()  # over all machines, in whole turns
_ran_long: set[Program] = set()  # If the latest machine of a program had a long run, the next starts in machine code.


class PeExited(Exception):
    """The instruction that has just run was the last of its PE, which has a stream of its own."""


class Runner:
    """Steps are counted by the ASL's Cycle."""

    def __init__(
        self, state: State, code: CodeCache, fetch: Callable[[int], Fetched | None], guest: Guest, mode: str
    ) -> None:
        """`fetch` gives the instruction at an address, or None where the program ends."""
        self.faulting_pc = 0
        self.is_halted = False
        self._state, self._code, self._fetch, self._guest, self._mode = state, code, fetch, guest, mode
        self._compiled: CompiledMachine | None = None
        self._steps_in_turn = _TURN if mode == "auto" else 0
        self._work_in_turn = 0
        self._work = 0  # in either tier, without decoding

    def advance(self, steps: int) -> None:
        """Stops early where the program ends. A fault comes out as the ASL's exception."""
        state = self._state
        end = state.pe.cycle + steps
        if steps >= _LONG_RUN and not self._compiled and state.program in _ran_long and self._mode == "auto":
            _ran_long.discard(state.program)
            self._steps_in_turn = 0
        while (left := end - state.pe.cycle) > 0 and not self.is_halted:
            if self._mode == "never":
                self._interpret(left)
                return
            if not self._steps_in_turn:
                self._hand_over(end)
            elif not self._take_turn(min(left, self._steps_in_turn, _SLICE)):
                return

    def halt(self) -> None:
        self.is_halted = True
        if self._compiled:
            self._compiled.driver.interrupted = True

    def _take_turn(self, steps: int) -> bool:
        state = self._state
        start, tiles, known = state.pe.cycle, state.pe.tiles_published, len(self._code.fetched)
        try:
            return self._interpret(steps)
        finally:
            taken = self._count_work(start, tiles)
            self._steps_in_turn = max(self._steps_in_turn - taken, 0)
            self._work_in_turn += taken + _DECODING * max(len(self._code.fetched) - known, 0)
            if not self._steps_in_turn:
                _work_in_python[state.program] += self._work_in_turn
                self._work_in_turn = 0

    def _count_work(self, cycle: int, tiles_published: int) -> int:
        """Gives the work that has been done since the counters had these values."""
        pe = self._state.pe
        work = pe.cycle - cycle + _TILE * ((pe.tiles_published - tiles_published) % 256)
        self._work += work
        return work

    def _interpret(self, steps: int) -> bool:
        """Says whether the program goes on."""
        find, pc = self._code.actions.get, self._state.pe.pc
        try:
            for _ in range(steps):
                action = find(pc)
                if action is None:
                    if not (fetched := self._fetch(pc)):
                        return False
                    action = fetched.action
                pc = action()
        except AslException:
            self.faulting_pc = pc
            raise
        return True

    def _hand_over(self, end: int) -> None:
        """Runs the compiled machine, if there is one.

        If that does not get far, Python takes a whole turn next. Otherwise it takes only the step that was declined.
        """
        state, is_auto = self._state, self._mode == "auto"
        start, tiles = state.pe.cycle, state.pe.tiles_published
        self._steps_in_turn = _TURN if is_auto else 1
        if not (compiled := self.compiled()):
            return
        try:
            self._run_compiled(compiled, end)
        except AslException:
            self.faulting_pc = compiled.driver.instruction_address
            raise
        finally:
            if self._count_work(start, tiles) >= _TURN or not is_auto:
                self._steps_in_turn = int(compiled.driver.declined or state.pe.cycle == start)
            if self._work >= _LONG_RUN:
                _ran_long.add(state.program)

    def _run_compiled(self, compiled: "CompiledMachine", end: int) -> None:
        with compiled.entered():
            compiled.run_until(end)

    def compiled(self, more_work: int = 0) -> "CompiledMachine | None":
        """The compiled machine, or None until Python has done enough work to pay for loading or compiling it."""
        if self._compiled or self._mode == "never":
            return self._compiled
        program = self._state.program
        work = _work_in_python[program] = _work_in_python[program] + more_work
        if self._mode == "auto" and work < _LOADING:
            return None
        from ptoref.machine.compiled.driver import CompiledMachine, compiled_program

        code = compiled_program(program, self._guest)
        enough = _COMPILING_AFTER_LOOPS if code.loops.has_compiled else _COMPILING
        if self._mode != "auto" or work >= enough or code.stored_plan:
            try:
                self._compiled = CompiledMachine(code, self._state, self._guest, self._mode)
                self._adopt(self._compiled)
            except AslError:  # An extension may have taken a name of the driver's.
                if self._mode != "auto":
                    raise
                self._mode = "never"
        return self._compiled

    def _adopt(self, compiled: "CompiledMachine") -> None:
        """The compiled machine has just been made."""

    @property
    def is_fetching(self) -> bool:
        """Whether compiled code is in the middle of fetching an instruction."""
        return bool(self._compiled and self._compiled.driver.is_fetching)

    def precompile(self) -> None:
        from ptoref.machine.compiled.driver import compiled_program

        compiled_program(self._state.program, self._guest).compile_all()

    def forget(self, address: int, length: int) -> None:
        """Drops what was decoded or compiled from these bytes, which have changed."""
        self._code.forget(address, length)
        if self._compiled:
            self._compiled.forget(address, length)

    def forget_all(self) -> None:
        self._code.clear()
        if self._compiled:
            self._compiled.forget_all()
