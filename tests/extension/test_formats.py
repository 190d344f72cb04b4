"""Added formats, against ml_dtypes and against rounding by a search of all their values."""

import json
import math
from bisect import bisect_left
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import ptoref
from ptoref import numeric
from ptoref.numeric import NV, NX, OF, UF
from tests.extension.folders import CORNERS, EXAMPLE, prepare, run
from tests.programs import BACKENDS, dimensions, tload
from tests.tile.matrix_blocks import Matrix, Product

E3M4 = ml_dtypes.float8_e3m4
CODES = np.arange(256, dtype=np.uint8)


def row(folder, name):
    return ptoref.isa.load(extensions=[folder]).data_types[name]


def singles(codes):
    return codes.view(E3M4).astype(np.float32)


def e3m4(values):
    """The bits, with our one NaN in place of any."""
    return np.where(np.isnan(values), 0x78, values.astype(E3M4).view(np.uint8))


def block(name, dtype, sources, capacity, header="", columns=256, rows=1):
    start = f"BSTART.{ptoref.isa.load(extensions=[EXAMPLE]).tile_operations[name].engine} {name}, {dtype}"
    return f"{start}\n{header}\n{dimensions(columns, rows)}B.IOT {sources}, mask=1111, last, ->u<{capacity}>\nBSTOP\n"


def test_e3m4_converts_as_ml_dtypes_does():
    dtype = row(EXAMPLE, "E3M4")
    assert numeric.to_numpy(CODES, dtype).dtype == E3M4
    assert numeric.from_numpy(CODES.view(E3M4), ptoref.isa.load(extensions=[EXAMPLE]))[1] == "E3M4"
    wide = numeric.convert(CODES, dtype, "FP32", backend="python")[0].view(np.float32)
    np.testing.assert_array_equal(wide, singles(CODES))
    halves = np.arange(1 << 16, dtype=np.uint16)
    with np.errstate(all="ignore"):
        expected = e3m4(halves.view(np.float16).astype(np.float32))
    np.testing.assert_array_equal(numeric.convert(halves, "FP16", dtype, backend="numba")[0], expected)


@pytest.mark.parametrize(("backend", "rows"), [("python", 4), ("numba", 64)])
@pytest.mark.parametrize(
    ("name", "oracle"),
    [("TADD", np.add), ("TMUL", np.multiply), ("TDIV", np.divide), ("TABSDIFF", lambda a, b: abs(a - b))],
)
def test_tile_arithmetic_in_e3m4(name, oracle, backend, rows):
    a, b = np.random.default_rng(1).integers(0, 256, (2, rows, 256), np.uint8)
    loads = tload("E3M4", rows, 256, "a0", "a2", 16384) + tload("E3M4", rows, 256, "a1", "a2", 16384)
    text = loads + block(name, "E3M4", "t#2, t#1", "16KB", rows=rows)
    machine = run(EXAMPLE, text, {"a1": 0x8000, "a2": 256}, {0: a, 0x8000: b}, backend)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(machine.tile("u#1").to_bits(), e3m4(oracle(singles(a), singles(b))))


def test_a_matrix_product_in_e3m4():
    values = np.random.default_rng(2).integers(-32, 32, (2, 16, 16)) / 8  # Their sums are exact in FP32.
    a, b = values.astype(E3M4).view(np.uint8)
    text, setup = Product(Matrix("E3M4", a, "M16"), Matrix("E3M4", b, "N8")).setup()
    np.testing.assert_array_equal(run(EXAMPLE, text, **setup).tile("n#1").to_numpy(), singles(a) @ singles(b))


def test_a_matrix_product_in_a_format_of_32_bits(tmp_path):
    """Wide32 has elements as wide as those of FP32, but its fields lie elsewhere."""
    wide = {"code": 15, "exponent": 6, "mantissa": 12, "specials": "ieee", "allow": ["matrix"]}
    (tmp_path / "extension.json").write_text(json.dumps({"version": 2, "formats": {"Wide32": wide}}))
    values = np.random.default_rng(2).integers(1, 64, (2, 8, 8)) / 8  # Their sums are exact in FP32.
    fractions, exponents = np.frexp(values)
    a, b = ((exponents + 30) * 4096 + (2 * fractions - 1) * 4096).astype(np.uint32)
    text, setup = Product(Matrix("Wide32", a, "M16"), Matrix("Wide32", b, "N8")).setup()
    np.testing.assert_array_equal(run(tmp_path, text, **setup).tile("n#1").to_numpy(), values[0] @ values[1])


# By name: exponent bits, mantissa bits, bias, the codes at the top that are not finite, and what overflow gives.
LAYOUTS = {
    "Sat8": (4, 3, 11, 1, 0x7E),
    "Clamped8": (5, 2, 1, 4, 0x7B),
    "E2M2": (2, 2, 1, 0, 0x0F),
    "E6M9": (6, 9, 31, 512, 0x7E00),
    "E7M16": (7, 16, 63, 1, 0x7FFFFF),
}


def value_of(name, code):
    """The value of a positive code, as if the format's range had no upper end."""
    _, mantissa, bias, _, _ = LAYOUTS[name]
    field, fraction = divmod(code, 1 << mantissa)
    return (Fraction(fraction, 1 << mantissa) + bool(field)) * Fraction(2) ** (max(field, 1) - bias)


