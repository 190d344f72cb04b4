"""Lowers the IR's operations to the few that `values` has."""

from __future__ import annotations

from ptoref.asl.native import values
from ptoref.asl.native.builder import OVERFLOW, Builder
from ptoref.asl.native.layout import UnsupportedError
from ptoref.asl.native.routine import Count, Set
from ptoref.asl.native.values import INT64_MAX, INT64_MIN, ONE, WORD, ZERO, Node, apply, assume, constant

_LONGEST_SHIFT = 4096
_SHIFT_OVERFLOW = "a shift or power of {} is too large for an unconstrained integer in a compiled loop; give it a range"


def operate(builder: Builder, op: str, args: list[Node]) -> Node:
    first, last = args[0], args[-1]
    match op:
        case "add" | "sub" | "mul" | "and" | "or" | "xor" | "min" | "max":
            for other in args[1:]:
                first = apply(op, first, other)
            return first
        case "eq" | "ne" | "lt" | "le":
            return apply(op, first, last)
        case "gt" | "ge":
            return apply("lt" if op == "gt" else "le", last, first)
        case "not":
            return values.negate(first)
        case "neg":
            return apply("sub", ZERO, first)
        case "abs":
            first = builder.freeze(first)
            return assume(apply("max", first, apply("sub", ZERO, first)), 0, None)
        case "div" | "mod":
            return apply(op, first, assume(last, 1, None))
        case "shl":
            return _shift_left(builder, first, last)
        case "shr":
            return apply(op, first, builder.freeze(assume(last, 0, None)))
        case "bit_count" | "bit_length":
            return apply(op, assume(first, 0, None))
        case "wrap":
            if first.lo >= 0:
                last = apply("min", last, constant(first.hi.bit_length()))
            return apply("and", first, apply("sub", _shift_left(builder, ONE, last), ONE))
        case "signed" if last.op == "const":
            return values.sign_extend(first, last.lo)
        case "signed":
            first = builder.freeze(first)
            last = apply("min", last, constant(first.hi.bit_length() + 1))
            return apply("sub", first, apply("and", apply("shl", first, ONE), _shift_left(builder, ONE, last)))
        case "member":
            return _member(builder.freeze(first), [arg.lo for arg in args[1:]])
        case "pow":
            return _power(builder, builder.freeze(first), assume(last, 0, None))
        case "join" | "text" | "hex":
            return Node(op, tuple(args), INT64_MIN, INT64_MAX, builder.pos)
    raise UnsupportedError("use values of type real")


def _shift_left(builder: Builder, value: Node, amount: Node) -> Node:
    amount = assume(amount, 0, None)
    if amount.hi > _LONGEST_SHIFT:
        amount = builder.limit(amount, 0, WORD, _SHIFT_OVERFLOW)
    return apply("shl", value, builder.freeze(amount))


def _member(value: Node, options: list[int]) -> Node:
    options = [option for option in options if value.lo <= option <= value.hi]
    if value.lo >= 0 and value.hi < WORD:
        return apply("and", apply("shr", constant(sum(1 << option for option in set(options))), value), ONE)
    found = values.FALSE
    for option in options:
        found = apply("or", found, apply("eq", value, constant(option)))
    return found


def _power(builder: Builder, base: Node, exponent: Node) -> Node:
    if base.op == "const" and base.lo > 0 and base.lo.bit_count() == 1:
        return _shift_left(builder, ONE, apply("mul", exponent, constant(base.lo.bit_length() - 1)))
    if exponent.hi <= _LONGEST_SHIFT:
        largest = max(abs(base.lo), abs(base.hi), 1)
        if largest.bit_length() * exponent.hi <= _LONGEST_SHIFT:
            return _repeated_product(builder, base, exponent, -(largest**exponent.hi), largest**exponent.hi)
    return _repeated_product(builder, base, builder.limit(exponent, 0, WORD, _SHIFT_OVERFLOW), INT64_MIN, INT64_MAX)


def _repeated_product(builder: Builder, base: Node, count: Node, lo: int, hi: int) -> Node:
    product, count = builder.variable("power", lo, hi, mutable=True), builder.freeze(count)
    builder.emit(Set(product, ONE))
    with builder.nested() as body:
        builder.emit(Set(product, builder.limit(apply("mul", product, base), lo, hi, OVERFLOW)))
    builder.emit(Count(builder.variable("i", 0, count.hi), ZERO, count, 1, body))
    return product
