"""Lets the command line show what takes long the first time: translating and compiling."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Display = Callable[[str], AbstractContextManager[object]]

_display: Display = nullcontext


def show_with(display: Display) -> None:
    global _display
    _display = display


def working(what: str) -> AbstractContextManager[object]:
    return _display(what)
