"""Has compiled code read and match the usual lines of a trace, and leaves each other line to Python."""

import re
import threading
from collections.abc import Sequence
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
from ptoref.trace.native.templates import (
    HEX_ENTRY,
    MOST_SLOTS,
    PASSED_OVER,
    Retiring,
    Target,
    Template,
    template_of_row,
    templates_of,
)
from ptoref.trace.native.text import PADDING, LineReader, Place, TypeNames, type_names_of
from ptoref.trace.readers.messages import SimulatorError
from ptoref.trace.readers.names import COUNTERS, LINX_MODEL, Column
from ptoref.trace.readers.ports import Port, Reader
from ptoref.trace.readers.table import Table

_VARYING = (*commits.SHOWN_FIELDS, *commits.LISTS, *commits.BLOCK_LISTS, "block_tag")
_MEANINGLESS = ("cycle", "time", "seq", "trap_cause", "traparg0")  # in the usual record, taken in order
_STEADY = ("ptoref", "valid", "type")  # Any other field must be 0 or empty.
# A simulator with four states shows x in these while their flag is clear. The matcher needs each if its flag is set.
_MAY_BE_UNKNOWN = ("wb_rd", "wb_data", "mem_addr", "mem_size", "mem_wdata", "mem_rdata")
_UNKNOWN = re.compile("(0x)?[xzXZ]+")
_FIRST_BATCH = 256  # records
_KEPT_MASK = sum(1 << destination for destination in KEPT)


class Matched(NamedTuple):
    stop: Place  # the first slot that is left to Python
    step: Step | None  # that of this slot, if it has been run
    last_commit: int | None  # how many lines come before that of the last commit that has matched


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

    def match(self, text: str, start: int) -> Matched:
        if text is not self._text:
            self._text, self._data = text, text.encode() + PADDING
        recorder, lines, last_commit = self._recorder, 0, None
        while start < len(text) and self._comparison.can_be_left:
            stop, end = self._read(text, start)
            if not stop.lines:
                break
            count, at, step = match_records(self._comparison, recorder, range(end)) if end else (0, 0, None)
            if count:
                last_commit = lines + self._lines.place_of(recorder, recorder.matched_at).lines
            if at < end:
                self._most_records = max(2 * count, _FIRST_BATCH)
                stop = self._lines.place_of(recorder, at)
                return Matched(stop._replace(lines=lines + stop.lines), step, last_commit)
            lines, start = lines + stop.lines, stop.offset
            self._most_records = min(4 * self._most_records, commits.CAPACITY)
        return Matched(Place(lines, start), None, last_commit)

    def _read(self, text: str, start: int) -> tuple[Place, int]:
        """As `LineReader.read`, but it first learns the layout of the line at `start` if that is new."""
        read = partial(self._lines.read, self._recorder, self._data, start, self._most_records)
        stop, end = read()
        if not stop.lines and self._lines.learn(self._templates(text[start : text.index("\n", start) + 1])):
            return read()
        return stop, end

    def _templates(self, line: str) -> list[Template]:
        table, bare_hex = self.table, self._conventions.bare_hex
        if (line[0] == "{") == bool(table) or "\0" in line:
            return []
        try:
            record = (table.row(line, "") or {}) if table else orjson.loads(line)
            ports = self._reader.ports(0, record)
            selected = [port.select(0, record) for port in ports]
            if not 0 < len(ports) <= MOST_SLOTS or not all(map(self._is_usual, ports, selected)):
                return []
        except (ValueError, PtorefError, SimulatorError):
            return []
        targets = self._targets(record, ports, selected)
        retiring = [
            Retiring(slot, port.is_bare_slot, _KEPT_MASK * port.infers_write)
            for slot, port in enumerate(ports)
            if selected[slot] is not None
        ]
        if targets is None:
            return []
        if not table:
            return templates_of(line, targets, retiring, bare_hex)
        # Without a number for its first pc, a line is a row or a message according to its other entries.
        if not (places := table.places(line)) or not table.has_pc(record):
            return []
        return template_of_row(line, list(zip(map(targets.get, table.header), places, strict=True)), retiring, bare_hex)

    def _is_usual(self, port: Port, own: Record | None) -> bool:
        """Whether the slot is idle, or has a commit that compiled code may match."""
        if own is None:
            return True
        commit = port.commit(0, own)
        return bool(commit and not commit.interrupt and (commit.length is not None) == self._conventions.has_lengths)

    def _targets(
        self, record: Record, ports: Sequence[Port], selected: Sequence[Record | None]
    ) -> dict[str, Target] | None:
        """Those of the keys whose values may vary. None if the record says something that Python must hear."""
        ours = {key: Target(field, slot) for slot, port in enumerate(ports) for field, key in port.names.items()}
        targets: dict[str, Target] = {}
        for key, value in record.items():
            name, slot = ours.get(key, (key, 0))
            own = selected[slot]
            if key in ours and name in _VARYING:
                is_unknown = (own is None or name in _MAY_BE_UNKNOWN) and _UNKNOWN.fullmatch(str(value))
                targets |= {} if value is None or is_unknown else {key: ours[key]}
            elif name in _MEANINGLESS or not (key in ours or name in COUNTERS):
                may_vary = self.table or type(value) is int or HEX_ENTRY.fullmatch(str(value))
                is_empty_field = key in ours and value is None  # With a value, its slot might not be idle.
                targets |= {key: Target(PASSED_OVER)} if may_vary and not is_empty_field else {}
            elif own is not None and own.get(name, value) and name not in _STEADY:
                return None
        return targets
