"""Machine code must do just what Python does, whatever changes between the turns of a loop."""

import re
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ptoref
from ptoref import paths
from ptoref.machine.compiled.driver import compiled_program
from tests.machine.tiers import COMPILED, everything, steps_in_regions
from tests.programs import CODE, prepare, tload, tstore

REPEAT = """
    C.BSTART COND, again
    subi s0, 1, ->s0
    c.setc.ne s0, zero
    C.BSTOP
"""
SLOW, OTHER_TARGETS = pytest.mark.slow, ptoref.isa.TARGETS[1:]
DATA = np.arange(1, 1025, dtype=np.uint32)
PROGRAMS = {
    "a branch that depends on data": """
        C.BSTART COND, odd
        andi a0, 1, ->t
        c.setc.ne t#1, zero
        C.BSTART DIRECT, next
        srli a0, 1, ->a0
    odd:
        C.BSTART.STD
        add a0, a0<<1, ->u
        addi u#1, 1, ->a0
    next:
    """,
    "calls from two places": """
        BSTART.CALL count, first, ->ra
    first:
        BSTART.CALL count, second, ->ra
    second:
        C.BSTART DIRECT, next
        C.BSTOP
    count:
        FENTRY [ra ~ s0], sp!, 16
        C.BSTART.STD
        addi s1, 2, ->s1
        C.BSTOP
        FRET.STK [ra ~ s0], sp!, 16
    next:
    """,
    "registers and shapes that change": f"""
        C.BSTART.STD
        andi s0, 3, ->a2
        addi a2, 1, ->a2
        addi a1, 4, ->a1
        BSTART.TLOAD U32
        B.DIM a2, 0, ->LB0
        C.B.DIMI 4, ->LB2
        B.IOR [a1]
        B.IOT mask=1111, last, ->t<128B>
        BSTART.VEC TXOR, U32
        B.IOT t#1, t#1, mask=1111, last, ->u<128B>
        BSTART.TMOV U32
        B.IOT t#1, mask=1111, last, ->m<128B>
        {tstore("U32", "m#1", "a3", "zero")}
    """,
    "a divisor that comes down to zero": """
        BSTART.SFU TDIV, U32
        C.B.DIMI 4, ->LB0
        B.IOT n#1, n#1, mask=1111, last, ->t<128B>
        BSTART.VEC TSUB, U32
        C.B.DIMI 4, ->LB0
        B.IOT n#1, t#1, mask=1111, last, ->n<128B>
        BSTOP
    """,
    "a gather that runs out of memory": """
        C.BSTART.STD
        addi a1, 2048, ->a1
        BSTART.MGATHER U8
        C.B.DIMI 4, ->LB0
        B.IOR [a1]
        B.IOT n#1, mask=1111, last, ->t<128B>
        C.BSTART.STD
        addi a0, 1, ->a0
    """,
    "floats and their flags": """
        C.BSTART.FP
        fadd.fs a0, a1, ->a1
        fmul.fs a1, a1, ->t
        fdiv.fs t#1, a0, ->a0
    """,
    "a reservation that a store breaks": """
        C.BSTART.STD
        lr.d [a3], ->t
        andi s0, 64, ->u
        add a3, u#1, ->u
        sdi s0, [u#1, 0]
        sc.d s0, [a3], ->t
        add a0, t#1, ->a0
    """,
}


def machine_for(body, specialise, seed=27, turns=70):
    text = tload("U32", 1, 4, "a4", "zero", 128, hand="n") + f"again:\n{body}\n{REPEAT}"
    gpr = {"s0": turns, "sp": 0x6000, "a0": seed, "a3": 0x4000, "a4": 0x100}
    return prepare(text, gpr=gpr, memory={0: DATA}, ram=0x18000, base=0x8000, specialise=specialise, backend="auto")


@pytest.mark.parametrize("mode", COMPILED)
@pytest.mark.parametrize("name", PROGRAMS)
def test_machine_code_agrees_with_python(name, mode):
    plain, compiled = (machine_for(PROGRAMS[name], each) for each in ("never", mode))
    assert compiled.run() == plain.run()
    assert everything(compiled) == everything(plain)
    assert steps_in_regions(compiled) > plain.steps / 2 if mode == "always" else steps_in_regions(compiled) <= 1


