"""Each twin against its ASL body, both compiled."""

import itertools

import numpy as np
import pytest

from ptoref import numeric, paths
from ptoref.asl import Source, translate
from ptoref.numeric import formats, twins
from tests.numeric.oracle_formats import FLOATS, NX
from tests.numeric.support import assert_same, every_tuple, operands_for, padding, sample

TYPES = ["FP32", "TF32", "HF32", "FP16", "BF16", "E4M3", "E5M2"]
LENGTH = 8192
# The FP32 operands whose exponential is within 2^-49 of a tie, as test_exp_of_every_fp32_operand finds them.
EXP_CLOSE_CALLS = [
    *(0x33800000, 0x36FDFFC1, 0x377EFF81, 0x383A3EF1, 0x38E69CC1, 0x39C6BE5B, 0x39E5BB1D),
    *(0x3D1A274E, 0x3FE67199, 0x4001B249, 0x40315B33, 0x41CBF87B, 0x4288942B, 0xB3000000),
    *(0xBAE0E25C, 0xBBB70EE8, 0xBBF0EDF1, 0xBC2A461A, 0xC13D6631, 0xC16912CD),
]

CALLS = {
    "Convert": (1, "Convert(other, dtype, A[[i]], rounding)"),
    "FloatAdd": (2, "FloatAdd(dtype, A[[i]], B[[i]], rounding)"),
    "FloatSub": (2, "FloatSub(dtype, A[[i]], B[[i]], rounding)"),
    "FloatMul": (2, "FloatMul(dtype, A[[i]], B[[i]], rounding)"),
    "FloatDiv": (2, "FloatDiv(dtype, A[[i]], B[[i]], rounding)"),
    **{f"Float{f}": (1, f"Float{f}(dtype, A[[i]], rounding)") for f in ("Recip", "Sqrt", "Rsqrt", "Exp", "Log")},
    "FloatMulAdd": (3, "FloatMulAdd(dtype, A[[i]], B[[i]], C[[i]], rounding)"),
    "AccumulateProduct": (3, "AccumulateProduct(C[[i]], dtype, A[[i]], other, B[[i]])"),
    "AccumulateScaledProduct": (3, "AccumulateScaledProduct(C[[i]], dtype, A[[i]], D[[i]], other, B[[i]], E[[i]])"),
}
BUFFERS = "".join(f"var {name}: array[[{LENGTH}]] of bits(64);\n" for name in [*"ABCDE", "Results", "Raised"])
ARMS = "".join(f"when {at} => Results[[i]] = {call};\n" for at, (_, call) in enumerate(CALLS.values()))
DRIVER = f"""{BUFFERS}
func Run(which: integer, count: integer, dtype: DataType, other: DataType, saturate: boolean, before: bits(5))
begin
    pragma loop count;
    let rounding = Rounding {{mode = RNE, saturate = saturate}};
    for i = 0 to count - 1 do
        Flags = before;
        case which of {ARMS} end;
        Raised[[i]] = ZeroExtend{{64}}(Flags);
    end;
end;
"""


@pytest.fixture(scope="module")
def check():
    files = sorted((paths.ASL / "numeric").glob("*.asl"))
    program = translate([*map(Source.read, files), Source("driver", DRIVER)])
    instances = [program.instantiate(backend="numba", natives=natives) for natives in (twins.TWINS, {})]

    def run(asl, twin, operands, *arguments):
        for name, codes in zip("ABCDE", operands, strict=False):
            np.asarray(asl[name])[: len(codes)] = codes
        asl.function("Run")(list(CALLS).index(twin), len(operands[0]), *arguments)
        return [np.asarray(asl[name])[: len(operands[0])] for name in ("Results", "Raised")]

    def check(twin, operands, dtype, other=None):
        codes = formats.lookup(dtype).code, formats.lookup(other or dtype).code
        for start in range(0, len(operands[0]), LENGTH):
            chunk = [operand[start : start + LENGTH] for operand in operands]
            for saturate, flags_before in ((False, 0), (True, 0), (False, NX)):
                native, body = (run(asl, twin, chunk, *codes, saturate, flags_before) for asl in instances)
                assert_same(native, body, chunk, f"{twin}, {dtype}, {other}, saturate={saturate}")

    return check


counts = pytest.mark.parametrize("count", [100_000, pytest.param(3_000_000, marks=pytest.mark.slow)])


def test_every_twin_is_tested():
    """The twins of whole sums of products are tested in test_product_twin.py and test_sums.py."""
    assert set(twins.TWINS) - set(CALLS) == {
        f"Accumulate{run}" for run in ("FloatProducts", "IntegerProducts", "ScaledProducts", "ByRule")
    }


