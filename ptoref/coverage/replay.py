"""The coverage of traces that have passed. Their programs run again to count it, so a plain check pays nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from ptoref.coverage.coverage import Coverage
from ptoref.machine.machine import Machine
from ptoref.trace.report import Report
from ptoref.workers import worker_pool

_T = TypeVar("_T")


def replayed(machine_for: Callable[[_T], Machine], checked: Sequence[tuple[_T, Report]], jobs: int) -> Coverage:
    total, replay = Coverage(), partial(_replay, machine_for)
    passed = [each for each in checked if each[1].passed]
    with worker_pool(jobs) as pool:
        for coverage in map(replay, passed) if jobs == 1 else pool.map(replay, passed):
            total.add(coverage)
    return total


def _replay(machine_for: Callable[[_T], Machine], checked: tuple[_T, Report]) -> Coverage:
    """A run that the RTL led another way, by an interrupt or a device, cannot be repeated, and counts for nothing."""
    (program, report), coverage = checked, Coverage()
    steps = sum(1 for _ in islice(coverage.steps(machine_for(program), report.unchecked), report.steps + 1))
    return coverage if steps == report.steps else Coverage()
