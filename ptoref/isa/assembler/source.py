"""Splits assembly source into statements, and reports mistakes with their place."""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from ptoref.errors import InputError
from ptoref.files import MIB

# These hold for all the files together, with their macros and repeats expanded.
MAX_SOURCE_BYTES = 32 * MIB
MAX_STATEMENTS = 500_000
MAX_MARKS = 2_000_000

MAX_REPORTED = 20
_SHOWN_COLUMNS = 160

QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\[^'\n]{1,3}|\\')'"""
# `t#1` is a register, so that `#` starts no comment. Nor does it in a macro's `t#\age` or `\hand#1`.
_COMMENT = re.compile(
    rf"""(?=["'\\\#/])(?:(?P<kept>{QUOTED}|".*|(?:(?<=[tumnTUMN])(?<![\w.$].)|\\\w+|\\\(\))\#[\d\\])"""
    r"""|(?:\#|//).*|/\*(?s:.*?)(?:\*/|(?P<unclosed>\Z)))"""
)
_PREPROCESSOR_LINE = re.compile(r"^[ \t]*(#(?:include|define|undef|if|ifdef|ifndef))\b", re.MULTILINE)
_STATEMENT = re.compile(rf"""(?:{QUOTED}|".*|[^;])++""")


class File(NamedTuple):
    name: str
    lines: list[str]  # as they were written


class Statement(NamedTuple):
    file: File
    number: int  # of the line, from 0
    text: str  # the whole line, with blanks for its comments
    start: int
    end: int
    caller: "Place | None" = None  # the use of the macro or the repeat that gave it


class Place(NamedTuple):
    statement: Statement
    column: int  # from 0

    def __str__(self) -> str:
        return f"{self.statement.file.name}:{self.statement.number + 1}"

    def outermost(self) -> "Place":
        """The place that is in no macro."""
        place = self
        while place.statement.caller:
            place = place.statement.caller
        return place


class Mistake(Exception):
    def __init__(self, place: Place, message: str) -> None:
        super().__init__(message)
        self.place = place
        self.message = message


class AssemblyError(InputError):
    """All the mistakes in a source."""

    def __init__(self, mistakes: list[Mistake]) -> None:
        # A line that is repeated is reported once.
        distinct = {(str(each.place), each.place.column): each for each in reversed(mistakes)}
        self.mistakes = sorted(distinct.values(), key=_order)
        reports = [_report(mistake) for mistake in self.mistakes[:MAX_REPORTED]]
        if len(self.mistakes) > MAX_REPORTED:
            reports.append(f"and more; only the first {MAX_REPORTED} mistakes are shown")
        super().__init__("\n".join(reports))


def _order(mistake: Mistake) -> tuple[str, int, int]:
    statement, column = mistake.place.outermost()
    return statement.file.name, statement.number, column


def _report(mistake: Mistake) -> str:
    statement, column = place = mistake.place
    line = statement.text if statement.caller else statement.file.lines[statement.number]
    first = column - _SHOWN_COLUMNS // 2 if column >= _SHOWN_COLUMNS else 0
    shown = "".join(char if char.isprintable() else " " for char in line[first : first + _SHOWN_COLUMNS])
    origin = f" (expanded from {place.outermost()})" if statement.caller else ""
    return f"{place}:{column + 1}: {mistake.message}{origin}\n    {shown}\n    {' ' * (column - first)}^"


def split_line(file: File, number: int, text: str, caller: Place | None = None) -> Iterator[Statement]:
    return (Statement(file, number, text, *each.span(), caller) for each in _STATEMENT.finditer(text))


class Source:
    """All the text of one program, and its mistakes."""

    def __init__(self) -> None:
        self.mistakes: list[Mistake] = []
        self._bytes = self._statements = self._marks = 0

    def statements(self, text: str, name: str) -> Iterator[Statement]:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.count(name, len(text), text.count("\n") + text.count(";"), 0)
        file = File(name, text.split("\n"))

        def place_of(offset: int) -> Place:
            number, column = text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset) - 1
            return Place(Statement(file, number, "", 0, 0), column)

        def blank(comment: re.Match[str]) -> str:
            if comment["unclosed"] is not None:
                self.report(Mistake(place_of(comment.start()), "this comment is never closed"))
            return comment["kept"] or "\n".join(" " * len(line) for line in comment[0].split("\n"))

        if name.endswith(".S") and (found := _PREPROCESSOR_LINE.search(text)):
            self.stop(Mistake(place_of(found.start(1)), f"{found[1]} is for the C preprocessor; run `cpp` on it first"))
        code = _COMMENT.sub(blank, text)
        self.count(name, 0, 0, marks_in(code))
        for number, line in enumerate(code.split("\n")):
            if ";" not in line:
                yield Statement(file, number, line, 0, len(line))
            elif line.lstrip().startswith(";"):  # What follows would be assembled, though it is surely a comment.
                place = Place(Statement(file, number, line, 0, 0), line.index(";"))
                self.report(Mistake(place, "';' separates statements; '#' starts a comment"))
            else:
                yield from split_line(file, number, line)

    def count(self, where: str | Place, size: int, statements: int, marks: int) -> None:
        """Counts the text of a file, or of an expansion before it is made, so that too much is refused at once."""
        self._bytes += size
        self._statements += statements
        self._marks += marks
        if self._statements > MAX_STATEMENTS:
            limit = f"{MAX_STATEMENTS:,} lines and statements"
        elif self._marks > MAX_MARKS:
            limit = f"{MAX_MARKS:,} commas, colons and operators"
        elif self._bytes > MAX_SOURCE_BYTES:
            limit = f"{MAX_SOURCE_BYTES // MIB} MiB of text"
        else:
            return
        if isinstance(where, Place):
            self.stop(Mistake(where, f"expanding this passes the limit of {limit}"))
        raise InputError(f"{where}: the source has more than the limit of {limit}")

    def report(self, mistake: Mistake) -> None:
        self.mistakes.append(mistake)
        if len(self.mistakes) > 50 * MAX_REPORTED:  # The file is probably not assembly at all.
            self.stop_if_mistaken()

    def stop(self, mistake: Mistake) -> NoReturn:
        """For a mistake after which the rest makes no sense."""
        raise AssemblyError([*self.mistakes, mistake])

    def stop_if_mistaken(self) -> None:
        if self.mistakes:
            raise AssemblyError(self.mistakes)


def marks_in(code: str) -> int:
    """How many commas, colons and operators there are. That bounds the memory needed until the labels are known."""
    return sum(map(code.count, ",:+-*/%&|^~<>=!"))
