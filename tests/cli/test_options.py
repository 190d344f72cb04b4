"""What the subcommands have in common."""

import click
import pytest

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
