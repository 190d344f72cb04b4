"""`ptoref asl`."""

from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from ptoref.cli import main

SPEC = """
config Step: integer{1..9} = 1;
type Entry of record {n: integer, row: array [[2]] of integer};
var Count: integer;
var Table: array [[2]] of Entry;
var Memory: array [[8192]] of bits(8);
impdef func Chosen() => integer begin return 1; end;
func Advance() begin Count = Count + Step * Chosen(); Table[[0]].n = Count; end;
pure func Width() => integer{4} begin return 4; end;
func Inverse{N}(x: bits(N)) => bits(N) begin return NOT x; end;
"""


@pytest.fixture
def asl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PTOREF_CACHE", str(tmp_path / "cache"))
    (tmp_path / "spec.asl").write_text(SPEC)
    return lambda *args: CliRunner().invoke(main, ["asl", *args], catch_exceptions=False)


def write(path, body, declarations=""):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"{declarations}\nfunc main() => integer begin\n{body}\nend;")


def test_run_exits_with_what_main_returns(asl, tmp_path):
    write(tmp_path / "m.asl", 'Advance(); println "n=", Count; return Count * 128;')
    results = [asl("run", "spec.asl", "m.asl", *options) for options in ([], ["--config", "Step=2"])]
    assert [(result.exit_code, result.output) for result in results] == [(128, "n=1\n"), (1, "n=2\n")]


def test_check_and_emit(asl):
    assert (asl("check", "spec.asl").exit_code, asl("check", ".").output) == (0, "")
    assert "Count = Count + 3" in asl("emit", "spec.asl", "--config", "Step=3").output


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["run", "spec.asl"], 2, "no `func main() => integer`"),
        (["run", "absent.asl"], 2, "absent.asl: No such file"),
        (["check", "m.asl"], 2, "m.asl:3:8: Count is not declared"),
        (["check", "spec.asl", "--config", "Step"], 2, "NAME=VALUE"),
        (["check", "spec.asl", "--config", "Step=10"], 2, "must be integer{1..9}"),
        (["run", "spec.asl", "m.asl"], 1, "m.asl:3:1: assertion failed"),
        (["test", "--spec", "spec.asl", "absent.asl"], 2, "absent.asl: No such file"),
        (["test", "--spec", "m.asl", "m.asl"], 2, "m.asl:3:8: Count is not declared"),
    ],
)
def test_errors(asl, tmp_path, args, status, message):
    write(tmp_path / "m.asl", "assert Count == 1; return 0;")
    result = asl(*args)
    assert result.exit_code == status
    assert message in result.output


def test_each_test_runs_on_fresh_state(asl, tmp_path):
    passing = {
        "first": ("Advance(); return Count - 1;", ""),
        "again": ("Advance(); return Count - 1;", ""),
        "parameters": ("return UInt(Inverse{3}('111'));", ""),
        # The specification never updates `row` in place, so the entries of Table start with one shared array.
        "new update": ("Table[[0]].row[[1]] = 5; return (Table[[0]].row[[1]] - 5) + Table[[1]].row[[1]];", ""),
        "override": ("Advance(); return Count - 7;", "implementation func Chosen() => integer begin return 7; end;"),
        "constant": ("return W - 4;", "constant W = Width();"),
        "whole buffer": ("let old = Memory; Memory[[0]] = Ones{8}; return UInt(old[[0]]);", ""),
    }
    for name, parts in passing.items():
        write(tmp_path / "tests" / f"{name}.asl", *parts)
    for _ in ("cold", "warm"):
        result = asl("test", "--spec", "spec.asl", "tests")
        assert (result.exit_code, result.output) == (0, "7 passed, 0 failed\n")


def test_failures_are_shown_and_recorded(asl, tmp_path):
    failing = {
        "status": ('println "<&>"; return 3;', "main returned 3"),
        "assertion": ("Advance();\nassert Count == 0; return 0;", "in main at tests/assertion.asl:4:1"),
        "invalid": ("return TRUE;", "the result must be integer"),
    }
    for name, (body, _) in failing.items():
        write(tmp_path / "tests" / f"{name}.asl", body)
    write(tmp_path / "tests" / "good.asl", "return 0;")
    result = asl("test", "--spec", "spec.asl", "tests", "--junit", "report.xml", "--jobs", "2")
    assert result.exit_code == 1
    assert result.output.endswith("1 passed, 3 failed\n")
    report = {case.get("name"): case for case in ElementTree.parse(tmp_path / "report.xml").iter("testcase")}
    for name, (_, message) in failing.items():
        assert message in result.output
        assert message in report[f"tests/{name}.asl"].find("failure").text
    assert report["tests/good.asl"].find("failure") is None
    assert report["tests/status.asl"].find("system-out").text == "<&>\n"


def test_an_endless_test_is_stopped(asl, tmp_path):
    write(tmp_path / "t.asl", "while TRUE do Advance(); end; return 0;")
    result = asl("test", "--spec", "spec.asl", "t.asl", "--timeout", "0.2")
    assert (result.exit_code, result.output) == (
        1,
        "FAILED t.asl\n  it ran for more than 0.2 seconds\n0 passed, 1 failed\n",
    )
