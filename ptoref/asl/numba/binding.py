"""One kernel in one instance: its frame, and the Python function that calls it."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Mapping
from functools import cache
from types import CodeType
from typing import TYPE_CHECKING, Any

from ptoref.asl.numba.native import Native

if TYPE_CHECKING:
    from ptoref.asl.numba.kernels import Kernel


@cache
def _compiled(text: str, mode: str) -> CodeType:
    return compile(text, "<kernel glue>", mode)


class Binding:
    def __init__(self, kernel: Kernel, namespace: dict[str, Any], natives: Mapping[str, Native]) -> None:
        self.plan, self.plans, self.namespace = kernel.plan, kernel.family.plans, namespace
        self.frame = (ctypes.c_uint64 * self.plan.words)()
        self.bytes = memoryview(self.frame).cast("B")
        self.passed: dict[int, str] = {}
        self.buffers = [namespace[symbol] for symbol in self.plan.buffers.values()]
        for word, buffer in zip(self.plan.buffers, self.buffers, strict=True):
            self.frame[word] = ctypes.addressof(ctypes.c_char.from_buffer(buffer))
        for word, name in self.plan.contexts.items():
            context = natives[name].context
            assert context
            self.frame[word] = context()
        self.names = {
            "__frame": self.frame,
            "__unsigned": self.bytes.cast("Q"),
            "__signed": self.bytes.cast("q"),
            "__wide": self.wide,
            "__pack": struct.Struct(self.plan.pack_format).pack_into,
            "__intern": self.intern,
            "__text": self.text,
            "__special": kernel.special.get,
            "__general": kernel.general,
            "__leave": self.leave,
            "__too_large": struct.error,
        }
        defined: dict[str, Any] = {}
        exec(_compiled(self.plan.wrapper, "exec"), namespace, defined)
        self.function: Callable[..., Any] = defined["bind"](**self.names)

    def wide(self, word: int, words: int, signed: bool) -> int:
        return int.from_bytes(self.bytes[8 * word : 8 * (word + words)], "little", signed=signed)

    def intern(self, text: str) -> int:
        if len(self.passed) > 2 * self.plan.words:  # No call passes more strings than its frame has words.
            del self.passed[next(iter(self.passed))]
        self.passed.pop(id(text), None)
        self.passed[id(text)] = text
        return id(text)

    def text(self, handle: int) -> str:
        """Any other handle belongs to a field that nothing reads."""
        return self.passed.get(handle) or self.plans.strings.get(handle, "")

    def leave(self, too_large: bool = False) -> None:
        """Raises what the ASL raises at the site where the kernel left."""
        fail, site = self.namespace["fail"], self.frame[0]
        self.frame[0] = 0
        if too_large:
            fail(self.plan.pos, "an unconstrained integer that this kernel reads needs more than 64 bits")
        if site not in self.plans.exits:
            fail(self.plan.pos, "a native function that this kernel calls raised an exception")
        unit = self.plans.unit
        if unit.initialiser not in self.namespace:
            exec(unit.shared_code, self.namespace)
            exec(unit.instance_code, self.namespace)
        eval(_compiled(self.plans.exits[site], "eval"), self.namespace | self.names)
        raise AssertionError("the cold path of a kernel returned")
