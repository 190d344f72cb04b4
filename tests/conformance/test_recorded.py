"""Random programs whose results were recorded from the official ASL."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

import ptoref

HERE = Path(__file__).parent
BACKGROUND = (HERE / "background.bin").read_bytes()
BASE = 0xE00


def groups(name):
    cases = defaultdict(list)
    for case in map(json.loads, (HERE / f"{name}.jsonl").read_text().splitlines()):
        cases[case["id"].partition("/")[0].partition("~")[0]].append(case)
    return cases


GROUPS = {f"{name}-{key}": cases for name in ("core", "tile", "scalar") for key, cases in groups(name).items()}


def patched(image, patches):
    """Each patch is an address and the bytes there, in hex."""
    image = bytearray(image)
    for address, text in patches:
        image[address : address + len(text) // 2] = bytes.fromhex(text)
    return bytes(image)


def loaded(machine, case):
    machine.memory.write(0, patched(BACKGROUND, case["memory"]))
    for index, value in case["gpr"].items():
        machine.gpr[int(index)] = int(value, 16)
    machine.load(bytes.fromhex(case["program"]), base=BASE)
    return machine


def check(case, profile, backend, specialise="auto"):
    expect = case["expect"]
    before = patched(BACKGROUND, [*case["memory"], [BASE, case["program"]]])
    machine = loaded(ptoref.Machine(profile=profile, ram=len(before), backend=backend, specialise=specialise), case)

    result = machine.run(max_steps=1000)

    where = f"{case['id']} under {profile}: {result}"
    registers = case["gpr"] | expect["gpr"]
    assert (result.fault and result.fault.name, result.steps) == (expect["fault"], expect["steps"]), where
    assert hex(result.fault.address if result.fault else machine.pc) == expect.get("fault_address", expect.get("pc"))
    assert machine.flags == expect["flags"], where
    assert [hex(value) for value in machine.gpr] == [registers.get(str(n), "0x0") for n in range(24)], where
    assert machine.memory.read(0, len(before)) == patched(before, expect["memory"]), where


@pytest.mark.parametrize("group", GROUPS)
def test_python_backend(group):
    for case in GROUPS[group]:
        for profile in case["profiles"]:
            check(case, profile, "python")


@pytest.mark.parametrize("group", [name for name in GROUPS if not name.startswith("scalar")])
def test_numba_backend(group):
    for case in GROUPS[group]:
        for profile in case["profiles"]:
            check(case, profile, "numba")


CASES = [case for cases in GROUPS.values() for case in cases]
PARTS = 16


@pytest.mark.parametrize("part", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, PARTS))])
@pytest.mark.parametrize("mode", ["routines", "always"])
def test_machine_code(part, mode):
    for case in CASES[part::PARTS]:
        for profile in case["profiles"]:
            if part or profile == "hardware":
                check(case, profile, "numba", mode)
