"""The command line of a model's process in the C interface: the words that a testbench gives to `ptoref_open`."""

import os
import shlex
import sys
from collections.abc import Sequence
from typing import Any

import click

from ptoref.c.model import Model, serve
from ptoref.cli.checking import check_options, report_options
from ptoref.cli.paths import INPUT, remove_old_reports
from ptoref.cli.program import Setup, program_options
from ptoref.errors import InputError


@click.command("ptoref_open", add_help_option=False)
@click.argument("program", type=INPUT)
@report_options
@check_options
@program_options
def _open(program: str, setup: Setup, **options: Any) -> None:
    model = Model(setup.machine(program), max_steps=setup.stated_max_steps, **options)
    click.get_current_context().obj.append(model)


def _model_of(words: Sequence[str]) -> Model:
    """SystemVerilog gives its words as one line."""
    try:
        words = shlex.split(words[1]) if len(words) == 2 and words[0] == "--line" else list(words)
    except ValueError as error:
        raise InputError(f"{words[1]}: {str(error).lower()}") from None
    opened: list[Model] = []
    remove_old_reports(_open, words)
    try:
        with _open.make_context("ptoref_open", words, obj=opened) as context:
            _open.invoke(context)
    except click.ClickException as error:
        raise InputError(error.format_message()) from None
    return opened[0]


def main(version: str) -> None:
    """The shim starts this, and gives its own version."""
    serve(version, lambda: _model_of(sys.argv[1:]))
    os._exit(0)  # Freeing each object would take as long as checking a hundred thousand commits.
