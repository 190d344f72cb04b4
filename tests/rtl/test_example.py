"""The example core under Icarus Verilog, against the reference."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "examples" / "rtl" / "run.py"
EXAMPLE = runpy.run_path(str(SCRIPT))

pytestmark = pytest.mark.skipif(not shutil.which("iverilog"), reason="the RTL tests need Icarus Verilog (iverilog)")

# For each bug, the instructions that have it and the fields in which it can show.
PLANTED = {
    "unstable_sort": ("TSORT", "tiles"),
    "signed_zeros": ("TSORT", "tiles"),
    "wrong_tie": ("TCVT", "tiles"),
    "missed_saturation": ("TCVT", "tiles"),
    "lost_underflow": ("TCVT", "flags"),
    "dense_load": ("TLOAD", "tiles"),
    "wide_store": ("TSTORE", "stores"),
    "lost_sign": (".sw", ("wb_data", "writes")),
}


def test_clean_rtl_passes_and_each_bug_is_caught_where_it_is(tmp_path):
    programs = EXAMPLE["save_programs"](tmp_path, 40)
    reports = list(EXAMPLE["by_trace"](tmp_path, programs[:20], "none"))
    assert [str(report) for report in reports if not report.passed] == []
    assert len(reports) == 20 and sum(report.steps for report in reports) > 15_000

    assert set(PLANTED) == set(EXAMPLE["BUGS"])
    for bug, (instruction, field) in PLANTED.items():
        report = next((each for each in EXAMPLE["by_trace"](tmp_path, programs, bug) if not each.passed), None)
        assert report is not None and report.verdict == "mismatch", bug
        difference = report.difference
        assert instruction in f"{difference.name} {difference.instruction.text}", f"{bug}: {report}"
        assert difference.field.startswith(field), f"{bug}: {report}"


def run_example(*arguments):
    # cocotb's runner exits by itself on a failure if it finds that pytest is running.
    environment = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    environment["PYTHONPATH"] = str(ROOT)
    return subprocess.run([sys.executable, SCRIPT, *arguments], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(("method", "count"), [("scoreboard", 6), ("lockstep", 3)])
def test_clean_rtl_passes_under_cocotb(method, count):
    result = run_example(method, "--count", str(count))
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count(".bin matches") == count


@pytest.mark.parametrize(
    ("method", "bug", "operation"), [("scoreboard", "unstable_sort", "TSORT"), ("lockstep", "dense_load", "TLOAD")]
)
def test_cocotb_catches_a_bug(method, bug, operation):
    result = run_example(method, "--bug", bug, "--count", "10")
    assert result.returncode == 1
    assert f"which completes {operation}" in result.stdout
