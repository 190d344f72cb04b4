"""The paths through a program that are worth specialising, and what it may cost to do so."""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ptoref.asl import Instance, Program
from ptoref.asl.specialise.path import Path, PathCode, State, frozen

# Between instructions these must be as they were when the path was recorded. That decides its branches, and leaves
# nothing of a block's header to check.
PINNED = ("PC", "Block", "Header", "Observed", "CodeChanged")
VOLATILE = ("CodeChanged",)

# Specialising may take as long as has been spent without it. To begin at all takes about 0.2 s.
_SECONDS_TO_BEGIN = 0.1
_SECONDS_TO_GO_ON = 0.005
_MAX_KEPT = 2048


class HotPath(NamedTuple):
    start: State
    instructions: tuple[tuple[int, bytes], ...]  # the address and the bytes of each
    loops: bool
    code: PathCode


def pinned_state(state: Instance) -> State:
    return tuple([frozen(state[name]) for name in PINNED])


class Library:
    """The paths that machines of one program have specialised. They hold code alone, never a result."""

    def __init__(self) -> None:
        self.credit = 0.0  # seconds
        self._price = _SECONDS_TO_BEGIN
        self._paths: defaultdict[State, list[HotPath]] = defaultdict(list)
        self._kept = 0

    @property
    def can_afford(self) -> bool:
        return self.credit >= self._price

    def starting(self, start: State) -> Iterator[HotPath]:
        return reversed(self._paths.get(start, ()))

    def add(self, state: Instance, path: Path, instructions: tuple[tuple[int, bytes], ...]) -> HotPath:
        compiler = state.path_compiler()
        began = time.perf_counter()
        hot = HotPath(path.start, instructions, path.loops, compiler.compile(path))
        self.credit = min(self.credit, 1.0) - (time.perf_counter() - began)
        self._price = _SECONDS_TO_GO_ON
        if self._kept == _MAX_KEPT:
            self._paths.clear()
        self._kept = self._kept % _MAX_KEPT + 1
        self._paths[path.start].append(hot)
        return hot


_LIBRARIES: WeakKeyDictionary[Program, Library] = WeakKeyDictionary()


def library_of(program: Program) -> Library:
    return _LIBRARIES.setdefault(program, Library())
