"""Moves a machine forwards and backwards through its run. Going back is a restore and a replay."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

from ptoref.debugger.history import History
from ptoref.errors import PtorefError
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault, RunResult, Step

if TYPE_CHECKING:
    from ptoref.debugger.replay import Replay

_SLICE_SECONDS = 0.05  # how long Ctrl-C may have to wait
_LONGEST_SLICE = 20_000
_LEAST_CHECKPOINT_SECONDS = 0.05
_RUN_TO_CHECKPOINT_RATIO = 20  # A run lasts this many times as long as the checkpoints that it takes.
_SHORT_REPLAY = 8  # steps, which are not worth another checkpoint


class StopCheck(Protocol):
    """Looks at the machine after each step, for a reason to stop."""

    needs_records: bool  # whether `hit` reads `Timeline.latest`

    @property
    def pauses(self) -> frozenset[int] | None:
        """The only addresses at which it can have a reason, unless it calls `pause_soon`. None stands for all."""

    def begin(self) -> None:
        """Starts afresh, since the machine may have jumped to another step."""

    def hit(self) -> str | None: ...


class Timeline:
    def __init__(self, machine: Machine, on_output: Callable[[bytes], object], replay: "Replay | None" = None) -> None:
        self.machine, self.replay = machine, replay
        self.latest: Step | None = None  # what `step` last gave
        self._interrupts_taken: dict[int, dict[int, int]] = {}  # the number of each, by step and then by PE
        self.interrupted = False  # A signal handler sets it. The machine then stops between two instructions.
        self.failure: Fault | PtorefError | None = None  # what ended the run at this step
        self._on_output = on_output
        # In bytes: what the program has printed up to this step, and up to the furthest step that it has reached.
        self._printed = self._shown = 0
        self._checkpoint_due = 0.0
        self._runs_to_pause = False
        machine.on_output = self._print
        self._take_interrupts()
        self.history = History(machine, 0)

    @property
    def first_step(self) -> int:
        return self.history.checkpoints[0].steps

    @property
    def ended(self) -> bool:
        return self.failure is not None or self.machine.finished

    @property
    def interrupts(self) -> dict[int, int]:
        """The numbers of the interrupts that have just been taken, by PE."""
        step = self.machine.steps
        return self.replay.interrupts_at(step) if self.replay else self._interrupts_taken.get(step, {})

    @property
    def moved_pes(self) -> list[int]:
        """While a StopCheck is at work: the PE that took the latest step, and any that has just taken an interrupt."""
        return [self.latest.pe, *self.interrupts] if self.machine.pes > 1 and self.latest else [0]

    @contextmanager
    def coming_back(self) -> Iterator[None]:
        """The machine comes back to this step afterwards, even after Ctrl-C."""
        step = self.machine.steps
        yield
        was_interrupted, self.interrupted = self.interrupted, False
        self.go_to(step)
        self.interrupted |= was_interrupted

    def forget_past(self) -> None:
        """The user has changed the state. A replay would not repeat that change, so the history starts again here."""
        self.failure, self._shown, self.replay = None, self._printed, None
        self._interrupts_taken.clear()
        self.history = History(self.machine, self._printed)

    def step(self) -> Step | None:
        """Runs one instruction and gives its effects, unless the run has ended."""
        self.latest = None
        if self.ended:
            return None
        try:
            self.latest = record = (self.replay or self.machine).step()
            if record and record.fault and not self.machine.is_handled(record.fault):
                self.failure = record.fault
            elif record is None:
                self._note_ending(self.machine.result(0, None))
            self._take_interrupts()
        except PtorefError as error:
            self.failure = error
        self._checkpoint_if_due()
        return self.latest

    def advance(self, step: int, check: StopCheck | None = None) -> str | None:
        """Runs to this step, to the end, or until the check gives a reason, which it returns."""
        machine, length = self.machine, 1
        if check:
            check.begin()
        while machine.steps < step and not (self.ended or self.interrupted):
            began = time.monotonic()
            try:
                reason = self._run(min(length, step - machine.steps), check)
            except PtorefError as error:
                self.failure = error
                return None
            is_quick = time.monotonic() - began < _SLICE_SECONDS
            length = min(2 * length, _LONGEST_SLICE) if is_quick else max(length // 4, 1)
            self._checkpoint_if_due()
            if reason:
                return reason
        return None

    def go_to(self, step: int) -> None:
        if step < self.machine.steps:
            self._rewind(step)
            # A checkpoint at each half of the way makes the next moves back short.
            while step - self.machine.steps > _SHORT_REPLAY and not (self.ended or self.interrupted):
                self.advance((self.machine.steps + step) // 2)
                self._checkpoint()
        self.advance(step)

    def search_backwards(self, check: StopCheck, end: int | None = None) -> str | None:
        """Goes to the latest step after which the check gives a reason, or else to the first step.

        The search starts at step `end`, which by default is the step before this one.
        """
        end = self.machine.steps - 1 if end is None else end
        while end > self.first_step and not self.interrupted:
            self._rewind(end - 1)
            start, latest = self.machine.steps, None
            while reason := self.advance(end, check):
                latest = self.machine.steps, reason
            if latest and not self.interrupted:
                self.go_to(latest[0])
                return None if self.interrupted else latest[1]
            end = start
        if not self.interrupted:
            self._rewind(self.first_step)
        return None

    def pause_soon(self) -> None:
        """Has the check look at the machine after the instruction that is running."""
        if self._runs_to_pause:
            self.machine.pause_soon()

    def _run(self, count: int, check: StopCheck | None) -> str | None:
        machine = self.machine
        is_plain = machine.can_pause and machine.pes == 1 and not (self.replay or machine.interrupts.is_active)
        pauses = check.pauses if check and is_plain else None
        machine.pause_at(pauses or frozenset())
        if check and (pauses is None or machine.pc in pauses):
            return self._check_each_step(count if pauses is None else 1, check)
        self._runs_to_pause = bool(check)
        try:
            self._note_ending((self.replay or machine).run(count))
        finally:
            self._runs_to_pause = False
        self._take_interrupts()
        return check.hit() if check else None

    def _check_each_step(self, count: int, check: StopCheck) -> str | None:
        run = (self.replay or self.machine).run
        for _ in range(count):
            # A step is quicker than a run of one, unless it has tiles to copy.
            if check.needs_records or check.pauses or self.machine.pes > 1 or not self.machine.pending_operation:
                if self.step() is None:
                    return None
                goes_on = not self.failure
            else:
                result = run(1)
                self.failure, goes_on = result.fault, result.reason == "limit"
                self._take_interrupts()
            reason = check.hit()
            if reason or not goes_on or self.interrupted:
                return reason
        return None

    def _note_ending(self, result: RunResult) -> None:
        is_stuck = result.reason == "deadlock"
        self.failure = PtorefError("\n  ".join(["deadlock", *result.waits])) if is_stuck else result.fault

    def _take_interrupts(self) -> None:
        """Takes those that are due now, before the next step, so that the machine can stop at a handler's start."""
        for pe, interrupts in enumerate(self.machine.streams.interrupts_by_pe):
            if interrupts.is_active and not self.failure and (taken := interrupts.before_step()[1]):
                self._interrupts_taken.setdefault(self.machine.steps, {})[pe] = taken.number

    def _rewind(self, step: int) -> None:
        focus = self.machine.focus
        self._printed = self.history.rewind(max(step, self.first_step)).printed
        self.failure, self.machine.focus = None, focus

    def _checkpoint_if_due(self) -> None:
        if time.process_time() >= self._checkpoint_due:
            self._checkpoint()

    def _checkpoint(self) -> None:
        if self.failure is None:
            began = time.process_time()
            self.history.record(self._printed)
            cost = time.process_time() - began
            self._checkpoint_due = began + max(_RUN_TO_CHECKPOINT_RATIO * cost, _LEAST_CHECKPOINT_SECONDS)

    def _print(self, data: bytes) -> None:
        self._printed += len(data)
        if self._printed > self._shown:
            self._on_output(data[self._shown - self._printed :])
            self._shown = self._printed
