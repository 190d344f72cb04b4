"""Proves, from the steps that they take, that PEs are in loops which only another PE's store could end."""

from collections import Counter

from ptoref.machine.pe_numbers import PES
from ptoref.machine.records import Step

_PASSES = 6  # A queue remembers four results, so by then a loop has nothing left from before it.
_MOST_STEPS = 4096


class PollingWatch:
    def __init__(self) -> None:
        self.polling = 0  # a bit for each PE
        self._effects: dict[tuple[int, int], object] = {}  # by PE and pc
        self._passes: Counter[tuple[int, int]] = Counter()
        self._addresses: list[set[int]] = [set() for _ in PES]
        self._steps = 0

    def note(self, step: Step) -> bool:
        """Says whether the PEs may still be stuck."""
        place, effects = (step.pe, step.pc), (step.next_pc, step.writes, step.accesses)
        loaded = {(each.address, each.size, each.value) for each in step.accesses if not each.is_store}
        changes_memory = any((each.address, each.size, each.value) not in loaded for each in step.accesses)
        self._steps += 1
        self._passes[place] += 1
        self._addresses[step.pe].update(address for address, *_ in loaded)
        if self._passes[place] > _PASSES:
            self.polling |= 1 << step.pe
        is_repeated = self._effects.setdefault(place, effects) == effects
        return is_repeated and not (changes_memory or step.operation or step.meeting) and self._steps < _MOST_STEPS

    def addresses(self, pe: int) -> list[int]:
        """Those that its loop reads."""
        return sorted(self._addresses[pe])
