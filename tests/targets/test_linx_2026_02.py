"""linx-2026-02. The expected values follow that time's manual, or its compiler's listings and its emulator."""

import math
import struct
from functools import partial

import pytest

from ptoref.errors import NotModelledError
from tests.targets import linx
from tests.targets.linx import CODE, FEBRUARY, MASK, STACK

prepare, run, fault_of, text_of = (
    partial(each, FEBRUARY) for each in (linx.prepare, linx.run, linx.fault_of, linx.text_of)
)

WIDE = 0x5_8000_0003
# By the value of SrcRType: its spelling in a sum, and what it makes of WIDE.
MODIFIERS = [(".sw", -0x7FFF_FFFD), (".uw", 0x8000_0003), (".neg", -WIDE), ("", WIDE)]


def result_of(text, **gpr):
    return run(f"C.BSTART.STD; {text}", **gpr).gpr["a0"]


@pytest.mark.parametrize("code", range(4))
def test_every_family_codes_its_modifier_as_add_does(code):
    suffix, value = MODIFIERS[code]
    for match, text in [
        (0x0005, f"add a1, a2{suffix}, ->a0"),
        (0x0045, f"cmp.eq a1, a2{suffix}, ->a0"),
        (0x0077, f"csel zero, a1, a2{suffix}, ->a0"),
        (0x4009, f"lbu [a1, a2{suffix}], ->a0"),
    ]:
        assert text_of(struct.pack("<I", code << 25 | 4 << 20 | 3 << 15 | 2 << 7 | match).hex()) == text

    assert result_of(f"add zero, a2{suffix}<<1, ->a0", a2=WIDE) == 2 * value & MASK
    assert result_of(f"cmp.eq a1, a2{suffix}, ->a0", a1=value, a2=WIDE) == 1
    assert result_of(f"csel sp, a1, a2{suffix}, ->a0", a2=WIDE) == value & MASK
    assert result_of(f"lbu [a1, a2{suffix}], ->a0", a1=0x2000 - value, a2=WIDE, memory={0x2000: b"\x09"}) == 9


def test_logical_instructions_have_not_in_place_of_neg():
    assert text_of("45a14104") == "cmp.and a1, a2.not, ->a0"
    assert result_of("cmp.and a1, a2.not, ->a0", a1=6, a2=6) == 0
    assert result_of("or zero, a2.not, ->a0", a2=6) == ~6 & MASK


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("csel zero, a1, a2, ->a0", 100),
        ("csel a1, a1, a2, ->a0", 7),
        ("hl.lui 0x10000004, ->a0", 0x10000004),
        ("hl.lui 0x80000001, ->a0", -0x7FFFFFFF),
        ("addtpc 2, ->a0", CODE + 0x2000),
        ("hl.addtpc -1, ->a0", CODE - 0x1000),
        ("hl.setret 0x100, ->ra; c.movr ra, ->a0", 0x100),
        ("hl.rem a1, a2, ->a0, a3", 14),
        ("hl.remu a1, a2, ->a3, a0", 2),
        ("hl.remw a1, a2, ->a0, a3", 14),
        ("hl.remuw a1, a2, ->a3, a0", 2),
        ("hl.maddw a4, a4, a2, ->a0, a3", (1 << 62) + 7),
        ("hl.maddw a4, a1, a2, ->a3, a0", -1),
    ],
)
def test_scalars_that_differ(text, expected):
    assert result_of(text, a1=100, a2=7, a4=0x3_8000_0000) == expected & MASK


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (-2.9, {"sd": -2, "sw": -2, "ud": 0, "uw": 0}),
        (-0.0, {"sd": 0, "uw": 0}),
        (3e9, {"sd": 3_000_000_000, "sw": (1 << 31) - 1, "uw": 3_000_000_000}),
        (1e30, {"sd": (1 << 63) - 1, "ud": MASK, "uw": (1 << 32) - 1}),
        (-math.inf, {"sd": -(1 << 63), "sw": -(1 << 31), "ud": 0}),
        (-math.nan, {"sd": (1 << 63) - 1, "sw": (1 << 31) - 1, "ud": MASK}),
    ],
)
def test_conversion_to_an_integer_saturates(number, expected):
    bits = int.from_bytes(struct.pack("<d", number), "little")
    for kind, value in expected.items():
        assert result_of(f"fcvtz.fd2{kind} a1, ->a0", a1=bits) == value & MASK, kind


