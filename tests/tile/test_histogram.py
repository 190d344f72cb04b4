"""THISTOGRAM, against NumPy's bincount."""

import numpy as np
import pytest

from tests.programs import BACKENDS, fault_of, run, tload

BYTES = ["Zero", "Max", "Min", "Null"]


def program(dtype, byte, filter_rows=3, filter_type="U8", counts="U32"):
    return f"""
        {tload(dtype, 3, 50, "a0", "a1", 1024)}
        {tload(filter_type, filter_rows, 1, "a2", "a3", 128, hand="u")}
        BSTART.SFU THISTOGRAM, {dtype}
        B.DATR NORM, {counts}, {BYTES[byte]}
        B.IOT t#1, u#1, mask=1111, last, ->m<4KB>
        BSTOP
    """


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("size", "byte"), [(2, 0), (2, 1), (4, 0), (4, 1), (4, 2), (4, 3)])
def test_counts_the_values_that_match_the_filter(size, byte, backend):
    data = np.random.default_rng(byte).choice(np.array([7, 200], np.uint8), (3, 50, size))
    prefix = np.array([200, 7, 200], np.uint8)
    gpr = {"a0": 0x1000, "a1": 50 * size, "a2": 0x2000, "a3": 1}
    machine = run(program(f"U{8 * size}", byte), gpr=gpr, memory={0x1000: data, 0x2000: prefix}, backend=backend)

    expected = []
    for row, values in enumerate(data):
        wanted = [prefix[row]] if size == 2 else prefix[::-1]  # bytes 1 and up
        chosen = values[(values[:, byte + 1 :] == wanted[byte:]).all(axis=1), byte]
        assert len(chosen)
        expected.append(np.bincount(chosen, minlength=256).cumsum().tolist())
    assert machine.tile("m#1").to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (program("U16", 2), "the byte is 2"),
        (program("U16", 0, filter_rows=2), "the filter has 2 valid rows; it needs 3"),
        (program("U32", 1, filter_rows=1), "the filter has 1 valid row; it needs 2"),
        (program("U32", 3, filter_type="S8"), "u#1 is S8; it must be U8"),
        (program("U32", 3, counts="U16"), "the type of the counts, U32"),
        (program("S32", 3), "the type is S32"),
    ],
)
def test_refusals(text, rule):
    fault = fault_of(text)
    assert (fault.name, rule in fault.message) == ("TileLegality", True), fault


@pytest.mark.parametrize(("mask", "legal"), [("1000", True), ("0100", False)])
def test_a_filter_needs_only_the_elements_that_are_read(mask, legal):
    text = f"""
        {tload("U32", 1, 4, "zero", "zero", 128)}
        BSTART.TMOV.S2L.EXTRACT U8
        C.B.DIMI 3, ->LB1
        B.IOS S0, mask={mask}
        B.IOT mask={mask}, last, ->u<128B>
        BSTART.SFU THISTOGRAM, U32
        B.DATR NORM, U32, Min
        B.IOT t#1, u#1, mask=1111, last, ->m<1KB>
        BSTOP
    """
    if legal:
        assert run(text).tile("m#1").to_numpy().tolist() == [[4] * 256]
    else:
        assert "row 0 of the filter is not defined" in fault_of(text).message
