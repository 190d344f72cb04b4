"""The traces of the programs whose results were recorded from the official ASL."""

import pytest

import ptoref
from ptoref.trace.linxcore import LinxCoreRows
from ptoref.trace.records import record_of
from tests.conformance.test_recorded import BACKGROUND, GROUPS, loaded, patched
from tests.trace.samples import WAIVERS, steps_of, trace_of, verdict


def machine_for(case):
    return loaded(ptoref.Machine(profile=case["profiles"][0], ram=len(BACKGROUND), backend="python"), case)


def assert_matches(case, records, unchecked=""):
    """Some of these random programs end inside a tile block."""
    report = verdict(machine_for(case), records, unchecked=unchecked, expect_fault=case["expect"].get("fault"))
    assert report.passed or "never committed" in report.message, f"{case['id']}: {report}"
    assert report.steps == case["expect"]["steps"]


def check(case):
    """Replaying the trace alone must give the recorded registers and memory, so it has every effect."""
    machine = machine_for(case)
    before, registers = machine.memory.read(0, len(BACKGROUND)), list(machine.gpr)
    steps = steps_of(machine)
    records, stores = list(map(record_of, steps)), []
    for record in records:
        for write in record.get("writes", [{"rd": record["wb_rd"], "data": record["wb_data"]}]):
            if write["rd"] < 24:
                registers[write["rd"]] = write["data"]
        flat = {key: record[f"mem_{key}"] for key in ("is_store", "addr", "size")} | {"data": record["mem_wdata"]}
        accesses = [each for each in record.get("accesses", [flat]) if each["is_store"]]
        stores += ((each["addr"], each["data"].to_bytes(each["size"], "little").hex()) for each in accesses)
        stores += ((each["addr"], each["data"]) for each in record.get("stores", ()))

    expect = case["expect"]
    assert patched(before, stores) == patched(before, expect["memory"]), case["id"]
    assert list(map(hex, registers)) == [(case["gpr"] | expect["gpr"]).get(str(n), "0x0") for n in range(24)]
    assert_matches(case, records)
    return [row for rows in map(LinxCoreRows(in_lockstep=True), steps) for row in rows]


def test_a_case_of_each_operation_that_touches_memory():
    for name, cases in GROUPS.items():
        if name.startswith("core"):
            check(max(cases, key=lambda case: len(case["expect"]["memory"])))


@pytest.mark.slow
@pytest.mark.parametrize("group", GROUPS)
def test_every_case(group):
    for case in GROUPS[group]:
        assert_matches(case, check(case), "copy-loads")
        assert_matches(case, trace_of(machine_for(case), "pycircuit"), WAIVERS["pycircuit"])
