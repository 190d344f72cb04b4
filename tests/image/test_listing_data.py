"""A listing lacks its program's data, so a read of bytes that nobody has supplied stops the run."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ptoref import InputError, Machine, assemble
from ptoref.machine.byte_ranges import ByteRanges
from tests.cli.user import facts, refusal
from tests.programs import tload, tstore

CODE, CONSTANT = 0x11100, 0x11000
EXIT = "BSTART.SYS\n c.movi 0, ->a0\n addi zero, 94, ->a7\n acrc 1"
LOAD = "C.BSTART.STD\n lwi [a1, 0], ->a2\n"
TIERS = [{"backend": "python"}, pytest.param({"specialise": "routines"}, marks=pytest.mark.slow)]


@pytest.fixture
def listing(tmp_path):
    def save(text):
        code = assemble(f"{text}\n{EXIT}", CODE)
        lines = (f"{CODE + at:x}: {code[at : at + 2].hex(' ')}\t" for at in range(0, len(code), 2))
        (path := tmp_path / "p.diss").write_text("Disassembly of section .text:\n" + "\n".join(lines))
        return path

    return save


def loaded(path, address=CONSTANT, **options):
    machine = Machine(isa="0.58.3", **options)
    machine.load(path)
    machine.gpr["a1"] = address
    return machine


def test_the_command_names_the_address_and_the_options_that_help(listing, tmp_path):
    (tmp_path / "c.bin").write_bytes(b"\7\0\0\0")
    run = f"{listing(LOAD)} --isa 0.58.3 --reg a1={CONSTANT}"
    message = refusal(f"run {run}")
    assert all(each in message for each in ("0x11000", "--load", "--assume-zero"))
    assert facts(f"{run} --load {CONSTANT}={tmp_path / 'c.bin'}")["gpr"]["a2"] == 7
    assert facts(f"{run} --assume-zero 0:0x100000")["reason"] == "exit", "the code in that range must stay"


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize("text", [LOAD, "C.BSTART.STD\n lw.add [a1], a1, ->a2", tload("U8", 1, 4, "a1", "zero", 128)])
def test_every_byte_of_a_load_must_have_been_supplied(listing, tier, text):
    machine = loaded(listing(text), **tier)
    machine.memory.write(CONSTANT, b"abc")
    with pytest.raises(InputError, match="0x11003"):
        machine.run()


@pytest.mark.parametrize("tier", TIERS)
def test_a_load_from_just_after_the_code_stops_the_run(listing, tier):
    machine = loaded(listing("C.BSTART.STD\n lbi [a1, 0], ->a2"), **tier)
    machine.gpr["a1"] = end = machine.image.segments[0].end
    with pytest.raises(InputError, match=hex(end)):
        machine.run()


@pytest.mark.parametrize("tier", TIERS)
def test_a_jump_to_code_that_is_not_listed_stops_the_run(listing, tier):
    with pytest.raises(InputError, match="0x11200"):
        loaded(listing("C.BSTART DIRECT, 0x11200"), **tier).run(1000)


@pytest.mark.parametrize("tier", TIERS)
def test_the_stack_inputs_and_what_the_program_has_stored_may_be_read(listing, tier):
    copy = tload("U8", 1, 100, "a3", "zero", 128) + tstore("U8", "t#1", "a1", "zero")
    text = f"{copy}{LOAD} lwi [sp, -4000], ->a4\n lwi [a1, 96], ->a5\n lwi [a1, 100], ->a6"
    machine = Machine(isa="0.58.3", **tier)
    machine.memory.write(0x50FF0, np.arange(100, dtype=np.uint8))
    machine.load(listing(text))
    machine.gpr["a1"], machine.gpr["a3"] = CONSTANT, 0x50FF0
    assert machine.run(15).reason == "limit"
    assert (machine.gpr["a2"], machine.gpr["a5"]) == (0x03020100, 0x63626160)
    with pytest.raises(InputError, match=hex(CONSTANT + 100)):
        machine.run()


def test_copies_and_snapshots_know_what_was_supplied(listing):
    machine = loaded(listing(LOAD))
    saved = machine.save()
    machine.memory.assume_zero(CONSTANT, 4)
    assert pickle.loads(pickle.dumps(machine)).run().reason == machine.run().reason == "exit"
    machine.restore(saved)
    for each in pickle.loads(pickle.dumps(machine)), machine:
        with pytest.raises(InputError, match="0x11000"):
            each.run()


def test_another_program_reads_zeros_again(listing):
    machine = loaded(listing(LOAD))
    machine.load(assemble(LOAD))
    assert machine.run().reason == "end"


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30))))
def test_ranges_hold_what_a_set_does(pairs):
    ranges, addresses = ByteRanges(), {address for pair in pairs for address in range(*pair)}
    for pair in pairs:
        ranges.add(*pair)
    for address in range(32):
        around = ranges.around(address)
        assert (address in around) == (address in addresses) and addresses.issuperset(around)
        assert not around or addresses.isdisjoint((around.start - 1, around.stop))
