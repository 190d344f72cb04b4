"""A check that goes on from the RTL's value lists each fault once, and still fails."""

import json

import pytest

import ptoref
from tests.trace.samples import DIALECTS, PROGRAM, WAIVERS, cli, lines_of, machine_for, save_program, trace_of, verdict


def faulty(*changes, dialect="ptoref"):
    """The trace of a core that runs each of these instructions as another."""
    text = PROGRAM
    for right, wrong in changes:
        text = text.replace(right, wrong)
    words = {record["pc"]: record["insn"] for record in trace_of(machine_for())}
    return [record | {"insn": words[record["pc"]]} for record in trace_of(machine_for(text), dialect)]


SUM = ("addi s0, 5, ->t", "addi s0, 6, ->t")
PRODUCT = ("TMUL", "TADD")
FILL = ("MSET [a2, a4, a5]", "MSET [a2, a3, a5]")
BRANCH = ("setc.nei s0, 2", "setc.nei s0, 1")


def listing(report):
    return [(each.name, each.field, each.count) for each in report.distinct]


def test_each_fault_is_listed_once_and_its_consequences_are_not():
    records = faulty(SUM, PRODUCT)
    report = verdict(machine_for(), records, keep_going=True)
    assert listing(report) == [("ADDI", "writes.data", 2), ("TMUL", "tiles.data", 1)]
    assert (report.status, report.steps) == (1, len(records))
    assert report.difference == verdict(machine_for(), records).difference


def test_the_check_follows_a_wrong_branch():
    report = verdict(machine_for(), faulty(BRANCH), keep_going=True)
    assert [field for _, field, _ in listing(report)] == ["next_pc"] and "the program ended" in report.notes[-1]


@pytest.mark.parametrize("dialect", DIALECTS[:3])
def test_an_instruction_of_several_rows(dialect):
    records = [{k: v for k, v in each.items() if not k.startswith("src")} for each in faulty(FILL, dialect=dialect)]
    report = verdict(machine_for(), records, keep_going=True, unchecked=WAIVERS[dialect])
    assert [name for name, _, _ in listing(report)] == ["MSET"] and "the program ended" in report.notes[-1]


def test_the_check_stops_where_the_pcs_differ(tmp_path):
    records = faulty(SUM)
    (tmp_path / "t.jsonl").write_text(lines_of(records[:20] + records[21:]))
    result = cli("check", *save_program(tmp_path), tmp_path / "t.jsonl", "--keep-going", "--json")
    report = json.loads(result.output)
    assert result.exit_code == 1 and report["distinct"][0]["count"] == 2 and "pc differs" in report["notes"][-1]


def test_a_good_trace_passes_and_the_scoreboard_fails_at_the_end():
    assert verdict(machine_for(), trace_of(machine_for()), keep_going=True).passed
    board, (*records, last) = ptoref.Scoreboard(machine_for(), keep_going=True), faulty(SUM)
    for record in records:
        board.commit(record)
    with pytest.raises(ptoref.Mismatch, match=r"differs: writes.data of ADDI \(2\)"):
        board.commit(last)
