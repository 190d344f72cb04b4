"""The host's side of asl/system/interrupts.asl: when interrupts are raised, and when they are taken."""

import operator
from bisect import bisect_right, insort
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ptoref.asl import AslException
from ptoref.errors import InputError, NotModelledError
from ptoref.machine.records import Interrupt
from ptoref.machine.state import State

NUMBERS = range(64)
CAUSES = range(1 << 24)


class Interrupts:
    """`raise_at` and `timer` leave the moment of entry to the machine. With `pend` and `take`, the caller chooses it.

    `ends_at` says whether the program ends at an address, and `is_outside` whether it does so without being asked to.
    """

    def __init__(self, state: State, ends_at: Callable[[int], bool], is_outside: Callable[[int], bool]) -> None:
        self.is_active = False  # `before_step` or `advance` has something to do
        self.is_modelled = True
        self._state, self._ends_at, self._is_outside = state, ends_at, is_outside
        self._is_driving = self._timer = False
        self._schedule: dict[int, dict[int, int]] = {}  # the cause, by step and number
        self._scheduled_steps: list[int] = []
        self._raised = 0  # since the last step, as is the next
        self._taken: Interrupt | None = None

    def raise_at(self, step: int, number: int, cause: int = 0) -> None:
        """Raises it once `step` instructions have run. It is taken as soon as the program allows."""
        step, (number, cause) = operator.index(step), self._require(number, cause)
        if step < self._state.pe.cycle:
            raise InputError(f"an interrupt cannot be raised at step {step}: this is step {self._state.pe.cycle}")
        if step not in self._schedule:
            insort(self._scheduled_steps, step)
        self._schedule.setdefault(step, {})[number] = cause
        self.is_active = self._is_driving = True
        if step < self._state.pe.steps_served:
            self.pend(number, cause)

    @property
    def timer(self) -> bool:
        """Whether the timer interrupts the program. Otherwise it only shows as pending."""
        return self._timer

    @timer.setter
    def timer(self, fires: bool) -> None:
        if fires:
            self._require()
            self.is_active = self._is_driving = True
        self._timer = bool(fires)

    @property
    def plans(self) -> dict[str, Any]:
        """All that is not in the ASL's state."""
        return {name: value for name, value in vars(self).items() if name not in ("_state", "_ends_at", "_is_outside")}

    @plans.setter
    def plans(self, plans: dict[str, Any]) -> None:
        vars(self).update(plans)

    @property
    def timer_number(self) -> int:
        """The timer's number in the ring that would handle an interrupt now."""
        return self._state.call.timer_interrupt(self._ring)

    @property
    def deadline(self) -> int:
        """That ring's TIMER_TIMECMP."""
        return self._state.call.timer_deadline(self._ring)

    @property
    def pending(self) -> int:
        """That ring's IPENDING, but for the timer."""
        return int(self._state.pe.raised_interrupts[self._ring]) & ~(1 << self.timer_number)

    @property
    def untaken(self) -> list[int]:
        """The numbers that still wait to be taken, or whose step has not come."""
        waiting = operator.or_(*self._state.pe.waiting_interrupts)
        later = (numbers for step, numbers in self._schedule.items() if step >= self._state.pe.steps_served)
        return sorted({number for number in NUMBERS if waiting >> number & 1}.union(*later))

    def pend(self, number: int, cause: int = 0) -> None:
        """Raises it now, so that it shows in IPENDING."""
        number, cause = self._require(number, cause)
        self._state.call.raise_interrupt(number, cause)
        self._raised |= 1 << number
        self.is_active = True

    def refusal(self, number: int) -> str | None:
        """Why a core may not take it now, or None if it may. A core's timer need not keep the model's time."""
        number, _ = self._require(number)
        return self._state.call.interrupt_refusal(number) or None

    def take(self, number: int, cause: int = 0) -> Interrupt:
        """Raises it and enters its handler. That is no step: the next `Step` is the handler's first, and names it."""
        (number, cause), pc = self._require(number, cause), self._state.pe.pc
        if reason := self.refusal(number):
            raise InputError(f"interrupt {number} cannot be taken at {pc:#x}: {reason}")
        with _refusing():
            self._state.call.take_interrupt(number, cause)
        self._taken, self.is_active = Interrupt(number, cause, pc, self._state.pe.pc), True
        if self._is_outside(handler := self._taken.handler):
            raise InputError(f"interrupt {number} at {pc:#x}: its handler at {handler:#x} is outside the program")
        return self._taken

    def deliver(self) -> Interrupt | None:
        """Does what is due ahead of the next instruction, as a step or a run would. Gives the one that is taken."""
        if self._is_driving and not self._ends_at(self._state.pe.pc):
            if self._state.pe.steps_served <= (now := self._state.pe.cycle):
                self._state.pe.steps_served = now + 1
                for number, cause in self._schedule.get(now, {}).items():
                    self.pend(number, cause)
            is_due, number, cause = self._state.call.due_interrupt(self._timer)
            if is_due:
                self.take(number, cause)
        return self._taken

    def before_step(self) -> tuple[int, Interrupt | None]:
        """As `deliver`. Gives what was raised and taken since the last instruction."""
        taken = self.deliver()
        news = self._raised, taken
        self._raised, self._taken, self.is_active = 0, None, self._is_driving
        return news

    def advance(self, run: Callable[[int], None], steps: int) -> None:
        """Calls `run` for each stretch of steps in which no interrupt can come."""
        state = self._state
        end = state.pe.cycle + steps
        while (now := state.pe.cycle) < end and not self._ends_at(state.pe.pc):
            self.before_step()
            state.pe.host_awaits_interrupt = self._is_driving and (self._timer or any(state.pe.waiting_interrupts))
            try:
                run(min(end, self._next_event(now) or end) - now)
            except AslException as thrown:
                if thrown.type_name != "InterruptControlChanged":
                    raise
            finally:
                state.pe.host_awaits_interrupt = False

    def _next_event(self, now: int) -> int | None:
        at = bisect_right(self._scheduled_steps, now)
        events = self._scheduled_steps[at : at + 1]
        if self._timer and (due := self._state.call.timer_due()):
            events.append(max(due, now + 1))
        return min(events, default=None)

    @property
    def _ring(self) -> int:
        return self._state.call.interrupt_ring()

    def _require(self, number: int = 0, cause: int = 0) -> tuple[int, int]:
        if not self.is_modelled:
            raise NotModelledError("ptoref does not give interrupts to the official ASL, or to four streams")
        with _refusing():
            self._state.call.require_interrupts()
        number, cause = operator.index(number), operator.index(cause)
        if number not in NUMBERS:
            raise InputError(f"there is no interrupt {number}; they are 0 to {NUMBERS[-1]}")
        if cause not in CAUSES:
            raise InputError(f"the cause of an interrupt cannot be {cause:#x}; it has 24 bits")
        return number, cause


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except AslException as thrown:
        raise NotModelledError(f"ptoref does not model {getattr(thrown, 'reason', thrown)}") from None
