"""The options that give a program interrupts."""

from collections.abc import Callable, Iterable

import click

from ptoref.cli.options import parse_number
from ptoref.errors import InputError
from ptoref.machine.machine import Machine


def interrupt_options(command: Callable[..., None]) -> Callable[..., None]:
    timer = click.option("--timer", is_flag=True, help="Let the timer interrupt the program.")
    interrupt = click.option(
        "--interrupt",
        "interrupts",
        metavar="STEP:NUMBER[:CAUSE]",
        multiple=True,
        help="Raise an interrupt once STEP instructions have run. It may repeat.",
    )
    return interrupt(timer(command))


def arrange_interrupts(machine: Machine, interrupts: Iterable[str], timer: bool) -> None:
    machine.interrupts.timer = timer
    for setting in interrupts:
        try:
            if setting.count(":") not in (1, 2):
                raise InputError("it must be STEP:NUMBER or STEP:NUMBER:CAUSE")
            machine.interrupts.raise_at(*map(parse_number, setting.split(":")))
        except ValueError as error:
            raise InputError(f"--interrupt {setting}: {error}") from None
