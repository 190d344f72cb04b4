"""The options and the ending that the subcommands which check RTL share."""

import json
import sys
from collections.abc import Callable
from typing import NoReturn, TypeVar

import click

from ptoref.cli.options import OUTPUT, parse_range
from ptoref.files import write_bytes
from ptoref.trace.carried import REQUIREMENTS
from ptoref.trace.dialects import DIALECTS
from ptoref.trace.report import Report

_Command = TypeVar("_Command", bound=Callable[..., None])

_CHECK_OPTIONS = [
    click.option("--dialect", type=click.Choice(list(DIALECTS)), help="[default: what the first record's fields show]"),
    click.option(
        "--require", type=click.Choice(list(REQUIREMENTS)), multiple=True, help="Fail a trace that does not carry this."
    ),
    click.option(
        "--volatile",
        type=parse_range,
        metavar="ADDR:LENGTH",
        multiple=True,
        help="A device: what scalar loads read there is taken from the trace.",
    ),
    click.option("--radix", type=click.Choice([10, 16]), default=10, help="Of strings without 0x. [default: 10]"),
]


def check_options(command: _Command) -> _Command:
    """Adds the options of `Checker`."""
    for option in reversed(_CHECK_OPTIONS):
        command = option(command)
    return command


def report_options(command: _Command) -> _Command:
    command = click.option("--html", type=OUTPUT, metavar="FILE", help="Also write the report as a page.")(command)
    return click.option("--json", "as_json", is_flag=True, help="Report as one JSON object.")(command)


def conclude(report: Report, as_json: bool, html: str | None) -> NoReturn:
    click.echo(json.dumps(report.to_json()) if as_json else str(report))
    if html:
        write_bytes(html, report.to_html().encode(errors="replace"))
    sys.exit(report.status)
