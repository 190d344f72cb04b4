"""All that running a kernel takes, in a form that can be cached, so that a later run needs no IR."""

from __future__ import annotations

import marshal
from typing import NamedTuple

from ptoref.asl.unit import Unit


class Code(NamedTuple):
    """One function for Numba."""

    symbol: str
    source: str
    native: str | None  # the path of the hand-written function that it calls


class Plan(NamedTuple):
    """One kernel."""

    name: str
    pos: int
    routines: list[Code]  # callees first; the last is the entry
    modes: list[str]  # the text by which the entry reads each argument that may be specialised on
    wrapper: str
    pack_format: str
    words: int  # in the frame
    buffers: dict[int, str]  # the word for each one's address, and its symbol
    contexts: dict[int, str]  # likewise, with the name of the native


class Plans(NamedTuple):
    """All kernels of a program, by symbol."""

    kernels: dict[str, Plan]
    problems: dict[str, tuple[int, str]]  # the position and message for each that cannot be compiled
    exits: dict[int, str]  # a Python expression for each site's handle
    strings: dict[int, str]
    unit: Unit  # the functions that those expressions call

    def to_bytes(self) -> bytes:
        kernels = {
            symbol: (*plan[:2], list(map(tuple, plan.routines)), *plan[3:]) for symbol, plan in self.kernels.items()
        }
        return marshal.dumps((kernels, *self[1:-1], tuple(self.unit)))

    @staticmethod
    def from_bytes(data: bytes) -> Plans:
        kernels, problems, exits, strings, unit = marshal.loads(data)
        for symbol, (name, pos, routines, *rest) in kernels.items():
            kernels[symbol] = Plan(name, pos, [Code(*routine) for routine in routines], *rest)
        return Plans(kernels, problems, exits, strings, Unit(*unit))
