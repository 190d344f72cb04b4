"""Runs a machine, and saves its trace."""

import gzip
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath, replacing
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult, Step
from ptoref.machine.stepwise import run_stepwise
from ptoref.trace.commit import Record
from ptoref.trace.linxcore import LinxCoreRows
from ptoref.trace.native.handover import Handover
from ptoref.trace.numerics.recording import recorded
from ptoref.trace.readers.lines import MAX_LINE
from ptoref.trace.records import line_of, record_of

if TYPE_CHECKING:
    from ptoref.machine.recorder import Batch, Recorder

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
        self._machine, self._file = machine, file
        self._rows_by_pe = [TRACE_DIALECTS[dialect]() for _ in range(machine.pes)]
        self._written = 0
        self._handover = Handover(machine) if dialect == "ptoref" else None

    def write(self, step: Step) -> None:
        for row in self._rows_by_pe[step.pe](step):
            if self._machine.pes > 1:
                row = {"pe": step.pe} | row
            if not self._written:
                row = row | recorded(self._machine)
            line = line_of(row, self._written)
            if len(line) > MAX_LINE:
                limit = f"the limit of {MAX_LINE // MIB} MiB"
                raise InputError(f"the record of `{step.text}` at {step.pc:#x} passes {limit}")
            self._file.write(line)
            self._written += 1

    def run(self, max_steps: int | None = None) -> RunResult:
        """As `Machine.run`."""
        if not self._handover:
            return run_stepwise(self._machine, self.write, max_steps)
        return self._handover.run(self.write, self._write_batch, max_steps)

    def _write_batch(self, recorder: "Recorder", max_steps: int) -> "Batch":
        from ptoref.trace.native.writing import line_writer

        batch = recorder.write(max_steps)
        self._write_bytes(line_writer(self._machine).lines(recorder, batch.end, self._written))
        self._written += batch.steps
        return batch

    def _write_bytes(self, text: memoryview) -> None:
        if isinstance(self._file, TextIOWrapper) and self._file.encoding.lower() == "utf-8":
            self._file.flush()
            self._file.buffer.write(text)
        else:
            self._file.write(str(text, "ascii"))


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
