"""Single edits to the ASL: one operator, function or number each."""

import random
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ptoref import paths
from ptoref.asl.syntax.lexer import INTEGER, STRING, tokenize

_PAIRS = "+ -, == !=, < <=, > >=, && ||, AND OR, TRUE FALSE, SInt UInt, SignExtend ZeroExtend, Min Max, LSL LSR"
_SWAPS = {a: b for pair in _PAIRS.split(", ") for a, b in (pair.split(), pair.split()[::-1])}
_SWAPS |= {"XOR": "OR", "*": "+", "ASR": "LSR", "MOD": "DIVRM", "!": " ", "NOT": " "}


@cache
def asl_texts() -> dict[str, str]:
    """The text of each file, by its path within asl/."""
    return {str(path.relative_to(paths.ASL)): path.read_text() for path in sorted(paths.ASL.rglob("*.asl"))}


class Edit(NamedTuple):
    file: str
    offset: int
    old: str
    new: str

    @property
    def folder(self) -> str:
        return str(Path(self.file).parent)

    def applied(self, start: int = 0, stop: int | None = None) -> str:
        """The edited text of the file, or of that part of it."""
        text = asl_texts()[self.file]
        return text[start : self.offset] + self.new + text[self.offset + len(self.old) : stop]

    def __str__(self) -> str:
        text = asl_texts()[self.file]
        number = text.count("\n", 0, self.offset)
        column = self.offset - text.rfind("\n", 0, self.offset) - 1
        line = text.splitlines()[number]
        shown = f"{line[:column]}«{self.old}→{self.new}»{line[column + len(self.old) :]}"
        return f"{self.file}:{number + 1}: {shown.strip()}"


def applied_together(edits: Iterable[Edit]) -> dict[str, str]:
    """The text of each file that has any of the edits."""
    texts: dict[str, str] = {}
    for file, offset, old, new in sorted(edits, reverse=True):
        text = texts.get(file, asl_texts()[file])
        texts[file] = text[:offset] + new + text[offset + len(old) :]
    return texts


def edits_of(file: str) -> Iterator[Edit]:
    """Types, assertions, pragmas and messages are not edited, since no trace shows them."""
    kinds, texts, offsets = tokenize(asl_texts()[file], 0)
    in_type = is_unseen = False
    for at, (kind, text, offset) in enumerate(zip(kinds, texts, offsets, strict=True)):
        in_type = (in_type or (text in ("{", "(") and texts[at - 1] in ("integer", "bits"))) and text not in ("}", ")")
        is_unseen = (is_unseen or kind == STRING or text in ("assert", "pragma")) and text not in (";", "then", "=>")
        if not in_type and not is_unseen and (kind == INTEGER or text in _SWAPS):
            yield Edit(file, offset, text, str(int(text, 0) + 1) if kind == INTEGER else _SWAPS[text])


def drawn_edits(seed: int) -> list[Edit]:
    """All edits, in random order, but with one from each folder at the front."""
    edits = [edit for file in asl_texts() for edit in edits_of(file)]
    random.Random(seed).shuffle(edits)
    by_folder = groupby(sorted(edits, key=lambda edit: edit.folder), lambda edit: edit.folder)
    return list(dict.fromkeys([*(next(group) for _, group in by_folder), *edits]))
