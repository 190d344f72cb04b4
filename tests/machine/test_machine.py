"""The Python interface of a machine: its registers, its steps, and the ways in which a run ends."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ptoref
from ptoref import paths
from ptoref.machine import snapshots
from ptoref.machine.bindings import selections
from ptoref.machine.spec import bindings
from tests.programs import BACKENDS, CODE, fault_of, prepare, run, tload, tstore

FOREVER = "again: C.BSTART DIRECT, again\n C.BSTOP"


def test_registers_by_name_and_number():
    machine = ptoref.Machine()
    machine.gpr["a0"], machine.gpr[3], machine.gpr["zero"] = np.uint64(5), -1, 9
    assert (machine.gpr[2], machine.gpr["R3"], machine.gpr[0]) == (5, 2**64 - 1, 0)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda m: m.gpr[24], "no register 24"),
        (lambda m: m.gpr[-1], "no register -1"),
        (lambda m: m.gpr["t0"], "no register 't0'"),
        (lambda m: m.gpr.__setitem__(2, 1 << 64), "does not fit"),
        (lambda m: m.tile("t#17"), "no tile 't#17'"),
        (lambda m: m.tile("S256"), "no tile 'S256'"),
        (lambda m: m.load(b""), "empty"),
        (lambda m: m.load(b"\0\0", base=4095), "do not fit"),
        (lambda m: ptoref.Machine(profile="fast"), "hardware or pto-v0"),
        (lambda m: ptoref.Machine(backend="c"), "auto, python, numba"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ptoref.InputError, match=message):
        mistake(ptoref.Machine(ram=4096))


def test_two_machines_share_nothing():
    first, second = (prepare(tload("U8", 1, 1, "a0", "zero", 128), memory={0: data}) for data in (b"a", b"b"))
    first.run()
    second.gpr["a5"] = 1
    second.run()
    assert (first.tile("t#1").to_bytes(), second.tile("t#1").to_bytes(), first.gpr["a5"]) == (b"a", b"b", 0)


def test_the_limit_can_be_resumed_from_and_is_not_reported_at_the_end():
    machine = prepare("c.movi 1, ->a0\n" * 3)
    assert [machine.run(max_steps=n)[:2] for n in (0, 2, 1, 5)] == [("limit", 0), ("limit", 2), ("end", 1), ("end", 0)]
    assert prepare(FOREVER).run(max_steps=1000)[:2] == ("limit", 1000)


def test_stop_pc_ends_a_loop_that_is_already_decoded():
    machine = prepare(FOREVER)
    machine.run(max_steps=10)
    machine.stop_pc = CODE + 2
    assert machine.run(max_steps=10)[:2] == ("end", 1)


def test_a_step_records_every_effect():
    machine = prepare("addi a0, 8, ->a1\n sdi a1, [a0, 8]\n" + tload("U8", 1, 2, "a1", "zero", 128), gpr={"a0": 0x100})
    add, store, *header, commit = iter(machine.step, None)
    assert (add.pc, add.next_pc, add.text) == (CODE, CODE + 4, "addi a0, 8, ->a1")
    assert (add.reads, add.writes, add.accesses) == ([(2, 0x100)], [(3, 0x108)], [])
    assert store.accesses == [(0x108, 8, 0x108, True)]
    assert not any(step.tiles for step in header)
    assert (commit.operation, [tile.to_bytes() for tile in commit.tiles]) == ("TLOAD", [b"\x08\x01"])


def test_a_fault_leaves_the_pc_at_its_instruction():
    machine = prepare("c.movi 1, ->a0\n ldi [a0, 0], ->a0")
    fault = machine.run().fault
    assert (fault.name, fault.address, fault.pc, machine.pc) == ("DataAlignment", 1, CODE + 2, CODE + 2)
    assert fault.message == f"LDI at {CODE + 2:#x}: address 0x1 is not a multiple of 8"
    assert machine.step().fault == fault


def test_illegal_words():
    assert "DataType is 15" in fault_of(".word 0x78011181").message
    assert fault_of(".quad 0xffffffffffffffff").name == "IllegalInstruction"


@pytest.mark.parametrize(("pc", "name"), [(4096, "InstructionPage"), (4094, "InstructionPage"), (1, "InstructionPC")])
def test_fetch_faults(pc, name):
    machine = ptoref.Machine(ram=4096)
    machine.memory.write(4094, b"\x01\x00")
    machine.pc = pc
    assert machine.run().fault[:2] == (name, pc)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "store", ["shi a2, [a3, 0]", tload("U16", 1, 1, "a4", "a4", 128) + tstore("U16", "t#1", "a3", "a3")]
)
def test_code_that_overwrites_itself(store, backend):
    text = f"""
    again:
        C.BSTART.STD
        c.movi 1, ->a0
        add a5, a0, ->a5
        {store}
        C.BSTART COND, again
        subi a1, 1, ->a1
        c.setc.ne a1, zero
        C.BSTOP
    """
    patch = ptoref.assemble("c.movi 10, ->a0")
    gpr = {"a1": 3, "a2": int.from_bytes(patch, "little"), "a3": CODE + 2}
    assert run(text, gpr=gpr, memory={0: patch}, backend=backend).gpr["a5"] == 21


def test_an_operation_without_asl_is_not_modelled(tmp_path):
    copy = shutil.copytree(paths.ASL, tmp_path / "asl", ignore=shutil.ignore_patterns("GMOV.asl"))
    with pytest.raises(ptoref.NotModelledError, match="does not model GMOV"):
        prepare("BSTART.GMOV U8\n BSTOP", asl=copy).run()


@settings(max_examples=300)
@given(st.binary(min_size=1, max_size=40), st.booleans())
def test_random_bytes_end_in_a_result(code, take_traps):
    machine = ptoref.Machine(backend="python", take_traps=take_traps)
    machine.load(code)
    assert machine.run(max_steps=50).reason in ("end", "fault", "limit")


@pytest.mark.parametrize("backend", ["python", "auto"])
def test_small_work_imports_neither_numba_nor_llvm(backend):
    script = f"""if True:
        import sys
        from tests.programs import run, tload
        run(tload("U8", 4, 4, "a0", "a1", 128), backend="{backend}")
        sys.exit("numba" in sys.modules or "llvmlite" in sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", script], cwd=paths.DATA, check=False).returncode == 0


def test_every_form_and_operation_of_the_catalogs_has_asl():
    isa = ptoref.isa.load()
    assert {name for name, form in isa.forms.items() if not form.refused} <= bindings(isa).keys()
    assert {each.name for each in selections(isa)} <= {file.stem for file in paths.ASL.rglob("*.asl")}


def test_a_trap_that_leads_only_to_itself_ends_the_run():
    result = prepare("BSTOP", take_traps=True).run(max_steps=1000)
    assert (result.reason, result.steps, result.fault.name) == ("fault", 2, "BundleControl")


def test_an_endless_trap_ends_the_run_at_the_same_step_after_a_restore():
    machine = prepare("BSTOP", take_traps=True)
    machine.run(max_steps=1)
    between = snapshots.take(machine)
    machine.run()
    snapshots.restore(machine, between)
    assert (machine.run().reason, machine.steps) == ("fault", 2)


@pytest.mark.parametrize("error", [KeyboardInterrupt, BrokenPipeError])
def test_a_machine_does_not_go_on_from_the_middle_of_an_instruction(error):
    def interrupt(_):
        raise error

    machine = prepare("sbi a0, [a1, 0]", gpr={"a1": 0x10000000})
    machine.attach_devices()
    machine.on_output = interrupt
    before = snapshots.take(machine)
    with pytest.raises(error):
        machine.run()
    with pytest.raises(ptoref.PtorefError, match="was interrupted"):
        machine.step()
    snapshots.restore(machine, before)
    machine.on_output = machine.output.extend
    assert (machine.run().reason, machine.output) == ("end", b"\0")
