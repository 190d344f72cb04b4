"""The table through which kernels reach guest pages without calling Python."""

import ctypes
from collections.abc import Callable

ENTRIES = 4096  # Direct-mapped, by the low bits of the page number.

# The words of an entry. A tag is the page number plus one, so that a table of zeros is empty.
READ_TAG, WRITE_TAG, PAGE, MARKS = range(4)
ENTRY_WORDS = 4

# After the entries come the Python functions that do the accesses that miss.
LOAD_MISSED = ENTRIES * ENTRY_WORDS
STORE_MISSED = LOAD_MISSED + 1

Handler = Callable[[int, int, int], int]


def _address_of(page: bytearray) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(page))


class Tlb:
    def __init__(self, load_missed: Handler, store_missed: Handler) -> None:
        self._handlers = load_missed, store_missed  # The table holds only their addresses.
        self._words = (ctypes.c_uint64 * (STORE_MISSED + 1))()
        self._words[LOAD_MISSED], self._words[STORE_MISSED] = map(id, self._handlers)
        self.address = ctypes.addressof(self._words)

    def enter(self, number: int, page: bytearray, marks: bytearray, writable: bool) -> None:
        at = number % ENTRIES * ENTRY_WORDS
        tag = number + 1
        self._words[at : at + ENTRY_WORDS] = [tag, tag if writable else 0, _address_of(page), _address_of(marks)]

    def evict(self, number: int) -> None:
        at = number % ENTRIES * ENTRY_WORDS
        self._words[at + READ_TAG] = self._words[at + WRITE_TAG] = 0
