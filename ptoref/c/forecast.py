"""A second machine that runs ahead of the reference, so that the shim can answer without asking the model."""

from collections.abc import Sequence
from copy import deepcopy

from ptoref.errors import PtorefError
from ptoref.machine.recorder import Recorder, slot_words
from ptoref.trace.comparison.run import Comparison

# All of these count steps.
_SMALLEST_BATCH, _LARGEST_BATCH = 256, 1 << 20
_WORTHWHILE = 20  # A batch has paid for itself once the shim has used so many of its steps.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 8, 2048  # after a batch that has not


class Forecaster:
    """It writes the effects of the coming steps, a batch at a time, into two buffers, which the shim reads."""

    def __init__(self, comparison: Comparison, buffers: Sequence[memoryview]) -> None:
        self._comparison, self._machine = comparison, deepcopy(comparison.machine)
        compiled = self._machine.compiled(0)
        assert compiled  # The reference is compiled already, and this machine shares its code.
        self._recorder, self._buffers = Recorder(self._machine, compiled), buffers
        self.side = 0  # which buffer has the batch
        self.goes_on = False  # The batch has filled its buffer, so the next is worth making before it is asked for.
        self._next_end = 0  # of that next batch, once it is in the other buffer
        self._departures: int | None = None  # the reference's count when this machine last copied its state
        self._at = self._end = 0  # The words from one to the other are the unused part of the batch.
        self._first_step = 0  # how many steps the reference had taken before the batch
        self._step_at = 0  # and how many it takes before the one at `_at`
        self._batch, self._pause, self._resume_step = _SMALLEST_BATCH, 0, 0

    def note_answered(self, side: int, at: int) -> None:
        """The reference has just caught up with the shim, which has used the batch of this side up to this word."""
        if side != self.side:  # The shim has turned to the next batch meanwhile.
            self._step_at = self._first_step = self._comparison.steps
        elif at > self._at:
            self._at, self._step_at = at, self._comparison.steps

    def prepare_next_batch(self) -> None:
        """Goes on from the end of the batch, while the shim is still reading that."""
        if self.goes_on and not self._next_end and self._comparison.departures == self._departures:
            try:
                self._next_end = self._write(1 - self.side)
            except PtorefError:  # The reference will meet this error too, if the RTL gets that far.
                self._departures = None
            self.goes_on = self._next_end > 0

    def turn_to_next_batch(self) -> range:
        """The batch has been used up. Gives the words of the next, if that is ready."""
        if not self._next_end:
            return range(0)
        self.side, self.goes_on = 1 - self.side, self._recorder.is_full
        self._at, self._end, self._next_end, self._first_step = 0, self._next_end, 0, self._step_at
        return range(self._end)

    def forecast(self) -> range:
        """The words that hold the effects of the reference's next steps. There may be none."""
        comparison = self._comparison
        if self._end and comparison.departures != self._departures:
            self._end_batch(is_used_up=False)
        self._skip_steps_taken()
        if self._at == self._end and self.turn_to_next_batch():
            self._skip_steps_taken()
        if self._at < self._end:
            return range(self._at, self._end)
        if self._end:
            self._end_batch(is_used_up=True)
        if comparison.steps < self._resume_step or comparison.machine.pending_operation:
            return range(0)
        try:
            self._start_batch()
        except PtorefError:  # The reference will meet this error too, if the RTL gets that far.
            self._departures, self._resume_step = None, comparison.steps + self._batch
            self._batch = _SMALLEST_BATCH
        return range(self._end)

    def _skip_steps_taken(self) -> None:
        """The reference has taken a step for each record that the shim could not answer."""
        while self._at < self._end and self._step_at < self._comparison.steps:
            self._at += slot_words(self._buffers[self.side], self._at)
            self._step_at += 1

    def _end_batch(self, is_used_up: bool) -> None:
        """Batches grow while they are used up, and pauses grow while batches do not pay."""
        used = self._step_at - self._first_step
        self._at = self._end = self._next_end = 0
        self.goes_on = False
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
            self._end = self._write(self.side)
            self.goes_on = self._recorder.is_full

    def _write(self, side: int) -> int:
        """Fills a buffer with the machine's next steps, and gives the word after them."""
        lead = self._machine.steps - self._comparison.machine.steps
        self._recorder.use_buffer(self._buffers[side])
        return self._recorder.write(min(self._batch, self._comparison.steps_left - lead), as_slots=True).end
