from typing import Any

import click

from ptoref.cli.checking import check_options, conclude, report_options
from ptoref.cli.paths import INPUT
from ptoref.cli.program import Setup, program_options
from ptoref.trace.checker import check_trace


@click.command("check", short_help="Check an RTL commit trace against the reference.")
@click.argument("program", type=INPUT)
@click.argument("trace", type=INPUT)
@report_options
@check_options
@program_options
def command(program: str, trace: str, as_json: bool, html: str | None, setup: Setup, **options: Any) -> None:
    """Compare an RTL commit trace with the reference, and report the first difference.

    TRACE is JSON lines or a table, plain or gzipped, and - is the standard input.
    """
    conclude(check_trace(setup.machine(program), trace, max_steps=setup.stated_max_steps, **options), as_json, html)
