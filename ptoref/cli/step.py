import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import click
from click.core import ParameterSource

from ptoref.cli.checking import check_options
from ptoref.cli.console import Console
from ptoref.cli.interrupts import arrange_interrupts, interrupt_options
from ptoref.cli.paths import INPUT
from ptoref.cli.program import Setup, program_options, spec_option
from ptoref.debugger.session import Session
from ptoref.debugger.timeline import Timeline
from ptoref.errors import InputError, PtorefError


@click.command("step")
@click.argument("program", type=INPUT)
@click.argument("trace", type=INPUT, required=False)
@spec_option
@check_options
@interrupt_options
@program_options
def command(
    program: str, trace: str | None, interrupts: tuple[str, ...], timer: bool, setup: Setup, **options: Any
) -> None:
    """Debug a program, forwards and backwards.

    Commands come from the terminal or from a pipe; `help` lists them. --max-steps limits each one.
    With an RTL TRACE, and the options of `check`, the session starts at the first difference.
    """
    console, machine = Console(), setup.machine(program)
    arrange_interrupts(machine, interrupts, timer)
    if trace is None:
        _refuse_check_options(options)
        session = Session(machine, console.say, console.print_guest, setup.max_steps)
        session.where()
    else:
        from ptoref.debugger.replay import Replay, recorded_check

        if trace == "-":
            raise InputError("the trace must be a file, since commands come from the standard input")
        if interrupts or timer or options.get("keep_going"):
            raise InputError("--interrupt, --timer and --keep-going do not go with a trace")
        if setup.spec is not None:
            raise InputError("--spec does not go with a trace")
        report, script = recorded_check(setup.machine(program), trace, max_steps=setup.stated_max_steps, **options)
        session = Session(machine, console.say, console.print_guest, setup.max_steps, report, Replay(machine, script))
        session.mismatch()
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


def _refuse_check_options(options: dict[str, Any]) -> None:
    context = click.get_current_context()
    for name in options:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise InputError(f"--{name.replace('_', '-')} needs a TRACE")


@contextmanager
def _pausing_on_interrupt(timeline: Timeline) -> Iterator[None]:
    """At the prompt, Ctrl-C stops only the command. A KeyboardInterrupt could leave an instruction half done."""
    usual = signal.signal(signal.SIGINT, lambda *_: setattr(timeline, "interrupted", True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
