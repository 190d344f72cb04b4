"""Files that earlier releases wrote or read. Users keep such files, so these are never renewed."""

from pathlib import Path

from tests.trace.samples import cli

STORED = Path(__file__).with_name("stored")


def test_a_stored_manifest_and_its_trace_still_match():
    result = cli("regress", STORED / "manifest.jsonl", "--jobs", "1")
    assert result.exit_code == 0, result.output
    assert "1 passed" in result.output


def test_a_stored_trace_of_version_2_still_matches():
    data = f"0x20000={STORED / 'data.memh'}"
    result = cli("check", STORED / "program.memh", STORED / "version2.jsonl", "--load", data)
    assert result.exit_code == 0, result.output
    assert "all 53 instructions match" in result.output
