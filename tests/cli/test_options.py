"""What the subcommands have in common."""

import click
import pytest
from click.testing import CliRunner

from ptoref import __version__
from ptoref.cli import main
from ptoref.cli.program import program_options
from tests.cli.user import build, ptoref


def flags(command):
    return {flag for parameter in command.params for flag in parameter.opts}


@pytest.mark.parametrize("name", ["check", "compare", "cosim", "diff", "disasm", "regress", "run", "step"])
def test_every_command_that_takes_a_program_takes_its_options(name):
    shared = flags(click.command()(program_options(lambda setup: None)))
    assert "--reg" in shared and shared <= flags(main.get_command(None, name))


def test_the_options_of_a_run_change_no_listing():
    build("C.BSTART.STD; C.BSTOP", "p.bin")
    options = "--entry 2 --reg a0=1 --reg a1=2 --load 64=p.bin --profile pto-v0 --devices --max-steps 1"
    assert ptoref(f"disasm {options} p.bin --base 8").stdout == ptoref("disasm p.bin --base 8").stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("di", ["plain,diff", "plain,disasm"]),
        ("run p --profile h", ["plain,hardware"]),
        ("run p --trace o", ["file,o"]),
        ("check p t --html o", ["file,o"]),
        ("regress m --junit o", ["file,o"]),
        ("cosim p --socket o", ["file,o"]),
    ],
)
def test_completion(typed, offered):
    shell = {
        "_PTOREF_COMPLETE": "bash_complete",
        "COMP_WORDS": f"ptoref {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert CliRunner().invoke(main, env=shell, prog_name="ptoref").stdout.split() == offered


def test_the_version_and_the_list_of_commands():
    assert __version__ in ptoref("--version").stdout
    assert "..." not in ptoref("--help").stdout.partition("Commands:")[2]
