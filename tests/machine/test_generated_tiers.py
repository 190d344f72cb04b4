"""Generated programs end with the same state, flags, fault and number of steps on every tier."""

import pytest

import ptoref
from ptoref.gen import Options, generate
from ptoref.isa import DEFAULT_TARGET, TARGETS
from tests.machine.tiers import everything, steps_in_regions

SWEEP_PROGRAMS, SWEEP_PARTS = 2400, 12
ONE_IN_REGIONS = 4  # Compiling a program's regions takes most of its time, so a sweep forces them on a share.

COMPILED_LOOPS, COMPILED_MACHINE, REGIONS = "never", "routines", "always"
EVERYTHING_MIXED = {"loops": 0.6, "calls": 0.2, "faults": 0.15}
TRAPS_AND_INTERRUPTS = {"loops": 0.6, "traps": 0.3, "interrupts": 0.3}


def compare_tiers(options, indices, one_in_regions=1):
    """Python is the reference. Gives the mean number of steps in regions, of the programs that were run with them."""
    in_regions = []
    for index in indices:
        program = generate(1, options, index=index)
        in_python = program.machine()
        expected = in_python.run(), everything(in_python)
        for tier in [COMPILED_LOOPS, COMPILED_MACHINE, *([] if index % one_in_regions else [REGIONS])]:
            machine = program.load_into(ptoref.Machine(backend="numba", specialise=tier, isa=options.isa))
            assert (machine.run(), everything(machine)) == expected, (index, tier)
            if tier == REGIONS:
                in_regions.append(steps_in_regions(machine))
    return sum(in_regions) / len(in_regions)


def test_a_few_programs():
    assert compare_tiers(Options(length=4, **EVERYTHING_MIXED), range(4)) > 20


@pytest.mark.slow
@pytest.mark.parametrize("part", range(SWEEP_PARTS))
def test_thousands_of_programs(part):
    options = Options(length=3, max_elements=256, **(TRAPS_AND_INTERRUPTS if part % 3 == 2 else EVERYTHING_MIXED))
    count = SWEEP_PROGRAMS // SWEEP_PARTS
    assert compare_tiers(options, range(part * count, (part + 1) * count), ONE_IN_REGIONS) > 10


@pytest.mark.slow
@pytest.mark.parametrize("isa", [each for each in TARGETS if each != DEFAULT_TARGET])
def test_the_other_targets(isa):
    assert compare_tiers(Options(length=4, isa=isa, **EVERYTHING_MIXED), range(60)) > 20
