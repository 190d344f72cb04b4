"""The trace that ptoref writes. Users store these, so a field never changes its meaning."""

import gzip
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Any

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath, replacing
from ptoref.machine.machine import Machine
from ptoref.machine.records import Access, Fault, RegisterUse, RunResult, Step
from ptoref.machine.stepwise import run_stepwise
from ptoref.trace import lanes
from ptoref.trace.reader import MAX_LINE
from ptoref.trace.rows import KEPT, REGISTERS, Record

encode = json.JSONEncoder(separators=(",", ":")).encode


def trap_cause(fault: Fault) -> int:
    return fault.cause << 8 | fault.number


def record_of(step: Step) -> Record:
    """All the effects of one instruction, as one record."""
    writes = [write for write in step.writes if write.selector in KEPT]
    return commit_fields(step, writes, step.accesses) | closing_fields(step)


def commit_fields(step: Step, writes: Sequence[RegisterUse], accesses: Sequence[Access]) -> Record:
    """QEMU's fields for these effects of the instruction, with a list wherever they cannot hold them all."""
    write = next((each for each in writes if each.selector in REGISTERS), None)
    access = next((each for each in accesses if each.is_store), accesses[0] if accesses else None)
    record: Record = {
        "pc": step.pc,
        "insn": int.from_bytes(step.bytes, "little"),
        "len": len(step.bytes),
        "wb_valid": int(write is not None),
        "wb_rd": write.selector if write else 0,
        "wb_data": write.value if write else 0,
        "mem_valid": int(access is not None),
        "mem_is_store": int(access.is_store) if access else 0,
        "mem_addr": access.address if access else 0,
        "mem_wdata": access.value if access and access.is_store else 0,
        "mem_rdata": access.value if access and not access.is_store else 0,
        "mem_size": access.size if access else 0,
        "trap_valid": 0,
        "trap_cause": 0,
        "traparg0": 0,
        "next_pc": step.pc,
    }
    if len(writes) > record["wb_valid"]:
        record["writes"] = [{"rd": each.selector, "data": each.value} for each in writes]
    if len(accesses) > 1:
        record["accesses"] = [
            {"is_store": int(each.is_store), "addr": each.address, "size": each.size, "data": each.value}
            for each in accesses
        ]
    return record


def closing_fields(step: Step) -> Record:
    """What only the last row of an instruction has."""
    fields: Record = {"next_pc": step.next_pc, "flags": step.flags}
    if step.fault:
        fields |= {"trap_valid": 1, "trap_cause": trap_cause(step.fault), "traparg0": step.fault.address}
    if step.tiles or (step.operation and not step.fault):
        fields["tiles"] = [
            {"dtype": tile.dtype, "rows": tile.rows, "columns": tile.columns, "data": tile.to_bytes().hex()}
            for tile in step.tiles
        ]
    if step.stores:
        fields["stores"] = [{"addr": address, "data": data.hex()} for address, data in lanes.certain_stores(step)]
    return fields


class TraceWriter:
    """Runs a machine, and writes a line for each instruction."""

    def __init__(self, machine: Machine, file: IO[Any]) -> None:
        self._machine = machine
        self._file = file
        self._written = 0

    def write(self, step: Step) -> None:
        line = encode({"cycle": self._written} | record_of(step)) + "\n"
        if len(line) > MAX_LINE:
            raise InputError(f"the record of `{step.text}` at {step.pc:#x} passes the limit of {MAX_LINE // MIB} MiB")
        self._file.write(line)
        self._written += 1

    def run(self, max_steps: int | None = None) -> RunResult:
        """As `Machine.run`."""
        return run_stepwise(self._machine, self.write, max_steps)


@contextmanager
def tracing(machine: Machine, path: StrPath) -> Iterator[TraceWriter]:
    """A writer to this file, which is gzipped if its name ends in .gz, and appears only if the block ends well.

    `-` is the standard output.
    """
    if path == "-":
        yield TraceWriter(machine, sys.stdout)
    elif Path(path).suffix != ".gz":
        with replacing(path, "w") as file:
            yield TraceWriter(machine, file)
    else:
        # By default the header would hold the time and the name of the draft.
        with (
            replacing(path) as packed,
            TextIOWrapper(gzip.GzipFile("", "wb", 6, packed, mtime=0), encoding="utf-8") as file,
        ):
            yield TraceWriter(machine, file)


def write_trace(machine: Machine, path: StrPath, max_steps: int | None = None) -> RunResult:
    """Runs the machine to its end, and saves the trace."""
    with tracing(machine, path) as writer:
        return writer.run(max_steps)
