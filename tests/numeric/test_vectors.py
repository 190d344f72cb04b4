"""Results recorded elsewhere: the conformance vectors, and those that the ISA publishes."""

import json
import struct

import pytest

from ptoref import numeric
from tests.numeric.oracle_formats import width

SPELLINGS = {"+infinity": "inf", "-infinity": "-inf", "qNaN": "nan"}
MODES = {"RDN": "RTM", "RUP": "RTP"}


def number(text):
    return 2.0 ** int(text[2:]) if text.startswith("2^") else float(SPELLINGS.get(text, text))


def fp32(text):
    return int.from_bytes(struct.pack("<f", number(text)), "little")


def value(bits, dtype):
    return struct.unpack("<d", numeric.convert(bits, src=dtype, dst="FP64")[0].to_bytes(8, "little"))[0]


@pytest.mark.parametrize("backend", ["python", "numba"])
def test_conformance_vectors(shared, backend):
    vectors = [json.loads(line) for line in (shared / "conformance/numerics.jsonl").read_text().splitlines()]
    assert vectors
    for vector in vectors:
        types = {"src": vector["src"], "dst": vector["dst"]} if vector["op"] == "convert" else {"dtype": vector["dst"]}
        operands = [int(text, 16) for text in vector["in"]]
        rounding = {"mode": vector["mode"], "saturate": vector["saturate"]}
        got = getattr(numeric, vector["op"])(*operands, **types, **rounding, backend=backend)
        assert got == (int(vector["out"], 16), vector["flags"]), vector


def test_published_encodings(published):
    for case in published["low_precision_encoding"]:
        assert repr(value(int(case["raw"], 16), case["data_type"])) == repr(number(case["expected"])), case
    for case in published["packed_lane_order"]:
        byte = int(case["raw_byte"], 16)
        lanes = [value(lane, case["data_type"]) for lane in (byte & 15, byte >> 4)]
        assert lanes == [number(text) for text in case["expected_logical_lanes"]], case
    for case in published["canonical_nan"]:
        assert numeric.convert(0xFFC12345, src="FP32", dst=case["data_type"])[0] == int(case["expected"], 16), case


def test_published_conversions(published):
    for group in ("rounding", "rounding_before_saturation", "saturation", "invalid_float_to_integer"):
        for case in published[group]:
            dst, mode = case["destination"].removesuffix("X2"), case.get("mode", "RNE")
            expected = int(next(case[key] for key in case if key.startswith("expected")), 0) % (1 << width(dst))
            rounding = {"mode": MODES.get(mode, mode), "saturate": case.get("sat", False)}
            assert numeric.convert(fp32(case["input"]), src="FP32", dst=dst, **rounding)[0] == expected, case


def test_published_conversions_to_e8m0(published):
    for case in published["tcvt_e8m0"]["vectors"]:
        rounding = {"mode": case["rmode"], "saturate": case["sat"]}
        got = numeric.convert(int(case["input"], 16), src=case["source_type"], dst="E8M0", **rounding)
        assert got == (int(case["expected"], 16), sum(getattr(numeric, flag) for flag in case["flags"])), case
    for src in published["tcvt_e8m0"]["unsupported_source_types"]:
        with pytest.raises(ValueError, match="FP32, FP16, BF16"):
            numeric.convert(0, src=src, dst="E8M0")


def test_published_zeros_and_comparisons(published):
    for case in published["signed_zero"]:
        function = getattr(numeric, case["operation"].replace("multiply", "mul"))
        assert function(*map(fp32, case["inputs"]), dtype="FP32")[0] == int(case["expected"], 16), case
    for case in published["comparison"]:
        got, _ = numeric.compare(*map(fp32, case["inputs"]), dtype="FP32", comparison=case["mode"])
        assert got == case["expected"], case


def test_published_exponentials(published):
    for case in published["mixed_expdif"]["discriminator_vectors"]:
        a, b = (numeric.convert(int(case[key], 16), src=case["source_type"], dst="FP32")[0] for key in "ab")
        assert numeric.sub(a, b, dtype="FP32")[0] == int(case["widen_first_sub"], 16)
        assert numeric.exp(int(case["widen_first_sub"], 16), dtype="FP32")[0] == int(case["widen_first_exp"], 16)
        narrow = int(case["source_precision_sub_then_widen"], 16)
        assert numeric.exp(narrow, dtype="FP32")[0] == int(case["source_precision_exp"], 16)
