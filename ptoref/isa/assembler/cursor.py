"""Reads one statement from left to right."""

import re

from ptoref.isa.assembler.source import Mistake, Place, Statement
from ptoref.isa.assembler.symbols import Scope
from ptoref.isa.listing import SYMBOL

_BLANKS = re.compile(r"\s*")
_TOKEN = re.compile(r"[\w.$#]+|->|\S")


class Cursor:
    """A place in a statement. It always rests on a character that is not blank, or at the end."""

    __slots__ = ("column", "end", "scope", "statement", "text")

    def __init__(self, statement: Statement, column: int, scope: Scope) -> None:
        self.statement = statement
        self.text = statement.text
        self.end = statement.end
        self.scope = scope
        self.move(column)

    def move(self, column: int) -> None:
        self.column: int = _BLANKS.match(self.text, column, self.end).end()  # type: ignore[union-attr]

    @property
    def place(self) -> Place:
        return Place(self.statement, self.column)

    @property
    def at_end(self) -> bool:
        return self.column == self.end

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.column, self.end)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.column, self.end):
            self.move(found.end())
        return found

    def take_name(self) -> str:
        if not (name := self.take(SYMBOL)):
            raise self.expected("a name")
        return name[0]

    def take_rest(self) -> str:
        rest, self.column = self.text[self.column : self.end].rstrip(), self.end
        return rest

    def skip(self, mark: str) -> bool:
        if found := self.text.startswith(mark, self.column, self.end):
            self.move(self.column + len(mark))
        return found

    def expected(self, what: str) -> Mistake:
        found = self.peek(_TOKEN)
        return Mistake(self.place, f"expected {what}, " + (f"not {found[0][:40]!r}" if found else "but the line ends"))

    def require(self, mark: str) -> None:
        if not self.skip(mark):
            raise self.expected(repr(mark))

    def require_end(self) -> None:
        if self.column != self.end:
            raise self.expected("the end of the line")
