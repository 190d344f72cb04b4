"""One loop in one instance: its frame, and the Python function that calls it."""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from ptoref.asl.native.channel import Channel, address_of, compiled

if TYPE_CHECKING:
    from ptoref.asl.native.loops import CompiledLoop

_TOO_LARGE = "an unconstrained integer that this loop reads needs more than 64 bits"


def bind_loop(
    loop: CompiledLoop, namespace: dict[str, Any], in_python: Callable[..., Any] | None
) -> Callable[..., Any]:
    """`in_python` serves the calls that are not yet worth compiling for."""
    plan, family = loop.plan, loop.family
    channel = Channel(family.program, namespace, [family.plans.sites], plan.words)
    for word, symbol in plan.buffers.items():
        channel.frame[word] = address_of(namespace[symbol])
    defined: dict[str, Any] = {}
    exec(compiled(plan.wrapper, "exec"), namespace, defined)
    function: Callable[..., Any] = defined["bind"](
        **channel.names,
        __pack=struct.Struct(plan.pack_format).pack_into,
        __special=loop.special.get,
        __choose=partial(loop.choose, has_python=in_python is not None),
        __in_python=in_python,
        __leave=channel.leave,
        __too_large=struct.error,
        __refuse=partial(namespace["fail"], plan.pos, _TOO_LARGE),
    )
    return function
