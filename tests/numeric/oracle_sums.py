"""Sums of products, from the manual's words and Python's fractions. Shares no code with ptoref."""

import math
from fractions import Fraction

from tests.numeric.oracle_formats import NV, NX, OF, UF

HALF = Fraction(1, 2)
TO_WHOLE = {
    "RNE": round,
    "RTZ": math.trunc,
    "RTM": math.floor,
    "RTP": math.ceil,
    "RNA": lambda x: math.trunc(x + HALF if x > 0 else x - HALF),
    "RTO": lambda x: math.floor(x) if x.denominator == 1 or math.floor(x) % 2 else math.ceil(x),
    "RHB": lambda x: math.floor(x + HALF),
}


def exponent(x, least):
    return max(math.frexp(x)[1] - 1, least)


def binade(x):
    """The exponent of a fraction whose denominator is a power of two."""
    return abs(x.numerator).bit_length() - x.denominator.bit_length()


class Sum:
    """One sum. Values are Python floats, which hold every product exactly."""

    def __init__(self, settings):
        self.settings, self.flags = settings, 0

    def on_grid(self, x, place, mode):
        result = TO_WHOLE[mode](x / Fraction(2) ** place) * Fraction(2) ** place
        self.flags |= NX * (result != x)
        return result

    def in_range(self, rounded, exact, is_tiny):
        self.flags |= UF * (is_tiny and rounded != exact)
        if self.settings.get("flush_results") and is_tiny and abs(rounded) < 2**-126:
            self.flags, rounded = self.flags | UF | NX, 0
        if abs(rounded) >= 2**128:
            self.flags |= OF | NX
        return math.copysign(math.inf if abs(rounded) >= 2**128 else rounded, -1 if exact < 0 else 1)

    def single(self, *terms):
        """The sum of the terms, as IEEE 754 rounds it to FP32."""
        if not all(map(math.isfinite, terms)):
            return self.special(terms)
        if not (exact := sum(map(Fraction, terms))):
            return terms[0] + terms[-1] if len(terms) > 1 else terms[0]
        is_tiny = abs(exact) < Fraction(2) ** -126 - Fraction(2) ** -151
        return self.in_range(self.on_grid(exact, max(binade(exact), -126) - 23, "RNE"), exact, is_tiny)

    def special(self, terms):
        total = 0.0
        for term in terms:
            self.flags |= NV * (math.isinf(total) and total == -term)
            total += term
        return total

    def product(self, x, y):
        self.flags |= NV * (math.isnan(x * y) and not math.isnan(x) and not math.isnan(y))
        return x * y

    def tree(self, terms):
        if len(terms) == 1:
            return self.single(terms[0])
        half = 1 << (len(terms) - 1).bit_length() - 1
        return self.single(self.tree(terms[:half]), self.tree(terms[half:]))

    def group(self, total, terms, exponents):
        get = self.settings.get
        if not all(map(math.isfinite, [total, *terms])):
            return self.special([total, *terms])
        present = [n for term, n in zip([total, *terms], [exponent(total, -126), *exponents], strict=True) if term]
        place = max([get("least_exponent", -600), *present]) - get("alignment_bits")
        exact = sum(self.on_grid(Fraction(term), place, get("alignment_rounding", "RTZ")) for term in [total, *terms])
        if not exact:
            return 0.0
        rounded = self.on_grid(exact, max(binade(exact), -126) - get("sum_bits", 23), get("sum_rounding", "RNE"))
        return self.in_range(rounded, exact, binade(exact) < -126)


def dot(settings, a, b, c, least_normals=(-126, -126), scales=None):
    """The value and the flags. `scales` has a power of two for each product."""
    one, method, size = Sum(settings), settings.get("sums", "fused"), settings.get("group_size", 1)
    scales = scales or [0] * len(a)
    products = [math.ldexp(one.product(x, y), n) for x, y, n in zip(a, b, scales, strict=True)]
    exponents = [
        exponent(x, least_normals[0]) + exponent(y, least_normals[1]) + n for x, y, n in zip(a, b, scales, strict=True)
    ]
    is_last = settings.get("addend") == "last"
    total = 0.0 if is_last else c
    for start in range(0, len(a), size)[:: -1 if settings.get("sum_order") == "descending" else 1]:
        terms = products[start : start + size]
        if method == "grouped":
            total = one.group(total, terms, exponents[start : start + size])
        else:
            total = one.single(total, terms[0] if method == "fused" else one.tree(terms))
    total = one.single(total, c) if is_last else total
    if total == 0 and settings.get("exact_zero") == "positive":
        total = 0.0
    return total, one.flags * settings.get("sum_flags", True)
