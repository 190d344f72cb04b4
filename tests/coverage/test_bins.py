"""Directed programs, whose bins can be told by reading them."""

import pytest

import ptoref
from ptoref.coverage import Coverage
from ptoref.coverage.bins import all_bins, free_bits, stuck_bits
from tests.gen.support import run
from tests.programs import dimensions, tload, tstore

ISA = ptoref.isa.load()
START = "C.BSTART.STD; hl.liu 0x1000, ->a0; hl.liu 8, ->a1; hl.liu 0x1010, ->a2\n"
LOAD, OTHER = tload("U32", 1, 2, "a0", "a1", 128) + "\n", tload("U32", 1, 2, "a2", "a1", 128) + "\n"


def covered(text, unchecked=(), data=bytes(range(1, 33))):
    machine, coverage = ptoref.Machine(backend="python"), Coverage()
    machine.memory.write(0x1000, data)
    machine.load(ptoref.assemble(START + text))
    assert not [step.fault for step in coverage.steps(machine, unchecked) if step.fault]
    return coverage


def unary(name, source, dtype="U32"):
    return f"BSTART.VEC {name}, {dtype}\n{dimensions(2, 1)}B.IOT {source}, mask=1111, last, ->t<128B>; BSTOP\n"


def test_a_result_that_is_discarded_or_waived_does_not_count():
    text = "add a0, a1, ->zero; sub a0, a1, ->a3; xor a0, a1, ->t"
    assert {"ADD", "SUB", "XOR"} & set(covered(text).instructions) == {"SUB", "XOR"}
    assert {"ADD", "SUB", "XOR"} & set(covered(text, ["queues"]).instructions) == {"SUB"}
    assert set(covered(LOAD + unary("TNOT", "t#1")).operations) == {"TLOAD", "TNOT"}
    assert not covered(LOAD + unary("TNOT", "t#1"), ["tiles"]).operations


def test_a_hazard_needs_a_store_that_changes_the_bytes():
    assert covered("sdi a1, [a0, 0]; lwi [a0, 4], ->a3").hazards == {"scalar store, scalar load next, some bytes": 1}
    assert not covered("sdi a1, [a0, 0]; ldi [a0, 8], ->a3").hazards
    assert not covered("sdi zero, [a0, 0]; ldi [a0, 0], ->a3", data=bytes(8)).hazards
    copy = OTHER + tstore("U32", "t#1", "a0", "a1") + "\n" + LOAD
    assert covered(copy).hazards == {"tile store, tile load within 8, same bytes": 1}


def test_an_age_counts_if_no_other_would_give_the_same():
    assert covered(LOAD + OTHER + OTHER + unary("TNOT", "t#3")).ages == {"t#3": 1}
    assert not covered(LOAD + OTHER + OTHER + unary("TNOT", "t#2")).ages


def test_the_depth_of_a_chain_counts_computations():
    chains = covered(LOAD + unary("TNOT", "t#1") * 3 + unary("TNOT", "t#4")).chains
    assert chains == {"loaded sources": 2, "depth 1": 1, "depth 2": 1}


def test_corners_are_those_of_the_type():
    data = (0x7F80_0000 | 0x8000_0000 << 32).to_bytes(8, "little")
    corners = covered(LOAD.replace("U32", "FP32") + unary("TNEG", "t#1", "FP32"), data=data).corners
    kinds = ("infinity source", "minus zero source", "minus infinity result", "zero result")
    assert set(corners) == {f"FP32 {kind}" for kind in kinds}


def test_the_offset_of_a_branch_counts_only_if_it_is_taken():
    text = "BSTART COND, over; setc.nei a1, {}; C.BSTOP; .fill 40, 2, 0x800; over: C.BSTART.STD"
    taken, not_taken = covered(text.format(0)), covered(text.format(8))
    assert taken.branches == {"forward bit 6": 1} and "BSTART.COND" in taken.field_bits
    assert not not_taken.branches and "BSTART.COND" not in not_taken.field_bits


def test_a_bit_is_stuck_until_it_has_been_both_ways():
    stuck = list(stuck_bits(covered("addi a0, 0xffe, ->a3; addi a0, 0x800, ->a3"), ISA.forms["ADDI"]))
    assert [each for each in stuck if "imm" in each] == ["uimm12[0] only 0", "uimm12[11] only 1"]
    assert free_bits(ISA.forms["ADDI"]).bit_count() == 22


@pytest.mark.parametrize("target", [ptoref.isa.DEFAULT_TARGET, pytest.param("0.58.0", marks=pytest.mark.slow)])
def test_all_that_is_counted_is_a_listed_bin(target):
    coverage, _ = run(3, traps=0.3, max_elements=16, isa=target)
    for group, names in all_bins(ptoref.isa.load(target)).items():
        assert set(coverage.groups[group]) <= set(names), group
