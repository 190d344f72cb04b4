"""The sums of the twelve matrix operations, against the numeric oracle."""

import itertools

import ml_dtypes
import numpy as np
import pytest

from tests.numeric import oracle
from tests.numeric.oracle_formats import NV, NX, OF, decode, is_signaling
from tests.numeric.support import sample
from tests.programs import BACKENDS
from tests.tile.matrix_blocks import Matrix, Product, floats, product

FLOAT_TYPES = ["FP32", "TF32", "HF32", "FP16", "BF16", "HiF8", "E4M3", "E5M2", "E3M2", "E2M3", "E2M1X2", "E1M2X2"]
MX_TYPES = ["FP16", "BF16", "E4M3", "E5M2", "E2M1X2", "E1M2X2"]
INTEGER_PAIRS = [(sign + a, sign + b) for sign in "SU" for a, b in itertools.product(["16", "8", "4X2"], repeat=2)]
ADDENDS = [None, "bias", "c"]


def lane_type(dtype):
    return dtype.removesuffix("X2")


def codes(dtype, rows, columns, seed, finite=False):
    pool = sample(lane_type(dtype), 4 * rows * columns + 20, seed)
    if finite:
        pool = pool[abs(decode(lane_type(dtype), pool)) < 2**20]
    return pool[: rows * columns].reshape(rows, columns)


