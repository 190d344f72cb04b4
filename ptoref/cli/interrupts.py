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
        metavar="STEP:NUMBER[:CAUSE][@PE]",
        multiple=True,
        help="Raise an interrupt once STEP instructions have run, on PE 0 or the one named. It may repeat.",
    )
    return interrupt(timer(command))


def arrange_interrupts(machine: Machine, interrupts: Iterable[str], timer: bool) -> None:
    for each in machine.streams.interrupts_by_pe:
        each.timer = timer
    for setting in interrupts:
        numbers, has_pe, pe = setting.partition("@")
        try:
            if numbers.count(":") not in (1, 2) or (has_pe and not pe):
                raise InputError("it must be STEP:NUMBER or STEP:NUMBER:CAUSE, and may end in @PE")
            with machine.streams.visiting(machine.focus):
                machine.focus = parse_number(pe or "0")
                machine.interrupts.raise_at(*map(parse_number, numbers.split(":")))
        except ValueError as error:
            raise InputError(f"--interrupt {setting}: {error}") from None
