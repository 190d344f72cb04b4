"""Writes many programs, with their traces and their manifest, and counts what they cover."""

import io
import json
from collections.abc import Generator
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ptoref.coverage import Coverage
from ptoref.coverage.collector import Collector
from ptoref.errors import PtorefError
from ptoref.files import write_bytes
from ptoref.gen.generator import generate
from ptoref.gen.options import Options
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult, Step
from ptoref.machine.stepwise import run_stepwise
from ptoref.trace.writer import TraceWriter
from ptoref.workers import worker_pool

_BATCH = 8  # programs that a process takes at a time


class Written(NamedTuple):
    manifest: str
    coverage: Coverage


def write_programs(
    seed: int, options: Options, count: int, folder: Path, jobs: int = 1
) -> Generator[Written, None, None]:
    """In order, a few programs at a time."""
    size = max(1, min(_BATCH, count // jobs))
    first, *rest = (range(count)[at : at + size] for at in range(0, count, size))
    write = partial(_write_batch, seed, options, folder)
    if jobs == 1 or not rest:
        yield from map(write, [first, *rest])
        return
    yield write(first[:1])  # This translates the ASL once for all processes, and meets any bad option.
    try:
        with worker_pool(min(jobs, len(rest) + 1), "fork") as pool:
            yield from pool.map(write, [first[1:], *rest])
    except BrokenProcessPool:
        raise PtorefError("a process that was generating programs died; did memory run out?") from None


def _write_batch(seed: int, options: Options, folder: Path, indices: range) -> Written:
    manifest, coverage = [], Coverage()
    for index in indices:
        recording = _Recording()
        program = generate(seed, options, index, recording.run)
        program.save(folder)
        write_bytes(folder / f"{program.name}.jsonl", recording.trace.getvalue().encode())
        manifest.append(json.dumps(program.manifest_entry) + "\n")
        coverage.add(recording.coverage)
    return Written("".join(manifest), coverage)


class _Recording:
    """The run that proves a finished program gives its trace and its coverage too."""

    def run(self, machine: Machine, most_steps: int) -> RunResult:
        self.trace, self.coverage = io.StringIO(), Coverage()
        write, count = TraceWriter(machine, self.trace).write, Collector(self.coverage, machine).add

        def record(step: Step) -> None:
            write(step)
            count(step)

        return run_stepwise(machine, record, most_steps)
