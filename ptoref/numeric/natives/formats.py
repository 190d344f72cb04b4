"""How the twins get from FP32, TF32, HF32, FP16, BF16, E4M3 and E5M2 to the host's floats, and back under RNE.
E2M1X2 is only converted.

Nothing here branches on a value, so a loop of these becomes vector code. Codes and flags are 32-bit integers, and
each function that rounds gives both.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ptoref.asl.numba.int32 import choose, i32, single, single_bits
from ptoref.asl.numba.intrinsics import lookup_table, native
from ptoref.numeric.natives.constants import E2M1X2, FORMATS, FP32, NV, NX, OF, UF

MAGNITUDE, INFINITY, NAN, ONE = 0x7FFFFFFF, 0x7F800000, 0x7FC00000, 0x3F800000  # in the host's FP32

_ARITHMETIC_TYPES = ("FP32", "TF32", "HF32", "FP16", "BF16", "E4M3", "E5M2")
_ROUNDS_TO_NORMAL = 2.0**-126 - 2.0**-151


def _by_type(field: Callable[[dict[str, int]], int], names: Iterable[str] = (*_ARITHMETIC_TYPES, "E2M1X2")) -> Any:
    """A function from a type code to something about that format."""
    return lookup_table({FORMATS[name]["code"]: field(FORMATS[name]) for name in names})


has_arithmetic = _by_type(lambda _: 1, _ARITHMETIC_TYPES)
is_convertible = _by_type(lambda _: 1)
_padding = _by_type(lambda row: row["padding"])
_bias = _by_type(lambda row: row["bias"])
_has_infinity = _by_type(lambda row: row["infinity"] != 0)
# These three describe a code without its padding.
_mantissa_bits = _by_type(lambda row: row["mantissa_bits"])
_sign_position = _by_type(lambda row: row["exponent_bits"] + row["mantissa_bits"])
_largest = _by_type(lambda row: row["largest"] >> row["padding"])


@native
def is_zero(dtype: int, x: Any) -> Any:
    return i32(x) >> _padding(dtype) & (1 << _sign_position(dtype)) - 1 == 0


@native
def is_ordinary(dtype: int, x: Any) -> Any:
    """Zero, or strictly between the least normal and the largest value."""
    magnitude = i32(x) >> _padding(dtype) & (1 << _sign_position(dtype)) - 1
    return (magnitude == 0) | (magnitude > 1 << _mantissa_bits(dtype)) & (magnitude < _largest(dtype))


@native
def is_signaling(bits: int) -> Any:
    return (bits & MAGNITUDE) + (1 << 22) > NAN  # For a quiet NaN the sum wraps to a negative number.


@native
def widen(dtype: int, x: Any) -> Any:
    """The FP32 code of the same value. A NaN stays quiet or signaling."""
    sign_position, mantissa_bits, padding = _sign_position(dtype), _mantissa_bits(dtype), _padding(dtype)
    bias, largest = _bias(dtype), _largest(dtype)
    aligned = i32(x) << 31 - sign_position - padding
    if bias == 127:
        return aligned
    magnitude = i32(x) & (1 << sign_position) - 1
    fields, rebias = magnitude << 23 - mantissa_bits, 127 - bias << 23
    least_normal = rebias + (1 << 23)
    subnormal = single_bits(single(fields + least_normal) - single(least_normal))
    finite = choose(fields < 1 << 23, subnormal, fields + rebias)
    return aligned & 1 << 31 | choose(magnitude > largest, fields | INFINITY, finite)


@native
def widen_quietly(dtype: int, x: Any) -> tuple[int, int]:
    """Converts to FP32, and gives the flags too. It is `narrow` after `widen`, in fewer steps."""
    code, mantissa_bits = widen(dtype, x), _mantissa_bits(dtype)
    magnitude = i32(x) >> _padding(dtype) & (1 << _sign_position(dtype)) - 1
    is_nan = magnitude > _largest(dtype) + _has_infinity(dtype)
    signals = is_nan & (magnitude >> mantissa_bits - 1 & 1 == 0)
    return choose(is_nan, NAN, code), choose(signals & (_has_infinity(dtype) != 0), NV, 0)


@native
def narrow(dtype: int, x: int, saturate: bool) -> tuple[int, int]:
    """Rounds an FP32 code to the type, and gives the flags too. It ignores `saturate` if the type is FP32."""
    sign_position, mantissa_bits, padding = _sign_position(dtype), _mantissa_bits(dtype), _padding(dtype)
    bias, largest = _bias(dtype), _largest(dtype)
    sign, magnitude = x >> 31 - sign_position & 1 << sign_position, x & MAGNITUDE
    is_nan = magnitude > INFINITY
    if dtype == FP32:
        return choose(is_nan, NAN, x), choose(is_signaling(x), NV, 0)

    saturate |= dtype == E2M1X2
    spare_bits, rebias, has_infinity = 23 - mantissa_bits, 127 - bias << 23, _has_infinity(dtype) != 0
    code = magnitude - rebias + (1 << spare_bits - 1) - 1 + (magnitude >> spare_bits & 1) >> spare_bits
    inexact = magnitude & (1 << spare_bits) - 1 != 0
    if rebias:
        # The anchor's last place is that of the format's subnormals, so adding it makes the host do the rounding.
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
    """Rounds an FP64 value to the type, and gives the flags too. A NaN raises none."""
    nearest = np.float64(np.float32(value))
    code, inexact = choose(math.isnan(value), NAN, single_bits(np.float32(value))), abs(nearest - value) > 0
    if dtype == FP32:
        tiny = abs(value) < _ROUNDS_TO_NORMAL
        return code, choose(inexact, choose(code & MAGNITUDE == INFINITY, OF | NX, choose(tiny, UF | NX, NX)), 0)
    # Rounding to odd in FP32 keeps all that the second, narrower rounding needs.
    return narrow(dtype, code - (abs(nearest) > abs(value)) | inexact, saturate)
