"""Vectors of eight 32-bit lanes, for natives whose loops LLVM would not arrange well by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from ptoref.asl.numba.primitives import I64, Expansion, Primitive

LANES = 8

_I32 = ir.IntType(32)
_INTEGERS, _FLOATS = ir.VectorType(_I32, LANES), ir.VectorType(ir.FloatType(), LANES)
_WORDS = ir.VectorType(I64, LANES // 2)
_LOW_HALVES, _HALF_WORD = _WORDS([(1 << 32) - 1] * _WORDS.count), _WORDS([32] * _WORDS.count)


class _Vector(types.Type):  # type: ignore[misc]
    pass


register_model(_Vector)(lambda manager, vector: models.PrimitiveModel(manager, vector, _INTEGERS))
_VECTOR = _Vector("vector")


def _places(b: Expansion, words: Any, index: Any) -> list[Any]:
    """The first four words go to the even lanes and the others to the odd ones, which takes no shuffle."""
    return [b.bitcast(b.gep(words, [b.add(index, I64(n))]), _WORDS.as_pointer()) for n in (0, _WORDS.count)]


def _load(b: Expansion, words: Any, index: Any) -> Any:
    even, odd = (b.load(place, align=8) for place in _places(b, words, index))
    return b.bitcast(b.or_(b.and_(even, _LOW_HALVES), b.shl(odd, _HALF_WORD)), _INTEGERS)


def _store(b: Expansion, words: Any, index: Any, vector: Any) -> None:
    pairs, (even, odd) = b.bitcast(vector, _WORDS), _places(b, words, index)
    b.store(b.and_(pairs, _LOW_HALVES), even, 8)
    b.store(b.lshr(pairs, _HALF_WORD), odd, 8)


def _splat(b: Expansion, word: Any) -> Any:
    first = b.insert_element(_INTEGERS(None), b.trunc(word, _I32), _I32(0))
    return b.shuffle_vector(first, first, _INTEGERS(None))


def _multiply_add(b: Expansion, in_floats: Any, x: Any, y: Any, z: Any) -> Any:
    fma = cgutils.get_or_insert_function(b.module, ir.FunctionType(_FLOATS, [_FLOATS] * 3), f"llvm.fma.v{LANES}f32")
    fused = b.call(fma, [b.bitcast(vector, _FLOATS) for vector in (x, y, z)])
    return b.select(in_floats, b.bitcast(fused, _INTEGERS), b.add(b.mul(x, y), z))


def _room(b: Expansion, _: Any) -> Any:
    with b.goto_entry_block():
        return b.alloca(_INTEGERS, b.literal(0))


room: Any = Primitive("room", lambda _: types.CPointer(_VECTOR), _room)
"""`room(count)` is an array on the stack for a literal number of vectors."""

load: Any = Primitive("load_vector", lambda *_: _VECTOR, _load)
"""`load(words, index)` is the low halves of eight words, in an order that only `store` knows."""

store: Any = Primitive("store_vector", lambda *_: types.none, _store)
"""`store(words, index, vector)` puts them back, zero-extended."""

splat: Any = Primitive("splat", lambda *_: _VECTOR, _splat)
"""`splat(word)` has the low half of a word in every lane."""

multiply_add: Any = Primitive("multiply_add", lambda *_: _VECTOR, _multiply_add)
"""`multiply_add(in_floats, x, y, z)` is x * y + z: fused in FP32, or else wrapped."""
