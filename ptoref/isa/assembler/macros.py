"""Macros and repeats: their parameters, their arguments, and the statements that they expand to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ptoref.isa.assembler.cursor import Cursor
from ptoref.isa.assembler.source import Mistake, Place, Source, Statement, marks_in, split_line

_STRING = r'"(?:[^"\\]|\\.)*+"'
# Blanks separate arguments, as commas do, but not within brackets or beside an operator.
_ARGUMENT = re.compile(
    rf"""(?P<quoted>{_STRING})|(?:{_STRING}?|'[^\\]'|\([^(),]*+\)|\[[^][,]*+\]|[^\s,]"""
    r"""|(?<=[-+*/%&|^~!<>=(\[])\s++|\s++(?=[-+*/&|^<>=)\]]|!=|%(?![a-z_]+\()))*+"""
)
_KEYWORD = re.compile(r"([A-Za-z_.$][\w.$]*)\s*=(?!=)", re.ASCII)
_QUALIFIER = re.compile(r":\s*(req|vararg)\b")
_REFERENCE = re.compile(r"\\(\(\)|[@+]|[\w.$]+)", re.ASCII)


class Parameter(NamedTuple):
    default: str
    qualifier: str | None


def parse_argument(cursor: Cursor) -> str:
    argument = cursor.take(_ARGUMENT)
    assert argument
    cursor.skip(",")
    return argument["quoted"][1:-1] if argument["quoted"] else argument[0].rstrip()


def parse_parameters(cursor: Cursor) -> dict[str, Parameter]:
    parameters: dict[str, Parameter] = {}
    cursor.skip(",")
    while not cursor.at_end:
        place, name = cursor.place, cursor.take_name()
        if name in parameters:
            raise Mistake(place, f"there is already a parameter {name}")
        qualifier = cursor.take(_QUALIFIER)
        parameters[name] = Parameter(parse_argument(cursor) if cursor.skip("=") else "", qualifier and qualifier[1])
        cursor.skip(",")
    return parameters


class Body:
    """The statements of a macro or a repeat."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        # Text and the names after backslashes, in turn.
        self._pieces = [(each, _REFERENCE.split(each.text[each.start : each.end])) for each in statements]
        text = ";".join(each.text[each.start : each.end] for each in statements)
        self._references = _REFERENCE.findall(text)
        self._size, self._marks = len(text), marks_in(text)

    def count(self, source: Source, place: Place, times: int = 1) -> None:
        source.count(place, times * self._size, times * max(len(self._pieces), 1), times * self._marks)

    def expand(self, source: Source, place: Place, arguments: Mapping[str, str]) -> Iterator[Statement]:
        """Counts only the arguments: the caller counts the body, once for all the turns of a repeat."""
        used = [arguments[name] for name in self._references if name in arguments]
        source.count(place, sum(map(len, used)), 0, 0)
        inserted = "".join(used)
        source.count(place, 0, inserted.count(";"), marks_in(inserted) if inserted else 0)
        for statement, pieces in self._pieces:
            parts = pieces.copy()
            parts[1::2] = [arguments.get(name, f"\\{name}") for name in pieces[1::2]]
            text = "".join(parts)
            if ";" in text:
                yield from split_line(statement.file, statement.number, text, place)
            else:
                yield Statement(statement.file, statement.number, text, 0, len(text), place)


class Macro:
    def __init__(self, name: str, parameters: dict[str, Parameter], body: Body) -> None:
        self.name = name
        self.parameters = parameters
        self.body = body
        self.uses = 0

    def bind(self, cursor: Cursor, place: Place) -> dict[str, str]:
        """The text of each parameter, from the arguments of one use."""
        given: dict[str, str] = {}
        positions = iter(self.parameters)
        while not cursor.at_end:
            where, keyword = cursor.place, cursor.take(_KEYWORD)
            name = keyword[1] if keyword else next(positions, None)
            if name is None:
                raise Mistake(where, f"too many arguments: {self.name} takes {len(self.parameters)}")
            if name not in self.parameters:
                raise Mistake(where, f"{self.name} has no parameter {name}")
            given[name] = cursor.take_rest() if self.parameters[name].qualifier == "vararg" else parse_argument(cursor)
        for name, (default, qualifier) in self.parameters.items():
            given[name] = given.get(name) or default
            if qualifier == "req" and not given[name]:
                raise Mistake(place, f"{self.name} needs an argument for {name}")
        return given
