"""The IR's primitive operations, each with its meaning and its interval. Compiled code uses the same table.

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
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from ptoref.asl.limits import MAX_STRING, MAX_WIDTH
from ptoref.asl.runtime import text
from ptoref.asl.semantics import intervals
from ptoref.asl.semantics.intervals import Interval, hull, meet, two_to_the
from ptoref.asl.semantics.types import BOOLEAN, INTEGER, REAL, STRING, Type

_MAX_POWER_BITS = 1 << 20  # Greater powers take seconds.


class Operation(NamedTuple):
    meaning: Callable[..., Any]
    interval: Callable[..., Interval] = lambda *_: intervals.ANYTHING  # from those of the operands
    result: Type | None = None  # None for a number like the first operand
    identity: int | None = None  # the right operand that changes nothing
    commutes: bool = False


OPERATIONS = {
    # Integers; also reals, when the expression's type is real. An integer's exponent is not negative.
    "add": Operation(operator.add, intervals.add, identity=0, commutes=True),
    "sub": Operation(operator.sub, lambda a, b: intervals.add(a, intervals.negate(b)), identity=0),
    "mul": Operation(operator.mul, intervals.multiply, identity=1, commutes=True),
    "neg": Operation(operator.neg, intervals.negate),
    "abs": Operation(abs, intervals.absolute),
    "min": Operation(min, lambda a, b: (hull(a, b)[0], meet(a, b)[1])),
    "max": Operation(max, lambda a, b: (meet(a, b)[0], hull(a, b)[1])),
    "pow": Operation(operator.pow, intervals.power, identity=1),
    # Integers. A divisor is positive, and a quotient rounds down. A shift is not negative, and may be 64 or more.
    "div": Operation(operator.floordiv, intervals.divide, identity=1),
    "mod": Operation(operator.mod, intervals.modulo),
    "shl": Operation(operator.lshift, lambda a, b: intervals.multiply(a, two_to_the(b)), identity=0),
    "shr": Operation(operator.rshift, lambda a, b: intervals.divide(a, two_to_the(b)), identity=0),
    "and": Operation(operator.and_, partial(intervals.bitwise, "and"), commutes=True),
    "or": Operation(operator.or_, partial(intervals.bitwise, "or"), identity=0, commutes=True),
    "xor": Operation(operator.xor, partial(intervals.bitwise, "xor"), identity=0, commutes=True),
    "wrap": Operation(lambda value, width: value & ((1 << width) - 1), lambda a, b: intervals.modulo(a, two_to_the(b))),
    # The value is not negative; for `signed`, it is below 2**width.
    "signed": Operation(lambda value, width: value - ((value << 1) & (1 << width)), intervals.signed),
    "bit_count": Operation(int.bit_count, intervals.bit_length),
    "bit_length": Operation(int.bit_length, intervals.bit_length),
    # Comparisons. `eq`, `ne` and `member` take any scalar.
    "eq": Operation(operator.eq, lambda a, b: (0, 1 - (intervals.differ(a, b)[0] or 0)), BOOLEAN, commutes=True),
    "ne": Operation(operator.ne, intervals.differ, BOOLEAN, commutes=True),
    "lt": Operation(operator.lt, partial(intervals.less, 1), BOOLEAN),
    "le": Operation(operator.le, partial(intervals.less, 0), BOOLEAN),
    "gt": Operation(operator.gt, lambda a, b: intervals.less(1, b, a), BOOLEAN),
    "ge": Operation(operator.ge, lambda a, b: intervals.less(0, b, a), BOOLEAN),
    "member": Operation(lambda value, *constants: value in constants, result=BOOLEAN),
    # Booleans. `all` and `any` take any number of operands, and stop at the first that decides.
    "not": Operation(operator.not_, result=BOOLEAN),
    "all": Operation(lambda *operands: all(operands), result=BOOLEAN),
    "any": Operation(lambda *operands: any(operands), result=BOOLEAN),
    # Reals. A divisor is not zero.
    "real": Operation(Fraction, result=REAL),
    "ratio": Operation(operator.truediv, result=REAL),
    "floor": Operation(math.floor, result=INTEGER),
    "ceil": Operation(math.ceil, result=INTEGER),
    # Strings. `text` shows an integer, a real or a boolean, and `hex` takes a value and its width.
    "join": Operation(lambda *parts: "".join(parts), result=STRING),
    "text": Operation(text.show, result=STRING),
    "hex": Operation(text.show_bits, result=STRING),
}


def interval(op: str, operands: Sequence[Interval]) -> Interval:
    """What an operation can give. Products lose their longest bounds, which could otherwise double at each step."""
    rule = OPERATIONS[op].interval
    return intervals.capped(rule(*map(intervals.capped, operands))) if op in ("mul", "shl") else rule(*operands)


def _magnitude(value: int | Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _too_big(op: str, first: int | Fraction, second: Any) -> bool:
    if op == "mul":
        return _magnitude(first) + _magnitude(second) > MAX_WIDTH
    if op == "pow":
        limit = MAX_WIDTH if first == 2 else _MAX_POWER_BITS
        return bool((_magnitude(first) - 1) * abs(second) > limit or (isinstance(first, int) and second < 0))
    return bool(second + (_magnitude(first) - 1) * (op == "shl") > MAX_WIDTH)


def apply(op: str, values: Sequence[Any]) -> Any:
    """An operation's result. Raises ArithmeticError or ValueError rather than build a huge one."""
    if op in ("shl", "wrap", "signed", "pow", "mul") and _too_big(op, *values):
        raise OverflowError("the result would be too big")
    if op == "join" and sum(map(len, values)) > MAX_STRING:
        raise OverflowError("the string would be too long")
    return OPERATIONS[op].meaning(*values)
