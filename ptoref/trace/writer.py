"""Runs a machine, and saves its trace."""

import gzip
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any

import orjson

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath, replacing
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult, Step
from ptoref.machine.stepwise import run_stepwise
from ptoref.trace.commit import FORMAT_VERSION, Record
from ptoref.trace.linxcore import LinxCoreRows
from ptoref.trace.numerics.recording import recorded
from ptoref.trace.readers.lines import MAX_LINE
from ptoref.trace.records import record_of

Rows = Callable[[Step], Sequence[Record]]
TRACE_DIALECTS: dict[str, Callable[[], Rows]] = {
    "ptoref": lambda: lambda step: [record_of(step)],
    "linxcore": LinxCoreRows,
    "linxcore-no-queues": partial(LinxCoreRows, has_queues=False),
}


class TraceWriter:
    """Writes a line for each instruction, or for each of its rows in another dialect."""

    def __init__(self, machine: Machine, file: IO[Any], dialect: str = "ptoref") -> None:
        if dialect not in TRACE_DIALECTS:
            raise InputError(f"the dialect is {dialect!r}; it must be one of {', '.join(TRACE_DIALECTS)}")
        self._machine, self._file, self._rows = machine, file, TRACE_DIALECTS[dialect]()
        self._written = 0

    def write(self, step: Step) -> None:
        for row in self._rows(step):
            if not self._written:
                row = row | recorded(self._machine)
            line = f'{{"ptoref":{FORMAT_VERSION},"cycle":{self._written},{orjson.dumps(row).decode()[1:]}\n'
            if len(line) > MAX_LINE:
                limit = f"the limit of {MAX_LINE // MIB} MiB"
                raise InputError(f"the record of `{step.text}` at {step.pc:#x} passes {limit}")
            self._file.write(line)
            self._written += 1

    def run(self, max_steps: int | None = None) -> RunResult:
        """As `Machine.run`."""
        return run_stepwise(self._machine, self.write, max_steps)


@contextmanager
def tracing(machine: Machine, path: StrPath, dialect: str = "ptoref") -> Iterator[TraceWriter]:
    """A writer to this file, which is gzipped if its name ends in .gz, and appears only if the block ends well.

    `-` is the standard output.
    """
    if path == "-":
        yield TraceWriter(machine, sys.stdout, dialect)
    elif Path(path).suffix != ".gz":
        with replacing(path, "w") as file:
            yield TraceWriter(machine, file, dialect)
    else:
        # By default the header would hold the time and the name of the draft.
        with (
            replacing(path) as packed,
            TextIOWrapper(gzip.GzipFile("", "wb", 6, packed, mtime=0), encoding="utf-8") as file,
        ):
            yield TraceWriter(machine, file, dialect)


def write_trace(machine: Machine, path: StrPath, max_steps: int | None = None, dialect: str = "ptoref") -> RunResult:
    """Runs the machine to its end, and saves the trace."""
    with tracing(machine, path, dialect) as writer:
        return writer.run(max_steps)
