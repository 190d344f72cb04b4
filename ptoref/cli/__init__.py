"""The command line. Each subcommand is the `command` of the module that has its name."""

import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from ptoref import __version__
from ptoref.cli.paths import remove_old_reports
from ptoref.errors import PtorefError
from ptoref.files import guarding_inputs
from ptoref.garbage import collecting_seldom
from ptoref.signals import exit_status, exiting_on_signals

COMMANDS: list[str] = [
    "asl",
    "asm",
    "check",
    "compare",
    "config",
    "cosim",
    "coverage",
    "diff",
    "disasm",
    "explain",
    "export",
    "gen",
    "precompile",
    "regress",
    "run",
    "shrink",
    "step",
    "vectors",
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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, words = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            remove_old_reports(command, words)
        return name, command, words

    def __call__(self, *arguments: Any, **settings: Any) -> Any:
        """Runs the command as a whole process."""
        with collecting_seldom():
            return super().__call__(*arguments, **settings)

    def main(self, *arguments: Any, **settings: Any) -> Any:
        with exiting_on_signals(), guarding_inputs():
            return super().main(*arguments, **settings)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PtorefError as error:
            raise Refusal(str(error)) from error
        except MemoryError:
            raise Refusal("there is not enough memory") from None
        except KeyboardInterrupt:
            sys.exit(exit_status(signal.SIGINT))
        except BrokenPipeError:  # A pager or `head` has had enough. That is neither a pass nor a failure.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it once more.
            sys.exit(exit_status(signal.SIGPIPE))
        except OSError as error:
            raise Refusal(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ptoref")
def main() -> None:
    """A bit-accurate reference interpreter for the PTO tile ISA."""
