"""The twins of operations on single elements. Each gives None for a case that it leaves to the ASL.

They take the types of `formats.py`, under RNE. FP64 holds each such value exactly, and each product of two. Rounding
twice does no harm here: a sum, quotient or root that is first rounded to 2p + 2 bits or more still rounds correctly to
p bits.
"""

import math
from typing import Any

import numpy as np

from ptoref.asl.numba.int32 import choose, fused, i32, i64, single, single_bits
from ptoref.asl.numba.intrinsics import native
from ptoref.numeric.natives.constants import DZ, E2M1X2, FP32, HF32, NAN_SCALE, NV, NX, OF, RNE, UNIT_SCALE
from ptoref.numeric.natives.formats import (
    NAN,
    ONE,
    has_arithmetic,
    is_convertible,
    is_signaling,
    narrow,
    narrow_double,
    widen,
    widen_quietly,
)

_LIBRARY_ERROR = 1 << 10  # In last places of FP64. C libraries keep log within one or two.

_LOG2_E, _LOG_2, _REST_OF_LOG_2 = math.log2(math.e), math.log(2), 2.3190468138462996e-17
_TO_INTEGER = 1.5 * 2.0**52  # Adding this rounds a number to an integer, which the sum's low bits then hold.
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, -1, -1))


@native
def _takes(dtype: int, rounding: Any) -> Any:
    return (has_arithmetic(dtype) != 0) & (rounding.mode == RNE) & ((dtype != FP32) | (not rounding.saturate))


@native
def double_bits(value: float) -> Any:
    return np.float64(value).view(np.int64)


@native
def double_of(bits: Any) -> Any:
    return np.int64(bits).view(np.float64)


@native
def _value(bits: int) -> Any:
    return np.float64(single(bits))


@native
def _is_invalid(result_is_nan: bool, x: int, y: int) -> Any:
    made_nan = result_is_nan & (single(x) == single(x)) & (single(y) == single(y))
    return made_nan | is_signaling(x) | is_signaling(y)


@native
def _deliver(dtype: int, result: float, x: int, y: int, is_pole: bool, saturate: bool, flags: Any) -> Any:
    """Rounds the result of an operation on x and y."""
    code, raised = narrow_double(dtype, result, saturate)
    flags[0] |= i64(choose(is_pole, DZ, raised) | choose(_is_invalid(math.isnan(result), x, y), NV, 0))
    return i64(code)


@native
def _differ(x: Any, y: Any) -> Any:
    """A NaN differs from nothing."""
    return (x < y) | (x > y)


@native
def _sum(dtype: int, x: int, y: int, saturate: bool, flags: Any) -> Any:
    total = single(x) + single(y)
    # Subtracting the greater operand from the sum is exact, so it gives back the other only if the sum was exact.
    inexact = _differ(total - single(x), single(y)) | _differ(total - single(y), single(x))
    code, raised = choose(math.isnan(total), NAN, single_bits(total)), i32(0)
    if dtype == HF32:  # The one type for which FP32 has too few bits.
        code, raised = narrow_double(dtype, _value(x) + _value(y), saturate)
    elif dtype != FP32:
        code, raised = narrow(dtype, code, saturate)
    rounded = choose(inexact, choose(math.isinf(total), OF | NX, NX), 0)
    flags[0] |= i64(raised | rounded | choose(_is_invalid(math.isnan(total), x, y), NV, 0))
    return i64(code)


@native
def _quotient(dtype: int, x: int, y: int, saturate: bool, flags: Any) -> Any:
    is_pole = (single(y) == 0) & (single(x) != 0) & math.isfinite(single(x))
    return _deliver(dtype, _value(x) / _value(y), x, y, is_pole, saturate, flags)


@native
def _odd_sum(x: float, y: float) -> Any:
    """x + y rounded to odd, which keeps all that a second, narrower rounding needs. Knuth's TwoSum finds the error."""
    total = x + y
    y_part = total - x
    error = (x - (total - y_part)) + (y - y_part)
    inexact = np.int64(abs(error) > 0)
    rounded_outward = (double_bits(error) ^ double_bits(total)) >> 63 & inexact
    return double_of(double_bits(total) - rounded_outward | inexact)


@native
def _fuse(dtype: int, x: int, y: int, scale: float, z: int, saturate: bool, flags: Any) -> Any:
    """x * y * scale + z, where the scale is a power of two or a quiet NaN."""
    product = _value(x) * scale * _value(y)
    total = _odd_sum(product, _value(z))
    code, raised = narrow_double(dtype, total, saturate)
    made_nan = (math.isnan(product) | math.isnan(total) & (single(z) == single(z))) & (scale == scale)
    flags[0] |= i64(raised | choose(_is_invalid(made_nan, x, y) | is_signaling(z), NV, 0))
    return i64(code)


