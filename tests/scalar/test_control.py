"""Conditions, targets, calls, frames and hints."""

import pytest

from tests.programs import CODE, fault_of, prepare, run
from tests.scalar.support import registers, words


def test_a_loop_runs_until_its_condition_fails():
    text = "again: BSTART.STD COND, again\n add a1, a0, ->a1\n subi a0, 1, ->a0\n setc.nei a0, 0\n BSTOP"
    assert run(text, gpr={"a0": 100}).gpr["a1"] == 5050


def test_a_block_without_a_condition_falls_through():
    assert run("BSTART.STD COND, end\n BSTART.STD\n addi zero, 1, ->a0\n end:").gpr["a0"] == 1


def test_the_last_target_wins_and_only_it_must_be_even():
    text = "BSTART.STD DIRECT, 0x80000000\n c.setc.tgt a0\n setc.tgt a1\n BSTOP\n ebreak 0"
    assert run(text, gpr={"a0": 1, "a1": 0x500}).pc == 0x500
    fault = fault_of(text, gpr={"a1": 0x501})
    assert (fault.name, fault.address) == ("InstructionPC", 0x501)


@pytest.mark.parametrize(
    "text",
    [
        "setc.eq t#1, a0",
        "BSTART.STD\n setc.eq a0, a0",
        "here: BSTART.STD COND, here\n setc.eq a0, a0\n c.setc.ne a0, a0",
        "setc.tgt a0",
        "BSTART.SYS\n setc.tgt a0",
        "BSTART.FP\n c.setc.tgt a0\n c.setc.tgt a0",
        "B.HINT {TEMP.hot, 4}",
        "BSTART.STD\n B.HINT {TEMP.hot, 4}\n B.HINT {TEMP.none, 0}",
        "BSTART.STD\n addi a0, 1, ->a0\n B.HINT {TEMP.hot, 4}",
        "B.HINT TRACE.begin\n B.HINT {TEMP.hot, 4}",
    ],
)
def test_the_last_instruction_is_out_of_place(text):
    result = prepare(text).run(max_steps=10)
    assert (result.fault.name, result.steps) == ("BundleControl", len(text.splitlines()))


def test_a_trace_hint_commits_a_block_and_starts_another():
    text = "BSTART.STD DIRECT, there\n B.HINT TRACE.begin\n ebreak 0\n there: B.HINT TRACE.end\n lsrget 0, ->a0\n BSTOP"
    assert run(text).gpr["a0"] == CODE + 12


@pytest.mark.parametrize("text", ["ESAVE [a0, a1, a2]", "ERCOV [a0, a1, a2]", "XB 1, 2"])
def test_commands_that_the_release_refuses(text):
    assert fault_of(text).name == "IllegalInstruction"


def test_a_recursive_function_keeps_its_registers():
    text = """
            BSTART.CALL sum, back, ->ra
        back:
            BSTART.STD DIRECT, end
        sum:
            FENTRY [ra ~ s0], sp!, 32
            BSTART.STD COND, leave
            addi a1, 0, ->s0
            setc.eq a1, zero
            BSTART.CALL sum, add, ->ra
            subi a1, 1, ->a1
        add:
            BSTART.STD
            add a2, s0, ->a2
        leave:
            BSTART.STD
            FRET.STK [ra ~ s0], sp!, 32
        end:
    """
    machine = run(text, gpr={"sp": 0x1000, "a1": 10, "s0": 77})
    assert registers(machine, "a2 s0 sp") == [55, 77, 0x1000]


@pytest.mark.parametrize(("profile", "stack"), [("hardware", "sp"), ("pto-v0", "a0")])
def test_e11_a_range_wraps_and_is_saved_before_the_stack_pointer_moves(profile, stack):
    gpr = {"x2": 1, "x3": 2, "a0": 0x800, "a1": 4, stack: 0x800}
    machine = run("FENTRY [x2 ~ a1], sp!, 48", gpr=gpr, profile=profile)
    assert (machine.gpr[stack], machine.memory.read(0x7E0, 32)) == (0x7D0, words(4, 0x800, 2, 1))


@pytest.mark.parametrize(("profile", "taken", "ra"), [("hardware", 1, 0), ("hardware", 0, 0x600), ("pto-v0", 1, 0x600)])
def test_e12_a_frame_command_ends_a_block_that_branches(profile, taken, ra):
    text = "BSTART.STD COND, end\n setc.ne a1, zero\n FEXIT [ra ~ ra], sp!, 8\n end:"
    assert run(text, gpr={"a1": taken}, memory={0: words(0x600)}, profile=profile).gpr["ra"] == ra


@pytest.mark.parametrize(("command", "pc"), [("FEXIT", CODE + 8), ("FRET.RA", CODE + 0x40), ("FRET.STK", 0x600)])
def test_where_each_exit_goes(command, pc):
    text = f"setret {CODE + 0x40}, ->ra\n {command} [ra ~ s0], sp!, 24"
    machine = run(text, gpr={"sp": 0x7E8}, memory={0x7F0: words(9, 0x600)})
    assert (machine.pc, *registers(machine, "ra s0 sp")) == (pc, 0x600, 9, 0x800)


def test_a_restored_ra_is_where_the_next_return_goes():
    machine = run("FEXIT [ra ~ ra], sp!, 8\n BSTART.STD RET\n BSTOP", gpr={"sp": 8}, memory={8: words(0x600)})
    assert machine.pc == 0x600


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("FRET.STK [ra ~ ra], sp!, 8", "InstructionPC"),
        ("FEXIT [ra ~ ra], sp!, 8\n FRET.RA [s0 ~ s0], sp!, 8", "InstructionPC"),
        (".word 0x02b50041", "IllegalInstruction"),  # FENTRY [ra ~ s0], sp!, 8
    ],
)
def test_frames_that_fault(text, name):
    assert fault_of(text, gpr={"sp": 8}, memory={8: words(0x601)}).name == name
