"""Each key of a numerics file, against the oracle, in ptoref.numeric and in programs."""

import functools
import math
import operator

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn

import ptoref
from ptoref import numeric
from ptoref.errors import InputError
from ptoref.kernel import Kernel
from tests.cli.user import ROOT
from tests.numeric import oracle, oracle_choices, oracle_sums
from tests.numeric.oracle_formats import FLOATS, INTEGERS, NV, NX, OF, ROUNDINGS, decode
from tests.numeric.support import assert_same, operands_for, sample

# What the official ASL of 0.59 does, stated apart from the file that ptoref has for it.
OFFICIAL = {
    "sums": "unfused",
    "sum_flags": False,
    "exact_zero": "positive",
    "overflow": "infinity",
    "tininess": "before",
    "saturated_nan": "nan",
    "saturated_infinity": "infinity",
    "integer_overflow": "wrap",
    "integer_nan": "zero",
    **{name: {"remainder": "truncated"} for name in ("FP64", "FP32", "FP16", "BF16")},
    **{name: {"range_test": "before", "rounded_zero": "positive"} for name in ("E4M3", "HiF8")},
}
GROUPED = {"sums": "grouped", "group_size": 8, "alignment_bits": 20, "alignment_rounding": "RTM", "sum_bits": 18}
# The values that 0.59 does not use, mixed differently for each type, since each further set would cost a translation.
MIXED = {
    "flush_results": True,
    "overflow": {"RNE": "largest", "RTZ": "infinity"},
    "integer_overflow": "saturate",
    "FP32": {"reduction_order": "pairwise", "sum_order": "descending", "addend": "last"},
    "TF32": {"flush_inputs": True, "sums": "unfused"},
    "FP16": {"flush_inputs": True, "tininess": "before", "reduction_order": "halving", **GROUPED},
    "BF16": {"flush_results": False, "range_test": "before", "reduction_order": "descending", **GROUPED},
    "E4M3": {"saturated_nan": "nan", "sums": "pairwise", "group_size": 6},
    "E5M2": {"flush_inputs": True, "rounded_zero": "positive", "saturated_infinity": "infinity"},
    "HiF8": {"flush_inputs": True},
    "S8": {"integer_nan": "largest", "integer_overflow": "indefinite"},
    "S32": {"remainder": "truncated", "integer_overflow": "wrap", "integer_nan": "zero"},
}
SETS = {"0.59": ("0.59", OFFICIAL), "mixed": (MIXED, MIXED)}
OTHER_OPERATIONS = [name for name in oracle.OPERATIONS if name not in ("fma", "remainder")]

sets = pytest.mark.parametrize(("numerics", "tables"), SETS.values(), ids=SETS)
backends = pytest.mark.parametrize("backend", ["python", "numba"])
# Each loop takes seconds to compile for each set, and other tests compile the same ASL.
backends_in_a_sweep = pytest.mark.parametrize("backend", ["python", pytest.param("numba", marks=pytest.mark.slow)])


def count_for(backend):
    return 100 if backend == "python" else 1000


@sets
@backends
def test_conversions(numerics, tables, backend):
    loaded = numeric.load_numerics(numerics)
    edges = np.float32(
        [464, -465, 65519, 2**-14 - 2**-26, -(2**-126), 1e-40, -1e-9, np.inf, -np.inf, np.nan, 300, -3e9]
    )
    for src in "FP32", "FP16", "E5M2", "HiF8":
        codes = sample(src, count_for(backend))
        if src == "FP32":
            codes = np.concatenate([codes, edges.view("u4")])
        x = oracle.values_of(src, oracle_choices.flushed(tables, src, codes))
        for dst in ["FP32", "FP16", "BF16", "E4M3", "E5M2", "HiF8", "E2M3", "E2M1", "S8", "U8", "S32"]:
            for mode, saturate in ROUNDINGS:
                rounder = oracle_choices.to_integer if dst in INTEGERS else oracle_choices.to_float
                got = numeric.convert(codes, src, dst, mode, saturate, backend, loaded)
                assert_same(got, rounder(tables, dst, x, mode, saturate), [codes], f"{src} {dst} {mode} {saturate}")


@sets
@backends_in_a_sweep
@pytest.mark.parametrize(
    "operation", ["fma", *(pytest.param(name, marks=pytest.mark.slow) for name in OTHER_OPERATIONS)]
)
def test_arithmetic(numerics, tables, backend, operation):
    loaded = numeric.load_numerics(numerics)
    for name in ["FP32", "FP16", "E5M2"]:
        operands = operands_for(name, oracle.OPERATIONS[operation][0], count_for(backend))
        exact = oracle.exact_result(operation, name, [oracle_choices.flushed(tables, name, x) for x in operands])
        for mode, saturate in ROUNDINGS:
            got = getattr(numeric, operation)(*operands, name, mode, saturate, backend, loaded)
            assert_same(got, oracle_choices.to_float(tables, name, exact, mode, saturate), operands, f"{name} {mode}")


