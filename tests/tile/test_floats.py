"""Every floating-point operation of the hardware profile, in bits and flags, against the MPFR oracle."""

import numpy as np
import pytest

from tests.numeric import oracle
from tests.numeric.oracle_formats import FLOATS, NV, decode, is_signaling, width
from tests.numeric.support import operands_for, sample
from tests.tile.blocks import Source, attributes, by_flags, execute

TYPES = ["FP64", "FP32", "TF32", "HF32", "FP16", "BF16", "E4M3", "E5M2"]
BASIC = ["FP32", "FP16", "BF16"]
BINARY = {"ADD": "add", "SUB": "sub", "MUL": "mul", "DIV": "div", "REM": "remainder", "MAX": "max", "MIN": "min"}
FUNCTIONS = {"TEXP": "exp", "TLOG": "log", "TRECIP": "recip", "TSQRT": "sqrt", "TRSQRT": "rsqrt", "TFMA": "fma"}


def expected(operation, dtype, *operands):
    if operation not in ("max", "min"):
        return oracle.to_float(dtype, oracle.exact_result(operation, dtype, operands), "RNE", False)
    choose = max if operation == "max" else min
    results = []
    for pair in zip(*operands, strict=True):
        ranked = [(x, not np.signbit(x), code) for x, code in zip(decode(dtype, pair), pair, strict=True) if x == x]
        results.append(choose(ranked)[2] if ranked else FLOATS[dtype].nan)
    return np.array(results, np.uint64), NV * (is_signaling(dtype, operands[0]) | is_signaling(dtype, operands[1]))


def union(flags):
    return int(np.bitwise_or.reduce(flags, axis=None))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", [*(f"T{each}" for each in BINARY), *FUNCTIONS])
def test_elementwise(name, dtype):
    operation = FUNCTIONS.get(name) or BINARY[name[1:]]
    operands = operands_for(dtype, {"TFMA": 3}.get(name, 1 if name in FUNCTIONS else 2), 96)
    bits, flags = expected(operation, dtype, *operands)
    for raised, places in by_flags(flags):
        assert execute(name, dtype, *(each[places] for each in operands)) == ([bits[places].tolist()], raised)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", BINARY)
def test_with_a_scalar(name, dtype):
    src = sample(dtype, 32)
    for scalar in (0, int(sample(dtype, 1, seed=1)[0])):
        bits, flags = expected(BINARY[name], dtype, src, np.full(32, scalar, np.uint64))
        register = scalar | -1 << width(dtype)  # only the low bits count
        assert execute(f"T{name}S", dtype, src, registers=[register]) == ([bits.tolist()], union(flags))


def vector_for(axis, dtype, shape):
    vector = sample(dtype, shape[axis == "COL"], seed=1).reshape((-1, 1) if axis == "ROW" else (1, -1))
    return vector, np.broadcast_to(vector, shape).ravel()


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("axis", ["ROW", "COL"])
@pytest.mark.parametrize("name", [each for each in BINARY if each != "REM"])
def test_with_a_vector(name, axis, dtype):
    src = sample(dtype, 15).reshape(3, 5)
    vector, spread = vector_for(axis, dtype, src.shape)
    bits, flags = expected(BINARY[name], dtype, src.ravel(), spread)
    assert execute(f"T{axis}EXPAND{name}", dtype, src, vector) == (bits.reshape(3, 5).tolist(), union(flags))


@pytest.mark.parametrize("axis", ["ROW", "COL"])
@pytest.mark.parametrize(("dtype", "result"), [*zip(BASIC, BASIC, strict=True), ("FP16", "FP32"), ("BF16", "FP32")])
def test_exp_of_difference(dtype, result, axis):
    src = sample(dtype, 35).reshape(5, 7)
    vector, spread = vector_for(axis, dtype, src.shape)
    (a, a_flags), (b, b_flags) = (oracle.convert(dtype, result, x, "RNE", False) for x in (src.ravel(), spread))
    difference, sub_flags = expected("sub", result, a, b)
    bits, exp_flags = expected("exp", result, difference)
    got = execute(f"T{axis}EXPANDEXPDIF", dtype, src, vector, result=result, header=attributes(result))
    assert got == (bits.reshape(5, 7).tolist(), union([a_flags, b_flags, sub_flags, exp_flags]))


@pytest.mark.parametrize("dtype", BASIC)
@pytest.mark.parametrize("name", ["ADD", "MUL", "MAX", "MIN"])
def test_partial(name, dtype):
    whole, part = sample(dtype, 20).reshape(4, 5), sample(dtype, 6, seed=1).reshape(2, 3)
    corner, flags = expected(BINARY[name], dtype, whole[:2, :3].ravel(), part.ravel())
    bits = whole.copy()
    bits[:2, :3] = corner.reshape(2, 3)
    for sources in ((whole, part), (part, whole)):
        assert execute(f"TPART{name}", dtype, *sources, shape=(4, 5)) == (bits.tolist(), union(flags))