def random_product(a_type, b_type, m, n, k, seed, addend=None, mx=False, finite=False, **options):
    a, b = codes(a_type, m, k, seed, finite), codes(b_type, k, n, seed + 1000, finite)
    block = product(a_type, a, b_type, b, mx=mx, **options)
    sum_type = "FP32" if a_type in FLOAT_TYPES else f"{a_type[0]}32"
    if addend:
        values = codes(sum_type, m if addend == "c" else 1, n, seed + 2000, finite)
        block = block.but(**{addend: Matrix(sum_type, values, "M16" if addend == "c" else "ND")})
    rng, scales = np.random.default_rng(seed), [120, 126, 127, 129] if finite else [0, 1, 60, 127, 200, 254, 255]
    if mx and a_type not in ("FP16", "BF16"):
        block.a_scales = Matrix("E8M0", rng.choice(scales, (m, -(-k // 32))))
    if mx and b_type not in ("FP16", "BF16"):
        block.b_scales = Matrix("E8M0", rng.choice(scales, (-(-k // 32), n)))
    return block


def float_sums(block):
    """The bits and flags of D, computed step by step as the numeric contract says. Scaling is exact in float64."""
    m, n, k = block.dimensions
    a, b = (decode(lane_type(each.dtype), each.codes) for each in (block.a, block.b))
    if block.a_scales:
        a = a * decode("E8M0", block.a_scales.codes).repeat(32, axis=1)[:, :k]
    if block.b_scales:
        b = b * decode("E8M0", block.b_scales.codes).repeat(32, axis=0)[:k]
    inputs = filter(None, (block.a, block.b, block.c, block.bias))
    flags = NV * any(is_signaling(lane_type(each.dtype), each.codes.ravel()).any() for each in inputs)

    sums = block.c.codes.ravel() if block.c else np.zeros(m * n, np.uint64)
    steps = [("fma", [a[:, each].repeat(n), np.tile(b[each], m)]) for each in range(k)]
    if block.bias:
        steps.append(("add", [np.tile(decode("FP32", block.bias.codes[0]), m)]))
    for operation, operands in steps:
        exact = oracle.compute(operation, [*operands, decode("FP32", sums)], False)
        sums, raised = oracle.to_float("FP32", exact, "RNE", False)
        flags |= int(np.bitwise_or.reduce(raised))
    return sums.reshape(m, n).tolist(), flags


def wrapped_sums(block, value=lambda each: oracle.integer_values(lane_type(each.dtype), each.codes)):
    sums = value(block.a) @ value(block.b) + sum(value(each) for each in (block.c, block.bias) if each)
    return (sums % 2**32).tolist(), 0


@pytest.mark.parametrize("a_type", FLOAT_TYPES)
def test_every_pair_of_floats(a_type):
    for seed, b_type in enumerate(FLOAT_TYPES, start=12 * FLOAT_TYPES.index(a_type)):
        block = random_product(a_type, b_type, 2, 3, 4, seed, ADDENDS[seed % 3], finite=seed % 2)
        assert block.result() == float_sums(block), b_type


@pytest.mark.parametrize("addend", ADDENDS)
def test_flags_of_single_sums(addend):
    seen = set()
    for seed in range(60):
        block = random_product("FP32", "BF16", 1, 1, 1 + seed % 2, seed, addend, vector=True)
        expected = float_sums(block)
        assert block.result() == expected, seed
        seen.add(expected[1])
    assert len(seen) >= 3


@pytest.mark.parametrize("a_type", MX_TYPES)
def test_every_pair_of_mx_types(a_type):
    for seed, b_type in enumerate(MX_TYPES):
        vector, addend = seed >= 3, ADDENDS[seed % 3]
        for k, finite in (35, True), (2, False):
            block = random_product(a_type, b_type, 2 - vector, 2, k, seed, addend, True, finite, vector=vector)
            assert block.result() == float_sums(block), b_type


@pytest.mark.parametrize(("a_type", "b_type"), INTEGER_PAIRS)
def test_integers_wrap(a_type, b_type):
    for seed, addend in enumerate(ADDENDS):
        block = random_product(a_type, b_type, 3, 5, 7, seed, addend)
        assert block.result() == wrapped_sums(block)


def test_a_step_rounds_once_and_steps_go_in_order():
    x = 1 + 2**-12
    assert product("FP32", floats([1, x]), "FP32", floats([[-1], [x]])).result() == ([[floats(2**-11 + 2**-24)]], 0)
    ones = floats([[1]] * 3)
    assert product("FP32", floats([2**24, 1, 1]), "FP32", ones).result() == ([[floats(2**24)]], NX)
    assert product("FP32", floats([1, 1, 2**24]), "FP32", ones).result() == ([[floats(2**24 + 2)]], 0)


def test_a_scaled_input_may_lie_beyond_fp32():
    block = product("E4M3", [0x7E], "E4M3", [0x38], mx=True, a_scales=Matrix("E8M0", [254]))
    assert block.but(b_scales=Matrix("E8M0", [0])).result() == ([[floats(448)]], 0)
    assert block.but(b_scales=Matrix("E8M0", [127])).result() == ([[floats(np.inf)]], OF | NX)
    assert block.but(b_scales=Matrix("E8M0", [255])).result() == ([[0x7FC00000]], 0)


def shared_version(block, both, transpose_a, transpose_b):
    def moved(operand, transposed=False):
        if operand:
            stored = operand.codes.T if transposed else operand.codes
            return Matrix(operand.dtype, stored, shared=True)
        return None

    block = block.but(b=moved(block.b, transpose_b), b_scales=moved(block.b_scales), transpose_b=transpose_b)
    if both:
        block = block.but(a=moved(block.a, transpose_a), a_scales=moved(block.a_scales), transpose_a=transpose_a)
    return block


@pytest.mark.parametrize("addend", ADDENDS)
@pytest.mark.parametrize("sharing", [(False, False, False), (False, False, True), (True, True, False), (True,) * 3])
def test_shared_and_transposed_factors(sharing, addend):
    block = random_product("E4M3", "E2M1X2", 2, 2, 64, 1, addend, mx=True, finite=True)
    assert shared_version(block, *sharing).result() == float_sums(block)
    block = random_product("S4X2", "S8", 2, 8, 4, 1, addend)
    assert shared_version(block, *sharing).result() == wrapped_sums(block)


@pytest.mark.parametrize(("m", "layout"), [(16, "M16"), (32, "M32")])
def test_shared_factors_give_the_least_layout(m, layout):
    block = Product(Matrix("U8", np.ones((m, 1)), shared=True), Matrix("U8", [[3], [9]], shared=True))
    tile = block.run().tile("n#1")
    assert (tile.layout, tile.dtype, tile.to_bits().tolist()) == (layout, "U32", [[3]] * m)


def test_pto_v0_multiplies_raw_bits():
    def raw(operand):
        return operand.codes.astype(object)

    for block in random_product("FP16", "TF32", 2, 3, 4, 0, "c"), random_product("S4X2", "S4X2", 2, 3, 4, 0, "bias"):
        assert block.result(profile="pto-v0") == wrapped_sums(block, raw)
    block = product("E4M3", [3], "FP16", [5], mx=True, a_scales=Matrix("E8M0", [7]))
    assert block.result(profile="pto-v0") == ([[105]], 0)


@pytest.mark.parametrize("backend", BACKENDS)
def test_backends_agree_with_the_oracle(backend):
    for seed, dtype in enumerate(["FP32", "FP16", "HiF8"]):
        for finite in False, True:
            block = random_product(dtype, dtype, 3, 37, 5, seed, ADDENDS[seed], finite=finite)
            assert block.result(backend=backend) == float_sums(block)
    block = random_product("E5M2", "E4M3", 2, 8, 64, 0, "bias", mx=True, finite=True)
    assert shared_version(block, True, True, True).result(backend=backend) == float_sums(block)
    block = random_product("S16", "S8", 3, 37, 9, 0, "c")
    assert block.result(backend=backend) == wrapped_sums(block)


def test_published_vectors(published):
    vectors = {each["id"]: each for each in published["matrix"]}

    def check(block, expected):
        assert block.result() == (np.atleast_2d(floats(expected)).tolist(), 0)

    vector = vectors.pop("fp32-matmul-2x2")
    check(product("FP32", floats(vector["left"]), "FP32", floats(vector["right"])), vector["expected"])

    vector = vectors.pop("fp32-matmul-bias")
    block = product("FP32", floats([1]), "FP32", floats(vector["dot_products"]))
    check(block.but(bias=Matrix("FP32", floats(vector["bias"]))), vector["expected_acc"])

    vector = vectors.pop("fp32-matmul-acc")
    block = product("FP32", floats([1]), "FP32", floats(vector["dot_products"]))
    check(block.but(c=Matrix("FP32", floats(vector["prior_acc"]), "M16")), vector["expected_acc"])

    vector = vectors.pop("mx-e8m0-scale")
    block = product("E4M3", floats([vector["base"]], ml_dtypes.float8_e4m3fn), "FP16", floats([1], np.float16), mx=True)
    check(block.but(a_scales=Matrix("E8M0", [int(vector["e8m0"], 16)])), [vector["expected"]])

    vector = vectors.pop("mx-k-block-33")
    ones = np.ones(vector["logical_shape"]["K"])
    a, b = floats(ones, ml_dtypes.float8_e4m3fn), floats(ones[:, None], ml_dtypes.float8_e5m2)
    block = product(vector["left_type"], a, vector["right_type"], b, mx=True)
    block.a_scales = Matrix("E8M0", [int(each, 16) for each in vector["scale_a"]])
    block.b_scales = Matrix("E8M0", [[int(each, 16)] for each in vector["scale_b"]])
    check(block, [vector["expected_acc"]])
    check(block.but(bias=Matrix("FP32", floats([2]))), [vector["expected_acc_with_bias_2"]])
    check(block.but(c=Matrix("FP32", floats([3]), "M16")), [vector["expected_acc_with_prior_3"]])
    assert not vectors
