"""The bodies of the twins that `twins` lists. Each gives None for a case that it leaves to the ASL.

They take FP32, FP16, BF16, E4M3 and E5M2, under RNE, and most take only finite operands. FP64 holds each such value and
each product of two. A sum, quotient or root that is rounded to FP64 first still rounds right to 24 bits or fewer.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ptoref.asl.numba.intrinsics import native
from ptoref.asl.numba.primitives import PRIMITIVES, Primitive

FP32, FP16, BF16, E4M3, E5M2 = 1, 4, 5, 7, 8
RNE = 0
NV, OF, UF, NX = 1, 4, 8, 16

_KNOWN_TYPES = 1 << FP32 | 1 << FP16 | 1 << BF16 | 1 << E4M3 | 1 << E5M2
_NAN_SCALE = 0xFF
_SINGLE_INFINITY = 0x7F800000

_likely: Any = PRIMITIVES["likely"]
_select: Any = PRIMITIVES["select"]
_fma: Any = Primitive("fma", lambda x, *_: x, lambda builder, x, y, z: builder.fma(x, y, z))


class _Layout(NamedTuple):
    sign_position: int
    mantissa_bits: int
    bias: int
    largest: int


@native
def _layout(dtype: int) -> _Layout:
    # Plain arithmetic, which LLVM moves out of a loop even where the type is no constant.
    sign_position = 7 + 8 * (dtype <= BF16) + 16 * (dtype == FP32)
    exponent_bits = 5 - (dtype == E4M3) + 3 * ((dtype == FP32) | (dtype == BF16))
    mantissa_bits = sign_position - exponent_bits
    special_codes = 1 << mantissa_bits * (dtype != E4M3)
    return _Layout(sign_position, mantissa_bits, (1 << exponent_bits - 1) - 1, (1 << sign_position) - special_codes - 1)


@native
def _takes(dtype: int, rounding: Any) -> Any:
    return (_KNOWN_TYPES >> dtype & 1 == 1) & (rounding.mode == RNE)


@native
def _bits(value: float) -> Any:
    return np.float64(value).view(np.int64)


@native
def _double(bits: Any) -> Any:
    return np.int64(bits).view(np.float64)


@native
def _single(bits: Any) -> Any:
    return np.uint32(bits).view(np.float32)


@native
def _single_bits(value: Any) -> Any:
    return np.int64(np.float32(value).view(np.uint32))


@native
def _widen(dtype: int, x: Any) -> Any:
    """The value of x, or if that is not finite, something else that is not."""
    sign_position, mantissa_bits, bias, largest = _layout(dtype)
    if bias == 127:
        return np.float64(_single(np.int64(x) << 31 - sign_position))
    magnitude = np.int64(x) & (1 << sign_position) - 1
    if magnitude > largest:
        return math.nan
    rebiased = _single((np.int64(x) ^ magnitude) << 31 - sign_position | magnitude << 23 - mantissa_bits)
    return np.float64(rebiased) * _double(1023 + 127 - bias << 52)


@native
def _round_off(number: Any, spare_bits: int) -> Any:
    return number + (1 << spare_bits - 1) - 1 + (number >> spare_bits & 1) >> spare_bits


@native
def _narrow_single(dtype: int, x: Any, saturate: bool, flags: Any) -> Any:
    """Any FP32 to a narrower type. With no branch on the value, a loop of these becomes vector code."""
    sign_position, mantissa_bits, bias, largest = _layout(dtype)
    spare_bits, rebias, has_infinity = 23 - mantissa_bits, 127 - bias << 23, dtype != E4M3
    sign, magnitude = np.int64(x) >> 31 - sign_position & 1 << sign_position, np.int64(x) & 0x7FFFFFFF

    # Beside the anchor, the last place is that of a subnormal, so the host's addition does the rounding.
    anchor = _single(rebias + (spare_bits + 1 << 23))
    anchored = _single(magnitude) + anchor
    subnormal = magnitude < rebias + (1 << 23)
    code = _select(subnormal, _single_bits(anchored) - _single_bits(anchor), _round_off(magnitude - rebias, spare_bits))
    inexact = (magnitude & (1 << spare_bits) - 1 != 0) | subnormal & (anchored - anchor != _single(magnitude))
    tiny = magnitude < rebias + (1 << 23) - (1 << spare_bits - 1 >> (rebias == 0))

    is_nan, beyond = magnitude > _SINGLE_INFINITY, code > largest
    overflow = magnitude < _SINGLE_INFINITY + (saturate | (not has_infinity))
    signaling = is_nan & (magnitude < _SINGLE_INFINITY | 1 << 22)
    flags[0] |= _select(beyond, (OF | NX) * overflow | NV * signaling, (NX | UF * tiny) * inexact)

    nan = 0 if saturate else largest + 1 + (has_infinity << mantissa_bits - 1)
    return _select(is_nan, nan, _select(beyond, _beyond_range(dtype, sign, saturate), sign | code))


@native
def _beyond_range(dtype: int, sign: Any, clamp: bool) -> Any:
    """The code after the largest is infinity, or the NaN of E4M3."""
    return sign * (clamp | (dtype != E4M3)) | _layout(dtype).largest + (not clamp)


@native
def _narrow(dtype: int, value: float, saturate: bool, flags: Any) -> Any:
    """The same from an FP64. It is quickest for a normal result."""
    sign_position, mantissa_bits, bias, largest = _layout(dtype)
    spare_bits, least_normal = 52 - mantissa_bits, 1 << 52
    sign = _bits(value) >> 63 & 1 << sign_position
    rebiased = _bits(abs(value)) - (1023 - bias << 52)

    if _likely(np.uint64(rebiased - least_normal) <= np.uint64((largest << spare_bits) - least_normal)):
        flags[0] |= NX * (rebiased & (1 << spare_bits) - 1 != 0)
        return sign | _round_off(rebiased, spare_bits)
    if rebiased < least_normal:
        anchor = _double(1024 - bias + spare_bits << 52)
        rounded = abs(value) + anchor
        tiny = rebiased < least_normal - (1 << spare_bits - 1)
        flags[0] |= (NX | UF * tiny) * (rounded - anchor != abs(value))
        return sign | _bits(rounded) - _bits(anchor)
    if not math.isfinite(value):
        return None
    overflow = rebiased + (largest & 1) > (largest << spare_bits) + (1 << spare_bits - 1)
    flags[0] |= NX | OF * overflow
    return _beyond_range(dtype, sign, saturate or not overflow)


@native
def _raise_if_inexact(total: Any, x: Any, y: Any, flags: Any) -> None:
    """Flags are sticky, so after a tile's first inexact sum there is nothing to find out."""
    if not flags[0] & NX:
        flags[0] |= NX * ((total - x != y) | (total - y != x))


