import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import click

from ptoref.cli.console import Console
from ptoref.cli.interrupts import arrange_interrupts, interrupt_options
from ptoref.cli.paths import INPUT
from ptoref.cli.program import Setup, program_options, spec_option
from ptoref.debugger.session import Session
from ptoref.debugger.timeline import Timeline
from ptoref.errors import PtorefError


@click.command("step")
@click.argument("program", type=INPUT)
@spec_option
@interrupt_options
@program_options
def command(program: str, interrupts: tuple[str, ...], timer: bool, setup: Setup) -> None:
    """Debug a program, forwards and backwards.

    Commands come from the terminal or from a pipe; `help` lists them. --max-steps limits each one.
    """
    console, machine = Console(), setup.machine(program)
    arrange_interrupts(machine, interrupts, timer)
    session = Session(machine, console.say, console.print_guest, setup.max_steps)
    session.where()
    is_interactive = sys.stdin.isatty() and sys.stdout.isatty()
    if is_interactive:
        from ptoref.debugger.prompt import typed_lines

        console.say("`help` lists the commands. Tab completes, and an empty line repeats a move.")
        lines = typed_lines(session.machine)
    else:
        lines = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace")

    for line in lines:
        try:
            with _pausing_on_interrupt(session.timeline) if is_interactive else nullcontext():
                session.execute(line)
        except PtorefError as error:
            click.echo(f"error: {error}", err=True)
        if session.has_quit:
            break


@contextmanager
def _pausing_on_interrupt(timeline: Timeline) -> Iterator[None]:
    """At the prompt, Ctrl-C stops only the command. A KeyboardInterrupt could leave an instruction half done."""
    usual = signal.signal(signal.SIGINT, lambda *_: setattr(timeline, "interrupted", True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
