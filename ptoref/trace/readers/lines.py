"""Reads the records of a trace file, one at a time: JSON lines, a table, or LinxCore's text view."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import orjson

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath
from ptoref.trace.commit import Record
from ptoref.trace.readers.chatter import BadNews, error_in, is_from_simulator, without_colour
from ptoref.trace.readers.names import COUNTERS, FIELDS, Names
from ptoref.trace.readers.table import Table, table_under

MAX_LINE = 64 * MIB

Skip = Callable[[str, int], tuple[int, int, int]]
"""Takes lines of JSON, and where to start. Gives where it stopped, the lines it took, and how many to leave it for."""

_CHUNK = 1 << 18
_GZIP_FIRST_BYTE = b"\x1f"
_LONGEST_CHATTER = 4096  # of a line that is no record, only this much is searched
_LONGEST_HEADER = 1 << 16
_OBJECT_START = re.compile(r'\{\s*["}]')
# A string, which stays as it is, or a value that a simulator printed without quotes: 0x1f, 0012, x, 64'hzz.
_BARE_VALUE = re.compile(r"""("(?:[^"\\]++|\\.)*+"?)|(?<=:)\s*+([0-9xXzZ][\w']*+)(?=\s*[,}])""")
_PART_OF_RECORD = re.compile(
    r"""(?:"|^[#\s]*)\w*"\s*:\s*["\[0-9]"""  # a key and its value, though the key may have lost its start
    r"""|^[#\s]*(?:\{|[\w":]*[\]}]+,?)$"""  # only the start or the end of an object
    r"|\{\s*'?(?:ptoref|cycle|pc)'?\s*:"  # an object with other quotes
    r"|\| next=|(?i:\bseq=.*\binsn=)"  # LinxCore's text view
)
_TEXT_ROW = re.compile(r"\bseq=\w+ \| ")
_TEXT_REGISTER = re.compile(r"r(\w+)=(\w+)")
_TEXT_ACCESS = re.compile(r"(LD|ST)(\w+)@(\w+)=>?(\w+)")
_TEXT_TRAP = re.compile(r"cause=(\w+) arg0=(\w+)")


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
        yield from _records_in(_chunks(raw), _Lines(name_of(path), names), skip)


def _chunks(raw: io.BufferedIOBase) -> Iterator[str]:
    """Whole lines, as soon as they come. A last line, or one that is too long, may lack its newline."""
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


def _records_in(chunks: Iterator[str], lines: "_Lines", skip: Skip | None) -> Iterator[tuple[int, Record]]:
    number, is_json, next_skip = 0, False, 0 if skip else sys.maxsize
    try:
        for text in chunks:
            start, can_skip = 0, text.isascii() and text.endswith("\n")
            while start < len(text):
                if number >= next_skip and is_json and can_skip and skip:
                    start, skipped, wait = skip(text, start)
                    number += skipped
                    next_skip = number + wait
                    if start == len(text):
                        break
                line = text[start : text.find("\n", start) + 1 or None]
                number, start = number + 1, start + len(line)
                if is_json and (record := _usual_record(line)):
                    yield number, record
                elif record := lines.record(number, line):
                    is_json = lines.has_begun and line[0] == "{"
                    yield number, record
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{lines.name}:{number + 1}: the gzip data is cut short or damaged ({error})") from None
    lines.end()


def _usual_record(line: str) -> Record | None:
    try:
        record = orjson.loads(line)
        spare = line.count(":") - len(record)  # A key that comes twice leaves a colon over.
        is_usual = (not spare or spare == 2 * len(record["writes"])) and type(record) is dict
    except (ValueError, KeyError, TypeError):
        return None
    return record if is_usual and len(line) <= MAX_LINE else None


