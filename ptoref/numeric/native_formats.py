"""How the twins get from FP32, TF32, HF32, FP16, BF16, E4M3 and E5M2 to the host's floats, and back under RNE.
E2M1X2 is only converted.

Nothing here branches on a value, so a loop of these becomes vector code. Codes and flags are halves, and what
rounds gives both.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ptoref.asl.numba.halves import choose, half, single, single_bits
from ptoref.asl.numba.intrinsics import native

FP32, TF32, HF32, FP16, BF16, E4M3, E5M2, E2M1X2 = 1, 2, 3, 4, 5, 7, 8, 11
NV, DZ, OF, UF, NX = 1, 2, 4, 8, 16
MAGNITUDE, INFINITY, NAN = 0x7FFFFFFF, 0x7F800000, 0x7FC00000  # in FP32

_KNOWN_TYPES = 1 << FP32 | 1 << TF32 | 1 << HF32 | 1 << FP16 | 1 << BF16 | 1 << E4M3 | 1 << E5M2
_ROUNDS_TO_NORMAL = 2.0**-126 - 2.0**-151


class _Layout(NamedTuple):
    """Of a code without its padding."""

    sign_position: int
    mantissa_bits: int
    bias: int
    largest: int
    padding: int


@native
def is_known(dtype: int) -> Any:
    return _KNOWN_TYPES >> dtype & 1 == 1


@native
def is_convertible(dtype: int) -> Any:
    return is_known(dtype) | (dtype == E2M1X2)


@native
def _layout(dtype: int) -> _Layout:
    # Plain arithmetic, which LLVM moves out of a loop even where the type is no constant.
    padding = 13 * (dtype == TF32) + 12 * (dtype == HF32)
    sign_position = 7 + 8 * (dtype <= BF16) + 16 * (dtype <= HF32) - padding - 4 * (dtype == E2M1X2)
    exponent_bits = 5 - (dtype == E4M3) + 3 * ((dtype <= HF32) | (dtype == BF16)) - 3 * (dtype == E2M1X2)
    mantissa_bits = sign_position - exponent_bits
    special_codes = (dtype != E2M1X2) << mantissa_bits * (dtype != E4M3)
    largest = (1 << sign_position) - special_codes - 1
    return _Layout(sign_position, mantissa_bits, (1 << exponent_bits - 1) - 1, largest, padding)


@native
def is_zero(dtype: int, x: Any) -> Any:
    layout = _layout(dtype)
    return half(x) >> layout.padding & (1 << layout.sign_position) - 1 == 0


@native
def is_ordinary(dtype: int, x: Any) -> Any:
    """Zero, or strictly between the least normal and the largest value."""
    layout = _layout(dtype)
    magnitude = half(x) >> layout.padding & (1 << layout.sign_position) - 1
    return (magnitude == 0) | (magnitude > 1 << layout.mantissa_bits) & (magnitude < layout.largest)


@native
def is_signaling(bits: int) -> Any:
    return (bits & MAGNITUDE) + (1 << 22) > NAN  # A quiet one wraps.


@native
def widen(dtype: int, x: Any) -> Any:
    """The FP32 code of the same value. A NaN stays quiet or signaling."""
    sign_position, mantissa_bits, bias, largest, padding = _layout(dtype)
    aligned = half(x) << 31 - sign_position - padding
    if bias == 127:
        return aligned
    magnitude = half(x) & (1 << sign_position) - 1
    fields, rebias = magnitude << 23 - mantissa_bits, 127 - bias << 23
    least_normal = rebias + (1 << 23)
    subnormal = single_bits(single(fields + least_normal) - single(least_normal))
    finite = choose(fields < 1 << 23, subnormal, fields + rebias)
    return aligned & 1 << 31 | choose(magnitude > largest, fields | INFINITY, finite)


@native
def narrow(dtype: int, x: int, saturate: bool) -> tuple[int, int]:
    """From an FP32 code. To FP32 itself it cannot saturate."""
    sign_position, mantissa_bits, bias, largest, padding = _layout(dtype)
    sign, magnitude = x >> 31 - sign_position & 1 << sign_position, x & MAGNITUDE
    is_nan = magnitude > INFINITY
    if dtype == FP32:
        return choose(is_nan, NAN, x), choose(is_signaling(x), NV, 0)

    saturate |= dtype == E2M1X2
    spare_bits, rebias, has_infinity = 23 - mantissa_bits, 127 - bias << 23, dtype != E4M3
    code = magnitude - rebias + (1 << spare_bits - 1) - 1 + (magnitude >> spare_bits & 1) >> spare_bits
    inexact = magnitude & (1 << spare_bits) - 1 != 0
    if rebias:
        # Beside the anchor, the last place is that of a subnormal, so the host's addition does the rounding.
        anchor = single(rebias + (spare_bits + 1 << 23))
        anchored = single(magnitude) + anchor
        subnormal = magnitude < rebias + (1 << 23)
        code = choose(subnormal, single_bits(anchored) - single_bits(anchor), code)
        inexact |= subnormal & (anchored - anchor != single(magnitude))
    tiny = magnitude < rebias + (1 << 23) - (1 << spare_bits - 1 >> (rebias == 0))

    beyond = code > largest
    overflow = magnitude < INFINITY + (saturate | (not has_infinity))
    is_invalid = is_signaling(x) | is_nan & (dtype == E2M1X2)  # It has no NaN.
    in_range = choose(inexact, choose(tiny & (dtype != E2M1X2), UF | NX, NX), 0)
    raised = choose(beyond, choose(overflow, OF | NX, 0) | choose(is_invalid, NV, 0), in_range)

    # The code after the largest is infinity, or the NaN of E4M3.
    end = choose(saturate | has_infinity, sign, 0) | largest + (not saturate)
    nan = 0 if saturate else largest + 1 + (has_infinity << mantissa_bits - 1)
    return choose(is_nan, nan, choose(beyond, end, sign | code)) << padding, raised


@native
def narrow_double(dtype: int, value: float, saturate: bool) -> tuple[int, int]:
    """A NaN raises nothing."""
    nearest = np.float64(np.float32(value))
    code, inexact = choose(math.isnan(value), NAN, single_bits(np.float32(value))), abs(nearest - value) > 0
    if dtype == FP32:
        tiny = abs(value) < _ROUNDS_TO_NORMAL
        return code, choose(inexact, choose(code & MAGNITUDE == INFINITY, OF | NX, choose(tiny, UF | NX, NX)), 0)
    # Rounded to odd, it keeps all that a second, narrower rounding needs.
    return narrow(dtype, code - (abs(nearest) > abs(value)) | inexact, saturate)
