"""What the two Linx targets have in common: calls, indirect blocks, long fills, and what is not modelled."""

import pytest

from ptoref.errors import NotModelledError
from tests.targets.linx import AUGUST, CODE, FEBRUARY, STACK, fault_of, prepare, run

pytestmark = pytest.mark.parametrize("isa", [FEBRUARY, AUGUST])

AFTER_CALL = """
    back: C.BSTART DIRECT, end; addi a0, 1, ->a0
    double: C.BSTART.STD RET; c.setc.tgt ra; add a0, a0, ->a0; C.BSTOP
    end:
"""


@pytest.mark.parametrize(
    "start", ["BSTART.STD CALL", "BSTART.FP CALL", "HL.BSTART.STD CALL", "HL.BSTART.FP CALL", "C.BSTART DIRECT"]
)
def test_a_call_returns_to_what_its_setret_names(isa, start):
    machine = run(isa, f"{start}, double; c.setret back, ->ra; C.BSTOP; addi zero, 1, ->a1; {AFTER_CALL}", a0=20)
    assert (machine.gpr["a0"], machine.gpr["a1"]) == (41, 0)


def test_a_call_without_setret_keeps_ra(isa):
    assert run(isa, "BSTART.STD CALL, end; C.BSTOP; end:", ra=0x1234).gpr["ra"] == 0x1234


@pytest.mark.parametrize("start", ["C.BSTART.STD ICALL", "C.BSTART.FP ICALL", "BSTART.STD ICALL", "BSTART.STD IND"])
def test_an_indirect_block_sets_its_own_target(isa, start):
    text = f"{start}; c.setret back, ->ra; c.setc.tgt a1; hl.liu double, ->t; c.setc.tgt t#1; {AFTER_CALL}"
    assert run(isa, text, a0=20).gpr["a0"] == 41


@pytest.mark.parametrize("transfer", ["RET", "IND", "ICALL", "DIRECT"])
def test_a_target_is_not_inherited(isa, transfer):
    text = f"C.BSTART.STD; c.setc.tgt ra; C.BSTART.STD {transfer}; C.BSTOP"
    assert fault_of(isa, text, ra=CODE + 8).name == "BundleControl"


def test_a_direct_start_and_a_setret_are_two_steps(isa):
    assert run(isa, "C.BSTART DIRECT, end; c.setret end, ->ra; C.BSTOP; end:").steps == 3


@pytest.mark.parametrize(("last", "skipped"), [("c.setc.eq", True), ("c.setc.ne", False)])
def test_the_last_condition_of_a_block_counts(isa, last, skipped):
    text = f"""
        C.BSTART.STD; c.setc.eq zero, zero
        C.BSTART COND, end; c.setc.eq zero, zero; {last} zero, zero
        C.BSTART.STD; c.movi 1, ->a0; C.BSTOP
        end:
    """
    assert run(isa, text).gpr["a0"] == (not skipped)


def test_padding_between_blocks_does_nothing(isa):
    assert run(isa, "C.BSTOP; BSTOP; C.BSTART.STD; c.movi 3, ->a0; C.BSTOP; C.BSTOP").gpr["a0"] == 3


def test_pc_relative_accesses_count_bytes_from_the_pc(isa):
    # lbu.pcr at CODE + 2, with 0x101 in its field.
    machine = run(isa, "C.BSTART.STD; .word 0x101 << 15 | 0x4139", memory={CODE + 0x103: b"\x5a"})
    assert machine.gpr["a0"] == 0x5A
    assert run(isa, "C.BSTART.STD; hl.sb.pcr a0, [0x2003]", a0=7).memory.read(0x2002, 3) == b"\0\7\0"


def test_mset_takes_any_length(isa):
    machine = run(isa, "MSET [a0, a1, a2]", a0=0x2003, a1=0x1A5, a2=1001)
    assert machine.memory.read(0x2002, 1003) == b"\0" + b"\xa5" * 1001 + b"\0"


def test_mset_past_the_end_of_memory_fills_nothing(isa):
    machine = prepare(isa, "MSET [a0, a1, a2]", ram=0x20000, a0=0x1FF00, a1=1, a2=0x101)
    assert machine.run().fault.name == "DataPage"
    assert machine.memory.read(0x1FF00, 0x100) == bytes(0x100)


def test_a_frame_command_runs_only_if_the_open_block_lands_on_it(isa):
    assert run(isa, "C.BSTART DIRECT, end; FENTRY [ra ~ ra], sp!, 16; end:").gpr["sp"] == STACK


def test_system_instructions_run_in_any_block(isa):
    assert run(isa, "C.BSTART.STD; ssrset a0, 0; fence.i; ssrget 0, ->a1", a0=77).gpr["a1"] == 77


@pytest.mark.parametrize(
    "text",
    [
        "BSTART.VPAR VS16",
        "C.BSTART.MSEQ",
        "C.BSTART.STD; b.eq a0, a0, 0x10000",
        "C.BSTART.STD; ssrget 0x20, ->a0",
        "C.BSTART.SYS; acrc 1",
        "C.BSTART.SYS; acre 0",
        "C.BSTART.FP; fadd.fh a0, a0, ->a0",
        "C.BSTART.FP; fcvt.fd2dt2 a0, ->a0",
        "C.BSTART.FP; scvtf.sh2fd a0, ->a0",
        "MSET [a0, a0, a1]",
    ],
)
def test_what_is_not_modelled_stops_the_run(isa, text):
    with pytest.raises(NotModelledError):
        prepare(isa, text, a1=1 << 40).run()


def test_trap_handlers_are_not_modelled(isa):
    machine = prepare(isa, "C.BSTART.SYS; ebreak 1")
    machine.take_traps = True
    with pytest.raises(NotModelledError, match="trap handlers"):
        machine.run()
