"""The twins of runs of products: the host's own multiply-adds in the same order, once `native_flags` has the flags."""

from typing import Any

import numpy as np

from ptoref.asl.numba import vectors
from ptoref.asl.numba.halves import choose, fused, half, single, single_bits, whole
from ptoref.asl.numba.intrinsics import native
from ptoref.asl.numba.primitives import PRIMITIVES
from ptoref.asl.numba.vectors import LANES
from ptoref.numeric.native import scale_value
from ptoref.numeric.native_flags import raise_product_flags
from ptoref.numeric.native_formats import INFINITY, MAGNITUDE, NAN, is_signaling

_offset: Any = PRIMITIVES["offset"]
_stack: Any = PRIMITIVES["stack"]

_BLOCK_ROWS, _BLOCK_COLUMNS = 4, 2 * LANES  # Eight independent sums keep the host's multipliers busy.
_PANEL_DEPTH = 128  # The rows of b that are packed at a time, and stay in the first cache.
_PANEL_VECTORS = 2 * _PANEL_DEPTH
_MOST_SCALED = 16384  # elements of a factor, which is copied to the stack
_UNIT_SCALE = 127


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
def _accumulate_panel(
    in_floats: bool, sums: Any, a: Any, b: Any, rows: int, columns: int, depth: int, steps: int
) -> None:
    """The next `steps` products of the first columns."""
    panel = vectors.room(_PANEL_VECTORS)
    for k in range(steps):
        panel[2 * k], panel[2 * k + 1] = _load_pair(b, k * columns)
    for m0 in range(0, rows, _BLOCK_ROWS):
        # Past the last row, that row is computed again.
        m1, m2, m3 = min(m0 + 1, rows - 1), min(m0 + 2, rows - 1), min(m0 + 3, rows - 1)
        s0, s1 = _load_pair(sums, m0 * columns), _load_pair(sums, m1 * columns)
        s2, s3 = _load_pair(sums, m2 * columns), _load_pair(sums, m3 * columns)
        for k in range(steps):
            y = panel[2 * k], panel[2 * k + 1]
            s0, s1 = _step(in_floats, a[m0 * depth + k], y, s0), _step(in_floats, a[m1 * depth + k], y, s1)
            s2, s3 = _step(in_floats, a[m2 * depth + k], y, s2), _step(in_floats, a[m3 * depth + k], y, s3)
        _store_pair(sums, m0 * columns, s0)
        _store_pair(sums, m1 * columns, s1)
        _store_pair(sums, m2 * columns, s2)
        _store_pair(sums, m3 * columns, s3)


@native
def _accumulate(in_floats: bool, sums: Any, a: Any, b: Any, rows: int, columns: int, depth: int) -> None:
    in_blocks = columns - columns % _BLOCK_COLUMNS
    for k in range(0, depth, _PANEL_DEPTH):
        for n in range(0, in_blocks, _BLOCK_COLUMNS):
            right, steps = _offset(b, k * columns + n), min(_PANEL_DEPTH, depth - k)
            _accumulate_panel(in_floats, _offset(sums, n), _offset(a, k), right, rows, columns, depth, steps)
    for m in range(rows if in_blocks < columns else 0):
        for k in range(depth):
            x = half(a[m * depth + k])
            for n in range(in_blocks, columns):
                y, total = half(b[k * columns + n]), half(sums[m * columns + n])
                in_single = single_bits(fused(single(x), single(y), single(total)))
                sums[m * columns + n] = whole(choose(in_floats, in_single, x * y + total))


@native
def _accumulate_floats(sums: Any, a: Any, b: Any, rows: int, columns: int, depth: int, flags: Any) -> bool:
    if not (depth and raise_product_flags(sums, a, b, rows, columns, depth, flags)):
        return False
    _accumulate(True, sums, a, b, rows, columns, depth)
    for at in range(rows * columns):
        sums[at] = whole(choose(half(sums[at]) & MAGNITUDE > INFINITY, NAN, sums[at]))
    return True


@native
def _is_apart(sums: int, sums_count: int, source: int, count: int, length: int) -> bool:
    """Whether both lie in the cells, and share none."""
    return max(sums + sums_count, source + count) <= length and (source >= sums + sums_count or sums >= source + count)


@native
def are_apart(sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int, length: int) -> bool:
    """The same for the sums, and both factors with their scales."""
    blocks, count = (depth + block - 1) // block, rows * columns
    return (
        _is_apart(sums, count, a.elements, rows * depth, length)
        and _is_apart(sums, count, b.elements, depth * columns, length)
        and _is_apart(sums, count, a.scales, rows * blocks * a.is_scaled, length)
        and _is_apart(sums, count, b.scales, blocks * columns * b.is_scaled, length)
    )


@native
def _scale(scaled: Any, at: int, x: int, scale: int) -> Any:
    """Says whether FP32 fails to hold the result."""
    value = np.float64(single(x)) * scale_value(scale)
    scaled[at] = whole(single_bits(np.float32(value)))
    return (abs(np.float64(np.float32(value)) - value) > 0) | is_signaling(half(x))


@native
def accumulate_products(
    in_floats: bool, sums: int, a: int, b: int, rows: int, columns: int, depth: int, flags: Any, cells: Any, length: int
) -> Any:
    count = rows * columns
    if not _is_apart(sums, count, a, rows * depth, length) & _is_apart(sums, count, b, depth * columns, length):
        return None
    totals, left, right = _offset(cells, sums), _offset(cells, a), _offset(cells, b)
    if in_floats:
        return True if _accumulate_floats(totals, left, right, rows, columns, depth, flags) else None
    _accumulate(False, totals, left, right, rows, columns, depth)
    return True


@native
def accumulate_scaled_products(
    in_floats: bool, sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int,
    flags: Any, cells: Any, length: int,
) -> Any:  # fmt: skip
    """Where FP32 holds each element times its scale, the run is an unscaled one."""
    blocks = (depth + block - 1) // block
    if not in_floats or max(rows, columns) * depth > _MOST_SCALED:
        return None
    if not are_apart(sums, a, b, rows, columns, depth, block, length):
        return None

    left, right, unfit = _stack(_MOST_SCALED, 64), _stack(_MOST_SCALED, 64), False
    for m in range(rows):
        for n in range(blocks):
            scale = cells[a.scales + m * blocks + n] if a.is_scaled else _UNIT_SCALE
            for at in range(m * depth + n * block, m * depth + min((n + 1) * block, depth)):
                unfit |= _scale(left, at, cells[a.elements + at], scale)
    for k in range(depth):
        for n in range(columns):
            scale = cells[b.scales + k // block * columns + n] if b.is_scaled else _UNIT_SCALE
            unfit |= _scale(right, k * columns + n, cells[b.elements + k * columns + n], scale)
    if unfit or not _accumulate_floats(_offset(cells, sums), left, right, rows, columns, depth, flags):
        return None
    return True
