"""Watches the steps of PEs, to prove that they are in loops which only a store by another PE could end."""

from collections import Counter

from ptoref.machine.pe_numbers import PES
from ptoref.machine.records import Step

_PASSES = 6  # A queue holds four results, so after this many passes it holds nothing from before the loop.
_MOST_STEPS = 4096


class PollingWatch:
    def __init__(self) -> None:
        self.polling = 0  # a bit for each PE that has been proved to be in such a loop
        self._effects: dict[tuple[int, int], object] = {}  # by PE and pc
        self._passes: Counter[tuple[int, int]] = Counter()
        self._addresses: list[set[int]] = [set() for _ in PES]
        self._steps = 0

    def note(self, step: Step) -> bool:
        """Gives False once a step shows that a PE makes progress, or once the watch has lasted too long."""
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
        """The addresses that the loop of this PE reads."""
        return sorted(self._addresses[pe])