def nearest(name, value):
    """The code and the flags, but for UF, of a finite value under RNE."""
    exponent, mantissa, _, special, overflowed = LAYOUTS[name]
    finite, size = (1 << exponent + mantissa) - special, abs(Fraction(value))
    sign = (math.copysign(1, value) < 0) << exponent + mantissa
    above = bisect_left(range(finite), size, key=lambda code: value_of(name, code))
    code = min({max(above - 1, 0), above}, key=lambda code: (abs(value_of(name, code) - size), code % 2))
    if code == finite:
        return (0 if name == "E7M16" else sign) | overflowed, OF | NX  # Its NaN has no sign.
    return sign | code, NX * (value_of(name, code) != size)


def samples(name):
    """Values of the format, the ties between them, their neighbours in FP32, and some beyond both ends."""
    exponent, mantissa, _, special, _ = LAYOUTS[name]
    finite = (1 << exponent + mantissa) - special
    codes = [0, 1, finite - 2, finite - 1, *np.random.default_rng(3).integers(0, finite, 38).tolist()]
    ties = np.float32([(value_of(name, code) + value_of(name, code + 1)) / 2 for code in codes])
    exact = np.float32([value_of(name, code) for code in codes])
    around = [*np.nextafter(ties, np.float32(0)), *np.nextafter(ties, np.float32(np.inf))]
    return np.float32([*exact, *-exact, *ties, *-ties, *around, 1e-40, -1e-40, 3e38, -3e38])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", LAYOUTS)
def test_tcvt_rounds_to_the_nearest_value(name, backend):
    """Sat8 has E3M4's type code, so a twin or a cached compiled loop could mistake one format for the other."""
    values, bits = samples(name), row(CORNERS, name).bits
    text = tload("FP32", 1, 256, "zero", "zero", 1024)
    text += block("TCVT", "FP32", "t#1", f"{32 * bits}B", f"B.DATR NORM, {name}, Zero")
    machine = run(CORNERS, text, memory={0: values}, backend=backend)
    assert machine.tile("u#1").to_bits()[0].tolist() == [nearest(name, float(value))[0] for value in values]
    assert machine.flags == OF | UF | NX


def test_numeric_keeps_two_formats_with_one_code_apart():
    dtype, values = row(CORNERS, "Sat8"), samples("Sat8")
    codes, flags = numeric.convert(values.view(np.uint32), "FP32", dtype, backend="python")
    got = [(code, raised & ~UF) for code, raised in zip(codes.tolist(), flags.tolist(), strict=True)]
    assert got == [nearest("Sat8", float(value)) for value in values]
    # 1 + 1 = 2, in each.
    assert numeric.add(0x58, 0x58, dtype) == (0x60, 0)
    assert numeric.add(0x30, 0x30, row(EXAMPLE, "E3M4")) == (0x40, 0)
    with pytest.raises(ptoref.InputError, match="E3M4 and Sat8 are different formats with one type code, 15"):
        numeric.convert(0, dtype, row(EXAMPLE, "E3M4"))
    with pytest.raises(ptoref.InputError, match="unknown data type 'E3M4'"):
        numeric.add(0, 0, "E3M4")


@pytest.mark.parametrize(
    ("name", "single", "expected"),
    [
        ("Sat8", -np.inf, (0xFE, OF | NX)),
        ("Sat8", np.nan, (0x7F, 0)),
        ("Clamped8", -np.inf, (0xFC, 0)),
        ("E2M2", np.nan, (0, NV)),
    ],
)
def test_infinities_and_nans(name, single, expected):
    text = tload("FP32", 1, 1, "zero", "zero", 512) + block(
        "TCVT", "FP32", "t#1", "128B", f"B.DATR NORM, {name}, Zero", 1
    )
    machine = run(CORNERS, text, memory={0: np.float32(single)})
    assert (machine.tile("u#1").elements[0], machine.flags) == expected


def test_a_format_is_legal_only_where_it_is_allowed():
    def addition(name):
        text = tload(name, 1, 1, "zero", "zero", 128) + block("TADD", name, "t#1, t#1", "128B", columns=1)
        return prepare(CORNERS, text).run()

    def product(name, code=0, **more):
        text, setup = Product(Matrix(name, [code], "M16"), Matrix(name, [code], "N8"), **more).setup()
        return prepare(CORNERS, text, **setup).run()

    scales = {"mx": True, "a_scales": Matrix("E8M0", [127]), "b_scales": Matrix("E8M0", [127])}
    assert [each.reason for each in (addition("Sat8"), product("E2M2"), product("Sat8", **scales))] == ["end"] * 3
    for name, result in [("E2M2", addition("E2M2")), ("Sat8", product("Sat8")), ("E2M2", product("E2M2", **scales))]:
        assert result.fault.name == "TileLegality"
        assert f"the type is {name}; it must be one of" in result.fault.message
    assert "0x20, which is no E2M2 encoding" in product("E2M2", 0x20).fault.message


def test_one_and_the_ends_follow_the_bias():
    state = prepare(CORNERS, "BSTOP").state
    assert state.function("One")(15) == 11 << 3
    assert [state.function("PadValue")(padding, 15) for padding in (1, 2)] == [0x7E, 0xFE]
