"""Decides when Python hands a run that is being traced or checked over to compiled code."""

from typing import TYPE_CHECKING

from ptoref.asl import Program
from ptoref.machine.machine import Machine

if TYPE_CHECKING:
    from ptoref.machine.recorder import Recorder

_WORK_OF_A_STEP = 16  # with its record, in plain steps
_WORTHWHILE = 20  # steps in compiled code, which take Python as long as handing over does
_LONG_RUN = 256  # steps, which take Python longer than making a compiled machine does
_SHORTEST_WAIT, _LONGEST_WAIT = 16, 2048

_ran_long: set[Program] = set()  # The latest run was long and compiled, so the next is handed over at once.


class Handover:
    """Python takes `wait` steps, and then asks for the recorder. It waits longer if compiled code did not get far."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._first_step = machine, machine.steps
        self._recorder: Recorder | None = None
        self._is_eager = machine.specialise in ("always", "routines")
        self.wait = 1 if self._is_eager or machine.state.program in _ran_long else _LONG_RUN

    def recorder(self) -> "Recorder | None":
        """None until the work has been enough to pay for compiled code, and while an interrupt may come."""
        machine = self._machine
        if machine.specialise == "never" or any(each.is_active for each in machine.streams.interrupts_by_pe):
            self.wait = 1 if self._is_eager else _LONG_RUN
            return None
        if not self._recorder:
            _ran_long.discard(machine.state.program)
            if not (compiled := machine.compiled(_WORK_OF_A_STEP * self.wait)):
                self.wait = _LONG_RUN
                return None
            from ptoref.machine.recorder import Recorder

            self._recorder = Recorder(machine, compiled)
        return self._recorder

    def note(self, compiled_steps: int) -> None:
        """Compiled code has just taken so many steps."""
        if self._machine.steps - self._first_step >= _LONG_RUN:
            _ran_long.add(self._machine.state.program)
        is_worthwhile = self._is_eager or compiled_steps >= _WORTHWHILE
        self.wait = 1 if is_worthwhile else min(max(2 * self.wait, _SHORTEST_WAIT), _LONGEST_WAIT)
