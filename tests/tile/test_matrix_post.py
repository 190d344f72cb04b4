"""B.FPATR's conversions, activations and maxima."""

import numpy as np
import pytest

from tests.numeric import oracle
from tests.numeric.oracle_formats import FLOATS, INTEGERS, NV, NX, OF, UF, decode
from tests.numeric.support import sample
from tests.programs import BACKENDS
from tests.tile.matrix_blocks import Matrix, floats, with_sums

# The type of the sums, the type of D, and the codes with a parameter in a register and with one for each column.
SCALING_MODES = [
    ("S32", "S8", 3, 2),
    ("S32", "S4", 17, 18),
    ("S32", "S16", 19, 20),
    ("S32", "FP16", 5, 4),
    ("S32", "BF16", 35, 39),
    ("FP32", "S8", 24, 23),
    ("FP32", "HiF8", 25, 28),
    ("FP32", "E4M3", 26, 37),
    ("FP32", "FP32", 27, 38),
    ("FP32", "FP16", 32, 33),
    ("FP32", "BF16", 34, 36),
]
RMODES = ["RNE", "RNE", "RTZ", "RTM", "RTP", "RNA", "RTO", "RHB"]
OFFSET_BITS = {"S4": 5, "S8": 9, "S16": 17}
NAN, LEAST = 0x7FC00000, 0x80000000


def fp19(value):
    return int(floats(value)) >> 13


def scale_word(scale, offset=0, offset_bits=9):
    return fp19(scale) << 13 | int(offset) % (1 << offset_bits) << 37


def signed(values):
    return (np.asarray(values) % 2**32).tolist()


def expected(sum_type, d_type, sums, scales, offsets, slopes, mode, saturate):
    """The bits and flags that a row of sums gives. Their products with FP19 numbers are exact in float64."""
    values = decode("FP32", sums) if sum_type == "FP32" else oracle.integer_values(sum_type, sums).astype(float)
    factors = scales if slopes is None else np.where(np.signbit(values) & ~np.isnan(values), slopes, scales)
    values = np.where(factors == 0, 0.0, values) * np.where(factors == 0, 1.0, factors)

    def exact(values):
        return oracle.values_of("FP64", values.view(np.uint64))

    flags = np.zeros(len(sums), int)
    if d_type in OFFSET_BITS:
        limit, x = 1 << OFFSET_BITS[d_type] - 1, exact(values)
        whole = np.copysign(oracle.pick(x.magnitude, 1, x.negative, mode).astype(float), values)
        finite, clamped = np.isfinite(values), whole.clip(-limit, limit - 1)
        flags = np.select([~finite, clamped != whole, whole != values], [0, OF | NX, NX], 0)
        values = np.where(finite, clamped + offsets, values)
    encode = oracle.to_integer if d_type in INTEGERS else oracle.to_float
    codes, raised = encode(d_type, exact(values), mode, saturate, quantizer=True)
    if d_type in FLOATS and d_type != "HiF8":
        codes[(values == 0) & np.signbit(values)] = 1 << FLOATS[d_type].bits - 1
    return [codes.tolist()], int(np.bitwise_or.reduce(flags | raised))


def some_sums(sum_type, count, seed):
    if sum_type != "FP32":
        return sample(sum_type, count, seed) * np.resize(np.array([1, 2**32 - 1], np.uint64), count) % 2**32
    sums = sample("FP32", count, seed)
    return np.where(np.isnan(decode("FP32", sums)), NAN, sums).astype(np.uint64)


