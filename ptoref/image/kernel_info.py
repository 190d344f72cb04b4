"""What the ELF file of a kernel says of its source: each instruction's line, and each array's type."""

import json
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import PurePath
from typing import NamedTuple

SECTION = ".pto.kernel"
_VERSION = 1


class SourceLine(NamedTuple):
    file: str
    line: int
    text: str

    def __str__(self) -> str:
        text = f"{PurePath(self.file).name}:{self.line}: {self.text}".removesuffix(": ")
        return text if text.isprintable() else repr(text)


class ArrayType(NamedTuple):
    dtype: str  # a name in the catalog, or "bool"
    shape: tuple[int, ...]


@dataclass(frozen=True)
class KernelInfo:
    lines: tuple[tuple[int, SourceLine | None], ...] = ()  # Each line lasts until the next one's address.
    arrays: Mapping[str, ArrayType] = field(default_factory=dict)  # by symbol
    feature_map: str | None = None  # for TIMG2COL, as --feature-map takes it

    def line_at(self, address: int) -> SourceLine | None:
        after = bisect_right(self.lines, address, key=itemgetter(0))
        return self.lines[after - 1][1] if after else None

    def to_bytes(self) -> bytes:
        lines = [(at, line and line._replace(file=PurePath(line.file).name)) for at, line in self.lines]
        content = {"version": _VERSION, "lines": lines, "arrays": self.arrays}
        content |= {"feature_map": self.feature_map} if self.feature_map else {}
        return json.dumps(content, separators=(",", ":")).encode()

    @staticmethod
    def from_bytes(data: bytes) -> "KernelInfo":
        """A later version is ignored: the program runs without it."""
        content = json.loads(data)
        if content["version"] != _VERSION:
            return KernelInfo()
        lines = tuple(
            (int(at), SourceLine(str(line[0]), int(line[1]), str(line[2])) if line else None)
            for at, line in content["lines"]
        )
        types = content["arrays"].items()
        arrays = {name: ArrayType(str(dtype), tuple(map(int, shape))) for name, (dtype, shape) in types}
        return KernelInfo(lines, arrays, str(content["feature_map"]) if "feature_map" in content else None)
