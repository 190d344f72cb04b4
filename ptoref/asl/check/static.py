"""Expressions that types depend on."""

from __future__ import annotations

from ptoref.asl.check import constraints, expressions, operators
from ptoref.asl.check.scope import VARIES, WRITES, Scope
from ptoref.asl.errors import Problem
from ptoref.asl.semantics import bounds, fold, ir, symbolic, terms
from ptoref.asl.semantics.symbolic import Term
from ptoref.asl.semantics.types import Boolean, Integer
from ptoref.asl.syntax import tree


def immutable(scope: Scope, node: tree.Expr, what: str) -> ir.Expr:
    """Checks an expression whose value cannot change."""
    if isinstance(node, tree.Literal):
        return expressions.check(scope, node)
    with scope.forbidding(
        VARIES | WRITES, node.pos, f"{what} may use only immutable values (no `var`) and `pure` functions"
    ):
        return expressions.check(scope, node)


def constrained(scope: Scope, node: tree.Expr, what: str) -> Term:
    """Checks an immutable, constrained integer."""
    type_ = immutable(scope, node, what).type
    if not isinstance(type_, Integer) or type_.ranges is None:
        raise Problem(node.pos, f"{what} must be a constrained integer, not {type_}")
    return term_of(scope, node)


def known(scope: Scope, node: tree.Expr, what: str) -> int:
    term = constrained(scope, node, what)
    if not isinstance(term, int):
        raise Problem(node.pos, f"{what} must be a constant")
    return term


def term_of(scope: Scope, node: tree.Expr) -> Term:
    """The value of an immutable integer or boolean that has been checked."""
    expr: ir.Expr = node.checked
    match node:
        case tree.Name() if node.name in scope.locals:
            variable = scope.locals[node.name]
            return symbolic.atom(variable) if variable.term is None else variable.term
        case _ if isinstance(expr, ir.Const):
            return int(expr.value)
        case tree.Name() if isinstance(expr, ir.Read):
            return symbolic.atom(expr.variable) if expr.variable.term is None else expr.variable.term
        case tree.Cast():
            return term_of(scope, node.value)
        case tree.Unary():
            operand = term_of(scope, node.operand)
            return terms.apply("not", operand) if node.op == "!" else symbolic.subtract(0, operand)
        case tree.Binary() if isinstance(node.left.checked.type, Integer | Boolean):
            left, right = term_of(scope, node.left), term_of(scope, node.right)
            if node.op == "DIV":
                return constraints.quotient(left, right)
            if node.op == "==>":
                return terms.apply("any", terms.apply("not", left), right)
            return terms.apply(
                (operators.INTEGER_OPS | operators.COMPARISONS | operators.CONNECTIVES)[node.op], left, right
            )
        case tree.Conditional():
            return terms.apply("if", *(term_of(scope, part) for part in (node.condition, node.then, node.otherwise)))
        case tree.Call(name="Len") if (ranges := getattr(expr.type, "ranges", None)) and ranges[0][0] == ranges[-1][1]:
            length: Term = ranges[0][0]
            return length
    if expr.calls and not expr.reads:
        try:
            return int(scope.environment.evaluate(expr))
        except Problem:
            pass  # Then it is left to run time.
    return terms.opaque(expr)


def loop_bound(scope: Scope, node: tree.Expr, is_immutable: bool, side: int) -> Term:
    """The lower (0) or upper (1) end of a loop variable's type."""
    expr: ir.Expr = node.checked
    assert isinstance(expr.type, Integer) and expr.type.ranges
    numeric = fold.span(expr)[side]
    if is_immutable and not fold.has_call(expr):
        term = term_of(scope, node)
        bound = bounds.of_term(term)[side]
        if numeric is None or (bound is not None and (bound <= numeric if side else bound >= numeric)):
            return term
    if len(expr.type.ranges) == 1:
        return expr.type.ranges[0][side]
    return constraints.bound(numeric)
