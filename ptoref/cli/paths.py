"""The types of the options and arguments that name files. They keep a command from writing over what it reads."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import click

from ptoref.files import StrPath, declare_input, declare_output, identity, remove_report


class _Declared(click.Path):
    def __init__(self, declare: Callable[[StrPath], None]) -> None:
        super().__init__(readable=False, allow_dash=True)
        self._declare = declare

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not (ctx and ctx.resilient_parsing):  # The shell is only completing a word.
            self._declare(value)
        return value


INPUT = _Declared(declare_input)
OUTPUT = _Declared(declare_output)
REPORT = _Declared(declare_output)  # XML or HTML with a verdict; see `remove_old_reports`


def remove_old_reports(command: click.Command, words: Sequence[str]) -> None:
    """Removes the reports that this command line is going to write.

    This comes before the words are parsed, so that no old report of a pass is left even if an option is mistyped.
    """
    if {"-h", "--help"} & set(words):
        return
    flags = set(_report_flags(command))
    words = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    for flag, path in pairwise(words):
        if flag in flags:
            others = [word.partition("=")[2] or word for word in words]
            others.remove(path.partition("=")[2] or path)
            if identity(path) not in map(identity, others):  # Another word may name it as an input, as in ADDR=FILE.
                remove_report(path)


def _report_flags(command: click.Command) -> Iterator[str]:
    for parameter in command.params:
        if parameter.type is REPORT:
            yield from parameter.opts
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            yield from _report_flags(subcommand)
