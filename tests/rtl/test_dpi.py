"""The example core and its variant under Verilator, checked through DPI. `make dpi` runs these."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.rtl.test_example import EXAMPLE, ROOT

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


def test_the_manuals_glue(folder):
    manual = (ROOT / "docs" / "testbenches.md").read_text()
    glue, command = (re.search(rf"```{language}\n(.*?)```", manual, re.S)[1] for language in ("systemverilog", "sh"))
    ports = "wb_valid = 0, wb_rd = 0, wb_data = 0, mem_valid = 0, mem_is_store = 0, mem_addr = 0, mem_size = 0"
    (folder / "core.sv").write_text("")
    (folder / "bench.sv").write_text(f"""module bench;
        logic clk = 0, commit = 1;
        logic [63:0] pc = 'h1000, insn = 'h800, next_pc = 'h1002, {ports}, mem_wdata = 0, mem_rdata = 0;
        initial begin #1 clk = 1; #1 $finish; end
        {glue} endmodule\n""")
    (folder / "p.s").write_text("C.BSTART.STD")
    ptoref = f'ptoref() {{ "{sys.executable}" -m ptoref "$@"; }}'
    script = f"{ptoref}; ptoref asm p.s -o program.elf --base 0x1000 && {command.strip()} && obj_dir/Vbench"
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run(["bash", "-c", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0 and "PASS commit" in result.stdout, result.stdout + result.stderr
    assert len(glue.splitlines()) < 20
