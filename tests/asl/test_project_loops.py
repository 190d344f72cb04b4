"""Every loop under asl/ can be compiled, whether or not another test reaches it."""

import pytest

from ptoref import isa, paths
from ptoref.machine import spec


@pytest.mark.parametrize("compile", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("profile", spec.PROFILES)
def test_every_loop_compiles(profile, compile):
    marked = sum(path.read_text().count("pragma loop ") for path in paths.ASL.rglob("*.asl"))
    assert len(spec.program(isa.load(), profile).loops(spec.natives()).check(compile)) >= marked > 0
