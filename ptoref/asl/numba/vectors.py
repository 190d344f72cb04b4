"""Vectors of 32-bit lanes, two registers long, for natives whose loops LLVM would not arrange well by itself."""

from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types

from ptoref.asl.numba.intrinsics import I32, call_llvm, llvm_type, primitive, resize, splat_lanes

_IS_WIDE = llvm.get_host_cpu_features().get("avx512f", False)
LANES = 32 if _IS_WIDE else 16
IN_REGISTERS = 8 if _IS_WIDE else 4  # the vectors that half of the registers hold

_INTEGERS, _FLOATS = ir.VectorType(I32, LANES), ir.VectorType(ir.FloatType(), LANES)
VECTOR = llvm_type("vector", _INTEGERS)


def _place(b: Any, halves: Any, index: Any) -> Any:
    return b.bitcast(b.gep(halves, [index]), _INTEGERS.as_pointer())


def _multiply_add(b: Any, in_floats: Any, x: Any, y: Any, z: Any) -> Any:
    fused = call_llvm(b, f"llvm.fma.v{LANES}f32", *(b.bitcast(vector, _FLOATS) for vector in (x, y, z)))
    return b.select(in_floats, b.bitcast(fused, _INTEGERS), b.add(b.mul(x, y), z))


load = primitive(VECTOR, lambda b, halves, index: b.load(_place(b, halves, index), align=4))
"""`load(halves, index)` is the vector that starts there."""

store = primitive(types.none, lambda b, halves, index, x: b.store(x, _place(b, halves, index), 4))
"""`store(halves, index, vector)` is the reverse."""

splat = primitive(VECTOR, lambda b, word: splat_lanes(b, resize(b, word, 32), LANES))
"""`splat(word)` has the low half of a word in every lane."""

multiply_add = primitive(VECTOR, _multiply_add)
"""`multiply_add(in_floats, x, y, z)` is x * y + z: fused in FP32, or else wrapped."""
