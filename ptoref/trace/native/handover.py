"""Decides when Python hands a run that is being traced, counted or checked over to compiled code."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from ptoref.asl import Program
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault, RunResult, Step
from ptoref.machine.stepwise import run_stepwise

if TYPE_CHECKING:
    from ptoref.machine.recorder import Batch, Recorder

OnStep = Callable[[Step], object]
RunBatch = Callable[["Recorder", int], "Batch"]

_WORK_OF_A_STEP = 16  # with its record, in plain steps
WORTHWHILE = 20  # steps in compiled code, which take Python as long as handing over does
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

    def recorder(self, minds_interrupts: bool = False) -> "Recorder | None":
        """None until the work has paid for compiled code, and while an interrupt may come that the caller ignores."""
        machine = self._machine
        may_interrupt = any(each.is_active for each in machine.streams.interrupts_by_pe)
        if machine.specialise == "never" or (may_interrupt and not minds_interrupts):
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
        is_worthwhile = self._is_eager or compiled_steps >= WORTHWHILE
        self.wait = 1 if is_worthwhile else min(max(2 * self.wait, _SHORTEST_WAIT), _LONGEST_WAIT)

    def run(self, on_step: OnStep, run_batch: RunBatch, max_steps: int | None = None) -> RunResult:
        """As `Machine.run`. `run_batch` takes at most so many steps in compiled code, and `on_step` gets all others."""
        machine, start = self._machine, self._machine.steps
        end = start + (sys.maxsize if max_steps is None else max_steps)
        while True:
            result = run_stepwise(machine, on_step, min(self.wait, end - machine.steps))
            if result.reason != "limit" or machine.steps == end or machine.is_halted:
                return result._replace(steps=machine.steps - start)
            if recorder := self.recorder(minds_interrupts=machine.pes == 1):
                before = machine.steps
                with machine.streams.visiting(machine.focus):
                    fault = self._run_compiled(recorder, on_step, run_batch, end)
                self.note(machine.steps - before)
                if fault:
                    return machine.result(machine.steps - start, fault)

    def _run_compiled(self, recorder: "Recorder", on_step: OnStep, run_batch: RunBatch, end: int) -> Fault | None:
        """Runs until Python must take a step. Gives the fault that ended the run, if one did."""
        machine = self._machine
        while machine.steps < end:
            with machine.interrupts.uneventful_steps() as steps:
                batch = run_batch(recorder, min(steps, end - machine.steps, machine.streams.steps_before_watch))
            if batch.error:
                raise batch.error
            if step := batch.unusual:
                on_step(step)
                return step.fault if step.fault and not machine.is_handled(step.fault) else None
            if not recorder.is_full:
                break
        return None
