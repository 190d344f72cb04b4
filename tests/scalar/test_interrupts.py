"""Interrupts, and writes by other agents."""

import io
import json
import os
from itertools import product

import numpy as np
import pytest
from click.testing import CliRunner

import ptoref
from ptoref.cli import main
from ptoref.machine import snapshots
from ptoref.trace.writer import TraceWriter
from tests.programs import CODE, prepare, read_array, tload, tstore

HANDLER = CODE + 0x1000
# The handler logs TRAPNO, TRAPARG0, the return address and the time at s0.
LOGGER = """
    BSTART.SYS
    ssrget TRAPNO_ACRn, ->t
    sdi t#1, [s0, 0]
    ssrget EBARG_TPC_ACRn, ->t
    sdi t#1, [s0, 16]
    ssrget TIME, ->t
    sdi t#1, [s0, 24]
    ssrget TRAPARG0_ACRn, ->t
    sdi t#1, [s0, 8]
    ssrset t#1, EOIEI_ACRn
    addi s0, 32, ->s0
    {more}
    acre 0
"""
LOG, READS_TIME_AT = 0x4000, 6
COUNT = """
loop:
    BSTART.STD COND, loop
    addi a0, 1, ->a0
    setc.ltu a0, a1
    BSTOP
"""


def with_handler(text, more="", gpr=None, **setup):
    """A machine for `text`, after two instructions that install the handler."""
    start = f"BSTART.SYS\n ssrset s1, EVBASE_ACRn\n{text}\n"
    source = f"{start}.org {HANDLER}\n{LOGGER.format(more=more)}"
    machine = prepare(source, gpr={"s0": LOG, "s1": HANDLER, **(gpr or {})}, **setup)
    machine.stop_pc = CODE + len(ptoref.assemble(start, base=CODE))
    return machine


