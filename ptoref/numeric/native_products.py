"""The twin of AccumulateProducts: the host's own multiply-adds, in the same order, where the flags are known ahead.

Every product, and so every sum, is a whole multiple of a power of two, the grain, and the greatest operands bound
them all. If the bound is in range, nothing overflows. If the grain is no finer than a subnormal, nothing underflows.
If the bound is at most 2^24 grains, nothing is even rounded.
"""

from typing import Any

import numpy as np

from ptoref.asl.numba import vectors
from ptoref.asl.numba.halves import choose, half, single, single_bits, whole
from ptoref.asl.numba.intrinsics import native
from ptoref.asl.numba.primitives import PRIMITIVES, Primitive
from ptoref.asl.numba.vectors import LANES
from ptoref.numeric.native_formats import INFINITY, MAGNITUDE, NX, UF

_at: Any = PRIMITIVES["at"]
_fma: Any = Primitive("fma", lambda x, *_: x, lambda builder, x, y, z: builder.fma(x, y, z))

_BLOCK_ROWS, _BLOCK_COLUMNS = 4, 2 * LANES  # Eight independent sums keep the host's multipliers busy.


@native
def _span(cells: Any, first: int, count: int) -> tuple[float, float]:
    """The greatest magnitude of some FP32 values, which is a NaN if any is, and their grain."""
    halves = _at(cells, first, 32)  # Read as words, half as many would go into a vector.
    greatest, finest = half(0), half(INFINITY)
    for n in range(count):
        magnitude = half(halves[2 * n]) & MAGNITUDE
        without_last_one = choose(magnitude & (1 << 23) - 1 == 0, 0, magnitude & magnitude - 1)
        grain = choose(magnitude == 0, INFINITY, single_bits(single(magnitude) - single(without_last_one)))
        greatest, finest = choose(magnitude > greatest, magnitude, greatest), choose(grain < finest, grain, finest)
    return np.float64(single(greatest)), np.float64(single(finest))


@native
def _is_rounded(cells: Any, total: int, a: int, b: int, columns: int, depth: int) -> bool:
    """Whether any step of one sum is inexact."""
    before = np.float64(single(cells[total]))
    for k in range(depth):
        product = np.float64(single(cells[a + k])) * np.float64(single(cells[b + k * columns]))
        after = np.float64(np.float32(before + product))
        if after - before != product or after - product != before:
            return True
        before = after
    return False


@native
def _raise_flags(cells: Any, sums: int, a: int, b: int, rows: int, columns: int, depth: int, flags: Any) -> bool:
    """Says whether it could tell them. Flags are sticky, so one that is already set need not be found again."""
    a_most, a_grain = _span(cells, a, rows * depth)
    b_most, b_grain = _span(cells, b, depth * columns)
    sums_most, sums_grain = _span(cells, sums, rows * columns)
    bound = (sums_most + depth * a_most * b_most) * 1.01  # 65,535 roundings add less than that.
    if not bound < 2.0**127 or (a_grain * b_grain < 2.0**-149 and ~flags[0] & (UF | NX)):
        return False
    if flags[0] & NX or bound <= 2.0**24 * min(a_grain * b_grain, sums_grain):
        return True
    for n in range(min(rows, columns)):
        if _is_rounded(cells, sums + n * columns + n, a + n * depth, b + n, columns, depth):
            flags[0] |= NX
            return True
    return False


@native
def _load_pair(cells: Any, at: int) -> Any:
    return vectors.load(cells, at), vectors.load(cells, at + LANES)


@native
def _store_pair(cells: Any, at: int, pair: Any) -> None:
    vectors.store(cells, at, pair[0])
    vectors.store(cells, at + LANES, pair[1])


@native
def _step(in_floats: bool, x: int, y: Any, sums: Any) -> Any:
    xs = vectors.splat(x)
    return vectors.multiply_add(in_floats, xs, y[0], sums[0]), vectors.multiply_add(in_floats, xs, y[1], sums[1])


@native
def _accumulate(in_floats: bool, cells: Any, sums: int, a: int, b: int, rows: int, columns: int, depth: int) -> None:
    in_blocks = columns - columns % _BLOCK_COLUMNS
    for n in range(0, in_blocks, _BLOCK_COLUMNS):
        for m0 in range(0, rows, _BLOCK_ROWS):
            # Past the last row, that row is computed again.
            m1, m2, m3 = min(m0 + 1, rows - 1), min(m0 + 2, rows - 1), min(m0 + 3, rows - 1)
            s0, s1 = _load_pair(cells, sums + m0 * columns + n), _load_pair(cells, sums + m1 * columns + n)
            s2, s3 = _load_pair(cells, sums + m2 * columns + n), _load_pair(cells, sums + m3 * columns + n)
            for k in range(depth):
                y = _load_pair(cells, b + k * columns + n)
                s0 = _step(in_floats, cells[a + m0 * depth + k], y, s0)
                s1 = _step(in_floats, cells[a + m1 * depth + k], y, s1)
                s2 = _step(in_floats, cells[a + m2 * depth + k], y, s2)
                s3 = _step(in_floats, cells[a + m3 * depth + k], y, s3)
            _store_pair(cells, sums + m0 * columns + n, s0)
            _store_pair(cells, sums + m1 * columns + n, s1)
            _store_pair(cells, sums + m2 * columns + n, s2)
            _store_pair(cells, sums + m3 * columns + n, s3)
    for m in range(rows if in_blocks < columns else 0):
        for k in range(depth):
            x = np.uint64(cells[a + m * depth + k])
            for n in range(in_blocks, columns):
                y, total = np.uint64(cells[b + k * columns + n]), np.uint64(cells[sums + m * columns + n])
                fused = single_bits(_fma(single(x), single(y), single(total)))
                cells[sums + m * columns + n] = whole(choose(in_floats, fused, x * y + total))


@native
def accumulate_products(
    in_floats: bool, sums: int, a: int, b: int, rows: int, columns: int, depth: int, flags: Any, cells: Any, length: int
) -> Any:
    sums_end, a_end, b_end = sums + rows * columns, a + rows * depth, b + depth * columns
    if max(sums_end, a_end, b_end) > length or (a < sums_end and sums < a_end) or (b < sums_end and sums < b_end):
        return None
    # With a constant in each call, the choice is made outside the loops.
    if not in_floats:
        _accumulate(False, cells, sums, a, b, rows, columns, depth)
    elif _raise_flags(cells, sums, a, b, rows, columns, depth, flags):
        _accumulate(True, cells, sums, a, b, rows, columns, depth)
    else:
        return None
    return True
