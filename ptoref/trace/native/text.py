"""The host's side of text.asl. A writer or a reader keeps its templates, and may serve one machine after another."""

import ctypes
import json
from array import array
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ptoref.asl import Program, Source, translate
from ptoref.asl.native.channel import address_of
from ptoref.asl.numba.native import PEEK, POKE
from ptoref.asl.runtime.support import buffer
from ptoref.machine.compiled import commits
from ptoref.machine.machine import Machine
from ptoref.machine.pe_numbers import PES, members
from ptoref.machine.recorder import Recorder
from ptoref.machine.tlb import only_when_compiled
from ptoref.trace.native.templates import MOST_SLOTS, Retiring, Spelling, Table, Template

_NATIVES = {"Peek": PEEK, "Poke": POKE}
_PART_NAMES = ("text", "length", "spelling", "word", "table", "next", "other", *Retiring._fields)  # of a segment
_PARTS = {name: n for n, name in enumerate(_PART_NAMES)}
_MOST_SEGMENTS = 1 << 15
_MOST_FIXED_WORDS = 1 << 17
_MOST_WORDS_OF_LINE = max(commits.LONGEST_RECORD, MOST_SLOTS * len(commits.FIELDS))
_TYPE_CODES = range(32)
# A key and a number take fewer than 48 bytes of text, and a byte of data takes 2.
_MOST_TEXT = 48 * (commits.CAPACITY + commits.ENTRIES_CAPACITY) + 2 * commits.DATA_CAPACITY

PADDING = bytes(8)
"""It must follow text that is to be read."""

TypeNames = tuple[str, ...]
"""The name of each data type, by its code. A code that is not in use has an empty name."""

_type_names: dict[Program, TypeNames] = {}


def type_names_of(machine: Machine) -> TypeNames:
    if (program := machine.state.program) not in _type_names:
        _type_names[program] = tuple(map(machine.state.call.type_name, _TYPE_CODES))
    return _type_names[program]


@cache
def program() -> Program:
    constants = {f"Segment_{name}": n for name, n in _PARTS.items()}
    constants |= {f"Spelling_{each.name.lower()}": each.value for each in Spelling}
    constants |= {f"Table_{each.name.lower()}": each.value for each in Table}
    constants |= {"SegmentWords": len(_PARTS), "MostSegments": _MOST_SEGMENTS, "MostFixedWords": _MOST_FIXED_WORDS}
    constants["MostSlots"] = MOST_SLOTS
    layout = Source.of_constants("<segment layout>", constants)
    return translate([commits.layout_asl(), layout, Source.read(Path(__file__).with_suffix(".asl"))], hosted=_NATIVES)


def compile_all() -> None:
    program().loops(_NATIVES).check(compile=True)


