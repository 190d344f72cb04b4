"""How a host names a hand-written Numba function, without importing Numba."""

from collections.abc import Mapping
from typing import NamedTuple


class Native(NamedTuple):
    """What loops call in place of an ASL function: the Numba version of a hosted function, or a twin.

    It takes the ASL function's arguments, then a pointer to each of `globals`.
    """

    path: str
    """Where it is, as `package.module:function`; or `asl:Name` for another ASL function."""

    globals: tuple[str, ...] = ()
    """The scalars and buffers that it reads or writes, as in `flags[0] |= 16`. A buffer's length follows it."""

    partial: bool = False
    """Whether it may return None, to have the ASL body run instead. One in ASL serves a procedure, and gives FALSE."""

    tested: tuple[str, ...] | None = None
    """The fingerprints of the ASL that a twin was tested against. With any other ASL, the twin steps aside."""

    unreached: tuple[str, ...] = ()
    """Functions whose calls the fingerprint leaves out, as they matter only in cases that the twin declines."""

    otherwise: "Native | None" = None
    """A twin that takes fewer cases and leaves more out of its fingerprint, for when this one steps aside."""

    @property
    def in_asl(self) -> str | None:
        return self.path.removeprefix("asl:") if self.path.startswith("asl:") else None


PEEK = Native("builtin:peek")
"""`(address, size)` reads a constant number of bytes of the process's own memory, at any alignment."""

POKE = Native("builtin:poke")
"""`(address, size, value)` writes them."""

MOVE = Native("builtin:move")
"""`(target, source, bytes)` copies within the process's own memory, which may include the globals in a frame."""

RUN_ADDRESS = Native("builtin:run")
"""`(address)` runs the compiled procedure that is there."""

PREFETCH = Native("builtin:prefetch")
"""`(address)` asks the processor to bring that byte into its cache. Any address will do."""


def describe(natives: Mapping[str, Native]) -> str:
    """All about them that compiled code depends on."""
    return repr(sorted(natives.items()))