class _Lines:
    """Sorts lines into records, harmless chatter, bad news and damage."""

    def __init__(self, name: str, names: Names) -> None:
        self.name, self._names = name, names
        self.has_begun = False  # something has shown that this is a trace
        self._has_commits = False
        self._table: Table | None = None
        self._first_text: int | None = None  # the first line that is not blank
        self._early_news: BadNews | None = None  # It counts only if this turns out to be a trace.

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
        line = without_colour(line).lstrip("\ufeff").rstrip("\r\n")
        start = _TEXT_ROW.search(line, 0, _LONGEST_CHATTER) or _OBJECT_START.search(line, 0, _LONGEST_CHATTER)
        prefix = line[: start.start()].strip() if start else line[:_LONGEST_CHATTER].strip()
        self._hear(number, prefix)
        if not start:
            self._look_for_header(line[:_LONGEST_HEADER], where)
            return None
        text = line[start.start() :].rstrip()
        if start.re is _OBJECT_START and re.search("[a-zA-Z]", prefix) and not self._has_our_key(text):
            self._hear_errors(number, line[:_LONGEST_CHATTER])  # It only quotes some JSON.
            return None
        record = (_text_view if start.re is _TEXT_ROW else _object)(text, where)
        if any(column and column.field == "pc" for column in map(self._names.column, record)):
            self._has_commits, self._table = True, None
        if self._has_commits or record.keys() & {"type", "valid"}:
            self._begin()
        return record

    def end(self) -> None:
        if self._first_text and not self.has_begun:
            news = f"; on line {self._early_news.line}, {self._early_news}" if self._early_news else ""
            raise InputError(
                f"{self.name}:{self._first_text}: this is no trace: it has no JSON record with a pc, and no header row"
                f" with pc and another of ptoref's fields (--columns maps other names onto them){news}"
            )

    def _begin(self) -> None:
        self.has_begun = True
        if self._early_news:
            raise self._early_news

    def _has_our_key(self, text: str) -> bool:
        return any(f'"{name}"' in text for name in (*FIELDS, *COUNTERS, *self._names.mapped))

    def _look_for_header(self, line: str, where: str) -> None:
        """Chatter may name our fields too, so the header is the line before the first row that names the most."""
        table = None if self._has_commits else table_under(line, self._names, where)
        if table and (not self._table or table.known > self._table.known):
            self._table = table
            self._begin()

    def _hear(self, number: int, text: str) -> None:
        """`text` is a line that holds no record, or what comes before the record."""
        if not text:
            return
        self._hear_errors(number, text)
        if _PART_OF_RECORD.search(text) and (self.has_begun or text == "{" or self._has_our_key(text)):
            cause = "this is part of a record; each must be one JSON object on a line of its own"
            raise InputError(f"{self.name}:{number}: {cause}")

    def _hear_errors(self, number: int, text: str) -> None:
        mapped = self._names.mapped
        if not (mapped and set(re.split(r"[\s,;]+", text)) >= mapped.keys()):  # A header may have a column `error`.
            self._early_news = self._early_news or error_in(text, number)
        if self.has_begun or is_from_simulator(text):
            self._begin()


def _object(text: str, where: str) -> Record:
    def once_each(pairs: list[tuple[str, Any]]) -> Record:
        record = dict(pairs)
        if len(record) < len(pairs):
            keys = [key for key, _ in pairs]
            if twice := [
                key for key in (*FIELDS, *COUNTERS, "rd", "addr", "data", "index", "offset") if keys.count(key) > 1
            ]:
                raise InputError(f"{where}: the record has {twice[0]} twice, so one of them would not be compared")
        return record

    try:
        try:
            record: Record = json.loads(text, object_pairs_hook=once_each)
        except json.JSONDecodeError:
            record = json.loads(_BARE_VALUE.sub(_quoted, text), object_pairs_hook=once_each)
    except json.JSONDecodeError as error:
        cause = "is cut short" if text.count("{") > text.count("}") else f"is not JSON: {error.msg.lower()}"
        raise InputError(f"{where}: the record {cause}, at column {min(error.colno, len(text))}") from None
    except InputError:
        raise
    except (ValueError, RecursionError):
        raise InputError(f"{where}: the record has a number that is too long, or is nested too deeply") from None
    return record


def _quoted(match: re.Match[str]) -> str:
    return match[0] if match[1] or re.fullmatch(r"0|[1-9][0-9]*", match[2]) else f'"{match[2]}"'


def _text_view(text: str, where: str) -> Record:
    """A row of LinxCore's dut_trace.txt: `seq=00000001 | pc=0x122da | ... | wb=r2=0x7fefff0 | mem=- | asm=...`."""
    columns = dict(column.partition("=")[::2] for column in text.split(" | "))
    if missing := [key for key in ("pc", "insn", "len", "next", "wb", "mem", "trap") if not columns.get(key)]:
        raise InputError(f"{where}: the row is cut short: it has no {missing[0]}")
    if len(columns) <= text.count(" | "):
        raise InputError(f"{where}: the row has a column twice; have two rows run together?")

    def parts(key: str, shape: re.Pattern[str]) -> tuple[str, ...]:
        if match := shape.fullmatch(columns[key]):
            return match.groups()
        raise InputError(f"{where}: cannot read {key}={columns[key][:60]!r}")

    record: Record = {key: columns[key] for key in ("pc", "insn", "len")} | {"next_pc": columns["next"]}
    for key in ("wb", "dst", "src0", "src1", "mem", "trap"):
        record[f"{key}_valid"] = columns.get(key, "-") != "-"
    for key, register in (("wb", "wb_rd"), ("dst", "dst_reg"), ("src0", "src0_reg"), ("src1", "src1_reg")):
        record[register], record[f"{key}_data"] = parts(key, _TEXT_REGISTER) if record[f"{key}_valid"] else "00"
    if record["mem_valid"]:
        kind, record["mem_size"], record["mem_addr"], data = parts("mem", _TEXT_ACCESS)
        record |= {"mem_is_store": kind == "ST", "mem_wdata": data, "mem_rdata": data}
    if record["trap_valid"]:
        record["trap_cause"], record["traparg0"] = parts("trap", _TEXT_TRAP)
    return record