def logged(machine):
    return read_array(machine, LOG, np.uint64, (machine.gpr["s0"] - LOG) // 32, 4).tolist()


def entries(machine):
    """The number of each interrupt, and how many steps came before it."""
    assert machine.run(1_000_000).reason == "end"
    return [(number, time - READS_TIME_AT) for _, number, _, time in logged(machine)]


def test_entry_fills_the_registers_and_is_no_step():
    machine = with_handler("addi a0, 1, ->a0")
    machine.interrupts.raise_at(2, 63, cause=0xABCDEF)
    *_, second, third = (machine.step() for _ in range(3))
    assert (second.interrupt, second.raised) == (None, 0)
    assert (third.pc, third.raised, third.interrupt) == (HANDLER, 1 << 63, (63, 0xABCDEF, second.next_pc, HANDLER))
    assert machine.run().reason == "end" and machine.gpr["a0"] == 1
    assert logged(machine) == [[0xC000_ABCD_EF00_002C, 63, second.next_pc, 2 + READS_TIME_AT]]


def test_a_program_gives_the_same_results_wherever_it_is_interrupted():
    text = f"""
        {tload("U8", 2, 4, "a2", "a3", 128)}
        BSTART.STD
        addi zero, 7, ->t
        addi t#1, 1, ->a5
        {COUNT}
        {tstore("U8", "t#1", "a4", "a3")}
    """
    machine = with_handler(text, gpr={"a1": 2, "a2": 0x100, "a3": 4, "a4": 0x200}, memory={0x100: b"abcdefgh"})
    start, steps = snapshots.take(machine), machine.run().steps
    for step in range(2, steps):
        snapshots.restore(machine, start)
        machine.run(step)
        machine.interrupts.take(5)
        assert entries(machine) == [(5, step)]
        assert (machine.gpr["a0"], machine.gpr["a5"], machine.memory.read(0x200, 8)) == (2, 8, b"abcdefgh")


@pytest.mark.parametrize("single", [False, True])
def test_a_masked_interrupt_is_pending_and_waits(single):
    text = "ssrset zero, ECONFIG_ACRn\n ssrget IPENDING_ACRn, ->a0\n ssrget TOPEI_ACRn, ->a1\n"
    machine = with_handler(text + "ssrswap a2, ECONFIG_ACRn, ->a2\n ssrget IPENDING_ACRn, ->a3", gpr={"a2": 1})
    machine.interrupts.raise_at(3, 9)
    machine.interrupts.raise_at(3, 4)
    while single and machine.step():
        pass
    assert entries(machine) == [(4, 6), (9, 18)]
    assert [machine.gpr[name] for name in ("a0", "a1", "a2", "a3")] == [0x210, 4, 0, 0]


def test_an_interrupt_waits_for_a_handler_and_eoiei_withdraws_it():
    machine = with_handler("ssrset zero, ECONFIG_ACRn\n ssrset a0, EOIEI_ACRn\n ssrset a0, ECONFIG_ACRn", gpr={"a0": 7})
    for step, number in [(0, 2), (15, 7), (1000, 8)]:
        machine.interrupts.raise_at(step, number)
    assert entries(machine) == [(2, 2)]
    assert machine.interrupts.untaken == [8]


@pytest.mark.parametrize(
    "specialise", ["never", *(pytest.param(mode, marks=pytest.mark.slow) for mode in ("routines", "always"))]
)
def test_the_timer_fires_at_each_deadline(specialise):
    rearm = "ssrget TIMER_TIMECMP_ACRn, ->t\n addi t#1, 1000, ->t\n ssrset t#1, TIMER_TIMECMP_ACRn"
    backend = "python" if specialise == "never" else "auto"
    text, gpr = f"ssrset a2, TIMER_TIMECMP_ACRn\n{COUNT}", {"a1": 1500, "a2": 500}
    machine = with_handler(text, rearm, gpr, backend=backend, specialise=specialise)
    machine.interrupts.timer = True
    machine.interrupts.raise_at(2505, 0)
    # The handler has 15 instructions, and moves the deadline for interrupt 0 too.
    assert entries(machine) == [(1, 500), (1, 1500), (1, 2500), (0, 2515), (1, 4500), (1, 5500)]
    assert machine.gpr["a0"] == 1500


def test_compiled_code_writes_the_trace_between_interrupts(monkeypatch):
    """The program masks the interrupts for a while, so one is taken just after the instruction that enables it."""
    in_python, write = [], TraceWriter.write
    monkeypatch.setattr(TraceWriter, "write", lambda writer, step: in_python.append(step) or write(writer, step))
    rearm = "ssrget TIMER_TIMECMP_ACRn, ->t\n addi t#1, 300, ->t\n ssrset t#1, TIMER_TIMECMP_ACRn"
    enable = "BSTART.SYS\n addi zero, 3, ->t\n ssrset t#1, ECONFIG_ACRn\n addi a1, 300, ->a1"
    text = f"ssrset zero, ECONFIG_ACRn\n ssrset a2, TIMER_TIMECMP_ACRn\n{COUNT}{enable}{COUNT.replace('loop', 'more')}"
    texts = []
    for backend, specialise in ("python", "never"), ("auto", "routines"):
        machine = with_handler(text, rearm, {"a1": 50, "a2": 400}, backend=backend, specialise=specialise)
        machine.interrupts.timer = True
        machine.interrupts.raise_at(30, 5)
        in_python.clear()
        TraceWriter(machine, file := io.StringIO()).run()
        texts.append(file.getvalue())
    taken = [n for n, line in enumerate(texts[0].splitlines()) if json.loads(line).get("interrupt")]
    assert taken == [4 + 4 * 50 + 3, 700, 1000, 1300]
    assert texts[0] == texts[1] and len(in_python) < machine.steps / 10


def test_the_timer_is_quiet_unless_asked_for():
    assert entries(with_handler(f"ssrset a1, TIMER_TIMECMP_ACRn\n{COUNT}", gpr={"a1": 10})) == []


def test_other_rings_are_interrupted_into_ring_1():
    machine = with_handler("hl.ssrset a0, 0x1f01\n ssrset a1, CORE_STATE\n BSTART.STD", gpr={"a0": HANDLER, "a1": 5})
    machine.run(4)
    assert machine.interrupts.timer_number == 3
    machine.interrupts.take(1)
    assert (machine.state["Ring"], machine.pc, machine.interrupts.pending) == (1, HANDLER, 2)


@pytest.mark.parametrize(
    ("enables", "deadline", "number", "refusal"),
    [(2, 9, 5, "masked"), (1, 9, 1, "masked"), (3, 0, 1, "timer is off"), (1, 0, 5, None), (2, 9, 1, None)],
)
def test_what_a_core_may_take(enables, deadline, number, refusal):
    text = "ssrset a0, ECONFIG_ACRn\n ssrset a1, TIMER_TIMECMP_ACRn\n BSTOP"
    machine = with_handler(text, gpr={"a0": enables, "a1": deadline})
    machine.run(4)
    if refusal:
        with pytest.raises(ptoref.InputError, match=refusal):
            machine.interrupts.take(number)
    else:
        assert machine.interrupts.refusal(number) is None


@pytest.mark.slow
def test_the_other_targets_take_interrupts_or_do_not_model_them():
    text = "C.BSTART.STD\n ssrset s1, EVBASE_ACRn\n addi a0, 1, ->a0\n addi a0, 1, ->a0\n"
    start = ptoref.assemble(text, isa="0.58.0")
    machine = ptoref.Machine(isa="0.58.0")
    machine.gpr["s0"], machine.gpr["s1"], machine.stop_pc = LOG, len(start) + 2, len(start)
    machine.load(start + bytes(2) + ptoref.assemble(LOGGER.format(more=""), isa="0.58.0"))
    machine.interrupts.raise_at(3, 6)
    machine.interrupts.raise_at(3, 7)
    assert (entries(machine), machine.gpr["a0"]) == ([(6, 3), (7, 15)], 2)
    for isa in ("linx-2026-02", "linx-2026-08"):
        with pytest.raises(ptoref.NotModelledError, match="interrupts on this target"):
            ptoref.Machine(isa=isa).interrupts.raise_at(0, 5)


def test_the_command_line_raises_interrupts(tmp_path):
    program = tmp_path / "program.bin"
    machine = with_handler(COUNT)
    program.write_bytes(machine.memory.read(CODE, 0x1100))
    words = ["run", str(program), f"--base={CODE}", f"--reg=s1={HANDLER}", "--reg=a1=9", f"--stop-pc={machine.stop_pc}"]
    result = CliRunner().invoke(main, [*words, "--interrupt=4:5", "--interrupt=20:6:0x42", "--interrupt=999:7"])
    assert result.exit_code == 0 and "s0=0x40 " in result.output and "never taken: 7\n" in result.output
    for bad in ("4", "4:64", "x:1", "1:2:3:4"):
        result = CliRunner().invoke(main, [*words, f"--interrupt={bad}"])
        assert result.exit_code == 2 and f"--interrupt {bad}: " in result.output


def test_an_interrupt_cannot_end_a_program_well():
    machine = with_handler("BSTOP", gpr={"s1": 0x40})
    with pytest.raises(ptoref.NotModelledError, match="EVBASE"):
        machine.interrupts.take(5)
    machine.interrupts.raise_at(0, 5)
    with pytest.raises(ptoref.InputError, match="outside the program"):
        machine.run()


@pytest.mark.parametrize("arguments", [(0, 64), (0, -1), (0, 1, 1 << 24), (-1, 1)])
def test_bad_interrupts(arguments):
    machine = with_handler("")
    with pytest.raises(ptoref.InputError):
        machine.interrupts.raise_at(*arguments)


@pytest.mark.parametrize(("address", "length", "fails"), [(0x13F, 1, 1), (0xF0, 17, 1), (0xF0, 16, 0), (0x140, 8, 0)])
def test_another_agent_ends_a_reservation(address, length, fails):
    machine = prepare("BSTART.STD\n lr.w [a0], ->a1\n sc.w a1, [a0], ->a2", gpr={"a0": 0x100})
    machine.run(2)
    machine.write_as_agent(address, b"\7" * length)
    machine.run()
    assert (machine.gpr["a2"], machine.memory.read(address, 1)) == (fails, b"\7")


@pytest.mark.skipif("PTOREF_OFFICIAL_SPEC" not in os.environ, reason="needs the official ASL in PTOREF_OFFICIAL_SPEC")
@pytest.mark.parametrize(("ring", "enables", "number"), list(product((0, 2), range(4), (0, 1, 3, 63))))
def test_entry_is_that_of_the_official_asl(ring, enables, number):
    from ptoref.official.machine import OfficialMachine

    bank = min(ring, 1)
    setup = f"hl.ssrset a0, 0x{bank}f01\n hl.ssrset a1, 0x{bank}f07\n ssrset a2, CORE_STATE"
    code = ptoref.assemble(f"BSTART.SYS\n {setup}\n here: BSTART.STD COND, here\n addi a0, 5, ->t\n BSTOP\n BSTOP")
    ours, theirs = ptoref.Machine("pto-v0"), OfficialMachine(os.environ["PTOREF_OFFICIAL_SPEC"])
    for machine in (ours, theirs):
        machine.load(code)
        machine.gpr["a0"], machine.gpr["a1"], machine.gpr["a2"] = 2, enables, ring
        machine.run(6)
    ours.interrupts.raise_at(6, number, 0x1234)
    ours.interrupts.deliver()
    theirs.official.function("RaiseInterrupt")(number, 0x1234)
    assert (ours.pc, ours.state.pe.ring) == (theirs.pc, theirs.official["_CurrentACR"])
    theirs.official.function("SetCurrentACR")(0)
    for each in ours.isa.system_registers.values():
        if each.banked and each.ring is None and "R" in each.access:
            expected = theirs.official.function("ReadSystemRegisterAddress")(bank << 12 | each.address)
            assert ours.state.call.read_system_register(bank, each.name.partition("_ACR")[0]) == expected, each.name
