"""The operations on integers, against Python's own arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest

from tests.numeric.oracle import integer_values, wrapped
from tests.numeric.oracle_formats import INTEGERS, width
from tests.numeric.support import sample
from tests.tile.blocks import execute

TYPES = ["S64", "S32", "S16", "S8", "U64", "U32", "U16", "U8"]
BINARY = {
    "ADD": lambda a, b, bits: a + b,
    "SUB": lambda a, b, bits: a - b,
    "MUL": lambda a, b, bits: a * b,
    "DIV": lambda a, b, bits: math.trunc(Fraction(a, b)),
    "REM": lambda a, b, bits: a % b,
    "MAX": lambda a, b, bits: max(a, b),
    "MIN": lambda a, b, bits: min(a, b),
    "AND": lambda a, b, bits: a & b,
    "OR": lambda a, b, bits: a | b,
    "XOR": lambda a, b, bits: a ^ b,
    "SHL": lambda a, b, bits: a << b % bits,
    "SHR": lambda a, b, bits: a >> b % bits,
}


def operands(dtype):
    """Two rows that begin with the least value and all ones. The second has no zero."""
    a, b = sample(dtype, 32), np.maximum(sample(dtype, 32, seed=1), np.uint64(1))
    a[0], b[0] = INTEGERS[dtype][0] % 2 ** width(dtype), 2 ** width(dtype) - 1
    return a, b


def row(dtype, function, *sources):
    values = [function(*each) for each in zip(*(integer_values(dtype, source) for source in sources), strict=True)]
    return [wrapped(dtype, np.array(values, object)).tolist()], 0


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", BINARY)
def test_binary(name, dtype):
    a, b = operands(dtype)

    def function(x, y):
        return BINARY[name](x, y, width(dtype))

    assert execute(f"T{name}", dtype, a, b) == row(dtype, function, a, b)
    assert execute(f"T{name}S", dtype, a, registers=[b[1]]) == row(dtype, function, a, np.full(32, b[1]))


@pytest.mark.parametrize("dtype", TYPES)
def test_unary_and_fused(dtype):
    a, b = operands(dtype)
    for name, function in {"TABS": abs, "TNEG": int.__neg__, "TNOT": int.__invert__}.items():
        assert execute(name, dtype, a) == row(dtype, function, a)
    assert execute("TRELU", dtype, a) == row(dtype, lambda x: max(x, 0), a)
    assert execute("TFMA", dtype, a, b, a[::-1]) == row(dtype, lambda x, y, z: x * y + z, a, b, a[::-1])


@pytest.mark.parametrize("dtype", TYPES)
def test_reductions(dtype):
    lines = sample(dtype, 20).reshape(4, 5)
    for name, function in {"SUM": sum, "PROD": math.prod, "MAX": max, "MIN": min}.items():
        assert execute(f"TCOL{name}", dtype, lines) == row(dtype, lambda *column, f=function: f(column), *lines)


def test_generated_tiles():
    assert execute("TEXPANDS", "U8", shape=(2, 3), registers=[0x1FE]) == ([[0xFE] * 3] * 2, 0)
    assert execute("TCI", "U16", shape=(1, 3), registers=[0xFFFF]) == ([[0xFFFF, 0, 1]], 0)
    assert execute("TCI", "S32", shape=(1, 3), registers=[1, 1]) == ([[1, 0, 0xFFFFFFFF]], 0)
    assert execute("TROWEXPAND", "U8", [[1], [2]], shape=(2, 3)) == ([[1, 1, 1], [2, 2, 2]], 0)
    assert execute("TCOLEXPAND", "U8", [1, 2, 3], shape=(2, 3)) == ([[1, 2, 3], [1, 2, 3]], 0)


@pytest.mark.parametrize("diagonal", [-65535, -1, 0, 2])
@pytest.mark.parametrize(("upper", "triangle"), [(0, np.tril), (1, np.triu)])
def test_triangles(diagonal, upper, triangle):
    ones = triangle(np.full((4, 5), 0x3C00), diagonal)
    assert execute("TTRI", "FP16", shape=(4, 5), registers=[diagonal, upper]) == (ones.tolist(), 0)
