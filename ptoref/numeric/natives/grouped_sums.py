"""The twin of grouped and unfused sums. It works on 32 columns at a time in FP64, which holds every product exactly.

It declines wherever a NaN or an infinity comes in or comes out, and writes no cell until it knows that it will not.
"""

from typing import Any

import numpy as np
from numba import int64

from ptoref.asl.numba.int32 import i64, single, single_bits
from ptoref.asl.numba.intrinsics import native, stack_array
from ptoref.numeric.natives import doubles
from ptoref.numeric.natives.constants import GROUPED, NX, RNA, RNE, RTM, RTO, RTP, RTZ, UF, UNFUSED
from ptoref.numeric.natives.doubles import WIDTH, magnitude, splat, where_less
from ptoref.numeric.natives.elements import accumulate, double_bits, double_of, scale_value
from ptoref.numeric.natives.formats import ONE
from ptoref.numeric.natives.scaled_products import are_apart

_MOST_SUMS = 32768  # with each row padded to whole vectors
_LARGEST_GROUP = 256
_UNFUSED_STEPS = 32  # the rows of b that are packed at a time
_EXACT_BITS = 50  # A total may take this many, which leaves FP64 room to round it.
_LEAST_NORMAL, _LARGEST = 2.0**-126, 2.0**128 - 2.0**104
_DECLINED = -1

_group_room, _panel_room = stack_array(int64, _LARGEST_GROUP), stack_array(int64, _LARGEST_GROUP * WIDTH)
_sums_room = stack_array(int64, _MOST_SUMS)


@native
def _power(exponent: int) -> Any:
    return double_of(exponent + 1023 << 52)


@native
def _greater(x: Any, y: Any) -> Any:
    return where_less(y, x, x, y)


@native
def _rounded(x: Any, mode: int) -> Any:
    """To a whole number."""
    if mode == RTZ:
        return doubles.trunc(x)
    if mode == RNE:
        return doubles.to_even(x)
    if mode == RTM:
        return doubles.floor(x)
    if mode == RTP:
        return doubles.ceil(x)
    if mode == RNA:
        return doubles.ties_away(x)
    if mode == RTO:
        return doubles.floor(x * splat(0.5)) + doubles.ceil(x * splat(0.5))
    return doubles.with_sign(doubles.floor(x + splat(0.5)), x)


@native
def _pack(values: Any, powers: Any, at: int, code: Any, scale: float, least_normal: float) -> None:
    """A factor's value, and 2 to the power of its exponent, which for a zero is zero."""
    value = np.float64(single(code))
    power = max(double_of(double_bits(value) & 0x7FF << 52), least_normal) if value != 0 else 0.0
    values[at], powers[at] = double_bits(value * scale), double_bits(power * scale)


@native
def _add_group(rule: Any, sums: Any, a: Any, b: Any, steps: int, wants_nx: bool) -> Any:
    """Gives the new sums and their flags. `a` and `b` are values and powers, as `_pack` leaves them."""
    zero, least_normal = splat(0.0), splat(_LEAST_NORMAL)
    largest = where_less(zero, magnitude(sums), _greater(doubles.leading_power(sums), least_normal), zero)
    largest = _greater(largest, splat(_power(rule.least_exponent)))
    for k in range(steps):
        largest = _greater(splat(double_of(a[1][k])) * doubles.load(b[1], k * WIDTH), largest)
    unit = largest * splat(_power(-rule.alignment_bits))
    per_unit = doubles.inverse_power(unit)

    total = zero + _rounded(sums * per_unit, rule.alignment_mode)
    lost = magnitude(total - sums * per_unit)
    for k in range(steps):
        term = splat(double_of(a[0][k])) * doubles.load(b[0], k * WIDTH) * per_unit
        total = total + _rounded(term, rule.alignment_mode)
    for k in range(steps if wants_nx else 0):
        term = splat(double_of(a[0][k])) * doubles.load(b[0], k * WIDTH) * per_unit
        lost = lost + magnitude(_rounded(term, rule.alignment_mode) - term)

    exact = total * unit
    last_place = _greater(doubles.leading_power(exact), least_normal) * splat(_power(-rule.sum_bits))
    result = _rounded(exact * doubles.inverse_power(last_place), rule.sum_mode) * last_place
    error = magnitude(result - exact)
    underflows = doubles.any_above(where_less(magnitude(exact), least_normal, error, zero), zero)
    flags = NX * doubles.any_above(lost + error, zero) | UF * underflows
    return result, _DECLINED if doubles.any_above(magnitude(result), splat(_LARGEST)) else flags


