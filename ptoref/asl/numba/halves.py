"""Signed 32-bit integers that stay so. Numba widens its own to 64 bits, of which a vector holds half as many.

An operator with a half on either side truncates the other side, and wraps.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from ptoref.asl.numba.primitives import Expansion, Primitive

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


class _Half(types.Type):  # type: ignore[misc]
    pass


register_model(_Half)(lambda manager, half: models.PrimitiveModel(manager, half, ir.IntType(32)))
_HALF = _Half("half")


def _define(name: str, result: Any, build: Callable[..., Any]) -> None:
    def lower(context: Any, builder: Any, typed: Any, args: Any) -> Any:
        return build(builder, *(Expansion(context, builder, typed.args).resize(arg, 32) for arg in args))

    function = getattr(operator, name)
    type_callable(function)(lambda _: lambda x, y: result if _HALF in (x, y) else None)
    for sides in (_Half, _Half), (_Half, types.Integer), (types.Integer, _Half), (_Half, types.Boolean):
        lower_builtin(function, *sides)(lower)


for _name, _method in _ARITHMETIC.items():
    _define(_name, _HALF, lambda builder, x, y, method=_method: getattr(builder, method)(x, y))
for _name, _symbol in _COMPARISONS.items():
    _define(_name, types.boolean, lambda builder, x, y, symbol=_symbol: builder.icmp_signed(symbol, x, y))

half: Any = Primitive("half", lambda _: _HALF, lambda b, x: b.resize(x, 32))
"""`half(integer)` is its low 32 bits. `>>` shifts zeros in."""

whole: Any = Primitive("whole", lambda _: types.int64, lambda b, x: b.resize(x, 64))
"""`whole(half)` zero-extends."""

choose: Any = Primitive(
    "choose", lambda *_: _HALF, lambda b, test, x, y: b.select(test, b.resize(x, 32), b.resize(y, 32))
)
"""`choose(condition, x, y)` is one of two integers, as a half, with no branch."""

single: Any = Primitive("single", lambda _: types.float32, lambda b, x: b.bitcast(b.resize(x, 32), ir.FloatType()))
"""`single(integer)` is the FP32 with those bits."""

single_bits: Any = Primitive("single_bits", lambda _: _HALF, lambda b, x: b.bitcast(x, ir.IntType(32)))
"""`single_bits(float32)` is the reverse."""

fused: Any = Primitive("fused", lambda x, *_: x, lambda b, x, y, z: b.fma(x, y, z))
"""`fused(x, y, z)` is x * y + z, rounded once."""
