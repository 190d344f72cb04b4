"""Intel HEX and Motorola S-records. bincopy reads and writes the records."""

from collections.abc import Callable, Iterator
from io import StringIO
from typing import Any, NamedTuple

import bincopy

from ptoref.errors import InputError
from ptoref.image.model import Image, Segment


class Records(NamedTuple):
    runs: list[Segment]  # in the order of the file
    entry: int | None


# bincopy's own reader of whole files names no line, accepts one that is cut short, and misreads a segmented entry.
def parse_ihex(text: str, name: str) -> Records:
    runs, entry, segment, page, has_ended = list[Segment](), None, 0, 0, False
    for place, kind, address, data in _records(text, name, bincopy.unpack_ihex):
        has_ended, number = kind == bincopy.IHEX_END_OF_FILE, int.from_bytes(data)
        match kind:
            case bincopy.IHEX_DATA:
                runs.append(Segment(page + segment + address, data))
            case bincopy.IHEX_END_OF_FILE:  # Another file may have been appended.
                segment = page = 0
            case bincopy.IHEX_EXTENDED_SEGMENT_ADDRESS:
                segment = number << 4
            case bincopy.IHEX_EXTENDED_LINEAR_ADDRESS:
                page = number << 16
            case bincopy.IHEX_START_SEGMENT_ADDRESS:
                entry = (number >> 16 << 4) + (number & 0xFFFF)
            case bincopy.IHEX_START_LINEAR_ADDRESS:
                entry = number
            case _:
                raise InputError(f"{place}: Intel HEX has no record of type {kind}")
    return _whole(Records(runs, entry), has_ended, name)


def parse_srec(text: str, name: str) -> Records:
    runs, entry, count, has_ended = list[Segment](), None, 0, False
    for place, kind, address, data in _records(text, name, bincopy.unpack_srec):
        has_ended = kind in "56789"
        if kind in "123":
            runs.append(Segment(address, data))
            count += 1
        elif kind in "56" and address != count:
            raise InputError(f"{place}: this record counts {address} records of data, but {count} come before it")
        else:
            entry, count = address if kind in "789" else entry, 0
    return _whole(Records(runs, entry), has_ended, name)


def _records(text: str, name: str, unpack: Callable[[str], Any]) -> Iterator[tuple[str, Any, int, bytes]]:
    """For each record, its file and line, its type, its address and its data."""
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if record := line.strip().strip("\x1a"):  # DOS tools end a file with Ctrl-Z.
            try:
                kind, address, _, data = unpack(record.upper())
            except (bincopy.Error, ValueError, IndexError) as error:
                cause = str(error).replace(record.upper(), "...")
                raise InputError(f"{name}:{number}: {record[:40]!r} is not a sound record: {cause}") from None
            yield f"{name}:{number}", kind, address, bytes(data)


def _whole(records: Records, has_ended: bool, name: str) -> Records:
    if not has_ended:
        raise InputError(f"{name}: it is truncated: it has no closing record")
    return records._replace(runs=[run for run in records.runs if run.bytes])


def format_records(image: Image, kind: str) -> str:
    if max(segment.end for segment in image.segments) > 1 << 32 or image.entry >> 32:
        raise InputError(f"{image.name}: Intel HEX and S-records hold only 32-bit addresses")
    file = bincopy.BinFile()
    for address, data, *_ in image.segments:
        file.add_binary(data, address)
    file.execution_start_address = image.entry
    text: str = file.as_ihex() if kind == "ihex" else file.as_srec()
    return text
