"""Blocks that need several PEs, and deadlocks."""

import copy
import random

import pytest

from ptoref import InputError
from ptoref.machine.spec import bindings
from tests.pes.support import PES, each, elements, ended, fill, four, move, only_on, share, take

SCHEDULES = [None, *range(8)]
NEXT = "addi s0, 1, ->t\n andi t#1, 3, ->a0\n"
QUARTERS = [pe for pe in PES for _ in range(8)]


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_gmov_takes_what_the_peer_offered_even_if_that_runs_ahead(schedule):
    machine = ended(four(NEXT + fill("s0") + move("a0") * 2 + only_on(1, fill("zero") * 20), schedule=schedule))
    assert [elements(machine, pe, "t#1") for pe in (0, 2, 3)] == [[2] * 32, [0] * 32, [1] * 32]


def test_gmov_needs_all_four_but_writes_only_its_mask():
    machine = ended(four(NEXT + fill("s0") + move("a0", "1100")))
    assert [elements(machine, pe, "t#1")[0] for pe in PES] == [1, 2, 2, 3]
    assert four(fill("s0") + only_on(0, move("zero", "1000"))).run().reason == "deadlock"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (fill("s0") + only_on(3, "c.movi 4, ->a0") + move("a0"), "the peer of PE 3 is 4"),
        (fill("s0", "1110") + move("a0"), "the source of PE 3 has not been written"),
        (fill("s0") + only_on(3, fill("s0").replace("32,", "16,")) + move("a0"), "but this one's is"),
        (fill("s0") + only_on(3, move("a0", "1000")) + move("a0"), "has the mask"),
    ],
)
def test_pes_that_disagree_fault_before_any_has_a_tile(text, message):
    machine = four(text)
    assert message in machine.run().fault.message
    with pytest.raises(InputError, match="not been written"):
        machine.pe(0).tile("t#2")


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_shared_tile_is_not_written_again_until_all_have_read_it(schedule):
    machine = ended(
        four(fill("s0") + share() + take() + fill("a0") + share() + take(), gpr={"a0": 9}, schedule=schedule)
    )
    for pe in PES:
        assert (elements(machine, pe, "u#2"), elements(machine, pe, "u#1")) == (QUARTERS, [9] * 32)


def test_extract_gives_the_quarters_of_its_mask():
    tile = ended(four(fill("s0") + share("INSERT") + take("EXTRACT", "1100"), schedule=1)).pe(0).tile("u#1")
    assert (list(tile.elements[:16]), tile.undefined) == (QUARTERS[:16], frozenset(range(16, 32)))


def test_each_pe_stores_its_quarter_where_its_own_registers_say():
    store = "C.BSTART.STD\n slli s0, 12, ->a0\n BSTART.TSTORE.SPART U32\n B.IOR [a0]\n B.IOS S1, mask=1111\n"
    machine = ended(four("addi s0, 1, ->a1\n" + fill("a1") + share() + store))
    for pe in PES:
        assert list(machine.memory.read(pe << 12, 128)[::4]) == [(pe + 1) * (each == pe) for each in QUARTERS]


def test_the_members_of_a_meeting_may_be_stepped_in_any_order():
    machine = four(NEXT + fill("s0") + move("a0"))
    before = 11  # instructions, up to the one that commits the GMOV
    assert all(machine.step(pe) for pe in (0, 1, 2) for _ in range(before + 1))
    assert machine.step(2) is None
    assert "for PE 3 to reach GMOV" in machine.pe(2).waits_for
    assert all(machine.step(3) for _ in range(before + 1))
    assert machine.steps == 4 * (before + 1)
    steps = [machine.step(pe) for pe in (2, 0, 3, 1)]
    assert [(step.pe, step.tiles[0].elements[0]) for step in steps] == [(2, 3), (0, 1), (3, 0), (1, 2)]


@pytest.mark.parametrize("hand", "tu")
def test_an_offer_outlasts_its_slot_and_a_copy_of_the_machine(hand):
    text = NEXT + fill("s0") + move("a0").replace("->t", f"->{hand}") + only_on(1, fill("zero") * 40)
    machine = four(text + fill("s0") + move("s0"))
    for pe in PES:
        while machine.step(pe) and machine.pe(pe).pending_operation != "GMOV":
            pass
        assert machine.step(pe) and machine.step(pe)
    while machine.step(1):  # It leaves the first meeting, writes all its slots, and arrives at the second.
        pass
    machine = copy.deepcopy(machine)
    assert [machine.step(pe).tiles[0].elements[0] for pe in (0, 2, 3)] == [1, 3, 0]


