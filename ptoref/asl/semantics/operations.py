"""The IR's primitive operations, each with its meaning.

All are mathematical: integers are unbounded and two's complement, and nothing wraps but `wrap`. A bit vector
is its unsigned value, so ASL's operators and the hot part of its library come down to these:

    a + b on bits(N)   wrap(add(a, b), N)          UInt(x), ZeroExtend{N}(x)   x
    NOT x              xor(x, wrap(-1, N))         SInt(x)                     signed(x, N)
    x[i +: w]          wrap(shr(x, i), w)          SignExtend{N}(x)            wrap(signed(x, M), N)
    a :: b             or(shl(a, M), b)            LSL(x, n)                   wrap(shl(x, min(n, N)), N)
    HighestSetBit(x)   sub(bit_length(x), 1)       ASR(x, n)                   wrap(shr(signed(x, N), n), N)

No operation fails: the IR checks each precondition beforehand, unless intervals prove it.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from ptoref.asl.runtime import text

OPERATIONS: dict[str, Callable[..., Any]] = {
    # Integers; also reals, when the expression's type is real.
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
    "pow": operator.pow,  # an integer's exponent >= 0
    # Integers.
    "div": operator.floordiv,  # divisor > 0; rounds down
    "mod": operator.mod,  # divisor > 0; never negative
    "shl": operator.lshift,  # amount >= 0, and it may be 64 or more
    "shr": operator.rshift,  # likewise; arithmetic
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "wrap": lambda value, width: value & ((1 << width) - 1),  # width >= 0
    "signed": lambda value, width: value - ((value << 1) & (1 << width)),  # 0 <= value < 2**width
    "bit_count": int.bit_count,  # value >= 0
    "bit_length": int.bit_length,  # value >= 0
    # Comparisons. `eq`, `ne` and `member` take any scalar.
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
    "member": lambda value, *constants: value in constants,
    # Booleans. `all` and `any` take two or more operands, and stop at the first that decides.
    "not": operator.not_,
    "all": lambda *operands: all(operands),
    "any": lambda *operands: any(operands),
    # Reals.
    "real": Fraction,
    "ratio": operator.truediv,  # divisor != 0
    "floor": math.floor,
    "ceil": math.ceil,
    # Strings.
    "join": lambda *parts: "".join(parts),
    "text": text.show,  # of an integer, real or boolean
    "hex": text.show_bits,  # (value, width)
}
