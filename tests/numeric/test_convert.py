"""Conversions between all the types, against the oracle and ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ptoref import numeric
from tests.numeric.oracle_formats import FLOATS, NX, TYPES, decode, destinations, every_code, width
from tests.numeric.support import check_conversions, codes_of, sample

WIDE = [name for name in TYPES if width(name) > 16]


@pytest.mark.parametrize("src", [name for name in TYPES if width(name) <= 8])
def test_every_conversion_from_8_bits_or_fewer(src):
    check_conversions(src, every_code(src), "numba")


@pytest.mark.slow
@pytest.mark.parametrize("src", [name for name in TYPES if width(name) == 16])
def test_every_conversion_from_16_bits(src):
    check_conversions(src, every_code(src), "numba")


@pytest.mark.parametrize("count", [150, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("src", [name for name in TYPES if width(name) >= 16])
def test_sampled_conversions(src, count):
    check_conversions(src, sample(src, count), "numba")


@pytest.mark.parametrize("src", TYPES)
def test_conversions_in_python(src):
    check_conversions(src, sample(src, 8, seed=1), "python")


@settings(max_examples=100)
@given(st.sampled_from(WIDE), st.data())
def test_any_wide_value_converts(src, data):
    codes = data.draw(st.lists(codes_of(src), min_size=1, max_size=8))
    check_conversions(src, codes, "python", [data.draw(st.sampled_from(destinations(src)))])


@pytest.mark.parametrize("dst", [name for name in FLOATS if width(name) <= 8])
@pytest.mark.parametrize("src", ["FP32", "FP64"])
def test_wide_floats_round_once_to_8_bits(src, dst):
    """Each value and each tie of the destination, and the source's nearest values on either side."""
    values = np.unique(decode(dst, every_code(dst)))
    values = values[np.isfinite(values)]
    beyond = values[-1] + (values[-1] - values[-2]) * np.array([0.5, 1, 2])
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2, beyond, -beyond]).astype(FLOATS[src].carrier)
    around = np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)])
    check_conversions(src, around.view(f"u{around.itemsize}"), "numba", [dst])


@pytest.mark.parametrize(
    ("src", "x", "dst", "expected"),
    [
        # Each lies just above a tie, which a first rounding to a wider format would land on.
        pytest.param("FP32", 0x3F880001, "E4M3", 0x39, id="FP32 to E4M3, not by way of FP16"),
        pytest.param("FP32", 0x3F900001, "E5M2", 0x3D, id="FP32 to E5M2, not by way of FP16"),
        pytest.param("FP64", 0x3FF1000000000001, "E4M3", 0x39, id="FP64 to E4M3, not by way of FP32"),
        pytest.param("FP64", 0x3FF1000000000001, "HiF8", 0x09, id="FP64 to HiF8, not by way of FP32"),
        pytest.param("S64", 2**62 + 2**54 + 1, "BF16", 0x5E81, id="S64 to BF16, not by way of FP64"),
        pytest.param("U64", 2**63 + 2**55 + 1, "BF16", 0x5F01, id="U64 to BF16, not by way of FP64"),
    ],
)
def test_no_double_rounding(src, x, dst, expected):
    assert numeric.convert(x, src=src, dst=dst) == (expected, NX)


@pytest.mark.parametrize("dst", ["FP64", "FP16", "BF16", "E4M3", "E5M2", "E3M2", "E2M3", "E2M1"])
def test_ml_dtypes_differs_only_in_its_nans(dst):
    codes = sample("FP32", 100_000)
    with np.errstate(all="ignore"):
        theirs = codes.astype(np.uint32).view(np.float32).astype(FLOATS[dst].carrier)
    nan = np.isnan(decode("FP32", codes)) | np.isnan(theirs.astype(np.float64))
    expected = np.where(nan, FLOATS[dst].nan or 0, theirs.view(f"u{theirs.itemsize}"))
    assert np.array_equal(numeric.convert(codes, src="FP32", dst=dst)[0], expected)


def test_e8m0_switches_at_the_root_of_two_where_ml_dtypes_does_not():
    below, above = 0x3FB504F3, 0x3FB504F4
    assert numeric.convert(below, src="FP32", dst="E8M0") == (127, NX)
    assert numeric.convert(above, src="FP32", dst="E8M0") == (128, NX)
    assert np.array(above, np.uint32).view(np.float32).astype(ml_dtypes.float8_e8m0fnu) == 1
