"""Compiled code counts what stepping in Python counts. test_costs.py holds the latter to the right values."""

import numpy as np
import pytest

import ptoref
from ptoref.compare.meter import Meter
from ptoref.compare.outcome import Outcome
from ptoref.gen import Options, generate
from ptoref.kernel import Kernel

COMPILED = {"backend": "numba", "specialise": "routines"}


@pytest.fixture
def python_steps(monkeypatch):
    steps, count = [], Meter._count_step
    monkeypatch.setattr(Meter, "_count_step", lambda meter, step: steps.append(step) or count(meter, step))
    return steps


def counted(machine, slice_steps=None):
    meter = Meter(machine)
    while (result := meter.run(slice_steps)).reason == "limit":
        pass
    return result.reason, machine.steps, meter.facts()


def followed(machine):
    outcome = Outcome("p", machine)
    return outcome.run(), outcome.meter.facts(), outcome.stacks, vars(outcome.stored)


@pytest.mark.parametrize(
    "choices",
    [
        {"faults": 0.5},
        {"traps": 0.3},
        {"interrupts": 1},
        {"only": ("TLSU", "AGU", "FENTRY", "FEXIT")},
        pytest.param({"pes": 4}, marks=pytest.mark.slow),
        pytest.param({"isa": "linx-2026-02"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_generated_programs(choices, python_steps):
    options, steps, in_python = Options(length=6, max_elements=64, **choices), 0, 0
    for program in (generate(3, options, index) for index in range(4)):
        expected = counted(program.machine()), followed(program.machine())
        python_steps.clear()
        machines = [program.load_into(ptoref.Machine(isa=options.isa, pes=options.pes, **COMPILED)) for _ in range(2)]
        assert (counted(machines[0], slice_steps=37), followed(machines[1])) == expected
        steps, in_python = steps + 2 * program.result.steps, in_python + len(python_steps)
    assert in_python < steps / 3


def test_a_stack_that_grows_and_then_moves():
    machine = ptoref.Machine(**COMPILED)
    machine.load(
        ptoref.assemble("""
        C.BSTART.STD; lui 8, ->sp; subi sp, 32, ->sp; subi sp, 16, ->sp; addi sp, 48, ->sp
        lui 4, ->sp; subi sp, 8, ->sp; C.BSTOP""")
    )
    assert followed(machine)[2] == [range(0x4000 - 8, 0x4000), range(0x8000 - 48, 0x8000)]


def test_the_lines_of_a_kernel(tmp_path, python_steps):
    k = Kernel()
    a, b = k.array(np.ones((64, 16), np.float32)), k.zeros((64, 16), "FP32", "b")
    for row in k.range(0, 64, 8):
        x = a[row : row + 8, :]
        b[row : row + 8, :] = x * x
    k.save(tmp_path / "k.elf")
    results = []
    for settings in {"backend": "python"}, COMPILED:
        python_steps.clear()
        machine = ptoref.Machine(**settings)
        machine.load(tmp_path / "k.elf")
        results.append(counted(machine, slice_steps=50))
    assert results[0] == results[1] and len(python_steps) < machine.steps / 10
    assert sum(line["bytes_stored"] for line in results[1][2]["lines"] if line["tile_blocks"]) == 64 * 16 * 4
