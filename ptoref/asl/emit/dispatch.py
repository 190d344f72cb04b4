"""Finds the long `case` statements that a binary search can replace."""

from __future__ import annotations

from typing import Any, NamedTuple

from ptoref.asl.semantics import fold, ir

_MIN_ARMS = 8
_MAX_RANGE = 1024


class Dispatch(NamedTuple):
    subject: ir.Read
    arm_of: dict[Any, int]
    arms: int  # how many of the leading arms it covers


def _values(test: ir.Expr) -> tuple[ir.Read, list[Any]] | None:
    if not isinstance(test, ir.Prim) or not isinstance(subject := test.args[0], ir.Read):
        return None
    if found := fold.tested_constants(test):
        return subject, [constant.value for constant in found[1]]
    low, high = fold.span(subject)
    if test.op in ("le", "ge") and fold.is_const(bound := test.args[1]) and low is not None and high is not None:
        values = range(low, min(bound.value, high) + 1) if test.op == "le" else range(max(bound.value, low), high + 1)
        return (subject, list(values)) if high - low < _MAX_RANGE else None
    return None


def find(arms: list[tuple[ir.Expr, list[ir.Stmt]]]) -> Dispatch | None:
    """A way to choose among the leading arms at once, if many of them compare one variable with constants."""
    first = _values(arms[0][0]) if len(arms) >= _MIN_ARMS else None
    if first is None:
        return None
    arm_of: dict[Any, int] = {}
    count = 0
    for test, _ in arms:
        found = _values(test)
        if found is None or found[0].variable is not first[0].variable:
            break
        for value in found[1]:
            arm_of.setdefault(value, count)
        count += 1
    return Dispatch(first[0], arm_of, count) if count >= _MIN_ARMS else None
