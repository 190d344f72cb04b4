"""Fills the table of tlb.asl, through which compiled code reaches guest pages."""

import ctypes
from array import array
from pathlib import Path
from typing import Any, NoReturn

from ptoref.asl.numba.native import PEEK, POKE, Native
from ptoref.machine.state import State

SOURCE = Path(__file__).with_suffix(".asl")
TABLE = "TlbWords"
GROUP_PAGES = 16  # The entries of so many aligned pages lie together.
Page = bytearray | memoryview
HOSTED = ("PeekHostMemory", "PokeHostMemory", "ReadPastTlb", "WritePastTlb")
NATIVES = {
    "ReadMemory": Native("asl:ReadThroughTlb"),
    "WriteMemory": Native("asl:WriteThroughTlb"),
    "PeekHostMemory": PEEK,
    "PokeHostMemory": POKE,
}


def only_when_compiled(*_: int) -> NoReturn:
    raise AssertionError("only compiled code reaches the host's memory")


def _entry(address: int, page: Page, run: range) -> "array[int]":
    host, length = ctypes.addressof(ctypes.c_char.from_buffer(page, run.start)), len(run)
    return array("Q", (address + run.start, host, length, length - 1, max(length - 3, 0), max(length - 7, 0)))


class Tlb:
    def __init__(self, state: State) -> None:
        self._words = state[TABLE]
        self._entry_of = state.call.tlb_entry_of
        self._entry_words = state.constants.tlb_entry_words
        self._empty = array("Q", bytes(16 * self._entry_words))
        self._used: set[int] = set()  # Writing to any other entry would take memory.

    def enter(self, address: int, page: Page, run: range, for_writes: bool) -> None:
        """`address` is that of the page, and `run` the offsets that the entry is to serve."""
        self._used.add(entry := self._entry_of(address))
        entry += self._entry_words * for_writes
        self._words[entry : entry + 6] = _entry(address, page, run)

    def enter_group(self, address: int, pages: memoryview) -> None:
        """For reads. The entry of each page serves the whole group."""
        pair = array("Q", self._empty)
        pair[:6] = _entry(address, pages, range(len(pages)))
        first = self._entry_of(address) & -len(pair) * GROUP_PAGES
        self._used.update(range(first, first + len(pair) * GROUP_PAGES, len(pair)))
        self._words[first : first + len(pair) * GROUP_PAGES] = pair * GROUP_PAGES

    def enter_all(self, address: int, pages: memoryview, page_size: int, for_writes: bool) -> None:
        """Enters many pages at once, for reads and perhaps for writes. A miss on each would cost more."""
        import numpy as np

        offsets = np.arange(0, len(pages), page_size, dtype=np.uint64)
        addresses: Any = offsets + np.uint64(address)  # The function only shifts and masks, so it takes an array.
        entries, chosen = np.unique(np.asarray(self._entry_of(addresses)), return_index=True)
        self._used.update(entries.tolist())
        rows = np.zeros((len(entries), 2, self._entry_words), np.uint64)
        served = rows[:, : 1 + for_writes]
        served[..., 0] = addresses[chosen, None]
        served[..., 1] = offsets[chosen, None] + np.uint64(ctypes.addressof(ctypes.c_char.from_buffer(pages)))
        served[..., 2:6] = page_size, page_size - 1, page_size - 3, page_size - 7
        np.frombuffer(self._words, np.uint64).reshape(-1, *rows.shape[1:])[entries // rows[0].size] = rows

    def evict(self, address: int) -> None:
        if self._used and (entry := self._entry_of(address)) in self._used:
            self._words[entry : entry + len(self._empty)] = self._empty
