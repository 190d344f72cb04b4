"""Splits assembly source into statements, and reports mistakes with their place."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ptoref.errors import InputError

MAX_LINES = 500_000
MAX_MARKS = 2_000_000
MAX_REPORTED = 20
_SHOWN_COLUMNS = 160

QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\[^'\n]{1,3}|\\')'"""
# `t#1` is a register, so that `#` starts no comment.
_COMMENT = re.compile(
    rf"""(?P<kept>{QUOTED}|".*|(?<![\w.$])[tumnTUMN]\#\d)|(?:\#|//).*|/\*(?s:.*?)(?:\*/|(?P<unclosed>\Z))"""
)
_STATEMENT = re.compile(rf"""(?:{QUOTED}|".*|[^;])++""")
_BLANKS = re.compile(r"\s*")
_TOKEN = re.compile(r"[\w.$#]+|->|\S")


class Place(NamedTuple):
    line: int  # both count from 0
    column: int


class Mistake(Exception):
    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place
        self.message = message


class AssemblyError(InputError):
    """All the mistakes in a source."""

    def __init__(self, name: str, lines: list[str], mistakes: list[Mistake]) -> None:
        self.mistakes = sorted({mistake.place: mistake for mistake in mistakes}.values(), key=lambda each: each.place)
        reports = [_report(name, lines, mistake) for mistake in self.mistakes[:MAX_REPORTED]]
        if len(self.mistakes) > MAX_REPORTED:
            reports.append(f"{name}: and more; only the first {MAX_REPORTED} mistakes are shown")
        super().__init__("\n".join(reports))


def _report(name: str, lines: list[str], mistake: Mistake) -> str:
    line, column = mistake.place
    first = column - _SHOWN_COLUMNS // 2 if column >= _SHOWN_COLUMNS else 0
    shown = "".join(char if char.isprintable() else " " for char in lines[line][first : first + _SHOWN_COLUMNS])
    return f"{name}:{line + 1}:{column + 1}: {mistake.message}\n    {shown}\n    {' ' * (column - first)}^"


class Cursor:
    """Reads one statement from left to right. It always rests on the next mark that is not blank."""

    def __init__(self, text: str, line: int, start: int, end: int) -> None:
        self.text = text
        self.line = line
        self.end = end
        self.move(start)

    def move(self, column: int) -> None:
        self.column: int = _BLANKS.match(self.text, column, self.end).end()  # type: ignore[union-attr]

    @property
    def place(self) -> Place:
        return Place(self.line, self.column)

    @property
    def at_end(self) -> bool:
        return self.column == self.end

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.column, self.end)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self.peek(pattern):
            self.move(found.end())
        return found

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


class Source:
    def __init__(self, text: str, name: str) -> None:
        self.name = name
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if text.count("\n") + text.count(";") > MAX_LINES:
            raise InputError(f"{name}: it has more than the limit of {MAX_LINES:,} lines and statements")
        self.lines = text.split("\n")
        self.mistakes: list[Mistake] = []

    def statements(self) -> Iterator[Cursor]:
        code = _COMMENT.sub(self._blank, "\n".join(self.lines))
        if sum(map(code.count, ",:+-*/%&|^~<>")) > MAX_MARKS:  # Each is something to hold until the labels are known.
            raise InputError(f"{self.name}: it has more than the limit of {MAX_MARKS:,} commas, colons and operators")
        for number, line in enumerate(code.split("\n")):
            # What follows would be assembled, though its author surely meant a comment.
            if line.lstrip().startswith(";"):
                self.report(Mistake(Place(number, line.index(";")), "';' separates statements; '#' starts a comment"))
                continue
            for statement in _STATEMENT.finditer(line):
                yield Cursor(line, number, *statement.span())

    def _blank(self, comment: re.Match[str]) -> str:
        if comment["unclosed"] is not None:
            before = comment.string[: comment.start()]
            self.report(
                Mistake(Place(before.count("\n"), len(before.rpartition("\n")[2])), "this comment is never closed")
            )
        return comment["kept"] or re.sub(r"[^\n]", " ", comment[0])

    def report(self, mistake: Mistake) -> None:
        self.mistakes.append(mistake)
        if len(self.mistakes) > 50 * MAX_REPORTED:  # This is hardly assembly.
            self.stop_if_mistaken()

    def stop_if_mistaken(self) -> None:
        if self.mistakes:
            raise AssemblyError(self.name, self.lines, self.mistakes)
