"""Runs an example as its own comment says to."""

import shlex
from pathlib import Path

from click.testing import CliRunner

from ptoref.cli import main

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def source_of(name):
    return (EXAMPLES / name / f"{name}.s").read_text()


def follow_comment(name, *more_options):
    """Runs the commands of the example's comment in the current folder, and gives what the last one printed."""
    Path(f"{name}.s").write_text(source_of(name))
    assemble, run = (
        shlex.split(line[1:])[1:] for line in source_of(name).splitlines() if line.startswith("#     ptoref")
    )
    for arguments in (assemble, [*run, "--max-steps", "20000", *more_options]):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    return result.stdout
