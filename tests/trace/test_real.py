"""Traces of other people's simulators and cores, in the folder that PTOREF_REAL names.

docs/validation.md lists them.
"""

import json

import pytest

import ptoref
from ptoref.trace.readers.lines import read_records
from ptoref.trace.readers.names import Names
from tests.targets.linx import FEBRUARY
from tests.targets.test_real_programs import real
from tests.trace.samples import cli

MARKER = ptoref.assemble("FRET.STK [ra ~ ra], sp!, 8")
PORTS = "wb0_valid=valid,wb0_pc=pc,wb_regdst=wb_rd,wb_value=wb_data,wb1_valid=valid.1,wb1_pc=pc.1"


def image_in(trace):
    """The entry point and a $readmemh image, rebuilt from the rows. A frame command stands in for a missing row."""
    rows = [row for _, row in read_records(trace, Names())]
    rows = [{key: int(str(value), 0) if isinstance(value, str) else value for key, value in r.items()} for r in rows]
    image, stored = {}, set()
    for row in rows:
        image |= enumerate(row["insn"].to_bytes(row["len"], "little"), row["pc"])
        if row["mem_valid"]:
            data = dict(enumerate(row["mem_rdata"].to_bytes(8, "little")[: row["mem_size"]], row["mem_addr"]))
            stored |= data.keys() if row["mem_is_store"] else set()
            image |= {address: byte for address, byte in data.items() if address not in stored}
    for row in rows[:-1]:
        if row["next_pc"] not in image:
            image = dict(enumerate(MARKER, row["next_pc"])) | image
    return rows[0]["pc"], "".join(f"@{address:x}\n{byte:02x}\n" for address, byte in sorted(image.items()))


def check(program, trace, *words):
    return json.loads(cli("check", program, trace, "--isa", FEBRUARY, *words, "--json").output)


@pytest.mark.parametrize("name", ["coremark", "dhrystone"])
def test_every_row_of_linxcores_traces(tmp_path, name):
    trace = real(f"{name}_dut_trace.txt")
    entry, image = image_in(trace)
    (tmp_path / "p.memh").write_text(image)
    report = check(tmp_path / "p.memh", trace, "--entry", entry, "--unchecked", "queues,markers")
    assert (report["verdict"], report["records"]) == ("match", 300), report["message"]


@pytest.mark.parametrize(("tool", "waivers"), [("qemu", "queues,copy-loads"), ("pyc", "queues,copy-loads,direction")])
@pytest.mark.parametrize(
    ("program", "case"),
    [
        ("scalar_mcopy_mset", "00_MODEL-SCALAR-COMMIT-SMOKE_seed1001"),
        ("scalar_mcopy_mset", "01_MODEL-SCALAR-MCOPY-MSET_seed1002"),
        ("privileged_exception_edge", "05_MODEL-PRIVILEGED-EXCEPTION-EDGE_seed2004"),
    ],
)
def test_the_traces_of_qemu_and_pycircuit(program, case, tool, waivers):
    files = real(f"llvm_elf/model_{program}.elf"), real(f"model_diff_work/{case}/{tool}.jsonl")
    assert check(*files, "--base", 0x10000, "--unchecked", waivers)["passed"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "entry"), [("coremark", 0x119C0), ("dhrystone", 0x11418)])
def test_the_ports_of_a_verilog_core(name, entry):
    start = "--entry", entry, "--reg", "sp=0xffff0", "--reg", "ra=0", "--columns", PORTS
    waivers = "--unchecked", "insn,next_pc,memory,frames,slot-writes,queues"
    report = check(real(f"{name}_full.memh"), real(f"{name}_ports.txt"), *start, *waivers)
    assert report["passed"] and report["steps"] > 750_000, report["message"]
