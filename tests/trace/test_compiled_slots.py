"""Compiled code reads lines with idle slots or several slots, and gives the same reports as Python."""

import json
import random

import pytest

from ptoref.machine.roles import Role, role_of
from tests.trace.samples import machine_for, steps_of
from tests.trace.test_compiled import matched, report_on  # noqa: F401

CALLS = """
            C.BSTART.STD; lui 48, ->sp; addi zero, 12, ->a0
    again:  BSTART.CALL twice, back, ->ra; addi a0, 1, ->s0
    back:   C.BSTART COND, again; subi a0, 1, ->a0; setc.nei a0, 0
            C.BSTART DIRECT, end
    twice:  FENTRY [ra ~ s1], sp!, 32
            C.BSTART.STD; add s0, s0, ->t; add t#1, a2, ->a2; swi a2, [sp, -8]
            FRET.STK [ra ~ s1], sp!, 32
    end:    C.BSTART.STD; C.BSTOP
"""
UNCHECKED = "insn,next_pc,memory,frames,slot-writes"
WRITE = ("wb_rd", "wb_data")

# Each has the fields of its slots, and the entry of an idle slot's other fields.
PORTS = {
    "one slot": ([("valid", "pc", "wb_valid", *WRITE)], 7),
    "a bare second slot": ([("valid", "pc", "wb_valid", *WRITE), ("valid", "pc")], 0),
    "valid comes last": ([("pc", "wb_valid", *WRITE, "valid")] * 3, "x"),
    "no valid in later slots": ([("valid", "pc", "wb_valid", *WRITE), ("pc", "wb_valid", *WRITE, "seq")], None),
}
LAYOUTS = ["table", "json"]


def commits_of(rng):
    """Some headers come twice, and a frame command shows none of its effects."""
    for step in steps_of(machine_for(CALLS)):
        writes = [] if role_of(step) is Role.FRAME else [each for each in step.writes if each[0]]
        commit = {"valid": 1, "pc": step.pc, "seq": 0, "wb_valid": len(writes), "wb_rd": 0, "wb_data": 0}
        yield commit | dict(zip(WRITE, writes[0] if writes else (), strict=False))
        if role_of(step) is Role.HEADER and rng.random() < 0.3:
            yield commit | {"wb_valid": 0}


def records_of(port):
    """Any slot may be idle, and so may a whole cycle."""
    (slots, filler), rng = PORTS[port], random.Random(port)
    commits, records = list(commits_of(rng)), []
    while commits:
        records.append(record := {"cycle": len(records)})
        for slot, fields in enumerate(slots):
            idle = {"valid": 0} | ({"pc": 0} if not slot and filler is None else {})
            commit = commits.pop(0) if commits and rng.random() < 0.6 else idle
            record |= {f"{field}.{slot}": commit.get(field, filler) for field in fields}
    return records


def report_of(tmp_path, layout, records, **options):
    if layout == "json":
        lines = map(json.dumps, records)
    else:
        rows = (["-" if value is None else str(value) for value in record.values()] for record in records)
        lines = map(" ".join, [records[0], *rows])
    return report_on(tmp_path, "".join(f"{line}\n" for line in lines), CALLS, unchecked=UNCHECKED, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("port", PORTS)
def test_each_port_is_matched(port, layout, tmp_path, matched):  # noqa: F811
    assert report_of(tmp_path, layout, records_of(port)).status == 0
    assert sum(matched) > 0.75 * len(steps_of(machine_for(CALLS)))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("port", PORTS)
@pytest.mark.parametrize("count", [20, pytest.param(1500, marks=pytest.mark.slow)])
def test_any_change_gives_the_report_that_python_gives(port, layout, count, tmp_path):
    rng, records, failures = random.Random(port + layout), records_of(port), 0
    for _ in range(count):
        changed, at = list(records), rng.randrange(len(records) // 2, len(records))
        key = rng.choice(list(records[at]))
        values = [0, 1, 2, None, "x", "ERROR", records[at - 1][key], records[at - 2][key]]
        changed[at : at + 1] = rng.choice([[], [records[at]] * 2, *([records[at] | {key: each}] for each in values)])
        report = report_of(tmp_path, layout, changed[: rng.choice([at + 3, None, None])], keep_going=rng.random() < 0.3)
        failures += isinstance(report, str) or report.status != 0
    assert failures > count / 4


def test_a_wrong_value_in_a_later_slot_is_reported_at_its_line(tmp_path):
    records = records_of("valid comes last")
    at = max(n for n, each in enumerate(records) if each["valid.0"] == each["wb_valid.2"] == 1)
    records[at]["wb_data.2"] += 1
    difference = report_of(tmp_path, "table", records).difference
    assert (difference.line, difference.field) == (at + 2, "wb_data")


def test_the_lists_of_one_slot_do_not_spill_into_the_next(tmp_path):
    records = records_of("no valid in later slots")
    for record in records:
        writes = [{"rd": record["wb_rd.0"], "data": record["wb_data.0"]}] if record["wb_valid.0"] else None
        record |= {"writes.0": writes, "writes.1": [] if record["pc.1"] and not record["wb_valid.1"] else None}
    assert report_of(tmp_path, "json", records).status == 0


def test_a_header_may_come_twice_in_two_spellings(tmp_path):
    records = records_of("one slot")
    spelt = [record | {"pc.0": hex(record["pc.0"])} if record["cycle"] % 3 == 1 else record for record in records]
    assert report_of(tmp_path, "json", spelt).status == 0
