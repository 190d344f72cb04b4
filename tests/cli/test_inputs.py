"""No command writes over what it reads, and no passing report outlives a failure."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.cli.user import ROOT, build, ptoref, refusal


@pytest.fixture(autouse=True)
def inputs(in_scratch_folder):
    Path("more.inc").write_text("C.BSTOP")
    build('C.BSTART.STD; addi a0, 1, ->a0\n.include "more.inc"', "p.bin")
    ptoref("run p.bin --trace t.jsonl")
    Path("d.bin").write_bytes(b"precious")
    Path("link").symlink_to("d.bin")
    os.link("d.bin", "hard_link")
    Path("page.html").write_text("<html>")
    Path("t.asl").write_text("func main() => integer begin return 0; end;")
    Path("spec.asl").write_text("constant N = 1;")
    shutil.copytree(ROOT / "tests/extension/corners", "x")
    line = {"program": "p.bin", "trace": "t.jsonl"}
    Path("m").write_text(json.dumps(line))
    Path("own").write_text(json.dumps(line | {"options": ["--load", "0x100=d.bin", "--extension", "x"]}))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "asm p.s -o more.inc",
        "asm p.s --extension x -o x/extension.json",
        "export tablegen --extension x -o x/corners.asl",
        "run p.bin --load 0x100=d.bin --dump 0:4=d.bin",
        "run p.bin --load 0x100=d.bin --dump 0:4=link",
        "run p.bin --trace hard_link --load 0x100=d.bin",
        "run p.bin --spec spec.asl --trace spec.asl",
        "run p.bin --trace new --dump 0:4=x/../new",
        "check p.bin t.jsonl --html t.jsonl",
        "check p.bin t.jsonl --load 0x100=d.bin --html d.bin",
        "check p.bin t.jsonl --load 0x100=page.html --html page.html",
        "cosim p.bin --socket s --timeout 1 --load 0x100=d.bin --snapshot d.bin",
        "cosim p.bin --socket s --timeout 1 --snapshot new --html new",
        "regress m --junit m",
        "regress m --junit t.jsonl",
        "regress own --junit d.bin",
        "regress own --junit x/corners.asl",
        "asl test --spec spec.asl t.asl --junit t.asl",
        "asl test --spec spec.asl t.asl --junit spec.asl",
    ],
)
def test_no_output_replaces_an_input_or_another_output(line):
    before = contents()
    assert re.search("would be (overwritten|written twice)", refusal(line))
    assert contents() == before


@pytest.mark.parametrize("bad_option", ["--no-such-option", "--max-steps many", "--load 0=absent"])
@pytest.mark.parametrize("line", ["check p.bin t.jsonl --html r", "regress m --junit=r"])
def test_a_passing_report_does_not_outlive_a_failure(line, bad_option):
    ptoref(line)
    passing = Path("r").read_bytes()
    ptoref(f"{line} {bad_option}", status=2)
    assert not Path("r").exists() or Path("r").read_bytes() != passing


def test_a_passing_report_of_asl_tests_does_not_outlive_a_failure():
    ptoref("asl test --spec spec.asl t.asl --junit r")
    ptoref("asl test --spec absent.asl t.asl --junit r", status=2)
    assert not Path("r").exists()
