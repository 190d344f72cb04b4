"""Keeps the ASL of a stored extension working, where ptoref's own has moved on since it was written."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from ptoref.extension.model import Extension
from ptoref.extension.outline import declared_names, global_names, headings, renamed, without_comments

_HERE = Path(__file__).parent
RETIRED, VERSION1_PROCEDURES = _HERE / "retired.asl", _HERE / "version1.asl"

_CELL = re.compile(r"\bCells\[\[\s*(\w+)\.base\s*\+\s*((?:[^][]|\[[^][]*\])*)\]\]")  # Version 1 had one array of cells.
_FOUND_BY_NAME = ("Execute_", "Result_")


@cache
def released_names(version: int) -> frozenset[str]:
    """All that ptoref's ASL declared when that version of the manifest was released, and in those before."""
    files = (_HERE / f"version{each}_names.txt" for each in range(1, version + 1))
    return frozenset(name for file in files for name in file.read_text(encoding="utf-8").split())


def clashing_names(extension: Extension, ours: Iterable[str]) -> set[str]:
    """The extension's own names that the texts `ours` have taken since its version was released."""
    own = {name for _, text in extension.asl for name in declared_names(text) if not name.startswith(_FOUND_BY_NAME)}
    taken = {name for text in ours for name in global_names(text) & own}
    return taken - released_names(extension.version) - set(extension.replaces)


def migrated(extension: Extension, clashing: Iterable[str]) -> list[tuple[str, str]]:
    """The path of each of its files, and the text as it must be today."""
    new_names = {name: f"{name}_own" for name in clashing}
    files = [(path, renamed(text, new_names) if new_names else text) for path, text in extension.asl]
    return [(path, _CELL.sub(r"Lane(\1, \2)", text)) for path, text in files] if extension.version == 1 else files


def retired_functions(extensions: Sequence[Extension]) -> list[tuple[str, str]]:
    """The file to put before the overlays, so that an extension can replace what it declares. It may be absent."""
    return _if_named(RETIRED, extensions)


def version1_procedures(extensions: Sequence[Extension]) -> list[tuple[str, str]]:
    """The file to put after the overlays, so that a replacement of today's procedure does not remove the old one."""
    return _if_named(VERSION1_PROCEDURES, [each for each in extensions if each.version == 1])


def _if_named(file: Path, extensions: Sequence[Extension]) -> list[tuple[str, str]]:
    """The path and the text of the file, if one of the extensions names a function in it."""
    words = {word for each in extensions for _, asl in each.asl for word in re.findall(r"\w+", without_comments(asl))}
    text = file.read_text(encoding="utf-8") if words else ""
    return [(str(file), text)] if words & headings(text).keys() else []
