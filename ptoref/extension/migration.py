"""Keeps the ASL of an extension of version 1 working, where ptoref's own has moved on."""

import re
from collections.abc import Iterable
from pathlib import Path

from ptoref.extension.model import Extension
from ptoref.extension.outline import declared_names, global_names, headings, renamed, without_comments

RETIRED = Path(__file__).with_name("version1.asl")
_CELL = re.compile(r"\bCells\[\[\s*(\w+)\.base\s*\+\s*((?:[^][]|\[[^][]*\])*)\]\]")  # All tiles lay in one array.
_NAMES = Path(__file__).with_name("version1_names.txt")


def version1_names() -> frozenset[str]:
    """All that ptoref's ASL declared then, and an extension may use as it is."""
    return frozenset(_NAMES.read_text(encoding="utf-8").split())


def migrated(extension: Extension, ours: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """Its files as they must be today. What it declares gets another name, if the texts `ours` have since taken it."""
    if extension.version > 1:
        return extension.asl
    own = {name for _, text in extension.asl for name in declared_names(text) if not name.startswith("Execute_")}
    clashes = {name for text in ours for name in global_names(text) & own} - version1_names()
    names = {name: f"{name}_own" for name in clashes}
    return tuple((path, _CELL.sub(r"Lane(\1, \2)", renamed(text, names))) for path, text in extension.asl)


def retired_procedures(extensions: Iterable[Extension]) -> list[tuple[str, str]]:
    """The path and the text of the file that has them, if any of these extensions needs it."""
    texts = (without_comments(text) for each in extensions if each.version == 1 for _, text in each.asl)
    if not (named := {name for text in texts for name in re.findall(r"Execute_\w+", text)}):
        return []
    retired = RETIRED.read_text(encoding="utf-8")
    return [(str(RETIRED), retired)] if named & headings(retired).keys() else []