@native
def _odd_sum(x: float, y: float) -> Any:
    """x + y rounded to odd, which keeps all that a second, narrower rounding needs. Knuth's TwoSum finds the error."""
    total = x + y
    y_part = total - x
    error = (x - (total - y_part)) + (y - y_part)
    inexact = np.int64(abs(error) > 0)
    rounded_outward = (_bits(error) ^ _bits(total)) >> 63 & inexact
    return _double(_bits(total) - rounded_outward | inexact)


@native
def _fuse_singles(a: Any, b: Any, c: Any, flags: Any) -> Any:
    result = _fma(_single(a), _single(b), _single(c))
    code = _single_bits(result)
    product, addend = np.float64(_single(a)) * np.float64(_single(b)), np.float64(_single(c))
    if not _likely(0x00800000 < code & 0x7FFFFFFF < _SINGLE_INFINITY):
        return code if product + addend == 0 else None
    _raise_if_inexact(np.float64(result), product, addend, flags)
    return code


@native
def convert(src: int, dst: int, x: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(src, rounding) & _takes(dst, rounding):
        return None
    if src == FP32 and dst != FP32:
        return _narrow_single(dst, x, rounding.saturate, flags)
    return _narrow(dst, _widen(src, x), rounding.saturate, flags)


@native
def add(dtype: int, a: Any, b: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    if dtype == FP32:
        total = _single(a) + _single(b)
        if _single_bits(total) & 0x7FFFFFFF >= _SINGLE_INFINITY:
            return None
        _raise_if_inexact(total, _single(a), _single(b), flags)
        return _single_bits(total)
    x, y = _widen(dtype, a), _widen(dtype, b)
    if dtype == BF16 and math.isfinite(x + y):  # The others have too little range for FP64 to round their sums.
        _raise_if_inexact(x + y, x, y, flags)
    return _narrow(dtype, x + y, rounding.saturate, flags)


@native
def sub(dtype: int, a: Any, b: Any, rounding: Any, flags: Any) -> Any:
    return add(dtype, a, b ^ np.uint64(1 << _layout(dtype).sign_position), rounding, flags)


@native
def mul(dtype: int, a: Any, b: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    return _narrow(dtype, _widen(dtype, a) * _widen(dtype, b), rounding.saturate, flags)


@native
def div(dtype: int, a: Any, b: Any, rounding: Any, flags: Any) -> Any:
    if not (_takes(dtype, rounding) and math.isfinite(_widen(dtype, b))):
        return None
    return _narrow(dtype, _widen(dtype, a) / _widen(dtype, b), rounding.saturate, flags)


@native
def sqrt(dtype: int, x: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    return _narrow(dtype, math.sqrt(_widen(dtype, x)), rounding.saturate, flags)


@native
def mul_add(dtype: int, a: Any, b: Any, c: Any, rounding: Any, flags: Any) -> Any:
    if not _takes(dtype, rounding):
        return None
    if dtype == FP32:
        return _fuse_singles(a, b, c, flags)
    return _narrow(dtype, _odd_sum(_widen(dtype, a) * _widen(dtype, b), _widen(dtype, c)), rounding.saturate, flags)


@native
def accumulate_product(total: Any, a_type: int, a: Any, b_type: int, b: Any, flags: Any) -> Any:
    return _fuse_singles(a, b, total, flags) if a_type == b_type == FP32 else None


@native
def accumulate_scaled_product(
    total: Any, a_type: int, a: Any, a_scale: Any, b_type: int, b: Any, b_scale: Any, flags: Any
) -> Any:
    if not a_type == b_type == FP32 or a_scale == _NAN_SCALE or b_scale == _NAN_SCALE:
        return None
    scale = _double(np.int64(a_scale) + np.int64(b_scale) - 2 * 127 + 1023 << 52)
    return _narrow(FP32, _odd_sum(_widen(FP32, a) * _widen(FP32, b) * scale, _widen(FP32, total)), False, flags)
