"""Turns patterns into tests."""

from __future__ import annotations

from ptoref.asl.check import operators, static
from ptoref.asl.check.scope import Scope
from ptoref.asl.errors import Problem
from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.fold import prim
from ptoref.asl.semantics.types import Bits, Integer, Real
from ptoref.asl.syntax import tree


def matches(scope: Scope, value: ir.Expr, patterns: tree.Patterns) -> ir.Expr:
    pos = patterns.pos
    if all(isinstance(pattern, tree.Expr) and not isinstance(pattern, tree.Mask) for pattern in patterns.alternatives):
        options = [_option(scope, value, node) for node in patterns.alternatives if isinstance(node, tree.Expr)]
        if all(map(fold.is_const, options)):
            test = prim("member", pos, value, *options)
        else:
            test = fold.evaluated_once(
                [value], lambda x: prim("any", pos, *(prim("eq", pos, x, option) for option in options))
            )
    elif len(patterns.alternatives) == 1 and isinstance(patterns.alternatives[0], tree.Mask):
        test = _test(scope, value, patterns.alternatives[0])
    else:
        test = fold.evaluated_once(
            [value], lambda x: prim("any", pos, *[_test(scope, x, node) for node in patterns.alternatives])
        )
    return prim("not", pos, test) if patterns.negated else test


def _option(scope: Scope, value: ir.Expr, node: tree.Expr) -> ir.Expr:
    option = static.immutable(scope, node, "a pattern")
    if not operators.comparable(value.type, option.type):
        raise Problem(node.pos, f"a pattern of type {option.type} cannot match {value.type}")
    return option


def _test(scope: Scope, value: ir.Expr, node: tree.Expr | tree.Span) -> ir.Expr:
    pos = node.pos
    if isinstance(node, tree.Mask):
        if not operators.comparable(value.type, Bits(node.width)):
            raise Problem(pos, f"a mask of {node.width} bits cannot match {value.type}")
        return prim("eq", pos, prim("and", pos, value, node.care), node.value)
    if isinstance(node, tree.Expr):
        return prim("eq", pos, value, _option(scope, value, node))
    if (node.low or node.high) and not isinstance(value.type, Integer | Real):
        raise Problem(pos, f"a range cannot match {value.type}")
    ends = [
        prim(op, pos, value, _option(scope, value, end)) for op, end in (("ge", node.low), ("le", node.high)) if end
    ]
    return prim("all", pos, *ends)
