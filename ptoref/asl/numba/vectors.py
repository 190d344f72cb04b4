"""Vectors of 32-bit lanes, two registers long, for natives whose loops LLVM would not arrange well by itself."""

from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from ptoref.asl.numba.primitives import Expansion, Primitive

_IS_WIDE = llvm.get_host_cpu_features().get("avx512f", False)
LANES = 32 if _IS_WIDE else 16
IN_REGISTERS = 8 if _IS_WIDE else 4  # the vectors that half of the registers hold

_I32 = ir.IntType(32)
_INTEGERS, _FLOATS = ir.VectorType(_I32, LANES), ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):  # type: ignore[misc]
    pass


register_model(_Vector)(lambda manager, vector: models.PrimitiveModel(manager, vector, _INTEGERS))
_VECTOR = _Vector("vector")


def _place(b: Expansion, halves: Any, index: Any) -> Any:
    return b.bitcast(b.gep(halves, [index]), _INTEGERS.as_pointer())


def _splat(b: Expansion, word: Any) -> Any:
    first = b.insert_element(_INTEGERS(None), b.resize(word, 32), _I32(0))
    return b.shuffle_vector(first, first, _INTEGERS(None))


def _multiply_add(b: Expansion, in_floats: Any, x: Any, y: Any, z: Any) -> Any:
    fma = cgutils.get_or_insert_function(b.module, ir.FunctionType(_FLOATS, [_FLOATS] * 3), f"llvm.fma.v{LANES}f32")
    fused = b.call(fma, [b.bitcast(vector, _FLOATS) for vector in (x, y, z)])
    return b.select(in_floats, b.bitcast(fused, _INTEGERS), b.add(b.mul(x, y), z))


def _room(b: Expansion, _: Any) -> Any:
    with b.goto_entry_block():
        return b.bitcast(b.alloca(ir.ArrayType(_INTEGERS, b.literal(0))), _INTEGERS.as_pointer())


room: Any = Primitive("room", lambda _: types.CPointer(_VECTOR), _room)
"""`room(count)` is an array on the stack for a literal number of vectors."""

load: Any = Primitive("load_vector", lambda *_: _VECTOR, lambda b, *at: b.load(_place(b, *at), align=4))
"""`load(halves, index)` is the vector that starts there."""

store: Any = Primitive("store_vector", lambda *_: types.none, lambda b, p, n, x: b.store(x, _place(b, p, n), 4))
"""`store(halves, index, vector)` is the reverse."""

splat: Any = Primitive("splat", lambda *_: _VECTOR, _splat)
"""`splat(word)` has the low half of a word in every lane."""

multiply_add: Any = Primitive("multiply_add", lambda *_: _VECTOR, _multiply_add)
"""`multiply_add(in_floats, x, y, z)` is x * y + z: fused in FP32, or else wrapped."""