@native
def _add_unfused(sums: Any, a: Any, b: Any, steps: int, descending: bool, wants_nx: bool) -> Any:
    """Like `_add_group`, for unfused sums. It declines a tiny product. A tiny sum is always exact."""
    zero = lost = tiny = splat(0.0)
    for turn in range(steps):
        k = steps - 1 - turn if descending else turn
        exact = splat(double_of(a[0][k])) * doubles.load(b[0], k * WIDTH)
        tiny = tiny + where_less(magnitude(exact), splat(_LEAST_NORMAL), magnitude(exact), zero)
        product = doubles.to_single(exact)
        after = doubles.to_single(sums + product)
        if wants_nx:  # The sum less the greater operand is exact.
            lost = lost + magnitude(product - exact) + magnitude(after - sums - product)
            lost = lost + magnitude(after - product - sums)
        sums = after
    is_beyond = doubles.any_above(magnitude(sums), splat(_LARGEST)) | doubles.any_above(tiny, zero)
    return sums, _DECLINED if is_beyond else NX * doubles.any_above(lost, zero)


@native
def _add_all(
    rule: Any, totals: Any, a: Any, b: Any, rows: int, columns: int, depth: int, block: int,
    cells: Any, scale_cells: Any, flags: int,
) -> int:  # fmt: skip
    """Gives the flags. `totals` has rows of whole vectors."""
    left = _group_room(), _group_room()
    right = _panel_room(), _panel_room()
    a_least, b_least = _power(rule.a_least_normal), _power(rule.b_least_normal)
    size = rule.group_size if rule.method == GROUPED else _UNFUSED_STEPS
    groups, blocks, padded = (depth + size - 1) // size, (depth + block - 1) // block, columns + -columns % WIDTH
    for turn in range(groups):
        first = (groups - 1 - turn if rule.descending else turn) * size
        steps = min(size, depth - first)
        for n in range(0, columns, WIDTH):
            count = min(WIDTH, columns - n)
            for k in range(steps):
                elements, scales = b.elements + (first + k) * columns + n, b.scales + (first + k) // block * columns + n
                if count < WIDTH:
                    doubles.store(right[0], k * WIDTH, splat(0.0))
                    doubles.store(right[1], k * WIDTH, splat(0.0))
                for lane in range(count):
                    scale = scale_value(scale_cells[scales + lane]) if b.is_scaled else 1.0
                    _pack(right[0], right[1], k * WIDTH + lane, cells[elements + lane], scale, b_least)
            for m in range(rows):
                for k in range(steps):
                    at = a.scales + m * blocks + (first + k) // block
                    scale = scale_value(scale_cells[at]) if a.is_scaled else 1.0
                    _pack(left[0], left[1], k, cells[a.elements + m * depth + first + k], scale, a_least)
                sums = doubles.load(totals, m * padded + n)
                if rule.method == GROUPED:
                    sums, raised = _add_group(rule, sums, left, right, steps, flags & NX == 0)
                else:
                    sums, raised = _add_unfused(sums, left, right, steps, rule.descending, flags & NX == 0)
                if raised == _DECLINED:
                    return _DECLINED
                doubles.store(totals, m * padded + n, sums)
                flags |= raised
    return flags


@native
def accumulate_by_rule(
    rule: Any, sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int,
    flags: Any, cells: Any, length: int, scales: Any, scales_length: int,
) -> Any:  # fmt: skip
    padded = columns + -columns % WIDTH
    is_exact = rule.group_size + 1 << rule.alignment_bits + 2 <= 1 << _EXACT_BITS
    if not (rule.method == UNFUSED or (rule.method == GROUPED and is_exact)) or rows * padded > _MOST_SUMS:
        return None
    if not (depth and are_apart(sums, a, b, rows, columns, depth, block, min(length, scales_length))):
        return None

    totals = _sums_room()
    for m in range(rows):
        doubles.store(totals, m * padded + max(padded - WIDTH, 0), splat(0.0))
        for n in range(columns):
            start = 0.0 if rule.addend_last else np.float64(single(cells[sums + m * columns + n]))
            totals[m * padded + n] = double_bits(start)
    raised = _add_all(rule, totals, a, b, rows, columns, depth, block, cells, scales, i64(flags[0]))
    if raised == _DECLINED:
        return None
    flags[0] = raised
    for m in range(rows):
        for n in range(columns):
            at, total = sums + m * columns + n, i64(single_bits(np.float32(double_of(totals[m * padded + n]))))
            cells[at] = accumulate(total, cells[at], ONE, 1.0, flags) if rule.addend_last else total
    return True
