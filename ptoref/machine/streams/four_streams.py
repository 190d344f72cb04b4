"""Four PEs that each follow a stream of their own. one_stream.py says what each public method is for."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import partial

from ptoref.asl import AslException
from ptoref.errors import InputError, PtorefError
from ptoref.machine.code import Fetched
from ptoref.machine.interrupts import NEVER, Interrupts, run_between_interrupts
from ptoref.machine.pe_numbers import PES, members, pe_number
from ptoref.machine.records import Fault, Step
from ptoref.machine.runner import PeExited
from ptoref.machine.streams.contexts import Contexts
from ptoref.machine.streams.four_runner import FourStreamRunner
from ptoref.machine.streams.one_stream import Host
from ptoref.machine.streams.polling import PollingWatch
from ptoref.machine.streams.schedule import Schedule


@dataclass
class Progress:
    """All that the host knows of the streams, beside the ASL's globals."""

    exit_statuses: dict[int, int] = field(default_factory=dict)
    watch: PollingWatch | None = None  # while the steps are being searched for a deadlock


class FourStreams:
    """Between the user's calls, the PE in place is the one in focus."""

    def __init__(self, host: Host, seed: int | None) -> None:
        self._host, self._state = host, host.state
        self._contexts = Contexts(host.state)
        self._schedule = Schedule(host.state, self._contexts, seed)
        self.runner = FourStreamRunner(host, self._contexts, self._schedule)
        self.interrupts_by_pe = list(map(self._new_interrupts, PES))
        self.faulting_pe = 0
        self.restart()

    def _new_interrupts(self, pe: int) -> Interrupts:
        def ends_at(pc: int) -> bool:
            return self.has_ended(pe) or self._host.ends_at(pc)

        visiting, give_step = partial(self.visiting, pe), partial(self._schedule.give_step, pe)
        return Interrupts(self._state, ends_at, self._host.is_outside, visiting, give_step)

    @property
    def focus(self) -> int:
        return self._contexts.current

    @property
    def interrupts(self) -> Interrupts:
        return self.interrupts_by_pe[self._contexts.current]

    def set_focus(self, pe: int) -> None:
        self._contexts.switch(pe_number(pe))

    def focus_on_next(self) -> None:
        while self._schedule.place_next_pe() and self._host.ends_at(self._state.pe.pc):
            self.runner.end_stream()

    def visiting(self, pe: int) -> AbstractContextManager[object]:
        return self._contexts.visiting(pe)

    def each(self) -> Iterator[int]:
        return self._contexts.each()

    def restart(self) -> None:
        self.progress = Progress()
        self._schedule.restart()

    def reconsider(self) -> None:
        """A PE that had ended, or was polling, may have work again."""
        self._schedule.live = sum(1 << pe for pe in PES if pe not in self.progress.exit_statuses)
        self.progress.watch = None

    def allow_new_pc(self, pe: int) -> None:
        if (self._state.core.arrived_pes | self._state.core.leaving_pes) >> pe & 1:
            raise InputError(f"the pc of PE {pe} cannot be set while it is at a block that needs other PEs")
        self.reconsider()

    def run(self, steps: int) -> Fault | None:
        """Also stops at a deadlock."""
        with self.visiting(self.focus):
            if self._is_deadlocked():
                self.reconsider()  # The user may have written what a PE polls for.
            return self._run_until(self._state.pe.cycle + steps)

    def _run_until(self, end: int) -> Fault | None:
        """The runner takes most steps. Those that the watch for a deadlock must see are taken one by one."""
        while (now := self._state.pe.cycle) < end:
            if self.steps_before_watch:
                if (fault := self._host.run(end - now)) or self.steps_before_watch:
                    return fault
            elif not (step := self._step_as_scheduled()):
                break
            elif step.fault and not self._host.is_handled(step.fault):
                return step.fault
        return None

    @property
    def steps_before_watch(self) -> int:
        return 0 if self.progress.watch else max(self._schedule.steps_to_watch, 0)

    def advance(self, steps: int) -> None:
        run_between_interrupts(self._state, self.interrupts_by_pe, self.runner.advance, steps)

    def step(self, pe: int | None) -> Step | None:
        focus = self._contexts.current
        try:
            return self._step_as_scheduled() if pe is None else self._step_as_told(pe_number(pe))
        finally:
            self._contexts.switch(focus)

    def _step_as_scheduled(self) -> Step | None:
        for interrupts in self.interrupts_by_pe:
            if interrupts.is_active:
                interrupts.serve()
        step = None
        while not step:
            if (self.progress.watch and self._is_deadlocked()) or not self._schedule.place_next_pe():
                return None
            step = self._try_step()
        self._watch(step)
        return step

    def _watch(self, step: Step) -> None:
        """A watch starts when the schedule says so, and lasts until it sees a PE make progress."""
        progress = self.progress
        if self._schedule.steps_to_watch < 0:
            self._schedule.postpone_watch()
            progress.watch = PollingWatch()
        if watch := progress.watch:
            if not watch.note(step) or self._may_be_interrupted():
                progress.watch = None
            elif watch.polling >> step.pe & 1:
                self._schedule.end_turn()

    def _may_be_interrupted(self) -> bool:
        """A timer that is set may also be what the PE in place polls for."""
        return bool(self.interrupts.deadline) or any(each.next_event() < NEVER for each in self.interrupts_by_pe)

    def _step_as_told(self, pe: int) -> Step | None:
        self.progress.watch = None
        self._contexts.switch(pe)
        if self.has_ended(pe):
            return None
        if (step := self._try_step()) or not self._state.core.waiting_pes >> pe & 1:
            return step
        self._let_others_arrive()
        return self._try_step()

    def _let_others_arrive(self) -> None:
        """Arriving at a meeting is no step, so a caller that names each step's PE never asks for it."""
        for pe in members(self._state.call.awaited_pes() & self._schedule.live):
            with self.visiting(pe):
                if self._state.call.block_is_meeting() and (fetched := self._host.fetch(self._state.pe.pc)):
                    self._try_to_arrive(fetched)

    def _try_to_arrive(self, fetched: Fetched) -> None:
        """The attempt ends in a wait or in a fault, and neither is a step."""
        state, form = self._state, self._host.guest.isa.decode(fetched.bytes).form
        if form and self._host.guest.commits_block(form):
            cycle, state.core.only_arriving = state.pe.cycle, True
            with suppress(AslException):
                fetched.action()
                raise PtorefError(f"{form.name} must begin by committing the open block, but its ASL does not")
            state.pe.cycle, state.core.only_arriving = cycle, False

    def _try_step(self) -> Step | None:
        """Steps the PE that is in place. None if it has ended, or must wait."""
        pe = self._contexts.current
        if step := self._host.step():
            step.pe = pe
        elif not self._state.core.waiting_pes >> pe & 1 or self._host.ends_at(self._state.pe.pc):
            self.runner.end_stream()
        return step

    def attribute(self, fault: Fault) -> Fault:
        self.faulting_pe = self._contexts.current
        return fault._replace(message=f"PE {self.faulting_pe}: {fault.message}")

    def exit(self, status: int) -> None:
        """Every PE makes the exit call, and none may cut the work of the others short. A failure need not wait."""
        statuses = self.progress.exit_statuses
        statuses[self._contexts.current] = status
        self.runner.end_stream()
        if status or len(statuses) == len(PES):
            self._host.exit(status)
        raise PeExited

    def has_ended(self, pe: int) -> bool:
        return not self._schedule.live >> pe & 1

    def exit_status_of(self, pe: int) -> int | None:
        return self.progress.exit_statuses.get(pe)

    def wait_of(self, pe: int) -> str | None:
        core, watch = self._state.core, self.progress.watch
        with self.visiting(pe):
            place, operation = self._host.place(self._state.pe.pc), self._state.call.pending_operation()
        if watch and watch.polling >> pe & 1:
            addresses = ", ".join(map(self._host.place, watch.addresses(pe)))
            return f"loops at {place}" + (f" until another writes {addresses}" if addresses else " for ever")
        if not core.waiting_pes >> pe & 1:
            return None
        if not core.arrived_pes >> pe & 1:
            return f"waits at {place} to run {operation}, until {_named(core.leaving_pes)} can commit an earlier block"
        return f"waits at {place} for {_named(self._state.call.absent_members(pe))} to reach {operation}"

    def deadlock(self) -> tuple[str, ...]:
        return tuple(f"PE {pe} {self.wait_of(pe) or 'has finished'}" for pe in PES) if self._is_deadlocked() else ()

    def _is_deadlocked(self) -> bool:
        watch = self.progress.watch
        stuck = self._state.core.waiting_pes | (watch.polling if watch else 0)
        return bool(stuck) and all(stuck >> pe & 1 or self._has_finished(pe) for pe in PES)

    def _has_finished(self, pe: int) -> bool:
        with self.visiting(pe):
            return self.has_ended(pe) or self._host.ends_at(self._state.pe.pc)


def _named(pes: int) -> str:
    *others, last = map(str, members(pes))
    return f"PEs {', '.join(others)} and {last}" if others else f"PE {last}"
