"""How a host names a hand-written Numba function, without importing Numba."""

from collections.abc import Callable, Mapping
from typing import NamedTuple


class Native(NamedTuple):
    """What kernels call in place of an ASL function: the Numba version of a hosted function, or a twin.

    It takes the ASL function's arguments, then a pointer to each of `globals`, then the context if there is one.
    """

    path: str
    """Where it is, as `package.module:function`."""

    globals: tuple[str, ...] = ()
    """The scalars and buffers that it reads or writes, as in `flags[0] |= 16`. A buffer's length follows it."""

    partial: bool = False
    """Whether it may return None, to have the ASL body run instead."""

    context: Callable[[], int] | None = None
    """Gives an integer, usually an address, that belongs to one instance. Asked when a kernel first needs it."""

    tested: str | None = None
    """The fingerprint of the ASL that a twin was tested against. With any other ASL, the twin steps aside."""

    unreached: tuple[str, ...] = ()
    """Functions that the fingerprint leaves out, because they matter only in cases that the twin declines."""


def describe(natives: Mapping[str, Native]) -> str:
    """All about them that compiled code depends on."""
    return repr(sorted((name, *n._replace(context=n.context and int)) for name, n in natives.items()))
