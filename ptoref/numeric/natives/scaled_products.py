"""The twin of a run of products whose factors have E8M0 scales.

FP32 nearly always holds an element times its scale. Both factors are then scaled as they are copied, and the run is an
unscaled one. Where it does not, each element keeps its exponent apart, and each step applies the sum of two exponents.
"""

from typing import Any

import numpy as np
from numba import int32

from ptoref.asl.numba import float_flags, vectors
from ptoref.asl.numba.int32 import choose, i32, i64, single
from ptoref.asl.numba.intrinsics import as_int32, native, offset, stack_array
from ptoref.asl.numba.vectors import FLOATS, LANES
from ptoref.numeric.natives.constants import NAN_SCALE, NV, UNIT_SCALE
from ptoref.numeric.natives.elements import double_bits
from ptoref.numeric.natives.formats import INFINITY, MAGNITUDE, NAN, ONE, is_signaling
from ptoref.numeric.natives.products import (
    PANEL_DEPTH,
    PANEL_ROWS,
    add_panel,
    clear_host_flags,
    host_flags,
    is_apart,
    multiplies_infinity_by_zero,
    panel_room,
    save_sums,
    saved_sums_room,
    undo_if_underflowed,
)

_rows_room, _lanes_room = stack_array(int32, PANEL_ROWS * PANEL_DEPTH), stack_array(int32, LANES)


@native
def are_apart(sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int, length: int) -> bool:
    """Whether the sums are apart from both factors, and the scales lie within the cells too."""
    blocks, count = (depth + block - 1) // block, rows * columns
    return (
        is_apart(sums, count, a.elements, rows * depth, length)
        and is_apart(sums, count, b.elements, depth * columns, length)
        and max(a.scales + rows * blocks * a.is_scaled, b.scales + blocks * columns * b.is_scaled) <= length
    )


@native
def _scale_at(factor: Any, scales: Any, place: int) -> Any:
    return i32(scales[factor.scales + place]) & 0xFF if factor.is_scaled else i32(UNIT_SCALE)


@native
def _power(scale: Any) -> Any:
    """The FP32 code of an E8M0 code. The least scale is a subnormal, and a code outside 0 to 254 gives a NaN."""
    return choose((scale == NAN_SCALE) | (scale < 0), NAN, choose(scale == 0, 1 << 22, scale << 23))


