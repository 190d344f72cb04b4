"""Runs instructions one by one, and hot paths as single functions."""

from collections import Counter
from collections.abc import Callable
from itertools import repeat
from time import perf_counter
from typing import NamedTuple

from ptoref.asl import AslException, Instance
from ptoref.asl.specialise.path import Leg, Path
from ptoref.machine.code import CodeCache, Fetched
from ptoref.machine.hot_paths import PINNED, VOLATILE, HotPath, library_of, pinned_state

MODES = ("auto", "always", "never")

_FIRST_LOOK = 128  # steps before the first look for a loop; each look that finds none doubles the wait
_LONGEST_WAIT = 1 << 14
_LONGEST_PATH = 256
_HOT_EXITS = 32  # times that paths leave for one place, before a path starts there


class _Installed(NamedTuple):
    run: Callable[[int], None]
    pcs: list[int]
    loops: bool


class Runner:
    """Steps are counted by the ASL's Cycle."""

    def __init__(self, state: Instance, code: CodeCache, fetch: Callable[[int], Fetched | None], mode: str) -> None:
        """`fetch` gives the instruction at an address, or None where the program ends."""
        self.faulting_pc = 0
        self._state, self._code, self._fetch, self._mode = state, code, fetch, mode
        self._library = library_of(state.program)
        self._paths: dict[int, _Installed] = {}
        self._exits: Counter[int] = Counter()
        self._wait = self._until_look = _FIRST_LOOK
        self._end = 0
        self._changes = 0
        code.on_change = self._drop_paths

    def advance(self, steps: int) -> None:
        """Stops early where the program ends. A fault comes out as the ASL's exception."""
        state = self._state
        self._end = state["Cycle"] + steps
        going = True
        while going and (left := self._left()) > 0:
            path = self._paths.get(state["PC"])
            if path and left >= len(path.pcs) and self._follow(path, left):
                self._note_exit(state["PC"])
            elif self._mode == "always" and not path:
                going = self._specialise() or self._interpret(min(1, self._left()))  # Recording takes steps too.
            elif self._until_look > 0 or self._mode == "never":
                began = perf_counter()
                going = self._interpret(min(left, self._until_look) if self._mode == "auto" else left)
                self._until_look -= left - self._left()
                self._library.credit += perf_counter() - began
            else:
                found = self._reach_loop() and self._specialise()
                self._wait = self._until_look = _FIRST_LOOK if found else min(2 * self._wait, _LONGEST_WAIT)

    def _left(self) -> int:
        cycle: int = self._state["Cycle"]
        return self._end - cycle

    def _interpret(self, steps: int) -> bool:
        """Stops early on coming to a path. Says whether the program goes on."""
        find, pc = self._code.actions.get, self._state["PC"]
        try:
            for taken in range(steps):
                action = find(pc)
                if action is None:
                    if taken and pc in self._paths:
                        break
                    if not (fetched := self._fetch(pc)):
                        return False
                    action = fetched.action
                pc = action()
        except AslException:
            self.faulting_pc = pc
            raise
        return True

    def _follow(self, path: _Installed, left: int) -> bool:
        """Says whether the path took any step."""
        self._state["CodeChanged"] = False
        try:
            path.run(left // len(path.pcs) if path.loops else 1)
        except AslException:
            self.faulting_pc = path.pcs[(left - self._left() - 1) % len(path.pcs)]
            raise
        return self._left() < left

    def _note_exit(self, pc: int) -> None:
        if pc not in self._paths:
            self._exits[pc] += 1
            if self._exits[pc] % _HOT_EXITS == 0:
                self._specialise()

    def _reach_loop(self) -> bool:
        """Steps until the pc goes back to an instruction that has run before."""
        for _ in repeat(None, min(_LONGEST_PATH, self._left())):
            before = self._state["PC"]
            if not self._interpret(1) or self._state["PC"] in self._paths:
                return False
            if self._state["PC"] <= before and self._state["PC"] in self._code.fetched:
                return True
        return False

    def _specialise(self) -> bool:
        """Gives the current instruction a path, which may take recording one. Says whether it did."""
        self._state["CodeChanged"] = False
        if any(map(self._install, self._library.starting(pinned_state(self._state)))):
            return True
        return (self._mode == "always" or self._library.can_afford) and self._record()

    def _record(self) -> bool:
        """Runs until an instruction comes round again, or another path starts."""
        state, changes = self._state, self._changes
        start, legs, seen = pinned_state(state), list[Leg](), dict[int, bytes]()
        try:
            while len(legs) < _LONGEST_PATH and self._left() > 0 and self._changes == changes:
                pc = state["PC"]
                fetched = None if pc in seen or pc in self._paths else self._fetch(pc)
                if not fetched or not fetched.call:
                    break
                seen[pc] = fetched.bytes
                legs.append(Leg(*fetched.call, after=None))
                self._interpret(1)
                legs[-1] = legs[-1]._replace(after=pinned_state(state))
        except AslException:
            # A path into a fault is never hot, but running one shows that faults are precise on paths too.
            if self._mode == "always" and self._changes == changes:
                self._library.add(state, Path(PINNED, VOLATILE, start, tuple(legs)), tuple(seen.items()))
            raise
        is_cut_short = self._left() == 0 and self._mode == "auto"
        if not legs or self._changes != changes or is_cut_short:
            return False
        return self._install(self._library.add(state, Path(PINNED, VOLATILE, start, tuple(legs)), tuple(seen.items())))

    def _install(self, hot: HotPath) -> bool:
        for pc, data in hot.instructions:
            fetched = self._code.fetched.get(pc) or (self._code.holds(pc, data) and self._fetch(pc))
            if not fetched or not fetched.call or fetched.bytes != data:
                return False
        pcs = [pc for pc, _ in hot.instructions]
        self._paths[pcs[0]] = _Installed(self._state.load_path(hot.code), pcs, hot.loops)
        del self._code.actions[pcs[0]]  # So that `_interpret` stops there without a test of its own.
        return True

    def _drop_paths(self) -> None:
        self._state["CodeChanged"] = True
        self._changes += 1
        self._code.actions.update({pc: self._code.fetched[pc].action for pc in self._paths if pc in self._code.fetched})
        self._paths.clear()
        self._exits.clear()
