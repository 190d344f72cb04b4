"""Plans hold all that is needed to compile and call machine code. They are cached, so a later run needs no IR."""

from __future__ import annotations

import hashlib
import marshal
import pickle
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property
from typing import Generic, NamedTuple, TypeVar

from ptoref.asl import cache as disk
from ptoref.asl.runtime.unit import Unit
from ptoref.asl.source import Source

ENTRY = "enter"
# It marks a routine that leads to a native or to the host. Little is left of such a routine once the modes are known.
INLINE_HINT = " inlinehint"

_Plan = TypeVar("_Plan")


class Cached(Generic[_Plan]):
    """A plan that is made only if the cache does not have it."""

    def __init__(self, key: str, make: Callable[[], _Plan]) -> None:
        self.key, self._make = key, make

    @cached_property
    def stored(self) -> _Plan | None:
        data = disk.load(self.key)
        return pickle.loads(data) if data else None

    def get(self) -> _Plan:
        if not self.stored:
            self.stored = self._make()
            disk.store(self.key, pickle.dumps(self.stored))
        return self.stored


class Code(NamedTuple):
    """One routine: LLVM IR or, if it wraps a native, source for Numba."""

    symbol: str
    source: str
    needs: tuple[str, ...]  # declarations and tables, which other routines may share
    native: str | None  # the path of the hand-written function that it calls


class Mode(NamedTuple):
    """An input on which a compiled loop may be specialised. A key packs the values of all the modes in one word."""

    word: int
    least: int
    shift: int
    bits: int

    def of_key(self, key: int) -> int:
        return self.least + (key >> self.shift & (1 << self.bits) - 1)

    def reader(self, value: int | None = None) -> Code:
        """The function through which the entry routine reads this mode. Given a value, it returns that instead."""
        body = f"%at = getelementptr i64, ptr %frame, i64 {self.word}\n%value = load i64, ptr %at\nret i64 %value"
        head = f"define internal i64 @mode.{self.word}(ptr %frame) alwaysinline"
        return Code(f"mode{self.word}", f"{head} {{\n{body if value is None else f'ret i64 {value:d}'}\n}}", (), None)


class Plan(NamedTuple):
    """The plan of one compiled loop."""

    name: str
    pos: int
    routines: list[Code]  # callees first; the last is the entry
    modes: list[Mode]
    glue: str  # as `Glue.loop_call` writes it
    first_input: int  # its word in the frame
    words: int  # in the frame
    buffers: dict[int, str]  # the symbol of each, by the word that holds its address


class Sites(NamedTuple):
    """Where Python takes over from compiled code."""

    expressions: dict[int, str]  # the Python for each handle
    stateful: frozenset[int]  # the sites that run ASL, for which the instance's globals must be up to date
    strings: dict[int, str]
    marshalled_unit: bytes  # the functions that the expressions call

    def unit(self) -> Unit:
        return _unmarshalled(self.marshalled_unit)


@cache
def _unmarshalled(data: bytes) -> Unit:
    return Unit(*marshal.loads(data))


class Plans(NamedTuple):
    """The plans of all the compiled loops of a program, by symbol."""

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
    """ASL that is added to a program to run it, and exists only as machine code. Its globals start as zeros."""

    identity: str  # tells it from other drivers of the same program
    sources: Callable[[], Sequence[Source]]
    entry: str  # a procedure of no arguments
    hosted: tuple[str, ...]
    stand_ins: Mapping[str, str]  # for a hosted function, the driver's function that compiled code calls instead
    named: Collection[str]  # the functions that the host may specialise
    dispatchers: Collection[str]  # the functions whose callees are compiled apart, and are never specialised
    first_untrusted: int  # the index of the first source whose integers may not fit in a word
    # A boolean global. Compiled loops do not call stand-ins, so while it is set, a compiled loop that needs one runs
    # as an ordinary routine.
    observing: str | None = None
    # Arrays that the driver may move. Compiled code finds them as if the frame began at the address in its global
    # RelocatedFrame. The host must copy them there after `enter`, and back before `exit`.
    relocatable: Collection[str] = ()


class Variable(NamedTuple):
    """A global in the frame."""

    words: range
    leaves: dict[str, int]  # the first word of each, by its suffix, such as "_depth"
    symbol: str = ""  # in an instance's namespace; a global of the driver has none
    store: str = ""  # Python that copies it from the instance to the frame
    load: str = ""  # Python for the value that the frame holds


class StatePlan(NamedTuple):
    """A driver and all that it calls, compiled on globals that lie in the frame."""

    words: int  # in the frame
    variables: dict[str, Variable]
    buffers: dict[int, tuple[str, str, str, int]]  # by the word for its address: name, symbol, format and length
    hosted: dict[str, str]  # the symbol of each hosted function of the driver
    units: dict[str, Build]  # by the routine that each exports; the entry is the first
    loops: list[str]  # their symbols, by number
    named: dict[str, tuple[str, list[int]]]  # for each of `Driver.named`, its routine and the arguments that it takes
    opaque: frozenset[str]  # the routines that the dispatchers call
    python_calls: dict[str, str]  # the functions that run in Python, and why
    sites: Sites
    pickled_routines: dict[str, bytes]  # Compressed. Each is written as LLVM IR only when a run reaches its unit.
    inner_callees: dict[str, list[str]]  # of each routine: those that are no units, and so are compiled with it

    def words_of(self, name: str) -> range:
        """Where a global lies in the frame, or a scalar field such as "Queue.depth". Unused globals lie nowhere."""
        whole, _, field = name.partition(".")
        if not (variable := self.variables.get(whole)):
            return range(0)
        return range(word := variable.leaves[f"_{field}"], word + 1) if field else variable.words
