"""The twins of runs of products against their ASL bodies, compiled with no twins at all."""

import itertools
import math

import numpy as np
import pytest

from ptoref import paths
from ptoref.asl import AslRuntimeError, Source, translate
from ptoref.numeric import twins
from tests.numeric.oracle_formats import NV, NX, OF, UF
from tests.numeric.support import sample

OTHER_FILES = ("prelude", "profiles/profile", "profiles/arithmetic", "profiles/matrix")
DRIVER = """
type Extent of integer{0..65535};
type CellAddress of integer{0..20000};
var Cells8: array [[20000]] of bits(8);
var Cells32: array [[20000]] of bits(32);
func Run(in_floats: boolean, sums: CellAddress, a: CellAddress, b: CellAddress, m: Extent, n: Extent, k: Extent)
begin
    pragma loop 1;
    AccumulateProducts(in_floats, sums, a, b, m, n, k);
end;
func RunScaled(has_a: boolean, has_b: boolean, sums: CellAddress, a: CellAddress, b: CellAddress,
               m: Extent, n: Extent, k: Extent)
begin
    pragma loop 1;
    AccumulateScaledProducts(TRUE, sums, Factor {elements = a, is_scaled = has_a, scales = 15000},
                             Factor {elements = b, is_scaled = has_b, scales = 16000}, m, n, k, 4);
end;
"""
SHAPES = [
    (1, 1, 1),
    (1, 16, 3),
    (2, 7, 9),
    (3, 17, 1),
    (4, 32, 16),
    (5, 47, 11),
    (11, 48, 33),
    (2, 150, 5),
    (3, 18, 131),
    (17, 65, 5),
    (34, 3, 6),
]


@pytest.fixture(scope="module")
def program():
    files = [*sorted((paths.ASL / "numeric").glob("*.asl")), *(paths.ASL / f"{name}.asl" for name in OTHER_FILES)]
    return translate([*map(Source.read, files), Source("driver", DRIVER)])


@pytest.fixture(scope="module")
def instances(program):
    return [program.instantiate(backend="numba", natives=natives) for natives in (twins.TWINS, {})]


def agreed_flags(instances, sums, a, b, before=0, in_floats=True, places=(3, 5001, 10002), scales=None):
    """Runs the twin and the ASL body, requires that they leave the same cells and flags, and gives the flags."""
    for asl in instances:
        cells = np.asarray(asl["Cells32"])
        cells[:] = 0xDEAD
        for place, matrix in zip(places, (sums, a, b), strict=True):
            cells[place : place + matrix.size] = matrix.ravel()
        asl["Flags"] = before
        if scales:
            for place, codes in zip((15000, 16000), scales, strict=True):
                np.asarray(asl["Cells8"])[place : place + len(codes)] = codes
            asl.function("RunScaled")(*(len(codes) > 0 for codes in scales), *places, *sums.shape, len(b))
        else:
            asl.function("Run")(in_floats, *places, *sums.shape, len(b))
    twin, body = instances
    assert np.array_equal(twin["Cells32"], body["Cells32"])
    assert twin["Flags"] == body["Flags"]
    return body["Flags"]


def codes(values):
    return np.atleast_2d(np.array(values, np.float32)).view(np.uint32)


def sizes(m, n, k):
    return (m, n), (m, k), (k, n)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("in_floats", [True, False])
def test_any_bits(instances, shape, in_floats):
    for seed in range(20):
        matrices = [sample("FP32", r * c, 3 * seed + n).reshape(r, c) for n, (r, c) in enumerate(sizes(*shape))]
        agreed_flags(instances, *matrices, before=seed % 2 * 31, in_floats=in_floats)


@pytest.mark.parametrize("shape", SHAPES)
def test_whole_multiples_around_each_limit(instances, shape):
    """The limits are those of exactness, underflow and overflow. Each flag that the twin reads starts set and clear."""
    rng, seen = np.random.default_rng(0), set()
    for _ in range(400):
        bits, place = rng.integers(1, 15, 2), rng.choice([-160, -149, -140, 0, 105]) + rng.integers(-3, 4)
        grains = max(place + rng.integers(-3, 4), -149), place // 2, place - place // 2
        sums, a, b = (
            codes(np.ldexp(rng.integers(-(1 << n) * rng.integers(2), 1 << n, size), grain))
            for n, grain, size in zip((min(bits.sum(), 16), *bits), grains, sizes(*shape), strict=True)
        )
        seen.add(agreed_flags(instances, sums * (rng.random() < 0.5), a, b))
        for before in NX, UF, NX | UF:
            agreed_flags(instances, sums, a, b, before)
    assert seen >= {0, NX, UF | NX, OF | NX}