@backends
def test_a_truncated_remainder(backend):
    a, b = np.float32([7, -7, 7, -8, -0.0, -1e30, 3]), np.float32([4, 4, -4, 4, 4, 7, -np.inf])
    expected = np.where(a == 0, a, np.fmod(a, b) + 0)
    bits, flags = numeric.remainder(a.view("u4"), b.view("u4"), "FP32", backend=backend, numerics="0.59")
    assert bits.tolist() == expected.view("u4").tolist() and not flags.any()


def test_flushed_inputs_compare_as_zeros():
    assert numeric.compare(1, 0x8002, "FP16", "EQ", numerics=MIXED) == (True, 0)
    assert numeric.maximum(1, 0x8002, "FP16", numerics=MIXED) == (0, 0)
    assert numeric.compare(1, 0x8002, "BF16", "EQ", numerics=MIXED) == (False, 0)


def factors(name, shape, seed):
    """Random values of moderate size, among which a few are subnormal."""
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(shape) * np.where(rng.random(shape) < 0.2, 2.0 ** (FLOATS[name].least_normal - 1), 1)
    values = values.astype(FLOATS[name].carrier)
    return (values.view("u4") & 0xFFFFE000).view("f4") if name == "TF32" else values


def expected_sums(tables, name, a, b, c):
    """The bits and flags of the row `a` times each column of `b`, plus `c`."""
    row, *columns = (
        decode(name, oracle_choices.flushed(tables, name, numeric.from_numpy(each)[0])).tolist() for each in (a, *b.T)
    )
    rule, least = oracle_choices.chosen(tables, name), [FLOATS[name].least_normal] * 2
    rule["flush_results"] = oracle_choices.chosen(tables, "FP32").get("flush_results")
    sums = [oracle_sums.dot(rule, row, column, float(start), least) for column, start in zip(columns, c, strict=True)]
    return np.float32([value for value, _ in sums]).view("u4").tolist(), [flags for _, flags in sums]


@backends_in_a_sweep
@pytest.mark.parametrize(
    ("numerics", "tables", "names"),
    [
        (None, {}, ["FP16"]),
        ("0.59", OFFICIAL, ["FP32", "BF16"]),
        (MIXED, MIXED, ["TF32", "FP16", "BF16", "E4M3", "E5M2"]),
    ],
    ids=["default", "0.59", "mixed"],
)
def test_dot(numerics, tables, names, backend):
    for name in names:
        a, b, c = factors(name, 21, 0), factors(name, (21, 40), 1), np.random.default_rng(2).random(40, np.float32)
        bits, flags = numeric.dot(*(numeric.from_numpy(x)[0] for x in (a, b.T, c)), name, numerics, backend)
        expected = expected_sums(tables, name, a, b, c)
        assert (bits.tolist(), flags.tolist()) == expected, name


def test_dot_takes_integers_and_refuses_what_is_no_product():
    assert numeric.dot([1, 0xFE], [3, 4], 0, "S8") == (2**32 - 5, 0)
    assert numeric.dot([0x8000], [0x3C00], 0x80000000, "FP16") == (0x80000000, 0)
    assert numeric.dot([0x8000], [0x3C00], 0x80000000, "FP16", "0.59") == (0, 0)
    assert numeric.dot(np.ones((3, 1, 0), "u1"), np.ones((2, 0), "u1"), 7, "U8")[0].tolist() == [[7, 7]] * 3
    for a, b, dtype, cause in (
        ([1], [1, 2], "U8", "one length"),
        (1, 1, "U8", "shapes"),
        ([1], [1], "FP64", "takes FP32"),
    ):
        with pytest.raises(InputError, match=cause):
            numeric.dot(a, b, 0, dtype)


