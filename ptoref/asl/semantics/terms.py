"""Turns terms into IR, and puts values in the place of the parameters in terms and types."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import lcm

from ptoref.asl.semantics import bounds, fold, ir, operations, symbolic, types
from ptoref.asl.semantics.symbolic import Apply, Term

Range = tuple[Term, Term]


@dataclass(frozen=True, slots=True)
class Opaque:
    """An atom for an immutable expression that terms cannot see into, such as a field or a pure call."""

    key: Hashable
    expr: ir.Expr = field(compare=False)
    lo: int | None = field(compare=False)
    hi: int | None = field(compare=False)

    def __str__(self) -> str:
        return f"{self.expr.function.name}(...)" if isinstance(self.expr, ir.Call) else "(...)"


def _structure(expr: ir.Expr) -> tuple[object, ...]:
    own = expr.value if isinstance(expr, ir.Const) else None
    details = [getattr(expr, name, None) for name in ("op", "function", "variable", "position")]
    return type(expr), own, *details, *[_structure(operand) for operand in ir.operands(expr)]


def opaque(expr: ir.Expr) -> Term:
    return symbolic.atom(Opaque(_structure(expr), expr, expr.lo, expr.hi))


def apply(op: Hashable, *args: Term) -> Term:
    """A primitive operation, or "if", on terms. Booleans are 0 and 1."""
    first, last = args[0], args[-1]
    if op == "if":
        if args[1] == last or isinstance(first, int):
            return args[1] if first else last
    elif all(isinstance(arg, int) for arg in args):
        try:
            return int(operations.apply(str(op), args))
        except (ArithmeticError, ValueError):
            pass
    elif op == "add":
        return symbolic.add(first, last)
    elif op == "sub":
        return symbolic.subtract(first, last)
    elif op == "mul":
        return symbolic.multiply(first, last)
    elif op == "shl":
        return symbolic.multiply(first, apply("pow", 2, last))
    elif (op, last) in (("div", 1), ("shr", 0)):
        return first
    elif op == "pow" and last in (0, 1, 2):
        return 1 if last == 0 else first if last == 1 else symbolic.multiply(first, first)
    elif op in ("eq", "ne") and isinstance(difference := symbolic.subtract(first, last), int):
        return int((difference == 0) == (op == "eq"))
    return symbolic.atom(Apply(op, args))


def to_expr(term: Term, pos: int) -> ir.Expr:
    if isinstance(term, int):
        return fold.const(term, pos)
    products = term.ordered()
    denominator = lcm(*(coefficient.denominator for _, coefficient in products))
    total: ir.Expr = fold.const(0, pos)
    for factors, coefficient in products:
        product: ir.Expr = fold.const(abs(int(coefficient * denominator)), pos)
        for factor in factors:
            product = fold.prim("mul", pos, product, _atom_expr(factor, pos))
        total = fold.prim("add" if coefficient > 0 else "sub", pos, total, product)
    return fold.prim("div", pos, total, denominator)


def _atom_expr(atom: Hashable, pos: int) -> ir.Expr:
    if isinstance(atom, ir.Variable):
        return fold.read(atom, pos)
    if isinstance(atom, Opaque):
        return atom.expr
    assert isinstance(atom, Apply)
    args = [to_expr(arg, pos) for arg in atom.args]
    if atom.op == "if":
        return fold.cond(types.INTEGER, pos, *args)
    if atom.op in ("div", "mod", "pow", "shr"):
        args[1] = fold.right_operand(str(atom.op), args[1], pos)
    return fold.prim(str(atom.op), pos, *args)


def substitute(term: Term, values: Mapping[Hashable, Term]) -> Term:
    def replacement(atom: Hashable) -> Term:
        if isinstance(atom, Apply):
            return apply(atom.op, *(substitute(arg, values) for arg in atom.args))
        return values[atom] if atom in values else symbolic.atom(atom)

    return symbolic.rewrite(term, replacement)


def merged(ranges: Iterable[Range]) -> tuple[Range, ...]:
    """The same set in a normal form: the known ranges sorted and joined, then the symbolic ones."""
    known: list[tuple[int, int]] = []
    others: dict[Range, None] = {}
    for low, high in ranges:
        if isinstance(low, int) and isinstance(high, int):
            known.append((low, high))
        else:
            others[low, high] = None
    joined: list[tuple[int, int]] = []
    for low, high in sorted(known):
        if joined and low <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(high, joined[-1][1])
        elif low <= high:
            joined.append((low, high))
    return (*joined, *others) or tuple(known[:1])


def substitute_in_type(type_: types.Type, values: Mapping[Hashable, Term]) -> types.Type:
    if not values or type_.name:
        return type_
    match type_:
        case types.Bits(width=symbolic.Polynomial()):
            return types.Bits(substitute(type_.width, values))
        case types.Integer() if type_.ranges:
            return replace(
                type_, ranges=merged((substitute(a, values), substitute(b, values)) for a, b in type_.ranges)
            )
        case types.Tuple():
            return types.Tuple(tuple(substitute_in_type(item, values) for item in type_.items))
        case types.Array():
            return types.Array(substitute(type_.length, values), substitute_in_type(type_.element, values))
    return type_


def at_most(left: Term, right: Term) -> bool:
    """Whether left <= right can be proved."""
    if isinstance(left, int) and isinstance(right, int):
        return left <= right
    least = bounds.of_term(symbolic.subtract(right, left))[0]
    return least is not None and least >= 0


def is_transparent(term: Term, depth: int = 4) -> bool:
    """Whether the term is small, and made of variables and operations alone."""
    if isinstance(term, int):
        return True
    atoms = [atom for monomial, _ in term.terms for atom, _ in monomial]
    return len(atoms) <= 8 and all(
        isinstance(atom, ir.Variable)
        or (isinstance(atom, Apply) and depth > 0 and all(is_transparent(arg, depth - 1) for arg in atom.args))
        for atom in atoms
    )
