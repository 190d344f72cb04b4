"""The model's side of ahead.asl: it offers the shim a forecast, and checks the records that the shim has answered."""

import mmap
from collections.abc import Iterable

from ptoref.c.forecast import Forecast, Forecaster
from ptoref.c.wire import MEMORY_DESCRIPTOR, SHARED_BYTES, Reply, Request
from ptoref.machine.compiled import commits
from ptoref.machine.compiled.driver import CompiledMachine
from ptoref.machine.recorder import Recorder
from ptoref.trace.comparison.binary import allowed_gaps, commit_at, match_records
from ptoref.trace.comparison.run import Comparison


class Ahead:
    """Compiled code works directly on the shared memory, in the pair of buffers that the shim is not using."""

    def __init__(self, comparison: Comparison, compiled: CompiledMachine) -> None:
        shared, size = memoryview(mmap.mmap(MEMORY_DESCRIPTOR, SHARED_BYTES)).cast("Q"), commits.BUFFER_WORDS
        buffers = [shared[start : start + size] for start in range(0, len(shared), size)]
        self.forecaster = Forecaster(comparison, buffers[::2])
        self._answered = buffers[1::2]
        self._recorder = Recorder(comparison.machine, compiled)
        self._comparison = comparison

    def offer(self, reply: Reply, forecast: Forecast, absent_if_zero: Iterable[str]) -> Reply:
        """Adds the forecast to a reply."""
        return reply._replace(
            side=forecast.side,
            forecast_at=8 * forecast.start,
            forecast_end=8 * forecast.end,
            has_next_batch=forecast.has_next,
            allowed_gaps=allowed_gaps(self._comparison),
            absent_if_zero=sum(1 << commits.FIELDS[name] for name in absent_if_zero),
        )

    def catch_up(self, request: Request, line: int) -> int:
        """Checks the records that the shim has answered, and gives their number. `line` counts the earlier ones."""
        comparison, words = self._comparison, self._answered[request.side]
        at, end, first = 0, request.answered_bytes // 8, comparison.records
        self._recorder.use_buffer(words)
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
            self.forecaster.note_answered(request.side, request.forecast_at // 8)
        return comparison.records - first
