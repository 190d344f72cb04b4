"""Programs from real compilers, in the folder that PTOREF_REAL names. docs/targets.md says what it holds."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

from ptoref import Machine
from tests.cli.user import ptoref
from tests.programs import read_array
from tests.targets.linx import AUGUST, FEBRUARY


def real(name):
    folder = os.environ.get("PTOREF_REAL")
    if not folder or not Path(folder, name).exists():
        pytest.skip(f"needs {name} in the folder that PTOREF_REAL names")
    return Path(folder, name)


@pytest.mark.parametrize("options", ["", "--reg sp=0x7fefff0 --devices"])
@pytest.mark.parametrize(
    ("name", "entry", "pattern"),
    [
        ("coremark_full.memh", 0x119C0, "0xe9f5.*0xe714.*0x1fd7.*0x8e3a.*Correct operation validated"),
        ("dhrystone_full.memh", 0x11418, "Int_Glob=5 .*=1010.*Correct operation validated"),
        ("linx-qemu-tests.memh", 0x10000, "0x00000018/0x00000018 passed.*REGRESSION PASSED"),
    ],
)
def test_programs_of_february_validate_themselves(name, entry, pattern, options):
    output = ptoref(f"run {real(name)} --isa {FEBRUARY} --entry {entry} {options}").output
    assert re.search(pattern, output, re.DOTALL)
    assert "FAIL" not in output


def chosen_experts():
    """The input that both programs make for themselves: 16 of 128 experts for each of 512 tokens."""
    seed = 0x1234ABCD
    return np.array([(seed := (seed * 1103515245 + 12345) % 2**32) >> 16 & 127 for _ in range(512 * 16)])


@pytest.mark.parametrize(
    ("name", "run_length", "tokens"), [("group_token_old.elf", 1, 512), ("group_token_vec_mt.elf", 16, 16)]
)
def test_programs_of_august_do_the_share_of_pe_0(name, run_length, tokens):
    """Their exit status is 0 whatever they compute, so their arrays are compared too.

    The second counts only its first tile of tokens. Its compiler left out the BSTART at .LBB1_17, so that an SSRGET
    joins the block before it and overwrites a register of the loop.
    """
    assert "exited with status 0" in ptoref(f"run {real(name)}").output
    machine = Machine(isa=AUGUST)
    machine.load(real(name))
    assert machine.run().reason == "exit"

    def array(variable, length):
        address = next(address for symbol, address in machine.image.symbols.items() if symbol.endswith(variable))
        return read_array(machine, address, np.uint32, length)

    experts = chosen_experts()
    counted = experts[: 16 * tokens].reshape(-1, run_length)[::4].ravel()
    lowest = (experts.reshape(-1, 16) % 4).min(axis=1)
    assert np.array_equal(array("cntLocal", 128), np.bincount(counted, minlength=128))
    assert np.array_equal(array("minLocalExpIds", 512)[::4], lowest[::4])
