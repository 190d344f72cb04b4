"""Shrinks a program that fails on the user's simulator."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ptoref.errors import InputError, PtorefError
from ptoref.files import MIB
from ptoref.gen.images import bootable, image_files
from ptoref.image import Image
from ptoref.isa.targets import Target
from ptoref.machine.machine import Machine
from ptoref.shrink.case import Case
from ptoref.shrink.footprint import Footprint
from ptoref.shrink.shrinker import Shrinker
from ptoref.trace.report import Report

_MOST_BYTES = 32 * MIB
_PLACEHOLDER = re.compile(r"\{(bin|memh|elf|bytes|trace)\}")
_LOG_TAIL = 2000  # bytes of a simulator's log that a message quotes


class Simulator:
    """A command that runs one program, and leaves its trace in {trace} or else prints it."""

    def __init__(self, command: str, folder: Path, timeout: float) -> None:
        try:
            self._words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"--run: {str(error).lower()}") from None
        self._named = set(_PLACEHOLDER.findall(command))
        if not self._named & {"bin", "memh", "elf"}:
            raise InputError("--run: the command must name its program as {bin}, {memh} or {elf}")
        self._folder, self._timeout = folder, timeout
        self.runs = 0

    def trace_of(self, image: Image) -> Path:
        """A simulation that takes too long is stopped, and its trace so far is used."""
        trace, paths = self._folder / "trace", {}
        for suffix, content in image_files(image, with_elf="elf" in self._named).items():
            paths[suffix] = self._folder / f"program.{suffix}"
            paths[suffix].write_bytes(content)
        values = {**paths, "trace": trace, "bytes": len(image.segments[0].bytes)}
        words = [_PLACEHOLDER.sub(lambda match: str(values[match[1]]), word) for word in self._words]
        trace.write_bytes(b"")
        self.runs += 1
        with (self._folder / "log").open("wb") as log, trace.open("ab") as printed:
            output = log if "trace" in self._named else printed
            process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=log, process_group=0)
            try:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(self._timeout)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        return trace

    @property
    def log_tail(self) -> str:
        return (self._folder / "log").read_bytes()[-_LOG_TAIL:].decode(errors="replace").strip()


class Shrunk(NamedTuple):
    case: Case
    image: Image
    report: Report
    steps_before: int


class Reference(NamedTuple):
    target: Target
    machine_for: Callable[[Image], Machine]
    check: Callable[[Machine, Path], Report]
    most_steps: int


def shrink(program: Image, reference: Reference, simulator: Simulator, most_runs: int) -> Shrunk:
    """Each trial boots as the program does, and the reference must end it in the same way."""
    base, end = program.segments[0].address, program.segments[-1].end
    if end - base > _MOST_BYTES:
        raise InputError(f"{program.name}: it spans {end - base:,} bytes; the limit is {_MOST_BYTES // MIB} MiB")

    def image_of(case: Case) -> Image:
        return replace(bootable(case.image, base, reference.target, program.kind), entry=program.entry)

    def prepare(case: Case) -> Machine:
        return reference.machine_for(image_of(case))

    def check(case: Case) -> Report:
        return reference.check(prepare(case), simulator.trace_of(image_of(case)))

    whole = Case(program.flatten(base), (), reference.machine_for(program).pc, None, reference.most_steps, False, base)
    original, reports = Footprint(prepare(whole), whole.steps), [check(whole)]
    _require_failure(program, original, reports[0], simulator)
    outside = {run for run in original.data if not base <= run.start < run.stop <= end}

    def shows(case: Case) -> int | None:
        """A trial that reads what the program never set, or leaves its memory, could fail for that reason alone."""
        with suppress(PtorefError):
            trial = Footprint(prepare(case), case.steps + 8) if simulator.runs < most_runs else None
            if (
                trial
                and _ending(trial) == _ending(original)
                and trial.unset_registers <= original.unset_registers
                and all(base <= run.start < run.stop <= end or run in outside for run in trial.data)
                and _kind(report := check(case)) == _kind(reports[0])
            ):
                reports.append(report)
                return trial.result.steps
        return None

    shrinker = Shrinker(replace(whole, steps=original.result.steps), prepare, shows, must_boot=True)
    shrinker.skip_blocks()
    if not shrinker.drop_instructions():
        shrinker.trim_blocks()
    shrinker.drop_data()
    return Shrunk(shrinker.best, image_of(shrinker.best), reports[-1], original.result.steps)


def _require_failure(program: Image, original: Footprint, report: Report, simulator: Simulator) -> None:
    if report.passed:
        raise InputError(f"{program.name}: it passes on that simulator, so there is nothing to shrink")
    if original.result.reason == "limit":
        raise InputError(f"{program.name}: it does not end on the reference within --max-steps")
    if report.verdict == "empty":
        raise InputError(f"--run: the command gave no trace\n{simulator.log_tail}".strip())
    if report.missing:
        raise InputError(f"--run: the trace lacks effects; waive them with --unchecked {','.join(report.missing)}")


def _ending(run: Footprint) -> tuple[object, ...]:
    return run.result.reason, run.result.exit_status, run.result.fault and run.result.fault.name


def _kind(report: Report) -> tuple[object, ...]:
    difference = report.difference
    return (report.verdict, difference.name, difference.field) if difference else (report.verdict,)
