"""Makes the template of a line of a trace: its fixed text, and where each of its values goes in a binary record."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import islice
from typing import Any, NamedTuple

from ptoref.machine.compiled.commits import BLOCK_LISTS, FIELDS, LISTS, MOST_LISTED

PASSED_OVER = "place"
"""The field for a number that is not compared."""

MOST_SLOTS = 16  # in a line; text.asl keeps the number of a slot in 4 bits
HEX_ENTRY = re.compile(r"(?P<prefix>0x)?(?P<hex>[0-9a-fA-F]+)")

_DECODER = json.JSONDecoder()
_KEY = re.compile(r'[{,]\s*"([^"\\]*)"\s*:\s*')
_BLANKS = re.compile(r"\s*")
_NUMBER = re.compile(r'(?P<decimal>[0-9]+)|"(?P<prefix>0x)?(?P<hex>[0-9a-fA-F]+)"')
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


class Target(NamedTuple):
    """Where a value of a line goes. The retiring slots are read into as many records, which lie end to end."""

    field: str
    slot: int = 0

    @property
    def word(self) -> int:
        return self.slot * len(FIELDS) + FIELDS[self.field]


class Retiring(NamedTuple):
    """A slot that is not idle, and what its record has beside the values in the line."""

    slot: int = 0
    is_bare_slot: bool = False
    kept: int = 0  # If the slot has no wb_valid, this has a bit for each value of wb_rd that stands for a write.
    shown: int = 0
    writes: int = 0
    accesses: int = 0


class Template(NamedTuple):
    table: Table
    segments: list[Segment]
    end: str
    retiring: Sequence[Retiring] = ()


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


def templates_of(
    line: str, targets: Mapping[str, Target], retiring: Sequence[Retiring] = (), bare_hex: frozenset[str] = frozenset()
) -> list[Template]:
    """The template of the line, and then those of its tiles and stores. There are none unless all is plain.

    The line is a valid JSON object. `targets` has each key whose value varies, and any other value is part of the fixed
    text. The fields in `bare_hex` are hex even without 0x.
    """
    try:
        return _Sample(line, bare_hex).templates(targets, retiring)
    except _NoTemplate:
        return []


def template_of_row(
    line: str, entries: Sequence[tuple[Target | None, range]], retiring: Sequence[Retiring], bare_hex: frozenset[str]
) -> list[Template]:
    """As `templates_of`, for a row of a table. Each entry has its place in the line, and a target if it varies."""
    try:
        return [_Sample(line, bare_hex).row(entries, retiring)]
    except _NoTemplate:
        return []


def _showing(retiring: Retiring, targets: Iterable[Target | None]) -> Retiring:
    fields = {each.field for each in targets if each and each.slot == retiring.slot}
    return retiring._replace(
        shown=sum(1 << FIELDS[each] for each in fields | ({"wb_valid"} if retiring.kept else set()))
    )


class _Sample:
    def __init__(self, line: str, bare_hex: frozenset[str]) -> None:
        self._line, self._bare_hex = line, bare_hex

    def templates(self, targets: Mapping[str, Target], retiring: Sequence[Retiring]) -> list[Template]:
        varying = [(targets[each.key], each) for each in self._members(0) if each.key in targets]
        counts = {target.field: len(_listed(member)) for target, member in varying if target.field in LISTS}
        writes, accesses = (counts.get(name, 0) for name in LISTS)
        _require(max(writes, accesses) <= MOST_LISTED)
        # The entries of those lists follow their record, where a later slot would lie.
        has_entries = any(member.value for target, member in varying if target.field in LISTS)
        _require(not (has_entries and any(target.slot for target, _ in varying)))
        first_words = {"writes": len(FIELDS), "accesses": len(FIELDS) + len(LISTS["writes"]) * writes}

        variables: list[_Variable] = []
        of_entries: list[Template] = []
        for target, member in varying:
            field = target.field
            if field in LISTS:
                variables += self._listed_numbers(member, field, first_words[field])
            elif field in BLOCK_LISTS:
                variables.append(self._entries(member, target))
                of_entries += (self._entry(each, field) for each in islice(self._items(member), _ENTRIES_SAMPLED))
            else:
                variables.append(self._number(member, target.word, field in self._bare_hex))
        whole = self._template(Table.LINES, variables, 0, len(self._line))
        retiring = [_showing(each, targets.values())._replace(writes=writes, accesses=accesses) for each in retiring]
        return [whole._replace(retiring=retiring), *of_entries]

    def row(self, entries: Sequence[tuple[Target | None, range]], retiring: Sequence[Retiring]) -> Template:
        passed_over, variables = Target(PASSED_OVER), []
        in_prefix = _IGNORED.finditer(self._line, 0, entries[0][1].start)
        for target, place in (*((passed_over, range(*word.span())) for word in in_prefix), *entries):
            if target == passed_over and _IGNORED.fullmatch(self._line, place.start, place.stop):
                variables.append(self._padded(place, Spelling.IGNORED, passed_over))
            elif target and target != passed_over:
                _require(target.field not in LISTS and target.field not in BLOCK_LISTS)
                variables.append(self._number_of_row(place, target))
        retiring = [_showing(each, (target for target, _ in entries)) for each in retiring]
        return self._template(Table.LINES, variables, 0, len(self._line))._replace(retiring=retiring)

    def _number_of_row(self, place: range, target: Target) -> _Variable:
        number = HEX_ENTRY.fullmatch(self._line, place.start, place.stop)
        if number and (number["prefix"] or target.field in self._bare_hex):
            return _Variable(*number.span("hex"), Spelling.HEX, target.word)
        _require(bool(_DECIMAL.fullmatch(self._line, place.start, place.stop)))
        return self._padded(place, Spelling.DECIMAL, target)

    def _padded(self, place: range, spelling: Spelling, target: Target) -> _Variable:
        """An entry takes the spaces before it, but for one, which may be all that parts it from the last."""
        start = place.start
        while self._line[max(start - 2, 0) : start] in ("  ", " "):
            start -= 1
        return _Variable(start, place.stop, spelling, target.word)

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

    def _entries(self, member: _Member, target: Target) -> _Variable:
        """All that lies between the brackets of a list, but for the blanks at both ends."""
        _listed(member)
        start = self._past_blanks(member.start + 1)
        end = start + len(self._line[start : member.end - 1].rstrip())
        return _Variable(start, end, Spelling.ENTRIES, target.word, Table[target.field.upper()])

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
