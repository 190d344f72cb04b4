import json

import pytest
from click.testing import CliRunner

from ptoref.cli import main
from ptoref.coverage import Coverage
from ptoref.isa import load

# As `gen --json` printed it in 0.1.0.
STORED = """{"programs": 2, "operations": {"TADD": 3}, "instructions": {"ADD": 5}, "types": {"FP16": 3},
"operation_types": {"TADD FP16": 3}, "layouts": {"ND": 3}, "masks": {"1111": 3}, "rounding_modes": {}, "faults": {}}"""


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line.split())


def test_runs_merge_and_the_page_shows_the_holes(invoke, tmp_path):
    (tmp_path / "old.json").write_text(STORED.replace('"TADD": 3', '"TADD": 3, "<b>": 1'), encoding="utf-8-sig")
    invoke("gen --seed 1 --only ADD,TSUB --length 6 --max-elements 4 -o out --coverage new.json")
    assert invoke("coverage old.json new.json -o all.json --html all.html").exit_code == 0
    new, both = Coverage.read("new.json"), Coverage.read("all.json")
    assert both.programs == 3 and both.instructions["ADD"] == new.instructions["ADD"] + 5
    assert both.field_bits == new.field_bits != {}
    holes = (tmp_path / "all.html").read_text().partition('id="operations"')[2].partition("<details>")[0]
    assert "<li>TMUL</li>" in holes and "<li>TADD</li>" not in holes and "<li>TSUB</li>" not in holes
    assert "<b>" not in (tmp_path / "all.html").read_text()


def test_gen_aims_at_the_holes(invoke, tmp_path):
    everything = json.loads(invoke("gen --seed 1 --only TADD --length 1 -o out --json").stdout)
    everything["operations"] = dict.fromkeys(load().tile_operations.keys() - {"TCOLPROD"}, 1)
    (tmp_path / "most.json").write_text(json.dumps(everything))
    line = "gen --seed 1 --only VEC,SFU --length 10 --loops 0 --chains 0 --max-elements 4 -o out --json"
    counts = [
        json.loads(invoke(line + aim).stdout)["operations"].get("TCOLPROD", 0) for aim in ("", " --aim most.json")
    ]
    assert counts[1] >= 5 + 2 * counts[0]


@pytest.mark.parametrize(
    "text", ["[", "[]", "{}", '{"instructions": {"ADD": "many"}}', '{"instructions": {"ADD": -1}}']
)
def test_what_is_no_coverage_is_refused(invoke, tmp_path, text):
    (tmp_path / "bad.json").write_text(text)
    result = invoke("coverage bad.json")
    assert result.exit_code == 2 and "bad.json: it is no coverage file" in result.stderr


def test_targets_do_not_merge(invoke, tmp_path):
    (tmp_path / "a.json").write_text(STORED)
    (tmp_path / "b.json").write_text('{"isa": "0.58.0", "instructions": {}}')
    assert "b.json: coverage of 0.58.0 cannot be merged" in invoke("coverage a.json b.json").stderr
