"""Whose turn it is. That depends only on the seed and on what the program has done, so a run can be repeated."""

from collections.abc import Sequence
from random import Random

from ptoref.machine.contexts import PES

# In steps. A quantum grows with the work that its PE has done, so that a long run seldom switches.
_SHORTEST_QUANTUM, _LONGEST_QUANTUM = 32, 1 << 17
_WORK_PER_STEP_OF_QUANTUM = 16
_SEEDED_SCALES = 10  # A seeded quantum has up to 1, 2, 4 ... or 512 steps.


class Schedule:
    """Without a seed, the PEs take turns in order. Sets of PEs are bits."""

    def __init__(self, seed: int | None, now: int) -> None:
        self.pe = PES[-1]
        self._quantum_start = self.quantum_end = now  # values of Cycle
        self._random = None if seed is None else Random(seed)
        self._work = [0 for _ in PES]
        self._registers: list[Sequence[int]] = [() for _ in PES]  # at the end of each PE's latest quantum
        self._busy = 0  # those whose latest quantum changed a register

    def next_quantum(self, now: int, runnable: int, registers: Sequence[int]) -> None:
        """`registers` are those of the PE whose quantum is over."""
        self._account(now - self._quantum_start, runnable, registers)
        candidates = [pe for pe in (*PES[self.pe + 1 :], *PES[: self.pe + 1]) if runnable >> pe & 1]
        if self._random:
            random = self._random.random  # Of its methods, only this one is the same in every Python.
            self.pe = candidates[int(random() * len(candidates))]
            length = 1 + int(random() * ((1 << int(random() * _SEEDED_SCALES)) + self._earned()))
        else:
            self.pe = candidates[0]
            length = _SHORTEST_QUANTUM + self._earned()
        self._quantum_start, self.quantum_end = now, now + length

    def _account(self, steps: int, runnable: int, registers: Sequence[int]) -> None:
        """A PE that changes no register is likely polling, and gives way to those that work."""
        pe = self.pe
        self._busy = self._busy & ~(1 << pe) | (registers != self._registers[pe]) << pe
        is_in_the_way = self._busy & runnable and not self._busy >> pe & 1
        self._work[pe] = 0 if is_in_the_way else self._work[pe] + steps
        self._registers[pe] = registers

    def _earned(self) -> int:
        return min(self._work[self.pe] // _WORK_PER_STEP_OF_QUANTUM, _LONGEST_QUANTUM)
