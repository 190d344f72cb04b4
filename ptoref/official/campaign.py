"""Compares many programs, given or generated, and sums up what was found."""

import gc
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from ptoref import paths
from ptoref.errors import PtorefError
from ptoref.isa import DEFAULT_TARGET
from ptoref.machine.machine import Machine
from ptoref.official.lockstep import Reach, Verdict, lockstep
from ptoref.official.machine import OfficialMachine
from ptoref.shrink.case import Case
from ptoref.workers import worker_pool

_BATCH = 16  # programs that a process takes at a time


class Job(NamedTuple):
    name: str
    prepare: Callable[[Machine], object]  # loads it into a new machine
    max_steps: int
    must_end: bool = True  # a program with a flipped bit may spin, or ask for what is not modelled


class Jobs(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> Job: ...


class Outcome(NamedTuple):
    name: str
    verdict: Verdict
    must_end: bool
    case: Case | None  # if it shows a difference


@dataclass(frozen=True)
class Models:
    """Makes the two machines of a comparison: ours, and that of the official ASL."""

    spec: str
    ram: int
    take_traps: bool = False
    asl: Path = paths.ASL
    isa: str = DEFAULT_TARGET

    def ours(self) -> Machine:
        return Machine(
            "pto-v0", self.ram, "python", isa=self.isa, take_traps=self.take_traps, specialise="never", asl=self.asl
        )

    def theirs(self) -> Machine:
        return OfficialMachine(self.spec, self.ram, isa=self.isa, take_traps=self.take_traps, corrects_errata=True)

    def compare(self, job: Job) -> Outcome:
        def loaded(machine: Machine) -> Machine:
            job.prepare(machine)
            return machine

        verdict = lockstep(loaded(self.ours()), loaded(self.theirs()), job.max_steps)
        found = verdict.difference if verdict.ending == "difference" else None
        case = Case.of(loaded(self.ours()), found.step) if found else None
        return Outcome(job.name, verdict, job.must_end, case)


def outcomes(models: Models, jobs: Jobs, processes: int) -> Generator[Outcome, None, None]:
    """Compares each job, and gives the outcomes in the order of the jobs."""
    models.ours(), models.theirs()  # Translates both once, for all processes.
    if processes == 1 or len(jobs) == 1:
        yield from _compare_all(models, jobs, range(len(jobs)))
        return
    size = max(1, min(_BATCH, len(jobs) // processes))
    batches = (range(len(jobs))[first : first + size] for first in range(0, len(jobs), size))
    try:
        with worker_pool(processes) as pool:
            for future in [pool.submit(_compare_batch, models, jobs, batch) for batch in batches]:
                yield from future.result()
    except BrokenProcessPool:
        raise PtorefError("a process that was comparing programs died; did memory run out?") from None


def _compare_batch(models: Models, jobs: Jobs, indices: Sequence[int]) -> list[Outcome]:
    return list(_compare_all(models, jobs, indices))


def _compare_all(models: Models, jobs: Jobs, indices: Sequence[int]) -> Iterator[Outcome]:
    # A new official state is tens of thousands of objects. At its usual pace the collector would take most of the time.
    usual = gc.get_threshold()
    gc.set_threshold(200_000, 2, 10)
    try:
        yield from (models.compare(jobs[index]) for index in indices)
    finally:
        gc.set_threshold(*usual)


@dataclass
class Summary:
    steps: int = 0
    endings: Counter[str] = field(default_factory=Counter)
    reach: Reach = field(default_factory=Reach)
    cut_short: dict[str, list[str]] = field(default_factory=dict)  # the names of programs, by erratum
    differing: dict[str, list[str]] = field(default_factory=dict)  # likewise, by the kind of difference
    examples: dict[str, Outcome] = field(default_factory=dict)  # the shortest of each kind
    unfinished: list[Outcome] = field(default_factory=list)

    def add(self, outcome: Outcome) -> None:
        verdict = outcome.verdict
        self.steps += verdict.steps
        self.endings[verdict.ending] += 1
        self.reach.add(verdict.reach)
        if verdict.ending == "erratum":
            self.cut_short.setdefault(verdict.note, []).append(outcome.name)
        elif verdict.difference:
            kind = verdict.difference.kind
            self.differing.setdefault(kind, []).append(outcome.name)
            self.examples[kind] = min(self.examples.get(kind, outcome), outcome, key=lambda each: each.verdict.steps)
        elif verdict.ending in ("limit", "not modelled") and outcome.must_end:
            self.unfinished.append(outcome)

    @property
    def status(self) -> int:
        """A difference counts before what could not be compared, and that before a step limit."""
        endings = {outcome.verdict.ending for outcome in self.unfinished}
        return 1 if self.differing else 2 if "not modelled" in endings else 3 if endings else 0