@settings(max_examples=25)
@given(st.sampled_from(list(PROGRAMS)), st.integers(1, 1 << 40), st.lists(st.integers(0, 90), max_size=6))
def test_a_run_can_stop_at_any_step(name, seed, limits):
    plain, compiled = (machine_for(PROGRAMS[name], mode, seed) for mode in ("never", "always"))
    for limit in limits:
        assert compiled.run(limit) == plain.run(limit)
        assert everything(compiled) == everything(plain)
        assert compiled.step() == plain.step()


def test_a_fault_in_the_middle_of_a_region_names_its_instruction():
    machine = machine_for(PROGRAMS["a gather that runs out of memory"], "always")
    fault = machine.run().fault
    assert (fault.name, fault.address, machine.gpr["a0"]) == ("DataPage", 0x18000 + 65, 27 + 47)
    assert fault.message.startswith(f"MGATHER at {machine.pc:#x}: ")


def test_a_region_that_overwrites_its_own_next_instruction():
    text = f"""
    again:
        C.BSTART.STD
        cmp.eqi s0, 10, ->t
        csel t#1, a1, a2, ->t
        shi a3, [t#1, 0]
    patched:
        c.movi 1, ->a0
        add a4, a0, ->a4
        {REPEAT}
    """
    patch = int.from_bytes(ptoref.assemble("c.movi 5, ->a0"), "little")
    machine = prepare(text, gpr={"s0": 50, "a1": CODE + 14, "a3": patch}, specialise="always", backend="auto")
    machine.run()
    assert machine.gpr["a4"] == 40 + 10 * 5
    assert steps_in_regions(machine) > 300


def test_another_program_at_the_same_address_gets_its_own_region():
    for amount in (1, 2):
        machine = prepare(
            f"again: C.BSTART.STD\n addi a0, {amount}, ->a0 {REPEAT}", {"s0": 9}, specialise="always", backend="auto"
        )
        machine.run()
        assert machine.gpr["a0"] == 9 * amount


@pytest.mark.parametrize("mode", ["never", *COMPILED])
def test_an_edit_to_the_asl_reaches_every_tier(mode, edited_asl):
    """The first run fills the cache with machine code for the unedited ASL, which the second must not use."""
    text = f"again: C.BSTART.STD\n addi a0, 3, ->a0 {REPEAT}"
    for folder, step in (paths.ASL, 3), (edited_asl, 4):
        machine = prepare(text, {"s0": 9}, specialise=mode, backend="auto", asl=folder)
        machine.run()
        assert machine.gpr["a0"] == 9 * step
    assert mode != "always" or steps_in_regions(machine) > 30


@pytest.fixture(scope="module")
def edited_asl(tmp_path_factory):
    """A copy of the ASL in which ADDI adds one too many."""
    folder = shutil.copytree(paths.ASL, tmp_path_factory.mktemp("edited") / "asl")
    file = folder / "scalar/alu/arithmetic.asl"
    file.write_text(re.sub(r"(func Execute_ADDI\(.*?\+ uimm12)", r"\1 + 1", file.read_text(), count=1, flags=re.DOTALL))
    return folder


def test_the_finisher_ends_a_region():
    text = f"again: C.BSTART.STD\n cmp.eqi s0, 5, ->t\n mul t#1, a1, ->t\n swi t#1, [a2, 0] {REPEAT}"
    machine = prepare(text, {"s0": 20, "a1": 0x5555, "a2": 0x10009000}, specialise="always", backend="auto")
    machine.attach_devices()
    assert machine.run()[:2] == ("exit", 15 * 8 + 4)


def test_a_store_to_code_does_not_take_a_run_past_its_limit():
    machine = prepare("swi zero, [a1, 0]\n c.movi 1, ->a0", {"a1": CODE}, specialise="always", backend="auto")
    assert machine.run(1)[:2] == ("limit", 1)
    assert machine.gpr["a0"] == 0


OTHER_MACHINES = [{"profile": "pto-v0"}, {"pes": 4}, *({"isa": target} for target in OTHER_TARGETS)]


@pytest.mark.parametrize("options", [{}, *(pytest.param(each, marks=SLOW) for each in OTHER_MACHINES)], ids=str)
def test_none_of_our_asl_is_left_to_python(options):
    runner = ptoref.Machine(**options)._runner
    assert compiled_program(runner._state.program, runner._guest).plan.python_calls == {}
