"""Turns the usual lines of a trace into binary records, by templates that it makes from the first of each layout."""

import re
import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import orjson

from ptoref.errors import PtorefError
from ptoref.machine.compiled import commits
from ptoref.machine.recorder import Recorder
from ptoref.trace.commit import KEPT, Commit, Record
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
_KEPT_MASK = sum(1 << destination for destination in KEPT)


class _Conventions(NamedTuple):
    """All that decides what a line means. Checks with the same conventions can use the same templates."""

    columns: frozenset[tuple[str, Column | None]]
    bare_hex: frozenset[str]
    has_lengths: bool
    needs_seq: bool
    type_names: TypeNames
    table: tuple[str | None, ...]  # its separator and its header


@lru_cache(8)
def _line_reader(_thread: int, conventions: _Conventions) -> LineReader:
    return LineReader(conventions.type_names)


class RecordReader:
    def __init__(self, reader: Reader, comparison: Comparison, recorder: Recorder, table: Table | None) -> None:
        """The comparison must have had a commit, so that the reader knows the trace's dialect."""
        assert comparison.has_lengths is not None and reader.origin is not None
        self._reader, self._recorder = reader, recorder
        self.table = table
        bare_hex = commits.FIELDS.keys() - reader.decimal if reader.radix == 16 else set()
        self._conventions = _Conventions(
            frozenset(reader.names.mapped.items()),
            frozenset({*bare_hex, PASSED_OVER, "block_tag"}),
            comparison.has_lengths,
            reader.needs_seq,
            type_names_of(comparison.machine),
            (table.separator, *table.header) if table else (),
        )
        self._lines = _line_reader(threading.get_ident(), self._conventions)
        self._lines.make_room()
        self._text, self._data = "", b""

    @staticmethod
    def can_read(reader: Reader) -> bool:
        """Templates cannot follow linx-model's dialect, in which some fields have other meanings."""
        return reader.origin == 0 and reader.dialect != LINX_MODEL

    def read(self, text: str, start: int, most_records: int) -> tuple[Place, int]:
        """As `LineReader.read`, but it first learns the layout of the line at `start` if that is new."""
        if text is not self._text:
            self._text, self._data = text, text.encode() + PADDING
        read = partial(self._lines.read, self._recorder, self._data, start, most_records)
        stop, end = read()
        if not stop.lines and self._lines.learn(self._templates(self._line_at(start))):
            return read()
        return stop, end

    def place_of(self, at: int) -> Place:
        """Of the record that starts at this word."""
        return self._lines.place_of(self._recorder, at)

    def commit_at(self, at: int, first_line: int) -> Commit | None:
        """Has Python read the slot that gave the record at this word. `first_line` is where the reading started."""
        lines, offset, slot = self.place_of(at)
        number, record = first_line + lines, self._record_of(self._line_at(offset))
        port = self._reader.ports(number, record)[slot]
        own = port.select(number, record)
        return port.commit(number, own) if own else None

    def _line_at(self, offset: int) -> str:
        return self._text[offset : self._text.index("\n", offset) + 1]

    def _record_of(self, line: str) -> Record:
        record: Record = (self.table.row(line, "") or {}) if self.table else orjson.loads(line)
        return record

    def _templates(self, line: str) -> list[Template]:
        table, bare_hex = self.table, self._conventions.bare_hex
        if (line[0] == "{") == bool(table) or "\0" in line:
            return []
        try:
            record = self._record_of(line)
            ports = self._reader.ports(0, record)
            selected = [port.select(0, record) for port in ports]
            if not 0 < len(ports) <= MOST_SLOTS or not all(map(self._is_usual, ports, selected)):
                return []
        except (ValueError, PtorefError, SimulatorError):
            return []
        if (targets := self._targets(record, ports, selected)) is None:
            return []
        retiring = [
            Retiring(slot, port.is_bare_slot, _KEPT_MASK * port.infers_write)
            for slot, port in enumerate(ports)
            if selected[slot] is not None
        ]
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
            if key in ours and (name in _VARYING or (name == "seq" and self._reader.needs_seq)):
                is_unknown = (own is None or name in _MAY_BE_UNKNOWN) and _UNKNOWN.fullmatch(str(value))
                targets |= {} if value is None or is_unknown else {key: ours[key]}
            elif name in _MEANINGLESS or not (key in ours or name in COUNTERS):
                may_vary = self.table or type(value) is int or HEX_ENTRY.fullmatch(str(value))
                is_empty_field = key in ours and value is None  # With a value, its slot might not be idle.
                targets |= {key: Target(PASSED_OVER)} if may_vary and not is_empty_field else {}
            elif own is not None and own.get(name, value) and name not in _STEADY:
                return None
        return targets
