"""Programs from real compilers, in the folder that PTOREF_REAL names. docs/validation.md lists them."""

import copy
import os
import re
from pathlib import Path

import numpy as np
import pytest

from ptoref import InputError, Machine, assemble
from tests.cli.user import ptoref
from tests.programs import read_array
from tests.targets.linx import AUGUST, FEBRUARY, LATER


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

    The second counts only its first tile of tokens. Its source has a bare SSRGET as inline assembly, with no BSTART,
    which joins the block before it and overwrites a register of the loop. The vendor's simulator logged the same.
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


# Where an SSRGET has joined the block before it: its address, its register, and the target of the BSTART that follows.
MISPLACED = [(0x11566, "a0", 0x115A2), (0x11726, "a2", 0x11756)]


@pytest.mark.parametrize("is_mended", [False, True])
def test_group_token_on_four_pes(is_mended):
    """As it was compiled, PE 0 counts only its first tile of tokens. Swapping two pairs of instructions mends that."""
    machine = Machine(isa=AUGUST, pes=4)
    machine.load(real("group_token_vec_mt.elf"))
    for address, register, target in MISPLACED * is_mended:
        text = f"C.BSTART DIRECT, {target}; ssrget THREAD_ID, ->{register}"
        machine.memory.write(address, assemble(text, address, AUGUST))
    assert machine.run().exit_status == 0

    def array(variable, *shape):
        address = next(address for symbol, address in machine.symbols.items() if symbol.endswith(variable))
        return read_array(machine, address, np.uint32, *shape)

    experts = chosen_experts().reshape(512, 16)
    lowest = (experts % 4).min(axis=1)
    for pe in range(4):
        tokens = slice(pe, 512 if pe or is_mended else 16, 4)
        assert np.array_equal(array("cntLocal", 4, 128)[pe], np.bincount(experts[tokens].ravel(), minlength=128))
        assert np.array_equal(array("perPeSectionCnt", 4, 4)[pe], np.bincount(lowest[tokens], minlength=4))
    assert np.array_equal(array("minLocalExpIds", 512), lowest)
    if is_mended:  # PE 0 sums the results of all four with no barrier, so it must not get far ahead of them.
        assert np.array_equal(array("sectionStarts", 5), np.cumsum([0, *np.bincount(lowest, minlength=4)]))


def at_kernel(listing, schedule):
    """Runs a listing to the start of its kernel, where the registers point at the kernel's arrays on the stack."""
    machine = Machine(isa=LATER, pes=4, schedule=schedule)
    machine.load(real(listing))
    machine.stop_pc = next(address for name, address in machine.symbols.items() if re.search("matmul_|flash_", name))
    assert machine.run().reason == "end"
    machine.stop_pc = None
    return machine


@pytest.mark.parametrize("schedule", [None, 1, 2])
def test_the_compilers_matrix_product(schedule):
    machine = at_kernel("matmul_shared.diss", schedule)
    a, b = np.random.default_rng(schedule or 0).standard_normal((2, 256, 256), np.float32)
    result = machine.gpr["a0"]
    machine.memory.write(machine.gpr["a1"], a)
    machine.memory.write(machine.gpr["a2"], b)
    assert machine.run().exit_status == 0
    assert np.allclose(read_array(machine, result, np.float32, 256, 256), a.astype(float) @ b, rtol=0, atol=2e-4)


@pytest.mark.parametrize("schedule", [None, 1, 2])
def test_the_compilers_flash_attention(schedule):
    """The listing lacks its three constants: the first sum, the scale and the first maximum."""
    machine = at_kernel("fa_cube_layout.diss", schedule)
    q, k, v = np.random.default_rng(schedule or 0).standard_normal((3, 128, 128), np.float32)
    result, scale = machine.gpr["a0"], 128**-0.5
    for register, matrix in (("a1", q), ("a2", k), ("a3", v)):
        machine.memory.write(machine.gpr[register], matrix)
    with pytest.raises(InputError, match="0x10208"):
        copy.deepcopy(machine).run()
    machine.memory.write(0x10200, np.float32([0, scale, -1e30]))
    assert machine.run().exit_status == 0
    weights = np.exp(q.astype(float) @ k.T * scale)
    expected = weights / weights.sum(axis=1, keepdims=True) @ v
    assert np.allclose(read_array(machine, result, np.float32, 128, 128), expected, rtol=0, atol=5e-6)
