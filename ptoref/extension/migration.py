"""Keeps the ASL of an extension of version 1 working, where ptoref's own has moved on."""

import re
from collections.abc import Iterable
from pathlib import Path

from ptoref.extension.model import Extension
from ptoref.extension.outline import headings, without_comments

_RETIRED = Path(__file__).with_name("version1.asl")


def retired_procedures(extensions: Iterable[Extension]) -> list[tuple[str, str]]:
    """The path and the text of the file that has them, if any of these extensions needs it."""
    texts = (without_comments(text) for each in extensions if each.version == 1 for _, text in each.asl)
    if not (named := {name for text in texts for name in re.findall(r"Execute_\w+", text)}):
        return []
    retired = _RETIRED.read_text(encoding="utf-8")
    return [(str(_RETIRED), retired)] if named & headings(retired).keys() else []
