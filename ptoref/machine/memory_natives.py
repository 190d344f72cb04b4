"""`Memory.load` and `Memory.store` for kernels. An access that the TLB cannot serve is done in Python."""

from typing import Any

from numba import int64, uint64

from ptoref.asl.numba.intrinsics import call_python, native, peek, poke
from ptoref.machine.memory import PAGE_BITS, PAGE_SIZE
from ptoref.machine.memory_tlb import ENTRIES, ENTRY_WORDS, LOAD_MISSED, MARKS, PAGE, READ_TAG, STORE_MISSED, WRITE_TAG


@native
def _word(table: int, index: int) -> Any:
    return int64(peek(table + 8 * index, 8))


@native
def _look_up(tlb: int, tag: int, address: int, size: int) -> tuple[bool, int, int]:
    """Whether the access lies in one page that the TLB has, the entry, and the offset in the page."""
    number, offset = int64(address >> PAGE_BITS), int64(address) & (PAGE_SIZE - 1)
    entry = tlb + 8 * ENTRY_WORDS * (number & (ENTRIES - 1))
    # An access that runs into the next page looks for that page in this entry, where it never is.
    last_number = int64((address + uint64(size - 1)) >> PAGE_BITS)
    return _word(entry, tag) == last_number + 1, entry, offset


@native
def _read(place: int, size: int) -> Any:
    if size == 4:
        return peek(place, 4)
    if size == 2:
        return peek(place, 2)
    return peek(place, 1) if size == 1 else peek(place, 8)


@native
def read_memory(address: int, size: int, tlb: int) -> Any:
    hit, entry, offset = _look_up(tlb, READ_TAG, address, size)
    if hit:
        return _read(_word(entry, PAGE) + offset, size)
    return call_python(_word(tlb, LOAD_MISSED), address, size, 0)


@native
def write_memory(address: int, size: int, value: int, tlb: int) -> None:
    hit, entry, offset = _look_up(tlb, WRITE_TAG, address, size)
    place = _word(entry, PAGE) + offset
    if not hit or _read(_word(entry, MARKS) + offset, size):
        call_python(_word(tlb, STORE_MISSED), address, size, value)
    elif size == 4:
        poke(place, 4, value)
    elif size == 2:
        poke(place, 2, value)
    elif size == 1:
        poke(place, 1, value)
    else:
        poke(place, 8, value)
