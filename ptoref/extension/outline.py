"""The headings of the functions in ASL text, found without parsing it."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?', re.DOTALL)
_HEADING = re.compile(
    r"(?:func|accessor)\s+(\w+)\s*(?:\(((?:[^()]|\([^()]*\))*)\)\s*(=>)?(?:begin\s+(\w+)\s*\(\s*\)\s*;)?)?"
)
_CALL = re.compile(r"\b(\w+)\s*\(")
_PARAMETER = re.compile(r"(\w+)\s*:(?!:)")
_DECLARATION = r"(?:func|accessor|type|constant|config|var|let|for)\b\s*\(?\s*(\w+(?:\s*,\s*\w+)*)"
_GLOBALS = re.compile(rf"^(?:(?:pure|readonly|noreturn) )?{_DECLARATION}", re.MULTILINE)
_ANY_DECLARED = re.compile(rf"\b{_DECLARATION}")
_LABELS = re.compile(r"\benumeration\s*\{([^}]*)")


class Heading(NamedTuple):
    parameters: tuple[str, ...]
    has_result: bool
    first_call: str | None  # the procedure that its first statement calls, if that takes no arguments
    calls: frozenset[str]  # the names that stand before a bracket, from here to the next heading


def without_comments(asl: str) -> str:
    """Strings are removed too."""
    return _COMMENT_OR_STRING.sub(" ", asl)


@lru_cache(maxsize=1024)
def headings(asl: str) -> dict[str, Heading]:
    parts = _HEADING.split(without_comments(asl))[1:]
    return {
        name: Heading(
            tuple(_PARAMETER.findall(parameters or "")),
            bool(arrow),
            first,
            frozenset(filter(None, (first, *_CALL.findall(body)))),
        )
        for name, parameters, arrow, first, body in (parts[at : at + 5] for at in range(0, len(parts), 5))
    }


def callers(name: str, functions: Mapping[str, Heading]) -> set[str]:
    """The functions from which a chain of calls leads to this one."""
    found, newest = set[str](), {name}
    while newest := {caller for caller, each in functions.items() if each.calls & newest} - found:
        found |= newest
    return found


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
