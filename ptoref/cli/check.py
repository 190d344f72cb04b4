from typing import Any

import click

from ptoref.cli.checking import check_options, conclude, report_options
from ptoref.cli.program import Setup, program_options
from ptoref.files import require_output
from ptoref.trace.checker import check_trace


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
