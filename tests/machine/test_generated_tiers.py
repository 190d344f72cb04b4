"""Generated programs end with the same state, flags, fault and number of steps on every tier."""

from dataclasses import replace
from unittest.mock import patch

import pytest

import ptoref
from ptoref.gen import Options, generate
from ptoref.isa import DEFAULT_TARGET, TARGETS
from tests.machine.tiers import everything, steps_in_regions

PARTS, PROGRAMS_IN_A_PART = 40, 50

TIERS = "never", "routines", "always"  # compiled loops, the compiled machine, and regions
FAULTS = {"loops": 0.6, "calls": 0.2, "faults": 0.15}
TRAPS_AND_INTERRUPTS = {"loops": 0.6, "traps": 0.3, "interrupts": 0.3}


def with_illegal_filler(program):
    """The usual filler is an instruction, so a region would go on through all of it."""
    copy, usual = replace(program), program.code
    with patch("ptoref.gen.program.FILLER", b"\xff"):
        assert copy.code != usual
    return copy


def compare_tiers(options, indices, tiers=TIERS):
    """Python is the reference. Gives the share of the steps that the last tier took in regions."""
    steps = in_regions = 0
    for index in indices:
        program = with_illegal_filler(generate(1, options, index=index))
        in_python = program.machine()
        expected = in_python.run(), everything(in_python)
        for tier in tiers:
            machine = program.load_into(ptoref.Machine(backend="numba", specialise=tier, isa=options.isa))
            assert (machine.run(), everything(machine)) == expected, (index, tier)
        steps += machine.steps
        in_regions += steps_in_regions(machine)
    return in_regions / steps


def programs_of(part):
    return range(part * PROGRAMS_IN_A_PART, (part + 1) * PROGRAMS_IN_A_PART)


def test_a_few_programs():
    assert compare_tiers(Options(length=2, max_elements=256, **FAULTS), range(4)) > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("part", range(PARTS))
def test_thousands_of_programs_on_every_tier(part):
    """A region is compiled again for each new jump. So these programs are short, and few have a handler."""
    room, choices = (1536, TRAPS_AND_INTERRUPTS) if part % 20 == 19 else (1024, FAULTS)
    assert compare_tiers(Options(length=1, max_elements=16, max_bytes=room, **choices), programs_of(part)) > 0.25


@pytest.mark.slow
@pytest.mark.parametrize("part", range(PARTS))
def test_thousands_of_longer_programs_without_regions(part):
    options = Options(length=3, max_elements=256, **(FAULTS if part % 3 else TRAPS_AND_INTERRUPTS))
    assert compare_tiers(options, programs_of(part), TIERS[:-1]) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("isa", [each for each in TARGETS if each != DEFAULT_TARGET])
def test_the_other_targets(isa):
    assert compare_tiers(Options(length=2, max_elements=256, isa=isa, **FAULTS), range(10)) > 0
