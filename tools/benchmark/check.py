"""`ptoref check` on a long scalar trace, beside `json.loads` on the same lines."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import ptoref
from ptoref.machine.machine import Machine
from ptoref.trace.commit import Record
from tools.benchmark.timing import Row, compare

_PROGRAM = """
        C.BSTART.STD
        lui 16, ->a1
        lui 1, ->a2
loop:   C.BSTART COND, loop
        ldi [a1, 0], ->a3
        add a3, a0, ->t
        xor t#1, a1, ->a3
        slli a3, 1, ->a4
        sdi a4, [a1, 8]
        addi a1, 8, ->a1
        addi a0, 1, ->a0
        setc.ne a0, a2
        C.BSTOP
"""
_NOT_IN_PYCIRCUIT = ("len", "mem_is_store", "traparg0", "flags", "writes")


def _machine() -> Machine:
    machine = Machine()
    machine.load(ptoref.assemble(_PROGRAM))
    return machine


def _in_hex(record: Record) -> Record:
    return {key: hex(value) if key.endswith(("pc", "insn", "data", "addr")) else value for key, value in record.items()}


def _as_pycircuit(record: Record) -> Record:
    return {key: value for key, value in record.items() if key not in _NOT_IN_PYCIRCUIT}


def _parse(lines: list[str]) -> None:
    for line in lines:
        json.loads(line)


def _check(path: Path) -> None:
    report = ptoref.check_trace(_machine(), path, unchecked="queues,direction")
    if not report.passed:
        raise AssertionError(report)


def rows() -> Iterator[Row]:
    forms: dict[str, Callable[[Record], Record]] = {
        "": dict,
        " in hex strings": _in_hex,
        " from pyCircuit": _as_pycircuit,
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.jsonl")
        ptoref.write_trace(_machine(), path)
        records = [json.loads(line) for line in path.read_text().splitlines()]
        for name, form in forms.items():
            lines = [json.dumps(form(record), separators=(",", ":")) + "\n" for record in records]
            path.write_text("".join(lines))
            work = f"Checking {len(lines):,} records{name}"
            yield compare(work, partial(_check, path), "`json.loads`", partial(_parse, lines), 4, rounds=3)
