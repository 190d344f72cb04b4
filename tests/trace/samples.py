"""A program with every kind of effect, and its trace as each simulator would give it."""

import csv
import io
import json

import numpy as np
from click.testing import CliRunner

import ptoref
from ptoref.cli import main
from ptoref.trace.checker import Checker
from ptoref.trace.records import record_of
from ptoref.trace.writer import TraceWriter
from tests.programs import dimensions, prepare, tload, tstore

BASE = 0x1000
DATA = np.array([1, 2.5, -3, 0.1, 7, 8, 9, 1e-3], np.float32)
MEMORY = {0x20000: DATA}
PROGRAM = f"""
        C.BSTART.STD
        lui 32, ->a1
        lui 33, ->a2
        addi zero, 16, ->a3
        subi zero, 3, ->a4
        addi zero, 27, ->a5
        lui 48, ->sp
loop:   C.BSTART COND, loop
        addi s0, 1, ->s0
        addi s0, 5, ->t
        addi t#1, 1, ->u
        swi u#1, [a2, 0]
        sbi a4, [a2, 9]
        lbi [a2, 9], ->s1
        setc.nei s0, 2
        C.BSTART.STD
        hl.ldip [a1, 0], ->s2, s3
        hl.ldip [a1, 16], ->s4, s5
        hl.sdip s2, s3, [a2, 16]
        ld.add [a2], a4, ->s6
        fdiv.fs s2, a4, ->s7
        C.BSTOP
        MSET [a2, a4, a5]
        MCOPY [a2, a1, a5]
        FENTRY [s0 ~ s2], sp!, 32
        FEXIT [s0 ~ s2], sp!, 32
        {tload("FP32", 2, 4, "a1", "a3", 128)}
        BSTART.VEC TMUL, FP32
        {dimensions(4, 2, 4)}
        B.IOT t#1, t#1, mask=1111, last, ->t<128B>
        {tstore("FP32", "t#1", "a2", "a3")}
        C.BSTART.STD
        lwi [a2, 4], ->a6
"""
DIALECTS = ["ptoref", "qemu", "linxcore", "pycircuit", "linx-model"]
# The effects of PROGRAM that each dialect cannot show.
_NOT_IN_QEMU = "tiles,stores,races,flags,copy-loads"
WAIVERS = {
    "ptoref": "",
    "qemu": f"{_NOT_IN_QEMU},queues",
    "linxcore": f"{_NOT_IN_QEMU},queues",
    "pycircuit": f"{_NOT_IN_QEMU},queues,direction,traparg0",
    "linx-model": _NOT_IN_QEMU,
}


def machine_for(text=PROGRAM, **setup):
    return prepare(text, **{"memory": MEMORY, "base": BASE} | setup)


def steps_of(machine):
    steps = []
    while step := machine.step():
        steps.append(step)
        if step.fault and not machine.take_traps:
            break
    return steps


def trace_of(machine, dialect="ptoref"):
    if dialect == "ptoref":
        return [record_of(step) for step in steps_of(machine)]
    rows = [row for step in steps_of(machine) for row in _rows(step, dialect)]
    return [_SPELLINGS[dialect]({"cycle": n} | row) for n, row in enumerate(rows)]


def written_records(machine, dialect="ptoref"):
    """The records as `ptoref run --trace` writes them."""
    TraceWriter(machine, file := io.StringIO(), dialect).run()
    return [json.loads(line) for line in file.getvalue().splitlines()]


