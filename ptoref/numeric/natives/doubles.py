"""Vectors of 32 doubles, with `+`, `-` and `*`. LLVM spreads one over as many registers as the host needs."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from ptoref.asl.numba.intrinsics import I64, call_llvm, llvm_type, primitive, splat_lanes

WIDTH = 32

_DOUBLES, _WORDS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(I64, WIDTH)
_EXPONENT_FIELD = _WORDS([0x7FF << 52] * WIDTH)
_TWICE_THE_BIAS = _WORDS([2 * 1023 << 52] * WIDTH)


_TYPE = llvm_type("doubles", _DOUBLES)

for _operator, _method in (operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul"):
    type_callable(_operator)(lambda _: lambda x, y: _TYPE if x == y == _TYPE else None)
    lower_builtin(_operator, _TYPE, _TYPE)(lambda _, b, __, args, method=_method: getattr(b, method)(*args))


def _function(name: str) -> Any:
    return primitive(_TYPE, lambda b, x: call_llvm(b, f"llvm.{name}.v{WIDTH}f64", x))


def _place(b: Any, words: Any, index: Any) -> Any:
    return b.bitcast(b.gep(words, [index]), _DOUBLES.as_pointer())


def _any_above(b: Any, x: Any, y: Any) -> Any:
    lanes = b.bitcast(b.fcmp_unordered(">", x, y), ir.IntType(WIDTH))
    return b.icmp_unsigned("!=", lanes, lanes.type(0))


with_sign = primitive(_TYPE, lambda b, x, y: call_llvm(b, f"llvm.copysign.v{WIDTH}f64", x, y))
magnitude, floor, ceil, trunc, to_even, ties_away = map(_function, ("fabs", "floor", "ceil", "trunc", "rint", "round"))

load = primitive(_TYPE, lambda b, words, index: b.load(_place(b, words, index), align=8))
"""`load(words, index)` reads the bits of 32 doubles."""

store = primitive(types.none, lambda b, words, index, x: b.store(x, _place(b, words, index), 8))

splat = primitive(_TYPE, lambda b, x: splat_lanes(b, x, WIDTH))

where_less = primitive(_TYPE, lambda b, x, y, then, other: b.select(b.fcmp_ordered("<", x, y), then, other))

any_above = primitive(types.boolean, _any_above)
"""`any_above(x, y)` counts a NaN as above."""

leading_power = primitive(_TYPE, lambda b, x: b.bitcast(b.and_(b.bitcast(x, _WORDS), _EXPONENT_FIELD), _DOUBLES))
"""The greatest power of two that a magnitude reaches, or zero."""

inverse_power = primitive(_TYPE, lambda b, x: b.bitcast(b.sub(_TWICE_THE_BIAS, b.bitcast(x, _WORDS)), _DOUBLES))
"""1 / x, for a power of two."""

to_single = primitive(_TYPE, lambda b, x: b.fpext(b.fptrunc(x, ir.VectorType(ir.FloatType(), WIDTH)), _DOUBLES))
"""Rounds to FP32."""
