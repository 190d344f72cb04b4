"""ASL source texts, and places in them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from ptoref.asl.limits import MAX_FILE_BYTES
from ptoref.files import decode_text, read_bytes

# A position is a source's index above an offset into its text.
OFFSET_BITS = 32


class Source(NamedTuple):
    name: str
    text: str
    replaces: tuple[str, ...] = ()  # names whose earlier declarations give way to those from here on

    @staticmethod
    def read(path: str | PathLike[str]) -> Source:
        text = decode_text(read_bytes(path, MAX_FILE_BYTES), path)
        return Source(str(path), text.replace("\r\n", "\n").replace("\r", "\n"))

    @staticmethod
    def of_constants(name: str, constants: Mapping[str, int]) -> Source:
        """ASL that declares these integers, so that a layout which Python and ASL share is written only once."""
        return Source(name, "".join(f"constant {key} = {value};\n" for key, value in constants.items()))


class Location(NamedTuple):
    file: str
    line: int
    column: int
    text: str  # the whole line

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The line, or the part of a long one that matters, above a caret."""
        start = max(0, self.column - 100)
        shown = "".join(char if char.isprintable() else " " for char in self.text[start : start + 160])
        return f"    {shown.rstrip()}\n    {' ' * (self.column - 1 - start)}^"


def locate(sources: Sequence[Source], pos: int) -> Location:
    index, offset = divmod(pos, 1 << OFFSET_BITS)
    name, text, _ = sources[index]
    start = text.rfind("\n", 0, offset) + 1
    end = text.find("\n", offset)
    return Location(name, text.count("\n", 0, offset) + 1, offset - start + 1, text[start : end if end >= 0 else None])


def with_library(sources: Sequence[Source], config: Mapping[str, str]) -> list[Source]:
    """All that positions can refer to: the standard library, the values of the configs, and then the sources."""
    library = Source("<standard library>", Path(__file__).with_name("stdlib.asl").read_text(encoding="utf-8"))
    return [library, *(Source(f"<config {name}>", config[name]) for name in sorted(config)), *sources]
