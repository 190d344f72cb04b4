"""Which accesses count as a race, and what `ptoref run` says of four PEs."""

import json

import pytest

from ptoref import RaceFinder
from tests.cli.user import build, ptoref, refusal
from tests.pes.support import OWN_NUMBER, fill, four, move, only_on

DATA, FLAG = 0x5000, 0x6000
WRITE, READ = "swi s0, [a0, 0]\n", "lwi [a0, 0], ->t\n"
TILE_WRITE = fill("s0") + "BSTART.TSTORE U32\n B.IOR [a0]\n B.IOT t#1, mask=1111, last\n C.BSTART.STD\n"
TILE_READ = "BSTART.TLOAD U8\n C.B.DIMI 128, ->LB0\n B.IOR [a0]\n B.IOT mask=1111, last, ->t<128B>\n"
FENCE = "BSTART.SYS\n fence.d 15, 15\n C.BSTART.STD\n"
AWAIT = "poll:\n C.BSTART COND, poll\n lwi [a1, 0], ->t\n c.setc.eq t#1, zero\n C.BSTART.STD\n"
MEET = fill("s0") + move("zero")


def two(first, second, between=""):
    return only_on(1, first, "one") + between + only_on(2, second, "two")


@pytest.mark.parametrize("schedule", [None, 1, 2])
@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        (READ, []),
        (WRITE, [DATA]),
        ("sb s0, [a0, s0]", []),
        ("sw.add [a0], s0\n" + READ, []),
        (two(WRITE, READ), [DATA]),
        (two(TILE_WRITE, "lbi [a0, 127], ->t"), [DATA + 127]),
        (two(TILE_WRITE, "lbi [a0, 128], ->t"), []),
        (two("sw.add [a0], s0", TILE_READ), [DATA]),
        (two(TILE_WRITE, TILE_READ, MEET), []),
        (MEET + two(TILE_WRITE, TILE_READ), [DATA]),
        (two(TILE_WRITE + "sw.add [a1], s0", AWAIT + TILE_READ), []),
        (two("sw.add [a1], s0\n" + WRITE, AWAIT + READ), [DATA]),
        (two(WRITE + FENCE + "swi s0, [a1, 0]", AWAIT + READ), []),
        (two(WRITE + "swi s0, [a1, 0]", AWAIT + READ), [FLAG]),
    ],
)
def test_what_is_a_race(text, addresses, schedule):
    finder = RaceFinder(four(text, gpr={"a0": DATA, "a1": FLAG}, schedule=schedule))
    assert finder.run().reason == "end"
    assert [race.address for race in finder.races] == addresses


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_command_reports_each_pe_and_fails_on_a_race(folder):
    build(OWN_NUMBER + WRITE + "C.BSTOP")
    options = "run p.elf --pes 4 --reg a0=0x5000 --reg 1:a0=0x5004 --reg 2:a0=0x5008"
    pes = json.loads(ptoref(f"{options} --json").output)["pes"]
    assert [(pe["gpr"]["s0"], pe["gpr"]["a0"]) for pe in pes] == [(0, 0x5000), (1, 0x5004), (2, 0x5008), (3, 0x5000)]
    assert len({pe["gpr"]["sp"] for pe in pes}) == 4
    assert "a store by PE 3" in ptoref(f"{options} --races", status=1).output
    assert "no races" in ptoref(f"{options} --reg 3:a0=0x500c --schedule 5 --races").output


def test_the_command_fails_on_a_deadlock(folder):
    build(OWN_NUMBER + fill("s0") + only_on(0, move("zero")) + "C.BSTOP")
    assert "PE 0 waits at" in ptoref("run p.elf --pes 4", status=1).output


def test_the_command_fails_if_any_pe_leaves_a_block_open(folder):
    build(OWN_NUMBER + "C.BSTART COND, last\n setc.eqi s0, 2\n BSTART.SYS\n acrc 1\nlast:\n" + fill("s0"))
    assert "TEXPANDS did not run" in ptoref("run p.elf --pes 4 --reg a7=94", status=1).output


@pytest.mark.parametrize(
    ("options", "message"), [("--races", "--pes 4"), ("--schedule 1", "--pes 4"), ("--reg 4:a0=1", "no PE '4'")]
)
def test_bad_usage(folder, options, message):
    build("C.BSTART.STD; C.BSTOP")
    assert message in refusal(f"run p.elf {options}")
