"""The host's side of asl/system/interrupts.asl: when interrupts are raised, and when they are taken."""

import operator
import sys
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field

from ptoref.asl import AslException
from ptoref.errors import InputError, NotModelledError
from ptoref.machine.records import Interrupt
from ptoref.machine.state import State

NUMBERS = range(64)
CAUSES = range(1 << 24)
NEVER = sys.maxsize
CONTROL_CHANGED = "InterruptControlChanged"  # the ASL's exception after a step that may have made an interrupt due


@dataclass
class Plans:
    """All about a stream's interrupts that is not in the ASL's state."""

    is_driven_by_machine: bool = False  # The machine takes them unasked.
    timer_fires: bool = False
    causes: dict[int, dict[int, int]] = field(default_factory=dict)  # by the step at which each is raised, and number
    steps: list[int] = field(default_factory=list)  # the keys of `causes`, in order

    # What the next step is to report.
    raised: int = 0
    taken: Interrupt | None = None


class Interrupts:
    """Those of one stream. `raise_at` and `timer` leave the moment of entry to the machine. With `pend` and `take`,
    the caller chooses it.

    `ends_at` says whether the program ends at an address, and `is_outside` whether it does so without being asked to.
    Where there are four streams, `in_place` puts this one in place for a while, and `give_step` lets it run next.
    """

    def __init__(
        self,
        state: State,
        ends_at: Callable[[int], bool],
        is_outside: Callable[[int], bool],
        in_place: Callable[[], AbstractContextManager[object]] = nullcontext,
        give_step: Callable[[], None] = lambda: None,
    ) -> None:
        self.is_active = False  # A step or a run has something to do for them.
        self.is_modelled = True
        self.is_awaited = False  # One may come as soon as the program allows. It is as `serve` last found it.
        self._state, self._ends_at, self._is_outside = state, ends_at, is_outside
        self._in_place, self._give_step = in_place, give_step
        self._plans = Plans()
        self._quiet_steps = range(0)  # the values of Cycle at which `serve` has nothing to do

    def raise_at(self, step: int, number: int, cause: int = 0) -> None:
        """Raises it once `step` instructions have run. It is taken as soon as the program allows."""
        step, (number, cause), plans = operator.index(step), self._require(number, cause), self._plans
        if step < self._state.pe.cycle:
            raise InputError(f"an interrupt cannot be raised at step {step}: this is step {self._state.pe.cycle}")
        if step not in plans.causes:
            insort(plans.steps, step)
        plans.causes.setdefault(step, {})[number] = cause
        self.is_active = plans.is_driven_by_machine = True
        self.reconsider()
        with self._in_place():
            if step < self._state.pe.steps_served:
                self.pend(number, cause)

    @property
    def timer(self) -> bool:
        """Whether the timer interrupts the program. Otherwise it only shows as pending."""
        return self._plans.timer_fires

    @timer.setter
    def timer(self, fires: bool) -> None:
        if fires:
            self._require()
            self.is_active = self._plans.is_driven_by_machine = True
        self._plans.timer_fires = bool(fires)
        self.reconsider()

    @property
    def plans(self) -> Plans:
        return self._plans

    @plans.setter
    def plans(self, plans: Plans) -> None:
        self._plans, self.is_active = plans, plans != Plans()
        self.reconsider()

    @property
    def timer_number(self) -> int:
        """The timer's number in the ring that would handle an interrupt now."""
        with self._in_place():
            return self._state.call.timer_interrupt(self._state.call.interrupt_ring())

    @property
    def deadline(self) -> int:
        """That ring's TIMER_TIMECMP."""
        with self._in_place():
            return self._state.call.timer_deadline(self._state.call.interrupt_ring())

    @property
    def pending(self) -> int:
        """That ring's IPENDING, but for the timer."""
        with self._in_place():
            return int(self._state.pe.raised_interrupts[self._state.call.interrupt_ring()]) & ~(1 << self.timer_number)

    @property
    def untaken(self) -> list[int]:
        """The numbers that still wait to be taken, or whose step has not come."""
        with self._in_place():
            waiting, served = operator.or_(*self._state.pe.waiting_interrupts), self._state.pe.steps_served
        later = (numbers for step, numbers in self._plans.causes.items() if step >= served)
        return sorted({number for number in NUMBERS if waiting >> number & 1}.union(*later))

    def pend(self, number: int, cause: int = 0) -> None:
        """Raises it now, so that it shows in IPENDING."""
        number, cause = self._require(number, cause)
        with self._in_place():
            self._state.call.raise_interrupt(number, cause)
        self.report_raised(1 << number)

    def refusal(self, number: int) -> str | None:
        """Why a core may not take it now, or None if it may. A core's timer need not keep the model's time."""
        number, _ = self._require(number)
        with self._in_place():
            return self._state.call.interrupt_refusal(number) or None

    def take(self, number: int, cause: int = 0) -> Interrupt:
        """Raises it and enters its handler. That is no step: the next `Step` is the handler's first, and names it."""
        number, cause = self._require(number, cause)
        with self._in_place(), _refusing():
            pc = self._state.pe.pc
            if reason := self.refusal(number):
                raise InputError(f"interrupt {number} cannot be taken at {pc:#x}: {reason}")
            self._state.call.take_interrupt(number, cause)
            taken = self._plans.taken = Interrupt(number, cause, pc, self._state.pe.pc)
        self.is_active = True
        self.reconsider()
        if self._is_outside(taken.handler):
            raise InputError(f"interrupt {number} at {pc:#x}: its handler at {taken.handler:#x} is outside the program")
        return taken

    def deliver(self) -> Interrupt | None:
        """Does what is due ahead of the next instruction, as a step or a run would. Gives the one that is taken."""
        self.reconsider()
        self.serve()
        return self._plans.taken

    def reconsider(self) -> None:
        """The stream has run, or its state has been changed, so what `serve` found may no longer hold."""
        self._quiet_steps = range(0)

    def serve(self) -> None:
        """As `deliver`, but it does nothing until the next event that it has found, or a call of `reconsider`."""
        now = self._state.pe.cycle
        if now in self._quiet_steps:
            return
        next_event, self.is_awaited = NEVER, False
        if self._plans.is_driven_by_machine:
            with self._in_place():
                if not self._ends_at(self._state.pe.pc):
                    next_event = self._serve_in_place(now)
        self._quiet_steps = range(now, next_event)

    def next_event(self) -> int:
        """The next step at which one may be raised or taken, if the stream changes nothing until then."""
        self.serve()
        return self._quiet_steps.stop

    @contextmanager
    def uneventful_steps(self) -> Iterator[int]:
        """Gives how many steps of a lone stream have none to report, unless one of them throws `CONTROL_CHANGED`."""
        if not self.is_active:
            yield NEVER
            return
        self.reconsider()
        steps = self.next_event() - self._state.pe.cycle
        self._state.core.host_awaits_interrupt = self.is_awaited
        try:
            yield 0 if self._plans.raised or self._plans.taken else steps
        finally:
            self._state.core.host_awaits_interrupt = False
            self.reconsider()

    def before_step(self) -> tuple[int, Interrupt | None]:
        """As `deliver`. Gives what was raised and taken since the last instruction."""
        self.deliver()
        self.reconsider()
        return self.take_news()

    def take_news(self) -> tuple[int, Interrupt | None]:
        plans = self._plans
        news = plans.raised, plans.taken
        plans.raised, plans.taken, self.is_active = 0, None, plans.is_driven_by_machine
        return news

    def report_raised(self, numbers: int) -> None:
        """Has the next step report these, of which there is a bit for each."""
        self._plans.raised |= numbers
        self.is_active = True
        self.reconsider()

    def _serve_in_place(self, now: int) -> int:
        """Gives the step of the next event."""
        state, plans = self._state, self._plans
        if state.pe.steps_served <= now:
            first_unserved, state.pe.steps_served = state.pe.steps_served, now + 1
            for step in plans.steps[bisect_left(plans.steps, first_unserved) : bisect_right(plans.steps, now)]:
                for number, cause in plans.causes[step].items():
                    self.pend(number, cause)

        is_due, number, cause = state.call.due_interrupt(plans.timer_fires)
        if is_due and self.refusal(number):  # The PE must first do its part in a meeting.
            self._give_step()
            return now + 1
        if is_due:
            self.take(number, cause)

        self.is_awaited = plans.timer_fires or any(state.pe.waiting_interrupts)
        at = bisect_right(plans.steps, now)
        events = plans.steps[at : at + 1]
        if plans.timer_fires and (due := state.call.timer_due()):
            events.append(max(due, now + 1))
        return min([*events, NEVER])

    def _require(self, number: int = 0, cause: int = 0) -> tuple[int, int]:
        if not self.is_modelled:
            raise NotModelledError("ptoref does not give interrupts to the official ASL")
        with _refusing():
            self._state.call.require_interrupts()
        number, cause = operator.index(number), operator.index(cause)
        if number not in NUMBERS:
            raise InputError(f"there is no interrupt {number}; they are 0 to {NUMBERS[-1]}")
        if cause not in CAUSES:
            raise InputError(f"the cause of an interrupt cannot be {cause:#x}; it has 24 bits")
        return number, cause


def run_between_interrupts(state: State, streams: Sequence[Interrupts], run: Callable[[int], None], steps: int) -> None:
    """Calls `run` for each stretch of steps in which no stream can get an interrupt."""
    if not (active := [each for each in streams if each.is_active]):
        run(steps)
        return
    end = state.pe.cycle + steps
    for each in active:
        each.reconsider()
    try:
        while (now := state.pe.cycle) < end:
            stop = min(end, *(each.next_event() for each in active))
            for each in active:
                each.take_news()  # A run has no records in which to report them.
            state.core.host_awaits_interrupt = any(each.is_awaited for each in active)
            try:
                run(stop - now)
                if state.pe.cycle < stop:
                    return
            except AslException as thrown:
                if thrown.type_name != CONTROL_CHANGED:
                    raise
                streams[state.pe.own_pe].reconsider()
    finally:
        state.core.host_awaits_interrupt = False
        for each in active:
            each.reconsider()


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except AslException as thrown:
        raise NotModelledError(f"ptoref does not model {getattr(thrown, 'reason', thrown)}") from None
