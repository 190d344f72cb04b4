from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from ptoref.cli.checking import check_options
from ptoref.cli.options import Number
from ptoref.cli.paths import INPUT
from ptoref.cli.program import Setup, program_options
from ptoref.files import write_bytes
from ptoref.gen.images import image_files
from ptoref.shrink.simulator import Reference, Simulator, shrink
from ptoref.trace.checker import check_trace


@click.command("shrink", short_help="Cut a failing program down to a few instructions.")
@click.argument("program", type=INPUT)
@click.option("--run", metavar="COMMAND", required=True, help="Simulates {bin}, {memh} or {elf}, of {bytes} bytes.")
@click.option("-o", "--output", metavar="NAME", help="Save the result as NAME.bin, NAME.memh and any NAME.elf.")
@click.option("--max-runs", type=Number("n", 1), default=500, show_default=True, help="Of the simulator.")
@click.option("--timeout", type=Number("seconds", 1, 10**6), default=60, show_default=True, help="For each run.")
@check_options
@program_options
def command(
    program: str, run: str, output: str | None, max_runs: int, timeout: int, setup: Setup, **options: Any
) -> None:
    """Cut a program down while it still fails in the same way on your simulator.

    The command writes its trace to {trace}, or else prints it. The other options are those of `ptoref check`.
    """
    image, machine = setup.image(program), setup.machine(program)
    # A trial has no symbols.
    setup = replace(setup, entry=str(machine.pc), stop_pc=setup.stop_pc and str(machine.stop_pc))
    check = partial(check_trace, max_steps=setup.max_steps, **options)
    reference = Reference(machine.isa.target, setup.machine, check, setup.max_steps)
    with TemporaryDirectory() as folder:
        simulator = Simulator(run, Path(folder), timeout)
        shrunk = shrink(image, reference, simulator, max_runs)

    for suffix, content in image_files(shrunk.image).items() if output else ():
        write_bytes(f"{output}.{suffix}", content)
    click.echo(f"{replace(shrunk.report, trace=output or 'shrunk')}\n")
    click.echo(f"shrunk from {shrunk.steps_before:,} steps to {shrunk.case.steps:,}, in {simulator.runs:,} runs")
    click.echo("\n".join(f"  {line}" for line in shrunk.case.listing(setup.machine(shrunk.image))))
