"""TCVT, TQUANT and TDEQUANT."""

import math
from fractions import Fraction

import numpy as np
import pytest

from tests.numeric import oracle
from tests.numeric.oracle_formats import INTEGERS, MODES, NV, NX, OF, TYPES, destinations, width
from tests.numeric.support import sample
from tests.tile.blocks import Source, attempt, by_flags, codes, control, execute


def tile_type(name):
    return f"{name}X2" if width(name) == 4 else name


@pytest.mark.parametrize("src", TYPES)
def test_every_pair_of_types_with_the_default_rounding(src):
    values = sample(src, 15)
    for dst in destinations(src):
        mode = "RTZ" if src not in INTEGERS and dst in INTEGERS else "RNE"
        bits, flags = oracle.convert(src, dst, values, mode, False)
        got = execute("TCVT", tile_type(src), values, **control(tile_type(dst)))
        assert got == ([bits.tolist()], np.bitwise_or.reduce(flags)), dst


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dst", ["E4M3", "S8", "E8M0"])
def test_every_rounding(dst, mode, saturate):
    values = np.concatenate(
        [codes([0.5, 1.5, 2.5, -0.5, -1.5, -2.5, 17, 19, -17, -19], np.float16), sample("FP16", 99)]
    )
    bits, flags = oracle.convert("FP16", dst, values, mode, saturate)
    for raised, places in by_flags(flags):
        got = execute("TCVT", "FP16", values[places], **control(dst, mode, saturate))
        assert got == ([bits[places].tolist()], raised)


def test_a_layout_changes_no_element():
    values = sample("U8", 3 * 32).reshape(3, 32)
    machine, _ = attempt("TCVT", "U8", Source("U8", values, "ND2NZ"), **control("U16", layout="NZ2DN"))
    assert (machine.tile("u#1").layout, machine.tile("u#1").to_bits().tolist()) == ("DN", values.tolist())


def test_pto_v0_copies_bits_and_extends_signs():
    assert execute("TCVT", "S8", [0x80, 1], **control("FP16"), profile="pto-v0") == ([[0xFF80, 1]], 0)
    assert execute("TCVT", "S4X2", [8, 1], **control("FP16"), profile="pto-v0") == ([[8, 1]], 0)
    assert execute("TCVT", "FP32", [0x3F801234], **control("U8"), profile="pto-v0") == ([[0x34]], 0)


ROUND = {
    None: round,
    "RNE": round,
    "RTZ": math.trunc,
    "RTM": math.floor,
    "RTP": math.ceil,
    "RNA": lambda x: math.trunc(x + Fraction(1 if x > 0 else -1, 2)),
    "RTO": lambda x: int(x) if x.denominator == 1 else math.floor(x) | 1,
    "RHB": lambda x: math.floor(x + Fraction(1, 2)),
}


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize("mode", ROUND)
@pytest.mark.parametrize(("dst", "zero_point"), [("S8", -3), ("U8", 200)])
def test_quantize(dst, zero_point, mode, saturate):
    values = np.array([*range(-9, 10), 1e-40, -1e-40, 777.7, -777.7, 3e38, 1 / 3], np.float32)
    rounded = [ROUND[mode](Fraction(float(x)) * Fraction(3, 4) + zero_point) for x in values]
    bits = [(int(np.clip(float(x), *INTEGERS[dst])) if saturate else x) % 256 for x in rounded]
    registers = [codes(0.75, np.float32), zero_point]
    got = execute("TQUANT", "FP32", codes(values, np.float32), registers=registers, **control(dst, mode, saturate))
    assert got == ([bits], NX)


@pytest.mark.parametrize(
    ("value", "bits", "flags"), [(np.nan, 0, NV), (np.inf, 0x7F, OF | NX), (-np.inf, 0x80, OF | NX), (257, 1, 0)]
)
def test_quantize_beyond_the_range_with_no_registers(value, bits, flags):
    assert execute("TQUANT", "FP32", codes([value], np.float32), **control("S8")) == ([[bits]], flags)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("scale", [0.1, 1e-44, 3e36])
@pytest.mark.parametrize(("src", "zero_point"), [("S8", -3), ("U8", 200)])
def test_dequantize(src, zero_point, scale, mode):
    values = np.array([zero_point % 256, *sample(src, 31)], np.uint64)
    exact = (oracle.integer_values(src, values) - zero_point).astype(np.float64) * float(np.float32(scale))
    bits, flags = oracle.to_float("FP32", oracle.values_of("FP64", exact.view(np.uint64)), mode, False, quantizer=True)
    got = execute("TDEQUANT", src, values, registers=[codes(scale, np.float32), zero_point], **control("FP32", mode))
    assert got == ([bits.tolist()], np.bitwise_or.reduce(flags))
