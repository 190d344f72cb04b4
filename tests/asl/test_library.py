"""The standard library, against definitions on strings of digits and Python's own arithmetic."""

import math
from fractions import Fraction
from itertools import product

import pytest

from ptoref.asl import AslRuntimeError

from .helpers import build

WIDTH = 5


def digits(x):
    return f"{x:0{WIDTH}b}"


def run_length(text, digit):
    return len(text) - len(text.lstrip(digit))


def signed(x):
    return x - 32 * (x >= 16)


def rotated(x, n):
    return (digits(x) * 2)[n % WIDTH :][:WIDTH]


def up(x, size):
    return math.ceil(x / size) * size


VECTOR = f"bits({WIDTH})"
# The call, the type of its result, the values of n, and the definition.
ON_BITS = [
    ("SInt(x)", "integer", [0], lambda x, n: signed(x)),
    ("BitCount(x)", "integer", [0], lambda x, n: digits(x).count("1")),
    ("CountLeadingZeroBits(x)", "integer", [0], lambda x, n: run_length(digits(x), "0")),
    ("CountLeadingSignBits(x)", "integer", [0], lambda x, n: run_length(digits(x), digits(x)[0]) - 1),
    ("HighestSetBit(x)", "integer", [0], lambda x, n: 4 - run_length(digits(x), "0")),
    ("LowestSetBit(x)", "integer", [0], lambda x, n: run_length(digits(x)[::-1], "0")),
    ("(IsZero(x), IsOnes(x))", "(boolean, boolean)", [0], lambda x, n: (x == 0, x == 31)),
    ("Replicate{15}(x)", "bits(15)", [0], lambda x, n: int(digits(x) * 3, 2)),
    ("ReplicateBit{3}(n == 0)", "bits(3)", [0, 1], lambda x, n: 7 * n),
    ("Extend{7}(x, n == 0)", "bits(7)", [0, 1], lambda x, n: signed(x) % 128 if n else x),
    ("LSL_C(x, n)", f"({VECTOR}, bit)", range(1, 8), lambda x, n: (x * 2**n % 32, x * 2**n // 32 % 2)),
    ("LSR_C(x, n)", f"({VECTOR}, bit)", range(1, 8), lambda x, n: (x // 2**n, 2 * x // 2**n % 2)),
    ("ASR_C(x, n)", f"({VECTOR}, bit)", range(1, 8), lambda x, n: (signed(x) // 2**n % 32, 2 * signed(x) // 2**n % 2)),
    ("LSL(x, n)", VECTOR, [10**30], lambda x, n: 0),
    ("ROL_C(x, n)", f"({VECTOR}, bit)", range(1, 12), lambda x, n: (int(rotated(x, n), 2), int(rotated(x, n)[-1]))),
    ("ROR_C(x, n)", f"({VECTOR}, bit)", range(1, 12), lambda x, n: (int(rotated(x, -n), 2), int(rotated(x, -n)[0]))),
    ("AlignDown(x, n as {1..5})", VECTOR, range(1, 6), lambda x, n: x - x % 2**n),
    ("AlignUp(x, n as {1..5})", VECTOR, range(1, 6), lambda x, n: up(x, 2**n) % 32),
    ("AlignDownP2(x, n as {0..5})", VECTOR, range(6), lambda x, n: x - x % 2**n),
    ("AlignUpP2(x, n as {0..5})", VECTOR, range(6), lambda x, n: up(x, 2**n) % 32),
    ("IsAlignedP2(x, n as {0..5})", "boolean", range(6), lambda x, n: x % 2**n == 0),
    ("AlignDownSize(x, n as {1..32})", VECTOR, [1, 3, 32], lambda x, n: x - x % n),
    ("AlignUpSize(x, n as {1..32})", VECTOR, [1, 3, 32], lambda x, n: up(x, n) % 32),
    ("IsAlignedSize(x, n as {1..32})", "boolean", [1, 3, 32], lambda x, n: x % n == 0),
]
POWERS = [2**k for k in range(8)]
ON_INTEGERS = [
    (
        "(IsEven(n), IsOdd(n), IsPow2(n))",
        "(boolean, boolean, boolean)",
        range(-4, 40),
        lambda x, n: (n % 2 == 0, n % 2 == 1, n in POWERS),
    ),
    (
        "(FloorLog2(n), CeilLog2(n))",
        "(integer, integer)",
        range(1, 40),
        lambda x, n: (math.floor(math.log2(n)), math.ceil(math.log2(n))),
    ),
    ("FloorPow2(n)", "integer", range(1, 40), lambda x, n: max(p for p in POWERS if p <= n)),
    ("CeilPow2(n)", "integer", range(40), lambda x, n: min(p for p in POWERS if p >= n)),
    (
        "(AlignDownSize(UInt(x), n), AlignUpSize(UInt(x), n))",
        "(integer, integer)",
        [1, 6],
        lambda x, n: (x // n * n, up(x, n)),
    ),
    (
        "ILog2(Real(SInt(x) * 2 + 1) / Real(n))",
        "integer",
        range(1, 70),
        lambda x, n: math.frexp((signed(x) * 2 + 1) / n)[1] - 1,
    ),
    ("RoundTowardsZero(Real(SInt(x)) / Real(n))", "integer", [1, 4], lambda x, n: math.trunc(signed(x) / n)),
    (
        "(RoundDown(Real(SInt(x)) / 4.0), RoundUp(Real(SInt(x)) / 4.0))",
        "(integer, integer)",
        [0],
        lambda x, n: (signed(x) // 4, math.ceil(signed(x) / 4)),
    ),
]


def function(call, result):
    return build(f"func F(x: {VECTOR}, n: integer) => {result} begin return {call}; end;").instantiate().function("F")


@pytest.mark.parametrize(
    ("call", "result", "numbers", "definition"),
    ON_BITS + ON_INTEGERS,
    ids=lambda value: str(value)[:16] if isinstance(value, str) else "",
)
def test_function(call, result, numbers, definition):
    subject = function(call, result)
    for x, n in product(range(32), numbers):
        assert subject(x, n) == definition(x, n), (x, n)


def test_square_root_rounds_to_odd():
    root = function("SqrtRounded(Real(UInt(x)) / 4.0, n)", "real")
    assert [root(9, 2), root(0, 2), root(1, 1)] == [Fraction(3, 2), 0, Fraction(1, 2)]
    assert root(8, 4) == Fraction(0b10111, 16)  # The root of 2 is 1.0110101...


@pytest.mark.parametrize(
    "call",
    [
        "FloorLog2(n)",
        "CeilPow2(n - 1)",
        "ILog2(0.0)",
        "UInt(Replicate{7}(x))",
        "LowestSetBitNZ(x)",
        "HighestSetBitNZ(x)",
        "UInt(LSR_C(x, n).item0)",
        "UInt(ROR(x, -1))",
        "AlignUpSize(1, n)",
    ],
)
def test_preconditions_are_checked(call):
    with pytest.raises(AslRuntimeError):
        function(call, "integer")(0, 0)
