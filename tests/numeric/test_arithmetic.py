"""The arithmetic of ptoref.numeric, in bits and flags, against the oracle and the host's own floats."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ptoref import numeric
from tests.numeric import oracle
from tests.numeric.oracle import OPERATIONS
from tests.numeric.oracle_formats import FLOATS, NV, NX, decode, width
from tests.numeric.support import check_operation, codes_of, every_tuple, operands_for, sample


@pytest.mark.parametrize("count", [250, pytest.param(20_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_sampled_operands(operation, count):
    for name in FLOATS:
        check_operation(operation, name, operands_for(name, OPERATIONS[operation][0], count), "numba")


@pytest.mark.parametrize("operation", OPERATIONS)
def test_sampled_operands_in_python(operation):
    for name in FLOATS:
        check_operation(operation, name, operands_for(name, OPERATIONS[operation][0], 12, seed=1), "python")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("operation", "name"),
    [(operation, name) for operation, (arity, _) in OPERATIONS.items() for name in FLOATS if arity * width(name) <= 18],
)
def test_every_operand(operation, name):
    check_operation(operation, name, every_tuple(name, OPERATIONS[operation][0]), "numba")


@settings(max_examples=200)
@given(st.sampled_from(list(OPERATIONS)), st.sampled_from([name for name in FLOATS if width(name) > 8]), st.data())
def test_any_wide_operands(operation, name, data):
    operands = [[data.draw(codes_of(name))] for _ in range(OPERATIONS[operation][0])]
    check_operation(operation, name, operands, "python")


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("name", ["FP64", "FP32", "FP16", "BF16"])
def test_special_operands_in_every_position(operation, name):
    form = FLOATS[name]
    infinity = form.nan - (1 << form.mantissa - 1)
    one = infinity >> form.mantissa + 1 << form.mantissa
    positive = np.array([0, 1, one, infinity - 1, infinity, infinity + 1, form.nan], np.uint64)
    codes = np.concatenate([positive, positive[:5] | 1 << form.bits - 1])
    check_operation(operation, name, [x.ravel() for x in np.meshgrid(*[codes] * OPERATIONS[operation][0])], "numba")


@pytest.mark.parametrize("name", ["FP64", "FP32", "FP16", "BF16"])
def test_fma_keeps_the_bits_that_cancellation_uncovers(name):
    a, b = operands_for(name, 2, 300)
    product, _ = oracle.to_float(name, oracle.exact_result("mul", name, [a, b]), "RNE", False)
    check_operation("fma", name, [a, b, product ^ 1 << width(name) - 1], "numba")


@pytest.mark.parametrize("backend", ["python", "numba"])
@pytest.mark.parametrize(
    ("dtype", "a", "b", "c", "expected"),
    [
        # The product is a tie, and the addend too small for FP32 or even FP64 to keep.
        pytest.param("FP16", 0x5E00, 0x3C03, 0x0001, 0x5E05, id="FP16, not by way of FP32"),
        pytest.param("BF16", 0x3FC0, 0x3F83, 0x0001, 0x3FC5, id="BF16, not by way of FP64"),
        pytest.param("FP32", 0x3FC00000, 0x3F800003, 0x00000001, 0x3FC00005, id="FP32, not by way of FP64"),
    ],
)
def test_fma_has_no_double_rounding(dtype, a, b, c, expected, backend):
    assert numeric.fma(a, b, c, dtype=dtype, backend=backend) == (expected, NX)


@pytest.mark.parametrize("name", ["FP64", "FP32"])
@pytest.mark.parametrize(
    ("operation", "host"),
    [
        ("add", operator.add),
        ("sub", operator.sub),
        ("mul", operator.mul),
        ("div", operator.truediv),
        ("remainder", operator.mod),
        ("sqrt", np.sqrt),
    ],
)
def test_the_host_agrees(operation, host, name):
    operands = [x.astype(f"u{width(name) // 8}") for x in operands_for(name, OPERATIONS[operation][0], 50_000)]
    with np.errstate(all="ignore"):
        result = host(*(x.view(FLOATS[name].carrier) for x in operands))
    expected = np.where(np.isnan(result), FLOATS[name].nan, result.view(operands[0].dtype))
    assert np.array_equal(getattr(numeric, operation)(*operands, dtype=name, backend="numba")[0], expected)


@pytest.mark.parametrize("name", ["FP64", "FP32"])
def test_exp_near_zero_and_log_near_one(name):
    """The series' first terms fall on or beside a rounding boundary here, so the later ones decide."""
    carrier, steps = FLOATS[name].carrier, np.arange(-8, 9)
    powers = np.ldexp(1.0, np.arange(-70, -10)).astype(carrier).view(f"i{width(name) // 8}")
    small = (powers[:, None] + steps[6:11]).ravel().astype(np.uint64)
    check_operation("exp", name, [np.concatenate([small, small | 1 << width(name) - 1])], "numba")
    one = np.array(1, carrier).view(powers.dtype)
    check_operation("log", name, [(one + (steps[:, None] << np.arange(20))).ravel()], "numba")


@pytest.mark.parametrize(("name", "limits"), [("FP64", (-750, 712)), ("FP32", (-106, 90))])
def test_exp_over_its_whole_range(name, limits):
    values = np.random.default_rng(0).uniform(*limits, 1000).astype(FLOATS[name].carrier)
    check_operation("exp", name, [values.view(f"u{values.itemsize}")], "numba")


@pytest.mark.slow
@pytest.mark.parametrize("operation", ["exp", "log"])
def test_fp32_exp_and_log_lie_where_fp64_says(operation):
    """Millions of operands, against the host's FP64 wherever that is far enough from a tie to be trusted."""
    codes = np.concatenate([np.arange(0, 1 << 32, 1021, dtype=np.uint64), sample("FP32", 500_000)])
    with np.errstate(all="ignore"):
        result = getattr(np, operation)(decode("FP32", codes))
        low, high = ((result * (1 + error)).astype(np.float32) for error in (-(2**-48), 2**-48))
    sure = low == high
    assert np.array_equal(getattr(numeric, operation)(codes[sure], dtype="FP32")[0], low[sure].view(np.uint32))


def test_zero_times_infinity_is_invalid_beside_a_quiet_nan():
    zero, infinity, nan = 0x0000, 0x7C00, 0x7E00
    assert numeric.fma(zero, infinity, nan, dtype="FP16") == (nan, NV)
    assert numeric.fma(infinity, nan, infinity | 0x8000, dtype="FP16") == (nan, 0)
