"""The twins of runs of products: the host's own multiply-adds in the same order, once `native_flags` has the flags."""

from typing import Any

import numpy as np
from numba import int32

from ptoref.asl.numba import vectors
from ptoref.asl.numba.halves import choose, half, single, single_bits, whole
from ptoref.asl.numba.intrinsics import native, offset, stack_array
from ptoref.asl.numba.vectors import IN_REGISTERS, LANES, VECTOR
from ptoref.numeric.native import scale_value
from ptoref.numeric.native_flags import raise_product_flags, raises_nothing_new
from ptoref.numeric.native_formats import INFINITY, MAGNITUDE, NAN, is_signaling

_PANEL_DEPTH = 128  # The rows of b that are packed at a time, and stay in the first cache.
_MOST_SCALED = 32768  # elements of a factor, which is copied to the stack
_UNIT_SCALE = 127

_sums_room, _panel_room = stack_array(VECTOR, IN_REGISTERS), stack_array(VECTOR, _PANEL_DEPTH)
_lanes_room, _factor_room = stack_array(int32, LANES), stack_array(int32, _MOST_SCALED)


@native
def _load_lanes(values: Any, at: int, count: int, spare: Any) -> Any:
    if count == LANES:
        return vectors.load(values, at)
    for n in range(count):
        spare[n] = values[at + n]
    return vectors.load(spare, 0)


@native
def _store_lanes(values: Any, at: int, count: int, spare: Any, vector: Any) -> None:
    vectors.store(values if count == LANES else spare, at if count == LANES else 0, vector)
    for n in range(count % LANES):
        values[at + n] = spare[n]


@native
def _accumulate_rows(in_floats: bool, totals: Any, rows: int, a: Any, depth: int, panel: Any, steps: int) -> None:
    """With a constant number of rows, their sums stay in registers."""
    sums = _sums_room()
    for m in range(rows):
        sums[m] = totals[m]
    for k in range(steps):
        for m in range(rows):
            sums[m] = vectors.multiply_add(in_floats, vectors.splat(a[m * depth + k]), panel[k], sums[m])
    for m in range(rows):
        totals[m] = sums[m]


@native
def _accumulate(in_floats: bool, sums: Any, a: Any, b: Any, rows: int, columns: int, depth: int) -> None:
    panel, totals, spare = _panel_room(), _sums_room(), _lanes_room()
    vectors.store(spare, 0, vectors.splat(0))
    for first in range(0, depth, _PANEL_DEPTH):
        steps = min(_PANEL_DEPTH, depth - first)
        for n in range(0, columns, LANES):
            count = min(LANES, columns - n)
            for k in range(steps):
                panel[k] = _load_lanes(b, (first + k) * columns + n, count, spare)
            top = 0
            while top < rows:
                height, left = IN_REGISTERS if rows - top >= IN_REGISTERS else 1, offset(a, top * depth + first)
                for m in range(height):
                    totals[m] = _load_lanes(sums, (top + m) * columns + n, count, spare)
                if height == 1:
                    _accumulate_rows(in_floats, totals, 1, left, depth, panel, steps)
                else:
                    _accumulate_rows(in_floats, totals, IN_REGISTERS, left, depth, panel, steps)
                for m in range(height):
                    _store_lanes(sums, (top + m) * columns + n, count, spare, totals[m])
                top += height


@native
def _accumulate_floats(sums: Any, a: Any, b: Any, rows: int, columns: int, depth: int, flags: Any) -> bool:
    is_plain = raises_nothing_new(sums, a, b, rows, columns, depth, flags[0])
    if not (depth and (is_plain or raise_product_flags(sums, a, b, rows, columns, depth, flags))):
        return False
    _accumulate(True, sums, a, b, rows, columns, depth)
    for at in range(0 if is_plain else rows * columns):
        sums[at] = whole(choose(half(sums[at]) & MAGNITUDE > INFINITY, NAN, sums[at]))
    return True


@native
def is_apart(sums: int, sums_count: int, source: int, count: int, length: int) -> bool:
    """Whether both lie in the cells, and share none."""
    return max(sums + sums_count, source + count) <= length and (source >= sums + sums_count or sums >= source + count)


@native
def are_apart(sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int, length: int) -> bool:
    """The same for the sums and both factors, whose scales must lie in the cells too."""
    blocks, count = (depth + block - 1) // block, rows * columns
    return (
        is_apart(sums, count, a.elements, rows * depth, length)
        and is_apart(sums, count, b.elements, depth * columns, length)
        and max(a.scales + rows * blocks * a.is_scaled, b.scales + blocks * columns * b.is_scaled) <= length
    )


@native
def _scale(scaled: Any, at: int, x: int, scale: int) -> Any:
    """Says whether FP32 fails to hold the result."""
    value = np.float64(single(x)) * scale_value(scale)
    scaled[at] = whole(single_bits(np.float32(value)))
    return (abs(np.float64(np.float32(value)) - value) > 0) | is_signaling(half(x))


@native
def accumulate_products(
    in_floats: bool, sums: int, a: int, b: int, rows: int, columns: int, depth: int,
    flags: Any, cells: Any, length: int, _scales: Any, _scales_length: int,
) -> Any:  # fmt: skip
    count = rows * columns
    if not is_apart(sums, count, a, rows * depth, length) & is_apart(sums, count, b, depth * columns, length):
        return None
    totals, left, right = offset(cells, sums), offset(cells, a), offset(cells, b)
    if in_floats:
        return True if _accumulate_floats(totals, left, right, rows, columns, depth, flags) else None
    _accumulate(False, totals, left, right, rows, columns, depth)
    return True


@native
def accumulate_scaled_products(
    in_floats: bool, sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int,
    flags: Any, cells: Any, length: int, scales: Any, scales_length: int,
) -> Any:  # fmt: skip
    """Where FP32 holds each element times its scale, the run is an unscaled one."""
    blocks = (depth + block - 1) // block
    if not in_floats or max(rows, columns) * depth > _MOST_SCALED:
        return None
    if not are_apart(sums, a, b, rows, columns, depth, block, min(length, scales_length)):
        return None

    left, right, unfit = _factor_room(), _factor_room(), False
    for m in range(rows):
        for n in range(blocks):
            scale = scales[a.scales + m * blocks + n] if a.is_scaled else _UNIT_SCALE
            for at in range(m * depth + n * block, m * depth + min((n + 1) * block, depth)):
                unfit |= _scale(left, at, cells[a.elements + at], scale)
    for k in range(depth):
        for n in range(columns):
            scale = scales[b.scales + k // block * columns + n] if b.is_scaled else _UNIT_SCALE
            unfit |= _scale(right, k * columns + n, cells[b.elements + k * columns + n], scale)
    if unfit or not _accumulate_floats(offset(cells, sums), left, right, rows, columns, depth, flags):
        return None
    return True
