"""Files that release 0.1.0 wrote or read. Users keep such files, so these are never renewed."""

from pathlib import Path

from tests.trace.samples import cli


def test_a_stored_manifest_and_its_trace_still_match():
    result = cli("regress", Path(__file__).with_name("stored") / "manifest.jsonl", "--jobs", "1")
    assert result.exit_code == 0, result.output
    assert "1 passed" in result.output
