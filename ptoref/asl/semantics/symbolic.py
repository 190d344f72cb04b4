"""Widths, lengths and bounds that depend on parameters, in a normal form that compares with `==`."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from ptoref.asl.runtime.text import brief


@dataclass(frozen=True, slots=True)
class Apply:
    """An operation that is not a polynomial, such as `2^N`. Equal operations on equal arguments are equal."""

    op: Hashable
    args: tuple[Term, ...]

    def __str__(self) -> str:
        if self.op == "pow":
            return "^".join(text if text.isalnum() else f"({text})" for text in map(brief, self.args))
        return f"{self.op}({', '.join(map(brief, self.args))})"


# An atom is an immutable variable or an Apply. A monomial pairs atoms with their exponents.
Monomial: TypeAlias = frozenset[tuple[Hashable, int]]
Coefficient: TypeAlias = int | Fraction
UNIT: Monomial = frozenset()


@dataclass(frozen=True, slots=True)
class Polynomial:
    """A sum of monomials that is not a plain integer. Coefficients are fractions because `DIV` is exact."""

    terms: frozenset[tuple[Monomial, Coefficient]]

    def ordered(self) -> list[tuple[list[Hashable], Coefficient]]:
        """Each product as a list of factors, in an order that is the same in every run."""
        products = [
            (sorted((factor for factor, power in monomial for _ in range(power)), key=str), coefficient)
            for monomial, coefficient in self.terms
        ]
        return sorted(products, key=lambda product: (-len(product[0]), product[1] < 0, list(map(str, product[0]))))

    def __str__(self) -> str:
        text = ""
        for factors, coefficient in self.ordered():
            shown = factors if factors and abs(coefficient) == 1 else [abs(coefficient), *factors]
            text += (" - " if coefficient < 0 else " + ") + "*".join(map(brief, shown))
        return text[3:] if text[1] == "+" else "-" + text[3:]


Term: TypeAlias = int | Polynomial


def atom(value: Hashable) -> Polynomial:
    return Polynomial(frozenset({(frozenset({(value, 1)}), 1)}))


def _terms(term: Term) -> dict[Monomial, Coefficient]:
    return dict(term.terms) if isinstance(term, Polynomial) else {UNIT: term}


def _normal(terms: dict[Monomial, Coefficient]) -> Term:
    kept = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
    if kept.keys() <= {UNIT} and kept.get(UNIT, 0).denominator == 1:
        return int(kept.get(UNIT, 0))
    return Polynomial(frozenset(kept.items()))


def add(left: Term, right: Term) -> Term:
    if isinstance(left, int) and isinstance(right, int):
        return left + right
    terms = _terms(left)
    for monomial, coefficient in _terms(right).items():
        terms[monomial] = terms.get(monomial, 0) + coefficient
    return _normal(terms)


def scale(term: Term, factor: Coefficient) -> Term:
    return _normal({monomial: coefficient * factor for monomial, coefficient in _terms(term).items()})


def divide(term: Term, divisor: int) -> Term:
    return scale(term, Fraction(1, divisor))


def subtract(left: Term, right: Term) -> Term:
    if isinstance(left, int) and isinstance(right, int):
        return left - right
    return add(left, scale(right, -1))


def multiply(left: Term, right: Term) -> Term:
    if isinstance(left, int) and isinstance(right, int):
        return left * right
    lefts, rights = _terms(left), _terms(right)
    if len(lefts) * len(rights) > 64:  # Expanding products of sums can take exponential time.
        return atom(Apply("mul", (left, right)))
    terms: dict[Monomial, Coefficient] = {}
    for first, first_coefficient in lefts.items():
        for second, second_coefficient in rights.items():
            powers = dict(first)
            for factor, power in second:
                powers[factor] = powers.get(factor, 0) + power
            if any(power > 8 for power in powers.values()):
                return atom(Apply("mul", (left, right)))
            monomial = frozenset(powers.items())
            terms[monomial] = terms.get(monomial, 0) + first_coefficient * second_coefficient
    return _normal(terms)


def rewrite(term: Term, replace: Callable[[Hashable], Term]) -> Term:
    """The term with each atom replaced."""
    if isinstance(term, int):
        return term
    total: Term = 0
    for monomial, coefficient in term.terms:
        product: Term = 1
        for factor, power in monomial:
            value = replace(factor)
            for _ in range(power):
                product = multiply(product, value)
        total = add(total, scale(product, coefficient))
    return total
