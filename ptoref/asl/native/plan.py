"""All that running compiled code takes, in a form that can be cached, so that a later run needs no IR."""

from __future__ import annotations

import hashlib
import marshal
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ptoref.asl.runtime.unit import Unit
from ptoref.asl.source import Source

ENTRY = "enter"
# It marks a routine that leads to a native or to the host. Little is left of such a routine once the modes are known.
INLINE_HINT = " inlinehint"


class Code(NamedTuple):
    """One routine: LLVM IR or, if it wraps a native, source for Numba."""

    symbol: str
    source: str
    needs: tuple[str, ...]  # declarations and tables, which other routines may share
    native: str | None  # the path of the hand-written function that it calls


class Mode(NamedTuple):
    """An input on which a compiled loop may be specialised, and its place in a key."""

    word: int
    least: int
    shift: int
    bits: int

    def of_key(self, key: int) -> int:
        return self.least + (key >> self.shift & (1 << self.bits) - 1)

    def reader(self, value: int | None = None) -> Code:
        """The function by which the entry routine reads it, or gets a constant instead."""
        body = f"%at = getelementptr i64, ptr %frame, i64 {self.word}\n%value = load i64, ptr %at\nret i64 %value"
        head = f"define internal i64 @mode.{self.word}(ptr %frame) alwaysinline"
        return Code(f"mode{self.word}", f"{head} {{\n{body if value is None else f'ret i64 {value:d}'}\n}}", (), None)


class Plan(NamedTuple):
    """One loop."""

    name: str
    pos: int
    routines: list[Code]  # callees first; the last is the entry
    modes: list[Mode]
    wrapper: str
    pack_format: str
    words: int  # in the frame
    buffers: dict[int, str]  # the word for each one's address, and its symbol


class Sites(NamedTuple):
    """Where Python takes over from compiled code."""

    expressions: dict[int, str]  # the Python for each handle
    stateful: frozenset[int]  # the calls that run ASL, and so need the state
    strings: dict[int, str]
    marshalled_unit: bytes  # the functions that the expressions call

    def unit(self) -> Unit:
        return _unmarshalled(self.marshalled_unit)


@cache
def _unmarshalled(data: bytes) -> Unit:
    return Unit(*marshal.loads(data))


class Plans(NamedTuple):
    """All loops of a program, by symbol."""

    loops: dict[str, Plan]
    problems: dict[str, tuple[int, str]]  # the position and message for each that cannot be compiled
    sites: Sites


class Build(NamedTuple):
    """Names the machine code of some routines in the cache."""

    name: str  # for people
    digest: str
    natives: tuple[str, ...]

    @staticmethod
    def of(name: str, routines: Sequence[Code]) -> Build:
        digest = hashlib.sha256("".join(text for each in routines for text in (each.source, *each.needs)).encode())
        return Build(name, digest.hexdigest(), tuple(each.native for each in routines if each.native))


class Driver(NamedTuple):
    """ASL that builds on a program, and only ever runs compiled. Its globals start as zeros."""

    identity: str  # tells it from other drivers of the same program
    sources: Callable[[], Sequence[Source]]
    entry: str  # a procedure of no arguments
    hosted: tuple[str, ...]
    stand_ins: Mapping[str, str]  # for hosted functions: the driver's function that is called instead, and may call it
    named: Collection[str]  # the functions that the host may specialise
    dispatchers: Collection[str]  # those whose callees are compiled apart, and never specialised
    first_untrusted: int  # the index of the first source whose integers may not fit in a word
    # A boolean global. Stand-ins cannot reach into compiled loops, so while it is set, those that need one run as
    # ordinary routines.
    observing: str | None = None
    # Arrays that the driver may move. Compiled code finds them as if the frame began at the address in its global
    # RelocatedFrame. The host must copy them there after `enter`, and back before `exit`.
    relocatable: Collection[str] = ()


class Variable(NamedTuple):
    """A global in the frame."""

    words: range
    leaves: dict[str, int]  # the first word of each, by the fields that lead to it: "" or "_depth"
    symbol: str  # in an instance, unless it is the driver's
    store: str  # Python that copies it from there
    load: str  # Python for its value


class StatePlan(NamedTuple):
    """A driver and all that it calls, compiled on globals that lie in the frame."""

    words: int  # in the frame
    variables: dict[str, Variable]
    buffers: dict[int, tuple[str, str, str, int]]  # by the word for its address: name, symbol, format and length
    hosted: dict[str, str]  # the symbol of each of the driver's
    units: dict[str, Build]  # by the routine that each exports; the entry is the first
    loops: list[str]  # their symbols, by number
    named: dict[str, str]  # the routine of each function that the host may specialise
    parameters: dict[str, list[int]]  # of each such routine: the arguments of its function that it takes
    opaque: frozenset[str]
    python_calls: dict[str, str]  # the functions that run in Python, and why
    sites: Sites
    pickled_routines: dict[str, bytes]  # Compressed. Each is written as LLVM IR only when a run reaches its unit.
    inner_callees: dict[str, list[str]]  # of each routine: those that are no units, and so are compiled with it
