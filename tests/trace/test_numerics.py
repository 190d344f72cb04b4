"""Checking RTL whose arithmetic is not ours: error bounds, explanations, and what traces and manifests record."""

import json
from pathlib import Path

import numpy as np
import pytest

import ptoref
from ptoref.kernel import Kernel
from ptoref.trace.checker import check_trace
from tests.cli.user import ROOT, refusal
from tests.cli.user import ptoref as command
from tests.trace.samples import written_records

H100 = ROOT / "examples/numerics/h100.toml"
BOUNDS = {"error_bound": {"exp": 2, "recip": 1}}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def machine_for(program, numerics=None):
    machine = ptoref.Machine(numerics=numerics)
    machine.load(program)
    return machine


def records(program):
    return written_records(machine_for(program))


def check(program, rows, numerics=None):
    Path("t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return check_trace(machine_for(program, numerics), "t.jsonl")


def image(compute, *arrays):
    k = Kernel()
    k.output(compute(k, *(k.array(each)[:] for each in arrays)))
    return k.compile().image


def rewritten(rows, old, new):
    """As if the RTL had computed `new`, and then stored it."""
    text = json.dumps(rows)
    assert old.tobytes().hex() in text
    return json.loads(text.replace(old.tobytes().hex(), new.tobytes().hex()))


def result_of(rows, dtype, n=-1):
    return np.frombuffer(bytes.fromhex([row for row in rows if row.get("tiles")][n]["tiles"][0]["data"]), dtype)


X = np.float32([[1, -2.5, 0, -np.inf, 100, np.nan, 7, 3]])


def moved(values, lane, places):
    bits = values.view(np.int32).copy()
    bits[lane] += places
    return bits.view(np.float32)


def test_the_check_goes_on_from_the_rtls_value():
    program = image(lambda k, x: -k.texp(x), X)
    rows = records(program)
    ours = result_of(rows, np.float32, -2)
    theirs = moved(moved(ours, 0, 2), 1, -1)
    only_exp = rewritten(rows, ours, theirs)
    report = check(program, rewritten(only_exp, -ours, -theirs), BOUNDS)
    assert report and report.largest_errors == {"exp": 2, "recip": 0}
    assert "largest error accepted: exp 2 ULPs" in str(report)
    assert check(program, only_exp, BOUNDS).difference.name == "TNEG"
    assert "within 2 ULP of ours, which numerics with error_bound.exp = 2" in check(program, only_exp).difference.detail
    assert check(program, only_exp, {"FP16": BOUNDS, "error_bound": {"log": 9}}).difference.name == "TEXP"


@pytest.mark.parametrize(
    ("lane", "places", "cause"),
    [(0, 3, "the largest error is 3 ULP"), *((lane, 1, "admits no") for lane in (2, 3, 5)), (4, -2, "admits no")],
)
def test_what_no_bound_admits(lane, places, cause):
    program = image(lambda k, x: k.texp(x), X)
    rows = records(program)
    ours = result_of(rows, np.float32)
    difference = check(program, rewritten(rows, ours, moved(ours, lane, places)), BOUNDS).difference
    assert difference.name == "TEXP" and cause in difference.detail


def test_the_exponential_of_a_difference():
    program = image(lambda k, x: k.trowexpandexpdif(x, k.trowmax(x)), np.float32([[1, 2, 3, 4]]))
    rows = records(program)
    ours = result_of(rows, np.float32)
    verdicts = [check(program, rewritten(rows, ours, moved(ours, lane, 1)), BOUNDS).passed for lane in (2, 3)]
    assert verdicts == [True, False]


@pytest.mark.parametrize("destination", ["a1", "t"])
def test_a_scalar_reciprocal(destination):
    source = destination.replace("t", "t#1")
    text = f"C.BSTART.FP; hl.liu 0x40400000, ->a0; frecip.fs a0, ->{destination}; addi {source}, 0, ->a2; C.BSTOP"
    program, third = ptoref.assemble(text), 0x3EAAAAAB
    for places, passes in (1, True), (2, False):
        rows = json.loads(json.dumps(records(program)).replace(str(third), str(third + places)))
        assert rows != records(program)
        assert check(program, rows, BOUNDS).passed == passes and not check(program, rows)


def explained(compute, arrays, theirs):
    program = image(compute, *arrays)
    rows = records(program)
    return check(program, rewritten(rows, result_of(rows, theirs.dtype), theirs)).difference.detail


RANDOM = np.random.default_rng(0).standard_normal((16, 16)).astype(np.float32)


def test_unfused_sums_are_recognised():
    a, b = RANDOM[:1, :8], RANDOM[8:, :8]
    theirs = sum((a[:, k, None] * b[k] for k in range(8)), np.float32(0))
    assert (
        explained(lambda k, x, y: x @ y, (a, b), theirs) == 'the RTL\'s result matches unfused sums (sums = "unfused")'
    )
    assert explained(lambda k, x, y: x @ y, (a, b), moved(theirs[0], 7, 64)) == ""


@pytest.mark.parametrize(
    ("compute", "x", "theirs", "keys"),
    [
        (lambda k, x: k.trowsum(x), np.float32([[2**24, 1, 1, 2]]), np.float32([2**24 + 4]), "reduction_order"),
        (lambda k, x: x * 0.5, np.float32([[2**-126, 4]]), np.float32([0, 2]), "flush_results = true"),
        (lambda k, x: x.astype("S8"), np.float32([[300, 4]]), np.int8([44, 4]), 'integer_overflow = "wrap"'),
        (lambda k, x: x % 4, np.int32([[-7, 7]]), np.int32([-3, 3]), 'remainder = "truncated"'),
    ],
)
def test_other_choices_are_recognised(compute, x, theirs, keys):
    assert keys in explained(compute, [x], theirs)


def test_a_choice_is_recognised_on_one_of_four_streams():
    k = Kernel(pes=4)
    k.output(k.array(np.float32([[2**-126, 4]]))[:] * 0.5)
    k.save("p.elf")
    command("run p.elf --pes 4 --trace t.jsonl")
    rows = list(map(json.loads, Path("t.jsonl").read_text().splitlines()))
    tiles = [tile for row in rows if row["pe"] == 2 for tile in row.get("tiles", ())]
    (product,) = (tile for tile in tiles if tile["data"] == np.float32([2**-127, 2]).tobytes().hex())
    product["data"] = np.float32([0, 2]).tobytes().hex()
    Path("t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert "flush_results = true" in command("check p.elf t.jsonl --pes 4", status=1).stdout


def test_a_trace_records_its_numerics_but_never_chooses_them():
    k = Kernel()
    k.output(k.array(RANDOM[:1].astype(np.float16))[:] @ k.array(RANDOM[:, :8].astype(np.float16))[:])
    k.save("p.elf")
    command(f"run p.elf --numerics {H100} --trace t.jsonl")
    first, second = map(json.loads, Path("t.jsonl").read_text().splitlines()[:2])
    assert first["numerics"]["E4M3"]["sum_bits"] == 13 and "numerics" not in second
    assert "note" not in command(f"check p.elf t.jsonl --numerics {H100}").stdout
    report = command("check p.elf t.jsonl", status=1).stdout
    assert 'matches grouped sums (sums = "grouped", group_size = 16, alignment_bits = 25' in report
    assert "the trace was written with other numerics" in report
    assert "line 1" in refusal("check p.elf t.jsonl --numerics t.jsonl")


def test_a_manifest_records_its_numerics():
    Path("mine.toml").write_text("error_bound.log = 1\n" + H100.read_text())
    command("gen --seed 1 -o made --only TMATMUL --types FP16 --length 2 --numerics mine.toml")
    Path("mine.toml").unlink()
    assert "largest error accepted: log 0 ULPs" in command("regress made/manifest.jsonl").stdout
    line = json.loads(Path("made/manifest.jsonl").read_text())
    saved = Path("made", line["options"][line["options"].index("--numerics") + 1])
    assert ptoref.numeric.load_numerics(saved).config() == ptoref.numeric.load_numerics(H100).config()
