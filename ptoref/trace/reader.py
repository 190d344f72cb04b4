"""Reads the records of a trace file, one at a time."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath
from ptoref.trace.rows import Record

MAX_LINE = 64 * MIB

_GZIP_FIRST_BYTE = b"\x1f"
_LINE_ENDS = ("\n", "")
# A string, which stays as it is, or a value that a simulator printed without quotes: 0x1f, 0012, x, 64'hzz.
_BARE_VALUE = re.compile(r"""("(?:[^"\\]++|\\.)*+"?)|(?<=:)\s*+([0-9xXzZ][\w']*+)(?=\s*[,}])""")
_PART_OF_RECORD = re.compile(r'"(?:pc|insn|next_pc)"\s*:|\| next=')
_TEXT_REGISTER = re.compile(r"r(\w+)=(\w+)")
_TEXT_ACCESS = re.compile(r"(LD|ST)(\w+)@(\w+)=>?(\w+)")


def name_of(path: StrPath) -> str:
    return "standard input" if path == "-" else str(path)


def read_records(path: StrPath) -> Generator[tuple[int, Record], None, None]:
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
        text = io.TextIOWrapper(raw, encoding="utf-8-sig", errors="replace")
        stack.callback(text.detach)
        yield from records_in(text, name_of(path))


def records_in(text: IO[str], name: str) -> Iterator[tuple[int, Record]]:
    scan = json.JSONDecoder().raw_decode
    number, started, chatter = 0, False, 0
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
            try:
                record, end = scan(line)
                usual = started and type(record) is dict and line[end:] in _LINE_ENDS and end < MAX_LINE
            except (ValueError, RecursionError):
                usual = False
            if not usual:
                record = _unusual_line(line, f"{name}:{number}")
                if record is None or not (started or record.keys() & {"pc", "insn", "next_pc"}):
                    chatter = chatter or (number if started and line.strip() else 0)
                    continue
                started = True
            if chatter:
                raise InputError(f"{name}:{chatter}: this line is not a record, yet there are records around it")
            yield number, record
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name}:{number + 1}: the gzip data is cut short or damaged ({error})") from None


def _unusual_line(line: str, where: str) -> Record | None:
    """Gives None for a blank line, or for a simulator's chatter."""
    if len(line) > MAX_LINE:
        raise InputError(f"{where}: the line is longer than the limit of {MAX_LINE // MIB} MiB")
    if "\0" in line:
        raise InputError(f"{where}: this is binary or UTF-16 data; a trace is UTF-8 text, plain or gzipped")
    line = line.strip()
    if line.startswith("seq=") and " | " in line:
        return _text_view(line, where)
    if not re.match(r'\{\s*["}]', line):
        if _PART_OF_RECORD.search(line) or line == "{":
            raise InputError(f"{where}: this is part of a record; each must be one JSON object on a line of its own")
        return None
    try:
        record: Record = json.loads(_BARE_VALUE.sub(_quoted, line))
    except json.JSONDecodeError as error:
        cause = "is cut short" if line.count("{") > line.count("}") else f"is not JSON: {error.msg.lower()}"
        raise InputError(f"{where}: the record {cause}, at column {min(error.colno, len(line))}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{where}: the record has a number that is too long, or is nested too deeply") from None
    return record


def _quoted(match: re.Match[str]) -> str:
    return match[0] if match[1] or re.fullmatch(r"0|[1-9][0-9]*", match[2]) else f'"{match[2]}"'


def _text_view(line: str, where: str) -> Record:
    """A row of LinxCore's dut_trace.txt: `seq=00000001 | pc=0x122da | ... | wb=r2=0x7fefff0 | mem=- | asm=...`."""
    columns = dict(column.partition("=")[::2] for column in line.split(" | "))
    if missing := [key for key in ("pc", "insn", "len", "next", "wb", "mem", "trap") if not columns.get(key)]:
        raise InputError(f"{where}: the row is cut short: it has no {missing[0]}")

    def parts(key: str, shape: re.Pattern[str]) -> tuple[str, ...]:
        if match := shape.fullmatch(columns[key]):
            return match.groups()
        raise InputError(f"{where}: cannot read {key}={columns[key][:60]!r}")

    record: Record = {key: columns[key] for key in ("seq", "pc", "insn", "len")} | {"next_pc": columns["next"]}
    for key, register in (("wb", "wb_rd"), ("dst", "dst_reg"), ("src0", "src0_reg"), ("src1", "src1_reg")):
        record[f"{key}_valid"] = columns.get(key, "-") != "-"
        if record[f"{key}_valid"]:
            record[register], record[f"{key}_data"] = parts(key, _TEXT_REGISTER)
    record |= {"mem_valid": columns["mem"] != "-", "trap_valid": columns["trap"] != "-", "trap_cause": columns["trap"]}
    if record["mem_valid"]:
        kind, record["mem_size"], record["mem_addr"], data = parts("mem", _TEXT_ACCESS)
        record |= {"mem_is_store": kind == "ST", "mem_wdata": data, "mem_rdata": data}
    return record
