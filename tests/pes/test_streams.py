"""What each PE has of its own, and how the four are scheduled."""

import copy
import pickle
from itertools import accumulate, groupby

import pytest

import ptoref
from ptoref.machine.stepwise import run_stepwise
from tests.pes.support import PES, each, elements, ended, fill, four, move, only_on
from tests.programs import prepare

COUNTER = 0x5000
COUNT = """
    addi zero, 150, ->s1
again:
    C.BSTART COND, again
    {}
    subi s1, 1, ->s1
    c.setc.ne s1, zero
"""
TICKETS = COUNT.format("c.movi 1, ->t\n lw.add [a0], t#1, ->t\n add t#1, s2<<1, ->s2")
RESERVED = """
    addi zero, 40, ->s1
again:
    C.BSTART COND, again
    lr.w [a0], ->t
    addi t#1, 1, ->t
    sc.w t#1, [a0], ->t
    add s1, t#1, ->t
    subi t#1, 1, ->s1
    c.setc.ne s1, zero
"""


def counter(machine):
    return int.from_bytes(machine.memory.read(COUNTER, 4), "little")


def test_each_pe_has_its_own_registers_branches_and_tiles():
    machine = ended(four(only_on(2, "c.movi 7, ->a1") + "add a1, s0, ->a1\n" + fill("a1")))
    assert each(machine, "a1") == [0, 1, 9, 3]
    assert [elements(machine, pe, "t#1")[0] for pe in PES] == [0, 1, 9, 3]
    assert [machine.pe(pe).tile("t#1").pes for pe in PES] == [(0,), (1,), (2,), (3,)]
    assert machine.gpr["a1"] == 0
    machine.focus = 2
    assert (machine.gpr["a1"], machine.tile("t#1").elements[0]) == (9, 9)


def test_a_pe_outside_the_mask_gets_no_tile():
    machine = ended(four(fill("s0") + fill("a0", "1100"), gpr={"a0": 9}))
    assert [elements(machine, pe, "t#1")[0] for pe in PES] == [9, 9, 2, 3]


@pytest.mark.parametrize("schedule", [None, *range(5)])
def test_a_store_by_another_pe_ends_a_reservation(schedule):
    assert counter(ended(four(RESERVED, gpr={"a0": COUNTER}, schedule=schedule))) == 160


def test_a_reservation_outlasts_the_steps_of_the_others():
    machine = four("add a0, s0<<6, ->a0\n lr.w [a0], ->t\n sc.w s0, [a0], ->a1", gpr={"a0": COUNTER, "a1": 5})
    while not machine.finished:
        assert all(machine.step(pe) for pe in PES)
    assert each(machine, "a1") == [0, 0, 0, 0]


@pytest.mark.parametrize(("writer", "failed"), [(None, 0), (0, 1), (1, 1)])
def test_a_reservation_is_kept_in_a_copy_and_ended_by_any_pe(writer, failed):
    store = "C.BSTART.STD" if writer is None else only_on(writer, "swi zero, [a0, 60]")
    machine = four(f"lr.w [a0], ->t\n {store}\n sc.w s0, [a0], ->a1", gpr={"a0": COUNTER, "a1": 5})
    machine.focus = 1
    assert all(machine.step(1) for _ in range(4))
    machine = copy.deepcopy(machine)
    while writer == 0 and not any(access.is_store for access in machine.step(0).accesses):
        pass
    while machine.step(1):
        pass
    assert machine.pe(1).gpr["a1"] == failed


@pytest.mark.parametrize("schedule", [None, 1])
def test_only_a_seed_ends_a_turn_within_a_short_reservation(schedule):
    text = COUNT.format("lr.w [a0], ->t\n sc.w t#1, [a0], ->t\n add s2, t#1, ->s2")
    assert any(each(ended(four(text, gpr={"a0": COUNTER}, schedule=schedule)), "s2")) == (schedule is not None)


def test_seeds_give_other_schedules_and_each_repeats():
    def tickets(schedule):
        return tuple(each(ended(four(TICKETS, gpr={"a0": COUNTER}, schedule=schedule)), "s2"))

    outcomes = [tickets(schedule) for schedule in (None, 0, 1, 2)]
    assert len(set(outcomes)) == 4
    assert outcomes == [tickets(schedule) for schedule in (None, 0, 1, 2)]


def test_a_seed_finds_a_lost_update():
    text = COUNT.format("lwi [a0, 0], ->t\n addi t#1, 1, ->t\n swi t#1, [a0, 0]")
    assert counter(ended(four(text, gpr={"a0": COUNTER}, schedule=1))) < 600


def in_short_runs(machine):
    while machine.run(37).reason == "limit":
        machine = pickle.loads(pickle.dumps(machine)) if machine.steps % 1000 < 37 else machine
    return machine


def by_steps(machine):
    run_stepwise(machine, id)
    return machine


def twice(machine):
    machine.run(1234)
    saved = machine.save()
    machine.run()
    machine.restore(saved)
    return ended(copy.deepcopy(machine))


MIXED = fill("s0") + COUNT.format("c.movi 1, ->t\n lw.add [a0], t#1, ->t\n add t#1, s2<<1, ->s2\n andi s2, 3, ->a1")
MIXED = MIXED.replace("C.BSTART COND, again", move("a1") + "C.BSTART COND, again")


def outcome(machine):
    return machine.steps, each(machine, "s2"), [elements(machine, pe, f"t#{age}") for pe in PES for age in (1, 16)]


@pytest.mark.parametrize("schedule", [None, 3])
@pytest.mark.parametrize("way", [in_short_runs, by_steps, twice])
def test_the_way_of_running_changes_nothing(schedule, way):
    expected = outcome(ended(four(MIXED, gpr={"a0": COUNTER}, schedule=schedule)))
    assert outcome(way(four(MIXED, gpr={"a0": COUNTER}, schedule=schedule))) == expected


