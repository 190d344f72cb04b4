"""With four PEs, each record says whose it is, and the reference takes their steps in the trace's order."""

import io
import json

import pytest

from ptoref.errors import InputError
from ptoref.trace.checker import check_trace
from ptoref.trace.writer import TraceWriter
from tests.machine.tiers import steps_in_regions
from tests.pes.support import fill, four, move, only_on
from tests.trace.samples import verdict, without, written_records

# Each takes a ticket, PE 2 raises a flag, and all swap tiles with PE 0.
TEXT = f"""
    addi zero, 1, ->a1
    ld.add [a0], a1, ->a2
    {only_on(2, "fdiv.fs a1, zero, ->a3")}
    {fill("a2")} {move("zero")}
"""


def machine(schedule=None):
    return four(TEXT, gpr={"a0": 0x100}, schedule=schedule)


def trace(schedule=None):
    return written_records(machine(schedule))


@pytest.mark.parametrize("schedule", [None, 1, 2, 3])
def test_any_schedule_passes(schedule):
    records = trace(schedule)
    assert {record["pe"] for record in records} == {0, 1, 2, 3} and verdict(machine(), records).passed


def test_two_pes_cannot_both_have_the_first_ticket():
    records = [record | {"wb_data": 0} if record["mem_valid"] else record for record in trace()]
    assert verdict(machine(), records).difference.field == "wb_data"


def test_a_pe_that_should_have_waited():
    report = verdict(machine(), sorted(trace(), key=lambda record: record["pe"]))
    assert report.difference.field == "pe" and "PE 0 waits" in report.difference.detail


@pytest.mark.parametrize("pe", range(4))
def test_each_pe_must_finish_and_then_stop(pe):
    records = trace()
    last = max(n for n, record in enumerate(records) if record["pe"] == pe)
    assert f"PE {pe} goes on" in verdict(machine(), records[:last] + records[last + 1 :]).message
    assert verdict(machine(), [*records[: last + 1], *records[last:]]).status == 1


def test_a_tile_of_another_pe():
    records = json.loads(json.dumps(trace()).replace('"pes": [1]', '"pes": [2]'))
    assert verdict(machine(), records).difference.field == "tiles[0].pes"


@pytest.mark.parametrize("change", [lambda record: without(record, "pe"), lambda record: record | {"pe": 4}])
def test_each_record_needs_its_pe(change):
    with pytest.raises(InputError, match="must be 0 to 3"):
        verdict(machine(), map(change, trace()))


@pytest.mark.parametrize("dialect", ["linxcore", "linxcore-no-queues"])
def test_linxcores_dialects(dialect):
    rows = written_records(machine(2), dialect)
    assert verdict(machine(), rows, unchecked="queues,copy-loads").passed
    assert not verdict(machine(), [row for row in rows if row["pe"] != 1], unchecked="queues,copy-loads").passed


# The loop runs long enough to pass the first search for a deadlock. PE 2 raises a flag, and each turn has a meeting.
LOOP = f"""
    {only_on(2, "fdiv.fs s0, zero, ->a3")}
again:
    C.BSTART.STD; c.movi 1, ->t; ld.add [a0], t#1, ->a2; andi a2, 3, ->a1
    {fill("a2")} {move("a1")}
    C.BSTART COND, again; addi s1, 1, ->s1; setc.ltui s1, 80
"""
TIERS = [{"backend": "python"}, {"backend": "auto", "specialise": "routines"}]


def looping(tier, schedule=None):
    return four(LOOP, gpr={"a0": 0x100}, schedule=schedule, **tier)


@pytest.mark.slow
@pytest.mark.parametrize("schedule", [None, 1])
def test_compiled_code_writes_the_same_lines(schedule):
    files = io.StringIO(), io.StringIO()
    for tier, file in zip(TIERS, files, strict=True):
        TraceWriter(machine := looping(tier, schedule), file).run()
    assert files[0].getvalue() == files[1].getvalue() and machine.focus == 0
    assert steps_in_regions(machine) < machine.steps / 10, "compiled code must have stepped nearly all"


def in_lockstep():
    """The records of four PEs that take one step each in turn, as those of an RTL do."""
    writer = TraceWriter(machine := looping(TIERS[0]), file := io.StringIO())
    while not machine.finished:
        for step in filter(None, map(machine.step, range(4))):
            writer.write(step)
    return [json.loads(line) for line in file.getvalue().splitlines()]


def with_change(records, test, change):
    at = next(n for n, record in enumerate(records) if n > 3000 and test(record))
    return [*records[:at], change(records[at]), *records[at + 1 :]]


@pytest.mark.slow
def test_compiled_code_gives_the_same_reports(tmp_path):
    records = in_lockstep()
    first_move = next(n for n, record in enumerate(records) if n > 3000 and record["insn"] == records[-20]["insn"])
    wrong = [
        with_change(records, lambda record: record["pe"] == 2, lambda record: record | {"flags": 0}),
        with_change(records, lambda record: record["wb_valid"], lambda record: record | {"pe": record["pe"] ^ 1}),
        with_change(records, lambda record: record["mem_valid"], lambda record: record | {"wb_data": 0}),
        records[:first_move] + sorted(records[first_move:], key=lambda record: record["pe"]),
        [record for n, record in enumerate(records) if n < len(records) - 4 or record["pe"] != 1],
    ]
    for each in records, *wrong:
        (path := tmp_path / "t.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in each))
        expected, actual = check_trace(looping(TIERS[0]), path), check_trace(machine := looping(TIERS[1]), path)
        assert (str(actual), actual.passed) == (str(expected), each is records)
        assert steps_in_regions(machine) < machine.steps / 10, "compiled code must have stepped nearly all"
