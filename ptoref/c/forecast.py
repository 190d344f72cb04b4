"""A second machine that runs ahead of the reference, so that the shim can answer without asking the model."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

from ptoref.errors import PtorefError
from ptoref.machine.recorder import Recorder, slot_words
from ptoref.trace.comparison.run import Comparison

# All of these count steps.
_SMALLEST_BATCH, _LARGEST_BATCH = 256, 1 << 20
_WORTHWHILE = 20  # A batch has paid for itself once the shim has used so many of its steps.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 8, 2048  # after a batch that has not


class Forecast(NamedTuple):
    """The words of one buffer that hold the effects of the coming steps. There may be none."""

    side: int
    start: int = 0
    end: int = 0
    has_next: bool = False  # The batch has filled its buffer, so the next is worth making before it is asked for.


class Forecaster:
    """It writes the effects of the coming steps, a batch at a time, into two buffers, which the shim reads."""

    def __init__(self, comparison: Comparison, buffers: Sequence[memoryview]) -> None:
        self._comparison, self._machine = comparison, deepcopy(comparison.machine)
        compiled = self._machine.compiled(0)
        assert compiled  # The reference is compiled already, and this machine shares its code.
        self._recorder, self._buffers = Recorder(self._machine, compiled), buffers
        self._unused = Forecast(0)  # what is left of the batch
        self._next: Forecast | None = None  # the batch after it, once that is in the other buffer
        self._departures: int | None = None  # the reference's count when this machine last copied its state
        self._first_step = 0  # how many steps the reference had taken before the batch
        self._step_at = 0  # and how many it takes before the first unused one
        self._batch, self._pause, self._resume_step = _SMALLEST_BATCH, 0, 0

    def note_answered(self, side: int, at: int) -> None:
        """The reference has just caught up with the shim, which has used the batch of this side up to this word."""
        if side != self._unused.side:  # The shim has turned to the next batch meanwhile.
            self._step_at = self._first_step = self._comparison.steps
        elif at > self._unused.start:
            self._unused, self._step_at = self._unused._replace(start=at), self._comparison.steps

    def prepare_next_batch(self) -> Forecast:
        """Goes on from the end of the batch, while the shim is still reading that."""
        is_current = self._comparison.departures == self._departures
        if self._unused.has_next and not self._next and is_current:
            try:
                self._next = batch if (batch := self._write(1 - self._unused.side)).end else None
            except PtorefError:  # The reference will meet this error too, if the RTL gets that far.
                self._departures = None
            self._unused = self._unused._replace(has_next=self._next is not None)
        return self._next if self._next and is_current else Forecast(self._unused.side)

    def turn_to_next_batch(self) -> Forecast:
        """The batch has been used up, and the next is ready."""
        assert self._next
        self._unused, self._next, self._first_step = self._next, None, self._step_at
        return self._unused

    def forecast(self) -> Forecast:
        """That of the reference's next steps."""
        comparison = self._comparison
        if self._unused.end and comparison.departures != self._departures:
            self._end_batch(is_used_up=False)
        self._skip_steps_taken()
        if self._is_used_up and self._next:
            self.turn_to_next_batch()
            self._skip_steps_taken()
        if not self._is_used_up:
            return self._unused
        if self._unused.end:
            self._end_batch(is_used_up=True)
        if comparison.steps >= self._resume_step and not comparison.machine.pending_operation:
            try:
                self._start_batch()
            except PtorefError:  # The reference will meet this error too, if the RTL gets that far.
                self._departures, self._resume_step = None, comparison.steps + self._batch
                self._batch = _SMALLEST_BATCH
        return self._unused

    @property
    def _is_used_up(self) -> bool:
        return self._unused.start == self._unused.end

    def _skip_steps_taken(self) -> None:
        """The reference has taken a step for each record that the shim could not answer."""
        while not self._is_used_up and self._step_at < self._comparison.steps:
            side, at, *_ = self._unused
            self._unused = self._unused._replace(start=at + slot_words(self._buffers[side], at))
            self._step_at += 1

    def _end_batch(self, is_used_up: bool) -> None:
        """Batches grow while they are used up, and pauses grow while batches do not pay."""
        used = self._step_at - self._first_step
        self._unused, self._next = Forecast(self._unused.side), None
        self._batch = min(4 * self._batch, _LARGEST_BATCH) if is_used_up else max(2 * used, _SMALLEST_BATCH)
        self._pause = 0 if used >= _WORTHWHILE else min(max(2 * self._pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        self._resume_step = self._comparison.steps + self._pause

    def _start_batch(self) -> None:
        comparison, machine = self._comparison, self._machine
        reference = comparison.machine
        if comparison.departures != self._departures:
            machine.restore(reference.save())
            self._departures = comparison.departures
        elif machine.steps < reference.steps:
            machine.run(reference.steps - machine.steps)
        if machine.steps == reference.steps:
            self._step_at = self._first_step = comparison.steps
            self._unused = self._write(self._unused.side)

    def _write(self, side: int) -> Forecast:
        """Fills a buffer with the machine's next steps."""
        lead = self._machine.steps - self._comparison.machine.steps
        self._recorder.use_buffer(self._buffers[side])
        end = self._recorder.write(min(self._batch, self._comparison.steps_left - lead), as_slots=True).end
        return Forecast(side, 0, end, has_next=end > 0 and self._recorder.is_full)
