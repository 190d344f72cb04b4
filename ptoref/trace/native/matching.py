"""Has compiled code match the usual lines of a trace, and leaves each other line to Python."""

from bisect import bisect_left
from itertools import accumulate, pairwise
from typing import NamedTuple

from ptoref.machine.compiled import commits
from ptoref.machine.recorder import Recorder
from ptoref.machine.records import Step
from ptoref.trace.comparison.binary import match_records
from ptoref.trace.comparison.run import Comparison
from ptoref.trace.comparison.window import Window
from ptoref.trace.native.handover import WORTHWHILE
from ptoref.trace.native.reading import RecordReader
from ptoref.trace.native.text import Place

_FIRST_BATCH = 256  # records
_PC, _SEQ, _IS_WHOLE = (commits.FIELDS[name] for name in ("pc", "seq", "is_whole"))


class Matched(NamedTuple):
    stop: Place  # the first slot that is left to Python
    step: Step | None = None  # that of this slot, if it has been run


class Matcher:
    """For commits that come in order."""

    def __init__(self, reader: RecordReader, comparison: Comparison, window: Window, recorder: Recorder) -> None:
        self.reader, self._comparison, self._window, self._recorder = reader, comparison, window, recorder
        self._most_records = _FIRST_BATCH  # It grows while all match, so that few lines are read in vain.

    def match(self, text: str, start: int, lines_before: int) -> Matched:
        lines = 0
        while start < len(text) and self._may_read():
            stop, end = self.reader.read(text, start, self._most_records)
            if not stop.lines:
                break
            at, step = self._match_batch(end, lines_before + lines + 1) if end else (0, None)
            if at < end:
                self._most_records = max(2 * at // len(commits.FIELDS), _FIRST_BATCH)
                stop = self.reader.place_of(at)
                return Matched(stop._replace(lines=lines + stop.lines), step)
            lines, start = lines + stop.lines, stop.offset
            self._most_records = min(4 * self._most_records, commits.CAPACITY)
        return Matched(Place(lines, start))

    def _may_read(self) -> bool:
        return self._comparison.can_be_left

    def _match_batch(self, end: int, first_line: int) -> tuple[int, Step | None]:
        """Gives the word of the first record that is left to Python, and its step if that has been run."""
        return self._match_run(range(end), first_line)

    def _match_run(self, words: range, first_line: int) -> tuple[int, Step | None]:
        count, at, step = match_records(self._comparison, self._recorder, words)
        if count:
            self._comparison.line = first_line + self.reader.place_of(self._recorder.matched_at).lines
        return at, step


class ReorderingMatcher(Matcher):
    """Sorts each batch by seq. Python reads any record that does not match, or is still early when the batch ends."""

    def _may_read(self) -> bool:
        return self._window.is_idle

    def _match_batch(self, end: int, first_line: int) -> tuple[int, Step | None]:
        seqs, starts = self._sort(end)
        gaps = [n for n, (before, after) in enumerate(pairwise(seqs), 1) if after != before + 1] + [len(seqs)]
        window, comparison, n, next_try = self._window, self._comparison, 0, 0
        while n < len(seqs):
            run_end, step = gaps[bisect_left(gaps, n + 1)], None
            is_due = seqs[n] == window.next_seq and window.is_idle and comparison.can_be_left
            if is_due and n >= next_try and run_end - n >= WORTHWHILE:
                at, step = self._match_run(range(starts[n], starts[run_end]), first_line)
                count = bisect_left(starts, at) - n
                n, next_try = n + count, n + WORTHWHILE
                window.pass_over(count)
                if n == run_end:
                    continue
            commit = self.reader.commit_at(starts[n], first_line)
            if commit and step:
                comparison.line = commit.line
                comparison.take(commit, comparison.adopt(step))
                window.pass_over(1)
            elif commit:
                window.take(commit)
            n += 1
        return starts[-1], None

    def _sort(self, end: int) -> tuple[list[int], list[int]]:
        """Sorts the records up to the first that the window would refuse. Gives their seqs and their edges."""
        words, has_room, at = self._recorder.words, self._window.has_room_for, 0
        as_read, records = words[:end].tobytes(), dict[int, bytes]()
        while at < end and has_room(seq := words[at + _SEQ]) and seq not in records:
            start, at = at, at + commits.record_words(words, at)
            records[seq] = as_read[8 * start : 8 * at]
        seqs = sorted(records)
        words[:at].cast("B")[:] = b"".join(map(records.__getitem__, seqs))
        starts = [0, *accumulate(len(records[seq]) // 8 for seq in seqs)]
        # The reader has judged by the next line whether an instruction has a further row.
        for n, seq in enumerate(seqs):
            words[starts[n] + _IS_WHOLE] = seq + 1 in records and words[starts[n + 1] + _PC] != words[starts[n] + _PC]
        return seqs, starts
