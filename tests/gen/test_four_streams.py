"""Programs in which each PE has a stream of its own."""

import json
from collections import Counter

import pytest

import ptoref
from ptoref.gen import Coverage, Options, generate
from ptoref.trace.writer import write_trace
from tests.gen.support import invoke

SMALL = {"pes": 4, "max_elements": 16, "loops": 0.05}


@pytest.fixture(scope="module")
def programs():
    return [generate(1, Options(length=16, **SMALL), index) for index in range(4)]


def test_every_schedule_ends_without_a_fault_or_a_race(programs):
    for program in programs:
        for schedule in range(3):
            finder = ptoref.RaceFinder(program.machine(schedule=schedule))
            assert finder.run(200_000).reason == "end"
            assert [finder.describe(race) for race in finder.races] == []


def test_one_pe_may_be_much_faster_than_the_others(programs):
    for first, program in enumerate(programs[:2], 1):
        machine = program.machine()
        while not machine.finished:
            before = machine.steps
            for pe, steps in zip((*range(first, 4), *range(first)), (200, 50, 25, 25), strict=True):
                assert not any(step.fault for _ in range(steps) if (step := machine.step(pe)))
            assert before < machine.steps < 1_000_000


def test_the_trace_of_another_schedule_passes(programs, tmp_path):
    write_trace(programs[0].machine(schedule=5), tmp_path / "trace.jsonl")
    assert ptoref.check_trace(programs[0].machine(), tmp_path / "trace.jsonl").passed


def test_the_pes_have_their_own_code_and_meet_at_blocks():
    options = Options(only="AMO GMOV *BROADCAST TMATMUL B.IOS MGATHER_CAS", length=90, **SMALL | {"hazards": 0})
    steps = list(Coverage().steps(generate(2, options).machine()))
    runners = Counter(pc for pc, _ in {(step.pc, step.pe) for step in steps})
    assert sum(count > 1 for count in runners.values()) < 20 < len(runners) / 20
    assert {"GMOV", "TMATMUL", "TMOV.S2L.BROADCAST"} <= {step.operation for step in steps if step.meeting == 0b1111}


def test_all_four_pes_update_one_word():
    steps = iter(generate(2, Options(only="AMO", length=30, **SMALL | {"hazards": 0})).machine().step, None)
    atomics = (step for step in steps if step.isa.decode(step.bytes).form.family == "AMO")
    updates = {(each.address >> 3, step.pe) for step in atomics for each in step.accesses if each.is_store}
    assert max(Counter(word for word, _ in updates).values()) == 4


@pytest.mark.parametrize("options", ["", "--elf", "--end exit --base 0x10002 --max-bytes 8192"])
def test_regress_takes_the_manifest(tmp_path, options):
    made, checked = tmp_path / "made.json", tmp_path / "checked.json"
    arguments = ["--pes", 4, "--count", 2, "--length", 8, "--coverage", made, *options.split()]
    result = invoke("gen", "--seed", 1, "-o", tmp_path, *arguments)
    assert result.exit_code == 0, result.output
    lines = (tmp_path / "seed1-0000.jsonl").read_text().splitlines()
    assert {json.loads(line)["pe"] for line in lines} == {0, 1, 2, 3}
    assert invoke("regress", tmp_path / "manifest.jsonl", "--jobs", 1, "--coverage", checked).exit_code == 0
    assert Coverage.read(checked) == Coverage.read(made)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--traps 0.1", "traps does not go with four PEs"),
        ("--self-check", "self-check does not go with four PEs"),
        ("--max-bytes 2048", "needs 4096 bytes"),
        ("--isa linx-2026-02", "no THREAD_ID"),
    ],
)
def test_an_impossible_request_gets_its_reason(tmp_path, options, message):
    result = invoke("gen", "--seed", 1, "--pes", 4, "-o", tmp_path, *options.split())
    assert result.exit_code == 2 and message in result.stderr
