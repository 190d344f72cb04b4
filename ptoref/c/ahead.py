"""The model's side of ahead.asl: it sends what the scout foresees, and checks what the shim has answered."""

import mmap
from collections.abc import Iterable

from ptoref.c.scout import Scout
from ptoref.c.wire import BUFFER_BYTES, MEMORY_DESCRIPTOR, Reply, Request
from ptoref.machine import commits
from ptoref.machine.compiled import CompiledMachine
from ptoref.machine.recorder import Recorder
from ptoref.trace.comparison.run import Comparison
from ptoref.trace.native.matching import allowed_gaps, commit_at, match_records


class Ahead:
    def __init__(self, comparison: Comparison, compiled: CompiledMachine) -> None:
        self._comparison, self._recorder = comparison, Recorder(comparison.machine, compiled)
        self._scout = Scout(comparison)
        shared = memoryview(mmap.mmap(MEMORY_DESCRIPTOR, 2 * BUFFER_BYTES))
        self._foreseen, self._answered = shared[:BUFFER_BYTES], shared[BUFFER_BYTES:].cast("Q")

    def foresee(self, reply: Reply, absent_if_zero: Iterable[str]) -> Reply:
        at, end, words = self._scout.foresee()
        self._foreseen[: len(words)] = words
        return reply._replace(
            foreseen_at=8 * at,
            foreseen_end=8 * end,
            allowed_gaps=allowed_gaps(self._comparison),
            absent_if_zero=sum(1 << commits.FIELDS[name] for name in absent_if_zero),
        )

    def catch_up(self, request: Request, line: int) -> int:
        """Checks the records that the shim has answered, and gives their number. `line` is of the one before."""
        comparison, words = self._comparison, self._recorder.words
        at, end, first = 0, request.answered_bytes // 8, comparison.records
        words[:end] = self._answered[:end]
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
            self._scout.note_answered(request.foreseen_at // 8)
        return comparison.records - first
