"""The command line. Each subcommand is the `command` of the module that has its name."""

from importlib import import_module
from typing import Any

import click

from ptoref import __version__
from ptoref.errors import PtorefError

COMMANDS: list[str] = [
    "asl",
    "asm",
    "check",
    "compare",
    "cosim",
    "diff",
    "disasm",
    "explain",
    "export",
    "gen",
    "regress",
    "run",
    "step",
]


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Imports only the subcommand that runs, and turns its errors into one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"ptoref.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PtorefError as error:
            raise Refusal(str(error)) from error
        except BrokenPipeError:
            raise  # Click ends quietly when a pager or `head` has had enough.
        except OSError as error:
            raise Refusal(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ptoref")
def main() -> None:
    """A bit-accurate reference interpreter for the PTO tile ISA."""
