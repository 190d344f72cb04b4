"""The headings of the functions in ASL text, found without parsing it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?', re.DOTALL)
_HEADING = re.compile(
    r"(?:func|accessor)\s+(\w+)\s*(?:\(((?:[^()]|\([^()]*\))*)\)\s*(=>)?(?:begin\s+(\w+)\s*\(\s*\)\s*;)?)?"
)
_PARAMETER = re.compile(r"(\w+)\s*:(?!:)")
_DECLARATION = r"(?:func|accessor|type|constant|config|var|let|for)\b\s*\(?\s*(\w+(?:\s*,\s*\w+)*)"
_GLOBALS = re.compile(rf"^(?:(?:pure|readonly|noreturn) )?{_DECLARATION}", re.MULTILINE)
_ANY_DECLARED = re.compile(rf"\b{_DECLARATION}")
_LABELS = re.compile(r"\benumeration\s*\{([^}]*)")


class Heading(NamedTuple):
    parameters: tuple[str, ...]
    has_result: bool
    first_call: str | None  # the procedure that its first statement calls, if that takes no arguments


def without_comments(asl: str) -> str:
    """Strings are removed too."""
    return _COMMENT_OR_STRING.sub(" ", asl)


@lru_cache(maxsize=1024)
def headings(asl: str) -> dict[str, Heading]:
    return {
        name: Heading(tuple(_PARAMETER.findall(parameters)), bool(arrow), first_call or None)
        for name, parameters, arrow, first_call in _HEADING.findall(without_comments(asl))
    }


@lru_cache(maxsize=1024)
def global_names(asl: str) -> frozenset[str]:
    """The names of the declarations that start a line, as all of ptoref's own do, and the labels of enumerations."""
    text = without_comments(asl)
    lists = (*_GLOBALS.findall(text), *_LABELS.findall(text))
    return frozenset(name for names in lists for name in re.findall(r"\w+", names))


def declared_names(asl: str) -> frozenset[str]:
    """Globals, locals, parameters and labels, however the text is laid out."""
    text = without_comments(asl)
    lists = (*_ANY_DECLARED.findall(text), *_LABELS.findall(text), *_PARAMETER.findall(text))
    return frozenset(name for names in lists for name in re.findall(r"\w+", names))


def renamed(asl: str, names: Mapping[str, str]) -> str:
    """Comments and strings stay as they are."""
    return re.sub(rf"{_COMMENT_OR_STRING.pattern}|\w+", lambda each: names.get(each[0], each[0]), asl, flags=re.DOTALL)