@native
def _round_estimate(dtype: int, estimate: float, saturate: bool, flags: Any) -> Any:
    """Rounds the C library's result, unless it is so close to a 25-bit number that its error could change the rounding.

    That also declines every result that is exact or not finite.
    """
    if double_bits(estimate) + _LIBRARY_ERROR & (1 << 28) - 1 <= 2 * _LIBRARY_ERROR:
        return None
    code, raised = narrow_double(dtype, estimate, saturate)
    flags[0] |= i64(raised)
    return i64(code)


@native
def convert(src: int, dst: int, x: Any, rounding: Any, flags: Any) -> Any:
    if not (is_convertible(src) != 0) & (_takes(dst, rounding) | (dst == E2M1X2) & (rounding.mode == RNE)):
        return None
    code, raised = widen_quietly(src, x) if dst == FP32 else narrow(dst, widen(src, x), rounding.saturate)
    flags[0] |= i64(raised)
    return i64(code)


@native
def add(dtype: int, a: Any, b: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    return _sum(dtype, widen(dtype, a), widen(dtype, b), rounding.saturate, flags)


@native
def sub(dtype: int, a: Any, b: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    return _sum(dtype, widen(dtype, a), widen(dtype, b) ^ 1 << 31, rounding.saturate, flags)


@native
def mul(dtype: int, a: Any, b: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    x, y = widen(dtype, a), widen(dtype, b)
    return _deliver(dtype, _value(x) * _value(y), x, y, False, rounding.saturate, flags)


@native
def div(dtype: int, a: Any, b: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    return _quotient(dtype, widen(dtype, a), widen(dtype, b), rounding.saturate, flags)


@native
def recip(dtype: int, a: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    return _quotient(dtype, i32(ONE), widen(dtype, a), rounding.saturate, flags)


@native
def sqrt(dtype: int, a: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    x = widen(dtype, a)
    return _deliver(dtype, math.sqrt(_value(x)), x, x, False, rounding.saturate, flags)


@native
def rsqrt(dtype: int, a: Any, rounding: Any, flags: Any) -> Any:
    """This rounds twice in FP64. A test tries every significand, to show that the result is still correctly rounded."""
    if not _takes(dtype, rounding):
        return None
    x = widen(dtype, a)
    return _deliver(dtype, 1 / math.sqrt(_value(x)), x, x, single(x) == 0, rounding.saturate, flags)


@native
def exp(dtype: int, a: Any, rounding: Any, flags: Any) -> Any:
    """A series in FP64, with no branch. Trying every operand of every type shows that it rounds correctly."""
    if not _takes(dtype, rounding):
        return None
    code = widen(dtype, a)
    x = _value(code)
    # Reduce the operand, so that e^x = 2^k * e^r. Beyond the clamp, every type overflows or underflows.
    clamped = max(min(x, 120.0), -120.0)
    shifted = fused(clamped, _LOG2_E, _TO_INTEGER)
    k = shifted - _TO_INTEGER
    r = fused(-k, _REST_OF_LOG_2, fused(-k, _LOG_2, clamped))
    series = 0.0
    for coefficient in _EXP_SERIES:
        series = fused(series, r, coefficient)
    # Setting the last bit makes the result inexact, as it is for any finite operand but zero.
    estimate = double_of(double_bits(series) + (double_bits(shifted) << 52) | (x != 0))
    result = estimate if math.isfinite(x) else 0.0 if x < 0 else x
    return _deliver(dtype, result, code, code, False, rounding.saturate, flags)


@native
def log(dtype: int, a: Any, rounding: Any, flags: Any) -> Any:
    if not (_takes(dtype, rounding) and single(widen(dtype, a)) > 0):
        return None
    return _round_estimate(dtype, math.log(_value(widen(dtype, a))), rounding.saturate, flags)


@native
def mul_add(dtype: int, a: Any, b: Any, c: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    return _fuse(dtype, widen(dtype, a), widen(dtype, b), 1.0, widen(dtype, c), rounding.saturate, flags)


@native
def scale_value(scale: Any) -> Any:
    code = np.int64(scale) & 0xFF
    return math.nan if code == NAN_SCALE else double_of(code - UNIT_SCALE + 1023 << 52)


@native
def accumulate(total: Any, a: Any, b: Any, scale: float, flags: Any) -> Any:
    return _fuse(FP32, i32(a), i32(b), scale, i32(total), False, flags)


@native
def accumulate_product(total: Any, a_type: int, a: Any, b_type: int, b: Any, flags: Any) -> Any:
    return accumulate(total, a, b, 1.0, flags) if a_type == b_type == FP32 else None


@native
def accumulate_scaled_product(
    total: Any, a_type: int, a: Any, a_scale: Any, b_type: int, b: Any, b_scale: Any, flags: Any
) -> Any:
    if not a_type == b_type == FP32:
        return None
    return accumulate(total, a, b, scale_value(a_scale) * scale_value(b_scale), flags)
