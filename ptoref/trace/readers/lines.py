"""Reads the records of a trace file, one at a time: JSON lines, a table, or LinxCore's text view."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath
from ptoref.trace.commit import Record
from ptoref.trace.readers import text_view
from ptoref.trace.readers.messages import SimulatorError, error_in, is_from_simulator, without_colour
from ptoref.trace.readers.names import COUNTERS, FIELDS, Names
from ptoref.trace.readers.objects import OBJECT_START, read_object, read_usual_object
from ptoref.trace.readers.table import Table, table_under

MAX_LINE = 64 * MIB

Skip = Callable[[str, int, int, Table | None], tuple[int, int, int]]
"""Checks lines by other means, given a text, where to start in it, how many lines came before, and any table.

It gives where it stopped, how many lines it checked, and how many lines to read before it is called again.
"""

_CHUNK = 1 << 18
_GZIP_FIRST_BYTE = b"\x1f"
_LONGEST_MESSAGE = 4096  # of a line that is no record, only this much is searched
_LONGEST_HEADER = 1 << 16
_ONLY_NUMBERS = re.compile(r"(?:[\s,;]*+[0-9][0-9a-fx]*+)++[\s,;]*+")
_PART_OF_RECORD = re.compile(
    r"""(?:"|^[#\s]*)\w*"\s*:\s*["\[0-9]"""  # a key and its value, though the key may have lost its start
    r"""|^[#\s]*(?:\{|[\w":]*[\]}]+,?)$"""  # only the start or the end of an object
    r"|\{\s*'?(?:ptoref|cycle|pc)'?\s*:"  # an object with other quotes
    r"|\| next=|(?i:\bseq=.*\binsn=)"  # LinxCore's text view
)


def name_of(path: StrPath) -> str:
    return "standard input" if path == "-" else str(path)


def read_records(path: StrPath, names: Names, skip: Skip | None = None) -> Generator[tuple[int, Record], None, None]:
    """Each record with its line number. The file may be gzipped, and `-` is the standard input."""
    with ExitStack() as stack:
        try:
            raw: Any = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        if not hasattr(raw, "peek"):
            raw = io.BufferedReader(raw)
        if raw.peek(1).startswith(_GZIP_FIRST_BYTE):
            raw = stack.enter_context(gzip.open(raw))
        yield from _records_in(_chunks(raw), _LineSorter(name_of(path), names), skip)


def _chunks(raw: io.BufferedIOBase) -> Iterator[str]:
    """Runs of whole lines, as soon as they arrive. The last line, or one that is too long, may lack its newline."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("replace"), translate=True)
    rest: list[str] = []
    waiting = 0
    while data := raw.read1(_CHUNK):
        text = decoder.decode(data)
        end = text.rfind("\n") + 1
        waiting += len(text)
        if end or waiting > MAX_LINE:
            yield "".join([*rest, text[: end or None]])
            rest, waiting = [], len(text) - end
        rest.append(text[end:])
    yield "".join([*rest, decoder.decode(b"", final=True)])


def _records_in(chunks: Iterator[str], lines: "_LineSorter", skip: Skip | None) -> Iterator[tuple[int, Record]]:
    number, is_json, next_skip = 0, False, 0 if skip else sys.maxsize
    try:
        for text in chunks:
            start, can_skip = 0, text.isascii() and text.endswith("\n")
            while start < len(text):
                if number >= next_skip and can_skip and skip and (is_json or lines.table):
                    start, skipped, wait = skip(text, start, number, lines.table)
                    number += skipped
                    next_skip = number + wait
                    if start == len(text):
                        break
                line = text[start : text.find("\n", start) + 1 or None]
                number, start = number + 1, start + len(line)
                if is_json and len(line) <= MAX_LINE and (record := read_usual_object(line)):
                    yield number, record
                elif record := lines.record(number, line):
                    is_json = lines.has_begun and line[0] == "{"
                    yield number, record
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{lines.name}:{number + 1}: the gzip data is cut short or damaged ({error})") from None
    lines.end()


class _LineSorter:
    """Sorts lines into records, harmless messages, reports of errors, and damaged records."""

    def __init__(self, name: str, names: Names) -> None:
        self.name, self._names = name, names
        self.has_begun = False  # something has shown that this is a trace
        self._has_commits = False
        self._table: Table | None = None
        self._first_text: int | None = None  # the first line that is not blank
        self._early_error: SimulatorError | None = None  # It counts only if this turns out to be a trace.

    @property
    def table(self) -> Table | None:
        """The one whose rows are being read. No header can take its place."""
        return self._table if self._has_commits else None

    def record(self, number: int, line: str) -> Record | None:
        where = f"{self.name}:{number}"
        if len(line) > MAX_LINE:
            raise InputError(f"{where}: the line is longer than the limit of {MAX_LINE // MIB} MiB")
        if "\0" in line:
            raise InputError(f"{where}: this is binary or UTF-16 data; a trace is UTF-8 text, plain or gzipped")
        if line.isspace():
            return None
        if self._table and line[0] != "{" and (row := self._table.row(line, where)):
            self._has_commits = True
            return row
        self._first_text = self._first_text or number
        if not self._names.mapped and _ONLY_NUMBERS.fullmatch(line):  # A table may lack the header that we look for.
            return None
        line = without_colour(line).lstrip("\ufeff").rstrip("\r\n")
        start = text_view.ROW_START.search(line, 0, _LONGEST_MESSAGE) or OBJECT_START.search(line, 0, _LONGEST_MESSAGE)
        prefix = line[: start.start()].strip() if start else line[:_LONGEST_MESSAGE].strip()
        self._examine_text(number, prefix)
        if not start:
            self._look_for_header(line[:_LONGEST_HEADER], where)
            return None
        text = line[start.start() :].rstrip()
        if start.re is OBJECT_START and re.search("[a-zA-Z]", prefix) and not self._has_our_key(text):
            self._look_for_error(number, line[:_LONGEST_MESSAGE])  # This is a message that quotes some JSON.
            return None
        record = (text_view.read_row if start.re is text_view.ROW_START else read_object)(text, where)
        if any(column and column.field == "pc" for column in map(self._names.column, record)):
            self._has_commits, self._table = True, None
        if self._has_commits or record.keys() & {"type", "valid"}:
            self._begin()
        return record

    def end(self) -> None:
        if self._first_text and not self.has_begun:
            error = f"; on line {self._early_error.line}, {self._early_error}" if self._early_error else ""
            raise InputError(
                f"{self.name}:{self._first_text}: this is no trace: it has no JSON record with a pc, and no header row"
                f" with pc and another of ptoref's fields (--columns maps other names onto them){error}"
            )

    def _begin(self) -> None:
        self.has_begun = True
        if self._early_error:
            raise self._early_error

    def _has_our_key(self, text: str) -> bool:
        return any(f'"{name}"' in text for name in (*FIELDS, *COUNTERS, *self._names.mapped))

    def _look_for_header(self, line: str, where: str) -> None:
        """A message may name our fields too. Of the lines before the first row, the header names the most fields."""
        table = None if self._has_commits else table_under(line, self._names, where)
        if table and (not self._table or table.known > self._table.known):
            self._table = table
            self._begin()

    def _examine_text(self, number: int, text: str) -> None:
        """`text` is a line that holds no record, or what comes before the record."""
        if not text:
            return
        self._look_for_error(number, text)
        if _PART_OF_RECORD.search(text) and (self.has_begun or text == "{" or self._has_our_key(text)):
            cause = "this is part of a record; each must be one JSON object on a line of its own"
            raise InputError(f"{self.name}:{number}: {cause}")

    def _look_for_error(self, number: int, text: str) -> None:
        mapped = self._names.mapped
        if not (mapped and set(re.split(r"[\s,;]+", text)) >= mapped.keys()):  # A header may have a column `error`.
            self._early_error = self._early_error or error_in(text, number)
        if self.has_begun or is_from_simulator(text):
            self._begin()
