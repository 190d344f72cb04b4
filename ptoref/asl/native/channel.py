"""Python's side of a frame: it passes values in and out, and runs the sites at which compiled code needs Python."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from types import CodeType
from typing import Any, NoReturn, Protocol

from ptoref.asl.native.frame import HOST, SITE, handle
from ptoref.asl.native.plan import Sites
from ptoref.asl.runtime.unit import Unit
from ptoref.asl.source import Source


class PythonProgram(Protocol):
    """What compiled code needs of the `Program` that it was made from."""

    sources: Sequence[Source]
    units: Sequence[Unit]
    exit_units: dict[str, Unit]

    def define(self, namespace: dict[str, Any], symbols: Iterable[str] | None = None) -> None: ...


@cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<glue>", "eval")


def address_of(buffer: Any) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


class Channel:
    def __init__(self, program: PythonProgram, namespace: dict[str, Any], sites: Sequence[Sites], words: int) -> None:
        """The Python of each of `sites` may use what those before it define."""
        self.program, self.namespace, self.sites = program, namespace, sites
        self.frame = (ctypes.c_uint64 * words)()
        self.bytes = memoryview(self.frame).cast("B")
        self.words = self.bytes.cast("Q")
        self._passed: dict[int, str] = {}  # the strings that Python has put in the frame, by handle
        self._functions: dict[int, Callable[[], None]] = {}
        self._host = self.answer  # This keeps the method alive, since the frame holds only its address.
        self.frame[HOST] = id(self._host)
        self._glue_names: dict[str, Any] = {
            "__frame": self.frame,
            "__pack": struct.pack_into,
            "__unsigned": self.words,
            "__signed": self.bytes.cast("q"),
            "__wide": self._wide,
            "__intern": self._intern,
            "__text": self.text,
        }

    def _wide(self, word: int, words: int, signed: bool) -> int:
        return int.from_bytes(self.bytes[8 * word : 8 * (word + words)], "little", signed=signed)

    def _intern(self, text: str) -> int:
        number = handle(text)
        self._passed.pop(number, None)
        if len(self._passed) > 2 * len(self.frame):  # The frame holds no more strings than it has words.
            del self._passed[next(iter(self._passed))]
        self._passed[number] = text
        return number

    def text(self, number: int) -> str:
        """The string that has this handle. An unknown one can only be in a field that nothing reads."""
        return self._passed.get(number) or next((s.strings[number] for s in self.sites if number in s.strings), "")

    def bind(self, source: str) -> Any:
        """Evaluates an expression that `Glue` wrote."""
        return eval(_compiled(f"lambda {', '.join(self._glue_names)}: {source}"), self.namespace)(**self._glue_names)

    def run_site(self, number: int) -> None:
        if number not in self._functions:
            expression = next(each.expressions[number] for each in self.sites if number in each.expressions)
            self._functions[number] = self.bind(f"lambda: {expression}")
            self.program.define(self.namespace, self._functions[number].__code__.co_names)
        self._functions[number]()

    def answer(self, number: int, _: int) -> None:
        """Compiled code calls this with the handle of a site, and goes on afterwards."""
        self.run_site(number)

    def leave(self) -> NoReturn:
        """Raises what the ASL raises at the site where compiled code left."""
        number, self.frame[SITE] = self.frame[SITE], 0
        for unit in (each.unit() for each in self.sites):
            if unit.initialiser not in self.namespace:  # Most runs never leave, so this code is loaded only now.
                self.program.define(self.namespace)
                self.program.exit_units[unit.filename] = unit
                exec(unit.shared_code, self.namespace)
                exec(unit.instance_code, self.namespace)
        self.run_site(number)
        raise AssertionError("a cold path returned")
