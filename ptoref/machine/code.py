"""Fetches and decodes instructions, once each, into calls of the translated ASL."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, NoReturn

from ptoref.errors import NotModelledError
from ptoref.isa import LONGEST, Decoded, Form, Illegal, Isa
from ptoref.machine.bindings import Binding, step_function
from ptoref.machine.memory import Memory
from ptoref.machine.state import State

_MOST_KEPT = 1 << 17  # instructions, each of which takes about 500 bytes

Action = Callable[[], int]
"""Runs one instruction, and returns the new pc."""


class Fetched(NamedTuple):
    bytes: bytes
    name: str  # what a fault calls it
    action: Action


class Guest(NamedTuple):
    """What fetching needs of a machine."""

    isa: Isa
    bindings: Mapping[str, Binding]
    memory: Memory
    window: Callable[[int], range]  # the addresses around a pc that are alike in not ending the program
    spill: Callable[[], object]  # has the observer take over the effects of the running instruction

    def commits_block(self, form: Form) -> bool:
        return form.name in self.bindings and self.bindings[form.name].commits_block

    def watch_instruction(self, pc: int) -> None:
        """Watches the instruction's bytes, and the halfword after a short one, which could fuse with it."""
        self.memory.watch(pc, self.isa.decoder.reach[self.memory.load(pc, 1)])


class CodeCache:
    def __init__(self, guest: Guest, state: State) -> None:
        self._guest, self._state = guest, state
        self._isa, self._bindings, self._memory = guest.isa, guest.bindings, guest.memory
        self.fetched: dict[int, Fetched] = {}
        self.actions: dict[int, Action] = {}  # a run looks here first

    def decode(self, pc: int, limit: int) -> tuple[bytes, Decoded | Illegal]:
        """The instruction at `pc`, as far as the bytes below `limit` make one."""
        data = self._memory.read(pc, min(LONGEST, limit - pc)) if pc < limit else b""
        decoded = self._isa.decode(data)
        return data[: decoded.length], decoded

    def fetch(self, pc: int, data: bytes, decoded: Decoded | Illegal) -> Fetched:
        if pc % 2 or len(data) < decoded.length:
            return Fetched(data, "the fetch", partial(self._state.call.refuse_fetch, decoded.length))
        if decoded.form and decoded.form.name not in self._bindings:
            name = decoded.form.mnemonic
            raise NotModelledError(f"{name} at {pc:#x}: ptoref does not model {name} of {self._isa.target.name}")
        if isinstance(decoded, Illegal):
            name = decoded.form.mnemonic if decoded.form else "the word"
            return Fetched(data, name, partial(self._refuse, decoded, decoded.reason.removeprefix(f"{name}: ")))
        name = step_function(decoded.form)
        action = partial(self._state.function(name), *decoded.values)
        return Fetched(data, decoded.form.mnemonic, action)

    def keep(self, pc: int, fetched: Fetched) -> None:
        if len(self.fetched) >= _MOST_KEPT:
            self.clear()
        self.fetched[pc] = fetched
        self.actions[pc] = fetched.action
        if fetched.bytes:
            self._guest.watch_instruction(pc)

    def name_at(self, pc: int) -> str:
        """What a fault calls the instruction at `pc`. One that has just overwritten itself is no longer here."""
        return self.fetched[pc].name if pc in self.fetched else "the instruction"

    def forget(self, address: int, length: int) -> None:
        """Drops each instruction that may lie in these bytes."""
        starts = range(address - LONGEST + 1, address + length)
        candidates = starts if length < len(self.fetched) else self.fetched
        stale = [pc for pc in candidates if pc in starts and pc in self.fetched]
        for pc in stale:
            del self.fetched[pc]
            self.actions.pop(pc, None)

    def clear(self) -> None:
        self.fetched.clear()
        self.actions.clear()

    def _refuse(self, illegal: Illegal, rule: str) -> NoReturn:
        self._state.call.begin_step(illegal.length)
        if illegal.form:
            self._state.function(self._bindings[illegal.form.name].admission)()
        self._state.call.illegal_instruction(rule)
        raise AssertionError("IllegalInstruction returned")
