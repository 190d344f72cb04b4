import json
import sys
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import click

from ptoref.cli.options import OUTPUT, parse_number
from ptoref.cli.program import Setup, program_options
from ptoref.files import require_output, write_bytes
from ptoref.trace.carried import REQUIREMENTS
from ptoref.trace.checker import check_trace
from ptoref.trace.dialects import DIALECTS
from ptoref.trace.report import Report

_Command = TypeVar("_Command", bound=Callable[..., None])


def parse_range(text: str) -> range:
    """ADDR:LENGTH."""
    start, colon, length = text.partition(":")
    if not colon:
        raise ValueError(f"{text!r} must be ADDR:LENGTH")
    span = range(parse_number(start), parse_number(start) + parse_number(length))
    if not 0 <= span.start < span.stop <= 1 << 64:
        raise ValueError(f"{text!r} is empty, or lies outside the 64-bit address space")
    return span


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


@click.command("check", short_help="Check an RTL commit trace against the reference.")
@click.argument("program", type=click.Path())
@click.argument("trace", type=click.Path(allow_dash=True))
@report_options
@check_options
@program_options
def command(program: str, trace: str, as_json: bool, html: str | None, setup: Setup, **options: Any) -> None:
    """Compare an RTL commit trace with the reference, and report the first difference.

    TRACE is plain or gzipped, and - is the standard input.
    """
    require_output(html, program, trace)
    conclude(check_trace(setup.machine(program), trace, max_steps=setup.max_steps, **options), as_json, html)
