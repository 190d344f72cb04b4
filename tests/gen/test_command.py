import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import ptoref
from ptoref.gen import Options, generate
from tests.gen.support import invoke


def test_the_files_agree_with_one_another(tmp_path):
    result = invoke("gen", "--seed", 3, "--count", 4, "--faults", 0.5, "--length", 6, "--json", "-o", tmp_path / "new")
    programs, types, faults = sorted((tmp_path / "new").glob("*.bin")), Counter(), 0
    assert result.exit_code == 0 and len(programs) == 4
    for program in programs:
        trace, again = program.with_suffix(".jsonl"), tmp_path / "again.jsonl"
        records = [json.loads(line) for line in trace.read_text().splitlines()]
        faults += records[-1]["trap_valid"]
        types.update(tile["dtype"] for record in records for tile in record.get("tiles", ()))
        assert invoke("run", program, "--trace", again).exit_code == records[-1]["trap_valid"]
        assert again.read_bytes() == trace.read_bytes()
        assert bytes.fromhex(program.with_suffix(".memh").read_text().removeprefix("@0")) == program.read_bytes()
        assert ptoref.assemble(program.with_suffix(".s").read_text()) == program.read_bytes()
    assert invoke("regress", tmp_path / "new/manifest.jsonl", "--jobs", 1).exit_code == 0
    report = json.loads(result.stdout)
    assert sum(report["faults"].values()) == faults > 0
    assert set(report["types"]) == set(types)


def test_a_mixed_run_has_every_kind_of_program_and_passes_its_own_regression(tmp_path):
    options = ["--mix", "--count", 7, "--length", 3, "--max-elements", 8]
    assert invoke("gen", "--seed", 1, "-o", tmp_path, *options).exit_code == 0
    entries = [json.loads(line) for line in (tmp_path / "manifest.jsonl").read_text().splitlines()]
    needed = {word for entry in entries for word in entry["options"]}
    assert {"--take-traps", "--pes", "--ram", "--feature-map", "--expect-fault"} <= needed
    assert any("raised" in entry for entry in entries)
    assert invoke("regress", tmp_path / "manifest.jsonl", "--jobs", 1).exit_code == 0


def test_a_mix_leaves_out_what_the_target_or_the_other_options_rule_out():
    options = Options(mix=True, isa="linx-2026-02", self_check=True, length=1)
    assert not any(generate(1, options, index).take_traps for index in range(2))
    assert all(generate(1, Options(mix=True, pes=4, length=1), index).options.pes == 4 for index in range(2))


def test_the_summary_names_what_was_missed(tmp_path):
    result = invoke("gen", "--seed", 1, "--only", "TADD,TSUB", "--length", 1, "-o", tmp_path)
    assert "1 of 2; missed: " in result.stdout


def test_a_program_depends_on_its_seed_and_index_alone(tmp_path):
    command = [sys.executable, "-m", "ptoref", "gen", "--seed", "5", "--count", "3", "--faults", "0.5", "-o", tmp_path]
    command += ["--length", "6"]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2], env=os.environ | {"PYTHONHASHSEED": "1"})
    options = Options(faults=0.5, length=6)
    for index in (2, 0):
        assert generate(5, options, index).code == (tmp_path / f"seed5-{index:04}.bin").read_bytes()
    assert generate(6, options, 0).code not in [path.read_bytes() for path in tmp_path.glob("*.bin")]


def test_the_files_depend_neither_on_the_processes_nor_on_counting_coverage(tmp_path):
    for folder, options in (("one", ["--json"]), ("two", ["--jobs", 2])):
        assert invoke("gen", "--seed", 4, "--count", 5, "--length", 6, "-o", tmp_path / folder, *options).exit_code == 0
    one, two = ({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in ("one", "two"))
    assert len(one) == 21 and one == two


@pytest.mark.parametrize(
    "choices",
    [
        {"traps": 0.2},
        {"isa": "linx-2026-02"},  # It has no tiles, so compiled code holds none of their state.
        *(pytest.param({"isa": isa}, marks=pytest.mark.slow) for isa in ("0.58.0", "linx-2026-08", "linx-0.58.4")),
        pytest.param({"pes": 4}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_trials_in_python_and_in_compiled_code_give_the_same_program(choices, monkeypatch):
    options, programs = Options(length=10, max_elements=16, **choices), []
    for settings in ({}, {"backend": "auto", "specialise": "routines"}):
        monkeypatch.setattr("ptoref.gen.generator.machine_settings", lambda _, settings=settings: settings)
        programs.append([generate(8, options, index).code for index in range(2)])
    assert programs[0] == programs[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--only", "TSORTT"], "the nearest: TSORT"),
        (["--types", "FP8"], "no data type 'FP8'"),
        (["--only", "TSORT", "--types", "S8"], "the type is S8; it must be one of FP32 FP16"),
        (["--only", "TADD", "--exclude", "tiles"], "nothing is left"),
        (["--only", "B.IOR"], "needs a tile operation"),
        (["--faults", "nan"], "faults is nan"),
        (["--ram", "16"], "needs 512 bytes"),
    ],
)
def test_an_impossible_request_gets_its_reason(tmp_path, options, message):
    result = invoke("gen", "--seed", 1, "-o", tmp_path / "new", *options)
    assert result.exit_code == 2 and message in result.stderr
    assert not (tmp_path / "new").exists()
