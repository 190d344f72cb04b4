"""Vectors of 32-bit lanes, two registers long, for natives whose loops LLVM would not arrange well by itself.

A lane holds an integer, or the bits of an FP32. No function here raises a floating-point flag unless it says so.
"""

from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types

from ptoref.asl.numba.intrinsics import I32, call_llvm, llvm_type, primitive, resize, splat_lanes

_IS_WIDE = llvm.get_host_cpu_features().get("avx512f", False)
LANES = 32 if _IS_WIDE else 16
IN_REGISTERS = 8 if _IS_WIDE else 4  # the vectors that half of the registers hold

FLOATS, INTEGERS, PAIRS = range(3)
"""How `multiply_add` reads its factors: as FP32, as 32-bit integers, or as two signed 16-bit integers in each lane."""

_INTEGERS, _FLOATS = ir.VectorType(I32, LANES), ir.VectorType(ir.FloatType(), LANES)
_LANE_NUMBERS = _INTEGERS(list(range(LANES)))
VECTOR = llvm_type("vector", _INTEGERS)


def _constant(value: int) -> Any:
    return _INTEGERS([value] * LANES)


def _splat(b: Any, word: Any) -> Any:
    return splat_lanes(b, resize(b, word, 32), LANES)


def _any(b: Any, truths: Any) -> Any:
    mask = b.bitcast(truths, ir.IntType(LANES))
    return b.icmp_unsigned("!=", mask, mask.type(0))


def _access(b: Any, values: Any, index: Any, count: Any) -> tuple[Any, Any, Any]:
    """The address of the vector, whether all its lanes take part, and the mask of those that do."""
    place = b.bitcast(b.gep(values, [index]), _INTEGERS.as_pointer())
    return place, b.icmp_signed(">=", count, count.type(LANES)), b.icmp_signed("<", _LANE_NUMBERS, _splat(b, count))


def _call_masked(b: Any, name: str, result: Any, *args: Any) -> Any:
    shape = ir.FunctionType(result, [arg.type for arg in args])
    return b.call(b.module.declare_intrinsic(f"llvm.masked.{name}.v{LANES}i32.p0", fnty=shape), args)


def _load(b: Any, values: Any, index: Any, count: Any) -> Any:
    place, is_full, mask = _access(b, values, index, count)
    with b.if_else(is_full, likely=True) as (if_full, if_partial):
        with if_full:
            full = b.load(place, align=4), b.block
        with if_partial:
            first = _splat(b, b.load(b.gep(values, [index])))
            partial = _call_masked(b, "load", _INTEGERS, place, I32(4), mask, first), b.block
    vector = b.phi(_INTEGERS)
    vector.add_incoming(*full)
    vector.add_incoming(*partial)
    return vector


def _store(b: Any, values: Any, index: Any, count: Any, vector: Any) -> None:
    place, is_full, mask = _access(b, values, index, count)
    with b.if_else(is_full, likely=True) as (if_full, if_partial):
        with if_full:
            b.store(vector, place, 4)
        with if_partial:
            _call_masked(b, "store", ir.VoidType(), vector, place, I32(4), mask)


def _fused(b: Any, x: Any, y: Any, z: Any) -> Any:
    return b.bitcast(
        call_llvm(b, f"llvm.fma.v{LANES}f32", *(b.bitcast(each, _FLOATS) for each in (x, y, z))), _INTEGERS
    )


def _multiply(b: Any, x: Any, y: Any) -> Any:
    return b.bitcast(b.fmul(b.bitcast(x, _FLOATS), b.bitcast(y, _FLOATS)), _INTEGERS)


def _pair_products(b: Any, x: Any, y: Any) -> Any:
    """LLVM recognises this as pmaddwd and, with the addition that follows, as vpdpwssd."""
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    products = b.mul(*(b.sext(b.bitcast(each, narrow), wide) for each in (x, y)))
    return b.add(*(b.shuffle_vector(products, products, _INTEGERS(list(range(n, 2 * LANES, 2)))) for n in (0, 1)))