def tree(values, order, combine):
    if order == "descending":
        return functools.reduce(combine, values[::-1])
    while len(values) > 1:
        half = 2 ** math.ceil(math.log2(len(values))) // 2
        groups = [values[n : n + 2] if order == "pairwise" else values[n // 2 :: half] for n in range(0, 2 * half, 2)]
        values = [functools.reduce(combine, group) for group in groups if group]
    return values[0]


@backends
def test_programs(backend):
    k, expected = Kernel(numerics=MIXED), {}
    for name in "FP32", "TF32", "FP16", "BF16", "E4M3":
        a, b, c = factors(name, (2, 21), 3), factors(name, (21, 8), 4), np.float32([range(8), range(-8, 0)]) / 7
        sums = k.tmatmul_acc(k.array(c)[:], k.array(a, dtype=name)[:], k.array(b, dtype=name)[:])
        expected[k.output(sums)] = np.uint32([expected_sums(MIXED, name, a[m], b, c[m])[0] for m in range(2)])
    for name, dtype in ("FP32", np.float32), ("FP16", np.float16), ("BF16", bfloat16):
        x, order = np.random.default_rng(5).uniform(0.5, 1.6, (11, 13)).astype(dtype), MIXED[name]["reduction_order"]
        expected[k.output(k.trowsum(k.array(x)[:]))] = tree(list(x.T), order, operator.add)
        expected[k.output(k.tcolprod(k.array(x)[:]))] = tree(list(x), order, operator.mul)
    integers = np.int32([[7, -7, 8, -9]])
    expected[k.output(k.array(integers)[:] % -4)] = np.fmod(integers, -4)
    result = k.run(backend=backend)
    for array, values in expected.items():
        assert result[array].tobytes() == values.tobytes(), array


def test_scalar_instructions():
    for text, value, result, flags in [
        ("fcvtz.fs2sw", 2.0**32 + 512, 512, OF | NX),
        ("fcvtz.fs2sw", np.nan, 0, NV),
        ("fcvtz.fs2sd", 1e30, 2**63 - 1, NV),
        ("fcvtz.fs2ud", -5, 0, NV),
        ("fcvtz.fs2sb", np.nan, 127, NV),
        ("fcvt.fs2dt4", 1e9, 0x7BFF, OF | NX),
    ]:
        machine = ptoref.Machine(numerics=MIXED)
        machine.gpr["a0"] = int(np.float32(value).view("u4"))
        machine.load(ptoref.assemble(f"C.BSTART.FP; {text} a0, ->a1; C.BSTOP"))
        assert (machine.run().reason, machine.gpr["a1"], machine.flags) == ("end", result, flags), text


def test_the_official_sums_raise_no_flag_and_give_no_negative_zero():
    k = Kernel()
    a, b = np.float32([[-0.0, -0.0], [0.1, 0.3]]), np.float32([[3], [7]])
    out = k.output(k.tmatmul_acc(k.full((2, 1), -0.0), k.array(a)[:], k.array(b)[:]))
    result = k.run(backend="python", numerics="0.59")
    assert result[out].tobytes() == np.float32([0, a[1, 0] * b[0, 0] + a[1, 1] * b[1, 0]]).tobytes()
    assert result.machine.flags == 0


@pytest.mark.parametrize(
    ("gpu", "dtype", "size", "kept"),
    [
        ("v100", np.float16, 4, 23),
        ("a100", bfloat16, 8, 24),
        ("h100", np.float16, 16, 25),
        ("h100", float8_e4m3fn, 32, 13),
    ],
)
def test_the_models_of_real_units(gpu, dtype, size, kept):
    """One product is 2^8. A smaller one in its group is lost below the last bit kept; one in another group is not."""
    a = np.zeros((3, 2 * size), dtype)
    a[:, 0], a[0, size - 1], a[1, size - 1], a[2, size] = 16, 2.0 ** (8 - kept), 2.0 ** (7 - kept), 2.0 ** (7 - kept)
    b = np.ones(2 * size, dtype)
    b[0] = 16
    (a, name), b = numeric.from_numpy(a), numeric.from_numpy(b)[0]
    bits, _ = numeric.dot(a, b, np.float32([-256]).view("u4"), name, ROOT / f"examples/numerics/{gpu}.toml")
    assert bits.view("f4").tolist() == [2.0 ** (8 - kept), 0, 2.0 ** (7 - kept)]


@backends_in_a_sweep
def test_an_exponential_from_a_table(backend):
    x = np.linspace(-20, 20, 64, dtype=np.float32)
    powers = np.trunc(x.astype(float) * 94548) / 65536
    expected = np.interp(powers % 1, np.arange(9) / 8, 2 ** (np.arange(9) / 8)) * 2 ** np.floor(powers)
    k = Kernel(extensions=[ROOT / "examples/numerics/table_exp"])
    out = k.output(k.texp(k.array(x)[:]))
    result = k.run(backend=backend)[out][0]
    assert np.allclose(result, expected, rtol=2**-14, atol=0)
    assert not np.allclose(result, np.exp(x), rtol=2**-12, atol=0)
