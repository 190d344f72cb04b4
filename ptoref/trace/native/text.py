"""The host's side of text.asl."""

import ctypes
from array import array
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from ptoref.asl import Program, Source, translate
from ptoref.asl.native.channel import address_of
from ptoref.asl.numba.native import PEEK, POKE
from ptoref.machine import commits
from ptoref.machine.tlb import only_when_compiled
from ptoref.trace.native.templates import Template

_NATIVES = {"Peek": PEEK, "Poke": POKE}
_PARTS = {name: n for n, name in enumerate(("text", "length", "radix", "field", "next", "other"))}
_PARTS |= {name: n for n, name in enumerate(("writes", "accesses", "shown"), len(_PARTS))}
_MOST_PIECES = 1 << 15
_MOST_FIXED_WORDS = 1 << 17
_BYTES_PER_WORD = 48  # more than a key and a number take

PADDING = bytes(8)
"""It must follow text that is to be read."""


@cache
def program() -> Program:
    constants = {f"Piece_{name}": n for name, n in _PARTS.items()}
    constants |= {"PieceWords": len(_PARTS), "MostPieces": _MOST_PIECES, "MostFixedWords": _MOST_FIXED_WORDS}
    layout = Source("<piece layout>", "".join(f"constant {name} = {value};\n" for name, value in constants.items()))
    return translate([commits.layout_asl(), layout, Source.read(Path(__file__).with_suffix(".asl"))], hosted=_NATIVES)


def compile_all() -> None:
    program().loops(_NATIVES).check(compile=True)


class _Templates:
    def __init__(self, words: Any) -> None:
        """`words` is the buffer of binary records."""
        self._asl = program().instantiate(dict.fromkeys(_NATIVES, only_when_compiled), "numba", natives=_NATIVES)
        self._words, self._records = words, address_of(words)
        self._pieces, self._fixed = self._asl["Pieces"], self._asl["FixedText"]
        self._known: dict[tuple[object, ...], int] = {}  # each piece, by the one before it and its own parts
        self._fixed_words = 0

    def _has_room(self, template: Template) -> bool:
        words = sum(len(text) // 8 + 1 for text in (template.end, *(piece.text for piece in template.pieces)))
        pieces = len(self._known) + len(template.pieces) + 2
        return pieces < _MOST_PIECES and self._fixed_words + words < _MOST_FIXED_WORDS

    def _add(self, template: Template, before: int) -> int:
        """Gives its first piece."""
        chain = []
        for text, radix, field in template.pieces:
            chain.append(before := self._piece(before, text, radix=radix, field=field))
        self._piece(before, template.end, writes=template.writes, accesses=template.accesses, shown=template.shown)
        return chain[0]

    def _piece(self, before: int, text: str, **parts: int) -> int:
        key = (before, text, *parts.items())
        if key not in self._known:
            piece = self._known[key] = len(self._known) + 1
            words = array("Q", text.encode().ljust((len(text) + 7) // 8 * 8, b"\0"))
            self._fixed[self._fixed_words : self._fixed_words + len(words)] = words
            for name, value in (parts | {"text": self._fixed_words, "length": len(text)}).items():
                self._pieces[piece * len(_PARTS) + _PARTS[name]] = value
            self._fixed_words += len(words)
            if before >= 0:
                link = before * len(_PARTS) + _PARTS["next"]
                while self._pieces[link]:
                    link = self._pieces[link] * len(_PARTS) + _PARTS["other"]
                self._pieces[link] = piece
        return self._known[key]


class LineWriter(_Templates):
    def __init__(self, words: Any, template_for: Callable[[int, int], Template]) -> None:
        """`template_for` takes the numbers of listed writes and accesses."""
        super().__init__(words)
        self._template_for, self._write = template_for, self._asl.function("WriteLines")
        self._text = bytearray(commits.CAPACITY * _BYTES_PER_WORD)

    def lines(self, end: int, number: int) -> memoryview:
        """The text of the records up to this word, until the next call. The first has this number."""
        record, last, text = self._records, self._records + 8 * end, address_of(self._text)
        while True:
            record, text, number = self._write(record, last, text, number)
            if record == last:
                return memoryview(self._text)[: text - address_of(self._text)]
            at = (record - self._records) // 8
            writes, accesses = (self._words[at + commits.FIELDS[name]] for name in commits.LISTS)
            shape = 256 * writes + accesses
            template = self._template_for(writes, accesses)
            if not self._has_room(template):
                for table in (self._pieces, self._asl["TemplateOf"]):
                    table.cast("B")[:] = bytes(table.nbytes)
                self._known, self._fixed_words = {}, 0
            self._asl["TemplateOf"][shape] = self._add(template, -1 - shape)


class LineReader(_Templates):
    def learn(self, template: Template) -> bool:
        """Says whether it was new, and there was room."""
        known = len(self._known)
        if self._has_room(template):
            self._add(template, 0)
        return len(self._known) > known

    def read(self, text: bytes, start: int, most_records: int) -> tuple[int, int]:
        """Fills the buffer from the lines at `start`. Gives where it stopped: in the text, and in the buffer."""
        assert text.endswith(b"\n" + PADDING)
        self._text_address = base = ctypes.cast(ctypes.c_char_p(text), ctypes.c_void_p).value or 0
        limit = self._records + 8 * min(most_records * len(commits.FIELDS), commits.CAPACITY - commits.LONGEST_RECORD)
        stop, end = self._asl.function("ReadLines")(base + start, base + len(text) - len(PADDING), self._records, limit)
        return stop - base, (end - self._records) // 8

    def line_of(self, at: int) -> int:
        """Where the line of the record at this word starts, in the text last read."""
        return int(self._words[at + commits.FIELDS["place"]]) - self._text_address
