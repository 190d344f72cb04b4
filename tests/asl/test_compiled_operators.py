"""Every operator, in a compiled loop and in Python, beside its value in plain arithmetic."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ptoref.asl import AslRuntimeError, Source, translate


def signed(x, width):
    return x - (x >> (width - 1) << width)


# a and b are bits(N), and n is 0 to 600. The result is cut to N bits.
BIT_OPERATIONS = {
    "a + b": lambda a, b, n, w: a + b,
    "a - b": lambda a, b, n, w: a - b,
    "a + (n - 300)": lambda a, b, n, w: a + n - 300,
    "a AND b": lambda a, b, n, w: a & b,
    "a OR b": lambda a, b, n, w: a | b,
    "a XOR b": lambda a, b, n, w: a ^ b,
    "NOT a": lambda a, b, n, w: ~a,
    "LSL(a, n)": lambda a, b, n, w: a << n,
    "LSR(a, n)": lambda a, b, n, w: a >> n,
    "ASR(a, n)": lambda a, b, n, w: signed(a, w) >> n,
    "ROR(a, n)": lambda a, b, n, w: a >> n % w | a << w - n % w,
    "a[2:0] :: b[N - 1:3]": lambda a, b, n, w: a << w - 3 | b >> 3,
    "(a :: b)[n MOD N +: N]": lambda a, b, n, w: (a << w | b) >> n % w,
    "SignExtend{N}(a[3:1])": lambda a, b, n, w: signed(a >> 1 & 7, 3),
    "WithBits{N}(a, n MOD (N - 1), b[1:0])": lambda a, b, n, w: a & ~(3 << n % (w - 1)) | (b & 3) << n % (w - 1),
    "(UInt(a) * UInt(b))[0 +: N]": lambda a, b, n, w: a * b,
    "(UInt(a) * UInt(b))[N +: N]": lambda a, b, n, w: a * b >> w,
    "(SInt(a) * SInt(b))[N +: N]": lambda a, b, n, w: signed(a, w) * signed(b, w) >> w,
    "(SInt(a) * UInt(b))[N +: N]": lambda a, b, n, w: signed(a, w) * b >> w,
    "(UInt(a) + UInt(b))[1 +: N]": lambda a, b, n, w: a + b >> 1,
    "(SInt(a) - UInt(b))[2 +: N]": lambda a, b, n, w: signed(a, w) - b >> 2,
    "(UInt(a) DIVRM Max(UInt(b), 1))[0 +: N]": lambda a, b, n, w: a // max(b, 1),
    "(UInt(a) MOD (UInt(b) + 1))[0 +: N]": lambda a, b, n, w: a % (b + 1),
    "(SInt(a) DIVRM (UInt(b) + 1))[0 +: N]": lambda a, b, n, w: signed(a, w) // (b + 1),
    "(SInt(a) MOD (n + 1))[0 +: N]": lambda a, b, n, w: signed(a, w) % (n + 1),
    "(SInt(a) DIVRM 8 + SInt(b) MOD 4)[0 +: N]": lambda a, b, n, w: signed(a, w) // 8 + signed(b, w) % 4,
    "(SInt(a) DIVRM 7)[0 +: N]": lambda a, b, n, w: signed(a, w) // 7,
    "Abs(SInt(a))[1 +: N]": lambda a, b, n, w: abs(signed(a, w)) >> 1,
    "(-UInt(a))[1 +: N]": lambda a, b, n, w: -a >> 1,
    "Min(SInt(a), SInt(b))[0 +: N]": lambda a, b, n, w: min(signed(a, w), signed(b, w)),
    "Min(UInt(a), UInt(b))[0 +: N]": lambda a, b, n, w: min(a, b),
    "Max(SInt(a), UInt(b))[0 +: N]": lambda a, b, n, w: max(signed(a, w), b),
    "(SInt(a) >> n)[0 +: N]": lambda a, b, n, w: signed(a, w) >> n,
    "(SInt(a) << (n MOD 70))[7 +: N]": lambda a, b, n, w: signed(a, w) << n % 70 >> 7,
    "(2 ^ n - 1)[0 +: N]": lambda a, b, n, w: 2**n - 1,
    "(SInt(a[3:0]) ^ (n MOD 30))[0 +: N]": lambda a, b, n, w: signed(a & 15, 4) ** (n % 30),
    "BitCount(a)[0 +: N]": lambda a, b, n, w: bin(a).count("1"),
    "CountLeadingZeroBits(a)[0 +: N]": lambda a, b, n, w: (f"{a:0{w}b}1").index("1"),
    "HighestSetBit(a)[0 +: N]": lambda a, b, n, w: w - 1 - (f"{a:0{w}b}1").index("1"),
    "LowestSetBit(a)[0 +: N]": lambda a, b, n, w: (f"{a:0{w}b}"[::-1] + "1").index("1"),
    "Bit{N}(a == b)": lambda a, b, n, w: a == b,
    "Bit{N}(UInt(a) < UInt(b))": lambda a, b, n, w: a < b,
    "Bit{N}(UInt(a) >= UInt(b))": lambda a, b, n, w: a >= b,
    "Bit{N}(SInt(a) <= SInt(b))": lambda a, b, n, w: signed(a, w) <= signed(b, w),
    "Bit{N}(SInt(a) > UInt(b))": lambda a, b, n, w: signed(a, w) > b,
    "Bit{N}(SInt(a) != UInt(b))": lambda a, b, n, w: signed(a, w) != b,
    "Bit{N}(n IN {0, 3, 60..70, 128})": lambda a, b, n, w: n in (0, 3, 128) or 60 <= n <= 70,
    "Bit{N}(UInt(a[4:0]) IN {1, 2, 17, 31})": lambda a, b, n, w: a % 32 in (1, 2, 17, 31),
    "Bit{N}(a[3:0] IN {'1x0x'} || (n > 0 && 600 DIVRM n < 9))": lambda a, b, n, w: a & 10 == 8 or n > 66,
    "Bit{N}((a[0] == '1') <=> !(b[0] == '1'))": lambda a, b, n, w: (a ^ b) & 1,
}

# x and y are unconstrained. None stands for a run-time error.
INTEGER_OPERATIONS = {
    "x + y": lambda x, y: x + y,
    "x - y": lambda x, y: x - y,
    "x * y": lambda x, y: x * y,
    "-x": lambda x, y: -x,
    "Abs(x)": lambda x, y: abs(x),
    "(x + y) DIVRM 2": lambda x, y: (x + y) // 2,
    "x DIVRM y": lambda x, y: x // y if y > 0 else None,
    "x MOD y": lambda x, y: x % y if y > 0 else None,
    "x DIV y": lambda x, y: x // y if y > 0 and x % y == 0 else None,
    "x >> y": lambda x, y: x >> y if y >= 0 else None,
    "x << (y MOD 65)": lambda x, y: x << y % 65,
    "Max(x, y) - Min(x, 5)": lambda x, y: max(x, y) - min(x, 5),
    "x as integer{-3..300}": lambda x, y: x if -3 <= x <= 300 else None,
    "if x < y then SInt(x[70:60]) else UInt(y[63:1])": lambda x, y: (
        signed(x >> 60 & 2047, 11) if x < y else y >> 1 & 2**63 - 1
    ),
}

HELPERS = """
func Bit{M}(set: boolean) => bits(M) begin return if set then 1[0 +: M] else Zeros{M}; end;
func WithBits{M}(x: bits(M), at: integer, pair: bits(2)) => bits(M)
begin var y = x; y[at +: 2] = pair; return y; end;
"""


@cache
def on_both_backends(head, expressions):
    arms = "".join(f"when {op} => return {text};\n" for op, text in enumerate(expressions))
    program = translate([Source("test.asl", f"{HELPERS}{head} begin pragma loop 1; case op of {arms} end; end;")])
    return [program.instantiate(backend=backend).function("Apply") for backend in ("python", "numba")]


def patterns(width):
    near_a_power = st.builds(lambda n, d: 2**n + d, st.integers(0, width), st.integers(-2, 1))
    shifted = st.builds(
        lambda x, n: int.from_bytes(x) % 2**width >> n, st.binary(min_size=64, max_size=64), st.integers(0, width)
    )
    return st.builds(lambda x, flip: (x ^ -flip) % 2**width, near_a_power | shifted, st.booleans())


@pytest.mark.parametrize("width", [5, 32, 63, 64, 65, 128, 200, 512])
@settings(max_examples=100)
@given(data=st.data())
def test_bit_operations(width, data):
    a, b, n = data.draw(st.tuples(patterns(width), patterns(width), st.integers(0, 70) | st.integers(0, 600)))
    head = f"constant N = {width}; func Apply(op: integer, a: bits(N), b: bits(N), n: integer{{0..600}}) => bits(N)"
    python, numba = on_both_backends(head, tuple(BIT_OPERATIONS))
    for op, (text, meaning) in enumerate(BIT_OPERATIONS.items()):
        assert numba(op, a, b, n) == python(op, a, b, n) == meaning(a, b, n, width) % 2**width, text


def error_of(function, *args):
    with pytest.raises(AslRuntimeError) as caught:
        function(*args)
    return str(caught.value)


integers = patterns(64).map(lambda x: signed(x, 64))


@settings(max_examples=400)
@given(integers, integers)
def test_unconstrained_integers_are_right_or_stop(x, y):
    head = "func Apply(op: integer, x: integer, y: integer) => integer"
    python, numba = on_both_backends(head, tuple(INTEGER_OPERATIONS))
    for op, (text, meaning) in enumerate(INTEGER_OPERATIONS.items()):
        expected = meaning(x, y)
        if expected is None:
            assert error_of(numba, op, x, y) == error_of(python, op, x, y), text
            continue
        assert python(op, x, y) == expected, text
        try:
            assert numba(op, x, y) == expected, text
        except AslRuntimeError as error:
            assert not -(2**63) <= expected < 2**63 and error.message.startswith(f"{expected} is too large"), text
