"""linx-0.58.4. The shares of the PEs follow pto-spec's ADR-CUBE-0011, and the shared loads its ADR-CUBE-0014."""

import numpy as np
import pytest

import ptoref
from tests.programs import read_array
from tests.targets.linx import CODE, LATER

A, B, D = 0x100000, 0x200000, 0x300000
DEPTH = COLUMNS = 4


def load_shared(name, rows, base, mask="0001"):
    dimensions = f"C.B.DIMI 4, ->LB0; C.B.DIMI {rows}, ->LB1; C.B.DIMI 4, ->LB2"
    return f"BSTART.TLOAD FP32; {dimensions}; B.IOR [{base}, a4]; B.IOS mask={mask}, ->{name}<4KB>\n"


def product(rows, mask="1111", transposed=0, addend=""):
    return f"""
        BSTART.TMATMUL{".ACC" if addend else ""} FP32
        B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, {transposed}
        C.B.DIMI {rows}, ->LB0; C.B.DIMI {COLUMNS}, ->LB1; C.B.DIMI {DEPTH}, ->LB2
        B.IOS S0, mask={mask}; B.IOS S1, mask={mask}
        B.IOT {addend} mask={mask}, last, ->u<1KB>
    """


def prepare(text, pes=4, schedule=None):
    machine = ptoref.Machine(isa=LATER, backend="python", pes=pes, schedule=schedule)
    machine.load(ptoref.assemble(f"{text}\n C.BSTOP", CODE, LATER), CODE)
    for name, value in {"a0": A, "a1": B, "a2": D, "a4": 16}.items():
        machine.gpr[name] = value
    return machine


def with_factors(machine):
    a, b = np.split(np.random.default_rng(0).integers(-9, 10, (132, 4)).astype(np.float32), [128])
    machine.memory.write(A, a)
    machine.memory.write(B, b)
    return a, b


@pytest.mark.parametrize(
    ("rows", "shares"), [(1, [1]), (17, [16, 1]), (64, [16] * 4), (65, [32, 32, 1]), (128, [32] * 4)]
)
def test_the_pes_share_the_rows(rows, shares):
    text = load_shared("S0", rows, "a0") + load_shared("S1", 4, "a1") + product(rows)
    machine = prepare(text + product(rows, transposed=1, addend="u#1,"), schedule=rows)
    a, b = with_factors(machine)
    assert machine.run().reason == "end"
    parts = [machine.pe(pe).tile("u#1").to_numpy() for pe in range(len(shares))]
    assert list(map(len, parts)) == shares
    assert np.array_equal(np.vstack(parts), a[:rows] @ (b + b.T))
    for idle in range(len(shares), 4):
        with pytest.raises(ptoref.InputError, match="not been written"):
            machine.pe(idle).tile("u#1")


@pytest.mark.parametrize("schedule", range(4))
def test_one_pe_loads_a_whole_shared_tile_after_the_stores_of_all(schedule):
    store = "C.BSTART.STD; ssrget THREAD_ID, ->t; addi t#1, 1, ->t; sw t#1, [a2, t#2<<2]\n"
    machine = prepare(load_shared("S0", 9, "a0") + store + load_shared("S0", 1, "a2", "0100"), schedule=schedule)
    assert machine.run().reason == "end"
    assert list(machine.tile("S0").elements) == [1, 2, 3, 4] == list(read_array(machine, D, np.uint32, 4))


def test_a_column_of_results_may_be_padded():
    wide = "C.B.DIMI 4, ->LB0; C.B.DIMI 32, ->LB1"
    machine = prepare(f"""
        BSTART.TLOAD FP32; {wide}; B.IOR [a0, a4]; B.IOT mask=1111, last, ->t<512B>
        BSTART.SFU TROWMAX, FP32; {wide}; B.IOT t#1, mask=1111, last, ->u<1KB>
        BSTART.VEC TADD, FP32; C.B.DIMI 1, ->LB0; C.B.DIMI 32, ->LB1; C.B.DIMI 8, ->LB2
        B.IOT u#1, u#1, mask=1111, last, ->u<1KB>
        BSTART.SFU TROWEXPANDSUB, FP32; {wide}; B.IOT t#1, u#1, mask=1111, last, ->t<512B>""")
    a = with_factors(machine)[0][:32]
    assert machine.run().reason == "end"
    assert np.array_equal(machine.tile("t#1").to_numpy(), a - 2 * a.max(axis=1, keepdims=True))


@pytest.mark.parametrize(("text", "message"), [(product(64, "1110"), "every mask"), (product(129), "128 rows")])
def test_faults_of_the_cooperative_product(text, message):
    fault = prepare(text).run().fault
    assert (fault.name, message in fault.message) == ("TileLegality", True)


@pytest.mark.parametrize(
    "text",
    [
        load_shared("S0", 4, "a0", "1111"),
        load_shared("S16", 4, "a0"),
        product(64),
        "BSTART.VEC TABS, FP32; B.IOT t#1, mask=1111, last, ->t<128B>",
        "C.BSTART.STD; .word 0xfffffff3",
    ],
)
def test_the_rest_of_the_release_is_not_modelled(text):
    with pytest.raises(ptoref.NotModelledError):
        prepare(text).run()