class _Templates:
    """Holds templates as a tree of segments. The first segments have no text, and are the roots of the tables."""

    def __init__(self, type_names: TypeNames) -> None:
        self._asl = program().instantiate(dict.fromkeys(_NATIVES, only_when_compiled), "numba", natives=_NATIVES)
        self._segments, self._fixed = self._asl["Segments"], self._asl["FixedText"]
        self._type_names = type_names
        self._known: dict[tuple[object, ...], int] = {}  # each segment, by the one before it and its own parts
        self._fixed_words = 0
        self._add_choices()

    def _add_choices(self) -> None:
        """The writer takes the first text that has a value, so the compact spelling of a list comes first."""
        for code, name in enumerate(self._type_names):
            if name:
                self._segment(Table.TYPE_NAMES, json.dumps(name), word=code)
        for comma in (",", ", "):
            for pes in range(1 << len(PES)):
                self._segment(Table.PE_LISTS, json.dumps(members(pes), separators=(comma, ":")), word=pes + 1)

    def _clear(self) -> None:
        self._segments.cast("B")[:] = bytes(self._segments.nbytes)
        self._known, self._fixed_words = {}, 0
        self._add_choices()

    def _has_room(self, templates: Sequence[Template]) -> bool:
        texts = [text for each in templates for text in (each.end, *(segment.text for segment in each.segments))]
        words = sum(len(text) // 8 + 1 for text in texts)
        segments = len(Table) + len(self._known) + len(texts) + sum(len(each.retiring) for each in templates)
        return segments < _MOST_SEGMENTS and self._fixed_words + words + 1 < _MOST_FIXED_WORDS

    def _add(self, template: Template, root: int) -> int:
        """Gives its first segment. Under a negative root, a template belongs to no table and shares no segment."""
        chain = [root]
        for text, spelling, word, table in template.segments:
            chain.append(self._segment(chain[-1], text, spelling=spelling, word=word, table=table))
        chain.append(self._segment(chain[-1], template.end))
        for each in template.retiring:
            chain.append(self._segment(chain[-1], "", **each._asdict()))
        return chain[1]

    def _segment(self, before: int, text: str, **parts: int) -> int:
        key = (before, text, *parts.items())
        if key not in self._known:
            segment = self._known[key] = len(Table) + len(self._known)
            words = array("Q", text.encode("ascii").ljust((len(text) + 7) // 8 * 8, b"\0"))
            self._fixed[self._fixed_words : self._fixed_words + len(words)] = words
            for name, value in (parts | {"text": self._fixed_words, "length": len(text)}).items():
                self._segments[segment * len(_PARTS) + _PARTS[name]] = value
            self._fixed_words += len(words)
            if before >= 0:
                link = before * len(_PARTS) + _PARTS["next"]
                while self._segments[link]:
                    link = self._segments[link] * len(_PARTS) + _PARTS["other"]
                self._segments[link] = segment
        return self._known[key]


class Shape(NamedTuple):
    """What decides the fixed text of a record's line."""

    writes: int  # that are listed
    accesses: int
    wb_valid: int
    mem_valid: int
    has_tiles: int
    has_stores: int

    @classmethod
    def from_number(cls, number: int) -> "Shape":
        """As the ASL's ShapeOf has packed it."""
        return cls(number >> 10, number >> 4 & 63, *(number >> bit & 1 for bit in (3, 2, 1, 0)))


class LineWriter(_Templates):
    def __init__(self, type_names: TypeNames, templates_for: Callable[[Shape], list[Template]]) -> None:
        super().__init__(type_names)
        self._templates_for = templates_for
        self._text = buffer("B", _MOST_TEXT)

    def lines(self, recorder: Recorder, end: int, number: int) -> memoryview:
        """The text of the records up to this word, until the next call. The first has this number."""
        record, text = address_of(recorder.words), address_of(self._text)
        last, blocks = record + 8 * end, (address_of(recorder.entries), address_of(recorder.data))
        while True:
            record, text, number, shape = self._asl.function("WriteLines")(record, last, *blocks, text, number)
            if record == last:
                return self._text[: text - address_of(self._text)]
            self._learn(shape)

    def _learn(self, shape: int) -> None:
        of_line, *of_entries = templates = self._templates_for(Shape.from_number(shape))
        of_shape = self._asl["TemplateOfShape"]
        if not self._has_room(templates):
            self._clear()
            of_shape.cast("B")[:] = bytes(of_shape.nbytes)
        of_shape[shape] = self._add(of_line, -1 - shape)
        for each in of_entries:
            self._add(each, each.table)


class Place(NamedTuple):
    """A retiring slot in the text."""

    lines: int  # between the start of the reading and its line
    offset: int  # of its line
    slot: int = 0


class LineReader(_Templates):
    def make_room(self) -> None:
        """Forgets the templates of earlier traces if they take more than half of the room."""
        if 2 * len(self._known) > _MOST_SEGMENTS or 2 * self._fixed_words > _MOST_FIXED_WORDS:
            self._clear()

    def learn(self, templates: Sequence[Template]) -> bool:
        """Says whether any was new, and there was room."""
        known = len(self._known)
        slots = (each.slot + 1 for template in templates for each in template.retiring)
        self._asl["SlotsInUse"] = max(self._asl["SlotsInUse"], *slots, 1)
        if self._has_room(templates):
            for each in templates:
                self._add(each, each.table)
        return len(self._known) > known

    def read(self, recorder: Recorder, text: bytes, start: int, most_records: int) -> tuple[Place, int]:
        """Fills the recorder's buffers from the lines at `start`. Gives where it stopped in the text and the words."""
        assert text.endswith(b"\n" + PADDING)
        base, first = ctypes.cast(ctypes.c_char_p(text), ctypes.c_void_p).value or 0, address_of(recorder.words)
        limit = first + 8 * min(most_records * len(commits.FIELDS), commits.CAPACITY - _MOST_WORDS_OF_LINE)
        blocks = address_of(recorder.entries), address_of(recorder.data)
        read_lines = self._asl.function("ReadLines")
        lines, stop, end = read_lines(base, start, len(text) - len(PADDING), first, limit, *blocks)
        return Place(lines, stop), (end - first) // 8

    @staticmethod
    def place_of(recorder: Recorder, at: int) -> Place:
        """Of the record that starts at this word, as the ASL's KeepSlot has packed it."""
        word = recorder.words[at + commits.FIELDS["place"]]
        return Place(word >> 34, word >> 4 & (1 << 30) - 1, word & 15)
