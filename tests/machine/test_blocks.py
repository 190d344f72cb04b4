"""Blocks, headers and hands, with the rulings of docs/errata.md."""

import pytest

import ptoref
from tests.programs import CODE, fault_of, prepare, run, tload

LOAD = "BSTART.TLOAD U8\n"
TO_T = "B.IOT mask=1111, last, ->t<128B>\n"


def test_e1_a_start_that_commits_a_taken_branch_opens_no_block():
    machine = ptoref.Machine()
    machine.load(bytes.fromhex("420056100008961000080000"))
    assert (machine.run().reason, machine.gpr["a0"]) == ("end", 1)


def test_a_block_branches_only_when_it_commits():
    text = """
        C.BSTART DIRECT, over
        c.movi 1, ->a0
        C.BSTOP
        c.movi 2, ->a0
    over:
    """
    assert run(text).gpr["a0"] == 1


def test_a_counted_loop():
    text = """
    again:
        C.BSTART COND, again
        add a1, a0, ->a1
        subi a0, 1, ->a0
        c.setc.ne a0, zero
        C.BSTOP
    """
    result = (machine := prepare(text, gpr={"a0": 100})).run()
    assert (machine.gpr["a1"], result.steps) == (5050, 500)


def test_e3_e4_tiles_are_named_by_age_and_the_oldest_makes_way():
    text = f"""
    again:
        {tload("U8", 1, 1, "a0", "zero", 16384)}
        C.BSTART COND, again
        addi a0, 1, ->a0
        c.setc.ne a0, a1
        C.BSTOP
    """
    machine = run(text, gpr={"a1": 50}, memory={0: bytes(range(50))})
    assert [machine.tile(f"t#{age}").elements[0] for age in range(1, 17)] == list(range(49, 33, -1))


def test_a_tile_operation_reads_its_registers_when_it_commits():
    text = f"{LOAD} B.IOR [a0]\n {TO_T} c.movi 3, ->a0\n BSTOP"
    assert run(text, memory={0: b"abcd"}).tile("t#1").to_bytes() == b"d"


@pytest.mark.parametrize("operand", ["B.IOT mask=0000, last, ->t<128B>", "B.IOS mask=0000, ->S0<128B>"])
def test_a_block_with_no_pe_does_nothing(operand):
    machine = run(f"{LOAD} B.IOR [a0]\n {operand}\n BSTOP\n {operand}", gpr={"a0": 1 << 40}, ram=1 << 32)
    with pytest.raises(ptoref.InputError, match="has not been written"):
        machine.tile("t#1")


@pytest.mark.parametrize("field", ["FP64", "DTYPE_NONE"])
def test_e6_hardware_ignores_a_type_field_that_has_no_use(field):
    machine = run(f"{LOAD} B.DATR ND2DN, {field}, Zero\n {TO_T} BSTOP")
    assert (machine.tile("t#1").dtype, machine.tile("t#1").layout) == ("U8", "DN")


def test_e6_pto_v0_refuses_dtype_none_and_reads_zero_as_fp64():
    text = f"{LOAD} B.DATR ND2DN, DTYPE_NONE, Zero\n {TO_T} BSTOP"
    assert fault_of(text, profile="pto-v0").name == "TileLegality"
    assert run(text.replace("DTYPE_NONE", "FP64"), profile="pto-v0").tile("t#1").dtype == "FP64"


@pytest.mark.parametrize(("profile", "expected"), [("hardware", b"bbbb"), ("pto-v0", b"baaa")])
def test_e9_which_pes_see_a_computed_address(profile, expected):
    text = """
        c.movi 1, ->a0
        BSTART.TLOAD U8
        C.B.DIMI 1, ->LB0
        C.B.DIMI 4, ->LB1
        C.B.DIMI 32, ->LB2
        B.IOR [a0]
        B.IOS mask=1111, ->S0<128B>
        BSTOP
    """
    assert run(text, memory={0: b"ab"}, profile=profile).tile("S0").to_bytes() == expected


def test_a_trap_after_the_block_comes_once_its_effects_are_made():
    machine = prepare(f"{LOAD} B.CATR trap\n {TO_T} BSTOP", memory={0: b"z"})
    fault = machine.run().fault
    assert (fault.name, fault.address, machine.tile("t#1").to_bytes()) == ("BundlePostCommit", CODE + 16, b"z")


