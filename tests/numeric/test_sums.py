"""Sums by a rule: the ASL against the oracle, and the twin against the ASL."""

import random

import numpy as np
import pytest

from ptoref.asl import Source, translate
from ptoref.numeric import engine, twins
from tests.numeric import oracle_sums
from tests.numeric.oracle_formats import MODES, NV, NX, OF, UF

DRIVER = """
func Run(rule: SumRule, a: Factor, b: Factor, m: Extent, n: Extent, k: Extent)
begin
    pragma loop 1;
    AccumulateByRule(rule, 0, a, b, m, n, k, 4);
end;
"""
PLACES = 0, 10_000, 30_000, 60_000, 70_000  # of the sums, the factors and their scales
METHODS = ["fused", "unfused", "pairwise", "grouped"]


@pytest.fixture(scope="module")
def instances():
    program = translate([*engine.sources(), Source("driver", DRIVER)])
    backends = {"python": ("python", {}), "body": ("numba", {}), "twin": ("numba", twins.TWINS)}
    return {name: program.instantiate(backend=each, natives=natives) for name, (each, natives) in backends.items()}


def random_settings(rng, method):
    settings = {"sums": method, "sum_order": rng.choice(["ascending", "descending"])}
    settings["addend"] = rng.choice(["first", "first", "last"])
    if method in ("pairwise", "grouped"):
        settings["group_size"] = rng.choice([1, 2, 3, 4, 8, 16, 256])
    if method == "grouped":
        settings |= {"alignment_rounding": rng.choice(MODES), "sum_rounding": rng.choice(MODES)}
        settings |= {"alignment_bits": rng.choice([1, 13, 23, 25, 25, 39, 46, 52]), "sum_bits": rng.choice([1, 13, 23])}
        settings["least_exponent"] = rng.choice([-600, -600, -133, 3])
    return settings


def random_case(rng, m, n, k):
    """The sums, the factors and their scales. Few bits make ties and exact sums, and the sums lie near one limit."""
    draw = np.random.default_rng(rng.getrandbits(32))
    centre, spread, bits = rng.choice([0, 0, 0, -145, -128, 124]), rng.choice([0, 3, 14]), rng.choice([2, 8, 12, 24])
    special = rng.choice([0, 0, 0, -0.0, -0.0, np.inf, -np.inf, np.nan])

    def matrix(shape, exponent):
        exponents = (exponent - bits + draw.integers(-spread, spread + 1, shape)).clip(max=127 - bits)
        values = np.ldexp(draw.integers(1 - (1 << bits), 1 << bits, shape), exponents)
        return np.where(draw.random(shape) < 0.05, special, values).astype(np.float32)

    blocks, reach = -(-k // 4), rng.choice([3, 3, 127])
    scales = [
        draw.integers(127 - reach, 128 + reach, size) if rng.random() < 0.25 else None
        for size in ((m, blocks), (blocks, n))
    ]
    return matrix((m, n), centre), matrix((m, k), centre // 2), matrix((k, n), centre // 2), *scales


def run(asl, settings, least_normals, case, before=0):
    cells, get = np.asarray(asl["Cells32"]), settings.get
    for place, matrix in zip(PLACES, case, strict=True):
        if matrix is not None:
            bank, codes = (cells, matrix.view("u4")) if matrix.dtype == "f4" else (np.asarray(asl["Cells8"]), matrix)
            bank[place : place + matrix.size] = codes.ravel()
    rule = asl.program.record("SumRule")(
        METHODS.index(get("sums")),
        get("sum_order") == "descending",
        get("addend") == "last",
        get("group_size", 1),
        get("alignment_bits", 52),
        asl[get("alignment_rounding", "RTZ")],
        get("least_exponent", -600),
        get("sum_bits", 23),
        asl[get("sum_rounding", "RNE")],
        *least_normals,
    )
    a, b = (asl.program.record("Factor")(PLACES[n], case[n + 2] is not None, PLACES[n + 2]) for n in (1, 2))
    asl["Flags"] = before
    asl.function("Run")(rule, a, b, *case[0].shape, len(case[2]))
    return cells[: case[0].size + 1].tolist(), asl["Flags"]


@pytest.mark.parametrize("method", METHODS)
def test_each_backend_gives_what_the_oracle_does(instances, method):
    rng, seen = random.Random(method), set()
    for _ in range(1500 if method == "grouped" else 300):
        settings, k = random_settings(rng, method), rng.choice([1, 2, 7, 19])
        least_normals = rng.choice([-126, -14, 0]), rng.choice([-126, -6])
        case = c, a, b, *scales = random_case(rng, 1, 1, k)
        powers = sum((np.repeat(each.ravel(), 4)[:k] - 127 for each in scales if each is not None), np.zeros(k, int))
        value, flags = oracle_sums.dot(
            settings, a[0].tolist(), b[:, 0].tolist(), c.item(), least_normals, powers.tolist()
        )
        bits = 0x7FC00000 if np.isnan(value) else np.float32(value).view("u4")
        for backend, asl in instances.items():
            (got, _), raised = run(asl, settings, least_normals, case)
            assert (got, raised) == (bits, flags), (backend, settings, case)
        seen.add(flags)
    assert seen >= {0, NX, UF | NX, OF | NX} and any(flags & NV for flags in seen)


@pytest.mark.parametrize("method", ["unfused", "grouped"])
@pytest.mark.parametrize("count", [600, pytest.param(30_000, marks=pytest.mark.slow)])
def test_the_twin_on_whole_matrices(instances, method, count):
    rng = random.Random(method)
    for _ in range(count):
        settings, shape = random_settings(rng, method), [rng.choice([1, 2, 5, 32, 33, 70]) for _ in range(2)]
        case, before = random_case(rng, rng.choice([1, 3]), *shape), rng.choice([0, 0, NX, NV])
        twin, body = (run(instances[name], settings, (-14, -126), case, before) for name in ("twin", "body"))
        assert twin == body, (settings, case)
