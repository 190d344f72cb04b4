"""The memory image from which LinxCore's lockstep runner starts the RTL."""

from collections.abc import Sequence
from struct import Struct

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath, replacing
from ptoref.image.model import MAX_IMAGE_BYTES
from ptoref.machine.memory import Memory
from ptoref.machine.records import Span
from ptoref.trace.lanes import joined

_HEADER = Struct("<8sII")  # magic, version, number of ranges
_RANGE = Struct("<QQQ")  # base, size, offset in the file


def write_snapshot(path: StrPath, memory: Memory, ranges: Sequence[range] = ()) -> None:
    """Without `ranges`, it has every page that has been written."""
    if sum(each.stop - each.start for each in ranges) > MAX_IMAGE_BYTES:
        raise InputError(f"the ranges of the snapshot pass the limit of {MAX_IMAGE_BYTES // MIB} MiB")
    spans = [Span(each.start, memory.read(each.start, len(each))) for each in ranges]
    spans = spans or joined(Span(*page) for page in memory.pages())
    with replacing(path) as file:
        file.write(_HEADER.pack(b"LXCOSIM1", 1, len(spans)))
        offset = _HEADER.size + len(spans) * _RANGE.size
        for address, data in spans:
            file.write(_RANGE.pack(address, len(data), offset))
            offset += len(data)
        for span in spans:
            file.write(span.data)
