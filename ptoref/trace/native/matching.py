"""Has compiled code match the usual records for a comparison, and leaves each other record to it."""

import re
import threading
from array import array
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import orjson

from ptoref.errors import PtorefError
from ptoref.machine.compiled import commits
from ptoref.machine.recorder import Recorder
from ptoref.machine.records import RegisterUse, Step
from ptoref.trace.commit import QUEUES, REGISTERS, Commit, Record
from ptoref.trace.comparison.reference import RECENT
from ptoref.trace.comparison.run import Comparison
from ptoref.trace.comparison.scalars import write_kinds
from ptoref.trace.native.templates import PASSED_OVER, Template, templates_of
from ptoref.trace.native.text import PADDING, LineReader, TypeNames, type_names_of
from ptoref.trace.readers.fields import Fields, read_commit
from ptoref.trace.readers.messages import SimulatorError
from ptoref.trace.readers.names import COUNTERS, LINX_MODEL, Column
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
    "tiles": ("tiles",),
    "stores": ("stores",),
}
_COMPARED = {
    "writes": "register writes",
    "accesses": "memory accesses",
    "sources": "source values",
    "tiles": "tiles",
    "stored_bytes": "bytes stored from tiles",
}
_VARYING = (*commits.SHOWN_FIELDS, *commits.LISTS, *commits.BLOCK_LISTS, "block_tag")
_MEANINGLESS = ("cycle", "time", "seq", "trap_cause", "traparg0")  # in the usual record, taken in order
_STEADY = ("ptoref", "valid", "type")  # Any other field must be 0 or empty.
_HEX = re.compile("(0x)?[0-9a-fA-F]+")
_FIRST_BATCH = 256  # records


def allowed_gaps(comparison: Comparison) -> int:
    """A mask of those that compiled code may count. The first of each kind needs the full comparison."""
    return sum(1 << bit for bit, gap in enumerate(commits.GAPS) if _KINDS_OF_GAP[gap] in comparison.tally.unshown)


def commit_at(words: Sequence[int], at: int, line: int | None = None) -> Commit:
    """Of the binary record that starts at this word, which has no tiles or stores."""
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

    def evidence() -> Commit:
        return read_commit(Fields(recorder.record_at(recorder.running_record_at), "", 10), None)

    steps_left = comparison.leave_to_caller(evidence)
    recorder.matched_flags[: len(comparison.flags_by_pe)] = array("Q", comparison.flags_by_pe)
    batch, counts = recorder.match(span, steps_left, allowed_gaps(comparison), comparison.volatile_hull)
    comparison.records += counts.shown["repeats"]
    for counter, name in _COMPARED.items():
        comparison.tally.compared[name] += counts.shown[counter]
    for gap, count in counts.gaps.items():
        if count:
            comparison.tally.unshown[_KINDS_OF_GAP[gap]] += count
    comparison.count_matched(batch.steps, recorder.recent(RECENT, batch))
    comparison.flags_by_pe[:] = recorder.matched_flags[: len(comparison.flags_by_pe)]
    if batch.steps and recorder.has_repeated:
        comparison.repeated = comparison.steps
    if batch.error:
        raise batch.error
    return batch.steps, batch.end, batch.unusual


class _Conventions(NamedTuple):
    """All that decides what a line means. Checks with the same conventions can use the same templates."""

    columns: frozenset[tuple[str, Column | None]]
    bare_hex: frozenset[str]
    has_lengths: bool
    type_names: TypeNames


@lru_cache(8)
def _line_reader(_thread: int, conventions: _Conventions) -> LineReader:
    return LineReader(conventions.type_names)


class LineMatcher:
    """It learns the layout of a line when it first stops at one."""

    def __init__(self, reader: Reader, comparison: Comparison, recorder: Recorder) -> None:
        """The comparison must have had a commit, so that the reader knows the trace's dialect."""
        assert comparison.has_lengths is not None and reader.origin is not None
        self._reader, self._comparison, self._recorder = reader, comparison, recorder
        bare_hex = commits.FIELDS.keys() - reader.decimal if reader.radix == 16 else set()
        self._conventions = _Conventions(
            frozenset(reader.names.mapped.items()),
            frozenset({*bare_hex, PASSED_OVER, "block_tag"}),
            comparison.has_lengths,
            type_names_of(comparison.machine),
        )
        self._lines = _line_reader(threading.get_ident(), self._conventions)
        self._lines.make_room()
        self._text, self._data = "", b""
        self._most_records = _FIRST_BATCH  # It grows while all match, so that few lines are read in vain.

    @staticmethod
    def can_read(reader: Reader) -> bool:
        """Templates cannot follow linx-model's dialect, in which some fields have other meanings."""
        return reader.origin == 0 and reader.dialect != LINX_MODEL

    def match(self, text: str, start: int) -> tuple[int, int, Step | None]:
        """Gives where it stopped, how many lines matched, and the step for the next line if it has been run."""
        if text is not self._text:
            self._text, self._data = text, text.encode() + PADDING
        recorder, matched = self._recorder, 0
        while start < len(text) and self._comparison.can_be_left:
            stop, end = self._read(text, start)
            if not end:
                break
            count, at, step = match_records(self._comparison, recorder, range(end))
            matched += count
            if at < end:
                self._most_records = max(2 * count, _FIRST_BATCH)
                return recorder.words[at + commits.FIELDS["place"]], matched, step
            start, self._most_records = stop, min(4 * self._most_records, commits.CAPACITY)
        return start, matched, None

    def _read(self, text: str, start: int) -> tuple[int, int]:
        """As `LineReader.read`, but it first learns the layout of the line at `start` if that is new."""
        read = partial(self._lines.read, self._recorder, self._data, start, self._most_records)
        stop, end = read()
        if not end and self._lines.learn(self._templates(text[start : text.index("\n", start) + 1])):
            return read()
        return stop, end

    def _templates(self, line: str) -> list[Template]:
        if line[0] != "{":
            return []
        try:
            record = orjson.loads(line)
            (port,) = self._reader.ports(0, record)
            own = port.select(0, record)
            commit = own and port.commit(0, own)
        except (ValueError, PtorefError, SimulatorError):
            return []
        if not own or not commit or commit.interrupt or (commit.length is not None) != self._conventions.has_lengths:
            return []
        fields = self._varying(record, own)
        return [] if fields is None else templates_of(line, fields, self._conventions.bare_hex)

    def _varying(self, record: Record, own: Record) -> dict[str, str] | None:
        """The field for each key whose value may vary. None if the record says something that Python must hear."""
        fields: dict[str, str] = {}
        for key, value in record.items():
            column = self._reader.names.column(key)
            name = column.field if column else key
            if column and name in _VARYING:
                fields |= {} if value is None else {key: name}
            elif name in _MEANINGLESS or not (column or name in COUNTERS):
                fields |= {key: PASSED_OVER} if type(value) is int or _HEX.fullmatch(str(value)) else {}
            elif own.get(name, value) and name not in _STEADY:
                return None
        return fields
