"""The operations that move elements, against NumPy's indexing."""

import numpy as np
import pytest

from tests.numeric.support import sample
from tests.tile.blocks import Source, attempt, attributes, codes, execute

TYPES = ["FP64", "TF32", "BF16", "E8M0", "S4X2"]


def matrix(dtype, rows, columns, seed=0):
    """Any bits at all: moves do not mind an invalid encoding."""
    like = {"FP64": "U64", "TF32": "U32", "BF16": "U16", "E8M0": "U8", "S4X2": "U4"}[dtype]
    return sample(like, rows * columns, seed).reshape(rows, columns)


@pytest.mark.parametrize("dtype", TYPES)
def test_windows(dtype):
    old, patch = matrix(dtype, 5, 7), matrix(dtype, 2, 3, seed=1)
    assert execute("TEXTRACT", dtype, old, shape=(2, 3), registers=[3, 4]) == (old[3:, 4:].tolist(), 0)
    assert execute("TEXTRACT", dtype, old, shape=(2, 3)) == (old[:2, :3].tolist(), 0)
    new = old.copy()
    new[3:, 1:4] = patch
    assert execute("TINSERT", dtype, old, patch, registers=[3, 0x10001]) == (new.tolist(), 0)


@pytest.mark.parametrize("dtype", TYPES)
def test_transpose_and_concatenate(dtype):
    left, right = matrix(dtype, 3, 5), matrix(dtype, 3, 2, seed=1)
    assert execute("TTRANS", dtype, left, shape=(5, 3)) == (left.T.tolist(), 0)
    assert execute("TCONCAT", dtype, left, right, shape=(3, 7)) == (np.hstack([left, right]).tolist(), 0)


def test_a_move_may_change_the_layout():
    src = matrix("BF16", 3, 16)
    options = {"shape": (2, 9), "registers": [1, 2], "header": attributes(layout="ND2ZN")}
    machine, _ = attempt("TEXTRACT", "BF16", Source("BF16", src, "ND2DN"), **options)
    assert (machine.tile("u#1").layout, machine.tile("u#1").to_bits().tolist()) == ("ZN", src[1:, 2:11].tolist())


def test_fill():
    src = matrix("BF16", 2, 3)
    filled = np.pad(src, ((0, 1), (0, 2)), constant_values=0xBEEF)
    assert execute("TFILLPAD", "BF16", src, shape=(3, 5), registers=[0xDEADBEEF]) == (filled.tolist(), 0)


@pytest.mark.parametrize("index_type", ["S16", "U32", "S64"])
def test_gather_and_scatter(index_type):
    src = matrix("BF16", 4, 3)
    indices = np.array([[3, 0, 1], [0, 2, 3]])
    gathered = np.take_along_axis(src, indices, axis=0)
    assert execute("TGATHER", "BF16", src, Source(index_type, indices), shape=(2, 3)) == (gathered.tolist(), 0)
    scattered = np.zeros_like(src)
    np.put_along_axis(scattered, indices, gathered, axis=0)
    assert execute("TSCATTER", "BF16", gathered, Source(index_type, indices), shape=(4, 3)) == (scattered.tolist(), 0)


@pytest.mark.parametrize(
    ("descending", "left", "right", "merged"),
    [
        (0, [-1, 0.0, 5, np.nan], [-0.0, 2, 7], [-1, 0.0, -0.0, 2, 5, 7, np.nan]),
        (1, [5, -0.0], [7, 0.0, -1, np.nan], [7, 5, -0.0, 0.0, -1, np.nan]),
    ],
)
def test_merge_is_stable_and_puts_nans_last(descending, left, right, merged):
    sources = codes(left, np.float16), codes(right, np.float16)
    got = execute("TMRGSORT", "FP16", *sources, shape=(None, None, None), registers=[descending])
    assert got == ([codes(merged, np.float16).tolist()], 0)


def test_merging_a_signaling_nan_raises_nv():
    assert execute("TMRGSORT", "FP16", [0x7C01], [0], shape=(None, None, None)) == ([[0, 0x7C01]], 1)
