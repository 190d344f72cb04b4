"""A quantised build beside an exact one. The expected errors come from NumPy and ml_dtypes."""

import json

import numpy as np
import pytest
from ml_dtypes import bfloat16

from ptoref.compare.values import Elements, Tolerance, distance
from ptoref.kernel import Kernel
from ptoref.numeric import formats, from_numpy
from tests.cli.user import ptoref, refusal

X = np.random.default_rng(0).uniform(1, 9, (4, 8)).astype(np.float32)
ERRORS = abs(X.astype(bfloat16).astype(float) - X)


@pytest.fixture
def builds():
    for name, dtype, rows in ("exact", "FP32", 4), ("quantised", "BF16", 4), ("short", "BF16", 2):
        k = Kernel()
        k.output(k.array(X, "x")[:rows].astype(dtype), "z")
        k.save(f"{name}.elf")


def compare(options, status, b="quantised"):
    return json.loads(ptoref(f"compare exact.elf {b}.elf --json {options}", status).stdout)


def test_types_and_shapes_come_from_the_stores(builds):
    report = compare("--by-value", 1)
    z, place = report["values"]["z"], list(map(int, np.unravel_index(ERRORS.argmax(), X.shape)))
    assert (z["types"], z["shape"], z["beyond"], z["worst"]["place"]) == (["FP32", "BF16"], [4, 8], 32, place)
    assert z["largest"] == {"absolute": ERRORS.max(), "relative": (ERRORS / X).max(), "ulps": 0}
    assert report["difference"]["place"] == f"z{place}"
    assert "values" not in compare("", 1)


def test_each_tolerance_at_its_edge(builds):
    for option, edge in ("--atol", ERRORS.max()), ("--rtol", (ERRORS / X).max()):
        assert compare(f"{option} {edge * 1.000001}", 0)["verdict"] == "same"
        assert compare(f"{option} {edge * 0.999999}", 1)["values"]["z"]["beyond"] == 1
    compare("--ulps 0", 0)


def test_stated_types_and_shapes(builds):
    assert compare("--type z=FP32,bf16 --shape z=2x2x8 --ulps 0", 0)["values"]["z"]["shape"] == [2, 2, 8]
    compare("--type z=FP32,FP16 --rtol 0.01", 1)
    assert compare("--result z:16 --ulps 0", 0)["values"]["z"]["shape"] == [4]
    assert compare("--rtol 1", 1, "short")["difference"]["b"] == "16 elements of BF16"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--type y=FP32", "no result in memory has that name"),
        ("--type z=FP31", "the types are"),
        ("--shape z=4x9", "36 elements"),
        ("--shape z=4x4", "only 16 elements"),
        ("--shape z=4x", "positive sizes"),
        ("--rtol nan", "must be numbers"),
        ("--atol inf", "range"),
        ("--result a0 --rtol 1", "no result has a known type"),
    ],
)
def test_refusals(builds, options, cause):
    assert cause in refusal(f"compare exact.elf quantised.elf {options}")


@pytest.mark.parametrize(
    ("a", "b", "tolerance", "beyond", "ulps"),
    [
        (np.float32([np.nan, -0.0, np.inf]), np.float16([-np.nan, 0, np.inf]), Tolerance(), 0, 0),
        (
            np.float32([np.nan, 1, np.inf, 1e6]),
            np.float16([1, np.nan, 6e4, np.inf]),
            Tolerance(1e30, 1e30, 9999),
            4,
            None,
        ),
        (np.float32([1e6]), np.float16([65504]), Tolerance(ulps=9), 1, None),
        (np.float32([1, -(2**-24)]), np.float16([1 + 2**-9, 2**-23]), Tolerance(ulps=2), 1, 3),
        (np.int64([2**60, 5]), np.int64([2**60 + 1, 5]), Tolerance(), 1, 1),
        (np.int64([2**60 + 1]), np.float64([2**60]), Tolerance(), 1, 0),
        (np.int32([261, -7]), np.int8([5, -7]), Tolerance(ulps=1), 1, None),
        (np.float32([2.4, 0]), np.int8([2, 1]), Tolerance(rtol=0.2), 1, 1),
    ],
)
def test_special_values_and_far_types(a, b, tolerance, beyond, ulps):
    sides = (Elements(formats.lookup(name), bits) for bits, name in map(from_numpy, (a, b)))
    found = distance(*sides, a.shape, tolerance)
    assert (found.beyond, found.largest.ulps) == (beyond, ulps)
