"""Every floating-point form under the hardware profile, in bits and flags, against MPFR and NumPy."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from tests.numeric import oracle
from tests.numeric.oracle_formats import FLOATS, NV, NX, decode, encode, is_signaling, width
from tests.numeric.support import operands_for, sample
from tests.scalar.support import ONES, outcomes

SOURCES = [("fd", "FP64"), ("fs", "FP32")]
FRM = {"RNE": 0, "RTM": 1, "RTP": 2, "RTZ": 3}
FLOAT_CODES = ["FP64", "FP32", "TF32", "HF32", "FP16", "BF16", "HiF8", "E4M3", "E5M2", "E3M2", "E2M3", "E2M1", "E1M2"]
FLOAT_CODES += ["E8M0", "HiF4"]
INTEGER_NAMES = {0: "ud", 1: "uw", 2: "uh", 3: "ub", 8: "sd", 9: "sw", 10: "sh", 11: "sb"}

each_source = pytest.mark.parametrize(("suffix", "name"), SOURCES)


def sign_bit(name):
    return np.uint64(1 << width(name) - 1)


def specials(name):
    magnitudes = np.array([0, 1, 2.5, np.inf])
    codes = encode(name, np.zeros(4, bool), magnitudes).tolist()
    return [*codes, *(code | int(sign_bit(name)) for code in codes), FLOATS[name].nan | 5, codes[-1] + 1]


def operands(name, arity, count=60):
    """Random codes, and then tuples of zeros, infinities and NaNs."""
    fixed = np.array(list(itertools.product(specials(name), repeat=arity)), np.uint64)[:: 7 if arity == 3 else 1]
    return [np.concatenate(pair) for pair in zip(operands_for(name, arity, count), fixed.T, strict=True)]


def execute(text, name, columns, frm=0):
    """The result and the flags for each row of operands. A 32-bit operand gets rubbish in its upper half."""
    rubbish = np.uint64(0xA5A5A5A5 << 32 if width(name) == 32 else 0)
    rows = zip(*(column | rubbish for column in columns), strict=True)
    return list(outcomes(f"BSTART.SYS\n ssrset s0, CORE_STATE\n BSTART.FP\n {text}", rows, gpr={"s0": frm << 37}))


def pairs(codes, flags):
    return list(zip(codes.tolist(), flags.tolist(), strict=True))


@each_source
@pytest.mark.parametrize("operation", ["add", "sub", "mul", "div", "sqrt", "recip", "exp"])
def test_arithmetic(operation, suffix, name):
    columns = operands(name, oracle.OPERATIONS[operation][0])
    exact = oracle.exact_result(operation, name, columns)
    text = f"f{operation}.{suffix} {', '.join(['a0', 'a1'][: len(columns)])}, ->a3"
    for mode, frm in [*FRM.items(), ("RNE", 6)]:
        assert execute(text, name, columns, frm) == pairs(*oracle.to_float(name, exact, mode, False)), mode


@each_source
@pytest.mark.parametrize("form", ["madd", "msub", "nmadd", "nmsub"])
def test_fused_forms_round_once_after_any_negation(form, suffix, name):
    a, b, c = operands(name, 3)
    exact = oracle.exact_result("fma", name, [a, b, c ^ sign_bit(name) if "sub" in form else c])
    for mode, frm in FRM.items():
        negative = exact.negative | (exact.cancelled & (mode == "RTM"))
        result = exact._replace(negative=negative ^ form.startswith("n"), cancelled=np.zeros(len(a), bool))
        got = execute(f"f{form}.{suffix} a0, a1, a2, ->a3", name, [a, b, c], frm)
        assert got == pairs(*oracle.to_float(name, result, mode, False)), mode


@each_source
@pytest.mark.parametrize("form", ["eq", "ne", "lt", "ge", "eqs", "nes", "lts", "ges"])
def test_comparisons(form, suffix, name):
    a, b = operands(name, 2)
    unordered = np.isnan(decode(name, a)) | np.isnan(decode(name, b))
    holds = getattr(operator, form[:2])(decode(name, a), decode(name, b)) & ~unordered
    invalid = unordered if len(form) == 3 else is_signaling(name, a) | is_signaling(name, b)
    assert execute(f"f{form}.{suffix} a0, a1, ->a3", name, [a, b]) == pairs(holds, invalid * NV)


@each_source
@pytest.mark.parametrize("choose", [min, max])
def test_minimum_and_maximum(choose, suffix, name):
    def expected(*codes):
        values = decode(name, codes)
        numbers = [(x, math.copysign(1, x), code) for x, code in zip(values, codes, strict=True) if not math.isnan(x)]
        return choose(numbers)[2] if numbers else FLOATS[name].nan, NV * is_signaling(name, codes).any()

    a, b = operands(name, 2)
    assert execute(f"f{choose.__name__}.{suffix} a0, a1, ->a3", name, [a, b]) == list(map(expected, a, b))


@each_source
def test_the_absolute_value_keeps_a_payload_and_raises_nothing(suffix, name):
    [codes] = operands(name, 1)
    assert execute(f"fabs.{suffix} a0, ->a3", name, [codes]) == [(code, 0) for code in codes & ~sign_bit(name)]


@pytest.mark.parametrize(
    ("prefix", "name"),
    [
        ("fcvt.fd", "FP64"),
        ("fcvt.fs", "FP32"),
        ("scvtf.sd", "S64"),
        ("scvtf.sw", "S32"),
        ("ucvtf.ud", "U64"),
        ("ucvtf.uw", "U32"),
    ],
)
def test_conversions_to_floats(prefix, name):
    codes = operands(name, 1, 30)[0] if name in FLOATS else sample(name, 30)
    for code, target in enumerate(FLOAT_CODES):
        if target == "E8M0" and name != "FP32":
            continue
        text = f"{prefix}2{['fd', 'fs'][code] if code < 2 else f'dt{code}'} a0, ->a3"
        for mode, frm in FRM.items():
            assert execute(text, name, [codes], frm) == pairs(*oracle.convert(name, target, codes, mode, False)), text


def test_wide_sources_convert_to_a_scale_too():
    assert list(outcomes("ucvtf.ud2dt13 a0, ->a3", [[2**40], [3], [0]])) == [(167, 0), (129, NX), (0xFF, NV)]


@each_source
@pytest.mark.parametrize("letter", "amnpz")
def test_conversions_to_integers(letter, suffix, name):
    def away(x):
        return int(math.copysign(1, x)) * math.floor(abs(Fraction(x)) + Fraction(1, 2))

    whole = {"a": away, "m": math.floor, "n": round, "p": math.ceil, "z": math.trunc}[letter]
    edges = np.array([2.0**bits + step for bits in (0, 1, 2, 3, 4, 7, 8, 15, 31, 32, 63, 64) for step in (-0.5, 0)])
    edges = encode(name, np.zeros(len(edges), bool), edges.astype(f"f{width(name) // 8}").astype(float))
    codes = np.concatenate([operands(name, 1, 20)[0], edges, edges | sign_bit(name)])
    for code, bits in enumerate([64, 32, 16, 8, 4, 2, 1, 1, 64, 32, 16, 8, 4, 2, 1]):
        low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if code >= 8 else (0, 2**bits - 1)
        expected = [
            (whole(x) & ONES, NX * (whole(x) != x))
            if math.isfinite(x) and low <= whole(x) <= high
            else ((low or high) & ONES, NV)
            for x in decode(name, codes).tolist()
        ]
        text = f"fcvt{letter}.{suffix}2{INTEGER_NAMES.get(code, f'dt{code}')} a0, ->a3"
        assert execute(text, name, [codes], frm=2) == expected, text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fadd.fs a0, a0, ->a3", (0x7F000000, 0)),
        ("fdiv.fs a0, a1, ->a3", (0xFFFFFFFF, 2)),
        ("frecip.fs a0, ->a3", (ONES // 0x3F800000 % 2**32, 0)),
        ("fcvt.fd2dt2 a2, ->a3", (2**19 - 1, 0)),
        ("fcvt.fd2dt9 a2, ->a3", (2**6 - 1, 0)),
        ("fcvt.fd2dt14 a2, ->a3", (2**9 - 1, 0)),
    ],
)
def test_pto_v0_computes_on_bits(text, expected):
    assert list(outcomes(text, [[0x3F800000, 0x80000000, ONES]], profile="pto-v0")) == [expected]
