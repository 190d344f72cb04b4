"""A frame, and Python's part at the sites of the compiled code that uses it."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Sequence
from functools import cache
from types import CodeType
from typing import TYPE_CHECKING, Any, NoReturn

from ptoref.asl.native.frame import HOST, SAVED, SITE, handle
from ptoref.asl.native.plan import Sites

if TYPE_CHECKING:
    from ptoref.asl.program import Program


@cache
def compiled(text: str, mode: str) -> CodeType:
    return compile(text, "<glue>", mode)


def address_of(buffer: Any) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


class Channel:
    def __init__(self, program: Program, namespace: dict[str, Any], sites: Sequence[Sites], words: int) -> None:
        """Each of `sites` builds on those before it."""
        self.program, self.namespace, self.sites = program, namespace, sites
        self.frame = (ctypes.c_uint64 * words)()
        self.bytes = memoryview(self.frame).cast("B")
        self.words = self.bytes.cast("Q")
        self._passed: dict[int, str] = {}
        self._functions: dict[int, Callable[[], None]] = {}
        self._host = self.answer  # The frame holds only its address.
        self.frame[HOST] = id(self._host)
        # The glue has these as its own names.
        self.names: dict[str, Any] = {
            "__frame": self.frame,
            "__unsigned": self.words,
            "__signed": self.bytes.cast("q"),
            "__wide": self._wide,
            "__give": self._give,
            "__intern": self._intern,
            "__text": self._text,
        }

    def _wide(self, word: int, words: int, signed: bool) -> int:
        return int.from_bytes(self.bytes[8 * word : 8 * (word + words)], "little", signed=signed)

    def _give(self, layout: str, *words: int, at: int = SAVED) -> None:
        struct.pack_into(layout, self.frame, 8 * at, *words)

    def _intern(self, text: str) -> int:
        number = handle(text)
        self._passed.pop(number, None)
        if len(self._passed) > 2 * len(self.frame):  # The frame holds no more strings than it has words.
            del self._passed[next(iter(self._passed))]
        self._passed[number] = text
        return number

    def _text(self, number: int) -> str:
        """Any other handle belongs to a field that nothing reads."""
        return self._passed.get(number) or next((s.strings[number] for s in self.sites if number in s.strings), "")

    def bind(self, source: str) -> Any:
        """The value of an expression of the glue."""
        return eval(compiled(f"lambda {', '.join(self.names)}: {source}", "eval"), self.namespace)(**self.names)

    def site(self, number: int) -> Callable[[], None]:
        if number not in self._functions:
            expression = next(each.expressions[number] for each in self.sites if number in each.expressions)
            self._functions[number] = self.bind(f"lambda: {expression}")
            self.program.define(self.namespace, self._functions[number].__code__.co_names)
        return self._functions[number]

    def answer(self, number: int, _: int) -> None:
        """Compiled code calls this, and goes on afterwards."""
        self.site(number)()

    def load_cold_code(self) -> None:
        for unit in (each.unit() for each in self.sites):
            if unit.initialiser not in self.namespace:
                self.program.define(self.namespace)
                self.program.exit_units[unit.filename] = unit
                exec(unit.shared_code, self.namespace)
                exec(unit.instance_code, self.namespace)

    def leave(self) -> NoReturn:
        """Raises what the ASL raises at the site where compiled code left."""
        number, self.frame[SITE] = self.frame[SITE], 0
        self.load_cold_code()
        self.site(number)()
        raise AssertionError("a cold path returned")
