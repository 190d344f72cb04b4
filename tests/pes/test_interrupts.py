"""Each PE has its own interrupts."""

import json
import pickle

import numpy as np
import pytest

from ptoref import InputError
from ptoref.machine.stepwise import run_stepwise
from ptoref.trace.scoreboard import Scoreboard
from tests.cli.user import build, ptoref, refusal
from tests.pes.support import (
    COUNT_TO_200,
    OWN_NUMBER,
    PES,
    WITH_HANDLER,
    each,
    elements,
    ended,
    fill,
    four,
    move,
    only_on,
)
from tests.programs import read_array
from tests.trace.samples import verdict, written_records

LOG, FLAG = 0x4000, 0x9000

READS_TIME_AT = 2  # steps into the handler
POLL = "poll:\n C.BSTART COND, poll\n lwi [a3, 0], ->t\n c.setc.eq t#1, zero\n C.BSTART.STD\n"
ROTATE = f"""
    addi s0, 1, ->t
    andi t#1, 3, ->a1
    {fill("s0")}
again:
    {move("a1")}
    C.BSTART COND, again
    addi a0, 1, ->a0
    setc.ltui a0, 41
"""


def with_handler(text, period=1 << 40, **setup):
    return four(WITH_HANDLER + text, gpr={"s2": LOG, "a3": FLAG, "a4": period}, **setup)


def logs(machine):
    """For each PE, the number of each interrupt and the time that its handler read."""
    starts = [LOG + (pe << 12) for pe in PES]
    counts = [(end - start) // 16 for start, end in zip(starts, each(machine, "s2"), strict=True)]
    return [
        read_array(machine, start, np.uint64, count, 2).tolist() for start, count in zip(starts, counts, strict=True)
    ]


def numbers(machine):
    return [[number for number, _ in log] for log in logs(machine)]


def test_an_interrupt_goes_to_its_own_pe():
    machine = with_handler(COUNT_TO_200)
    machine.interrupts.raise_at(600, 5)
    machine.pe(2).interrupts.raise_at(600, 9)
    machine.pe(2).interrupts.raise_at(900, 7)
    assert numbers(ended(machine)) == [[5], [], [9, 7], []]
    assert each(machine, "a0") == [200] * 4 and logs(machine)[2][1][1] >= 900 + READS_TIME_AT


def test_each_pe_has_its_own_timer():
    machine = with_handler(COUNT_TO_200)
    machine.pe(1).gpr["a4"] = machine.pe(3).gpr["a4"] = 700
    machine.pe(1).interrupts.timer = True
    times = [time for _, time in logs(ended(machine))[1]]
    assert [bool(log) for log in logs(machine)] == [False, True, False, False]
    assert len(times) > 2 and min(np.diff([0, *times])) >= 700


def test_polling_for_a_handler_is_no_deadlock():
    machine = with_handler(POLL)
    machine.pe(3).interrupts.raise_at(20_000, 5)
    assert numbers(ended(machine)) == [[], [], [], [5]]


def test_a_pe_that_waits_at_a_meeting_takes_an_interrupt_and_then_meets():
    machine = with_handler(fill("s0") + only_on(0, POLL) + move("zero"))
    machine.pe(2).interrupts.raise_at(1000, 5)
    assert numbers(ended(machine)) == [[], [], [5], []]
    assert [elements(machine, pe, "t#1")[0] for pe in PES] == [0] * 4


def test_a_pe_does_its_part_in_a_full_meeting_first():
    machine = with_handler(fill("s0") + move("zero"))
    while not machine.step().meeting:
        pass
    late = next(machine.pe(pe) for pe in PES if machine.pe(pe).pending_operation)
    with pytest.raises(InputError, match="must first commit its block"):
        late.interrupts.take(5)
    late.interrupts.raise_at(machine.steps, 5)
    step = machine.step()
    assert (step.pe, step.operation, step.interrupt) == (late.number, "GMOV", None)
    assert numbers(ended(machine))[late.number] == [5]


def interrupted(schedule, **setup):
    machine = with_handler(ROTATE, period=331, schedule=schedule, **setup)
    for pe in PES:
        machine.pe(pe).interrupts.timer = pe != 2
        for step in range(100 + pe, 1500, 97):
            machine.pe(pe).interrupts.raise_at(step, 10 + pe)
    return machine


def outcome(machine):
    assert machine.finished and [elements(machine, pe, "t#1")[0] for pe in PES] == [1, 2, 3, 0]
    return machine.steps, logs(machine)


@pytest.mark.parametrize("schedule", [None, 1, 2])
def test_the_way_of_running_changes_nothing(schedule):
    expected, stepped, cut = outcome(ended(interrupted(schedule))), interrupted(schedule), interrupted(schedule)
    run_stepwise(stepped, id)
    while cut.run(53).reason == "limit":
        cut = pickle.loads(pickle.dumps(cut)) if cut.steps == 53 * 9 else cut
    assert outcome(stepped) == outcome(cut) == expected


@pytest.mark.slow
def test_compiled_code_takes_interrupts_at_the_same_steps():
    assert outcome(ended(interrupted(1, backend="auto", specialise="routines"))) == outcome(ended(interrupted(1)))


@pytest.mark.parametrize("schedule", [None, 1])
def test_a_check_follows_the_interrupts_of_each_pe(schedule):
    records = written_records(interrupted(schedule))
    assert {record["pe"] for record in records if "interrupt" in record} == set(PES)
    assert verdict(with_handler(ROTATE, period=331), records).passed
    with Scoreboard(with_handler(ROTATE, period=331)) as scoreboard:
        for record in records:
            scoreboard.commit(record)

    at = next(n for n, record in enumerate(records) if "interrupt" in record and record["pe"] == 2)
    records[at] = {key: value for key, value in records[at].items() if not key.startswith("interrupt")}
    assert verdict(with_handler(ROTATE, period=331), records).difference.field == "pc"


def test_the_command_names_the_pe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    build(OWN_NUMBER + WITH_HANDLER + COUNT_TO_200 + "C.BSTOP")
    run = f"run p.elf --reg s2={LOG} --reg a3={FLAG} --pes 4"
    pes = json.loads(ptoref(f"{run} --interrupt 600:5 --interrupt 600:6:1@3 --json").output)["pes"]
    assert [pe["gpr"]["s2"] % 0x1000 for pe in pes] == [16, 0, 0, 16]
    assert "interrupts of PE 1 that were never taken: 5" in ptoref(f"{run} --interrupt 999999:5@1").output
    assert "no PE 4" in refusal(f"{run} --interrupt 1:5@4")
    assert "--pes 4" in refusal("run p.elf --interrupt 1:5@1")
