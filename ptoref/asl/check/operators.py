"""The types of ASL's operators, and the primitives that they become."""

from __future__ import annotations

from fractions import Fraction

from ptoref.asl.check import constraints, typespecs
from ptoref.asl.check.relations import same_term
from ptoref.asl.errors import Problem
from ptoref.asl.limits import MAX_WIDTH
from ptoref.asl.semantics import fold, ir, symbolic, terms
from ptoref.asl.semantics.fold import prim, typed
from ptoref.asl.semantics.types import (
    REAL,
    STRING,
    Array,
    Bits,
    Boolean,
    Enumeration,
    Integer,
    Real,
    String,
    Type,
    is_aggregate,
)

INTEGER_OPS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "DIV": "exact",
    "DIVRM": "div",
    "MOD": "mod",
    "<<": "shl",
    ">>": "shr",
    "^": "pow",
}
COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_BITWISE = {"AND": "and", "OR": "or", "XOR": "xor"}
CONNECTIVES = {"&&": "all", "||": "any", "<=>": "eq"}


def width_of(value: ir.Expr) -> ir.Expr:
    assert isinstance(value.type, Bits)
    return terms.to_expr(value.type.width, value.pos)


def comparable(first: Type, second: Type) -> bool:
    if isinstance(first, Bits) and isinstance(second, Bits):
        return same_term(first.width, second.width)
    if isinstance(first, Enumeration) and isinstance(second, Enumeration):
        return first.labels is second.labels or first.labels == second.labels
    return type(first) is type(second) and not is_aggregate(first)


def unary(op: str, pos: int, value: ir.Expr) -> ir.Expr:
    match op, value.type:
        case "!", Boolean():
            return prim("not", pos, value)
        case "-", Integer() as type_:
            return typed(prim("neg", pos, value), constraints.negated(type_))
        case "-", Real():
            return prim("neg", pos, value)
        case "NOT", Bits():
            return typed(prim("xor", pos, value, prim("wrap", pos, -1, width_of(value))), value.type)
    raise Problem(pos, f"`{op}` cannot be applied to {value.type}")


def binary(op: str, pos: int, left: ir.Expr, right: ir.Expr) -> ir.Expr:
    first, second = left.type, right.type
    if op in COMPARISONS and comparable(first, second) and (op in ("==", "!=") or isinstance(first, Integer | Real)):
        return prim(COMPARISONS[op], pos, left, right)
    if op == "++":
        return prim("join", pos, text(left), text(right))
    match first, second:
        case Boolean(), Boolean() if op in CONNECTIVES:
            return prim(CONNECTIVES[op], pos, left, right)
        case Boolean(), Boolean() if op == "==>":
            return prim("any", pos, prim("not", pos, left), right)
        case Integer(), Integer() if op in INTEGER_OPS:
            try:
                return typed(
                    arithmetic(INTEGER_OPS[op], pos, left, right), constraints.combine(INTEGER_OPS[op], first, second)
                )
            except constraints.AlwaysFails:
                raise Problem(pos, f"`{op}` fails for every value of {first} and {second}") from None
        case Bits(), Bits() if op == "::":
            return concatenate(pos, left, right)
        case Bits(), Bits() if op in _BITWISE and comparable(first, second):
            return typed(prim(_BITWISE[op], pos, left, right), Bits(first.width))
        case Bits(), Bits() | Integer() if op in ("+", "-") and (
            isinstance(second, Integer) or comparable(first, second)
        ):
            return typed(prim("wrap", pos, prim(INTEGER_OPS[op], pos, left, right), width_of(left)), Bits(first.width))
        case Real(), Real() if op in ("+", "-", "*"):
            return prim(INTEGER_OPS[op], pos, left, right)
        case Real(), Real() if op == "/":
            return prim(
                "ratio", pos, left, fold.evaluated_once([right], lambda divisor: _nonzero(divisor, divisor, pos))
            )
        case Real(), Integer() if op == "*":
            return prim("mul", pos, left, prim("real", pos, right))
        case Integer(), Real() if op == "*":
            return prim("mul", pos, prim("real", pos, left), right)
        case Real(), Integer() if op == "^":
            message = f"the exponent is {{}}; its size must not exceed {MAX_WIDTH}"
            return fold.evaluated_once([left, fold.within(right, -MAX_WIDTH, MAX_WIDTH, pos, message)], _real_power)
    raise Problem(pos, f"`{op}` cannot be applied to {first} and {second}")


def _nonzero(divisor: ir.Expr, value: ir.Expr, pos: int) -> ir.Expr:
    return fold.guarded(prim("ne", pos, divisor, fold.const(Fraction(0), pos)), value, pos, "division by zero")


def _real_power(base: ir.Expr, exponent: ir.Expr) -> ir.Expr:
    pos = exponent.pos
    return prim(
        "pow", pos, fold.cond(REAL, pos, prim("lt", pos, exponent, 0), _nonzero(base, base, pos), base), exponent
    )


def arithmetic(op: str, pos: int, left: ir.Expr, right: ir.Expr) -> ir.Expr:
    if op in ("add", "sub", "mul"):
        return prim(op, pos, left, right)
    if op != "exact":
        return prim(op, pos, left, fold.right_operand(op, right, pos))

    def divide(dividend: ir.Expr, divisor: ir.Expr) -> ir.Expr:
        exact = prim("eq", pos, prim("mod", pos, dividend, divisor), 0)
        return fold.guarded(
            exact, prim("div", pos, dividend, divisor), pos, "{} DIV {} is not exact", dividend, divisor
        )

    return fold.evaluated_once([left, fold.right_operand("div", right, pos)], divide)


def concatenate(pos: int, high: ir.Expr, low: ir.Expr) -> ir.Expr:
    assert isinstance(high.type, Bits) and isinstance(low.type, Bits)
    type_ = typespecs.bits(symbolic.add(high.type.width, low.type.width), pos)
    return typed(prim("or", pos, prim("shl", pos, high, width_of(low)), low), type_)


def text(value: ir.Expr) -> ir.Expr:
    """A value as `print` and `++` show it."""
    type_, pos = value.type, value.pos
    if is_aggregate(type_):
        raise Problem(pos, f"{type_} cannot be turned into text")
    if isinstance(type_, Enumeration):
        return fold.index(ir.Const(Array(len(type_.labels), STRING), pos, type_.labels), value, pos)
    if isinstance(type_, Bits):
        return prim("hex", pos, value, width_of(value))
    return value if isinstance(type_, String) else prim("text", pos, value)
