"""The model's side of ahead.asl: it offers the shim a forecast, and checks the records that the shim has answered."""

import mmap
from collections.abc import Iterable

from ptoref.c.forecast import Forecaster
from ptoref.c.wire import BUFFER_BYTES, MEMORY_DESCRIPTOR, Reply, Request
from ptoref.machine.compiled import commits
from ptoref.machine.compiled.driver import CompiledMachine
from ptoref.machine.recorder import Recorder
from ptoref.trace.comparison.run import Comparison
from ptoref.trace.native.matching import allowed_gaps, commit_at, match_records


class Ahead:
    def __init__(self, comparison: Comparison, compiled: CompiledMachine) -> None:
        # The shim and the model take turns, so compiled code works on their shared memory directly.
        shared = memoryview(mmap.mmap(MEMORY_DESCRIPTOR, 2 * BUFFER_BYTES))
        self._forecaster = Forecaster(comparison, shared[:BUFFER_BYTES].cast("Q"))
        self._recorder = Recorder(comparison.machine, compiled, shared[BUFFER_BYTES:].cast("Q"))
        self._comparison = comparison

    def with_forecast(self, reply: Reply, absent_if_zero: Iterable[str]) -> Reply:
        words = self._forecaster.forecast()
        return reply._replace(
            forecast_at=8 * words.start,
            forecast_end=8 * words.stop,
            allowed_gaps=allowed_gaps(self._comparison),
            absent_if_zero=sum(1 << commits.FIELDS[name] for name in absent_if_zero),
        )

    def catch_up(self, request: Request, line: int) -> int:
        """Checks the records that the shim has answered, and gives their number. `line` counts the earlier ones."""
        comparison, words = self._comparison, self._recorder.words
        at, end, first = 0, request.answered_bytes // 8, comparison.records
        while at < end:
            step = None
            if comparison.can_be_left:
                _, at, step = match_records(comparison, self._recorder, range(at, end))
            comparison.line = line + comparison.records - first
            if at < end:
                comparison.line += 1
                comparison.take(commit_at(words, at, comparison.line), step and comparison.adopt(step))
                at += commits.record_words(words, at)
        if end:
            self._forecaster.note_answered(request.forecast_at // 8)
        return comparison.records - first
