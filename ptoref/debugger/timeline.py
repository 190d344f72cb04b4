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
_RUN_TO_CHECKPOINT_RATIO = 20
_SHORT_REPLAY = 8


class Probe(Protocol):
    """Looks at the machine after each step, for a reason to stop."""

    needs_records: bool  # It reads `Timeline.latest`.

    def begin(self) -> None:
        """The machine may have jumped to another step."""

    def hit(self) -> str | None: ...


class Timeline:
    def __init__(self, machine: Machine, on_output: Callable[[bytes], object], replay: "Replay | None" = None) -> None:
        self.machine, self.replay = machine, replay
        self.latest: Step | None = None  # what `step` last gave
        self._entries: dict[int, int] = {}  # the interrupts that it has seen taken, by step
        self.interrupted = False  # A signal handler sets it. The machine then stops between two instructions.
        self.failure: Fault | PtorefError | None = None  # what ended the run at this step
        self._on_output = on_output
        self._printed = self._shown = 0
        self._checkpoint_due = 0.0
        machine.on_output = self._print
        self._take_interrupt()
        self.history = History(machine, 0)

    @property
    def first_step(self) -> int:
        return self.history.checkpoints[0].steps

    @property
    def ended(self) -> bool:
        return self.failure is not None or self.machine.finished

    @property
    def interrupt(self) -> int | None:
        """The number of the one that has just been taken."""
        return self.replay.interrupt_at(self.machine.steps) if self.replay else self._entries.get(self.machine.steps)

    @contextmanager
    def excursion(self) -> Iterator[None]:
        """The machine comes back to this step afterwards, even after Ctrl-C."""
        step = self.machine.steps
        yield
        was_interrupted, self.interrupted = self.interrupted, False
        self.go_to(step)
        self.interrupted |= was_interrupted

    def forget_past(self) -> None:
        """After an edit of the state, which no replay would repeat."""
        self.failure, self._shown, self.replay = None, self._printed, None
        self._entries.clear()
        self.history = History(self.machine, self._printed)

    def step(self) -> Step | None:
        """One instruction with its effects, unless the run has ended."""
        self.latest = None
        if self.ended:
            return None
        try:
            self.latest = record = (self.replay or self.machine).step()
            if record and record.fault and not self.machine.is_handled(record.fault):
                self.failure = record.fault
            elif record is None:
                self._note(self.machine.result(0, None))
            self._take_interrupt()
        except PtorefError as error:
            self.failure = error
        self._checkpoint_if_due()
        return self.latest

    def advance(self, step: int, probe: Probe | None = None) -> str | None:
        """Runs to this step, to the end, or until the probe gives a reason, which it returns."""
        machine, length = self.machine, 1
        if probe:
            probe.begin()
        while machine.steps < step and not (self.ended or self.interrupted):
            began = time.monotonic()
            try:
                reason = self._run(min(length, step - machine.steps), probe)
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

    def retreat(self, probe: Probe, end: int | None = None) -> str | None:
        """Goes to the latest step after which the probe gives a reason, or else to the first step.

        It is at most `end`, which by default is the step before this one.
        """
        end = self.machine.steps - 1 if end is None else end
        while end > self.first_step and not self.interrupted:
            self._rewind(end - 1)
            start, latest = self.machine.steps, None
            while reason := self.advance(end, probe):
                latest = self.machine.steps, reason
            if latest and not self.interrupted:
                self.go_to(latest[0])
                return None if self.interrupted else latest[1]
            end = start
        if not self.interrupted:
            self._rewind(self.first_step)
        return None

    def _run(self, count: int, probe: Probe | None) -> str | None:
        run = (self.replay or self.machine).run
        if probe is None:
            self._note(run(count))
            self._take_interrupt()
            return None
        for _ in range(count):
            # A step is quicker than a run of one, unless it has tiles to copy.
            if probe.needs_records or self.machine.pes > 1 or not self.machine.pending_operation:
                if self.step() is None:
                    return None
                goes_on = not self.failure
            else:
                result = run(1)
                self.failure, goes_on = result.fault, result.reason == "limit"
                self._take_interrupt()
            reason = probe.hit()
            if reason or not goes_on or self.interrupted:
                return reason
        return None

    def _note(self, result: RunResult) -> None:
        is_stuck = result.reason == "deadlock"
        self.failure = PtorefError("\n  ".join(["deadlock", *result.waits])) if is_stuck else result.fault

    def _take_interrupt(self) -> None:
        """At once, and not as the next instruction starts, so that the machine can rest at the handler's first."""
        for interrupts in self.machine.streams.interrupts_by_pe:
            if interrupts.is_active and not self.failure and (taken := interrupts.before_step()[1]):
                self._entries[self.machine.steps] = taken.number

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
