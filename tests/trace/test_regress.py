"""`ptoref regress`, which checks every pair of a program and a trace that a manifest lists."""

import json
import os
from xml.etree import ElementTree

import pytest

from ptoref.trace.manifest import read_manifest
from ptoref.trace.regression import in_processes
from ptoref.trace.report import Report
from tests.trace.samples import cli, lines_of, machine_for, save_program, trace_of, without

OPTIONS = ["--base", "0x1000", "--load", "0x20000=data.bin"]


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    save_program(folder)
    good = lines_of(trace_of(machine_for()))
    traces = {
        "good": good,
        "tile-a": good.replace('"0000803f0000c840', '"0100803f0000c840'),
        "tile-b": good.replace('"0000803f0000c840', '"0200803f0000c840'),
        "scalar<&\x01": good.replace('"wb_data":27', '"wb_data":28'),
        "cut": good[:-30],
        "empty": "",
    }
    for name, text in traces.items():
        (folder / name).write_text(text)
    pairs = [{"program": "p.bin", "trace": name, "options": OPTIONS} for name in ("missing", *traces)]
    (folder / "all.jsonl").write_text("\ufeff" + lines_of(pairs).replace("\n", "\r\n\r\n") + '{"program": "p.bin"\n')
    return folder / "all.jsonl"


def assert_outcome(result):
    facts = json.loads(result.output)
    assert result.exit_code == facts["status"] == 1
    assert [pair["trace"] for pair in facts["pairs"] if pair["report"] and pair["report"]["passed"]] == ["good"]
    assert facts["groups"]["TMUL"] == ["tile-a", "tile-b"]
    sizes = {name: len(group) for name, group in facts["groups"].items()}
    assert sizes == {"could not be checked": 3, "TMUL": 2, "ADDI": 1, "empty trace": 1}


@pytest.mark.parametrize("jobs", [1, 2])
def test_one_bad_pair_does_not_stop_the_rest(manifest, jobs):
    assert_outcome(cli("regress", manifest, "--jobs", jobs, "--json"))


def test_on_a_dask_cluster(manifest):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_port": 0, "dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster:
        assert_outcome(cli("regress", manifest, "--scheduler", cluster.scheduler_address, "--json"))


def test_the_summary_and_junit(manifest, tmp_path):
    result = cli("regress", manifest, "--junit", tmp_path / "j.xml")
    assert "TMUL: 2 pairs  (asl/tile/elementwise/TMUL.asl)" in result.output and "all.jsonl:15:" in result.output
    assert result.output.endswith("1 passed, 4 failed, 3 could not be checked\n")
    suite = ElementTree.parse(tmp_path / "j.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["8", "4", "3"]
    assert [len(suite.findall(f"testcase/{tag}")) for tag in ("failure", "error")] == [4, 3]
    assert "1 ULP" in suite.find("testcase[@name='tile-a']/failure").text


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ([{"trace": "good"}], 0),
        ([{"trace": "good"}, {"trace": "missing"}], 2),
        ([{"trace": "good"}, {"trace": "good", "options": "--max-steps 3"}], 3),
        ([{"trace": "good", "options": ["--no-such"]}], 2),
        ([{"trace": "good", "name": "smoke", "seed": 7, "optimisation": "O2", "requirement": "R12"}], 0),
        ([{"trace": "good", "option": ["--require", "tiles"]}], 2),
        ([{"trace": "good", "require": "tiles"}], 2),
        ([{"trace": "good", "args": ["--reg", "a0=1"]}], 2),
        ([{"trace": "good", "extra": "--reg a0=1"}], 2),
        ([{"trace": "good", "max_steps": 3}], 2),
        ([{"trace": "good", "regs": {"a0": 1}}], 2),
        ([{"trace": "good", "Expect-Fault": "Assert"}], 2),
        ([{"trace": "good", "options": "--expect-fault Assert"}], 1),
        ([{"trace": 5}], 2),
        ([], 2),
    ],
)
def test_exit_statuses(manifest, lines, status):
    path = manifest.with_name("some.jsonl")
    path.write_text(lines_of({"program": "p.bin"} | line for line in lines) + "\n")
    assert cli("regress", path, "--base", 0x1000, "--load", f"0x20000={path.parent}/data.bin").exit_code == status


def test_waivers_show_in_the_summary_and_junit_names_are_distinct(tmp_path):
    save_program(tmp_path)
    (tmp_path / "t").write_text(lines_of(without(record, "tiles") for record in trace_of(machine_for())))
    pair = {"program": "p.bin", "trace": "t", "options": [*OPTIONS, "--unchecked", "tiles"]}
    (tmp_path / "m").write_text(lines_of([pair, pair, pair | {"options": OPTIONS}]))
    result = cli("regress", tmp_path / "m", "--unchecked", "flags", "--junit", tmp_path / "j.xml")
    assert "not shown: tiles: 1 pair" in result.output and "--unchecked tiles" in result.output
    assert result.output.endswith("waived by --unchecked: flags (3 pairs), tiles (2 pairs)\n2 passed, 1 failed\n")
    assert len({case.get("name") for case in ElementTree.parse(tmp_path / "j.xml").iter("testcase")}) == 3
    assert cli("regress", tmp_path / "m", "--require", "tiles").output.endswith("0 passed, 3 failed\n")


@pytest.mark.parametrize("name", ["p.bin", "good", "data.bin", "all.jsonl"])
def test_junit_never_replaces_an_input(manifest, name):
    before = manifest.with_name(name).read_bytes()
    assert "an input too" in cli("regress", manifest, "--junit", manifest.with_name(name)).output
    assert manifest.with_name(name).read_bytes() == before


def die_on_cut(pair):
    if pair.trace == "cut":
        os._exit(9)
    return Report("match", "", "")


def test_a_process_that_dies_fails_only_its_own_pair(manifest):
    pairs = read_manifest(manifest)[4:7]
    statuses = {outcome.pair.trace: outcome.status for outcome in in_processes(die_on_cut, pairs, jobs=2)}
    assert statuses == {"scalar<&\x01": 0, "cut": 2, "empty": 0}
