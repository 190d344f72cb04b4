"""Finds the accesses that meet an earlier one, where taking them in the wrong order would show."""

from collections import Counter
from typing import NamedTuple

from ptoref.coverage.bins import DISTANCES, bin_for, hazard_name
from ptoref.machine.memory import Memory

_DOUBLEWORD = 8


class _Access(NamedTuple):
    kind: str
    step: int
    start: int
    stop: int


class Hazards:
    def __init__(self, counts: Counter[str], memory: Memory) -> None:
        self._counts = counts
        self._before = Memory()  # A step tells what it stored, but not what was there.
        for address, content in memory.pages():
            self._before.write(address, content)
        self._loads: dict[int, _Access] = {}  # the latest to each doubleword, by its number
        self._stores: dict[int, _Access] = {}

    def load(self, kind: str, step: int, address: int, length: int, is_checked: bool) -> None:
        if is_checked:
            self._note(_Access(kind, step, address, address + length), self._loads, (self._stores,))

    def store(self, kind: str, step: int, address: int, data: bytes, is_checked: bool) -> None:
        """A store that leaves memory as it was does not count, since its order cannot matter."""
        if address + len(data) <= self._before.end and self._before.peek(address, len(data)) != data:
            self._before.write(address, data)
            earlier = (self._stores, self._loads) if is_checked else (self._loads,)
            self._note(_Access(kind, step, address, address + len(data)), self._stores, earlier)

    def _note(self, access: _Access, latest: dict[int, _Access], tables: tuple[dict[int, _Access], ...]) -> None:
        kind, step, start, stop = access
        words = range(start // _DOUBLEWORD, (stop - 1) // _DOUBLEWORD + 1)
        for met in {table[word] for table in tables for word in words if word in table}:
            if met.step < step and met.start < stop and start < met.stop:
                distance = bin_for(step - met.step, DISTANCES)
                self._counts[hazard_name(met.kind, kind, distance, (met.start, met.stop) == (start, stop))] += 1
        latest.update(dict.fromkeys(words, access))
