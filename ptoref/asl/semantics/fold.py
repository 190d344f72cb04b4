"""Builds IR expressions: gives each its interval, folds constants, and drops what intervals make needless."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from operator import attrgetter
from typing import Any, TypeGuard

from ptoref.asl.limits import MAX_STRING, MAX_WIDTH
from ptoref.asl.semantics import bounds, intervals, ir, operations
from ptoref.asl.semantics.intervals import Interval
from ptoref.asl.semantics.operations import OPERATIONS
from ptoref.asl.semantics.types import BOOLEAN, INTEGER, REAL, STRING, Array, Real, Record, Tuple, Type

OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
# The low bits of these depend only on the low bits of their operands.
_MODULAR = {"add", "sub", "mul", "neg", "and", "or", "xor"}
_MAX_FOLDED_LENGTH = 64
_calls_of = attrgetter("calls")


def const(value: Any, pos: int, type_: Type | None = None) -> ir.Const:
    if value.__class__ is int:
        return ir.Const(type_ or INTEGER, pos, value, lo=value, hi=value)
    return ir.Const(type_ or {bool: BOOLEAN, str: STRING, Fraction: REAL}[type(value)], pos, value)


def read(variable: ir.Variable, pos: int) -> ir.Read:
    return ir.Read(variable.type, pos, variable, lo=variable.lo, hi=variable.hi)


def local(name: str, type_: Type, pos: int, mutable: bool = False, within: Interval = intervals.ANYTHING) -> ir.Local:
    return ir.Local(name, type_, pos, mutable, *intervals.meet(bounds.of_type(type_), within))


def temporary(value: ir.Expr, name: str = "t") -> ir.Local:
    """A fresh immutable local that can hold the value."""
    return ir.Local(name, value.type, value.pos, False, value.lo, value.hi)


def span(expr: ir.Expr) -> Interval:
    return expr.lo, expr.hi


def is_const(expr: ir.Expr | None) -> TypeGuard[ir.Const]:
    return expr.__class__ is ir.Const


def is_prim(expr: ir.Expr, *ops: str) -> TypeGuard[ir.Prim]:
    return type(expr) is ir.Prim and expr.op in ops


def is_stable(expr: ir.Expr) -> bool:
    """Whether the expression is a constant or a variable whose value no other expression can change."""
    return type(expr) is ir.Const or (type(expr) is ir.Read and not expr.effects & ir.READS_STATE)


def is_inert(expr: ir.Expr) -> bool:
    """Whether evaluating the expression can have no effect, not even a failure."""
    return not expr.effects & (ir.CALLS | ir.FAILS)


def has_call(*exprs: ir.Expr) -> bool:
    return any(map(_calls_of, exprs))


def narrowed(expr: ir.Expr, type_: Type, interval: Interval) -> ir.Expr:
    """The same value under another type, known to lie in the interval."""
    if type(expr) is ir.Const:
        return expr if type_ is expr.type else ir.Const(type_, expr.pos, expr.value, lo=expr.lo, hi=expr.hi)
    own = expr.lo, expr.hi
    low, high = tighter = own if interval == own else intervals.meet(own, interval)
    if type_ is expr.type and tighter == own:
        return expr
    if low is not None and low == high and is_inert(expr):
        return const(low, expr.pos, type_)
    copy = object.__new__(type(expr))
    copy.type, copy.pos, copy.lo, copy.hi = type_, expr.pos, low, high
    copy.effects, copy.reads, copy.calls, copy.size = expr.effects, expr.reads, expr.calls, expr.size
    fields: Sequence[str] = expr.__match_args__
    for name in fields[2:]:  # The fields after `type` and `pos`.
        setattr(copy, name, getattr(expr, name))
    return copy


def typed(expr: ir.Expr, type_: Type) -> ir.Expr:
    return narrowed(expr, type_, bounds.of_type(type_))


def prim(op: str, pos: int, *operands: ir.Expr | int) -> ir.Expr:
    args = [arg if isinstance(arg, ir.Expr) else const(arg, pos) for arg in operands]
    if not args or (type(args[0]) is ir.Const and all(map(is_const, args))):
        try:
            return const(operations.apply(op, [arg.value for arg in args]), pos)  # type: ignore[attr-defined]
        except (ArithmeticError, ValueError):
            pass  # Unreachable code may break a precondition.
    operation = OPERATIONS[op]
    if operation.commutes and type(args[0]) is ir.Const:
        args.reverse()
    if operation.result:
        return _logical(op, pos, args) or ir.Prim(operation.result, pos, op, args)
    if type(args[0].type) is Real:
        return ir.Prim(REAL, pos, op, args)
    simpler = _arithmetic(op, pos, args)
    if simpler is not None:
        return simpler
    low, high = operations.interval(op, [(arg.lo, arg.hi) for arg in args])
    if low is not None and low == high and all(map(is_inert, args)):
        return const(low, pos)
    return ir.Prim(INTEGER, pos, op, args, lo=low, hi=high)


def _fits(expr: ir.Expr, width: int | None) -> bool:
    if is_prim(expr, "wrap") and width is not None and expr.args[1].hi is not None and expr.args[1].hi <= width:
        return True
    return expr.lo is not None and expr.hi is not None and expr.lo >= 0 and expr.hi.bit_length() <= (width or 0)


def _below(left: ir.Expr, right: ir.Expr, gap: int = 0) -> bool:
    return intervals.is_below(span(left), span(right), gap)


def _arithmetic(op: str, pos: int, args: list[ir.Expr]) -> ir.Expr | None:
    left, right = args[0], args[-1]
    if op == "wrap" and _fits(left, right.lo) and is_inert(right):
        return left
    if op == "signed" and _fits(left, (right.lo or 0) - 1) and is_inert(right):
        return left
    if op == "abs" and left.lo is not None and left.lo >= 0:
        return left
    if op == "mod" and left.lo is not None and left.lo >= 0 and _below(left, right, 1) and is_inert(right):
        return left
    if op in ("min", "max"):
        for small, large in (args, args[::-1]):
            kept, dropped = (small, large) if op == "min" else (large, small)
            if _below(small, large) and is_inert(dropped):
                return kept
    if op == "pow" and is_const(left) and left.value == 2:
        return prim("shl", pos, 1, right)
    if len(args) != 2 or not is_const(right):
        return None
    value = right.value
    if OPERATIONS[op].identity == value:
        return left
    if op == "and" and value > 0 and value & (value + 1) == 0:
        return prim("wrap", pos, left, value.bit_length())
    if op in ("div", "mod") and value > 1 and value.bit_count() == 1:
        return prim("shr" if op == "div" else "wrap", pos, left, value.bit_length() - 1)
    if op == "wrap" and (bare := _unwrapped(left, value)) is not left:
        return prim("wrap", pos, bare, right)
    if isinstance(left, ir.Prim) and is_const(inner := left.args[-1]):
        if op in ("add", "sub") and left.op in ("add", "sub"):
            total = (value if op == "add" else -value) + (inner.value if left.op == "add" else -inner.value)
            return prim("add" if total >= 0 else "sub", pos, left.args[0], abs(total))
        if op == left.op == "shr":
            return prim("shr", pos, left.args[0], value + inner.value)
    return None


def _unwrapped(expr: ir.Expr, width: int) -> ir.Expr:
    """For an expression that is about to be wrapped to `width` bits: the same without its needless inner wraps."""
    if is_prim(expr, "wrap", "signed") and is_const(inner := expr.args[1]) and inner.value >= width:
        return expr.args[0]
    if isinstance(expr, ir.Prim) and expr.op in _MODULAR:
        # One level only, and never below a product: the operands stay near the width of the result.
        args = [arg if expr.op == "mul" and not is_prim(arg, "signed") else _peeled(arg, width) for arg in expr.args]
        if any(new is not old for new, old in zip(args, expr.args, strict=True)):
            return prim(expr.op, expr.pos, *args)
    return expr


def _peeled(expr: ir.Expr, width: int) -> ir.Expr:
    if is_prim(expr, "wrap", "signed") and is_const(inner := expr.args[1]) and inner.value == width:
        bare = expr.args[0]
        if bare.lo is not None and bare.hi is not None and max(-bare.lo, bare.hi).bit_length() <= width + 8:
            return bare
    return expr


def _decided(op: str, left: ir.Expr, right: ir.Expr) -> bool | None:
    least, most = OPERATIONS[op].interval((left.lo, left.hi), (right.lo, right.hi))
    return bool(least) if least == most else None


def _logical(op: str, pos: int, args: list[ir.Expr]) -> ir.Expr | None:
    first = args[0]
    if op in OPPOSITES:
        verdict = _decided(op, *args)
        if verdict is not None and all(map(is_inert, args)):
            return const(verdict, pos)
        if is_const(second := args[1]) and isinstance(second.value, bool):
            return first if second.value == (op == "eq") else prim("not", pos, first)
    elif op == "not" and isinstance(first, ir.Prim):
        if first.op == "not":
            return first.args[0]
        if first.op in OPPOSITES:
            return ir.Prim(BOOLEAN, first.pos, OPPOSITES[first.op], first.args)
    elif op in ("all", "any"):
        return _connective(op, pos, args)
    elif op == "member":
        return _member(pos, first, [arg for arg in args[1:] if _decided("eq", first, arg) is None] or args[1:2])
    elif op == "join":
        parts: list[ir.Expr] = []
        for part in (part for arg in args for part in (arg.args if is_prim(arg, "join") else [arg])):
            if is_const(part) and parts and is_const(last := parts[-1]) and len(last.value + part.value) <= MAX_STRING:
                parts[-1] = const(last.value + part.value, pos)
            elif not is_const(part) or part.value:
                parts.append(part)
        return parts[0] if len(parts) == 1 else ir.Prim(STRING, pos, op, parts)
    return None


def _member(pos: int, value: ir.Expr, constants: list[ir.Expr]) -> ir.Expr:
    distinct = {constant.value: constant for constant in constants if is_const(constant)}
    if len(distinct) == 1:
        return prim("eq", pos, value, constants[0])
    if value.lo is not None and value.hi is not None and all(value.lo <= key <= value.hi for key in distinct):
        if min(distinct) == value.lo and max(distinct) == value.lo + len(distinct) - 1:
            return prim("le", pos, value, max(distinct))
        if max(distinct) == value.hi and min(distinct) == value.hi - len(distinct) + 1:
            return prim("ge", pos, value, min(distinct))
    return ir.Prim(BOOLEAN, pos, "member", [value, *distinct.values()])


def tested_constants(test: ir.Expr) -> tuple[ir.Variable, list[ir.Const]] | None:
    """The variable and the constants, if the test is whether a variable equals one of some constants."""
    if is_prim(test, "eq", "member") and isinstance(subject := test.args[0], ir.Read) and is_const(test.args[1]):
        return subject.variable, [arg for arg in test.args[1:] if is_const(arg)]
    return None


def _connective(op: str, pos: int, args: list[ir.Expr]) -> ir.Expr:
    decisive = op == "any"
    kept: list[ir.Expr] = []
    for arg in args:
        if is_const(arg):
            if arg.value != decisive:
                continue
            kept = [arg] if all(map(is_inert, kept)) else [*kept, arg]
            break
        if is_prim(arg, op):
            kept += arg.args
        elif (
            decisive
            and kept
            and (old := tested_constants(kept[-1]))
            and (new := tested_constants(arg))
            and old[0] is new[0]
        ):
            kept[-1] = prim("member", pos, ir.operands(kept[-1])[0], *old[1], *new[1])
        else:
            kept.append(arg)
    return ir.Prim(BOOLEAN, pos, op, kept) if len(kept) > 1 else kept[0] if kept else const(not decisive, pos)


def cond(type_: Type, pos: int, condition: ir.Expr, then: ir.Expr, otherwise: ir.Expr) -> ir.Expr:
    if is_const(condition):
        return narrowed(then if condition.value else otherwise, type_, intervals.ANYTHING)
    if is_const(then) and isinstance(then.value, bool):
        return (
            prim("any", pos, condition, otherwise)
            if then.value
            else prim("all", pos, prim("not", pos, condition), otherwise)
        )
    if is_const(otherwise) and isinstance(otherwise.value, bool):
        return (
            prim("any", pos, prim("not", pos, condition), then)
            if otherwise.value
            else prim("all", pos, condition, then)
        )
    spans = [span(arm) for arm in (then, otherwise) if not isinstance(arm, ir.Fail)] or [span(then)]
    low, high = intervals.hull(spans[0], spans[-1])
    return ir.Cond(type_, pos, condition, then, otherwise, lo=low, hi=high)


def let(variable: ir.Local, value: ir.Expr, body: ir.Expr) -> ir.Expr:
    if isinstance(body, ir.Read) and body.variable is variable:
        return narrowed(value, body.type, span(body))
    if is_const(body) and is_inert(value):
        return body
    return ir.Let(body.type, body.pos, variable, value, body, lo=body.lo, hi=body.hi)


def evaluated_once(values: Sequence[ir.Expr], use: Callable[..., ir.Expr]) -> ir.Expr:
    """The expression `use(*values)`, with each value evaluated once and in order, however often it is used."""
    temporaries = [None if is_stable(value) else temporary(value) for value in values]
    body = use(*(read(name, value.pos) if name else value for name, value in zip(temporaries, values, strict=True)))
    for name, value in zip(reversed(temporaries), reversed(values), strict=True):
        if name:
            body = let(name, value, body)
    return body


def fail(type_: Type, pos: int, message: str, *details: ir.Expr) -> ir.Fail:
    low, high = bounds.of_type(type_)
    return ir.Fail(type_, pos, message, list(details), lo=low, hi=high)


def guarded(condition: ir.Expr, value: ir.Expr, pos: int, message: str, *details: ir.Expr) -> ir.Expr:
    """The value, after a run-time check."""
    failure = fail(value.type, pos, message, *details)
    return narrowed(cond(value.type, pos, condition, value, failure), value.type, span(value))


def within(value: ir.Expr, low: ir.Expr | int | None, high: ir.Expr | int | None, pos: int, message: str) -> ir.Expr:
    least = const(low, pos) if isinstance(low, int) else low
    most = const(high, pos) if isinstance(high, int) else high
    if least is not None and _below(least, value) and is_inert(least):
        least = None
    if most is not None and _below(value, most) and is_inert(most):
        most = None
    if least is None and most is None:
        return value
    lo, hi = intervals.meet(span(value), (least.lo if least else None, most.hi if most else None))
    if lo is not None and hi is not None and lo > hi:
        lo = hi = lo if least else hi  # It always fails; any value in range keeps what follows well formed.
    return ir.Within(value.type, pos, value, least, most, message, lo=lo, hi=hi)


def item_type(type_: Type, position: int) -> Type:
    if isinstance(type_, Record):
        return type_.fields[position][1]
    assert isinstance(type_, Tuple)
    return type_.items[position]


def field(base: ir.Expr, position: int, pos: int) -> ir.Expr:
    type_ = item_type(base.type, position)
    if is_const(base):
        return const(base.value[position], pos, type_)
    if isinstance(base, ir.Let):
        return let(base.variable, base.value, field(narrowed(base.body, base.type, intervals.ANYTHING), position, pos))
    if isinstance(base, ir.Construct) and is_inert(base):
        return typed(base.items[position], type_)
    low, high = bounds.of_type(type_)
    return ir.Field(type_, pos, base, position, lo=low, hi=high)


def index(base: ir.Expr, subscript: ir.Expr, pos: int) -> ir.Expr:
    assert isinstance(base.type, Array)
    if isinstance(base, ir.Let):
        return let(base.variable, base.value, index(narrowed(base.body, base.type, intervals.ANYTHING), subscript, pos))
    type_ = base.type.element
    low, high = bounds.of_type(type_)
    if is_const(base) and base.value:
        if is_const(subscript) and 0 <= subscript.value < len(base.value):
            return const(base.value[subscript.value], pos, type_)
        if base.value[0].__class__ is int and len(base.value) <= 1024:
            low, high = min(base.value), max(base.value)
    return ir.Index(type_, pos, base, subscript, lo=low, hi=high)


def construct(type_: Type, pos: int, items: list[ir.Expr]) -> ir.Expr:
    # An exception is never a shared constant: Python keeps the traceback in it.
    if all(map(is_const, items)) and not (isinstance(type_, Record) and type_.kind == "exception"):
        return ir.Const(type_, pos, tuple(item.value for item in items if is_const(item)))
    return ir.Construct(type_, pos, items)


def fill(type_: Type, pos: int, length: ir.Expr, element: ir.Expr) -> ir.Expr:
    if is_const(length) and is_const(element) and length.value <= _MAX_FOLDED_LENGTH:
        return ir.Const(type_, pos, (element.value,) * length.value)
    return ir.Fill(type_, pos, length, element)


def right_operand(op: str, value: ir.Expr, pos: int) -> ir.Expr:
    """The right operand of an integer operation, checked against its precondition."""
    if op in ("div", "mod"):
        return within(value, 1, None, pos, "the divisor is {}; it must be positive")
    if op == "shr":
        return within(value, 0, None, pos, "the shift is {}; it must not be negative")
    what = "exponent" if op == "pow" else "shift"
    return within(value, 0, MAX_WIDTH, pos, f"the {what} is {{}}; it must be 0 to {MAX_WIDTH}")


def checked_width(width: ir.Expr, pos: int) -> ir.Expr:
    return within(width, 0, MAX_WIDTH, pos, f"the width is {{}}; it must be 0 to {MAX_WIDTH}")
