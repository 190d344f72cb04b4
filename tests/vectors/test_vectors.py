"""`ptoref vectors`, against NumPy, ml_dtypes and the example RTL."""

import csv
import io
import shutil
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ptoref import numeric
from ptoref.vectors.units import UNITS
from tests.cli.user import ROOT, ptoref, refusal


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def columns(arguments):
    names, *rows = csv.reader(io.StringIO(ptoref(f"vectors {arguments} --format csv").stdout))
    return dict(zip(names, np.array([[int(entry, 16) for entry in row] for row in rows], np.uint64).T, strict=True))


def floats(bits, dtype):
    return bits.astype(f"u{np.dtype(dtype).itemsize}").view(dtype)


def assert_same(bits, expected):
    numbers = ~np.isnan(expected)
    assert np.isnan(floats(bits, expected.dtype)[~numbers]).all()
    assert (bits[numbers] == expected.view(f"u{expected.itemsize}")[numbers]).all()


def test_a_conversion_has_every_tie_and_its_neighbours():
    table = columns("convert FP32 --to E4M3 --mode rne --saturate off --count 50")
    assert set(table["mode"]) == {1} and set(table["saturate"]) == {0}
    with np.errstate(all="ignore"):
        assert_same(table["result"], floats(table["a"], np.float32).astype(ml_dtypes.float8_e4m3fn))
    values = np.append(floats(np.arange(127), ml_dtypes.float8_e4m3fn).astype(np.float32), np.float32(480))
    ties = ((values[:-1] + values[1:]) / 2).view(np.uint32).tolist()
    assert {tie + n + sign for tie in ties for n in (-1, 0, 1) for sign in (0, 1 << 31)} <= set(table["a"].tolist())


def test_small_types_are_exhaustive_in_every_setting():
    table = columns("mul E2M1")
    settings = zip(table["mode"], table["saturate"], table["a"], table["b"], strict=True)
    assert len(set(settings)) == len(table["a"]) == 7 * 2 * 16 * 16


@pytest.mark.parametrize(
    ("operation", "oracle"), [("add", np.add), pytest.param("div", np.divide, marks=pytest.mark.slow)]
)
def test_arithmetic_reaches_the_edges_of_its_result(operation, oracle):
    table = columns(f"{operation} FP32 --mode RNE --saturate off --count 300")
    with np.errstate(all="ignore"):
        assert_same(table["result"], oracle(floats(table["a"], np.float32), floats(table["b"], np.float32)))
    assert {0, 1, 0x7F7FFFFF, 0x7F800000, 0x80000000} <= set(table["result"].tolist())


def test_a_sort_is_stable_with_nans_last():
    table = columns("sort FP16 --width 9 --count 60")
    a, ordered, places = (np.stack([table[f"{name}{n}"] for n in range(9)], 1) for name in ("a", "sorted", "places"))
    keys = floats(a ^ table["descending"][:, None] << 15, np.float16)
    assert (places == np.argsort(keys, kind="stable")).all() and len(a) == 120
    assert (ordered == np.take_along_axis(a, places.astype(int), 1)).all()
    is_signaling = (a & 0x7E00 == 0x7C00) & (a & 0x1FF != 0)
    assert (table["flags"] == is_signaling.any(1)).all() and is_signaling.any()


def test_the_files_agree_and_a_seed_repeats():
    for name, seed in [("a.memh", 1), ("a.txt", 1), ("b.txt", 1), ("c.txt", 2)]:
        assert f" vectors to {name}" in ptoref(f"vectors dot S8 --width 3 --count 20 --seed {seed} -o {name}").stdout
    assert Path("a.txt").read_text() == Path("b.txt").read_text() != Path("c.txt").read_text()
    head, *rows = (line.split() for line in Path("a.txt").read_text().splitlines())
    assert head == ["a0", "a1", "a2", "b0", "b1", "b2", "c", "result", "flags"]
    assert Path("a.memh").read_text().splitlines()[2:] == ["_".join(row[2::-1] + row[5:2:-1] + row[6:]) for row in rows]
    for row in rows:
        factors = np.frombuffer(bytes.fromhex("".join(row[:6])), np.int8).astype(int)
        assert int(row[7], 16) == (factors[:3] @ factors[3:] + int(row[6], 16)) % 2**32


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("convert FP32", "needs --to"),
        ("convert S8 --to E8M0", "does not convert"),
        ("add FP99", "unknown data type"),
        ("add S32", "does not take S32"),
        ("add FP32 --mode RNE,UP", "unknown rounding mode 'UP'"),
        ("add FP32 --to FP16", "--to does not apply"),
        ("sort FP32 --mode RNE", "--mode does not apply"),
        ("sort S8", "the type is S8"),
        ("sort FP32 --width 65", "1 to 64"),
        ("dot FP16 --count 1000000", "the limit is"),
    ],
)
def test_refusals_keep_the_old_file(arguments, cause):
    Path("v.memh").write_text("old")
    assert cause in refusal(f"vectors {arguments} -o v.memh") and Path("v.memh").read_text() == "old"


@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog (iverilog)")
@pytest.mark.parametrize(
    ("unit", "arguments", "bugs"),
    [
        ("converter", "convert FP32 --to E4M3 --count 20", ["wrong_tie", "missed_saturation", "lost_underflow"]),
        ("converter", "convert E4M3 --to FP32", []),
        ("sorter", "sort FP32 --width 16 --count 100", ["unstable_sort", "signed_zeros"]),
    ],
)
def test_the_example_units_pass_and_their_bugs_do_not(unit, arguments, bugs):
    def simulate(bug):
        sources = [ROOT / f"examples/unit_benches/{unit}_bench.sv", ROOT / f"examples/rtl/{unit}.sv"]
        subprocess.run(["iverilog", "-g2012", f'-P{unit}_bench.BUG="{bug}"', *sources], check=True)
        result = subprocess.run(["vvp", "-n", "a.out"], capture_output=True, text=True)
        return result.returncode, "vectors match" in result.stdout

    ptoref(f"vectors {arguments} -o vectors.memh --sv vectors.svh")
    assert simulate("none") == (0, True)
    assert [simulate(bug) for bug in bugs] == [(1, False)] * len(bugs)
    Path("vectors.memh").write_text("".join(Path("vectors.memh").read_text().splitlines(True)[:10]))
    assert simulate("none") == (1, False)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [form.lane_name for form in numeric.formats.table().values()])
def test_every_type_converts_or_is_refused(dtype):
    for arguments in (f"FP32 --to {dtype}", f"{dtype} --to BF16"):
        assert len(columns(f"convert {arguments} --mode RTZ --saturate on --count 5")["a"]) >= 16


@pytest.mark.slow
@pytest.mark.parametrize("operation", sorted(UNITS.keys() - {"convert"}))
def test_every_operation_has_vectors(operation):
    assert len(next(iter(columns(f"{operation} FP32 --count 9").values()))) >= 9
