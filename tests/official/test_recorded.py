"""The glue, on programs that were recorded from the official ASL under ASLRef."""

import pytest

import ptoref
from ptoref.official.machine import OfficialMachine
from ptoref.trace.writer import record_of
from tests.conformance.test_recorded import BACKGROUND, CASES, loaded, patched

PARTS = 12


def trace(machine):
    """Each model may cut the stores of a tile operation into its own spans."""
    records = []
    while step := machine.step():
        stored = {address + n: byte for address, data in step.stores for n, byte in enumerate(data)}
        records.append(record_of(step) | {"stores": stored})
        if step.fault:
            break
    return records


@pytest.mark.parametrize("part", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, PARTS))])
def test_results_and_traces(part, spec):
    for case in (case for case in CASES[part::PARTS] if "pto-v0" in case["profiles"]):
        official, expect = loaded(OfficialMachine(spec, len(BACKGROUND)), case), case["expect"]
        before = official.memory.read(0, len(BACKGROUND))
        records = trace(official)
        assert (official.steps, official.flags) == (expect["steps"], expect["flags"]), case["id"]
        assert official.memory.read(0, len(before)) == patched(before, expect["memory"]), case["id"]
        assert records == trace(loaded(ptoref.Machine("pto-v0", len(BACKGROUND), "python"), case)), case["id"]