def one(dtype):
    return oracle.convert("U8", dtype, [1], "RNE", False)[0][0]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("axis", ["ROW", "COL"])
@pytest.mark.parametrize(("name", "operation"), [("SUM", "add"), ("PROD", "mul"), ("MAX", "max"), ("MIN", "min")])
def test_reductions_fold_in_order(name, operation, axis, dtype):
    lines = sample(dtype, 40).reshape(8, 5)
    running = {"SUM": np.zeros(8, np.uint64), "PROD": np.full(8, one(dtype))}.get(name, lines[:, 0])
    raised = 0
    for elements in lines.T:
        running, flags = expected(operation, dtype, running, elements)
        raised |= union(flags)
    bits, flags = execute(f"T{axis}{name}", dtype, lines if axis == "ROW" else lines.T)
    assert (bits, flags) == (running.reshape((8, 1) if axis == "ROW" else (1, 8)).tolist(), raised)


@pytest.mark.parametrize("dtype", BASIC)
@pytest.mark.parametrize(("name", "find"), [("ARGMAX", np.nanargmax), ("ARGMIN", np.nanargmin)])
def test_the_index_of_an_extremum_is_the_first_and_skips_nans(name, find, dtype):
    values = np.random.default_rng(0).choice([-np.inf, -2.5, 1, 3, np.nan], (9, 7))
    lines = oracle.convert("FP64", dtype, values.view(np.uint64).ravel(), "RNE", False)[0].reshape(9, 7)
    places = find(np.where(np.isinf(values), -1e9, values), axis=1)
    assert execute(f"TROW{name}", dtype, lines) == (places[:, None].tolist(), 0)
    assert execute(f"TCOL{name}", dtype, lines.T) == ([places.tolist()], 0)


def specials(dtype):
    sign, nan = 1 << width(dtype) - 1, FLOATS[dtype].nan
    signaling = nan ^ 3 << FLOATS[dtype].mantissa + FLOATS[dtype].padding - 2
    return np.array([0, sign, nan, nan | sign, signaling, *sample(dtype, 27)], np.uint64)


@pytest.mark.parametrize("dtype", TYPES)
def test_sign_operations_keep_nans_and_relu_does_not(dtype):
    src, sign = specials(dtype), np.uint64(1 << width(dtype) - 1)
    assert execute("TABS", dtype, src) == ([(src & ~sign).tolist()], 0)
    assert execute("TNEG", dtype, src) == ([(src ^ sign).tolist()], 0)
    values = decode(dtype, src)
    rectified = np.select([np.isnan(values), values > 0], [np.uint64(FLOATS[dtype].nan), src], np.uint64(0))
    assert execute("TRELU", dtype, src) == ([rectified.tolist()], union(NV * is_signaling(dtype, src)))


@pytest.mark.parametrize("dtype", TYPES)
def test_comparisons(dtype):
    a = specials(dtype)
    b = np.concatenate([a[1::-1], a[2:16], a[:15:-1]])
    raised = union(NV * is_signaling(dtype, a))
    relations = [np.equal, np.not_equal, np.less, np.greater, np.less_equal, np.greater_equal]
    for mode, relation in enumerate(relations):
        holds = relation(decode(dtype, a), decode(dtype, b)).astype(int)
        assert execute("TCMP", dtype, a, b, header=attributes(more=f", cmode{mode}")) == ([holds.tolist()], raised)


def test_selection_copies_signaling_nans_in_silence():
    a, b, predicate = [0x7F800001, 1, 2], [3, 0xFF800002, 5], Source("U8", [9, 0, 0], predicate=True)
    assert execute("TSEL", "FP32", predicate, a, b) == ([[0x7F800001, 0xFF800002, 5]], 0)
    assert execute("TSELS", "FP32", predicate, a, registers=[0x7F800003]) == ([[0x7F800001, 0x7F800003, 0x7F800003]], 0)


def test_pto_v0_drops_the_flags_of_tile_with_tile_arithmetic_only():
    assert execute("TDIV", "FP32", [1], [0], profile="pto-v0") == ([[0xFFFFFFFF]], 0)
    assert execute("TDIVS", "FP32", [1], registers=[0], profile="pto-v0") == ([[0xFFFFFFFF]], 2)


@pytest.mark.parametrize(
    ("dtype", "narrow", "wide"),
    [("FP16", 0x0300, 0x38200000), ("FP16", 0x7C01, 0x7FC00000), ("BF16", 0x4049, 0x40490000)],
)
def test_pto_v0_widens_as_the_official_asl_does(dtype, narrow, wide):
    options = {"result": "FP32", "header": attributes("FP32"), "profile": "pto-v0"}
    exponential = wide if wide == FLOATS["FP32"].nan else wide + 1
    assert execute("TROWEXPANDEXPDIF", dtype, [narrow], [0], **options) == ([[exponential]], 0)
