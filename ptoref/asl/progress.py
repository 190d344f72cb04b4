"""Lets the command line show what takes long the first time, translating and compiling, and discount its time."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Display = Callable[[str], AbstractContextManager[object]]

_display: Display = nullcontext
_seconds_of_work = 0.0
_stopped_at: float | None = None  # what `clock` gives while such work goes on


def show_with(display: Display) -> None:
    global _display
    _display = display


def clock() -> float:
    """The process's CPU time, without that of translating and compiling."""
    return time.process_time() - _seconds_of_work if _stopped_at is None else _stopped_at


@contextmanager
def working(what: str) -> Iterator[None]:
    global _seconds_of_work, _stopped_at
    outer, now = _stopped_at, clock()
    _stopped_at = now
    try:
        with _display(what):
            yield
    finally:
        _seconds_of_work, _stopped_at = time.process_time() - now, outer
