"""What the functions of ptoref.numeric accept, return and refuse."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import ptoref
from ptoref import numeric
from tests.cli.user import ROOT
from tests.numeric.oracle_formats import FLOATS, INTEGERS, NX, OF, TYPES, decode, width
from tests.numeric.support import sample


def test_integers_import_no_array_library():
    script = (
        "import sys, ptoref; print(ptoref.numeric.add(0x3C00, 0x3C00, dtype='FP16'));"
        "ptoref.numeric.describe('BF16'); print({'numpy', 'numba', 'ml_dtypes'} & set(sys.modules))"
    )
    output = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True)
    assert output.stdout == "(16384, 0)\nset()\n"


def test_arrays_broadcast_and_keep_flags_apart():
    bits, flags = numeric.mul(np.array([[0x3C00], [0x7BFF]], np.uint16), [0x3C00, 0x4000], dtype="FP16")
    assert (bits.dtype, flags.dtype) == (np.uint16, np.uint8)
    assert bits.tolist() == [[0x3C00, 0x4000], [0x7BFF, 0x7C00]]
    assert flags.tolist() == [[0, 0], [0, OF | NX]]


@pytest.mark.parametrize(
    "arrange",
    [
        lambda x: x[::-3],
        lambda x: x.reshape(100, -1).T,
        lambda x: x[:0],
        lambda x: x[7:8].reshape(()),
        lambda x: x.astype(">u2"),
        lambda x: x.astype(np.int64),
        lambda x: x.view(np.int16),
    ],
)
def test_any_arrangement_of_an_array_will_do(arrange):
    codes = arrange(np.arange(30_000, 50_000, dtype=np.uint16))
    bits, flags = numeric.convert(codes, src="U16", dst="U32")
    assert bits.shape == flags.shape == codes.shape
    assert np.array_equal(bits, codes.astype(np.uint16))


def test_a_numpy_scalar_is_an_integer():
    bits, flags = numeric.convert(np.uint8(0x38), src="e4m3", dst="fp32", mode="rtz")
    assert (type(bits), bits, flags) == (int, 0x3F800000, 0)


def test_threads_do_not_share_results():
    def widen(start):
        return [numeric.convert(code, src="U16", dst="U32")[0] for code in range(start, start + 2000)]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(widen, (0, 2000))) == [list(range(2000)), list(range(2000, 4000))]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: numeric.convert(0, src="FP8", dst="FP32"), "unknown data type 'FP8'.*E4M3, E5M2"),
        (lambda: numeric.add(0, 0, dtype=np.float32), "unknown data type.*FP32"),
        (lambda: numeric.add(0, 0, dtype="FP32", mode="up"), "unknown rounding mode 'up'.*RNE, RTZ"),
        (lambda: numeric.add(0, 0, dtype="FP32", saturate="no"), "True or False"),
        (lambda: numeric.add(0, 0, dtype="FP32", backend="gpu"), "auto, python, numba"),
        (lambda: numeric.add(0, 0, dtype="S8"), "does not take S8.*FP64"),
        (lambda: numeric.sqrt(0, dtype="E8M0"), "does not take E8M0"),
        (lambda: numeric.compare(0, 0, dtype="S8", comparison="<"), "EQ, NE, LT"),
        (lambda: numeric.convert(0, src="FP64", dst="E8M0"), "only FP32, FP16, BF16"),
        (lambda: numeric.sqrt(0x10, dtype="E2M1"), "0x10 does not fit E2M1.* 0 to 0xf"),
        (lambda: numeric.sqrt(1 << 64, dtype="FP64"), "does not fit FP64"),
        (lambda: numeric.sqrt([1, 1 << 64], dtype="FP64"), "does not fit FP64"),
        (lambda: numeric.sqrt([1, -1], dtype="FP64"), "-0x1 does not fit FP64"),
        (lambda: numeric.convert(-1, src="S8", dst="S16"), "-0x1 does not fit S8.* 0 to 0xff"),
        (lambda: numeric.add(np.array([1, 0x10000]), 0, dtype="FP16"), "0x10000 does not fit FP16"),
        (lambda: numeric.add(np.array([1]), 0x10000, dtype="FP16"), "0x10000 does not fit FP16"),
        (lambda: numeric.sqrt(0x3F800001, dtype="TF32"), "not a valid TF32.*0xffffe000"),
        (lambda: numeric.sqrt(np.array([0x40], np.uint8), dtype="E3M2"), "not a valid E3M2.*0x3f"),
        (lambda: numeric.sqrt(1.5, dtype="FP32"), "bit patterns.*from_numpy"),
        (lambda: numeric.sqrt(np.ones(2, ml_dtypes.bfloat16), dtype="BF16"), "bit patterns.*from_numpy"),
        (lambda: numeric.add([1, 2], [1, 2, 3], dtype="FP32"), r"\(2,\) and \(3,\)"),
        (lambda: numeric.from_numpy(np.ones(2, ml_dtypes.float8_e4m3fnuz)), "float8_e4m3fnuz.*float8_e4m3fn,"),
    ],
)
def test_errors_say_what_is_allowed(call, message):
    with pytest.raises(ptoref.InputError, match=message):
        call()


@pytest.mark.parametrize("name", [name for name in TYPES if name not in ("HiF8", "E1M2", "HiF4")])
def test_numpy_types_hold_the_same_values(name):
    codes = sample(name, 200)
    values = numeric.to_numpy(codes, name)
    with np.errstate(invalid="ignore"):
        widened = values.astype(np.float64)
    assert np.array_equal(widened, decode("FP64", numeric.convert(codes, src=name, dst="FP64")[0]), equal_nan=True)
    bits, dtype = numeric.from_numpy(values)
    assert np.array_equal(bits, codes)
    assert dtype == ("FP32" if name in ("TF32", "HF32") else name)


def test_a_type_that_numpy_lacks_stays_bits():
    assert numeric.to_numpy([0x6E], "HiF8").dtype == np.uint8


def test_from_numpy_reads_either_byte_order():
    assert numeric.from_numpy(np.array([1.0], ">f4"))[0].tolist() == [0x3F800000]


def test_the_table_of_formats():
    table = numeric.formats.table()
    assert list(table) == [*range(15), *range(16, 21), *range(24, 29)]
    for name, expected in FLOATS.items():
        form = numeric.formats.lookup(name)
        assert decode(name, [form.lowest, form.largest]).tolist() == [-expected.largest, expected.largest]
        assert (form.nan, form.infinity is not None) == (expected.nan, expected.infinite)
    for name, (low, high) in INTEGERS.items():
        form = numeric.formats.lookup(name)
        assert (form.bits, -form.lowest, form.largest) == (width(name), low, high)


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("E4M3", ["type code 7", "sign [7]  exponent [6:3]  mantissa [2:0]", "0x7E  448", "2^-9", "float8_e4m3fn"]),
        ("TF32", ["mantissa [22:13]  zero [12:0]", "2^-136", "0x7FC00000"]),
        ("E3M2", ["zero [7:6]  sign [5]", "0x1F  28"]),
        ("HiF8", ["0x6E  32768", "2^-15", "2^-22"]),
        ("E8M0", ["exponent [7:0]", "2^127", "2^-127"]),
        ("S4", ["S4X2", "0x8  -8", "low nibble"]),
    ],
)
def test_describe(name, facts):
    text = numeric.describe(name)
    assert [fact for fact in facts if fact not in text] == []