def _multiply_add(b: Any, kind: Any, x: Any, y: Any, z: Any) -> Any:
    products = b.select(b.icmp_signed("==", kind, kind.type(PAIRS)), _pair_products(b, x, y), b.mul(x, y))
    return b.select(b.icmp_signed("==", kind, kind.type(FLOATS)), _fused(b, x, y, z), b.add(products, z))


def _multiply_add_scaled(b: Any, x: Any, x_exponent: Any, y: Any, y_exponent: Any, z: Any) -> Any:
    exponent = b.add(x_exponent, y_exponent)
    # A product beyond 2^200 overflows any sum, and one below 2^-200 only makes it inexact.
    for name, limit in ("smin", 200), ("smax", -200):
        exponent = call_llvm(b, f"llvm.{name}.v{LANES}i32", exponent, _constant(limit))
    x_share = b.ashr(exponent, _constant(1))
    x_power, y_power = (b.shl(b.add(n, _constant(127)), _constant(23)) for n in (x_share, b.sub(exponent, x_share)))
    return _fused(b, _multiply(b, x, x_power), _multiply(b, y, y_power), z)


def _are_nans(b: Any, x: Any) -> Any:
    return b.icmp_signed(">", b.and_(x, _constant(0x7FFFFFFF)), _constant(0x7F800000))


def _exceeds_16_bits(b: Any, x: Any, y: Any) -> Any:
    unsigned = b.or_(*(b.add(each, _constant(0x8000)) for each in (x, y)))
    return b.lshr(unsigned, _constant(16))


load = primitive(VECTOR, _load)
"""`load(values, index, count)` reads at most `count` lanes. Those that are left over repeat the first."""

store = primitive(types.none, _store)
"""`store(values, index, count, vector)` writes at most `count` lanes."""

splat = primitive(VECTOR, _splat)
"""`splat(word)` has the low 32 bits of the word in every lane."""

either = primitive(VECTOR, lambda b, x, y: b.or_(x, y))
"""`either(x, y)` is the bitwise OR."""

any_set = primitive(types.boolean, lambda b, x: _any(b, b.icmp_unsigned("!=", x, _constant(0))))
"""`any_set(x)` says whether any lane is other than zero."""

multiply = primitive(VECTOR, _multiply)
"""`multiply(x, y)` is the FP32 product, and raises its flags."""

differences = primitive(VECTOR, lambda b, x, y: b.xor(x, y))
"""`differences(x, y)` has the bits in which x and y differ."""

multiply_add = primitive(VECTOR, _multiply_add)
"""`multiply_add(kind, x, y, z)` is x * y + z. FP32 is fused, and raises its flags. Integers wrap."""

multiply_add_scaled = primitive(VECTOR, _multiply_add_scaled)
"""`multiply_add_scaled(x, m, y, n, z)` is x * 2^m * y * 2^n + z in FP32, fused, and raises its flags.

A magnitude of x or y that is finite and not zero must lie between 1 and 2.
"""

has_nan = primitive(types.boolean, lambda b, x: _any(b, _are_nans(b, x)))

replace_nans = primitive(VECTOR, lambda b, x, code: b.select(_are_nans(b, x), _splat(b, code), x))
"""`replace_nans(x, code)` puts that code in each lane that holds an FP32 NaN."""

pair = primitive(VECTOR, lambda b, x, y: b.or_(b.and_(x, _constant(0xFFFF)), b.shl(y, _constant(16))))
"""`pair(x, y)` has the low 16 bits of x in the low half of each lane, and those of y in the high half."""

exceeds_16_bits = primitive(VECTOR, _exceeds_16_bits)
"""`exceeds_16_bits(x, y)` is set in the lanes where x or y is no signed 16-bit integer."""
