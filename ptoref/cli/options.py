"""Argument types and options that several subcommands share."""

import re
from collections.abc import Callable
from typing import Any

import click

from ptoref.image.readmemh import WORD_BYTES
from ptoref.isa import DEFAULT_TARGET, TARGETS


def parse_number(text: str) -> int:
    """Decimal or 0x hex, perhaps negative, perhaps with underscores. A leading zero does not mean octal."""
    if not re.fullmatch(r"[-+]?(0[xX][0-9a-fA-F]+(_[0-9a-fA-F]+)*|[0-9]+(_[0-9]+)*)", text.strip()):
        raise ValueError(f"{text!r} is not a decimal or 0x hex number")
    return int(text, 16 if "x" in text.lower() else 10)


def parse_range(text: str) -> range:
    """The addresses that ADDR:LENGTH names."""
    start, colon, length = text.partition(":")
    if not colon:
        raise ValueError(f"{text!r} must be ADDR:LENGTH")
    span = range(parse_number(start), parse_number(start) + parse_number(length))
    if not 0 <= span.start < span.stop <= 1 << 64:
        raise ValueError(f"{text!r} is empty, or lies outside the 64-bit address space")
    return span


class Number(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    def __init__(self, name: str = "number", low: int = 0, high: int = (1 << 64) - 1) -> None:
        self.name = name
        self.low = low
        self.high = high

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            number = value if isinstance(value, int) else parse_number(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)
        if not self.low <= number <= self.high:
            self.fail(f"{value} is out of range; it must be {self.low} to {self.high:#x}", param, ctx)
        return number


NUMBER = Number()
ADDRESS = Number("addr")

base_option = click.option(
    "--base", type=ADDRESS, default=0, help="The address of the first byte, where the file does not say. [default: 0]"
)
word_bytes_option = click.option(
    "--word-bytes",
    type=click.Choice(WORD_BYTES),
    help="The width of a word in $readmemh files. [default: what their digits show; one byte when writing]",
)
numerics_option = click.option(
    "--numerics", metavar="NAME|FILE", help="The arithmetic of your hardware: a TOML file, or 0.59. [default: default]"
)
extension_option = click.option(
    "--extension",
    "extensions",
    metavar="DIR",
    type=click.Path(),
    multiple=True,
    help="Add or replace instructions and formats as this folder says. It may repeat.",
)
# The value is None unless the user gives it: an ELF file without a note needs its target stated.
isa_option = click.option(
    "--isa",
    "target",
    type=click.Choice(TARGETS),
    help=f"The dialect of the ISA. [default: the one that an ELF file names, or {DEFAULT_TARGET}]",
)

# The other options of `program_options`. They are named again here so that `disasm` need not import the machine.
_RUN_SETTINGS = (
    "--entry",
    "--reg",
    "--load",
    "--assume-zero",
    "--profile",
    "--numerics",
    "--ram",
    "--backend",
    "--stop-pc",
    "--max-steps",
    "--pes",
    "--schedule",
    "--feature-map",
)
_RUN_FLAGS = ("--take-traps", "--devices")


def ignoring_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Accepts and ignores the options of a run, so that one set of options serves every command with a program."""
    for flag in (*_RUN_SETTINGS, *_RUN_FLAGS):
        command = click.option(flag, is_flag=flag in _RUN_FLAGS, hidden=True, expose_value=False)(command)
    return command