@native
def _scale_rows(left: Any, a: Any, cells: Any, scales: Any, area: Any, depth: int, block: int) -> bool:
    """Copies an area of the left factor, times its scales.

    Says whether undoing each scale gives back the element's bits. It does not after an overflow or an underflow, nor
    for a signaling NaN, which scaling makes quiet, nor for a scale that is a NaN.
    """
    top, height, first, steps = area
    lost, blocks = vectors.splat(0), (depth + block - 1) // block
    for m in range(height):
        k = first
        while k < first + steps:
            count = min(LANES, block - k % block, first + steps - k)
            scale = _scale_at(a, scales, (top + m) * blocks + k // block)
            elements = vectors.load(cells, a.elements + (top + m) * depth + k, count)
            scaled = vectors.multiply(elements, vectors.splat(_power(scale)))
            restored = vectors.multiply(scaled, vectors.splat(_power(2 * UNIT_SCALE - scale)))
            lost = vectors.either(lost, vectors.differences(restored, elements))
            vectors.store(left, m * PANEL_DEPTH + k - first, count, scaled)
            k += count
    return not vectors.any_set(lost)


@native
def _scale_panel(panel: Any, b: Any, cells: Any, scales: Any, area: Any, columns: int, block: int) -> bool:
    """The same for the right factor."""
    first, steps, n, count = area
    lost, powers, inverses = vectors.splat(0), _lanes_room(), _lanes_room()
    for group in range(first // block, (first + steps - 1) // block + 1):
        for lane in range(count):
            scale = _scale_at(b, scales, group * columns + n + lane)
            powers[lane], inverses[lane] = i64(_power(scale)), i64(_power(2 * UNIT_SCALE - scale))
        power, inverse = vectors.load(powers, 0, count), vectors.load(inverses, 0, count)
        for k in range(max(first, group * block), min(first + steps, (group + 1) * block)):
            elements = vectors.load(cells, b.elements + k * columns + n, count)
            panel[k - first] = scaled = vectors.multiply(elements, power)
            lost = vectors.either(lost, vectors.differences(vectors.multiply(scaled, inverse), elements))
    return not vectors.any_set(lost)


@native
def _split(significands: Any, exponents: Any, at: int, element: int, scale: Any) -> None:
    """Stores element * scale as a number between 1 and 2, or a zero, an infinity or a NaN, and a power of two."""
    x, wide = i32(element), double_bits(np.float64(single(element)))
    is_special = (x & MAGNITUDE == 0) | (x & INFINITY == INFINITY)
    significand = choose(is_special, x, x & 1 << 31 | ONE | i32(wide >> 29) & (1 << 23) - 1)
    significands[at] = i64(choose((scale == NAN_SCALE) & (not is_signaling(x)), NAN, significand))
    exponents[at] = (wide >> 52 & 0x7FF) - 1023 + i64(scale) - UNIT_SCALE


@native
def _add_split_panel(sums: Any, height: int, columns: int, count: int, left: Any, right: Any, steps: int) -> bool:
    """Like `add_panel`, for factors that `_split` has stored."""
    has_nan = False
    for m in range(height):
        total = vectors.load(sums, m * columns, count)
        for k in range(steps):
            x, x_exponent = vectors.splat(left[0][m * PANEL_DEPTH + k]), vectors.splat(left[1][m * PANEL_DEPTH + k])
            total = vectors.multiply_add_scaled(x, x_exponent, right[0][k], right[1][k], total)
        has_nan |= vectors.has_nan(total)
        vectors.store(sums, m * columns, count, vectors.replace_nans(total, NAN))
    return has_nan


@native
def _split_rows(left: Any, a: Any, cells: Any, scales: Any, area: Any, depth: int, block: int) -> None:
    top, height, first, steps = area
    for m in range(height):
        for k in range(first, first + steps):
            scale = _scale_at(a, scales, (top + m) * ((depth + block - 1) // block) + k // block)
            _split(left[0], left[1], m * PANEL_DEPTH + k - first, cells[a.elements + (top + m) * depth + k], scale)


@native
def _split_panel(right: Any, b: Any, cells: Any, scales: Any, area: Any, columns: int, block: int) -> None:
    first, steps, n, count = area
    significands, exponents = as_int32(right[0]), as_int32(right[1])
    for k in range(steps):
        row, scales_row = b.elements + (first + k) * columns + n, (first + k) // block * columns + n
        for lane in range(count):
            scale = _scale_at(b, scales, scales_row + lane)
            _split(significands, exponents, k * LANES + lane, cells[row + lane], scale)
        right[0][k], right[1][k] = (
            vectors.load(significands, k * LANES, count),
            vectors.load(exponents, k * LANES, count),
        )


@native
def _accumulate_scaled(
    in_floats: bool, sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int,
    flags: Any, cells: Any, length: int, scales: Any, scales_length: int,
) -> Any:  # fmt: skip
    can_serve = in_floats & float_flags.ARE_KEPT
    if not can_serve & are_apart(sums, a, b, rows, columns, depth, block, min(length, scales_length)):
        return None
    left, right = (_rows_room(), _rows_room()), (panel_room(), panel_room())
    panel = as_int32(right[0]), LANES
    for top in range(0, rows, PANEL_ROWS):
        for first in range(0, depth, PANEL_DEPTH):
            height, steps = min(PANEL_ROWS, rows - top), min(PANEL_DEPTH, depth - first)
            is_split = not _scale_rows(left[0], a, cells, scales, (top, height, first, steps), depth, block)
            is_left_split = False
            for n in range(0, columns, LANES):
                # Copy the factors. Any flags that this raises are not the run's.
                count, totals = min(LANES, columns - n), offset(cells, sums + top * columns + n)
                is_split = is_split or not _scale_panel(
                    right[0], b, cells, scales, (first, steps, n, count), columns, block
                )
                if is_split:
                    if not is_left_split:
                        _split_rows(left, a, cells, scales, (top, height, first, steps), depth, block)
                    _split_panel(right, b, cells, scales, (first, steps, n, count), columns, block)
                    is_left_split = True

                # Multiply them.
                clear_host_flags(flags[0])
                if is_split:
                    has_nan = _add_split_panel(totals, height, columns, count, left, right, steps)
                else:
                    has_nan = add_panel(FLOATS, totals, height, columns, count, left[0], PANEL_DEPTH, panel, steps)
                flags[0] |= host_flags()
                if has_nan and not flags[0] & NV:
                    flags[0] |= NV * multiplies_infinity_by_zero(left[0], height, PANEL_DEPTH, panel, steps)
    return True


@native
def accumulate_scaled_unless_tiny(
    in_floats: bool, sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int,
    flags: Any, cells: Any, length: int, scales: Any, scales_length: int,
) -> Any:  # fmt: skip
    saved, before, count = saved_sums_room(), flags[0], rows * columns
    if not save_sums(saved, cells, sums, count, length):
        return None
    done = _accumulate_scaled(
        in_floats, sums, a, b, rows, columns, depth, block, flags, cells, length, scales, scales_length
    )
    return None if undo_if_underflowed(saved, cells, sums, count, before, flags) else done


accumulate_scaled = _accumulate_scaled if float_flags.IS_TINY_AFTER_ROUNDING else accumulate_scaled_unless_tiny