def test_accesses_need_no_alignment():
    machine = run("C.BSTART.STD; sdi a1, [a2, 0]; lwi.u [a2, 2], ->a0", a1=0x1122_8344_5566_7788, a2=0x2FFD)
    assert machine.memory.read(0x2FFD, 8) == bytes.fromhex("8877665544832211")
    assert machine.gpr["a0"] == -0x7CBB_AA9A & MASK


@pytest.mark.parametrize("address", [0x1FFF9, -1])
def test_an_unaligned_access_must_lie_within_memory(address):
    assert fault_of("C.BSTART.STD; ldi [a1, 0], ->a0", ram=0x20000, a1=address).name == "DataPage"


@pytest.mark.parametrize("distance", [-3, 0, 3, 11])
def test_mcopy_works_upward_through_an_overlap(distance):
    expected = bytearray(range(64))
    for n in range(8, 37):
        expected[n + distance] = expected[n]
    machine = run("MCOPY [a0, a1, a2]", memory={0x2000: bytes(range(64))}, a0=0x2008 + distance, a1=0x2008, a2=29)
    assert machine.memory.read(0x2000, 64) == expected


@pytest.mark.parametrize("boundary", ["C.BSTART.STD", "MSET [a0, a0, a0]; C.BSTART.STD"])
def test_a_block_starts_with_empty_queues(boundary):
    text = f"c.movi 5, ->t; c.movi 6, ->u; {boundary}; c.cmp.eqi t#1, 0, ->t; add t#1, t#2, ->t; add t#1, u#1, ->a0"
    assert result_of(text) == 1


def test_a_small_frame_holds_the_first_registers():
    machine = run("FENTRY [ra ~ s2], sp!, 16", ra=1, s0=2, s1=3)
    assert machine.gpr["sp"] == STACK - 16
    assert machine.memory.read(STACK - 24, 24) == struct.pack("<3Q", 0, 2, 1)
    machine = run("FEXIT [ra ~ s2], sp!, 16", memory={STACK - 8: struct.pack("<3Q", 9, 2, 1)})
    assert [machine.gpr[name] for name in ("sp", "ra", "s0", "s1")] == [STACK + 16, 1, 2, 0]


@pytest.mark.parametrize(
    ("command", "target"),
    [
        ("FRET.STK [a7 ~ ra], sp!, 16", 0x200),
        ("FRET.RA [a7 ~ ra], sp!, 16", 0x100),
        ("FRET.STK [s0 ~ s1], sp!, 16", 0x100),
        ("FRET.STK [ra ~ ra], sp!, 0", 0x100),
    ],
)
def test_where_a_frame_returns(command, target):
    assert run(command, ra=0x100, memory={STACK: struct.pack("<2Q", 0x200, 0x300)}).pc == target


@pytest.mark.parametrize("transfer", ["C.BSTART.STD RET; c.setc.tgt ra; C.BSTOP", "FRET.RA [s0 ~ s0], sp!, 8"])
def test_a_return_must_land_on_the_start_of_a_block(transfer):
    text = f"C.BSTART.STD; setret back, ->ra; {transfer}; back: %s; c.movi 1, ->a0"
    assert fault_of(text % "c.movi 1, ->a1").name == "BundleControl"
    assert fault_of(text % "C.BSTOP").name == "BundleControl"
    assert run(text % "FENTRY [ra ~ ra], sp!, 8").gpr["a0"] == 1


def test_hints_and_ordering_attributes_leave_their_block_open():
    text = """
        C.BSTART DIRECT, end; B.HINT TRACE.begin; B.HINT TRACE.end; B.ATTR 0, 0, 0, aqrl; c.movi 1, ->a0; C.BSTOP
        end:
    """
    assert run(text).gpr["a0"] == 1


def test_a_raw_program_has_the_uart_and_the_exit_register():
    machine = prepare("C.BSTART.STD; lui 0x10000, ->t; swi a0, [t#1, 0]; swi a1, [t#1, 4]; ebreak 0", a0=65, a1=3)
    assert (machine.run().reason, machine.exit_status, machine.output) == ("exit", 3, b"A")


@pytest.mark.parametrize("word", [0x88011181, 0x08019181, 0x02001181, 0x00031181, 0x00006013, 0x000FA023, 0x00080023])
def test_tile_instructions_are_not_modelled(word):
    with pytest.raises(NotModelledError):
        prepare(f"C.BSTART.STD; .word {word}").run()


def test_forms_of_later_releases_are_illegal():
    assert fault_of("C.BSTART.STD; .word 0x0000201b").name == "IllegalInstruction"  # casw
