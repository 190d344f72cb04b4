"""The twins that serve under any choice of numerics.

Those choices all concern the edges of a format: subnormals, tiny results, overflow, infinities and NaNs. A conservative
twin runs the plain one, and declines whatever comes near an edge.
"""

from typing import Any

import numpy as np
from numba import int32

from ptoref.asl.numba.int32 import choose, i32, single
from ptoref.asl.numba.intrinsics import native, offset, present, stack_array
from ptoref.numeric.natives import elements as plain
from ptoref.numeric.natives import grouped_sums, products, scaled_products
from ptoref.numeric.natives.constants import FP32, GROUPED, NAN_SCALE, NX, UNIT_SCALE
from ptoref.numeric.natives.formats import INFINITY, MAGNITUDE, is_ordinary, is_zero
from ptoref.numeric.natives.products import is_apart
from ptoref.numeric.natives.scaled_products import are_apart

_ROUNDING_ALLOWANCE = 1.01  # 65,535 roundings add less than that to a sum.
_LEAST_NORMAL = 2.0**-126
_flags_room = stack_array(int32, 1)


@native
def _no_flags() -> Any:
    flags = _flags_room()
    flags[0] = 0
    return flags


@native
def _kept(dtype: int, result: Any, raised: Any, has_ordinary_operands: bool, flags: Any) -> Any:
    if result is None:
        return None
    code = present(result)
    allowed = 0 if is_zero(dtype, code) else NX
    if not has_ordinary_operands & is_ordinary(dtype, code) & (raised[0] & ~allowed == 0):
        return None
    flags[0] |= raised[0]
    return code


def _unary(twin: Any) -> Any:
    def conservative(dtype: int, a: Any, rounding: Any, flags: Any) -> Any:
        raised = _no_flags()
        return _kept(dtype, twin(dtype, a, rounding, raised), raised, is_ordinary(dtype, a), flags)

    return native(conservative)


def _binary(twin: Any) -> Any:
    def conservative(dtype: int, a: Any, b: Any, rounding: Any, flags: Any) -> Any:
        raised, are_ordinary = _no_flags(), is_ordinary(dtype, a) & is_ordinary(dtype, b)
        return _kept(dtype, twin(dtype, a, b, rounding, raised), raised, are_ordinary, flags)

    return native(conservative)


recip, sqrt, rsqrt, exp, log = map(_unary, (plain.recip, plain.sqrt, plain.rsqrt, plain.exp, plain.log))
add, sub, mul, div = map(_binary, (plain.add, plain.sub, plain.mul, plain.div))


@native
def convert(src: int, dst: int, x: Any, rounding: Any, flags: Any) -> Any:
    raised = _no_flags()
    return _kept(dst, plain.convert(src, dst, x, rounding, raised), raised, is_ordinary(src, x), flags)


@native
def mul_add(dtype: int, a: Any, b: Any, c: Any, rounding: Any, flags: Any) -> Any:
    raised, are_ordinary = _no_flags(), is_ordinary(dtype, a) & is_ordinary(dtype, b) & is_ordinary(dtype, c)
    return _kept(dtype, plain.mul_add(dtype, a, b, c, rounding, raised), raised, are_ordinary, flags)


@native
def accumulate_product(total: Any, a_type: int, a: Any, b_type: int, b: Any, flags: Any) -> Any:
    raised, are_ordinary = _no_flags(), is_ordinary(FP32, total) & is_ordinary(FP32, a) & is_ordinary(FP32, b)
    return _kept(FP32, plain.accumulate_product(total, a_type, a, b_type, b, raised), raised, are_ordinary, flags)


@native
def _ends(values: Any, count: int) -> tuple[float, float]:
    """The greatest magnitude, which may be a NaN, and the least that is not zero."""
    greatest, below_least = i32(0), i32(INFINITY - 1)
    for n in range(count):
        magnitude = i32(values[n]) & MAGNITUDE
        below = magnitude - 1 & MAGNITUDE
        greatest = choose(magnitude > greatest, magnitude, greatest)
        below_least = choose(below < below_least, below, below_least)
    return np.float64(single(greatest)), np.float64(single(below_least + 1))


@native
def _scaled_ends(values: Any, count: int, scales: Any, scales_count: int) -> tuple[float, float]:
    """Bounds on the magnitudes of the elements times their scales. The lower is zero if an element is subnormal."""
    most, least = _ends(values, count)
    high, low = (0, NAN_SCALE) if scales_count else (UNIT_SCALE, UNIT_SCALE)
    for n in range(scales_count):
        high, low = max(high, scales[n] & 0xFF), min(low, scales[n] & 0xFF)
    return most * plain.scale_value(high), least * plain.scale_value(low) if least >= _LEAST_NORMAL else 0.0


@native
def _stays_normal(sums: Any, count: int, a_ends: Any, b_ends: Any, depth: int) -> bool:
    """Every product and sum is a multiple of a normal power of two, and is far from overflow."""
    most, least = _ends(sums, count)
    bound = (most + depth * a_ends[0] * b_ends[0]) * _ROUNDING_ALLOWANCE
    return bound < 2.0**127 and least * 2.0**-24 >= _LEAST_NORMAL and a_ends[1] * b_ends[1] * 2.0**-48 >= _LEAST_NORMAL


@native
def _run_stays_normal(
    sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int, cells: Any, scales: Any, length: int
) -> bool:
    if not are_apart(sums, a, b, rows, columns, depth, block, length):
        return False
    blocks = (depth + block - 1) // block
    left = _scaled_ends(offset(cells, a.elements), rows * depth, offset(scales, a.scales), rows * blocks * a.is_scaled)
    right = _scaled_ends(
        offset(cells, b.elements), depth * columns, offset(scales, b.scales), blocks * columns * b.is_scaled
    )
    return _stays_normal(offset(cells, sums), rows * columns, left, right, depth)


@native
def accumulate_floats(
    sums: int, a: int, b: int, rows: int, columns: int, depth: int, flags: Any, cells: Any, length: int
) -> Any:
    count = rows * columns
    if not is_apart(sums, count, a, rows * depth, length) & is_apart(sums, count, b, depth * columns, length):
        return None
    left = _scaled_ends(offset(cells, a), rows * depth, cells, 0)
    right = _scaled_ends(offset(cells, b), depth * columns, cells, 0)
    if not _stays_normal(offset(cells, sums), count, left, right, depth):
        return None
    return products.accumulate_floats(sums, a, b, rows, columns, depth, flags, cells, length)


@native
def accumulate_scaled(
    in_floats: bool, sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int,
    flags: Any, cells: Any, length: int, scales: Any, scales_length: int,
) -> Any:  # fmt: skip
    if not _run_stays_normal(sums, a, b, rows, columns, depth, block, cells, scales, min(length, scales_length)):
        return None
    return scaled_products.accumulate_scaled(
        in_floats, sums, a, b, rows, columns, depth, block, flags, cells, length, scales, scales_length
    )


@native
def accumulate_by_rule(
    rule: Any, sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int,
    flags: Any, cells: Any, length: int, scales: Any, scales_length: int,
) -> Any:  # fmt: skip
    """Groups that are rounded coarsely may outgrow the bound. The plain twin declines that, except in a last addend."""
    if rule.addend_last and rule.method == GROUPED:
        return None
    if not _run_stays_normal(sums, a, b, rows, columns, depth, block, cells, scales, min(length, scales_length)):
        return None
    return grouped_sums.accumulate_by_rule(
        rule, sums, a, b, rows, columns, depth, block, flags, cells, length, scales, scales_length
    )
