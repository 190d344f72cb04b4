"""The flags of a run of FP32 products, found before the run and mostly without it.

Every product, and so every sum, is a whole multiple of a power of two, the grain, and the greatest operands bound
them all. If the bound is in range, nothing overflows. If the grain is no finer than a subnormal, nothing underflows.
If the bound is at most 2^24 grains, nothing is even rounded. Quiet NaNs raise nothing, and count for neither.

Flags are sticky, so one that is set need not be found again. For any that is still in doubt, a quick trial picks out
the sums that may raise it, and those are worked out step by step.
"""

import math
from typing import Any

import numpy as np
from numba import int32

from ptoref.asl.numba.halves import choose, fused, half, single, single_bits, whole
from ptoref.asl.numba.intrinsics import native, offset, stack_array
from ptoref.numeric.native import accumulate
from ptoref.numeric.native_formats import INFINITY, MAGNITUDE, NAN, NV, NX, UF

_TRIAL_COLUMNS = 64
_trial_room = stack_array(int32, _TRIAL_COLUMNS)
ROUNDING_ALLOWANCE = 1.01  # 65,535 roundings add less than that.
_LEAST_NORMAL = np.float32(2.0**-126)
_LEAST_CHECKED_PRODUCT = np.float32(2.0**-100)  # From here up, FP32 holds the error of a product.


@native
def _span(values: Any, count: int, ignored: int) -> tuple[float, float]:
    """The greatest magnitude, and the grain. Magnitudes from the code `ignored` up count as zero."""
    greatest, finest = half(0), half(INFINITY)
    for n in range(count):
        magnitude = half(values[n]) & MAGNITUDE
        magnitude = choose(magnitude < ignored, magnitude, 0)
        without_last_one = choose(magnitude & (1 << 23) - 1 == 0, 0, magnitude & magnitude - 1)
        grain = choose(magnitude == 0, INFINITY, single_bits(single(magnitude) - single(without_last_one)))
        greatest, finest = choose(magnitude > greatest, magnitude, greatest), choose(grain < finest, grain, finest)
    return np.float64(single(greatest)), np.float64(single(finest))


@native
def ends(values: Any, count: int) -> tuple[float, float]:
    """The greatest magnitude, which may be a NaN, and the least that is not zero. They are quicker to find."""
    greatest, below_least = half(0), half(INFINITY - 1)
    for n in range(count):
        magnitude = half(values[n]) & MAGNITUDE
        below = magnitude - 1 & MAGNITUDE
        greatest = choose(magnitude > greatest, magnitude, greatest)
        below_least = choose(below < below_least, below, below_least)
    return np.float64(single(greatest)), np.float64(single(below_least + 1))


@native
def raises_nothing_new(sums: Any, a: Any, b: Any, rows: int, columns: int, depth: int, flags: int) -> bool:
    """The usual case: NX is set already, and the operands are finite and far from both ends of the range."""
    if not flags & NX:
        return False
    (a_most, a_least), (b_most, b_least) = ends(a, rows * depth), ends(b, depth * columns)
    bound = (ends(sums, rows * columns)[0] + depth * a_most * b_most) * ROUNDING_ALLOWANCE
    # The grain of a value is more than 2^-24 of it.
    return bound < 2.0**127 and (flags & UF != 0 or a_least * b_least * 2.0**-48 >= 2.0**-149)


@native
def _suspicion(x: Any, y: Any, before: Any, after: Any) -> Any:
    """At least those of NX and UF that a step raises, if it does not overflow."""
    product = x * y
    rounded = (abs(after - before - product) > 0) | (abs(after - product - before) > 0)
    rounded |= (abs(fused(x, y, -product)) > 0) | (abs(product) < _LEAST_CHECKED_PRODUCT)
    return choose(
        rounded & (x != 0) & (y != 0) & math.isfinite(after), choose(abs(after) <= _LEAST_NORMAL, UF | NX, NX), 0
    )


@native
def _settle(sums: Any, a: Any, b: Any, count: int, columns: int, depth: int, doubtful: int, flags: Any) -> None:
    """Raises the doubtful flags of `count` sums of one row."""
    totals, suspicions = _trial_room(), _trial_room()
    for n in range(count):
        totals[n], suspicions[n] = sums[n], 0
    for k in range(depth):
        x = single(a[k])
        for n in range(count):
            y, before = single(b[k * columns + n]), single(totals[n])
            after = fused(x, y, before)
            totals[n], suspicions[n] = whole(single_bits(after)), suspicions[n] | whole(_suspicion(x, y, before, after))
    for n in range(count):
        if suspicions[n] & doubtful & ~flags[0]:
            total = sums[n]
            for k in range(depth):
                total = accumulate(total, a[k], b[k * columns + n], 1.0, flags)


@native
def raise_product_flags(sums: Any, a: Any, b: Any, rows: int, columns: int, depth: int, flags: Any) -> bool:
    """Declines, having raised nothing, where a sum may overflow or be invalid."""
    ignored = INFINITY if flags[0] & NV else NAN  # Infinities and signaling NaNs can raise only NV.
    a_most, a_grain = _span(a, rows * depth, ignored)
    b_most, b_grain = _span(b, depth * columns, ignored)
    sums_most, sums_grain = _span(sums, rows * columns, ignored)
    bound = (sums_most + depth * a_most * b_most) * ROUNDING_ALLOWANCE
    if not bound < 2.0**127:
        return False
    grain = min(a_grain * b_grain, sums_grain)
    doubtful = (UF | NX) * (grain < 2.0**-149) | NX * (bound > 2.0**24 * grain)
    for m in range(rows):
        for n in range(0, columns if doubtful & ~flags[0] else 0, _TRIAL_COLUMNS):
            row, left, count = offset(sums, m * columns + n), offset(a, m * depth), min(_TRIAL_COLUMNS, columns - n)
            _settle(row, left, offset(b, n), count, columns, depth, doubtful, flags)
    return True
