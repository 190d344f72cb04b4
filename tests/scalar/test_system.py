"""System registers, rings and maintenance."""

import pytest

from ptoref import isa
from tests.programs import CODE, fault_of, prepare, run
from tests.scalar.support import ONES, registers

REGISTERS = list(isa.load().system_registers.values())


def address_of(register):
    return register.address | (register.ring or 0) << 12


def in_ring(ring, text):
    return f"BSTART.SYS\n addi zero, {ring}, ->t\n ssrset t#1, CORE_STATE\n {text}"


def fault_name(text, **setup):
    fault = prepare(text, **setup).run(max_steps=100).fault
    return fault and fault.name


def test_each_register_allows_what_the_catalog_says():
    for register in REGISTERS:
        get, put = f"hl.ssrget {address_of(register):#x}, ->a0", f"hl.ssrset zero, {address_of(register):#x}"
        allowed = [fault_name(text) is None for text in (in_ring(0, get), in_ring(0, put), in_ring(1, get))]
        readable = register.access != "WO"
        assert allowed == [readable, register.access != "RO", readable and register.address < 0xF00], register.name


def test_no_two_registers_or_banks_share_storage():
    plain = [each for each in REGISTERS if each.access == "RW" and each.name not in ("CORE_STATE", "TRAPNO_ACRn")]
    addresses = [address_of(each) for each in plain]
    addresses += [each.address | 0xF000 for each in plain if each.banked and each.ring is None]
    lines = [f"addi zero, {n}, ->t\n hl.ssrset t#1, {address:#x}" for n, address in enumerate(addresses)]
    lines += [f"hl.ssrget {address:#x}, ->t\n sbi t#1, [zero, {n}]" for n, address in enumerate(addresses)]
    assert list(run("\n".join(["BSTART.SYS", *lines])).memory.read(0, len(addresses))) == list(range(len(addresses)))


@pytest.mark.parametrize("address", [0x002, 0x1020, 0xF04, 0xF10, 0x2F10, 0x10F00])
def test_addresses_without_a_register(address):
    assert "no system register" in fault_of(f"BSTART.SYS\n hl.ssrget {address:#x}, ->a0").message


def test_values_at_reset():
    names = ["TIME", "CYCLE", "TIMER_TIME_ACRn", "VERSION", "TILE_CAPACITY", "ECONFIG_ACRn", "VENDOR"]
    machine = run("BSTART.SYS\n" + "\n".join(f"ssrget {name}, ->a{n}" for n, name in enumerate(names)))
    assert registers(machine, "a0 a1 a2 a3 a4 a5 a6") == [2, 3, 4, 1, 262144, 3, 0]


def test_core_state_shows_and_sets_the_flags():
    machine = run("BSTART.SYS\n fdiv.fs a0, zero, ->t\n ssrswap a0, CORE_STATE, ->a1", gpr={"a0": 0x10_3F80_0000})
    assert (machine.gpr["a1"], machine.flags) == (2 << 32, 16)


def test_trapno_keeps_only_its_fields_and_eoiei_clears_its_marks():
    text = "BSTART.SYS\n ssrset a0, 0xf02\n ssrget 0xf02, ->a1\n ssrset zero, EOIEI_ACRn\n ssrget 0xf02, ->a2"
    assert registers(run(text, gpr={"a0": ONES}), "a1 a2") == [0xC000_FFFF_FF00_003F, 0xFFFF_FF00_003F]


@pytest.mark.parametrize(("ring", "interrupt"), [(0, 1), (5, 3)])
def test_the_timer_is_pending_from_its_deadline(ring, interrupt):
    reads = [f"hl.ssrget 0x{ring}f0{low}, ->a{n}" for n, low in enumerate("9889", 1)]
    machine = run("\n".join(["BSTART.SYS", f"hl.ssrset a0, 0x{ring}f21", *reads]), gpr={"a0": 5})
    assert registers(machine, "a1 a2 a3 a4") == [0, 0, 1 << interrupt, interrupt]


@pytest.mark.parametrize(
    ("ring", "text", "a0", "name"),
    [
        (0, "tlb.iv a0", 2**64 - 2**47, None),
        (0, "tlb.iav a0", 2**47, "DataPage"),
        (0, "tlb.ia a0", 0xFFFF, None),
        (0, "tlb.ia a0", 0x10000, "IllegalInstruction"),
        (1, "tlb.iv a0", 2**47, "IllegalInstruction"),
        (2, "dc.zva a0\n bwi a0", 1, None),
        (0, "assert a0", 0, "Assert"),
        (0, "ssrswap a0, EOIEI_ACRn, ->a0", 0, "IllegalInstruction"),
        (0, "acrc 0", 0, "IllegalInstruction"),
        (1, "acrc 1", 0, "IllegalInstruction"),
        (1, "acrc 2", 0, "ServiceRequest"),
        (2, "acrc 3", 0, "IllegalInstruction"),
        (2, "acre 0", 0, "ExecutionStateCheck"),
        (0, "BSTART.STD\n fence.i", 0, "BundleControl"),
        (0, "BSTOP\n lsrget 0, ->a0", 0, "BundleControl"),
        (0, "lsrget 1, ->a0", 0, "BundleControl"),
        (0, "lsrget 3, ->a0", 0, "BundleControl"),
    ],
)
def test_privileges_and_operands_are_checked(ring, text, a0, name):
    assert fault_name(in_ring(ring, text), gpr={"a0": a0}) == name


@pytest.mark.parametrize(
    ("start", "word"),
    [
        ("BSTART.STD", 0x80),
        ("BSTART.FP DIRECT, end", 0x91),
        ("BSTART.STD COND, end", 0x20),
        ("BSTART.STD COND, end\n setc.eq a0, a0", 0xA0),
        ("BSTART.CALL end, end, ->ra", 0xB0),
        ("BSTART.SYS\n B.CATR atomic, aqrl, far, dr", 0x1F02),
        ("BSTART.TLOAD U8", 6),
    ],
)
def test_a_block_reads_its_own_state(start, word):
    machine = run(f"{start}\n lsrget 0, ->a0\n lsrget 2, ->a1\n end:")
    assert registers(machine, "a0 a1") == [CODE, word]


def test_a_block_reads_its_target():
    assert run("BSTART.STD\n setc.tgt a0\n lsrget 1, ->a1", gpr={"a0": 0x123}).gpr["a1"] == 0x123
