"""The model's end of the socket to ptoref.c: its structures, as 64-bit words, and records in them."""

import hashlib
import os
from array import array
from collections.abc import Container, Iterable, Mapping, Sequence
from enum import IntEnum
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ptoref import __version__
from ptoref.errors import InputError
from ptoref.files import MIB
from ptoref.isa import DataType
from ptoref.machine.compiled import commits
from ptoref.trace.commit import Record

HERE = Path(__file__).parent
MOST_LIST_BYTES = 64 * MIB

# The memory that the shim shares with the model has two sides, so that each process can work on one.
# A side has two buffers: the forecast effects, and the records that the shim has answered from them.
BUFFER_BYTES = 8 * commits.BUFFER_WORDS
SHARED_BYTES = 4 * BUFFER_BYTES
MEMORY_DESCRIPTOR = 3

SHARED_FIELDS = commits.SHOWN_FIELDS[: commits.SHOWN_FIELDS.index("mem_rdata") + 1]
"""A ptoref_commit starts as a binary record does."""

_COUNTS = {"writes": "write_count", "accesses": "access_count", "tiles": "tile_count", "stores": "store_count"}
_ENTRIES = commits.LISTS | {
    "tiles": ("dtype", "rows", "columns", "length", "data", "pes"),
    "stores": ("addr", "length", "data"),
}
COMMIT = (
    *SHARED_FIELDS,
    *("trap_valid", "trap_cause", "traparg0", "interrupt_valid", "interrupt", "interrupt_cause", "interrupts_raised"),
    *("pe", "seq", "slot", "block_tag_valid", "block_tag", *_COUNTS.values(), *_COUNTS),
)
CURSOR = (
    *("forecast", "forecast_end", "previous", "answered", "answered_end", "lists", "commit"),
    *("is_step", "allowed_gaps", "absent_if_zero", "seq", "has_answered"),
)


class Call(IntEnum):
    STEP = 0
    CHECK = 1
    LATE = 2
    INTERRUPT = 3
    AGENT_WRITE = 4
    FINISH = 5
    NEXT_BATCH = 6  # The shim has taken the batch that was offered. It waits for no reply.


class Request(NamedTuple):
    """On the socket, a commit follows this, unless the call is for a step or the next batch."""

    call: int
    side: int
    answered_bytes: int
    forecast_at: int
    tile_index: int
    offset: int


class Reply(NamedTuple):
    """On the socket, the report follows this, and then the commit if the call was a step.

    One that `has_next_batch` is followed, unasked, by another that offers that batch. The offer may be empty.
    """

    status: int
    has_failed: bool = False
    report_bytes: int = 0
    list_bytes: int = 0
    side: int = 0
    forecast_at: int = 0
    forecast_end: int = 0
    has_next_batch: bool = False
    allowed_gaps: int = 0
    absent_if_zero: int = 0
    seq: int = 0


class Link:
    """Reading raises EOFError once the shim has hung up."""

    def __init__(self, descriptor: int) -> None:
        self._input, self._output = os.fdopen(descriptor, "rb"), os.fdopen(os.dup(descriptor), "wb")

    def read(self, size: int) -> bytes:
        if len(data := self._input.read(size)) < size:
            raise EOFError
        return data

    def words(self, count: int) -> Sequence[int]:
        return array("Q", self.read(8 * count))

    def send(self, parts: Iterable[bytes]) -> None:
        self._output.writelines(parts)
        self._output.flush()


def version() -> str:
    """A shim can talk only to the ptoref that built it."""
    machine = Path(commits.__file__)
    files = [*HERE.glob("*.[ch]"), *HERE.glob("include/*"), HERE / "ahead.asl", Path(__file__)]
    files += [machine, machine.with_suffix(".asl")]
    return hashlib.sha256(b"".join([__version__.encode(), *(each.read_bytes() for each in sorted(files))])).hexdigest()


def packed(words: Sequence[int]) -> bytes:
    return array("Q", words).tobytes()


def read_record(link: Link, absent_if_zero: Container[str]) -> Record:
    """A ptoref_commit with its lists, as a record of a trace."""
    record: Record = dict(zip(COMMIT, link.words(len(COMMIT)), strict=True))
    for name, keys in _ENTRIES.items():
        entries = range(record[_COUNTS[name]])
        record[name] = [dict(zip(keys, link.words(len(keys)), strict=True)) for _ in entries] or None
    for entry in chain(record["tiles"] or (), record["stores"] or ()):
        entry["data"] = link.read(entry["length"])
    for tile in record["tiles"] or ():
        tile["pes"] = [pe for pe in range(64) if tile["pes"] >> pe & 1] or None
    return {name: value for name, value in record.items() if value or name not in absent_if_zero}


def packed_record(record: Record, data_types: Mapping[str, DataType]) -> tuple[bytes, bytes]:
    """The ptoref_commit for a record that ptoref has written, and its lists. Each pointer is an offset into those."""
    fields, lists = record | {"interrupt_valid": "interrupt" in record}, bytearray()

    def append(data: bytes) -> int:
        start = len(lists)
        lists.extend(data + bytes(-len(data) % 8))
        return start

    for name, keys in _ENTRIES.items():
        entries = record.get(name, [])
        for entry in entries if "length" in keys else ():
            data = bytes.fromhex(entry["data"])
            entry |= {"length": len(data), "data": append(data)}
            if name == "tiles":
                entry |= {"dtype": data_types[entry["dtype"]].code, "pes": sum(1 << pe for pe in entry["pes"])}
        fields[_COUNTS[name]] = len(entries)
        fields[name] = append(packed([entry[key] for entry in entries for key in keys]))
    if len(lists) > MOST_LIST_BYTES:
        raise InputError(f"the record of the instruction at {record['pc']:#x} passes {MOST_LIST_BYTES // MIB} MiB")
    return packed([fields.get(name, 0) for name in COMMIT]), bytes(lists)
