"""What a host asks to have specialised. Importing it costs nothing."""

from types import CodeType
from typing import Any, NamedTuple

from ptoref.asl.runtime.support import AslRecord

State = tuple[Any, ...]
"""The values of a path's pinned globals, each as `frozen` gives it."""


PathCode = CodeType
"""A compiled path, which any instance of its program can load."""


class Leg(NamedTuple):
    function: str
    args: tuple[int, ...]
    after: State | None  # None for a last call that threw


class Path(NamedTuple):
    """Calls that have been seen to follow one another.

    Its specialised function takes a number of turns, which may be more than 1 if the path ends as it starts. It
    has the effects of the calls, and stops before any at which the pinned globals are not as they were seen to be.
    """

    pinned: tuple[str, ...]
    volatile: tuple[str, ...]  # the globals that hosted functions may write
    start: State
    legs: tuple[Leg, ...]

    @property
    def loops(self) -> bool:
        return self.legs[-1].after == self.start


def frozen(value: Any) -> Any:
    """A copy of an instance's value in nested tuples, which is also how the IR holds constants."""
    if isinstance(value, AslRecord):
        return tuple([frozen(getattr(value, name)) for name in value.__slots__])
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value
