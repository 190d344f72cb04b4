"""Release 0.58.0. The tests against its official ASL take that from PTOREF_OFFICIAL_SPEC_0_58_0."""

import json
import os

import numpy as np
import pytest
from click.testing import CliRunner

import ptoref
from ptoref.cli import main
from ptoref.errors import NotModelledError
from ptoref.official.campaign import Models
from ptoref.official.lockstep import lockstep
from tests.official.programs import CODE, OUT, RAM, Known
from tests.programs import block, dimensions, read_array
from tests.targets.programs_0_58_0 import ALL, KNOWN, keep, load, row_of, run

ISA = "0.58.0"


@pytest.fixture(scope="module")
def spec():
    if not (path := os.environ.get("PTOREF_OFFICIAL_SPEC_0_58_0")):
        pytest.skip("needs the official ASL of 0.58.0; set PTOREF_OFFICIAL_SPEC_0_58_0 to its path")
    return path


def ours(profile="hardware"):
    return ptoref.Machine(profile, RAM, "python", isa=ISA)


def finished(text, profile="hardware"):
    machine = Known(text).load(ours(profile))
    assert machine.run(1000).reason == "end"
    return machine


def floats(*values):
    return row_of("FP32", *np.array(values, np.float32).view(np.int32).tolist())


@pytest.mark.parametrize("profile", ["hardware", "pto-v0"])
@pytest.mark.parametrize("name", KNOWN)
def test_our_asl_ends_each_program_as_expected(name, profile):
    KNOWN[name].require_ending(KNOWN[name].load(ours(profile)))


@pytest.mark.parametrize("name", KNOWN)
def test_our_asl_agrees_with_the_official_asl(name, spec):
    KNOWN[name].require_agreement(Models(spec, RAM, isa=ISA))


@pytest.mark.parametrize(("profile", "distance"), [("hardware", 10), ("pto-v0", 20)])
def test_the_offset_of_a_48_bit_start(profile, distance):
    machine = Known(f"HL.BSTART.STD DIRECT, {CODE + 10}; C.BSTOP").load(ours(profile))
    machine.run(2)
    assert machine.pc == CODE + distance


A, B = np.float32([1.5, -0.125, 3, 2**-130]), np.float32([0.25, 7, -3, 2])
DOT = np.float32([sum(A.astype(float) * B)])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (run("VEC TADD, FP32", "t#2, t#1"), A + B),
        (run("VEC TDIV, FP32", "t#2, t#1"), A / B),
        (run("VEC TMIN, FP32", "t#2, t#1"), np.minimum(A, B)),
        ("hl.liu 0xbf000000, ->a4\n" + run("VEC TMULS, FP32", "t#1", "B.IOR [a4]"), B * np.float32(-0.5)),
        (run("VEC TABS, FP32", "t#1"), abs(B)),
        (run("SFU TRECIP, FP32", "t#1"), 1 / B),
        (run("VEC TFMA, FP32", "t#1", "B.IOT t#1, t#1, mask=1111"), B * B + B),
        (run("VEC TCMP, FP32", "t#2, t#1", "B.DATR NORM, FP64, Zero, cmode3"), (A > B).astype(np.int32)),
        (run("VEC TCVT, S32", "t#2"), A.astype(np.int32)),
        (run("SFU TROWSUM, FP32", "t#1", dimensions(1)), B.sum(keepdims=True)),
        (run("SFU TROWARGMIN, U32", "t#1", dimensions(1)), np.int32([2])),
        (run("SFU TROWEXPANDSUB, FP32", "t#2, t#1"), A - B[0]),
        (run("SFU TTRANS, FP32", "t#1", dimensions(1, 4, 1)) + run("TGEMV FP32", "t#3, t#1", dimensions(1)), DOT),
        (run("SFU TPARTMUL, FP32", "t#2, t#1"), A * B),
    ],
)
def test_hardware_has_real_floats(text, expected):
    machine = finished(floats(*A) + floats(*B) + text + keep())
    assert machine.memory.read(OUT, expected.nbytes) == expected.tobytes()


@pytest.mark.parametrize(
    ("profile", "places"), [("hardware", [3, 4, 1, 2, 5, 0]), ("pto-v0", [2, 5, 0, 1, 4, 3])]
)  # pto-v0 sorts the bits
def test_the_order_of_floats(profile, places):
    sort = block("SFU TSORT, FP32", "B.IOT t#1, mask=1111, ->u<128B>", f"B.IOT {ALL}, ->t<128B>")
    machine = finished(floats(np.nan, -0.0, 0.0, -2, -1, 1) + sort + keep(), profile)
    assert read_array(machine, OUT, np.uint32, 6).tolist() == places


def test_a_reduction_defines_only_its_vector():
    tile = finished(load("U8", 2, 2) + run("SFU TROWMAX, U8", "t#1")).tile("t#1")
    assert (tile.undefined, tile.elements[0], tile.elements[2]) == ({1, 3}, 17, 33)


@pytest.mark.parametrize(
    ("text", "what"),
    [
        (load("FP64", 1, 1) + run("TMATMUL FP64", "t#1, t#1"), "product in FP64"),
        (load("FP32", 1, 1) + run("SFU TQUANT, FP32", "t#1"), "real quantization"),
        ("C.BSTART.MPAR", "MPAR"),
        (f"C.BSTART.STD; B.TEXT {CODE}", "B.TEXT"),
        (load("S32", 1, 1) + run("SFU TEXP, S32", "t#1"), "elementary function of S32"),
        (load("E3M2", 1, 1) + run("VEC TADD, E3M2", "t#1, t#1"), "real arithmetic on E3M2"),
    ],
)
def test_what_is_not_modelled_stops_the_run(text, what):
    with pytest.raises(NotModelledError, match=what):
        finished(text)


def invoke(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def test_diff_of_generated_programs(spec):
    result = invoke("diff", "--isa", ISA, "--spec", spec, "--count", 40, "--json")
    facts = json.loads(result.stdout)
    assert result.exit_code == 0 and facts["endings"]["end"] >= 20 and len(facts["reach"]["operations"]) >= 20


def test_the_official_asl_of_one_release_is_refused_for_the_other(spec):
    result = invoke("diff", "--spec", spec, "--count", 1)
    assert result.exit_code == 2 and "--isa chooses the release" in result.stderr


def test_a_source_that_is_not_consumed_is_a_difference(spec, tmp_path):
    known = Known(load("U8", 1, 1) + keep())
    (tmp_path / "wrong.asl").write_text("func ConsumeSources(written: array [[4]] of integer) begin pass; end;")
    manifest = {"version": 2, "replaces": {"functions": ["ConsumeSources"]}}
    (tmp_path / "extension.json").write_text(json.dumps(manifest))
    wrong = ptoref.Machine("pto-v0", RAM, "python", isa=ISA, extensions=[tmp_path])
    verdict = lockstep(known.load(wrong), known.load(Models(spec, RAM, isa=ISA).theirs()), 100)
    assert verdict.difference.mismatches[0].what == "named tiles"


def test_only_releases_have_an_official_asl(tmp_path):
    (tmp_path / "spec.asl").write_text("")
    result = invoke("diff", "--isa", "linx-2026-08", "--spec", tmp_path / "spec.asl")
    assert result.exit_code == 2 and "has no official ASL" in result.stderr
