"""Correct rounding of exp and log rests on the errors that elementary.asl allows its estimates."""

import gmpy2
import numpy as np
import pytest

from ptoref import paths
from ptoref.asl import Source, translate
from tests.numeric.oracle_formats import decode
from tests.numeric.support import sample

DRIVER = """
func Exp(x: bits(64)) => Number begin return EstimateExp{64}(Unpack(FP32, x), Log2OfE[191:128]); end;
func Log(x: bits(64)) => Number begin return EstimateLog{64}(Unpack(FP32, x), LogOfTwo[191:128]); end;
"""


@pytest.fixture(scope="module")
def asl():
    files = sorted((paths.ASL / "numeric").glob("*.asl"))
    return translate([*map(Source.read, files), Source("driver", DRIVER)]).instantiate()


def errors(asl, name, wanted):
    """Each estimate's distance from the truth, and its binade."""
    codes = sample("FP32", 20_000)
    with gmpy2.context(precision=200):
        for code, x in zip(codes.tolist(), decode("FP32", codes).tolist(), strict=True):
            if wanted(x):
                estimate = asl.function(name)(code)
                value = estimate.significand * gmpy2.exp2(estimate.exponent)
                yield abs(value - abs(getattr(gmpy2, name.lower())(x))), estimate.exponent + 63


def test_the_short_exp_is_within_its_bound(asl):
    found = errors(asl, "Exp", lambda x: 2.0**-60 <= abs(x) < 1024)
    assert max(gmpy2.log2(error) - binade for error, binade in found) < -51


def test_the_short_log_is_within_its_bound(asl):
    found = errors(asl, "Log", lambda x: 0 < x < np.inf and x != 1)
    assert max(gmpy2.log2(error) - max(binade, 0) for error, binade in found) < -55


def test_the_constants(asl):
    with gmpy2.context(precision=300):
        assert asl["LogOfTwo"] == gmpy2.floor(gmpy2.log(2) * 2**192)
        assert asl["Log2OfE"] == gmpy2.floor(2**191 / gmpy2.log(2))
    assert asl["RootOfTwo"] == gmpy2.isqrt(2**127)
