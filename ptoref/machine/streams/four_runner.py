"""Runs four streams, which take turns on one copy of the ASL."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ptoref.asl import AslException
from ptoref.machine.runner import MUST_WAIT, PeExited, Runner
from ptoref.machine.streams.contexts import Contexts
from ptoref.machine.streams.one_stream import Host
from ptoref.machine.streams.schedule import Schedule

if TYPE_CHECKING:
    from ptoref.machine.compiled.driver import CompiledMachine


class FourStreamRunner(Runner):
    """`advance` also stops early where no PE can go on, or where a watch for a deadlock is due.

    `_interpret` does in Python what switching.asl does.
    """

    def __init__(self, host: Host, contexts: Contexts, schedule: Schedule) -> None:
        super().__init__(host.state, host.code, host.fetch, host.guest, host.specialise)
        self._contexts, self._schedule = contexts, schedule

    def end_stream(self) -> None:
        """The PE that is in place has ended."""
        self._schedule.live &= ~(1 << self._contexts.current)

    def _interpret(self, steps: int) -> bool:
        state, schedule = self._state, self._schedule
        end = state.pe.cycle + steps
        while (left := end - state.pe.cycle) > 0:
            if schedule.steps_to_watch <= 0 or not (allowed := schedule.place_next_pe()):
                return False
            try:
                if not super()._interpret(min(left, allowed, schedule.steps_to_watch)):
                    self.end_stream()
            except PeExited:
                pass
            except AslException as thrown:
                if thrown.type_name != MUST_WAIT:
                    raise
                state.pe.cycle -= 1
        return True

    def _adopt(self, compiled: CompiledMachine) -> None:
        self._contexts.follow(compiled.state)
        compiled.prepare = self._contexts.compile_all

    def _run_compiled(self, compiled: CompiledMachine, end: int) -> None:
        try:
            super()._run_compiled(compiled, end)
        except AslException as thrown:  # Compiled code catches only the waits that it throws itself.
            if thrown.type_name != MUST_WAIT:
                raise
            self._state.pe.cycle -= 1
