"""Makes the template of a line of a trace: its fixed text, and where each of its values goes in a binary record."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import islice
from typing import Any, NamedTuple

from ptoref.machine.compiled.commits import BLOCK_LISTS, FIELDS, LISTS, MOST_LISTED

PASSED_OVER = "place"
"""The field for a number that is not compared."""

_DECODER = json.JSONDecoder()
_KEY = re.compile(r'[{,]\s*"([^"\\]*)"\s*:\s*')
_BLANKS = re.compile(r"\s*")
_NUMBER = re.compile(r'(?P<decimal>[0-9]+)|"(?P<prefix>0x)?(?P<hex>[0-9a-fA-F]+)"')
_ENTRY_OF_ROW = re.compile(r"(?P<prefix>0x)?(?P<hex>[0-9a-fA-F]+)")
_DECIMAL = re.compile("0|[1-9][0-9]*")
_IGNORED = re.compile(r"[0-9A-Za-z_.:+-]+")  # as in text.asl
_ENTRIES_SAMPLED = 4  # of a list of tiles or of stores; the others are likely to have the same layout
_MOST_FIXED_TEXT = 1 << 13


class Spelling(IntEnum):
    """How a value stands in the text."""

    NONE = 0  # The template ends here.
    DECIMAL = 1
    HEX = 2
    BYTES = 3  # two hex digits for each
    CHOICE = 4  # one of a table of texts
    ENTRIES = 5  # objects with commas between them, which have templates of their own
    IGNORED = 6  # a time stamp or the like in a table, after any spaces


class Table(IntEnum):
    """A set of templates, or of texts to choose from."""

    LINES = 0
    TILES = 1
    STORES = 2
    TYPE_NAMES = 3
    PE_LISTS = 4


class Segment(NamedTuple):
    """Some fixed text, and the value that follows it."""

    text: str
    spelling: Spelling
    word: int  # of the record or the entry, which takes the value
    table: Table = Table.LINES  # for a choice, or for entries


class Template(NamedTuple):
    table: Table
    segments: list[Segment]
    end: str
    writes: int = 0
    accesses: int = 0
    shown: int = 0
    kept: int = 0  # If the line has no wb_valid, this has a bit for each value of wb_rd that stands for a write.


class _NoTemplate(Exception):
    """The line has something that only Python can read."""


class _Member(NamedTuple):
    """A value in the line, with its key if it is in an object."""

    key: str
    value: Any
    start: int
    end: int


class _Variable(NamedTuple):
    """A part of the line that differs from record to record."""

    start: int
    end: int
    spelling: Spelling
    word: int
    table: Table = Table.LINES


def templates_of(line: str, fields: Mapping[str, str], bare_hex: frozenset[str] = frozenset()) -> list[Template]:
    """The template of the line, and then those of its tiles and stores. There are none unless all is plain.

    The line is a valid JSON object. `fields` has the field for each key whose value varies, and any other value is
    part of the fixed text. The fields in `bare_hex` are hex even without 0x.
    """
    try:
        return _Sample(line, bare_hex).templates(fields)
    except _NoTemplate:
        return []


def template_of_row(
    line: str, entries: Sequence[tuple[str | None, range]], bare_hex: frozenset[str], kept: int
) -> list[Template]:
    """As `templates_of`, for a row of a table. Each entry has its place in the line, and its field if it varies."""
    try:
        return [_Sample(line, bare_hex).row(entries, kept)]
    except _NoTemplate:
        return []


class _Sample:
    def __init__(self, line: str, bare_hex: frozenset[str]) -> None:
        self._line, self._bare_hex = line, bare_hex

    def templates(self, fields: Mapping[str, str]) -> list[Template]:
        members = {fields[each.key]: each for each in self._members(0) if fields.get(each.key) in LISTS}
        writes, accesses = (len(_listed(members[name])) if name in members else 0 for name in LISTS)
        _require(max(writes, accesses) <= MOST_LISTED)
        first_words = {"writes": len(FIELDS), "accesses": len(FIELDS) + len(LISTS["writes"]) * writes}

        variables: list[_Variable] = []
        of_entries: list[Template] = []
        shown = 0
        for member in self._members(0):
            if not (field := fields.get(member.key)):
                continue
            shown |= 1 << FIELDS[field]
            if field in LISTS:
                variables += self._listed_numbers(member, field, first_words[field])
            elif field in BLOCK_LISTS:
                variables.append(self._entries(member, field))
                of_entries += (self._entry(each, field) for each in islice(self._items(member), _ENTRIES_SAMPLED))
            else:
                variables.append(self._number(member, FIELDS[field], field in self._bare_hex))
        whole = self._template(Table.LINES, variables, 0, len(self._line))
        return [whole._replace(writes=writes, accesses=accesses, shown=shown), *of_entries]

    def row(self, entries: Sequence[tuple[str | None, range]], kept: int) -> Template:
        in_prefix = _IGNORED.finditer(self._line, 0, entries[0][1].start)
        variables, shown = [], bool(kept) << FIELDS["wb_valid"]
        for field, place in (*((PASSED_OVER, range(*word.span())) for word in in_prefix), *entries):
            if field == PASSED_OVER and _IGNORED.fullmatch(self._line, place.start, place.stop):
                variables.append(self._padded(place, Spelling.IGNORED, field))
            elif field and field != PASSED_OVER:
                _require(field not in LISTS and field not in BLOCK_LISTS)
                shown |= 1 << FIELDS[field]
                variables.append(self._number_of_row(place, field))
        return self._template(Table.LINES, variables, 0, len(self._line))._replace(shown=shown, kept=kept)

    def _number_of_row(self, place: range, field: str) -> _Variable:
        number = _ENTRY_OF_ROW.fullmatch(self._line, place.start, place.stop)
        if number and (number["prefix"] or field in self._bare_hex):
            return _Variable(*number.span("hex"), Spelling.HEX, FIELDS[field])
        _require(bool(_DECIMAL.fullmatch(self._line, place.start, place.stop)))
        return self._padded(place, Spelling.DECIMAL, field)

    def _padded(self, place: range, spelling: Spelling, field: str) -> _Variable:
        """An entry takes the spaces before it, but for one, which may be all that parts it from the last."""
        start = place.start
        while self._line[max(start - 2, 0) : start] in ("  ", " "):
            start -= 1
        return _Variable(start, place.stop, spelling, FIELDS[field])

    def _members(self, start: int) -> list[_Member]:
        """Those of the object that starts here. No key may have an escape, or come twice."""
        members = []
        while key := _KEY.match(self._line, start):
            value, end = _DECODER.raw_decode(self._line, key.end())
            members.append(_Member(key[1], value, key.end(), end))
            start = self._past_blanks(end)
        _require(self._line[start] == "}" and len({each.key for each in members}) == len(members))
        return members

    def _items(self, member: _Member) -> Iterator[_Member]:
        """The objects in a list."""
        end = member.start
        for value in _listed(member):
            _require(isinstance(value, dict))
            start = self._past_blanks(self._past_blanks(end) + 1)
            _, end = _DECODER.raw_decode(self._line, start)
            yield _Member("", value, start, end)

    def _past_blanks(self, start: int) -> int:
        blanks = _BLANKS.match(self._line, start)
        assert blanks
        return blanks.end()

    def _number(self, member: _Member, word: int, is_bare_hex: bool) -> _Variable:
        """The spaces before a decimal number belong to it, because Verilog's %d pads with them."""
        number = _NUMBER.fullmatch(self._line, member.start, member.end)
        if number and number["decimal"]:
            start = member.start
            while self._line[start - 1] == " ":
                start -= 1
            return _Variable(start, member.end, Spelling.DECIMAL, word)
        if number and (number["prefix"] or is_bare_hex):
            return _Variable(*number.span("hex"), Spelling.HEX, word)
        raise _NoTemplate

    def _listed_numbers(self, member: _Member, field: str, first_word: int) -> Iterator[_Variable]:
        keys = LISTS[field]
        for n, item in enumerate(self._items(member)):
            _require(item.value.keys() == set(keys))
            for each in self._members(item.start):
                yield self._number(each, first_word + n * len(keys) + keys.index(each.key), field in self._bare_hex)

    def _entries(self, member: _Member, field: str) -> _Variable:
        """All that lies between the brackets of a list, but for the blanks at both ends."""
        _listed(member)
        start = self._past_blanks(member.start + 1)
        end = start + len(self._line[start : member.end - 1].rstrip())
        return _Variable(start, end, Spelling.ENTRIES, FIELDS[field], Table[field.upper()])

    def _entry(self, item: _Member, field: str) -> Template:
        keys = BLOCK_LISTS[field]
        _require(set(keys) - {"pes"} <= item.value.keys() <= set(keys))
        variables = [self._in_entry(each, field, keys.index(each.key)) for each in self._members(item.start)]
        return self._template(Table[field.upper()], variables, item.start, item.end)

    def _in_entry(self, member: _Member, field: str, word: int) -> _Variable:
        key, value, start, end = member
        if key == "data":
            _require(isinstance(value, str))
            return _Variable(start + 1, end - 1, Spelling.BYTES, word)
        if key == "pes":
            return _Variable(start, end, Spelling.CHOICE, word, Table.PE_LISTS)
        if key == "dtype" and isinstance(value, str) and not value.startswith("0x"):
            return _Variable(start, end, Spelling.CHOICE, word, Table.TYPE_NAMES)
        return self._number(member, word, field in self._bare_hex)

    def _template(self, table: Table, variables: list[_Variable], start: int, end: int) -> Template:
        _require(end - start - sum(each.end - each.start for each in variables) <= _MOST_FIXED_TEXT)
        segments = []
        for each in variables:
            segments.append(Segment(self._line[start : each.start], each.spelling, each.word, each.table))
            start = each.end
        return Template(table, segments, self._line[start:end])


def _listed(member: _Member) -> list[Any]:
    if not isinstance(member.value, list):
        raise _NoTemplate
    return member.value


def _require(condition: bool) -> None:
    if not condition:
        raise _NoTemplate
