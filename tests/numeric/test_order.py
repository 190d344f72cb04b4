"""Comparisons, minima and maxima, against Python's operators."""

import operator

import numpy as np
import pytest

from ptoref import numeric
from tests.numeric.oracle import integer_values
from tests.numeric.oracle_formats import FLOATS, INTEGERS, NV, NX, OF, TYPES, decode, is_signaling, width
from tests.numeric.support import assert_same, every_tuple, operands_for


def pairs(name, backend):
    if width(name) <= 8 and backend == "numba":
        return every_tuple(name, 2)
    a, b = operands_for(name, 2, 2000 if backend == "numba" else 50)
    opposite = a ^ 1 << width(name) - 1
    return np.concatenate([a, a, a]), np.concatenate([b, a, opposite])


def values(name, codes):
    return integer_values(name, codes) if name in INTEGERS else decode(name, codes)


@pytest.mark.parametrize("backend", ["python", "numba"])
@pytest.mark.parametrize("name", TYPES)
def test_compare(name, backend):
    a, b = pairs(name, backend)
    x, y = values(name, a), values(name, b)
    flags = np.where(is_signaling(name, a) | is_signaling(name, b), NV, 0)
    for comparison in ("EQ", "NE", "LT", "LE", "GT", "GE"):
        got = numeric.compare(a, b, dtype=name, comparison=comparison, backend=backend)
        assert got[0].dtype == bool
        assert_same(got, (getattr(operator, comparison.lower())(x, y), flags), [a, b], comparison)


@pytest.mark.parametrize("backend", ["python", "numba"])
@pytest.mark.parametrize("name", [*FLOATS, *INTEGERS])
def test_minimum_and_maximum(name, backend):
    a, b = pairs(name, backend)
    x, y = values(name, a), values(name, b)
    flags = np.where(is_signaling(name, a) | is_signaling(name, b), NV, 0)
    a_is_less = (x < y) | ((x == y) & np.signbit(x.astype(float)))
    nan = np.uint64(FLOATS[name].nan or 0 if name in FLOATS else 0)
    for function, a_wins in ((numeric.minimum, a_is_less), (numeric.maximum, ~a_is_less)):
        expected = np.select([(x != x) & (y != y), x != x, y != y, a_wins], [nan, b, a, a], b)
        assert_same(function(a, b, dtype=name, backend=backend), (expected, flags), [a, b], function.__name__)


def test_saturation_clamps_an_infinite_extremum():
    assert numeric.maximum(0x7C00, 0x3C00, dtype="FP16", saturate=True) == (0x7BFF, OF | NX)
