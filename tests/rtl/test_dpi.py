"""The example core and its variant under Verilator, checked through DPI. `make dpi` runs these."""

import shutil

import pytest

from tests.rtl.test_example import EXAMPLE

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("verilator") and shutil.which("iverilog")), reason="these need verilator and iverilog"
    ),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dpi")  # The builds share Verilator's own objects.


def failure(folder, programs, bug, is_variant=False):
    reports = EXAMPLE["by_dpi"](folder, programs, bug, is_variant)
    return next((report for passed, report in reports if not passed or "PASS" not in report), None)


def test_the_clean_core_passes(folder):
    assert failure(folder, EXAMPLE["save_programs"](folder, 4), "none") is None


def test_each_bug_has_the_report_that_its_trace_has(folder):
    programs = EXAMPLE["save_programs"](folder, 40)
    for bug in EXAMPLE["BUGS"]:
        outcomes = zip(programs, EXAMPLE["by_trace"](folder, programs, bug), strict=True)
        program, report = next((program, report) for program, report in outcomes if not report.passed)
        found = failure(folder, [program], bug)
        assert found and f"differs at step {report.steps:,}" in found, bug
        assert report.difference.asl in found and report.difference.instruction.text in found, bug


def test_the_clean_variant_passes(folder):
    for passed, report in EXAMPLE["by_dpi"](folder, EXAMPLE["save_programs"](folder, 4), "none", True):
        assert passed and "interrupts (" in report and "tiles (" in report, report


@pytest.mark.parametrize(
    ("bug", "words"),
    [
        ("lost_tile", ["completes TSORT", "still owes"]),
        ("masked_interrupt", ["interrupt differs", "it is masked"]),
        ("wrong_return", ["next_pc differs", "instruction  acre"]),
    ],
)
def test_each_bug_of_the_variant_is_caught_where_it_is(folder, bug, words):
    assert bug in EXAMPLE["VARIANT_BUGS"]
    found = failure(folder, EXAMPLE["save_programs"](folder, 4), bug, is_variant=True)
    assert found and all(word in found for word in words), found
