"""The ASL that only the matrix operations and the quantizers call."""

import numpy as np
import pytest
from gmpy2 import mpq

from ptoref.numeric import engine, formats
from tests.numeric import oracle
from tests.numeric.oracle_formats import INTEGERS, MODES, NV, NX, OF, ROUNDINGS, decode, is_signaling
from tests.numeric.support import assert_same, sample


def code_of(name):
    return formats.lookup(name).code


def rounding(mode, saturate):
    return engine.program().record("Rounding")(engine.program().constant(mode), saturate)


def run(name, rows):
    asl = engine.program().instantiate(engine.HOSTS)
    results = []
    for arguments in rows:
        asl["Flags"] = 0
        results.append((asl.function(name)(*arguments), asl["Flags"]))
    return np.array(results, object).T


def unpacked(codes):
    return [engine.function("Unpack")(code_of("FP32"), code) for code in codes.tolist()]


def signed(values):
    return np.where(values.negative, -values.magnitude, values.magnitude)


def finite(numbers):
    never = np.zeros(len(numbers), bool)
    return oracle.Exact(abs(numbers), numbers < 0, never, never, never, never, never)


@pytest.mark.parametrize("dst", ["FP32", "FP16", "BF16", "E4M3", "HiF8", "S32", "S16", "S8", "U8", "S4"])
def test_rounding_by_the_quantizers_rules(dst):
    edges = np.array([448.5, 32769, 65519, 65520, 2**-6 - 2**-20, 2**-14 - 2**-30, 2**-30, 0, 1e30], np.float32)
    codes = np.concatenate([sample("FP32", 400), edges.view(np.uint32), (-edges).view(np.uint32)])
    encode = oracle.to_integer if dst in INTEGERS else oracle.to_float
    for mode, saturate in ROUNDINGS:
        got = run("RoundQuantized", [(code_of(dst), x, rounding(mode, saturate)) for x in unpacked(codes)])
        expected = encode(dst, oracle.values_of("FP32", codes), mode, saturate, quantizer=True)
        assert_same(got, expected, [codes], f"{mode}, saturate={saturate}")


@pytest.mark.parametrize("bits", [5, 9, 17])
@pytest.mark.parametrize("mode", MODES)
def test_the_intermediate_clamps(bits, mode):
    limit = 1 << bits - 1
    edges = np.add.outer([-limit, limit - 1], [-1, -0.5, 0, 0.5, 1]).ravel().astype(np.float32).view(np.uint32)
    codes = np.concatenate([sample("FP32", 300), edges])
    codes = codes[np.isfinite(decode("FP32", codes))]
    x = oracle.values_of("FP32", codes)
    whole = np.where(x.negative, -1, 1) * oracle.pick(x.magnitude, 1, x.negative, mode)
    clamped = whole.clip(-limit, limit - 1)
    flags = np.select([clamped != whole, whole != signed(x)], [OF | NX, NX], 0)
    got = run("RoundToIntermediate", [(bits, number, engine.program().constant(mode)) for number in unpacked(codes)])
    assert_same(got, (clamped.astype(int), flags), [codes], mode)


def affine_operands(name):
    scales = sample("FP32", 400, seed=1) & 0x7FFFFFFF
    scales[~np.isfinite(decode("FP32", scales)) | (scales == 0)] = 0x3F000000
    return scales, sample(name, 400, seed=2)


@pytest.mark.parametrize("dst", ["S8", "U8"])
def test_quantize(dst):
    codes, (scales, zeros) = sample("FP32", 400), affine_operands(dst)
    x = oracle.values_of("FP32", codes, rational=True)
    exact = signed(x) * oracle.each(mpq, decode("FP32", scales)) + oracle.integer_values(dst, zeros)
    for mode, saturate in ROUNDINGS:
        bits, _ = oracle.to_integer(dst, finite(exact), mode, saturate, quantizer=True)
        ends = oracle.to_integer(dst, x, mode, True)[0]
        flags = np.select([x.nan, x.infinite, exact % 1 != 0], [NV, OF | NX, NX], 0)
        rows = zip(codes.tolist(), scales.tolist(), zeros.tolist(), strict=True)
        got = run("QuantizeAffine", [(code_of(dst), *row, rounding(mode, saturate)) for row in rows])
        assert_same(got, (np.where(x.nan | x.infinite, ends, bits), flags), [codes, scales, zeros], mode)


@pytest.mark.parametrize("src", ["S8", "U8"])
@pytest.mark.parametrize("mode", MODES)
def test_dequantize(src, mode):
    codes, (scales, zeros) = sample(src, 400), affine_operands(src)
    exact = (oracle.integer_values(src, codes) - oracle.integer_values(src, zeros)) * decode("FP32", scales)
    rows = zip(codes.tolist(), scales.tolist(), zeros.tolist(), strict=True)
    got = run("DequantizeAffine", [(code_of(src), *row, engine.program().constant(mode)) for row in rows])
    expected = oracle.to_float("FP32", finite(exact.astype(float)), mode, False, quantizer=True)
    assert_same(got, expected, [codes, scales, zeros], mode)


@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize("types", [("FP32", "FP32"), ("BF16", "FP16"), ("E4M3", "E5M2"), ("HiF8", "E2M1")])
def test_a_step_of_accumulation_rounds_once(types, scaled):
    sums = sample("FP32", 2000)
    factors, arguments, signaling = [], [sums.tolist()], is_signaling("FP32", sums)
    for seed, name in enumerate(types, 1):
        codes, scales = sample(name, 2000, seed), sample("E8M0", 2000, seed + 2)
        with np.errstate(invalid="ignore"):
            factors.append(decode(name, codes) * (decode("E8M0", scales) if scaled else 1))
        arguments += [[code_of(name)] * 2000, codes.tolist(), *[scales.tolist()] * scaled]
        signaling |= is_signaling(name, codes)
    expected = oracle.to_float("FP32", oracle.compute("fma", [*factors, decode("FP32", sums)], signaling), "RNE", False)
    got = run("AccumulateScaledProduct" if scaled else "AccumulateProduct", zip(*arguments, strict=True))
    assert_same(got, expected, arguments, "accumulate")
