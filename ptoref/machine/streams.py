"""Four streams of instructions, which take turns on one copy of the ASL."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ptoref.asl import AslException
from ptoref.machine.code import CodeCache, Fetched, Guest
from ptoref.machine.contexts import PES, Contexts
from ptoref.machine.polling import PollingWatch
from ptoref.machine.runner import Runner
from ptoref.machine.schedule import Schedule
from ptoref.machine.state import State

if TYPE_CHECKING:
    from ptoref.machine.compiled import CompiledMachine

MUST_WAIT = "MustWait"
_ALL = (1 << len(PES)) - 1
_FIRST_WATCH = 4096


class PeExited(Exception):
    """The instruction that has just run was its PE's last."""


@dataclass
class Progress:
    """All that the host knows of the streams, beside their globals. Sets of PEs are bits."""

    schedule: Schedule
    started: int = 0  # a value of Cycle, as is the next
    next_watch: int = 0
    live: int = _ALL  # those not yet found to have ended
    exit_statuses: dict[int, int] = field(default_factory=dict)
    watch: PollingWatch | None = None

    @staticmethod
    def at_start(seed: int | None, now: int) -> Progress:
        return Progress(Schedule(seed, now), now, now + _FIRST_WATCH)


class StreamsRunner(Runner):
    """`advance` also stops early where no PE can go on."""

    def __init__(
        self, state: State, code: CodeCache, fetch: Callable[[int], Fetched | None], guest: Guest, mode: str
    ) -> None:
        super().__init__(state, code, fetch, guest, mode)
        self.contexts = Contexts(state)
        self.progress = Progress.at_start(None, 0)

    def dispatch(self) -> bool:
        """Puts in place the PE that runs next. Says whether there is one."""
        state = self._state
        return self._dispatch(state.pe.cycle, state.core.waiting_pes, lambda: list(state.pe.gpr))

    def _dispatch(self, now: int, waiting: int, registers: Callable[[], Sequence[int]]) -> bool:
        schedule, runnable = self.progress.schedule, self.progress.live & ~waiting
        if not runnable:
            return False
        if self.contexts.current != schedule.pe:
            self.contexts.switch(schedule.pe)
        if now >= schedule.quantum_end or not runnable >> schedule.pe & 1:
            schedule.next_quantum(now, runnable, registers())
            self.contexts.switch(schedule.pe)
        return True

    def end_stream(self) -> None:
        self.progress.live &= ~(1 << self.contexts.current)

    def _interpret(self, steps: int) -> bool:
        state = self._state
        end = state.pe.cycle + steps
        while state.pe.cycle < end:
            if not self.dispatch():
                return False
            try:
                if not super()._interpret(min(end, self.progress.schedule.quantum_end) - state.pe.cycle):
                    self.end_stream()
            except PeExited:
                self.end_stream()
            except AslException as thrown:
                if thrown.type_name != MUST_WAIT:
                    raise
                state.pe.cycle -= 1
        return True

    def _run_compiled(self, compiled: CompiledMachine, end: int) -> None:
        """The globals stay with compiled code from one PE to the next."""
        self.contexts.follow(compiled.state)
        contexts, registers = self.contexts, compiled.array("GPR").tolist
        cycle, waiting = compiled.array("Cycle"), compiled.array("WaitingPEs")

        def has_to_wait() -> bool:
            if waits := bool(waiting[0] >> contexts.current & 1):
                cycle[0] -= 1
            return waits

        with compiled.entered():
            goes_on = compiled.state.is_entered
            while goes_on and cycle[0] < end and self._dispatch(cycle[0], waiting[0], registers):
                goes_on = compiled.run_until(min(end, self.progress.schedule.quantum_end), has_to_wait)