CONTROL = {
    "no block is open": "BSTOP",
    "needs an open block": "C.B.DIMI 1, ->LB0",
    "cannot follow a scalar instruction": LOAD + "c.movi 1, ->a0\n" + TO_T,
    "a value for LB1": LOAD + "C.B.DIMI 1, ->LB1\n" * 2,
    "has a B.DATR": LOAD + "B.DATR NORM, FP64, Zero\n" * 2,
    "has a B.CATR": LOAD + "B.CATR far\n" * 2,
    "has a B.IOR": LOAD + "B.IOR [a0]\n" * 2,
    "its last B.IOT": LOAD + TO_T * 2,
    "a B.IOS for S3": LOAD + "B.IOS S3, mask=1111\n" * 2,
    "four B.IOS": LOAD + "".join(f"B.IOS S{n}, mask=1111\n" for n in range(5)),
    "dr is only for": "C.BSTART.STD\n B.CATR dr\n BSTOP",
    "must follow an open STD or FP block": "C.BSTART.STD IND",
    "the header names 0 and 0": LOAD + "BSTOP",
    "does not say last": LOAD + "B.IOT mask=1111, ->t<128B>\n BSTOP",
    "source 3 of B.IOR must be zero": LOAD + "B.IOR [a0, a1, a2]\n" + TO_T + "BSTOP",
    "writes no register": LOAD + "B.IOR [a0], ->a1\n" + TO_T + "BSTOP",
}
LEGALITY = {
    "already used 1000": LOAD + "B.IOT t#1, mask=1000\n" + TO_T,
    "at most 16 B.IOT": LOAD + "B.IOT t#1, t#2, mask=1000\n" * 17,
    "the type field": LOAD + "B.DATR NORM, U8, Zero\n" + TO_T + "BSTOP",
    "the cmode field": LOAD + "B.DATR NORM, FP64, Zero, cmode1\n" + TO_T + "BSTOP",
    "the rmode field": LOAD + "B.DATR NORM, FP64, Zero, rmode1\n" + TO_T + "BSTOP",
    "the sat field": LOAD + "B.DATR NORM, FP64, Zero, sat\n" + TO_T + "BSTOP",
    "the canonicalize field": LOAD + "B.DATR NORM, FP64, Zero, canonicalize\n" + TO_T + "BSTOP",
    "the layout field": "BSTART.VEC TEXPANDS, U8\n B.DATR ND2DN, FP64, Zero\n" + TO_T + "BSTOP",
    "the pad field": "BSTART.TPREFETCH U8\n B.DATR NORM, FP64, Max\n BSTOP",
}


@pytest.mark.parametrize("rule", [*CONTROL, *LEGALITY])
def test_headers_that_fault(rule):
    fault = fault_of(CONTROL.get(rule) or LEGALITY[rule])
    assert rule in fault.message
    assert fault.name == ("BundleControl" if rule in CONTROL else "TileLegality")


@pytest.mark.parametrize("start", ["BSTART", "BSTART.STD", "BSTART.FP", "C.BSTART"])
@pytest.mark.parametrize("stop", ["BSTOP", "C.BSTOP", "L.BSTOP"])
@pytest.mark.parametrize(
    ("transfer", "body", "skipped"),
    [
        ("DIRECT", "", True),
        ("COND", "setc.eq a0, zero", True),
        ("COND", "setc.ne a0, zero", False),
        ("COND", "", False),
    ],
)
def test_each_start_branches_at_each_stop(start, stop, transfer, body, skipped):
    assert run(f"{start} {transfer}, over\n {body}\n {stop}\n c.movi 1, ->a1\n over:").gpr["a1"] == (not skipped)


@pytest.mark.parametrize("start", ["BSTART.STD", "BSTART.FP", "C.BSTART.STD", "C.BSTART.FP"])
@pytest.mark.parametrize(("transfer", "pc"), [("RET", CODE + 0x100), ("IND", 0x200)])
def test_returns_and_indirect_blocks(start, transfer, pc):
    text = f"C.BSTART.STD\n setret {CODE + 0x100}, ->ra\n setc.tgt a0\n {start} {transfer}\n BSTOP"
    assert run(text, gpr={"a0": 0x200}).pc == pc


@pytest.mark.parametrize("leave", ["BSTART.STD RET; C.BSTOP", "FRET.RA [s0 ~ s0], sp!, 8"])
@pytest.mark.parametrize(("profile", "total"), [("hardware", 2), ("pto-v0", 3)])
def test_a_return_goes_to_ra_and_not_to_its_copy(leave, profile, total):
    text = f"""C.BSTART.STD; setret stale, ->ra; hl.liu wanted, ->ra; {leave}
        stale: C.BSTART.STD; addi zero, 1, ->a5; wanted: C.BSTART.STD; addi a5, 2, ->a5; C.BSTOP"""
    assert run(text, profile=profile).gpr["a5"] == total


@pytest.mark.parametrize("command", ["MCOPY [a0, a1, a2]", "MSET [a0, a3, a2]"])
@pytest.mark.parametrize("is_taken", [True, False])
def test_a_bulk_command_first_commits_the_block_before_it(command, is_taken):
    written = bytes([7] * 4)
    text = f"C.BSTART COND, over; setc.eqi zero, {int(not is_taken)}; {command}; over: C.BSTART.STD; C.BSTOP"
    machine = run(text, memory={0x1000: written}, gpr={"a0": 0x2000, "a1": 0x1000, "a2": 4, "a3": 7})
    assert machine.memory.read(0x2000, 4) == (bytes(4) if is_taken else written)


def test_a_frame_too_small_for_its_registers_faults_before_the_block_commits():
    fault = fault_of("C.BSTART DIRECT, over; FENTRY [x3 ~ a1], sp!, 16; over: C.BSTART.STD")
    assert fault.name == "IllegalInstruction" and "16 bytes cannot hold 3 registers" in fault.message
