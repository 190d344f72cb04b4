"""The parser's place in a list of tokens."""

from collections.abc import Callable
from typing import TypeVar

from ptoref.asl.errors import Problem
from ptoref.asl.limits import MAX_NESTING
from ptoref.asl.syntax.lexer import END, KEYWORDS, NAME, Tokens

T = TypeVar("T")


class Cursor:
    def __init__(self, tokens: Tokens) -> None:
        self.kinds, self.texts, self.positions = tokens
        self.at = 0
        self.kind = self.kinds[0]
        self.depth = 0

    @property
    def pos(self) -> int:
        return self.positions[self.at]

    def peek(self, ahead: int = 1) -> str:
        return self.kinds[self.at + ahead]

    def take(self) -> str:
        self.at += 1
        self.kind = self.kinds[self.at]
        return self.texts[self.at - 1]

    def seek(self, at: int) -> None:
        self.at, self.kind = at, self.kinds[at]

    def accept(self, kind: str) -> bool:
        if self.kind != kind:
            return False
        self.take()
        return True

    def expect(self, kind: str) -> str:
        if self.kind != kind:
            raise self.unexpected(kind if kind == NAME else f"`{kind}`")
        return self.take()

    def unexpected(self, wanted: str) -> Problem:
        found = "the end of the file" if self.kind == END else f"`{self.texts[self.at][:40]}`"
        if self.kind in KEYWORDS and wanted == NAME:
            found += ", which is a keyword"
        elif self.kind == "]]" and wanted == "`]`":
            found += "; put a space after the bracket that closes the slice"
        return Problem(self.pos, f"expected {wanted}, found {found}")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Problem(self.pos, f"this is nested more than {MAX_NESTING} deep")

    def several(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def enclosed(self, opening: str, item: Callable[[], T], closing: str, least: int = 1) -> list[T]:
        self.expect(opening)
        items = [] if least == 0 and self.kind == closing else self.several(item)
        if len(items) < least:
            raise self.unexpected("`,`")
        self.expect(closing)
        return items

    def braced(self, item: Callable[[], T]) -> list[T]:
        """A list in braces that may end in a comma."""
        self.expect("{")
        items = [item()]
        while self.accept(",") and self.kind != "}":
            items.append(item())
        self.expect("}")
        return items
