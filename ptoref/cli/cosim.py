from typing import Any

import click

from ptoref.cli.checking import conclude, report_options, verdict_options
from ptoref.cli.options import parse_range
from ptoref.cli.paths import INPUT, OUTPUT
from ptoref.cli.program import Setup, program_options, value_of
from ptoref.files import declare_output
from ptoref.trace.lockstep import DEFAULT_TIMEOUT, cosim, snapshot_path


@click.command("cosim", short_help="Run in lockstep with an RTL simulator.")
@click.argument("program", type=INPUT)
@click.option(
    "--socket",
    type=click.Path(readable=False),
    required=True,
    help="The Unix socket on which the RTL's runner listens.",
)
@click.option("--trigger-pc", metavar="ADDR", help="Run alone up to here. [default: the entry point]")
@click.option("--terminate-pc", metavar="ADDR", help="End once the instruction here has committed.")
@click.option(
    "--snapshot", type=OUTPUT, metavar="FILE", help="Where to save the memory. [default: the socket's PATH.snapshot]"
)
@click.option(
    "--snapshot-range",
    "ranges",
    type=parse_range,
    metavar="ADDR:LENGTH",
    multiple=True,
    help="What to save. [default: every page that has been written]",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    metavar="SECONDS",
    default=DEFAULT_TIMEOUT,
    show_default=True,
    help="How long to wait for the runner to listen, and for each reply.",
)
@report_options
@verdict_options
@program_options
def command(
    program: str,
    socket: str,
    trigger_pc: str | None,
    terminate_pc: str | None,
    snapshot: str | None,
    ranges: tuple[range, ...],
    timeout: float,
    as_json: bool,
    html: str | None,
    setup: Setup,
    **rules: Any,
) -> None:
    """Play the reference's part in lockstep with a running RTL simulator."""
    if not snapshot:
        declare_output(snapshot_path(socket, None))
    machine = setup.machine(program)
    report = cosim(
        machine,
        socket,
        snapshot=snapshot,
        ranges=ranges,
        trigger_pc=value_of(trigger_pc, machine, "--trigger-pc") if trigger_pc else None,
        terminate_pc=value_of(terminate_pc, machine, "--terminate-pc") if terminate_pc else None,
        timeout=timeout,
        max_steps=setup.max_steps,
        **rules,
    )
    conclude(report, as_json, html)