@pytest.mark.parametrize(
    ("start", "x", "y", "flags"),
    [
        (2**24 - 1, 1, 1, 0),
        (2**24, 1, 1, NX),
        (2**-24, 1, 1, NX),
        (0, 4097, 4097, NX),
        (0, 2**-75, 2**-74, 0),
        (0, 2**-75, 2**-75, UF | NX),
        (2**127, 2**64, 2**63, OF | NX),
        (np.inf, 1, 1, 0),
        (-np.nan, 1, 1, 0),
        (np.nan, 4097, 4097, 0),
        (np.nan, np.inf, 0, NV),
        (np.inf, -np.inf, 1, NV),
    ],
)
def test_one_sum_among_many_decides(instances, start, x, y, flags):
    sums, a, b = (np.zeros(size) for size in sizes(6, 35, 5))
    sums[5, 20], a[5, 4], b[4, 20] = start, x, y
    assert agreed_flags(instances, codes(sums), codes(a), codes(b)) == flags


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("special", [0xFFC00001, 0x7F800001, 0x7F800000, 0xFF800000, 1, 0x80000000])
def test_a_few_special_values(instances, shape, special):
    rng = np.random.default_rng(1)
    for before, most in itertools.product(range(32), (9, 9999)):
        matrices = [codes(rng.integers(-most, most, size)) for size in sizes(*shape)]
        agreed_flags(instances, *(np.where(rng.random(m.shape) < 0.03, special, m) for m in matrices), before)


@pytest.mark.parametrize("shape", SHAPES)
def test_scales(instances, shape):
    rng, (m, n, k), seen = np.random.default_rng(2), shape, set()
    for _ in range(300):
        matrices = [codes(rng.integers(-99, 99, size) / 2 ** rng.integers(0, 30)) for size in sizes(*shape)]
        special = rng.choice([0, 1, 0x7F800000, 0x7F800001, 0x7FC00000])
        sums, a, b = (np.where(rng.random(matrix.shape) < 0.01, special, matrix) for matrix in matrices)
        scales = [
            (rng.choice([0, 60, 127, 127, 190, 253]) + rng.integers(0, 3, count * -(-k // 4) * (rng.random() < 0.8)))
            for count in (m, n)
        ]
        for before in 0, NV, UF | NX:
            seen.add(agreed_flags(instances, sums * (rng.random() < 0.5), a, b, before, scales=scales))
    assert seen >= {0, NX, UF | NX, OF | NX}


def test_single_scaled_steps_of_every_kind(instances):
    steps = zip(
        *(sample("FP32", 6000, seed) for seed in range(3)),
        *np.random.default_rng(3).integers(0, 256, (2, 6000)),
        strict=True,
    )
    for start, x, y, *scales in steps:
        matrices = (np.array([[code]]) for code in (start, x, y))
        agreed_flags(instances, *matrices, before=int(start) % 2 * NX, scales=[[each] for each in scales])


@pytest.mark.parametrize("shape", [(1, 1, 1), (9, 33, 7), (35, 3, 131), (2, 9, 515)])
def test_integers_around_16_bits(instances, shape):
    rng = np.random.default_rng(4)
    for outlier in 0, -(1 << 15), (1 << 15) - 1, 1 << 15, -(1 << 15) - 1, 1 << 16, -(1 << 31):
        for where in range(3):
            matrices = [rng.choice([-(1 << 15), -77, 3, (1 << 15) - 1], size) for size in sizes(*shape)]
            matrices[where].flat[rng.integers(matrices[where].size)] = outlier
            agreed_flags(instances, *(each.astype(np.uint32) for each in matrices), in_floats=False)


def test_the_hosts_earlier_flags_do_not_count(instances):
    twin, huge = instances[0], float("1e300")
    np.asarray(twin["Cells32"])[:], np.asarray(twin["Cells8"])[:] = codes(1.0), 127
    for name, options in ("Run", [True]), ("RunScaled", [True, True]):
        twin["Flags"] = 0
        assert math.isnan(huge * huge * (1 / huge / huge))  # It overflows, underflows, is inexact and is invalid.
        twin.function(name)(*options, 0, 100, 200, 3, 5, 7)
        assert twin["Flags"] == 0


def test_the_twins_for_hosts_that_find_tininess_before_rounding(program, instances):
    """Only Arm uses these twins, but they run anywhere. They must undo a sum that underflows, for the ASL to do."""
    runs = "AccumulateFloatProducts", "AccumulateScaledProducts"
    natives = twins.TWINS | {n: twins.TWINS[n]._replace(path=f"{twins.TWINS[n].path}_unless_tiny") for n in runs}
    pair = [program.instantiate(backend="numba", natives=natives), instances[1]]
    sums, a, b = (np.ones(size) for size in sizes(3, 35, 4))
    sums[2], a[2] = 0, 2.0**-140
    for scales, before in itertools.product((None, [[126] * 3, [127] * 35]), (0, UF)):
        assert agreed_flags(pair, codes(sums), codes(a), codes(b), before, scales=scales) == before
        assert agreed_flags(pair, codes(sums), codes(a), codes(b / 3), before, scales=scales) == UF | NX


def test_single_steps_of_every_kind(instances):
    """Each sum has one step, so that no other step's flag can hide one that the twin overlooks."""
    for start, x, y in zip(*(sample("FP32", 6000, seed) for seed in range(3)), strict=True):
        agreed_flags(instances, *(np.array([[code]]) for code in (start, x, y)), before=int(start) % 2 * NX)


@pytest.mark.parametrize("places", [(0, 60, 1000), (1000, 0, 950)])
def test_sums_that_overlap_a_factor(instances, places):
    matrices = [np.arange(r * c).reshape(r, c) for r, c in sizes(4, 16, 4)]
    agreed_flags(instances, *matrices, in_floats=False, places=places)


def test_a_run_past_the_last_cell_fails(instances):
    with pytest.raises(AslRuntimeError, match="20000"):
        instances[0].function("Run")(False, 19990, 0, 100, 1, 16, 1)
