"""Moves a machine forwards and backwards through its run. Going back is a restore and a replay."""

import time
from collections.abc import Callable
from typing import Protocol

from ptoref.debugger.history import History
from ptoref.errors import PtorefError
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault, Step

_SLICE_SECONDS = 0.05  # how long Ctrl-C may have to wait
_LONGEST_SLICE = 20_000
_LEAST_CHECKPOINT_SECONDS = 0.05
_RUN_TO_CHECKPOINT_RATIO = 20
_SHORT_REPLAY = 8


class Probe(Protocol):
    """Looks at the machine after each step, for a reason to stop."""

    def begin(self) -> None:
        """The machine may have jumped to another step."""

    def hit(self) -> str | None: ...


class Timeline:
    def __init__(self, machine: Machine, on_output: Callable[[bytes], object]) -> None:
        self.machine = machine
        self.interrupted = False  # A signal handler sets it. The machine then stops between two instructions.
        self.failure: Fault | PtorefError | None = None  # what ended the run at this step
        self._on_output = on_output
        self._printed = self._shown = 0
        self._checkpoint_due = 0.0
        machine.on_output = self._print
        self.history = History(machine, 0)

    @property
    def first_step(self) -> int:
        return self.history.checkpoints[0].steps

    @property
    def ended(self) -> bool:
        return self.failure is not None or self.machine.finished

    def forget_past(self) -> None:
        """After an edit of the state, which no replay would repeat."""
        self.failure, self._shown = None, self._printed
        self.history = History(self.machine, self._printed)

    def step(self) -> Step | None:
        """One instruction with its effects, unless the run has ended."""
        if self.ended:
            return None
        try:
            record = self.machine.step()
        except PtorefError as error:
            self.failure = error
            return None
        if record and record.fault and not self.machine.is_handled(record.fault):
            self.failure = record.fault
        self._checkpoint_if_due()
        return record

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

    def retreat(self, probe: Probe) -> str | None:
        """Goes to the latest earlier step after which the probe gives a reason, or else to the first step."""
        end = self.machine.steps - 1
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
        run = self.machine.run
        if probe is None:
            self.failure = run(count).fault
            return None
        for _ in range(count):
            result = run(1)
            self.failure = result.fault
            reason = probe.hit()
            if reason or result.reason != "limit" or self.interrupted:
                return reason
        return None

    def _rewind(self, step: int) -> None:
        self._printed = self.history.rewind(max(step, self.first_step)).printed
        self.failure = None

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
