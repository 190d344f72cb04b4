"""Random nested expressions on types near the edges of machine words, which is where a wrong interval would show."""

import random

import pytest

from ptoref.asl import Source, translate

RANGES = {
    "a": (0, 2**64 - 1),
    "b": (-(2**63), 2**63 - 1),
    "c": (0, 2**63),
    "d": (-5, 2**32),
    "e": (-(2**64), -1),
    "f": (0, 130),
    "g": (-(2**127), 2**127),
    "h": (2**62, 2**64),
}
CONSTANTS = [0, 1, -1, 3, 64, 2**31, 2**63 - 1, 2**63, -(2**63), 2**64 - 1, 2**64, -(2**64) - 1]

# Each form in ASL and in Python. {2} is a width, and {3} is a small number.
FORMS = [
    ("{0} + {1}", "{0} + {1}"),
    ("{0} - {1}", "{0} - {1}"),
    ("{0} * {1}", "{0} * {1}"),
    ("-{0}", "-{0}"),
    ("Abs({0})", "abs({0})"),
    ("Min({0}, {1})", "min({0}, {1})"),
    ("Max({0}, {1})", "max({0}, {1})"),
    ("{0} DIVRM Max({1}, 1)", "{0} // max({1}, 1)"),
    ("{0} MOD Max({1}, 1)", "{0} % max({1}, 1)"),
    ("{0} >> {3}", "{0} >> {3}"),
    ("{0} << {3}", "{0} << {3}"),
    ("UInt({0}[{3} +: {2}])", "({0} >> {3}) % 2**{2}"),
    ("SInt({0}[0 +: {2}])", "({0} + 2**({2} - 1)) % 2**{2} - 2**({2} - 1)"),
    ("UInt({0}[0 +: {2}] XOR {1}[0 +: {2}])", "({0} ^ {1}) % 2**{2}"),
    ("UInt({0}[0 +: {2}] AND NOT {1}[0 +: {2}])", "({0} & ~{1}) % 2**{2}"),
    ("HighestSetBit({0}[0 +: {2}] OR {1}[0 +: {2}])", "(({0} | {1}) % 2**{2}).bit_length() - 1"),
    ("if {0} < {1} then {0} else {3}", "{0} if {0} < {1} else {3}"),
    ("if {0} == {1} || {0} >= d then {1} else -{3}", "{1} if {0} == {1} or {0} >= d else -{3}"),
]


def expression(rng, depth):
    if depth == 0 or rng.random() < 0.1:
        leaf = f"({rng.choice([*RANGES, *RANGES, *RANGES, *CONSTANTS])})"
        return leaf, leaf
    left, right = expression(rng, depth - 1), expression(rng, depth - 1)
    extras = rng.choice([1, 31, 63, 64, 65, 128]), rng.choice(["f", 1, 63, 64])
    return [f"({form.format(x, y, *extras)})" for form, x, y in zip(rng.choice(FORMS), left, right, strict=True)]


def argument(rng, lo, hi):
    choices = [lo, hi, lo + 1, hi - 1, rng.randint(lo, hi), rng.randint(lo, hi) >> rng.randrange(64), *CONSTANTS]
    return min(max(rng.choice(choices), lo), hi)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 40))])
def test_random_expressions_have_their_mathematical_values(seed):
    rng = random.Random(seed)
    expressions = [expression(rng, 3) for _ in range(40)]
    parameters = ", ".join(f"{name}: integer{{{lo}..{hi}}}" for name, (lo, hi) in RANGES.items())
    arms = "\n".join(f"when {n} => return {asl}[191:0];" for n, (asl, _) in enumerate(expressions))
    text = f"func Work(n: integer, {parameters}) => bits(192) begin pragma loop 1; case n of {arms} end; end;"
    program = translate([Source("random.asl", text)])
    loops = [program.instantiate(backend=backend).function("Work") for backend in ("python", "numba")]
    for n, (asl, python) in enumerate(expressions):
        meaning = eval(f"lambda {', '.join(RANGES)}: {python} % 2**192")
        for _ in range(100):
            args = [argument(rng, *limits) for limits in RANGES.values()]
            assert [loop(n, *args) for loop in loops] == [meaning(*args)] * 2, (asl, args)
