"""Has compiled code read and match the usual lines of a trace, and leaves each other line to Python."""

import re
import threading
from functools import lru_cache, partial
from typing import NamedTuple

import orjson

from ptoref.errors import PtorefError
from ptoref.machine.compiled import commits
from ptoref.machine.recorder import Recorder
from ptoref.machine.records import Step
from ptoref.trace.commit import KEPT, Record
from ptoref.trace.comparison.binary import match_records
from ptoref.trace.comparison.run import Comparison
from ptoref.trace.native.templates import PASSED_OVER, Template, template_of_row, templates_of
from ptoref.trace.native.text import PADDING, LineReader, TypeNames, type_names_of
from ptoref.trace.readers.messages import SimulatorError
from ptoref.trace.readers.names import COUNTERS, LINX_MODEL, Column
from ptoref.trace.readers.ports import Reader
from ptoref.trace.readers.table import Table

_VARYING = (*commits.SHOWN_FIELDS, *commits.LISTS, *commits.BLOCK_LISTS, "block_tag")
_MEANINGLESS = ("cycle", "time", "seq", "trap_cause", "traparg0")  # in the usual record, taken in order
_STEADY = ("ptoref", "valid", "type")  # Any other field must be 0 or empty.
_HEX = re.compile("(0x)?[0-9a-fA-F]+")
# A simulator with four states shows x in these while their flag is clear. The matcher needs each if its flag is set.
_MAY_BE_UNKNOWN = ("wb_rd", "wb_data", "mem_addr", "mem_size", "mem_wdata", "mem_rdata")
_UNKNOWN = re.compile("(0x)?[xzXZ]+")
_FIRST_BATCH = 256  # records


class _Conventions(NamedTuple):
    """All that decides what a line means. Checks with the same conventions can use the same templates."""

    columns: frozenset[tuple[str, Column | None]]
    bare_hex: frozenset[str]
    has_lengths: bool
    type_names: TypeNames
    table: tuple[str | None, ...]  # its separator and its header


@lru_cache(8)
def _line_reader(_thread: int, conventions: _Conventions) -> LineReader:
    return LineReader(conventions.type_names)


class LineMatcher:
    """It learns the layout of a line when it first stops at one."""

    def __init__(self, reader: Reader, comparison: Comparison, recorder: Recorder, table: Table | None) -> None:
        """The comparison must have had a commit, so that the reader knows the trace's dialect."""
        assert comparison.has_lengths is not None and reader.origin is not None
        self._reader, self._comparison, self._recorder = reader, comparison, recorder
        self.table = table
        bare_hex = commits.FIELDS.keys() - reader.decimal if reader.radix == 16 else set()
        self._conventions = _Conventions(
            frozenset(reader.names.mapped.items()),
            frozenset({*bare_hex, PASSED_OVER, "block_tag"}),
            comparison.has_lengths,
            type_names_of(comparison.machine),
            (table.separator, *table.header) if table else (),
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
        table, bare_hex = self.table, self._conventions.bare_hex
        if (line[0] == "{") == bool(table) or "\0" in line:
            return []
        try:
            record = (table.row(line, "") or {}) if table else orjson.loads(line)
            (port,) = self._reader.ports(0, record)
            own = port.select(0, record)
            commit = own and port.commit(0, own)
        except (ValueError, PtorefError, SimulatorError):
            return []
        if not own or not commit or commit.interrupt or (commit.length is not None) != self._conventions.has_lengths:
            return []
        if (fields := self._varying(record, own)) is None:
            return []
        if not table:
            return templates_of(line, fields, bare_hex)
        if not (places := table.places(line)):
            return []
        kept = sum(1 << destination for destination in KEPT) * port.infers_write
        return template_of_row(line, list(zip(map(fields.get, table.header), places, strict=True)), bare_hex, kept)

    def _varying(self, record: Record, own: Record) -> dict[str, str] | None:
        """The field for each key whose value may vary. None if the record says something that Python must hear."""
        fields: dict[str, str] = {}
        for key, value in record.items():
            column = self._reader.names.column(key)
            name = column.field if column else key
            if column and name in _VARYING:
                is_unknown = name in _MAY_BE_UNKNOWN and _UNKNOWN.fullmatch(str(value))
                fields |= {} if value is None or is_unknown else {key: name}
            elif name in _MEANINGLESS or not (column or name in COUNTERS):
                may_vary = self.table or type(value) is int or _HEX.fullmatch(str(value))
                fields |= {key: PASSED_OVER} if may_vary else {}
            elif own.get(name, value) and name not in _STEADY:
                return None
        return fields
