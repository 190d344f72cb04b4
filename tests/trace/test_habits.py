"""The peculiarities of the traces of QEMU, linx-model and LinxCore, imitated here on our own programs."""

import json

import pytest

import ptoref
from tests.trace.samples import BASE, cli, machine_for, save_program, text_view, trace_of, verdict, without

FRAME = "C.BSTART.STD\n lui 48, ->sp\n C.BSTOP\n FENTRY [s0 ~ s1], sp!, 16\n FEXIT [s0 ~ s1], sp!, 16"


def test_qemu_counts_pcs_from_the_first_in_linx_models_dialect(tmp_path):
    def from_zero(records):
        return [each | {"pc": each["pc"] - BASE, "next_pc": each["next_pc"] - BASE} for each in records]

    records = trace_of(machine_for(FRAME), "linx-model")
    assert verdict(machine_for(FRAME), records) and verdict(machine_for(FRAME), from_zero(records))
    assert not verdict(machine_for(FRAME), [*from_zero(records[:2]), *records[2:]])
    assert verdict(machine_for(FRAME), from_zero(trace_of(machine_for(FRAME), "qemu"))).difference.field == "pc"


@pytest.mark.parametrize("has_one_row", [False, True])
def test_qemu_leaves_out_a_frame_commands_accesses(has_one_row):
    records = [each | {"mem_valid": 0} for each in trace_of(machine_for(FRAME), "linx-model")]
    if has_one_row:
        records = [each for each in records if each["next_pc"] != each["pc"]]
    assert set(verdict(machine_for(FRAME), records).missing) == {"frames"}
    assert verdict(machine_for(FRAME), records, unchecked="frames")
    assert not verdict(machine_for(FRAME), [*records[:-1], records[-1] | {"dst0_data": 9}], unchecked="frames")


def test_qemu_reports_a_discarded_result_as_zero():
    text = "C.BSTART.STD\n addi zero, 5, ->zero\n sdi a0, [zero, 0]"
    start, discard, other = trace_of(machine_for(text), "qemu")[1:]
    reported = {"dst_valid": 1, "dst_reg": 0, "dst_data": 0}
    assert verdict(machine_for(text), [start, discard | reported, other])
    assert not verdict(machine_for(text), [start, discard | reported | {"dst_reg": 3}, other])
    assert not verdict(machine_for(text), [start, discard, other | reported])


def test_a_trap_in_linxcores_text_view(tmp_path):
    text = "C.BSTART.STD\n addi zero, 1, ->a0\n lwi [a0, 0], ->a1"

    def check(view, **options):
        (tmp_path / "t").write_text(view)
        return ptoref.check_trace(machine_for(text), tmp_path / "t", expect_fault="DataAlignment", **options)

    view = text_view(trace_of(machine_for(text), "linxcore"))
    assert "trap=cause=0x22 arg0=0x0000000000000001" in view and check(view)
    assert check(view.replace("cause=0x22", "cause=0x23")).difference.field == "trap_cause"
    assert check(view.replace("arg0=0x0000000000000001", "arg0=0x0"), unchecked="traparg0")


def test_linxcore_may_omit_the_last_marker():
    text = "C.BSTART.STD\n addi zero, 1, ->a0\n C.BSTOP"
    records = trace_of(machine_for(text))[:-1]
    assert verdict(machine_for(text), records).verdict == "short"
    assert verdict(machine_for(text), records, unchecked="markers")
    assert verdict(machine_for(text), records[:-1], unchecked="markers").verdict == "short"


@pytest.mark.parametrize(("dialect", "queue"), [("linxcore", (1, 31, 0x1FD)), ("linxcore-no-queues", (0, 0, 0))])
def test_a_trace_for_linxcores_comparer(tmp_path, dialect, queue):
    text = """
        C.BSTART.STD; lui 48, ->sp; addi zero, 0x1fd, ->t; sbi t#1, [sp, 0]; lbi [sp, 0], ->a0; lbui [sp, 0], ->a1
        C.BSTART.STD; C.BSTOP; C.BSTART.STD; C.BSTOP; FENTRY [a0 ~ a1], sp!, 16
        C.BSTART DIRECT, end; FEXIT [a0 ~ a1], sp!, 16; C.BSTOP; end: C.BSTART.STD
    """
    program, *options = save_program(tmp_path, text)
    assert cli("run", program, *options, "--trace", tmp_path / "t", "--trace-dialect", dialect).exit_code == 0
    rows = list(map(json.loads, (tmp_path / "t").read_text().splitlines()))
    needed = set(without(trace_of(machine_for(text), "qemu")[0], "cycle", "block", "lane", "tile"))
    assert len(needed) == 25 and all(row.keys() >= needed for row in rows)
    assert (rows[2]["wb_valid"], rows[2]["wb_rd"], rows[2]["dst_data"]) == queue
    assert (rows[3]["mem_wdata"], rows[4]["mem_rdata"], rows[5]["mem_rdata"]) == (0x1FD, 2**64 - 3, 0xFD)
    # Only the header that ends a block comes twice. FENTRY has three rows, and FEXIT, which only branches, has none.
    assert [row["next_pc"] == row["pc"] for row in rows[6:]] == [1, 0, 0, 0, 0, 1, 1, 0, 0, 0]
    assert cli("check", program, tmp_path / "t", *options, "--unchecked", "markers").exit_code == 0
