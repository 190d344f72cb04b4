"""The machine whose PEs each follow a stream of their own."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from ptoref.asl import AslException
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.errors import InputError
from ptoref.image import Image
from ptoref.isa import Decoded
from ptoref.machine import platform
from ptoref.machine.contexts import PES, members
from ptoref.machine.machine import Machine, pe_number
from ptoref.machine.polling import PollingWatch
from ptoref.machine.records import Fault, RunResult, Step
from ptoref.machine.registers import AllRegisters
from ptoref.machine.streams import MUST_WAIT, PeExited, Progress, StreamsRunner


class _WaitError(Exception):
    """Takes the ASL's MustWait past the code that handles faults."""


class FourStreamMachine(Machine):
    """What `Machine(pes=4)` makes. Between calls, the PE in place is that of `focus`."""

    _runner: StreamsRunner
    _runner_type = StreamsRunner

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._contexts = self._runner.contexts
        self._faulting_pe = 0
        self.progress = Progress.at_start(self.schedule, 0)
        self.gpr = AllRegisters(self.state, self.isa.registers, self._contexts.each)
        self.interrupts.is_modelled = False

    @property
    def progress(self) -> Progress:
        return self._runner.progress

    @progress.setter
    def progress(self, progress: Progress | None) -> None:
        assert progress
        self._runner.progress = progress

    @property
    def focus(self) -> int:
        return self._contexts.current

    @focus.setter
    def focus(self, pe: int) -> None:
        self._contexts.switch(pe_number(pe))

    def visiting(self, pe: int) -> AbstractContextManager[object]:
        return self._contexts.visiting(pe)

    def each_stream(self) -> Iterator[int]:
        return self._contexts.each()

    def set_pc_of(self, pe: int, value: int) -> None:
        if self.state.core.arrived_pes >> pe & 1 or self.state.core.leaving_pes >> pe & 1:
            raise InputError(f"the pc of PE {pe} cannot be set while it is at a block that needs other PEs")
        with self.visiting(pe):
            super()._set_pc(value)
        self._reconsider()

    def _set_pc(self, value: int) -> None:
        for pe in PES:
            self.set_pc_of(pe, value)

    def _reconsider(self) -> None:
        """The host has changed something, so a PE that had ended, or was polling, may have work again."""
        self.progress.live = sum(1 << pe for pe in PES if pe not in self.progress.exit_statuses)
        self.progress.watch = None

    def _set_stop_pc(self, address: int | None) -> None:
        super()._set_stop_pc(address)
        self._reconsider()

    def _start(self, image: Image) -> None:
        self.progress = Progress.at_start(self.schedule, self.state.pe.cycle)
        for _ in self._contexts.each():
            super()._start(image)

    def _stack_top(self) -> int:
        top = super()._stack_top()
        spacing = 0 if self.platform.common_stack else min(platform.STACK_BYTES, top // 8) & -16
        return top - self.focus * spacing

    def has_finished(self, pe: int) -> bool:
        if not self.progress.live >> pe & 1:
            return True
        with self.visiting(pe):
            return self._ends_at(self.pc)

    @property
    def finished(self) -> bool:
        return all(map(self.has_finished, PES))

    def exit_status_of(self, pe: int) -> int | None:
        return self.progress.exit_statuses.get(pe, self.exit_status)

    def wait_of(self, pe: int) -> str | None:
        core, watch = self.state.core, self.progress.watch
        with self.visiting(pe):
            place, operation = self.place(self.pc), self.pending_operation
        if watch and watch.polling >> pe & 1:
            addresses = ", ".join(map(self.place, watch.addresses(pe)))
            return f"loops at {place}" + (f" until another writes {addresses}" if addresses else " for ever")
        if not core.waiting_pes >> pe & 1:
            return None
        if not core.arrived_pes >> pe & 1:
            return f"waits at {place} to run {operation}, until {_named(core.leaving_pes)} can commit an earlier block"
        return f"waits at {place} for {_named(self.state.call.absent_members(pe))} to reach {operation}"

    def compiled(self, work: int) -> None:
        """Compiled code writes and matches the records of one stream only."""

    @default_float_mode()
    def run(self, max_steps: int | None = None) -> RunResult:
        """Also stops at a deadlock."""
        start = self.steps
        end = start + (sys.maxsize if max_steps is None else max_steps)
        if self._is_deadlocked():
            self._reconsider()
        with self.visiting(self.focus):
            fault = self._run_until(end)
        return self.result(self.steps - start, fault)

    def _run_until(self, end: int) -> Fault | None:
        while self.steps < end and not self._is_deadlocked():
            if (unwatched := self.progress.next_watch - self.state.pe.cycle) > 0 and not self.progress.watch:
                before = self.steps
                fault = self._advance(min(unwatched, end - self.steps))
                if self.steps == before:
                    return fault
            elif step := self._step_as_scheduled():
                fault = step.fault if step.fault and not self.is_handled(step.fault) else None
            else:
                break
            if fault:
                return fault
        return None

    def step(self, pe: int | None = None) -> Step | None:
        """Runs an instruction of this PE, or of the one whose turn it is. None if it has finished, or must wait."""
        focus = self._contexts.current
        try:
            if pe is None:
                return self._step_as_scheduled()
            self.progress.watch = None
            return self._step_as_told(pe_number(pe))
        finally:
            self._contexts.switch(focus)

    def _step_as_scheduled(self) -> Step | None:
        progress, step = self.progress, None
        while not step:
            if (progress.watch and self._is_deadlocked()) or not self._runner.dispatch():
                return None
            step = self._try_step()
        if (now := self.state.pe.cycle) > progress.next_watch:
            progress.next_watch, progress.watch = now + 3 * (now - progress.started), PollingWatch()
        if watch := progress.watch:
            if not watch.note(step) or self.interrupts.deadline:
                progress.watch = None
            elif watch.polling >> step.pe & 1:
                progress.schedule.quantum_end = now
        return step

    def _step_as_told(self, pe: int) -> Step | None:
        contexts = self._contexts
        contexts.switch(pe)
        if not self.progress.live >> pe & 1:
            return None
        if (step := self._try_step()) or not self.state.core.waiting_pes >> pe & 1:
            return step
        for other in contexts.each():
            fetched = self.progress.live >> other & 1 and self._fetch(self.pc)
            if fetched and isinstance(decoded := self.isa.decode(fetched.bytes), Decoded) and decoded.form.is_command:
                self.state.call.arrive_unseen()
        return self._try_step()

    def _try_step(self) -> Step | None:
        """On the PE that is in place."""
        try:
            step = super().step()
        except _WaitError:
            self.steps -= 1
            self.state.pe.cycle -= 1
            return None
        except PeExited:
            step = self.observer.step
            step.next_pc, step.flags = self.pc, self.flags
            self._runner.end_stream()
        if step:
            step.pe = self._contexts.current
        else:
            self._runner.end_stream()
        return step

    def take_fault(self, thrown: AslException, pc: int) -> Fault:
        if thrown.type_name == MUST_WAIT:
            raise _WaitError
        self._faulting_pe = self._contexts.current
        fault = super().take_fault(thrown, pc)
        return fault._replace(message=f"PE {self._faulting_pe}: {fault.message}")

    def is_handled(self, fault: Fault) -> bool:
        with self.visiting(self._faulting_pe):
            return super().is_handled(fault)

    def _exit_stream(self, status: int) -> None:
        """Every PE makes the exit call, and none may cut the work of the others short. A failure need not wait."""
        statuses = self.progress.exit_statuses
        statuses[self._contexts.current] = status
        if status or len(statuses) == len(PES):
            self._exit(status)
        raise PeExited

    def _is_deadlocked(self) -> bool:
        progress = self.progress
        stuck = self.state.core.waiting_pes | (progress.watch.polling if progress.watch else 0)
        is_stuck = stuck and self.exit_status is None
        return bool(is_stuck) and all(stuck >> pe & 1 or self.has_finished(pe) for pe in PES)

    def result(self, steps: int, fault: Fault | None) -> RunResult:
        if fault:
            return RunResult("fault", steps, fault, pe=self._faulting_pe)
        if self._is_deadlocked():
            waits = tuple(f"PE {pe} {self.wait_of(pe) or 'has finished'}" for pe in PES)
            return RunResult("deadlock", steps, waits=waits)
        return super().result(steps, None)


def _named(pes: int) -> str:
    *others, last = map(str, members(pes))
    return f"PEs {', '.join(others)} and {last}" if others else f"PE {last}"
