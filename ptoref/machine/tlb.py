"""Fills the table of tlb.asl, through which compiled code reaches guest pages."""

import ctypes
from array import array
from pathlib import Path
from typing import NoReturn

from ptoref.asl.numba.native import PEEK, POKE, Native
from ptoref.machine.state import State

SOURCE = Path(__file__).with_suffix(".asl")
TABLE = "TlbWords"
PAGE_BITS = 12
PAGE_SIZE = 1 << PAGE_BITS
GROUP_PAGES = 64  # The entries for an aligned group of so many pages lie together in the table, in some order.
Buffer = bytearray | memoryview
HOSTED = ("PeekHostMemory", "PokeHostMemory", "ReadPastTlb", "WritePastTlb")
NATIVES = {
    "ReadMemory": Native("asl:ReadThroughTlb"),
    "WriteMemory": Native("asl:WriteThroughTlb"),
    "PeekHostMemory": PEEK,
    "PokeHostMemory": POKE,
}


def only_when_compiled(*_: int) -> NoReturn:
    raise AssertionError("only compiled code reaches the host's memory")


def _entry(address: int, data: Buffer, run: range) -> "array[int]":
    host, length = ctypes.addressof(ctypes.c_char.from_buffer(data, run.start)), len(run)
    return array("Q", (address + run.start, host, length, length - 1, max(length - 3, 0), max(length - 7, 0)))


class Tlb:
    """Pages are given by their numbers. Each has a pair of entries: one for reads, and one for writes."""

    def __init__(self, state: State) -> None:
        self._words = state.core.tlb_words
        self._entry_of = state.call.tlb_entry_of
        self._entry_words = state.constants.tlb_entry_words
        self._empty_pair = array("Q", bytes(16 * self._entry_words))
        self._group_words = GROUP_PAGES * len(self._empty_pair)
        self._used_groups: set[int] = set()  # Clearing the entries of any other group would only take memory.

    def enter(self, number: int, page: Buffer, run: range, for_writes: bool) -> None:
        """Fills one entry of a page, to serve the offsets in `run`."""
        at = self._entry_of(number << PAGE_BITS)
        self._used_groups.add(at // self._group_words)
        at += self._entry_words * for_writes
        self._words[at : at + 6] = _entry(number << PAGE_BITS, page, run)

    def enter_pages(self, numbers: range, data: Buffer, for_writes: bool) -> None:
        """For pages of one group, whose bytes are `data`. The entries of each page then serve all those pages."""
        pair, entry = array("Q", self._empty_pair), _entry(numbers.start << PAGE_BITS, data, range(len(data)))
        pair[:6] = entry
        if for_writes:
            pair[self._entry_words : self._entry_words + 6] = entry
        self._used_groups.add(self._group_of(numbers.start))
        self._fill(numbers, pair)

    def evict(self, number: int) -> None:
        if self._used_groups:
            self.evict_pages(range(number, number + 1))

    def evict_pages(self, numbers: range) -> None:
        """For pages of one group."""
        if self._used_groups and self._group_of(numbers.start) in self._used_groups:
            self._fill(numbers, self._empty_pair)

    def evict_all(self) -> None:
        for group in self._used_groups:
            self._words[group * self._group_words : (group + 1) * self._group_words] = self._empty_pair * GROUP_PAGES

    def _group_of(self, number: int) -> int:
        return self._entry_of(number << PAGE_BITS) // self._group_words

    def _fill(self, numbers: range, pair: "array[int]") -> None:
        if len(numbers) == GROUP_PAGES:
            at = self._group_of(numbers.start) * self._group_words
            self._words[at : at + self._group_words] = pair * GROUP_PAGES
            return
        for number in numbers:
            at = self._entry_of(number << PAGE_BITS)
            self._words[at : at + len(pair)] = pair
