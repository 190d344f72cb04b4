"""Packed formats, scales, FNUZ, and operations of the TLSU and the CUBE. ml_dtypes and NumPy are the oracles."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ptoref import assemble, disassemble, isa
from ptoref.errors import InputError
from ptoref.kernel import Kernel, KernelFault
from tests.cli.user import ROOT, ptoref

FOLDER = Path(__file__).with_name("architects")
FNUZ, FP4 = ml_dtypes.float8_e4m3fnuz, ml_dtypes.float4_e2m1fn
RNG = np.random.default_rng(4)
BACKENDS = ["python", pytest.param("numba", marks=pytest.mark.slow)]
SCALES = {"NVFP4": (ml_dtypes.float8_e4m3fn, 16), "E2M1": (ml_dtypes.float8_e8m0fnu, 32)}
SCALES["SHORT4"] = ml_dtypes.float8_e8m0fnu, 8


def product(left, right):
    """The scales have so few bits that the sums are exact."""
    k, arrays, values = Kernel(extensions=[FOLDER]), [], []
    for dtype, shape, axis in (left, (3, 300), 1), (right, (300, 6), 0):
        elements, (scale_type, block) = RNG.integers(0, 16, shape, np.uint8).view(FP4), SCALES[dtype]
        scales = RNG.choice([0.5, 1, 1.5, 3], shape).take(range(0, 300, block), axis).astype(scale_type)
        arrays += k.array(elements, dtype=dtype), k.array(scales)
        values.append(elements.astype(float) * scales.astype(float).repeat(block, axis).take(range(300), axis))
    k.output(k.matmul(*arrays[::2], *arrays[1::2]), "sums")
    return k, values[0] @ values[1]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("types", ["NVFP4 NVFP4", "NVFP4 E2M1", "SHORT4 NVFP4", "SHORT4 SHORT4"])
def test_a_product_with_scales(types, backend):
    k, expected = product(*types.split())
    assert np.array_equal(k.run(backend=backend)["sums"], expected)


def test_e8m0_scales_must_have_one_block_size():
    with pytest.raises(KernelFault, match="for each 8 elements, so B must too"):
        product("SHORT4", "E2M1")[0].run(backend="python")


def test_the_example_is_the_declaration_that_is_tested():
    example, tested = (json.loads((each / "extension.json").read_text()) for each in (ROOT / "examples/nvfp4", FOLDER))
    assert example["formats"] == {"NVFP4": tested["formats"]["NVFP4"]}


@pytest.mark.parametrize("backend", BACKENDS)
def test_conversions_and_arithmetic(backend):
    every = np.arange(256, dtype=np.uint8).view(FNUZ)
    other, exact = np.concatenate([every[::-1][:128], RNG.permutation(every)[:128]]), every.astype(np.float32)
    wide = np.concatenate([exact * np.float32(n) for n in (1, 1.0625, -(2**-9), 1.1)] + [np.float32([-0.0, np.inf])])
    k = Kernel(extensions=[FOLDER])
    x, y, finite = k.array(every)[:], k.array(other)[:], np.nan_to_num(wide)
    with np.errstate(all="ignore"):
        cases = [
            (x.astype("FP32") == k.array(exact)[:], ~np.isnan(exact)),
            (k.array(wide)[:].astype(FNUZ), wide.astype(FNUZ)),
            (k.array(finite)[:].astype("NVFP4"), finite.astype(FP4)),
            (np.maximum(x, y), np.fmax(exact, other.astype(np.float32)).astype(FNUZ)),
            *((function(x), function(exact).astype(FNUZ)) for function in (np.negative, np.abs)),
            *((function(x, y), function(every, other)) for function in (np.add, np.multiply, np.less, np.equal)),
            (x * 0, every * FNUZ(0)),
        ]
    outputs = [k.output(tile) for tile, _ in cases]
    result = k.run(backend=backend)
    for output, (_, expected) in zip(outputs, cases, strict=True):
        assert (result[output].dtype, result[output].tobytes()) == (expected.dtype, expected.tobytes())


def test_operations_of_the_tlsu_and_the_cube():
    k, a = Kernel(extensions=[FOLDER]), np.float32([[1, 2], [3, 4]])
    loaded = k.tload_negated(k.array(a), 8, shape=(2, 2))
    outputs = k.output(loaded), k.output(k.tmatmul_negated(loaded, loaded))
    result = k.run(backend="python")
    assert np.array_equal([result[each] for each in outputs], [-a, -(a @ a)])

    extended, text = isa.load(extensions=[FOLDER]), "BSTART.TMATMUL_NEGATED NVFP4"
    assert [each.text for each in disassemble(assemble(text, isa=extended), isa=extended)] == [text]
    assert "Execute_TLOAD_NEGATED" in ptoref(f"explain TLOAD_NEGATED --extension {FOLDER}").stdout
    assert "one E4M3 for each 16" in ptoref(f"explain NVFP4 --extension {FOLDER}").stdout


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("NVFP4", {"mantissa": 2}, "a packed format has 4 bits"),
        ("NVFP4", {"allow": ["arithmetic"]}, "no arithmetic"),
        ("NVFP4", {"allow": ["matrix"]}, "only with them"),
        ("NVFP4", {"scale": {"format": "FP16", "block": 16}}, "E8M0 or an 8-bit float"),
        ("NVFP4", {"scale": {"format": "E4M3", "block": 24}}, "a power of two"),
        ("NVFP4", {"packed": False, "exponent": 8}, "at most 8 bits"),
        ("TLOAD_NEGATED", {"function": 4}, "taken by the ISA's MGATHER; the free functions of TLSU are"),
        ("TLOAD_NEGATED", {"mode": 1}, 'has no "mode"'),
        ("TLOAD_NEGATED", {"like": "TADD"}, 'needs a "mode"'),
    ],
)
def test_refused(name, change, message, tmp_path):
    manifest = json.loads((FOLDER / "extension.json").read_text())
    (manifest["formats"] | manifest["tile_operations"])[name].update(change)
    manifest["formats"]["NVFP4"]["specials"] = "ieee" if "exponent" in change else "none"
    (tmp_path / "extension.json").write_text(json.dumps(manifest))
    (tmp_path / "negated.asl").write_text((FOLDER / "negated.asl").read_text())
    with pytest.raises(InputError, match=message):
        isa.load(extensions=[tmp_path])
