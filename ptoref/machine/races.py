"""Finds PEs that touch the same bytes with no ordering between them. docs/pes.md says what counts as ordering."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import Enum
from typing import NamedTuple

from ptoref.errors import InputError
from ptoref.isa import Decoded
from ptoref.machine import platform
from ptoref.machine.environment import Environment
from ptoref.machine.machine import Machine
from ptoref.machine.memory import PAGE_BITS, PAGE_SIZE, pieces
from ptoref.machine.pe_numbers import PES, members
from ptoref.machine.records import RunResult, Step
from ptoref.machine.stepwise import run_stepwise

_ATOMIC_FAMILY = "AMO"


class _Use(Enum):
    LOAD = "a load"  # scalar or atomic
    TILE_LOAD = "a tile load"
    STORE = "a store"
    TILE_STORE = "a tile store"
    FLAG = "a store after a fence"
    ATOMIC = "an atomic update"


# For each kind of use, the kinds that race with it.
_RIVALS = {
    _Use.LOAD: {_Use.STORE, _Use.TILE_STORE},
    _Use.TILE_LOAD: {_Use.STORE, _Use.TILE_STORE, _Use.FLAG, _Use.ATOMIC},
    _Use.STORE: set(_Use),
    _Use.TILE_STORE: set(_Use),
    _Use.FLAG: {_Use.STORE, _Use.TILE_STORE, _Use.TILE_LOAD, _Use.FLAG},
    _Use.ATOMIC: {_Use.STORE, _Use.TILE_STORE, _Use.TILE_LOAD},
}


class Touch(NamedTuple):
    pe: int
    pc: int
    use: str  # such as "a tile store"


class Race(NamedTuple):
    address: int  # the first byte that was seen to be in dispute
    earlier: Touch
    later: Touch

    def facts(self) -> dict[str, object]:
        return {"address": self.address, "earlier": self.earlier._asdict(), "later": self.later._asdict()}


class RaceFinder(Environment):
    """Follows every step of a machine, and keeps one race for each pair of instructions.

    It uses vector clocks. The steps in which a PE touches memory are numbered from 1. For each PE, the clock of PE p
    holds the number of that PE's last step that is ordered before the next step of p.
    """

    def __init__(self, machine: Machine) -> None:
        if machine.pes != 4:
            raise InputError("only PEs with streams of their own can race; that needs --pes 4, or pes=4")
        self._machine = machine
        self._races: dict[frozenset[int], Race] = {}
        self._clocks = [[0 for _ in PES] for _ in PES]
        self._pcs = [array("Q", [0]) for _ in PES]  # for each PE, the pc of each numbered step
        # For each page, PE and kind of use: the number of the last step that has so used each byte.
        self._latest: defaultdict[int, dict[tuple[int, _Use], array[int]]] = defaultdict(dict)
        self._released: dict[int, tuple[int, ...]] = {}  # by byte: the clock of the last scalar or atomic store
        self._tile_loads: list[tuple[int, int]] = []
        self._fenced: set[int] = set()  # the PEs that have not stored since their last fence
        self._leaving = 0  # the members of the latest meeting that have yet to commit its block
        machine.observer.environment, machine.state.core.sampling = self, True

    @property
    def races(self) -> list[Race]:
        return list(self._races.values())

    def run(self, max_steps: int | None = None, on_step: Callable[[Step], object] = id) -> RunResult:
        """As `Machine.run`."""

        def note(step: Step) -> None:
            self._note(step)
            on_step(step)

        return run_stepwise(self._machine, note, max_steps)

    def describe(self, race: Race) -> str:
        place = self._machine.place
        earlier, later = (f"{each.use} by PE {each.pe} at {place(each.pc)}" for each in race[1:])
        return f"race on {place(race.address)}: {earlier}, and {later}"

    def before_tile_read(self, address: int, length: int, offset: int) -> None:
        self._tile_loads.append((address, length))

    def _note(self, step: Step) -> None:
        if step.meeting:
            self._meet(step)
        if step.is_fence:
            self._fenced.add(step.pe)
        touches = list(self._touches(step))
        self._tile_loads.clear()
        if touches:
            self._clocks[step.pe][step.pe] += 1
            self._pcs[step.pe].append(step.pc)
        for use, address, length in touches:
            if not (self._machine.state.core.device_bytes and address in platform.DEVICES):
                self._check(step.pe, use, address, length)
                self._synchronise(step.pe, use, range(address, address + length))

    def _meet(self, step: Step) -> None:
        """The clocks are joined when the first member commits, since no other has yet moved on from the meeting."""
        if not self._leaving >> step.pe & 1:
            self._leaving, pes = self._leaving | step.meeting, members(step.meeting)
            joined = [max(self._clocks[member][pe] for member in pes) for pe in PES]
            for member in pes:
                self._clocks[member] = list(joined)
        self._leaving &= ~(1 << step.pe)

    def _touches(self, step: Step) -> Iterator[tuple[_Use, int, int]]:
        swaps = [lane for lane in step.lanes if lane.expected is not None]
        if not step.fault:
            yield from ((_Use.TILE_LOAD, *each) for each in self._tile_loads)
        yield from ((_Use.LOAD, lane.address, lane.size) for lane in swaps)
        yield from ((_Use.ATOMIC if swaps else _Use.TILE_STORE, at, len(data)) for at, data in step.stores)
        for address, size, _, is_store in step.accesses:
            yield self._kind_of_store(step) if is_store else _Use.LOAD, address, size

    def _kind_of_store(self, step: Step) -> _Use:
        decoded, is_fenced = step.isa.decode(step.bytes), step.pe in self._fenced
        self._fenced.discard(step.pe)
        is_single = len({each.address for each in step.accesses}) == 1
        if is_single and isinstance(decoded, Decoded) and decoded.form.family == _ATOMIC_FAMILY:
            return _Use.ATOMIC
        return _Use.FLAG if is_single and is_fenced else _Use.STORE

    def _check(self, pe: int, use: _Use, address: int, length: int) -> None:
        clock = self._clocks[pe]
        for page, start, end in pieces(address, length):
            latest = self._latest[page]
            for (other, rival), numbers in latest.items():
                if other != pe and rival in _RIVALS[use] and max(numbers[start:end]) > clock[other]:
                    for offset in (offset for offset in range(start, end) if numbers[offset] > clock[other]):
                        earlier = Touch(other, self._pcs[other][numbers[offset]], rival.value)
                        race = Race((page << PAGE_BITS) + offset, earlier, Touch(pe, self._pcs[pe][-1], use.value))
                        self._races.setdefault(frozenset((earlier.pc, race.later.pc)), race)
            if (pe, use) not in latest:
                latest[pe, use] = array("I", [0]) * PAGE_SIZE
            latest[pe, use][start:end] = array("I", [clock[pe]]) * (end - start)

    def _synchronise(self, pe: int, use: _Use, addresses: range) -> None:
        """Stores are seen in order, so a load that sees a store comes after all that the storing PE did before it."""
        clock = self._clocks[pe]
        if use is _Use.LOAD:
            for released in {self._released[at] for at in addresses if at in self._released}:
                clock[:] = map(max, clock, released)
        elif use in (_Use.STORE, _Use.FLAG, _Use.ATOMIC):
            self._released.update(dict.fromkeys(addresses, tuple(clock)))