@pytest.mark.slow
@pytest.mark.parametrize("schedule", [None, 3])
@pytest.mark.parametrize("specialise", ["routines", "always"])
@pytest.mark.parametrize("text", [MIXED, fill("s0") * 16 + RESERVED], ids=["moves", "reservations"])
def test_compiled_code_keeps_the_schedule(schedule, specialise, text):
    setup = {"gpr": {"a0": COUNTER}, "schedule": schedule}
    compiled = four(text, backend="auto", specialise=specialise, **setup)
    assert outcome(in_short_runs(compiled)) == outcome(ended(four(text, **setup)))


def test_a_fault_names_its_pe():
    result = four(only_on(1, "lwi [a0, 0], ->t"), gpr={"a0": 2}).run()
    assert (result.reason, result.pe, result.fault.name) == ("fault", 1, "DataAlignment")
    assert result.fault.message.startswith("PE 1: ")


def test_each_pe_takes_its_own_traps():
    text = """
        BSTART.SYS
        hl.liu handler, ->t
        ssrset t#1, EVBASE_ACRn
        C.BSTART DIRECT, over
        lwi [s0, 0], ->t
    handler:
        BSTART.SYS
        ssrget TRAPARG0_ACRn, ->a1
        ssrget EBARG_TPC_ACRn, ->t
        addi t#1, 4, ->t
        ssrset t#1, EBARG_TPC_ACRn
        acre 0
    over:
    """
    assert each(ended(four(text, gpr={"a1": 9}, take_traps=True, schedule=2)), "a1") == [9, 1, 2, 3]


@pytest.mark.parametrize(("status", "expected"), [("zero", 0), ("s0", 1)])
def test_an_exit_call_ends_one_pe_unless_it_fails(status, expected):
    work = only_on(3, COUNT.format("sw.add [a1], s0"))
    machine = four(f"{work}\n BSTART.SYS\n c.movr {status}, ->a0\n acrc 1", gpr={"a1": COUNTER, "a7": 94})
    machine.attach_devices()
    result = machine.run()
    assert (result.reason, result.exit_status) == ("exit", expected)
    assert (counter(machine) == 450) == (expected == 0)


def test_under_one_stream_a_register_differs_until_the_stream_writes_it():
    store = "BSTART.TSTORE.SPART U32\n B.IOR [a0]\n B.IOS S1, mask=1111\n"
    put = "BSTART.TMOV.L2S.PUBLISH U32\n B.IOT t#1, mask=1111, last\n B.IOS mask=1111, ->S1<128B>\n"
    machine = prepare(fill("a1") + put + store + "C.BSTART.STD\n c.movr a2, ->a2\n C.BSTOP", gpr={"a1": 7})
    for pe in PES:
        machine.pe(pe).gpr["a0"] = machine.pe(pe).gpr["a2"] = 0x1000 * (pe + 1)
    ended(machine)
    for pe in PES:
        expected = bytes(32 * pe) + b"\7\0\0\0" * 8 + bytes(32 * (3 - pe))
        assert machine.memory.read(0x1000 * (pe + 1), 128) == expected
    assert (each(machine, "a0"), each(machine, "a2")) == ([0x1000, 0x2000, 0x3000, 0x4000], [0x1000] * 4)


def test_under_one_stream_a_tile_belongs_to_its_mask():
    machine = ended(prepare(fill("a0", "1100") + "C.BSTOP"))
    assert machine.tile("t#1").pes == (0, 1)
    with pytest.raises(ptoref.InputError, match="not on PE 2"):
        machine.pe(2).tile("t#1")


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: ptoref.Machine(pes=2), "must be 1 or 4"),
        (lambda: ptoref.Machine(schedule=1), "needs --pes 4"),
        (lambda: prepare("C.BSTART.STD").step(1), "no stream of its own"),
        (lambda: four("").pe(4), "no PE 4"),
    ],
)
def test_misuse(misuse, message):
    with pytest.raises(ptoref.PtorefError, match=message):
        misuse()


def turns_of(machine, steps):
    """The PE and the length of each turn."""
    return [(pe, len(list(turn))) for pe, turn in groupby(machine.step().pe for _ in range(steps))][:-1]


@pytest.mark.parametrize("body", ["addi a0, 1, ->a0\n", "addi zero, 0, ->a0\n" * 300], ids=["short", "long"])
def test_pes_that_work_take_equal_turns_in_order(body):
    """Code that leaves its registers as they are is not polling, if it moves on."""
    turns = turns_of(four(f"again: C.BSTART DIRECT, again\n {body} addi s1, 1, ->s1"), 3000)
    assert [pe for pe, _ in turns] == [n % 4 for n in range(len(turns))]
    starts = accumulate((steps for _, steps in turns), initial=0)
    assert all(steps == 128 + start // 256 for (_, steps), start in zip(turns, starts, strict=False))


def test_turns_stay_short_where_pes_wait_for_each_other():
    """Each of 200 barriers follows 200 steps of work. Growing turns would be spent in polling."""
    barrier = """
    outer:
        C.BSTART.STD; addi zero, 50, ->s1
    work:
        C.BSTART COND, work; subi s1, 1, ->s1; c.setc.ne s1, zero
        C.BSTART.STD; c.movi 1, ->t; sd.add [a0], t#1; addi s2, 4, ->s2
    poll:
        C.BSTART COND, poll; ldi [a0, 0], ->t; setc.ltu t#1, s2
        C.BSTART COND, outer; setc.ltui s2, 800
    """
    assert ended(four(barrier, gpr={"a0": COUNTER})).steps < 2 * 4 * 200 * 200
