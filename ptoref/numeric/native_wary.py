"""The twins that serve under any choice of numerics.

Those choices all concern the edges of a format: subnormals, tiny results, overflow, infinities and NaNs. A wary twin
runs the plain one, and declines whatever comes near an edge.
"""

from typing import Any

from numba import int32

from ptoref.asl.numba.intrinsics import native, offset, present, stack_array
from ptoref.numeric import native as plain
from ptoref.numeric import native_products, native_sums
from ptoref.numeric.native_flags import ROUNDING_ALLOWANCE, ends
from ptoref.numeric.native_formats import FP32, NX, is_ordinary, is_zero
from ptoref.numeric.native_products import are_apart, is_apart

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
    def wary(dtype: int, a: Any, rounding: Any, flags: Any) -> Any:
        raised = _no_flags()
        return _kept(dtype, twin(dtype, a, rounding, raised), raised, is_ordinary(dtype, a), flags)

    return native(wary)


def _binary(twin: Any) -> Any:
    def wary(dtype: int, a: Any, b: Any, rounding: Any, flags: Any) -> Any:
        raised, are_ordinary = _no_flags(), is_ordinary(dtype, a) & is_ordinary(dtype, b)
        return _kept(dtype, twin(dtype, a, b, rounding, raised), raised, are_ordinary, flags)

    return native(wary)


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
def _scaled_ends(values: Any, count: int, scales: Any, scales_count: int) -> tuple[float, float]:
    """The least is zero if an element is subnormal."""
    most, least = ends(values, count)
    high, low = (0, 255) if scales_count else (127, 127)
    for n in range(scales_count):
        high, low = max(high, scales[n] & 0xFF), min(low, scales[n] & 0xFF)
    return most * plain.scale_value(high), least * plain.scale_value(low) if least >= _LEAST_NORMAL else 0.0


@native
def _stays_normal(sums: Any, count: int, a_ends: Any, b_ends: Any, depth: int) -> bool:
    """Every product and sum is a multiple of a normal power of two, and is far from overflow."""
    most, least = ends(sums, count)
    bound = (most + depth * a_ends[0] * b_ends[0]) * ROUNDING_ALLOWANCE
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
def accumulate_products(
    in_floats: bool, sums: int, a: int, b: int, rows: int, columns: int, depth: int,
    flags: Any, cells: Any, length: int, scales: Any, scales_length: int,
) -> Any:  # fmt: skip
    count = rows * columns
    if not is_apart(sums, count, a, rows * depth, length) & is_apart(sums, count, b, depth * columns, length):
        return None
    if in_floats:
        left = _scaled_ends(offset(cells, a), rows * depth, scales, 0)
        right = _scaled_ends(offset(cells, b), depth * columns, scales, 0)
        if not _stays_normal(offset(cells, sums), count, left, right, depth):
            return None
    return native_products.accumulate_products(
        in_floats, sums, a, b, rows, columns, depth, flags, cells, length, scales, scales_length
    )


@native
def accumulate_scaled_products(
    in_floats: bool, sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int,
    flags: Any, cells: Any, length: int, scales: Any, scales_length: int,
) -> Any:  # fmt: skip
    if not _run_stays_normal(sums, a, b, rows, columns, depth, block, cells, scales, min(length, scales_length)):
        return None
    return native_products.accumulate_scaled_products(
        in_floats, sums, a, b, rows, columns, depth, block, flags, cells, length, scales, scales_length
    )


@native
def accumulate_by_rule(
    rule: Any, sums: int, a: Any, b: Any, rows: int, columns: int, depth: int, block: int,
    flags: Any, cells: Any, length: int, scales: Any, scales_length: int,
) -> Any:  # fmt: skip
    """Groups that are rounded coarsely may outgrow the bound. The plain twin declines that, except in a last addend."""
    if rule.addend_last and rule.method == native_sums.GROUPED:
        return None
    if not _run_stays_normal(sums, a, b, rows, columns, depth, block, cells, scales, min(length, scales_length)):
        return None
    return native_sums.accumulate_by_rule(
        rule, sums, a, b, rows, columns, depth, block, flags, cells, length, scales, scales_length
    )
