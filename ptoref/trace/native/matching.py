"""Has compiled code match the usual records for a comparison, and leaves each other record to it."""

import re
from collections.abc import Sequence

import orjson

from ptoref.errors import PtorefError
from ptoref.machine import commits
from ptoref.machine.recorder import Recorder
from ptoref.machine.records import RegisterUse, Step
from ptoref.trace.commit import QUEUES, REGISTERS, Commit, Record
from ptoref.trace.comparison.reference import RECENT
from ptoref.trace.comparison.run import Comparison
from ptoref.trace.comparison.scalars import write_kinds
from ptoref.trace.native.templates import PASSED_OVER, Template, template_of
from ptoref.trace.native.text import PADDING, LineReader
from ptoref.trace.readers.chatter import BadNews
from ptoref.trace.readers.fields import Fields, read_commit
from ptoref.trace.readers.names import COUNTERS, LINX_MODEL
from ptoref.trace.readers.ports import Reader

_TO_REGISTER, _TO_QUEUE = RegisterUse(min(REGISTERS), 0), RegisterUse(min(QUEUES), 0)
_KINDS_OF_GAP = {
    "insn": ("insn",),
    "next_pc": ("next_pc",),
    "direction": ("direction", "memory"),
    "memory": ("memory",),
    "registers": write_kinds(_TO_REGISTER, in_bare_slot=False),
    "queues": write_kinds(_TO_QUEUE, in_bare_slot=False),
    "slot_registers": write_kinds(_TO_REGISTER, in_bare_slot=True),
    "slot_queues": write_kinds(_TO_QUEUE, in_bare_slot=True),
    "frame_writes": write_kinds(_TO_REGISTER, in_bare_slot=False, of_frame=True),
    "slot_frame_writes": write_kinds(_TO_REGISTER, in_bare_slot=True, of_frame=True),
    "frame_accesses": ("frames", "memory"),
}
_MEANINGLESS = ("cycle", "time", "seq", "block_tag", "trap_cause", "traparg0")  # in the usual record, taken in order
_STEADY = ("ptoref", "valid", "type")  # Any other field must be 0 or empty.
_HEX = re.compile("(0x)?[0-9a-fA-F]+")
_LONGEST_SAMPLE = 1 << 13
_FIRST_BATCH = 64


def allowed_gaps(comparison: Comparison) -> int:
    """A mask of those that compiled code may count. The first of each kind needs the full comparison."""
    return sum(1 << bit for bit, gap in enumerate(commits.GAPS) if _KINDS_OF_GAP[gap] in comparison.tally.unshown)


def commit_at(words: Sequence[int], at: int, line: int | None = None) -> Commit:
    """Of the binary record that starts at this word."""
    commit = read_commit(Fields(commits.record_at(words, at), "", 10), line)
    commit.is_bare_slot, commit.is_whole = (
        bool(words[at + commits.FIELDS[name]]) for name in ("is_bare_slot", "is_whole")
    )
    return commit


def match_records(comparison: Comparison, recorder: Recorder, span: range) -> tuple[int, int, Step | None]:
    """Matches the binary records in these words of the recorder's buffer, as far as they plainly do.

    Gives how many did, the word at which the next starts, and the step for that one if it has been run.
    `comparison.take` must then have that step.
    """
    tally = comparison.tally
    allowed = allowed_gaps(comparison)

    def evidence() -> Commit:
        return commit_at(recorder.words, recorder.commit_at)

    stretch, counts = recorder.match(span, comparison.leave_to_caller(evidence), allowed, comparison.volatile_hull)
    comparison.records += counts.pop("repeats")
    for name, count in counts.items():
        if name not in _KINDS_OF_GAP:
            tally.compared[name] += count
        elif count:
            tally.unshown[_KINDS_OF_GAP[name]] += count
    comparison.count_matched(stretch.steps, recorder.recent(RECENT, stretch))
    if stretch.steps and recorder.has_repeated:
        comparison.repeated = comparison.steps
    return stretch.steps, stretch.end, stretch.unusual


class LineMatcher:
    """It learns the layout of a line when it first stops at one."""

    def __init__(self, reader: Reader, comparison: Comparison, recorder: Recorder) -> None:
        self._reader, self._comparison, self._recorder = reader, comparison, recorder
        self._lines = LineReader(recorder.words)
        self._text, self._data = "", b""
        self._batch = _FIRST_BATCH  # It grows while all match, so that few lines are read in vain.

    def match(self, text: str, start: int) -> tuple[int, int, Step | None]:
        """Gives where it stopped, how many lines matched, and the step for the next line if it has been run."""
        if text is not self._text:
            self._text, self._data = text, text.encode() + PADDING
        matched = 0
        while start < len(text) and self._comparison.can_be_left:
            stop, end = self._lines.read(self._data, start, self._batch)
            if not end:
                template = self._template(text[start : text.index("\n", start) + 1])
                if template and self._lines.learn(template):
                    continue
                break
            count, at, step = match_records(self._comparison, self._recorder, range(end))
            matched += count
            if at < end:
                self._batch = max(2 * count, _FIRST_BATCH)
                return self._lines.line_of(at), matched, step
            start, self._batch = stop, min(4 * self._batch, commits.CAPACITY)
        return start, matched, None

    def _template(self, line: str) -> Template | None:
        reader = self._reader
        if len(line) > _LONGEST_SAMPLE or reader.origin != 0 or reader.dialect == LINX_MODEL or line[0] != "{":
            return None
        try:
            record = orjson.loads(line)
            (port,) = reader.ports(0, record)
            own = port.select(0, record)
            commit = own and port.commit(0, own)
        except (ValueError, PtorefError, BadNews):
            return None
        if not own or not commit or commit.interrupt or (commit.length is not None) != self._comparison.has_lengths:
            return None
        fields = self._varying(record, own)
        if fields is None:
            return None
        bare_hex = {*commits.SHOWN_FIELDS, *commits.LISTS} - reader.decimal if reader.radix == 16 else set()
        return template_of(line, record, fields, frozenset({*bare_hex, PASSED_OVER}))

    def _varying(self, record: Record, own: Record) -> dict[str, str] | None:
        """The field for each key whose value may vary. None if the record says something that Python must hear."""
        fields = {}
        for key, value in record.items():
            column = self._reader.names.column(key)
            name = column.field if column else key
            if column and name in (*commits.SHOWN_FIELDS, *commits.LISTS):
                fields[key] = name
            elif name in _MEANINGLESS or not (column or name in COUNTERS):
                fields |= {key: PASSED_OVER} if type(value) is int or _HEX.fullmatch(str(value)) else {}
            elif own.get(name, value) and name not in _STEADY:
                return None
        return fields
