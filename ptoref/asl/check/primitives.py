"""The library functions that become primitive operations. Their signatures are in stdlib.asl."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.ir import Expr


class Lowering:
    """Lowers one call. Each rule takes the `{N}` parameters, which are immutable, and then the arguments."""

    def __init__(self, name: str, pos: int) -> None:
        self.name, self.pos = name, pos

    def op(self, op: str, *args: Expr | int) -> Expr:
        return fold.prim(op, self.pos, *args)

    def at_least(self, value: Expr, least: Expr | int, what: str, rule: str) -> Expr:
        return fold.within(value, least, None, self.pos, f"{self.name}: the {what} is {{}}; it must {rule}")

    def shift(self, amount: Expr) -> Expr:
        return self.at_least(amount, 0, "shift", "not be negative")

    def wider(self, new: Expr, old: Expr) -> Expr:
        return fold.checked_width(self.at_least(new, old, "new width", "not be less than the old"), self.pos)

    def filled(self, bit: int, n: Expr) -> Expr:
        return self.op("wrap", -bit, fold.checked_width(n, self.pos))

    def zero_extend(self, n: Expr, m: Expr, x: Expr) -> Expr:
        return self.op("wrap", x, self.wider(n, m))

    def sign_extend(self, n: Expr, m: Expr, x: Expr) -> Expr:
        return self.op("wrap", self.op("signed", x, self.at_least(m, 1, "old width", "be positive")), self.wider(n, m))

    def shift_left(self, n: Expr, x: Expr, amount: Expr) -> Expr:
        return self.op("wrap", self.op("shl", x, self.op("min", self.shift(amount), n)), n)

    def shift_right_signed(self, n: Expr, x: Expr, amount: Expr) -> Expr:
        signed = self.op("signed", x, self.at_least(n, 1, "width", "be positive"))
        return self.op("wrap", self.op("shr", signed, self.shift(amount)), n)

    def floor_log2(self, x: Expr) -> Expr:
        return self.op("sub", self.op("bit_length", self.at_least(x, 1, "argument", "be positive")), 1)

    def ceil_log2(self, x: Expr) -> Expr:
        return self.op("bit_length", self.op("sub", self.at_least(x, 1, "argument", "be positive"), 1))

    def table(self) -> dict[str, Callable[..., Expr]]:
        op = self.op
        return {
            "UInt": lambda n, x: x,
            "SInt": lambda n, x: op("signed", x, n),
            "Len": lambda n, x: n if fold.is_inert(x) else ir.Let(n.type, n.pos, fold.temporary(x), x, n),
            "Zeros": partial(self.filled, 0),
            "Ones": partial(self.filled, 1),
            "IsZero": lambda n, x: op("eq", x, 0),
            "IsOnes": lambda n, x: op("eq", x, op("wrap", -1, n)),
            "ZeroExtend": self.zero_extend,
            "SignExtend": self.sign_extend,
            "LSL": self.shift_left,
            "LSR": lambda n, x, amount: op("shr", x, self.shift(amount)),
            "ASR": self.shift_right_signed,
            "BitCount": lambda n, x: op("bit_count", x),
            "HighestSetBit": lambda n, x: op("sub", op("bit_length", x), 1),
            "CountLeadingZeroBits": lambda n, x: op("sub", n, op("bit_length", x)),
            "Min": partial(op, "min"),
            "Max": partial(op, "max"),
            "Abs": partial(op, "abs"),
            "FloorLog2": self.floor_log2,
            "CeilLog2": self.ceil_log2,
            "Real": partial(op, "real"),
            "RoundDown": partial(op, "floor"),
            "RoundUp": partial(op, "ceil"),
        }


NAMES = frozenset(Lowering("", 0).table())


def lower(name: str, pos: int, args: Sequence[Expr]) -> Expr:
    return Lowering(name, pos).table()[name](*args)
