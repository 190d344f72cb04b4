"""The numeric vectors that the specification publishes, run from streams."""

import numpy as np
import pytest

from tests.numeric.oracle_formats import NV, NX, OF, UF, width
from tests.tile.blocks import attributes, codes, control, execute

FLAGS = {"NV": NV, "OF": OF, "UF": UF, "NX": NX}
COMPARISONS = ["EQ", "NE", "LT", "GT", "LE", "GE"]


def fp32(*texts):
    def value(text):
        return 2.0 ** int(text[2:]) if text.startswith("2^") else np.nan if "NaN" in text else float(text)

    return codes([value(text) for text in texts], np.float32).tolist()


def number(text):
    return int(text, 0)


def mode_of(name):
    return {"RDN": "RTM", "RUP": "RTP"}.get(name, name)


def test_conversions_from_fp32(published):
    for group in ("rounding", "rounding_before_saturation", "saturation", "invalid_float_to_integer"):
        for vector in published[group]:
            dst = vector["destination"]
            expected = number(next(value for key, value in vector.items() if key.startswith("expected")))
            options = control(dst, mode_of(vector.get("mode")), vector.get("sat", False))
            bits, _ = execute("TCVT", "FP32", fp32(vector["input"]), **options)
            assert bits == [[expected % 2 ** width(dst.removesuffix("X2"))]], vector


def test_canonical_nans(published):
    for vector in published["canonical_nan"]:
        bits, _ = execute("TCVT", "FP32", [0xFFC12345], **control(vector["data_type"]))
        assert bits == [[number(vector["expected"])]], vector


def test_small_formats(published):
    for vector in published["low_precision_encoding"]:
        raw = number(vector.get("raw") or vector["lane_raw"])
        bits, _ = execute("TCVT", vector["data_type"], [raw], **control("FP32"))
        assert bits == [fp32(vector["expected"])], vector


def test_conversions_to_e8m0(published):
    for vector in published["tcvt_e8m0"]["vectors"]:
        options = control("E8M0", vector["rmode"], vector["sat"])
        got = execute("TCVT", vector["source_type"], [number(vector["input"])], **options)
        assert got == ([[number(vector["expected"])]], sum(FLAGS[flag] for flag in vector["flags"])), vector


def test_comparisons(published):
    for vector in published["comparison"]:
        header = attributes(more=f", cmode{COMPARISONS.index(vector['mode'])}")
        a, b = fp32(*vector["inputs"])
        assert execute("TCMP", "FP32", [a], [b], header=header) == ([[vector["expected"]]], 0), vector


def test_signed_zeros(published):
    names = {"multiply": "TMUL", "add": "TADD", "minimum": "TMIN", "maximum": "TMAX"}
    for vector in published["signed_zero"]:
        a, b = fp32(*vector["inputs"])
        assert execute(names[vector["operation"]], "FP32", [a], [b]) == ([[number(vector["expected"])]], 0), vector


def test_subnormals_are_kept(published):
    for raw in (number(vector["raw"]) for vector in published["subnormal_policy"] if "raw" in vector):
        assert execute("TMUL", "FP32", [raw], fp32("1")) == ([[raw]], 0)


def test_reductions(published):
    for vector in published["reduction"]:
        expected = fp32(vector["expected"]) if "expected" in vector else [vector["expected_index"]]
        line = fp32(*vector["inputs"])
        assert execute(f"TROW{vector['operation']}", "FP32", line) == ([expected], 0), vector
        assert execute(f"TCOL{vector['operation']}", "FP32", [[x] for x in line]) == ([expected], 0), vector


@pytest.mark.parametrize("profile", ["hardware", "pto-v0"])
def test_exp_of_difference_widens_first(published, profile):
    for name in published["mixed_expdif"]["accepted_operations"]:
        for vector in published["mixed_expdif"]["discriminator_vectors"]:
            sources = [number(vector["a"])], [number(vector["b"])]
            bits, _ = execute(name, vector["source_type"], *sources, **control("FP32"), profile=profile)
            assert bits == [[number(vector["widen_first_exp"])]], vector