@pytest.mark.parametrize("isa", ["0.58.3", "0.58.0"])
def test_the_forms_that_commit_a_block_are_those_that_wait_at_a_meeting(isa):
    waiting = four(fill("s0") + move("zero") + "C.BSTOP\n" * 4, isa=isa)
    while waiting.step(0):
        pass
    saved, rng = waiting.save(), random.Random(0)
    samples = [0, *(rng.getrandbits(64) for _ in range(20))]

    def outcomes(form):
        """Whether the form waits, for each sample of its fields that does not fault."""
        for fields in samples:
            code = (form.match | fields & ~form.mask).to_bytes(8, "little")[: form.length]
            if waiting.isa.decode(code).form is form:
                waiting.restore(saved)
                waiting.memory.write(waiting.pc, code)
                if not (step := waiting.step(0)) or not step.fault:
                    yield step is None

    forms = [form for form in waiting.isa.forms.values() if form.is_command and form.name in bindings(waiting.isa)]
    seen = {(form.name, waits) for form in forms for waits in outcomes(form)}
    assert seen <= {(name, binding.commits_block) for name, binding in bindings(waiting.isa).items()}
    assert seen >= {("C.B.DIMI", False), ("BSTOP", True), ("B.HINT.TRACE", isa == "0.58.3"), ("MSET", True)}
    assert isa == "0.58.0" or ("FENTRY", True) in seen  # That release refuses the frame commands.


def test_a_deadlock_says_what_each_pe_waits_for():
    result = four(fill("s0") + share() + only_on(0, take(), "a") + only_on(1, move("zero"), "b")).run()
    assert (result.reason, result.passed) == ("deadlock", False)
    assert result.waits[0].endswith("for PEs 1, 2 and 3 to reach TMOV.S2L.BROADCAST")
    assert result.waits[1].endswith("for PEs 0, 2 and 3 to reach GMOV")
    assert result.waits[2:] == ("PE 2 has finished", "PE 3 has finished")


POLL = "poll:\n C.BSTART COND, poll\n lwi [a0, 0], ->a1\n c.setc.eq a1, zero\n"
LOCK = "poll:\n C.BSTART COND, poll\n c.movi 1, ->t\n swapw [a0], t#1, ->t\n c.setc.ne t#1, zero\n"


@pytest.mark.parametrize("schedule", [None, 1])
@pytest.mark.parametrize(("text", "stuck"), [(POLL, 4), (LOCK, 3)])
def test_polling_that_nobody_will_end_is_a_deadlock(text, stuck, schedule):
    machine = four(text, gpr={"a0": 0x5000}, schedule=schedule)
    result = machine.run(100_000)
    assert sum("until another writes 0x5000" in wait for wait in result.waits) == stuck
    machine.memory.write(0x5000, bytes([text is POLL]))
    assert machine.run(100_000).reason == ("end" if text is POLL else "deadlock")


@pytest.mark.parametrize("schedule", [None, 1])
def test_a_deadlock_after_much_work_is_found_soon(schedule):
    work = f"work:\n {fill('s1')} {move('zero')} C.BSTART COND, work\n addi s1, 1, ->s1\n setc.ltui s1, 150\n"
    wide_loop = POLL.replace("lwi", "c.movi 1, ->a1\n" + "add a1, a1, ->a1\n" * 12 + "lwi")
    result = four(work + wide_loop, gpr={"a0": 0x5000}, schedule=schedule).run(5 * 4 * 150 * 11)
    assert result.reason == "deadlock"


def test_polling_for_a_slow_pe_is_no_deadlock():
    delay = "hl.liu 5000, ->s1\nwork:\n C.BSTART COND, work\n subi s1, 1, ->s1\n c.setc.ne s1, zero\n"
    machine = ended(four(only_on(2, delay + "C.BSTART.STD\n swi s0, [a0, 0]") + POLL, gpr={"a0": 0x5000}))
    assert each(machine, "a1") == [2] * 4
    assert machine.steps < 2 * 20_000, "those that poll must give way to the 20,000 steps of work"
