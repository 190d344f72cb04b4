"""Shares an observed run between Python and compiled code."""

from typing import TYPE_CHECKING

from ptoref.machine.machine import Machine

if TYPE_CHECKING:
    from ptoref.machine.recorder import Recorder

_WORK_OF_A_STEP = 8  # with its record, in plain steps
_WORTHWHILE = 40  # steps in compiled code, which take Python as long as handing over does
_SHORTEST_WAIT, _LONGEST_WAIT = 16, 2048


class Turns:
    """Python takes `wait` steps, and then asks for the recorder. It waits longer if compiled code did not get far."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._recorder: Recorder | None = None
        self._is_eager = machine.specialise in ("always", "routines")
        self.wait = 1 if self._is_eager else _LONGEST_WAIT

    def recorder(self) -> "Recorder | None":
        """None until the work has been enough to pay for compiled code, and while an interrupt may come."""
        if self._machine.specialise == "never" or self._machine.interrupts.is_active:
            return None
        if not self._recorder and (compiled := self._machine.compiled(_WORK_OF_A_STEP * self.wait)):
            from ptoref.machine.recorder import Recorder

            self._recorder = Recorder(self._machine, compiled)
        return self._recorder

    def note(self, compiled_steps: int) -> None:
        is_worthwhile = self._is_eager or compiled_steps >= _WORTHWHILE
        self.wait = 1 if is_worthwhile else min(max(2 * self.wait, _SHORTEST_WAIT), _LONGEST_WAIT)
