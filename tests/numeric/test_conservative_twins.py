"""The conservative twins against their ASL bodies, under numerics that change every special case."""

import random

import numpy as np
import pytest

from ptoref import isa
from ptoref.asl import Source, translate
from ptoref.asl.numba.fingerprint import serving
from ptoref.machine import spec
from ptoref.numeric import engine, formats, load_numerics, twins
from tests.numeric import test_sums, test_twins
from tests.numeric.support import assert_same, operands_for

EDGES = {"overflow": "largest", "range_test": "before", "rounded_zero": "positive", "tininess": "before"}
EDGES |= {"flush_inputs": True, "flush_results": True, "saturated_nan": "nan", "saturated_infinity": "infinity"}
CALLS = {name: call for name, call in test_twins.CALLS.items() if name in twins.CONSERVATIVE_TWINS}
DRIVER = f"""{test_twins.DRIVER.replace("Results", "Outcomes").replace("func Run(", "func RunEach(")}
func Run(rule: SumRule, a: Factor, b: Factor, m: Extent, n: Extent, k: Extent)
begin
    pragma loop 1;
    if rule.method != Sum_Fused then
        AccumulateByRule(rule, 0, a, b, m, n, k, 4);
    elsif a.is_scaled || b.is_scaled then
        AccumulateScaledProducts(TRUE, 0, a, b, m, n, k, 4);
    else
        AccumulateProducts(TRUE, 0, a.elements, b.elements, m, n, k);
    end;
end;
"""


@pytest.fixture(scope="module")
def instances():
    program = translate([*engine.sources(), Source("driver", DRIVER)], config=load_numerics(EDGES).config())
    return [program.instantiate(backend="numba", natives=natives) for natives in (twins.CONSERVATIVE_TWINS, {})]


@pytest.mark.slow
def test_they_are_chosen_under_the_numerics_of_0_59():
    checked = spec.program(isa.load(), "hardware", numerics=load_numerics("0.59")).loops().checked()
    found = serving(checked, twins.natives())
    assert all(found[name].path == twin.path for name, twin in twins.CONSERVATIVE_TWINS.items())


@pytest.mark.slow
@pytest.mark.parametrize("twin", CALLS)
def test_operations_on_elements(instances, twin):
    def run(asl, operands, *arguments):
        for name, codes in zip("ABC", operands, strict=False):
            np.asarray(asl[name])[:] = codes
        asl.function("RunEach")(list(test_twins.CALLS).index(twin), test_twins.LENGTH, *arguments, 0)
        return [np.asarray(asl[name]) for name in ("Outcomes", "Raised")]

    types = [*test_twins.TYPES, "E2M1"]
    for dtype in types:
        for seed, source in enumerate(types * 2 if twin == "Convert" else [dtype] * 8):
            operands = operands_for(source, CALLS[twin][0], test_twins.LENGTH, seed)
            arguments = formats.lookup(dtype).code, formats.lookup(source).code, seed % 3 == 0
            assert_same(*(run(asl, operands, *arguments) for asl in instances), operands, f"{dtype}, {source}")


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fused", "unfused", "grouped"])
def test_sums_of_products(instances, method):
    rng = random.Random(method)
    for _ in range(3000):
        settings, case = test_sums.random_settings(rng, method), test_sums.random_case(rng, 2, 3, rng.choice([1, 9]))
        before = rng.choice([0, 16, 24])
        twin, body = (test_sums.run(asl, settings, (-126, -126), case, before) for asl in instances)
        assert twin == body, (settings, case)
