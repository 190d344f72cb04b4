"""Signed 32-bit integers that stay 32 bits wide. Numba widens its own to 64 bits, of which a vector holds half as many.

An operator with such an integer on either side truncates the other side, and wraps.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from ptoref.asl.numba.intrinsics import I32, llvm_type, primitive, resize

_ARITHMETIC = {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "and_": "and_",
    "or_": "or_",
    "xor": "xor",
    "lshift": "shl",
    "rshift": "lshr",
}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "gt": ">"}
_INT32 = llvm_type("narrow_int32", I32)


def _define(name: str, result: Any, build: Callable[..., Any]) -> None:
    def lower(context: Any, builder: Any, typed: Any, args: Any) -> Any:
        return build(builder, *(resize(builder, arg, 32) for arg in args))

    function, own = getattr(operator, name), type(_INT32)
    type_callable(function)(lambda _: lambda x, y: result if _INT32 in (x, y) else None)
    for sides in (own, own), (own, types.Integer), (types.Integer, own), (own, types.Boolean):
        lower_builtin(function, *sides)(lower)


for _name, _method in _ARITHMETIC.items():
    _define(_name, _INT32, lambda builder, x, y, method=_method: getattr(builder, method)(x, y))
for _name, _symbol in _COMPARISONS.items():
    _define(_name, types.boolean, lambda builder, x, y, symbol=_symbol: builder.icmp_signed(symbol, x, y))

i32 = primitive(_INT32, lambda b, x: resize(b, x, 32))
"""`i32(integer)` is its low 32 bits. `>>` shifts zeros in."""

i64 = primitive(types.int64, lambda b, x: resize(b, x, 64))
"""`i64(x)` zero-extends one to an ordinary integer."""

choose = primitive(_INT32, lambda b, test, x, y: b.select(test, resize(b, x, 32), resize(b, y, 32)))
"""`choose(condition, x, y)` is one of two integers, in 32 bits, with no branch."""

single = primitive(types.float32, lambda b, x: b.bitcast(resize(b, x, 32), ir.FloatType()))
"""`single(integer)` is the FP32 with those bits."""

single_bits = primitive(_INT32, lambda b, x: b.bitcast(x, I32))
"""`single_bits(float32)` is the reverse."""

fused = primitive(None, lambda b, x, y, z: b.fma(x, y, z))
"""`fused(x, y, z)` is x * y + z, rounded once."""
