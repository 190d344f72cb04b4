"""Follows the RTL where the ISA leaves the outcome open. The ASL still does the work; this only tells it which way."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ptoref.errors import InputError
from ptoref.machine import platform
from ptoref.machine.environment import Environment
from ptoref.machine.interrupts import NUMBERS
from ptoref.machine.machine import Machine
from ptoref.machine.memory import PAGE_SIZE
from ptoref.machine.records import Lane, Step
from ptoref.trace import lanes
from ptoref.trace.commit import KEPT, AgentWrite, Commit, SeenTile
from ptoref.trace.comparison.swaps import SwapMatches, order_that_finds, possible_ends
from ptoref.trace.report import Differs

_TIMER, _DEVICE, _RACE = "timer reads", "device reads", "outcomes of lanes that share an address"
_INTERRUPTS, _AGENT = "interrupts", "bytes written by other agents"
_DEVICE_REGISTERS = (range(platform.UART, platform.UART + 8), range(platform.FINISHER, platform.FINISHER + 4))


@dataclass(eq=False)
class UnresolvedRace:
    """An element of memory that lanes raced for, and what it may hold, given all that the trace has shown so far."""

    address: int
    candidates: list[bytes]


class Choices(Environment):
    def __init__(self, machine: Machine, volatile: Iterable[range]) -> None:
        self._machine = machine
        self.evidence: Callable[[], Commit | None] = lambda: None  # the commit of the instruction that is running
        self.is_busy = False  # `after` must be called for the next step, even if it runs no tile operation
        self._time = 0  # the least that the time can be
        self._wrong_time: Differs | None = None
        self._volatile = [*volatile, *_devices_of(machine)]
        starts, stops = [each.start for each in self._volatile], [each.stop for each in self._volatile]
        self.volatile_hull = range(min(starts, default=0), max(stops, default=0))
        self._races: dict[int, UnresolvedRace] = {}  # by the address of each byte
        self._swap_ends: dict[int, set[int]] = {}
        self.followed: Counter[str] = Counter()
        self.guessed: Counter[str] = Counter()
        self.raises = 0  # of interrupts
        machine.observer.environment = self
        self._listen()

    @property
    def is_open(self) -> bool:
        """Whether some race has yet to show its outcome, or a wrong time has yet to be reported."""
        return bool(self._races or self._wrong_time)

    def timer(self, value: int) -> int:
        seen = self._result_of_timer()
        if seen is None:
            return max(self._time, value)
        if seen < self._time:
            self._wrong_time = Differs("wb_data", f"at least {self._time}", seen, "time does not run backwards")
            self.is_busy = True
        self._time = max(self._time, seen)
        return self._time

    def deadline(self, deadline: int, has_passed: bool, timer: int, others: int) -> bool:
        seen = self._result_of_timer()
        # IPENDING has the timer's bit, or TOPEI its number.
        if seen == others | 1 << timer or (seen == timer and not others % (1 << timer)):
            self._time = max(self._time, deadline)
        return self._time >= deadline or (seen is None and has_passed)

    def load(self, address: int, size: int, value: int) -> int:
        volatile = 0  # a mask of the bytes that are a device's
        for device in self._volatile:
            if address < device.stop and device.start < address + size:
                volatile |= sum(0xFF << 8 * n for n in range(size) if address + n in device)
        if not volatile and not (self._races and self._raced_in(address, size)):
            return value
        seen = self._loaded(address, size)
        if seen is None:
            self.guessed[_DEVICE if volatile else _RACE] += 1
            return value
        if volatile:
            self.followed[_DEVICE] += 1
            return seen & volatile | value & ~volatile
        self.settle(address, seen.to_bytes(size, "little"))
        return int.from_bytes(self._machine.memory.peek(address, size), "little")

    def before_tile_read(self, address: int, length: int, offset: int) -> None:
        if self._raced_in(address, length):
            if tile := self._tile():
                self.settle(address, tile.data[offset : offset + length])
            else:
                self.guessed[_RACE] += 1

    def swap_order(self, swaps: Sequence[Lane]) -> list[int]:
        tile, size = self._tile(), swaps[0].size
        data = tile.data if tile else b""
        found = [int.from_bytes(data[n * size : (n + 1) * size], "little") for n in range(len(swaps))]
        order: list[Lane] = []
        for group in lanes.by_address(swaps):
            order += self._ordered(group, found) if tile else self._unordered(group)
        return [lane.number for lane in order]

    def after(self, step: Step) -> None:
        """Ends the races at the bytes that the step stored to, and begins one wherever its lanes collided."""
        if self._wrong_time:
            raise self._wrong_time
        stored = [(each.address, each.size) for each in step.accesses if each.is_store]
        for address, length in [*stored, *((span.address, len(span.data)) for span in step.stores)]:
            self._end_races(address, length)
        for group in lanes.races(step):
            address, size = group[0].address, group[0].size
            is_scatter = group[0].expected is None
            ends = {lane.value for lane in group} if is_scatter else self._swap_ends.get(address, ())
            if len(ends) > 1:
                race = UnresolvedRace(address, [value.to_bytes(size, "little") for value in sorted(ends)])
                self._races |= dict.fromkeys(range(address, address + size), race)
        self._swap_ends.clear()
        self._listen()

    def depends_on_tile(self, operation: str) -> bool:
        """Whether the reference would have to guess, if it ran this operation without seeing the RTL's tile."""
        described = self._machine.isa.tile_operations.get(operation)
        roles = set(described.operands.values() if described else ())
        is_swap, is_load = "expected" in roles, {"base-address", "destination"} <= roles
        return is_swap or (is_load and bool(self._races))

    def follow_interrupts(self, commit: Commit) -> None:
        """Raises and takes the interrupts that came just before this commit. The machine is between instructions."""
        interrupts = self._machine.interrupts
        for number in NUMBERS:
            if commit.raised >> number & 1:
                interrupts.pend(number)
                self.raises += 1
        if not commit.interrupt:
            return
        number, cause = commit.interrupt
        try:
            if reason := interrupts.refusal(number):
                raise InputError(reason)
            if number == interrupts.timer_number:
                self._time = max(self._time, interrupts.deadline)
            interrupts.take(number, cause)
        except InputError as reason:
            detail = f"the trace takes interrupt {number} after this instruction, but {reason}"
            raise Differs("interrupt", "none", number, detail) from None
        self.followed[_INTERRUPTS] += 1

    def ignored_interrupts(self) -> list[int]:
        """The interrupts that the trace has raised on the PE in focus and never taken, though they are enabled."""
        interrupts = self._machine.interrupts
        return [number for number in interrupts.untaken if not interrupts.refusal(number)] if self.raises else []

    def follow_agent(self, write: AgentWrite) -> None:
        for address, data in write.stores:
            self._machine.write_as_agent(address, data)
            self._end_races(address, len(data))
            self.followed[_AGENT] += len(data)

    def race_at(self, lane: Lane) -> UnresolvedRace:
        """The race that the latest step has left at this lane's address. It may have only one possible outcome."""
        race = self._races.get(lane.address)
        if race and (race.address, len(race.candidates[0])) == (lane.address, lane.size):
            return race
        return UnresolvedRace(lane.address, [self._machine.memory.peek(lane.address, lane.size)])

    def settle(self, address: int, seen: bytes) -> None:
        """The RTL has shown these bytes. Memory takes a legal outcome; an illegal one is left for the comparison."""
        shown: dict[UnresolvedRace, dict[int, int]] = {}
        for byte in self._raced_in(address, len(seen)):
            shown.setdefault(self._races[byte], {})[byte] = seen[byte - address]
        for race, values in shown.items():
            self.narrow(race, values)

    def narrow(self, race: UnresolvedRace, seen: Mapping[int, int]) -> None:
        """As `settle`, for bytes by their address. Later stores may have ended the race since."""
        kept = [c for c in race.candidates if all(c[at - race.address] == value for at, value in seen.items())]
        if not kept:
            return
        self.followed[_RACE] += len(kept) < len(race.candidates)
        race.candidates = kept
        for at, value in enumerate(kept[0], race.address):
            if self._races.get(at) is race:
                self._machine.memory.store(at, 1, value)
                if len(kept) == 1:
                    del self._races[at]

    def _end_races(self, address: int, length: int) -> None:
        for byte in self._raced_in(address, length):
            del self._races[byte]

    def _listen(self) -> None:
        self._machine.state.core.sampling = bool(self._volatile or self._races)
        self.is_busy = bool(self._races)

    def _result_of_timer(self) -> int | None:
        commit = self.evidence()
        writes = [write for write in commit.all_writes if write.selector in KEPT] if commit else []
        (self.followed if writes else self.guessed)[_TIMER] += 1
        return writes[0].value if writes else None

    def _raced_in(self, address: int, length: int) -> list[int]:
        span = range(address, address + length)
        if length > len(self._races):
            return [byte for byte in self._races if byte in span]
        return [byte for byte in span if byte in self._races]

    def _tile(self) -> SeenTile | None:
        commit = self.evidence()
        return commit.first_tile if commit else None

    def _loaded(self, address: int, size: int) -> int | None:
        if not (commit := self.evidence()):
            return None
        there = [access for access in commit.all_accesses if access.address == address]
        values = [access.loaded for access in there if access.loaded is not None]
        # The one row of an atomic shows its store, and a thin port no access, but the result is what was loaded.
        if there or not commit.all_accesses:
            values += (write.value for write in commit.all_writes)
        return values[0] % (1 << 8 * size) if values else None

    def _starts(self, lane: Lane) -> list[int]:
        """The values that the lane's address may hold. The first is the one that it holds in the reference."""
        held, race = self._machine.memory.peek(lane.address, lane.size), self._races.get(lane.address)
        whole = race and all(self._races.get(lane.address + n) is race for n in range(lane.size))
        offset = lane.address - race.address if race else 0
        others = [each[offset : offset + lane.size] for each in race.candidates] if race and whole else []
        return [int.from_bytes(each, "little") for each in dict.fromkeys([held, *others])]

    @property
    def _swap_matches(self) -> SwapMatches:
        return self._machine.state.call.swap_matches

    def _ordered(self, group: list[Lane], found: Sequence[int]) -> list[Lane]:
        """The lanes of one address, in the order that gives the RTL's tile. If none does, the tile will differ."""
        first, seen = group[0], {found[lane.number] for lane in group}
        if len(group) == 1:
            self.settle(first.address, found[first.number].to_bytes(first.size, "little"))
            return group
        for start in self._starts(first):
            if start in seen and (order := order_that_finds(group, found, start, self._swap_matches)):
                self.settle(first.address, start.to_bytes(first.size, "little"))
                self.followed[_RACE] += 1
                return order
        return group

    def _unordered(self, group: list[Lane]) -> list[Lane]:
        """The trace has no tile, so the lanes keep their order, and what they may leave in memory stays open."""
        starts = self._starts(group[0])
        self.guessed[_RACE] += len(group) > 1 or len(starts) > 1
        if len(group) > 1:
            ends = (possible_ends(group, start, self._swap_matches) for start in starts)
            self._swap_ends[group[0].address] = set().union(*ends)
        return group


def _devices_of(machine: Machine) -> list[range]:
    """The registers of the devices, but for any in a page that holds the program or its data."""
    if not machine.state.core.device_bytes:
        return []
    loaded = [range(each.address, each.end) for each in machine.image.segments] if machine.image else []
    loaded += (range(address, address + PAGE_SIZE) for address, _ in machine.memory.pages())
    return [each for each in _DEVICE_REGISTERS if not any(s.start < each.stop and each.start < s.stop for s in loaded)]