def check_scaling(row, seed, count, backend="python"):
    sum_type, d_type, *codes = row
    rng, per_column, activation = np.random.default_rng(seed), seed % 2, seed // 2 % 4
    sums, saturate = some_sums(sum_type, count, seed), bool(rng.integers(2))
    fixed = sum_type == "FP32" and d_type not in ("S8", "FP32")
    rmode = 0 if fixed else int(rng.integers(8))
    block = with_sums(sum_type, sums, quantization=codes[per_column], activation=activation)
    block = block.but(rmode=rmode, saturate=saturate)

    def give(words, in_tile):
        block.parameter_tiles += [Matrix("U64", words)] if in_tile else []
        block.registers += [] if in_tile else words

    def factors(in_tile):
        size = count if in_tile else 1
        return np.ldexp(rng.choice([1024, 1024, 1536, 1025, 2047], size), rng.integers(-16, -8, size))

    scales, bits = factors(per_column), OFFSET_BITS.get(d_type, 0)
    offsets = rng.integers(-(1 << bits) // 2, (1 << bits) // 2, len(scales)) if bits else np.zeros(len(scales))
    give([scale_word(*pair, bits) for pair in zip(scales, offsets, strict=True)], per_column)
    slopes = factors(activation == 3) if activation > 1 else [None, 0.0][activation]
    if activation > 1:
        give([fp19(each) for each in slopes], activation == 3)

    mode = "RHB" if d_type == "HiF8" else RMODES[rmode]
    assert block.result(backend=backend) == expected(sum_type, d_type, sums, scales, offsets, slopes, mode, saturate)
    assert block.run(backend=backend).tile("n#1").dtype.removesuffix("X2") == d_type


@pytest.mark.parametrize("row", SCALING_MODES, ids=str)
def test_scaling_modes(row):
    for seed in range(16):
        check_scaling(row, seed, 40 if seed < 8 else 1)


@pytest.mark.parametrize("row", SCALING_MODES, ids=str)
def test_scaling_modes_compiled(row):
    for seed in range(8):
        check_scaling(row, seed, 100, "numba")


@pytest.mark.parametrize(("code", "d_type"), [(1, "FP16"), (16, "BF16")])
@pytest.mark.parametrize("saturate", [False, True])
def test_plain_narrowing(code, d_type, saturate):
    sums = np.append(some_sums("FP32", 60, code), floats([-0.0, np.inf, -np.inf]))
    result = with_sums("FP32", sums, quantization=code, saturate=saturate).result()
    assert result == expected("FP32", d_type, sums, np.ones(1), 0, None, "RNE", saturate)


@pytest.mark.parametrize(
    ("value", "code", "result", "flags"),
    [
        (-0.0, 26, 0x80, 0),
        (-(2**-20), 26, 0x00, UF | NX),  # no -0 from rounding
        (449, 26, 0x7F, OF | NX),  # the range is judged first
        (-np.inf, 26, 0x7F, OF | NX),
        (1.0625, 25, 0x09, NX),  # HiF8 ties go up
        (-1.0625, 25, 0x88, NX),
        (np.inf, 24, 0x80, NV),
        (1000, 24, 0xFF, OF | NX),  # clamped to 255, which wraps
    ],
)
def test_corners(value, code, result, flags):
    assert with_sums("FP32", floats([value]), quantization=code, registers=[scale_word(1)]).result() == (
        [[result]],
        flags,
    )


def test_activation_without_conversion():
    sums = floats([-np.inf, -3, -0.0, 5, np.nan])
    assert with_sums("FP32", sums, activation=1).result() == ([floats([0, 0, 0, 5, np.nan]).tolist()], 0)
    leaky = with_sums("FP32", sums, activation=2, registers=[fp19(0.5)])
    assert leaky.result() == ([floats([-np.inf, -1.5, -0.0, 5, np.nan]).tolist()], 0)
    leaky = with_sums("S32", signed([-5, -7, 9]), activation=2, registers=[fp19(0.5)])
    assert leaky.result() == ([signed([-2, -4, 9])], NX)
    assert with_sums("U32", [LEAST], activation=1).result() == ([[LEAST]], 0)


@pytest.mark.parametrize("backend", BACKENDS)
def test_shifts_round_down_and_clamp(backend):
    block = with_sums("S32", signed([-5, 5, 2**16 - 1]), quantization=13, activation=1, registers=[0])
    assert block.result(backend=backend) == ([[0xFFFD, 2, 0x7FFF]], 0)
    distances = Matrix("U64", [0, 15 << 32, 3 << 32])
    block = with_sums("S32", signed([2**16, -(2**31), -(2**20)]), quantization=12, parameter_tiles=[distances])
    assert block.result(backend=backend) == ([[0x7FFF, 0x8000, 0x8000]], OF | NX)


def test_parameters_are_zero_without_registers():
    assert with_sums("S32", [100], quantization=3).result() == ([[0]], 0)
    assert with_sums("S32", [100], quantization=13).result() == ([[50]], 0)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("max_abs", [False, True])
@pytest.mark.parametrize(("group_code", "group"), [(1, 8), (2, 16), (4, 48), (8, 112)])
def test_maxima_are_of_the_raw_sums(backend, max_abs, group_code, group):
    rng = np.random.default_rng(group)
    sums, earlier = rng.integers(-999, 500, (3, group + 5)), np.array([[-2000], [0], [700]])
    for dtype, encode, code in ("FP32", floats, 1), ("S32", signed, 13):
        block = with_sums(dtype, encode(sums), quantization=code, row_max=True, group_code=group_code, max_abs=max_abs)
        machine = block.but(earlier_maxima=Matrix(dtype, encode(earlier))).run(backend=backend)
        keys, earlier_keys = (abs(sums), abs(earlier)) if max_abs else (sums, earlier)
        assert np.array_equal(machine.tile("u#2").to_numpy(), np.maximum(keys.max(1, keepdims=True), earlier_keys))
        assert np.array_equal(machine.tile("u#1").to_numpy(), np.maximum.reduceat(keys, [0, group], axis=1))


@pytest.mark.parametrize(
    ("dtype", "sums", "max_abs", "greatest", "flags"),
    [
        ("S32", [LEAST], True, LEAST - 1, OF),
        ("S32", [LEAST], False, LEAST, 0),
        ("U32", [1, LEAST], True, LEAST, 0),
        ("FP32", [NAN, 0xBF800000], False, 0xBF800000, 0),
        ("FP32", [NAN, NAN], True, NAN, 0),
        ("FP32", [LEAST, 0, LEAST], False, 0, 0),
    ],
)
def test_corners_of_maxima(dtype, sums, max_abs, greatest, flags):
    machine = with_sums(dtype, sums, row_max=True, max_abs=max_abs).run()
    assert (machine.tile("u#1").to_bits().item(), machine.flags) == (greatest, flags)
    assert machine.tile("n#1").to_bits().tolist() == [sums]


@pytest.mark.parametrize("profile", ["hardware", "pto-v0"])
def test_published_vectors(published, profile):
    vectors = published["matrix_postprocess"]
    assert vectors
    for vector in vectors:
        dtype, text = vector.get("source_type", "FP32"), vector.get("input_raw") or vector["input"]
        registers = [scale_word(vector.get("fp19_scale", 1), vector.get("signed_offset", 0))]
        registers += [fp19(vector["fp19_alpha"])] if "fp19_alpha" in vector else []
        block = with_sums(dtype, [NAN if text == "qNaN" else int(text, 0)], quantization=vector["mode"])
        block = block.but(activation=vector.get("relu_mode", 0), saturate=vector.get("sat", False), registers=registers)
        flags = sum({"NV": NV, "OF": OF, "NX": NX}[name] for name in vector.get("expected_flags", ()))
        assert block.result(profile=profile) == ([[int(vector["expected_raw"], 16)]], flags), vector["id"]
