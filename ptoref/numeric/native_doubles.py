"""Vectors of 32 doubles, with `+`, `-` and `*`. LLVM spreads one over as many registers as the host needs."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from ptoref.asl.numba.primitives import I64, Expansion, Primitive

WIDTH = 32

_DOUBLES, _WORDS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(I64, WIDTH)
_EXPONENT_FIELD = _WORDS([0x7FF << 52] * WIDTH)
_TWICE_THE_BIAS = _WORDS([2 * 1023 << 52] * WIDTH)


class _Doubles(types.Type):  # type: ignore[misc]
    pass


register_model(_Doubles)(lambda manager, doubles: models.PrimitiveModel(manager, doubles, _DOUBLES))
_TYPE = _Doubles("doubles")

for _operator, _method in (operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul"):
    type_callable(_operator)(lambda _: lambda x, y: _TYPE if x == y == _TYPE else None)
    lower_builtin(_operator, _Doubles, _Doubles)(lambda _, b, __, args, method=_method: getattr(b, method)(*args))


def _primitive(name: str, build: Any) -> Any:
    return Primitive(f"doubles_{name}", lambda *_: _TYPE, build)


def _intrinsic(name: str) -> Any:
    def build(b: Expansion, *args: Any) -> Any:
        shape = ir.FunctionType(_DOUBLES, [_DOUBLES] * len(args))
        return b.call(cgutils.get_or_insert_function(b.module, shape, f"llvm.{name}.v{WIDTH}f64"), args)

    return _primitive(name, build)


def _place(b: Expansion, words: Any, index: Any) -> Any:
    return b.bitcast(b.gep(words, [index]), _DOUBLES.as_pointer())


def _splat(b: Expansion, value: Any) -> Any:
    first = b.insert_element(_DOUBLES(None), value, I64(0))
    return b.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _any_above(b: Expansion, x: Any, y: Any) -> Any:
    lanes = b.bitcast(b.fcmp_unordered(">", x, y), ir.IntType(WIDTH))
    return b.icmp_unsigned("!=", lanes, lanes.type(0))


def _store(b: Expansion, words: Any, index: Any, x: Any) -> None:
    b.store(x, _place(b, words, index), 8)


magnitude, with_sign = _intrinsic("fabs"), _intrinsic("copysign")
floor, ceil, trunc, to_even, ties_away = map(_intrinsic, ("floor", "ceil", "trunc", "rint", "round"))

load = _primitive("load", lambda b, words, index: b.load(_place(b, words, index), align=8))
"""`load(words, index)` reads the bits of 32 doubles."""

store: Any = Primitive("doubles_store", lambda *_: types.none, _store)

splat = _primitive("splat", _splat)

where_less = _primitive("where_less", lambda b, x, y, then, other: b.select(b.fcmp_ordered("<", x, y), then, other))

any_above: Any = Primitive("doubles_any_above", lambda *_: types.boolean, _any_above)
"""`any_above(x, y)` counts a NaN as above."""

leading_power = _primitive("power", lambda b, x: b.bitcast(b.and_(b.bitcast(x, _WORDS), _EXPONENT_FIELD), _DOUBLES))
"""The greatest power of two that a magnitude reaches, or zero."""

inverse_power = _primitive("inverse", lambda b, x: b.bitcast(b.sub(_TWICE_THE_BIAS, b.bitcast(x, _WORDS)), _DOUBLES))
"""1 / x, for a power of two."""

to_single = _primitive("single", lambda b, x: b.fpext(b.fptrunc(x, ir.VectorType(ir.FloatType(), WIDTH)), _DOUBLES))
"""Rounds to FP32."""
