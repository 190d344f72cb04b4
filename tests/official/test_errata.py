import pytest

import ptoref
from ptoref.official.campaign import Models
from ptoref.official.lockstep import lockstep
from tests.official.programs import KNOWN, OUT, RAM


@pytest.mark.parametrize("name", KNOWN)
def test_ours(name):
    known = KNOWN[name]
    machine = known.load(ptoref.Machine("pto-v0", RAM, "python"))
    result = machine.run(1000)
    assert (result.reason, result.fault and result.fault.name) == ("fault" if known.fault else "end", known.fault), (
        result
    )
    assert machine.memory.read(OUT, 16) == known.out.ljust(16, b"\0")
    assert all(machine.gpr[register] == value for register, value in (known.registers or {}).items())


@pytest.mark.parametrize("name", KNOWN)
def test_against_the_official(name, spec):
    known, models = KNOWN[name], Models(spec, RAM)
    verdict = lockstep(known.load(models.ours()), known.load(models.theirs()), 1000)
    ending = "erratum" if known.stops_at else "fault" if known.fault else "end"
    assert (verdict.ending, verdict.note) == (ending, known.stops_at or ""), verdict.difference
    assert not known.ruling or verdict.reach.rulings[known.ruling]
