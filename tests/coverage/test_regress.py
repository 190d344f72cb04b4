from click.testing import CliRunner

from ptoref.cli import main
from ptoref.coverage import Coverage


def test_regress_counts_what_passed_and_was_not_waived(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def covered(line):
        CliRunner().invoke(main, [*line.split(), "--coverage", "counts.json"])
        return Coverage.read("counts.json")

    made = covered("gen --seed 1 --count 2 --only TADD --length 2 --max-elements 4 -o .")
    assert covered("regress manifest.jsonl") == made and made.operations["TADD"]
    assert set(covered("regress manifest.jsonl --unchecked tiles").operations) == {"TSTORE"}
    (tmp_path / "seed1-0001.jsonl").write_text("{}")
    assert covered("regress manifest.jsonl").programs == 1
