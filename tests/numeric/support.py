"""Operands worth trying, and the comparison of ptoref's results with the oracle's."""

import numpy as np
from hypothesis import strategies as st

from ptoref import numeric
from tests.numeric import oracle
from tests.numeric.oracle_formats import FLOATS, ROUNDINGS, destinations, every_code, width


def padding(name):
    return FLOATS[name].padding if name in FLOATS else 0


def sample(name, count, seed=0):
    """Seeded codes, rich in the runs of zeros and ones that make ties, carries, specials and range limits."""
    rng, bits = np.random.default_rng(seed), width(name)
    codes = rng.integers(0, 1 << bits, count, np.uint64)
    if name in FLOATS and bits >= 16:
        place = FLOATS[name].mantissa + padding(name)
        top = (1 << bits - 1 - place) - 1
        near = top // 2 + rng.integers(-1, 2, count) * rng.integers(0, rng.choice([4, 35, 160], count))
        field = np.where(rng.random(count) < 0.15, rng.choice([0, 0, 1, 2, top - 1, top], count), near.clip(0, top))
        placed = codes & ~np.uint64(top << place) | field.astype(np.uint64) << place
        codes = np.where(rng.random(count) < 0.8, placed, codes)
    else:
        place = bits
        codes >>= (rng.integers(0, bits, count) * (rng.random(count) < 0.5)).astype(np.uint64)
    run = np.uint64(2**64 - 1) >> (64 - rng.integers(1, place + 3, count).clip(1, place)).astype(np.uint64)
    kind = rng.integers(0, 5, count)
    codes = np.select([kind < 2, kind == 2, kind == 3], [codes & ~run, codes | run, codes & ~run | 1], codes)
    return codes >> padding(name) << padding(name)


def operands_for(name, arity, count, seed=0):
    return [sample(name, count, seed * 3 + index) for index in range(arity)]


def every_tuple(name, arity):
    return [grid.ravel() for grid in np.meshgrid(*[every_code(name)] * arity)]


def codes_of(name):
    """A Hypothesis strategy for one valid code."""
    codes = st.integers(0, (1 << width(name)) - 1)
    if name in FLOATS and width(name) >= 16:
        size = 32 if name == "BF16" else width(name)
        floats = st.floats(width=size).map(lambda x: np.array(x, f"f{size // 8}").view(f"u{size // 8}").item())
        codes |= floats.map(lambda code: code >> size - width(name))
    return codes.map(lambda code: code >> padding(name) << padding(name))


def assert_same(got, expected, operands, what):
    wrong = np.flatnonzero((got[0] != expected[0]) | (got[1] != expected[1]))
    assert not len(wrong), f"{what}: {len(wrong)} wrong, such as " + "; ".join(
        f"{[hex(codes[i]) for codes in operands]} gave {got[0][i]:#x}/{got[1][i]}, "
        f"not {expected[0][i]:#x}/{expected[1][i]}"
        for i in wrong[:4]
    )


def check_conversions(src, codes, backend, targets=None):
    codes = np.asarray(codes, np.uint64)
    values = oracle.values_of(src, codes)
    for dst in targets or destinations(src):
        for mode, saturate in ROUNDINGS:
            got = numeric.convert(codes, src=src, dst=dst, mode=mode, saturate=saturate, backend=backend)
            expected = oracle.convert(src, dst, codes, mode, saturate, values)
            assert_same(got, expected, [codes], f"{src} to {dst}, {mode}, saturate={saturate}")


def check_operation(operation, name, operands, backend):
    operands = [np.asarray(codes, np.uint64) for codes in operands]
    exact = oracle.exact_result(operation, name, operands)
    for mode, saturate in ROUNDINGS:
        got = getattr(numeric, operation)(*operands, dtype=name, mode=mode, saturate=saturate, backend=backend)
        expected = oracle.to_float(name, exact, mode, saturate)
        assert_same(got, expected, operands, f"{operation} in {name}, {mode}, saturate={saturate}")
