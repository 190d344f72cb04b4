"""A second machine that runs ahead of the reference, so that the shim can answer without asking."""

from copy import deepcopy
from typing import NamedTuple

from ptoref.errors import PtorefError
from ptoref.machine.recorder import Recorder, slot_words
from ptoref.trace.comparison.run import Comparison

_FIRST_BATCH = 256  # steps
_WORTHWHILE = 20  # foreseen steps, which save what a batch costs
_SHORTEST_WAIT, _LONGEST_WAIT = 8, 2048


class Foresight(NamedTuple):
    """The words from `at` to `end` are the slots of the coming steps."""

    at: int
    end: int
    words: memoryview = memoryview(b"")  # empty if the shim has them already


class Scout:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._machine = comparison, deepcopy(comparison.machine)
        compiled = self._machine.compiled(0)
        assert compiled  # since the reference has the same
        self._recorder = Recorder(self._machine, compiled)
        self._departures: int | None = None  # the reference's, when the scout last took its state
        self._at = self._end = 0
        self._steps_at = self._first_step = 0  # the reference's steps before `_at`, and before the batch
        self._batch, self._wait, self._next_try = _FIRST_BATCH, 0, 0

    def note_answered(self, at: int) -> None:
        """The reference has just caught up with the shim, which is at this word."""
        if at > self._at:
            self._at, self._steps_at = at, self._comparison.steps

    def foresee(self) -> Foresight:
        comparison = self._comparison
        if comparison.departures != self._departures and self._end:
            self._end_batch(self._steps_at - self._first_step, has_run_out=False)
        while self._at < self._end and self._steps_at < comparison.steps:
            self._at += slot_words(self._recorder.words, self._at)
            self._steps_at += 1
        if self._at < self._end:
            return Foresight(self._at, self._end)
        if self._end:
            self._end_batch(self._steps_at - self._first_step, has_run_out=True)
        if comparison.steps < self._next_try or comparison.machine.pending_operation:
            return Foresight(0, 0)
        try:
            self._run_ahead()
        except PtorefError:  # The reference will meet it too, if the RTL gets that far.
            self._departures, self._next_try = None, comparison.steps + self._batch
            self._batch = _FIRST_BATCH
        return Foresight(0, self._end, self._recorder.words[: self._end].cast("B"))

    def _end_batch(self, steps_used: int, has_run_out: bool) -> None:
        self._at = self._end = 0
        self._batch = min(4 * self._batch, 1 << 20) if has_run_out else max(2 * steps_used, _FIRST_BATCH)
        self._wait = 0 if steps_used >= _WORTHWHILE else min(max(2 * self._wait, _SHORTEST_WAIT), _LONGEST_WAIT)
        self._next_try = self._comparison.steps + self._wait

    def _run_ahead(self) -> None:
        comparison, scout = self._comparison, self._machine
        reference = comparison.machine
        if comparison.departures != self._departures:
            scout.restore(reference.save())
            self._departures = comparison.departures
        elif scout.steps < reference.steps:
            scout.run(reference.steps - scout.steps)
        if scout.steps == reference.steps:
            self._steps_at = self._first_step = comparison.steps
            self._end = self._recorder.write(min(self._batch, comparison.steps_left), as_slots=True).end
