"""Every operation of the catalog can be called, and gives what NumPy does."""

import ml_dtypes
import numpy as np
import pytest

from ptoref import isa
from ptoref.kernel import Kernel, KernelFault
from tests.cli.user import ROOT

RNG = np.random.default_rng(5)
A, B, C = RNG.integers(1, 20, (3, 3, 5), np.int32)
X = RNG.uniform(1, 2, (3, 5)).astype(np.float32)
ROW, COLUMN, MASK = B[:1], B[:, :1], A > B
F32 = np.float32
ARITHMETIC = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.floor_divide}
ARITHMETIC |= {"max": np.maximum, "min": np.minimum}
OTHERS = {"rem": np.remainder, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
OTHERS |= {"shl": np.left_shift, "shr": np.right_shift}
REDUCTIONS = {"sum": np.sum, "max": np.max, "min": np.min, "prod": np.prod, "argmax": np.argmax, "argmin": np.argmin}
RUNS = np.sort(X)
PLACES = np.argsort(A, axis=0).astype(np.int32)
BYTES = np.arange(12, dtype=np.uint16).reshape(2, 6) * 20
PADDED = np.pad(B[:2, :3], ((0, 1), (0, 2)))

# name: (operands, keywords, result). An array among the operands stands for a tile that holds it.
CASES = {
    **{f"t{name}": ((A, B), {}, function(A, B)) for name, function in (ARITHMETIC | OTHERS).items()},
    **{f"t{name}s": ((A, 3), {}, function(A, 3)) for name, function in (ARITHMETIC | OTHERS).items()},
    **{f"trowexpand{name}": ((A, COLUMN), {}, function(A, COLUMN)) for name, function in ARITHMETIC.items()},
    **{f"tcolexpand{name}": ((A, ROW), {}, function(A, ROW)) for name, function in ARITHMETIC.items()},
    **{f"trow{name}": ((A,), {}, function(A, axis=1, keepdims=True)) for name, function in REDUCTIONS.items()},
    **{f"tcol{name}": ((A,), {}, function(A, axis=0, keepdims=True)) for name, function in REDUCTIONS.items()},
    **{
        f"tpart{name}": ((B[:2, :3], A), {}, np.where(PADDED, ARITHMETIC[name](A, PADDED), A))
        for name in ("add", "mul", "max", "min")
    },
    "tcmp": ((A, B, "LE"), {}, A <= B),
    "tcmps": ((A, 9), {"comparison": "gt"}, A > 9),
    "tsel": ((MASK, A, B), {}, np.where(MASK, A, B)),
    "tsels": ((MASK, X, -0.5), {}, np.where(MASK, X, -0.5)),
    "tabs": ((A - B,), {}, abs(A - B)),
    "tneg": ((X,), {}, -X),
    "tnot": ((A,), {}, ~A),
    "trelu": ((A - B,), {}, np.maximum(A - B, 0)),
    "texp": ((X,), {}, np.exp(X)),
    "tlog": ((X,), {}, np.log(X)),
    "trecip": ((X,), {}, 1 / X),
    "tsqrt": ((X,), {}, np.sqrt(X)),
    "trsqrt": ((X,), {}, X**-0.5),
    "tcvt": ((X * 200,), {"dtype": np.uint8, "rounding": "RTP", "saturate": True}, np.minimum(np.ceil(X * 200), 255)),
    "tfma": ((A, B, C), {}, A * B + C),
    "texpands": ((-(1 << 40) - 5,), {"shape": (2, 3), "dtype": "S64"}, np.full((2, 3), -(1 << 40) - 5)),
    "trowexpand": ((COLUMN,), {"shape": (3, 5)}, COLUMN.repeat(5, 1)),
    "tcolexpand": ((ROW,), {"shape": (3, 5)}, ROW.repeat(3, 0)),
    "trowexpandexpdif": ((X, X[:, :1]), {}, np.exp(X - X[:, :1])),
    "tcolexpandexpdif": ((np.float16(A), np.float16(ROW)), {"dtype": "FP32"}, np.exp(A - ROW)),
    "tconcat": ((A, COLUMN), {}, np.hstack([A, COLUMN])),
    "textract": ((A,), {"row_offset": 1, "column_offset": 2, "shape": (2, 3)}, A[1:, 2:]),
    "tinsert": ((A, B[:2, :3]), {}, np.where(PADDED, PADDED, A)),
    "tfillpad": ((ROW, 7), {"shape": (2, 40)}, np.pad(ROW, ((0, 1), (0, 35)), constant_values=7)),
    "tci": ((9,), {"descending": True, "shape": 4, "dtype": "S16"}, [[9, 8, 7, 6]]),
    "ttri": ((), {"upper": True, "diagonal": 2, "shape": (3, 5), "dtype": "FP16"}, np.triu(np.ones((3, 5)), 2)),
    "thistogram": ((BYTES, np.zeros((2, 1), np.uint8), 0), {}, (BYTES[..., None] <= np.arange(256)).sum(axis=1)),
    "tquant": ((F32(A), 2.0, -3), {"dtype": "S8"}, A * 2 - 3),
    "tdequant": ((np.int8(A),), {"multiplier": 0.5, "zero_point": 1}, (A - 1) * 0.5),
    "tsort": ((X,), {}, (RUNS, np.argsort(X))),
    "tmrgsort": ((RUNS[:1], RUNS[1:2]), {}, [np.sort(X[:2], axis=None)]),
    "ttrans": ((A,), {}, A.T),
    "tgather": ((B, PLACES[:2]), {}, np.take_along_axis(B, PLACES[:2], 0)),
    "tscatter": ((np.sort(A, axis=0), PLACES), {}, A),
    "tmov": ((A,), {}, A),
    "gmov": ((A, 2), {}, A),
}
for stem, rows in ("tmatmul", 19), ("tgemv", 1):
    left, right = (RNG.integers(-4, 5, shape).astype(F32) for shape in ((rows, 40), (40, 9)))
    sums, scale = F32(RNG.integers(0, 9, (rows, 9))), ml_dtypes.float8_e8m0fnu
    plain = left.astype(ml_dtypes.bfloat16), np.float16(right)
    scaled = left.astype(ml_dtypes.float8_e4m3fn), np.full((rows, 2), 4.0).astype(scale), plain[1], None
    for suffix, factors, product in ("", plain, left @ right), ("_mx", scaled, 4 * left @ right):
        CASES[f"{stem}{suffix}"] = factors, {}, product
        CASES[f"{stem}{suffix}_bias"] = (*factors, sums[:1]), {}, product + sums[:1]
        CASES[f"{stem}{suffix}_acc"] = (sums, *factors), {}, product + sums
ON_MEMORY = {"tload", "tstore", "tprefetch", "mgather", "mgather_mask", "mgather_cas", "mscatter", "mscatter_mask"}


def test_no_operation_is_left_out():
    assert {*CASES, *ON_MEMORY, "timg2col"} == {name.lower() for name in isa.load().tile_operations}


@pytest.mark.parametrize("name", CASES)
def test_operation(name):
    operands, keywords, expected = CASES[name]
    k = Kernel()
    made = getattr(k, name)(*(k.array(x)[:] if isinstance(x, np.ndarray) else x for x in operands), **keywords)
    pairs = zip(made, expected, strict=True) if isinstance(made, tuple) else [(made, expected)]
    outputs = [(k.output(tile), np.asarray(wanted)) for tile, wanted in pairs]
    result = k.run(backend="python")
    for array, wanted in outputs:
        assert result[array].shape == wanted.shape
        tolerance = 3e-7 if wanted.dtype.kind == "f" else 0  # NumPy's functions are not correctly rounded.
        np.testing.assert_allclose(result[array].astype(float), wanted, rtol=tolerance)


def test_operations_on_memory():
    k, values = Kernel(), np.arange(10, 22, dtype=np.int32)
    table, copy, scattered = k.array(values), k.zeros(6, "S32"), k.zeros(12, "S32")
    offsets = k.array(np.uint16([8, 0, 44]))[:]
    k.tprefetch(table, 4, shape=(3, 4))
    k.tstore(copy, 12, k.tload(table, 16, shape=(2, 3)))
    fetched, masked = k.mgather(table, offsets), k.mgather_mask(table, offsets, offsets > 0, pad="Min")
    k.mscatter(scattered, fetched, offsets)
    k.mscatter_mask(scattered, -fetched, offsets, offsets > 8)
    old = k.mgather_cas(table, offsets, k.full(3, 10, "S32"), k.full(3, 99, "S32"))
    arrays = [copy, scattered, table, k.output(masked), k.output(old)]
    result = k.run(backend="python")
    assert [result[each].ravel().tolist() for each in arrays] == [
        [10, 11, 12, 14, 15, 16],
        [10, 0, 12, *[0] * 8, -21],
        [99, *range(11, 22)],
        [12, -(1 << 31), 21],
        [12, 10, 21],
    ]


def test_timg2col_says_what_it_lacks():
    k = Kernel()
    k.timg2col(k.full((4, 8), 1), 0, 0)
    with pytest.raises(KernelFault, match="TIMG2COL"):
        k.run(backend="python")


def test_an_extension_adds_operations_and_types():
    k = Kernel(extensions=[ROOT / "examples" / "extension"])
    narrow = X.astype(ml_dtypes.float8_e3m4)
    distance = k.output(k.tabsdiff(k.array(X)[:], k.full(X.shape, 1.5)))
    converted, doubled = k.output(k.array(X)[:].astype("E3M4")), k.output(k.array(narrow)[:] * 2.0)
    result = k.run(backend="python")
    assert np.array_equal(result[distance], abs(X - 1.5))
    assert np.array_equal(result[converted], narrow)
    assert np.array_equal(result[doubled], narrow * 2)
