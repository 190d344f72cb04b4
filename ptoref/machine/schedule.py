"""Whose turn it is. That depends only on the seed and on what the program has done, so a run can be repeated."""

from collections.abc import Sequence
from random import Random

from ptoref.machine.contexts import PES, members

# In steps. A quantum grows with the work that its PE has done, so that a long run seldom switches. It soon reaches a
# usual length and then grows slowly, since real PEs run side by side, and real kernels lean on that.
_SHORTEST_QUANTUM, _USUAL_QUANTUM, _LONGEST_QUANTUM = 32, 1536, 1 << 17
_EARLY_WORK_PER_STEP, _LATE_WORK_PER_STEP = 4, 128
_IDLE_STEPS = 512  # without a change to any register
_SEEDED_SCALES = 10  # A seeded quantum has up to 1, 2, 4 ... or 512 steps.

# By the PE that ran last and the set that can run: those PEs, starting with the next.
_CANDIDATES = [
    [sorted(members(pes), key=lambda pe: (pe - last - 1) % len(PES)) for pes in range(1 << len(PES))] for last in PES
]


class Schedule:
    """Without a seed, the PEs take turns in order. Sets of PEs are bits."""

    def __init__(self, seed: int | None, now: int) -> None:
        self.pe = PES[-1]
        self._quantum_start = self.quantum_end = now  # values of Cycle
        self._random = None if seed is None else Random(seed)
        self._work = [0 for _ in PES]
        self._registers: list[Sequence[int]] = [() for _ in PES]  # at the end of each PE's latest quantum
        self._unchanged = [0 for _ in PES]  # for how many steps they have been so

    def next_quantum(self, now: int, runnable: int, registers: Sequence[int]) -> None:
        """`registers` are those of the PE whose quantum is over."""
        self._account(now - self._quantum_start, runnable, registers)
        candidates = _CANDIDATES[self.pe][runnable]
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
        self._unchanged[pe] = self._unchanged[pe] + steps if registers == self._registers[pe] else 0
        is_in_the_way = self._unchanged[pe] >= _IDLE_STEPS and any(
            self._unchanged[other] < _IDLE_STEPS for other in members(runnable)
        )
        self._work[pe] = 0 if is_in_the_way else self._work[pe] + steps
        self._registers[pe] = registers

    def _earned(self) -> int:
        work = self._work[self.pe]
        early = min(work // _EARLY_WORK_PER_STEP, _USUAL_QUANTUM)
        return min(max(early, work // _LATE_WORK_PER_STEP), _LONGEST_QUANTUM)
