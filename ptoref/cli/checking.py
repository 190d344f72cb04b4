"""The options and the ending that the subcommands which check RTL share."""

import json
import sys
from collections.abc import Callable
from typing import NoReturn, TypeVar

import click

from ptoref.cli.options import Number, parse_range
from ptoref.cli.paths import REPORT
from ptoref.files import write_bytes
from ptoref.trace.readers.names import DIALECTS
from ptoref.trace.report import Report
from ptoref.trace.waivers import KINDS

_Command = TypeVar("_Command", bound=Callable[..., None])


def _together(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    def add(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def verdict_options(command: _Command) -> _Command:
    """Adds the options that say what passes."""
    return _together(
        click.option(
            "--unchecked",
            metavar="KIND,...",
            multiple=True,
            help=f"Waive effects that the RTL cannot show: {', '.join(KINDS)}.",
        ),
        click.option("--require", metavar="KIND,...", multiple=True, help="Take a waiver back, or all."),
        click.option("--expect-fault", metavar="NAME", help="The program must end in this fault, such as DataPage."),
    )(command)


def rule_options(command: _Command) -> _Command:
    """Adds the options of `Checker` that hold for any source of records."""
    return _together(
        verdict_options,
        click.option(
            "--volatile",
            type=parse_range,
            metavar="ADDR:LENGTH",
            multiple=True,
            help="A device: what scalar loads read there is taken from the trace.",
        ),
        click.option("--out-of-order", is_flag=True, help="Commits come in any order, and seq gives the program's."),
        click.option("--first-seq", type=Number("n", 0), default=0, help="The first commit's seq. [default: 0]"),
        click.option(
            "--keep-going", is_flag=True, help="Go on from the RTL's value, and list the distinct differences."
        ),
    )(command)


def check_options(command: _Command) -> _Command:
    """Adds all the options of `Checker`."""
    return _together(
        rule_options,
        click.option(
            "--columns",
            metavar="YOURS=FIELD,...",
            multiple=True,
            help="Map the trace's names onto ptoref's. FIELD.1 is of a row's second slot, and - skips a column.",
        ),
        click.option("--radix", type=click.Choice([10, 16]), default=10, help="Of text without 0x. [default: 10]"),
        click.option("--decimal", metavar="FIELD,...", multiple=True, help="These are decimal despite --radix 16."),
        click.option("--dialect", type=click.Choice(DIALECTS), help="How fields are spelled. [default: as they show]"),
    )(command)


def report_options(command: _Command) -> _Command:
    return _together(
        click.option("--json", "as_json", is_flag=True, help="Report as one JSON object."),
        click.option("--html", type=REPORT, metavar="FILE", help="Also write the report as a page."),
    )(command)


def conclude(report: Report, as_json: bool, html: str | None) -> NoReturn:
    if html:  # First, since the standard output may be a closed pipe.
        write_bytes(html, report.to_html().encode(errors="replace"))
    click.echo(json.dumps(report.to_json()) if as_json else str(report))
    sys.exit(report.status)
