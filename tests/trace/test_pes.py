"""With four PEs, each record says whose it is, and the reference takes their steps in the trace's order."""

import io
import json

import pytest

from ptoref.errors import InputError
from ptoref.trace.writer import TraceWriter
from tests.pes.support import fill, four, move, only_on
from tests.trace.samples import verdict, without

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
    TraceWriter(machine(schedule), file := io.StringIO()).run()
    return [json.loads(line) for line in file.getvalue().splitlines()]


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
