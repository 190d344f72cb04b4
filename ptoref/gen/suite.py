"""Writes many programs, with their traces and their manifest."""

import json
from collections.abc import Generator
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ptoref.coverage import Coverage
from ptoref.coverage.collector import Collector
from ptoref.errors import PtorefError
from ptoref.gen.backends import expect_programs
from ptoref.gen.generator import generate, name_of
from ptoref.gen.options import Options
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult, Step
from ptoref.machine.stepwise import run_stepwise
from ptoref.trace.writer import tracing
from ptoref.workers import worker_pool

_BATCH = 8  # programs that a process takes at a time


@dataclass
class Written:
    """What some programs amount to."""

    manifest: list[str] = field(default_factory=list)  # a line for each
    steps: int = 0
    tested: set[str] = field(default_factory=set)
    coverage: Coverage = field(default_factory=Coverage)  # empty unless it was asked for

    def add(self, other: "Written") -> None:
        self.manifest += other.manifest
        self.steps += other.steps
        self.tested |= other.tested
        self.coverage.add(other.coverage)


def write_programs(
    seed: int, options: Options, count: int, folder: Path, jobs: int = 1, counts_coverage: bool = False
) -> Generator[Written, None, None]:
    """Writes them in order, a few at a time. Counting their coverage takes longer than making them."""
    expect_programs(options, count)
    size = max(1, min(_BATCH, count // jobs))
    first, *rest = (range(count)[at : at + size] for at in range(0, count, size))
    write = partial(_write_batch, seed, options, folder, counts_coverage)
    if jobs == 1 or not rest:
        yield from map(write, [first, *rest])
        return
    yield write(first[:1])  # This translates the ASL once for all processes, and meets any bad option.
    try:
        with worker_pool(min(jobs, len(rest) + 1), "fork") as pool:
            yield from pool.map(write, [first[1:], *rest])
    except BrokenProcessPool:
        raise PtorefError("a process that was generating programs died; did memory run out?") from None


def _write_batch(seed: int, options: Options, folder: Path, counts_coverage: bool, indices: range) -> Written:
    written = Written()
    for index in indices:
        run = _TracedRun(folder / f"{name_of(seed, index)}.jsonl", counts_coverage)
        program = generate(seed, options, index, run)
        program.save(folder)
        line = json.dumps(program.manifest_entry) + "\n"
        written.add(Written([line], program.result.steps, set(program.tested), run.coverage))
    return written


class _TracedRun:
    """The run that confirms a finished program writes its trace too, and may count its coverage."""

    def __init__(self, path: Path, counts_coverage: bool) -> None:
        self._path, self._counts_coverage = path, counts_coverage
        self.coverage = Coverage()

    def __call__(self, machine: Machine, most_steps: int) -> RunResult:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with tracing(machine, self._path) as writer:
            if not self._counts_coverage:
                return writer.run(most_steps)
            self.coverage = Coverage()
            collector = Collector(self.coverage, machine)

            def record(step: Step) -> None:
                writer.write(step)
                collector.add(step)

            return run_stepwise(machine, record, most_steps)