@counts
@pytest.mark.parametrize("src", [*TYPES, "E2M1"])
def test_convert(check, src, count):
    is_wide = formats.lookup(src).bits == 32
    operands = every_tuple("BF16" if is_wide else src, 1)
    if is_wide:  # Every high half, with the low halves at which some destination's rounding turns.
        low_halves = np.array(
            [0, 1, 0x800, 0x1000, 0x1800, 0x3FFF, 0x4000, 0x8000, 0xC000, 0xEFFF, 0xF000, 0xF7FF, 0xF800, 0xFFFF],
            np.uint64,
        )
        operands = [np.concatenate([np.add.outer(operands[0] << 16, low_halves).ravel(), sample(src, count)])]
        operands = [np.unique(operands[0] >> padding(src) << padding(src))]
    for dst in (*TYPES, "E2M1"):
        check("Convert", operands, dst, src)


@counts
@pytest.mark.parametrize("twin", [name for name in CALLS if name.startswith("Float")])
def test_arithmetic(check, twin, count):
    arity = CALLS[twin][0]
    for dtype in TYPES:
        few = formats.lookup(dtype).bits * arity <= (24 if count > 100_000 else 16)
        check(twin, every_tuple(dtype, arity) if few else operands_for(dtype, arity, count), dtype)


@pytest.mark.slow
def test_rsqrt_of_every_significand(check):
    check("FloatRsqrt", [np.arange(1 << 24, dtype=np.uint64) + np.uint64(127 << 23)], "FP32")


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["TF32", "HF32"])
def test_exp_of_every_padded_operand(check, dtype):
    check("FloatExp", [np.arange(0, 1 << 32, 1 << padding(dtype), dtype=np.uint64)], dtype)


@pytest.mark.slow
def test_exp_of_every_fp32_operand(check):
    """NumPy's exp in FP64 is the oracle, except where it comes close to a tie. There the ASL is the oracle.

    Outside these binades the result is 1, 0 or infinity by a wide margin.
    """
    close_calls = []
    for sign, exponent, part in itertools.product((0, 1), range(127 - 27, 127 + 7), range(64)):
        operands = np.arange(1 << 17, dtype=np.uint32) + np.uint32(sign << 31 | exponent << 23 | part << 17)
        exact = np.exp(operands.view(np.float32), dtype=np.float64)
        with np.errstate(over="ignore", under="ignore"):
            low, high = ((exact * (1 + each)).astype(np.float32).view(np.uint32) for each in (-(2.0**-49), 2.0**-49))
        assert not ((numeric.exp(operands, "FP32", backend="numba")[0] != low) & (low == high)).any()
        close_calls += operands[low != high].tolist()
    assert set(close_calls) <= set(EXP_CLOSE_CALLS), " ".join(f"{each:08x}" for each in close_calls)


def test_exp_where_it_is_closest_to_a_tie_or_an_edge(check):
    edges = np.log([2.0**-150, 2.0**-149, 2.0**-126, 2.0**128]).astype(np.float32).view(np.uint32)
    near_edges = np.add.outer(edges.astype(np.int64), np.arange(-4, 5)).ravel()
    check("FloatExp", [np.array([*EXP_CLOSE_CALLS, *near_edges], np.uint64)], "FP32")


@pytest.mark.parametrize("twin", [name for name, (arity, _) in CALLS.items() if arity > 1])
@pytest.mark.parametrize("dtype", TYPES)
def test_every_mixture_of_special_values(check, twin, dtype):
    if twin.startswith("Accumulate"):
        dtype = "FP32"
    top, place = 1 << formats.lookup(dtype).bits - 1 - padding(dtype), FLOATS[dtype].mantissa
    last_binade = top - (1 << place)
    magnitudes = [0, 1, (1 << place) - 1, 1 << place, top // 2, last_binade - 1, last_binade, last_binade + 1, top - 1]
    codes = np.array([(sign | magnitude) << padding(dtype) for sign in (0, top) for magnitude in magnitudes], np.uint64)
    scales = [np.array([0, 127, 254, 255], np.uint64)] * 2 * ("Scaled" in twin)
    check(twin, [grid.ravel() for grid in np.meshgrid(*[codes] * CALLS[twin][0], *scales)], dtype)


@counts
@pytest.mark.parametrize("twin", ["AccumulateProduct", "AccumulateScaledProduct"])
def test_accumulation(check, twin, count):
    scales = operands_for("E8M0", 2, count)
    check(twin, [*operands_for("FP32", 3, count), *scales], "FP32")
    check(
        twin,
        [sample("FP16", 1000), sample("E4M3", 1000), sample("FP32", 1000), *(x[:1000] for x in scales)],
        "FP16",
        "E4M3",
    )


@pytest.mark.parametrize("twin", ["FloatMulAdd", "AccumulateProduct"])
def test_sums_at_the_edges_of_the_range(check, twin):
    """Products of about a quarter, a half and a whole last place, beside the least normal and the largest value."""
    steps = np.arange(-3, 4)
    for exponents, edge in (((-76, -75, -74), 0x00800000), ((51, 52), 0x7F7FFFFC)):
        factors = np.add.outer([exponent + 127 << 23 for exponent in exponents], steps).ravel()
        grids = np.meshgrid(factors, np.concatenate([factors, factors | 1 << 31]), edge + steps)
        check(twin, [grid.ravel().astype(np.uint64) for grid in grids], "FP32")
