"""The headings of the functions in ASL text, found without parsing it."""

import re
from functools import lru_cache
from typing import NamedTuple

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?', re.DOTALL)
_HEADING = re.compile(
    r"(?:func|accessor)\s+(\w+)\s*(?:\(((?:[^()]|\([^()]*\))*)\)\s*(=>)?(?:begin\s+(\w+)\s*\(\s*\)\s*;)?)?"
)
_PARAMETER = re.compile(r"(\w+)\s*:")


class Heading(NamedTuple):
    parameters: tuple[str, ...]
    has_result: bool
    first_call: str | None  # the procedure that its first statement calls, if that takes no arguments


def without_comments(asl: str) -> str:
    """Strings go too."""
    return _COMMENT_OR_STRING.sub(" ", asl)


@lru_cache(maxsize=1024)
def headings(asl: str) -> dict[str, Heading]:
    return {
        name: Heading(tuple(_PARAMETER.findall(parameters)), bool(arrow), first_call or None)
        for name, parameters, arrow, first_call in _HEADING.findall(without_comments(asl))
    }
