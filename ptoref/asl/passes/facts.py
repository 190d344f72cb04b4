"""What a condition says about the immutable variables in it."""

from __future__ import annotations

from ptoref.asl.semantics import fold, intervals, ir
from ptoref.asl.semantics.intervals import Interval

Facts = dict[ir.Variable, Interval]
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


def assuming(facts: Facts, condition: ir.Expr, holds: bool) -> Facts:
    """The facts where the condition is known to hold, or not to. The argument is left as it is."""
    if not isinstance(condition, ir.Prim):
        return facts
    op, args = condition.op, condition.args
    if op == "not":
        return assuming(facts, args[0], not holds)
    if op == ("all" if holds else "any"):
        for arg in args:
            facts = assuming(facts, arg, holds)
    elif op == "member" and args[1].lo is not None:
        values = sorted(arg.lo or 0 for arg in args[1:])
        if holds:
            return _compared(facts, args[0], "eq", (values[0], values[-1]))
        for value in values + values[::-1]:
            facts = _compared(facts, args[0], "ne", (value, value))
    elif op in _MIRRORED:
        op = op if holds else fold.OPPOSITES[op]
        facts = _compared(facts, args[0], op, fold.span(args[1]))
        return _compared(facts, args[1], _MIRRORED[op], fold.span(args[0]))
    return facts


def _compared(facts: Facts, subject: ir.Expr, op: str, other: Interval) -> Facts:
    if not isinstance(subject, ir.Read) or subject.variable.mutable or other == intervals.ANYTHING:
        return facts
    known = low, high = intervals.meet(fold.span(subject), facts.get(subject.variable, intervals.ANYTHING))
    least, most = other
    learnt = other
    if op in ("lt", "le"):
        learnt = None, None if most is None else most - (op == "lt")
    elif op in ("gt", "ge"):
        learnt = None if least is None else least + (op == "gt"), None
    elif op == "ne":
        if least is None or least != most:
            return facts
        learnt = least + 1 if low == least else None, least - 1 if high == least else None
    narrower = intervals.meet(known, learnt)
    return facts if narrower == known else facts | {subject.variable: narrower}
