"""Times a function of ours beside a baseline."""

import resource
import time
from collections.abc import Callable
from typing import NamedTuple

Work = Callable[[], object]


class Row(NamedTuple):
    """One line of the table: our figure for some work, and a baseline's figure beside it."""

    work: str
    beside: str
    ours: float  # seconds
    theirs: float
    target: float | None = None  # the greatest ratio that we aim for
    is_memory: bool = False  # if so, the two figures are bytes

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs


def cpu_seconds() -> float:
    """The CPU time of this process and of the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_times(*contenders: Work, rounds: int = 5) -> list[float]:
    """The least CPU time of each contender. They run in turn, so that a noisy machine slows all of them alike."""
    best = [float("inf")] * len(contenders)
    for _ in range(rounds):
        for at, work in enumerate(contenders):
            start = cpu_seconds()
            work()
            best[at] = min(best[at], cpu_seconds() - start)
    return best


def compare(
    work: str, ours: Work, beside: str, theirs: Work, target: float | None = None, rounds: int = 5, turns: int = 1
) -> Row:
    """Times two functions. If each repeats its work `turns` times, the row has the time of one repetition."""
    our_time, their_time = best_times(ours, theirs, rounds=rounds)
    return Row(work, beside, our_time / turns, their_time / turns, target)
