"""Pairs, atomics, DMA, MSET and MCOPY: what they do at the edges of memory and of a reservation."""

import pytest

from ptoref.errors import NotModelledError
from tests.programs import fault_of, prepare, run
from tests.scalar.support import ONES, registers, words

SMALL = {"ram": 4096, "base": 0}
DATA = bytes(range(1, 101))


def faulted(text, **setup):
    machine = prepare(text, **SMALL, **setup)
    fault = machine.run(max_steps=100).fault
    return machine, (fault.name, fault.address)


@pytest.mark.parametrize("text", ["hl.sdip a1, a1, [a0, 0]", "hl.ldip [a0, 0], ->a1, a2"])
def test_half_a_pair_never_happens(text):
    machine, fault = faulted(text, gpr={"a0": 4088, "a1": 7})
    assert (fault, machine.gpr["a1"], machine.memory.read(4088, 8)) == (("DataPage", 4096), 7, bytes(8))


@pytest.mark.parametrize(
    ("between", "status"),
    [
        ("", 0),
        ("sbi a1, [a0, 64]", 0),
        ("sbi a1, [a0, 63]", 1),
        ("casw [a0], a1, a1, ->a3", 0),
        ("casw [a0], zero, a1, ->a3", 1),
        ("sc.w a1, [zero], ->a3", 1),
        ("MSET [a4, zero, a5]", 1),
        ("BSTART.SYS\n fence.i", 1),
    ],
)
def test_a_reservation_covers_64_bytes(between, status):
    text = f"lr.w [a0], ->a2\n {between}\n addi a0, 8, ->t\n sc.w a1, [t#1], ->a2"
    machine = run(text, gpr={"a0": 0x100, "a1": 9, "a4": 0xF9, "a5": 8})
    assert (machine.gpr["a2"], machine.memory.read(0x108, 1)) == (status, b"\0" if status else b"\x09")


def test_a_store_conditional_that_fails_does_not_fault():
    assert run("sc.d a1, [a0], ->a2", gpr={"a0": 0x5001}, **SMALL).gpr["a2"] == 1


@pytest.mark.parametrize(("name", "stored"), [("smin", 2**31), ("smax", 5), ("umin", 5), ("umax", 2**31)])
def test_word_atomics_order_32_bits(name, stored):
    machine = run(f"lw.{name} [a0], a1, ->a2", gpr={"a0": 64, "a1": 2**63 + 5}, memory={64: words(2**31)})
    assert (machine.gpr["a2"], machine.memory.read(64, 8)) == (2**64 - 2**31, words(stored))


def test_dma_reads_everything_first():
    machine = run("dma [a0], a1", gpr={"a0": 0xFE1, "a1": 0xFEC}, memory={0xFE1: DATA})
    assert machine.memory.read(0xFE1, 100) == DATA[:11] + DATA[:64] + DATA[75:]


@pytest.mark.parametrize("text", ["dma [zero], a0", "dma [a0], zero", "MSET [a0, a1, a1]"])
def test_a_range_must_fit_whole(text):
    machine, fault = faulted(text, gpr={"a0": 4034, "a1": 63})
    assert (fault, machine.memory.read(4034, 62)) == (("DataPage", 4034), bytes(62))
    assert fault_of(text, gpr={"a0": ONES - 3, "a1": 63}).name == "DataPage"


@pytest.mark.parametrize("length", [0, 1, 7, 8, 15, 63])
@pytest.mark.parametrize("start", [0x1000, 0xFFD])
def test_mset_and_mcopy_touch_only_their_range(start, length):
    gpr = {"a0": start, "a1": 0x3AB, "a2": length}
    memory = {start - 1: b"\xee" * 70, 0x3AB: DATA}
    for command, content in (("MSET", b"\xab" * length), ("MCOPY", DATA[:length])):
        machine = run(f"{command} [a0, a1, a2]", gpr=gpr, memory=memory)
        assert machine.memory.read(start - 1, length + 2) == b"\xee" + content + b"\xee"


@pytest.mark.parametrize(
    ("command", "values", "words_in_message"),
    [
        ("MSET", (0, 0, 64), "at most 63"),
        ("MSET", (0, 0, 2**63), "at most 63"),
        ("MCOPY", (100, 107, 8), "overlap"),
        ("MCOPY", (107, 100, 8), "overlap"),
        ("MCOPY", (0, 2**64 - 8, 8), "end of the address space"),
    ],
)
def test_ranges_that_are_refused(command, values, words_in_message):
    fault = fault_of(f"{command} [a0, a1, a2]", gpr=dict(zip(("a0", "a1", "a2"), values, strict=True)))
    assert fault.name == "IllegalInstruction"
    assert words_in_message in fault.message


def test_an_endless_copy_is_refused_at_once():
    with pytest.raises(NotModelledError, match="16777216"):
        run("MCOPY [zero, a0, a0]", gpr={"a0": 2**40})


def test_a_copy_stops_at_the_piece_that_faults():
    machine, fault = faulted("MCOPY [a0, a1, a2]", gpr={"a0": 4076, "a1": 256, "a2": 30}, memory={256: DATA})
    assert (fault, machine.memory.read(4076, 20)) == (("DataPage", 4092), DATA[:16] + bytes(4))


def test_only_pto_v0_keeps_user_rings_out_of_high_memory():
    text = "BSTART.SYS\n ssrset a0, CORE_STATE\n ldi [a1, -8], ->a2\n lbi [a1, 0], ->a3"
    setup = {"gpr": {"a0": 2, "a1": 3072}, "memory": {3064: words(5, 6)}}
    assert registers(run(text, **setup), "a2 a3") == [5, 6]
    assert faulted(text, profile="pto-v0", **setup)[1] == ("DataPage", 3072)


def test_a_copy_reports_the_largest_pieces_that_fit():
    record = prepare("MCOPY [a0, a1, a2]", gpr={"a0": 0x201, "a1": 0x100, "a2": 11}).step()
    pieces = [(access.address, access.size) for access in record.accesses]
    assert pieces == [(0x100, 8), (0x201, 8), (0x108, 2), (0x209, 2), (0x10A, 1), (0x20B, 1)]
