"""TSORT, against NumPy's stable sort."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ptoref import paths
from tests.programs import BACKENDS, CODE, dimensions, fault_of, run, size_text, tload

FLOATS = {"FP32": np.float32, "FP16": np.float16}


def program(dtype, rows, columns, width=None, extra=""):
    physical = 1 << (columns - 1).bit_length()
    elements = max(64, physical * (1 << (rows - 1).bit_length()))
    capacity = elements * np.dtype(FLOATS.get(dtype, np.uint32)).itemsize
    return f"""
        {tload(dtype, rows, columns, "a0", "a1", capacity)}
        BSTART.SFU TSORT, {dtype}
        {dimensions(width)}
        {extra}
        B.IOR [a2]
        B.IOT t#1, mask=1111, ->u<{size_text(capacity)}>
        B.IOT mask=1111, last, ->u<{size_text(4 * elements)}>
        BSTOP
    """


def sort(data, width=None, descending=0, **options):
    dtype = "FP32" if data.dtype == np.float32 else "FP16"
    gpr = {"a0": 0x1000, "a1": data.strides[0], "a2": descending}
    return run(program(dtype, *data.shape, width), gpr=gpr, memory={0x1000: data}, **options)


@pytest.mark.parametrize("backend", BACKENDS)
@settings(max_examples=40)
@given(
    dtype=st.sampled_from([np.float32, np.float16]),
    rows=st.integers(1, 3),
    columns=st.integers(1, 130),
    width=st.integers(1, 64),
    descending=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_agrees_with_numpys_stable_sort(backend, dtype, rows, columns, width, descending, seed):
    rng = np.random.default_rng(seed)
    pool = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 6e-8, -6e-8, *rng.standard_normal(12)], dtype)
    data = rng.choice(pool, (rows, columns))
    machine = sort(data, width, descending, backend=backend)

    groups = [data[:, first : first + width] for first in range(0, columns, width)]
    orders = [np.argsort(-group if descending else group, kind="stable") for group in groups]
    values = np.hstack([np.take_along_axis(group, order, 1) for group, order in zip(groups, orders, strict=True)])
    assert machine.tile("u#1").to_numpy().tolist() == np.hstack(orders).tolist()
    assert machine.tile("u#2").to_bytes() == values.tobytes()
    assert machine.flags == 0


@pytest.mark.parametrize("width", [None, 0])
def test_the_default_width_is_32(width):
    machine = sort(-np.arange(40, dtype=np.float32)[None], width)
    assert machine.tile("u#1").to_numpy().tolist() == [[*range(31, -1, -1), *range(7, -1, -1)]]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_signaling_nan_keeps_its_payload_and_raises_nv(backend):
    machine = sort(np.array([[0x7C01, 0x3C00]], np.uint16).view(np.float16), backend=backend)
    assert (machine.tile("u#2").to_bits().tolist(), machine.flags) == ([[0x3C00, 0x7C01]], 1)


@pytest.mark.parametrize(
    ("text", "descending", "rule"),
    [
        (program("FP32", 1, 8, 65), 0, "sort_width is 65; it must be 1 to 64"),
        (program("FP32", 1, 8), 2, "descending is 2; it must be 0 or 1"),
        (program("S32", 1, 8), 0, "the type is S32; it must be one of FP32 FP16"),
        (program("FP32", 1, 8, extra="C.B.DIMI 1, ->LB1"), 0, "LB1 and LB2 must not be set"),
        (program("FP16", 1, 8).replace("<256B>", "<128B>"), 0, "the destination is U32 4x8"),
    ],
)
def test_refusals(text, descending, rule):
    fault = fault_of(text, gpr={"a2": descending})
    assert fault.name == "TileLegality"
    assert fault.message.startswith(f"TSORT at {fault.address:#x}: ")
    assert rule in fault.message
    assert fault.address > CODE


@pytest.mark.parametrize("backend", BACKENDS)
def test_editing_the_asl_changes_the_result(backend, tmp_path):
    copy = shutil.copytree(paths.ASL, tmp_path / "asl")
    file = copy / "tile/sort/TSORT.asl"
    file.write_text(file.read_text().replace("descending) * 64", "!descending) * 64"))
    data = np.array([[2, 3, 1]], np.float32)
    assert sort(data, backend=backend).tile("u#2").to_numpy().tolist() == [[1, 2, 3]]
    assert sort(data, backend=backend, asl=copy).tile("u#2").to_numpy().tolist() == [[3, 2, 1]]