def _rows(step, dialect):
    """A row for each store and each result. A header comes twice, except from pyCircuit."""
    writes = [each for each in step.writes if 0 < each.selector < 24 or dialect == "linx-model"]
    accesses = [each for each in step.accesses if each.is_store] or step.accesses
    if step.text.startswith(("FENTRY", "FEXIT")):
        accesses = [None, *accesses]
    count = max(len(writes), len(accesses), 1)
    if "BSTART" in step.text and dialect in ("qemu", "linxcore"):
        count, writes = 2, [None, *writes]
    for n in range(count):
        write, access = (each[n] if n < len(each) else None for each in (writes, accesses))
        last = n == count - 1
        row = {"pc": step.pc, "insn": int.from_bytes(step.bytes, "little"), "len": len(step.bytes)}
        row |= dict(zip(("wb_valid", "wb_rd", "wb_data"), (1, *write) if write else (0, 0, 0), strict=True))
        row |= {"mem_valid": 0, "mem_is_store": 0, "mem_addr": 0, "mem_size": 0, "mem_wdata": 0, "mem_rdata": 0}
        if access:
            row |= {"mem_valid": 1, "mem_is_store": int(access.is_store), "mem_addr": access.address}
            row |= {"mem_size": access.size, "mem_wdata" if access.is_store else "mem_rdata": access.value}
        row |= {"trap_valid": 0, "trap_cause": 0, "traparg0": 0, "next_pc": step.next_pc if last else step.pc}
        if step.fault and last:
            cause = step.fault.cause << 8 | step.fault.number
            row |= {"trap_valid": 1, "trap_cause": cause, "traparg0": step.fault.address}
        reads = [each for each in step.reads if each[0] < 24 and not step.operation]
        for name, read in zip(("src0", "src1"), [*reads, None, None], strict=False):
            row |= {f"{name}_valid": int(bool(read)), f"{name}_reg": read[0] if read else 0}
            row[f"{name}_data"] = read[1] if read else 0
        yield row | {"dst_valid": row["wb_valid"], "dst_reg": row["wb_rd"], "dst_data": row["wb_data"]}


def without(record, *starts):
    return {key: value for key, value in record.items() if not key.startswith(starts)}


def _linx_model(row):
    result = {"dst0_valid": row["wb_valid"], "dst0_kind": row["wb_valid"], "dst0_value": row["wb_rd"]}
    result |= {"dst0_data": row["wb_data"], "mem_is_load": row["mem_valid"] - row["mem_is_store"]}
    return without(row, "wb_", "dst_", "src") | result | {"len": 8 * row["len"], "src0_valid": 1, "src0_data": 0}


_SPELLINGS = {
    "qemu": lambda row: row | {"block_kind": "scalar", "lane_id": -1, "tile_meta": ""},
    "linxcore": lambda row: {"type": "commit", "seq": row["cycle"], "slot": 0} | row,
    "pycircuit": lambda row: without(row, "len", "src", "dst", "mem_is_store", "traparg0"),
    "linx-model": _linx_model,
}


def verdict(machine, records, **options):
    checker = Checker(machine, **options)
    try:
        for line, record in enumerate(records, 1):
            checker.feed(line, record)
        return checker.finish()
    except ptoref.Mismatch as mismatch:
        return mismatch.report


def lines_of(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def text_view(records):
    """The records in the format of LinxCore's dut_trace.txt."""

    def row(r):
        data = r["mem_wdata"] if r["mem_is_store"] else r["mem_rdata"]
        kind, arrow = ("ST", "=") if r["mem_is_store"] else ("LD", "=>")
        access = f"{kind}{r['mem_size']}@{r['mem_addr']:#x}{arrow}{data:#018x}" if r["mem_valid"] else "-"
        write = f"r{r['wb_rd']}={r['wb_data']:#018x}" if r["wb_valid"] else "-"
        trap = f"cause={r['trap_cause']:#x} arg0={r['traparg0']:#018x}" if r["trap_valid"] else "-"
        return (
            f"seq={r['seq']:08} | pc={r['pc']:#018x} | insn={r['insn']:#x} | len={r['len']} | next={r['next_pc']:#x}"
            f" | src0=- | dst={write} | wb={write} | mem={access} | trap={trap} | asm=a, ->b\n"
        )

    return "# LinxCore instruction trace\n\n" + "".join(map(row, records)) + f"\n# rows={len(records)}\n"


def table(records, separator=",", spell=str):
    """The records as CSV, in which a list is quoted JSON."""
    header = list({key: None for record in records for key in record})
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(header)
    for record in records:
        values = (record.get(key, "-") for key in header)
        writer.writerow(spell(c) if isinstance(c, int) else json.dumps(c) if isinstance(c, list) else c for c in values)
    return text.getvalue()


def save_program(folder, text=PROGRAM):
    """Saves the program and its data, and gives the arguments that run it."""
    (folder / "p.bin").write_bytes(ptoref.assemble(text, base=BASE))
    (folder / "data.bin").write_bytes(DATA.tobytes())
    return [folder / "p.bin", "--base", BASE, "--load", f"0x20000={folder / 'data.bin'}", "--backend", "python"]


def cli(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
