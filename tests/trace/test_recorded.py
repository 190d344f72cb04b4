"""The traces of the programs whose results were recorded from the official ASL."""

import pytest

import ptoref
from ptoref.trace import lanes
from ptoref.trace.lockstep import rows_of
from ptoref.trace.writer import record_of
from tests.conformance.test_recorded import BACKGROUND, GROUPS, loaded, patched
from tests.trace.samples import steps_of, trace_of, verdict


def machine_for(case):
    return loaded(ptoref.Machine(profile=case["profiles"][0], ram=len(BACKGROUND), backend="python"), case)


def check(case):
    """Replaying the trace alone must give the recorded registers and memory, so it has every effect."""
    machine = machine_for(case)
    before, registers = machine.memory.read(0, len(BACKGROUND)), list(machine.gpr)
    steps = steps_of(machine)
    records, stores = list(map(record_of, steps)), []
    for step, record in zip(steps, records, strict=True):
        for write in record.get("writes", [{"rd": record["wb_rd"], "data": record["wb_data"]}]):
            if write["rd"] < 24:
                registers[write["rd"]] = write["data"]
        flat = {key: record[f"mem_{key}"] for key in ("is_store", "addr", "size")} | {"data": record["mem_wdata"]}
        accesses = [each for each in record.get("accesses", [flat]) if each["is_store"]]
        stores += ((each["addr"], each["data"].to_bytes(each["size"], "little").hex()) for each in accesses)
        stores += ((each["addr"], each["data"]) for each in record.get("stores", ()))
        raced = {group[0].address for group in lanes.races(step)}
        stores += ((address, data.hex()) for address, data in step.stores if address in raced)

    expect = case["expect"]
    assert patched(before, stores) == patched(before, expect["memory"]), case["id"]
    assert list(map(hex, registers)) == [(case["gpr"] | expect["gpr"]).get(str(n), "0x0") for n in range(24)]
    report = verdict(machine_for(case), records, require=["all"])
    assert report.passed and report.steps == expect["steps"], f"{case['id']}: {report}"
    return [row for step in steps for row in rows_of(step, machine)]


def test_a_case_of_each_operation_that_touches_memory():
    for name, cases in GROUPS.items():
        if name.startswith("core"):
            check(max(cases, key=lambda case: len(case["expect"]["memory"])))


@pytest.mark.slow
@pytest.mark.parametrize("group", GROUPS)
def test_every_case(group):
    for case in GROUPS[group]:
        for rows in (check(case), trace_of(machine_for(case), "pycircuit")):
            report = verdict(machine_for(case), rows)
            assert report.passed, f"{case['id']}: {report}"
