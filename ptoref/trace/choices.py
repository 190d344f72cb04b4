"""Follows the RTL where the ISA leaves the outcome open. The ASL still does the work; this only tells it which way."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ptoref.machine import platform
from ptoref.machine.environment import Environment
from ptoref.machine.machine import Machine
from ptoref.machine.records import Lane, Step
from ptoref.trace import lanes
from ptoref.trace.rows import Row, SeenTile

_TIMER, _DEVICE, _RACE = "timer reads", "device reads", "outcomes of lanes that share an address"
_DEVICE_REGISTERS = (range(platform.UART, platform.UART + 0x100), range(platform.FINISHER, platform.FINISHER + 4))


@dataclass(eq=False)
class _Doubt:
    """An element of memory that lanes raced for, and what it may hold, given all that the trace has shown so far."""

    address: int
    candidates: list[bytes]


class Choices(Environment):
    def __init__(self, machine: Machine, evidence: Callable[[], Row], volatile: Iterable[range]) -> None:
        """`evidence` gives the record of the instruction that is running."""
        self._machine = machine
        self._evidence = evidence
        self._volatile = [*volatile, *_devices_of(machine)]
        self.doubts: dict[int, _Doubt] = {}  # by the address of each byte that is in doubt
        self._swap_ends: dict[int, set[int]] = {}
        self.followed: Counter[str] = Counter()
        self.guessed: Counter[str] = Counter()
        machine.observer.environment = self
        self._listen()

    def timer(self, value: int) -> int:
        writes = self._evidence().all_writes
        (self.followed if writes else self.guessed)[_TIMER] += 1
        return writes[0].value if writes else value

    def load(self, address: int, size: int, value: int) -> int:
        is_device = any(address in each for each in self._volatile)
        if not is_device and not self._doubts_in(address, size):
            return value
        seen = self._loaded(address, size)
        if seen is None:
            self.guessed[_DEVICE if is_device else _RACE] += 1
            return value
        if is_device:
            self.followed[_DEVICE] += 1
            return seen
        self.settle(address, seen.to_bytes(size, "little"))
        return int.from_bytes(self._machine.memory.peek(address, size), "little")

    def before_tile_read(self, address: int, length: int, offset: int) -> None:
        if self._doubts_in(address, length):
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
        """Stores end doubts, and races begin them."""
        stored = [(each.address, each.size) for each in step.accesses if each.is_store]
        for address, length in [*stored, *((span.address, len(span.data)) for span in step.stores)]:
            for byte in self._doubts_in(address, length):
                del self.doubts[byte]
        for group in lanes.races(step):
            address, size = group[0].address, group[0].size
            ends = lanes.possible_ends(group, 0) if group[0].expected is None else self._swap_ends.get(address, ())
            if len(ends) > 1:
                doubt = _Doubt(address, [value.to_bytes(size, "little") for value in sorted(ends)])
                self.doubts |= dict.fromkeys(range(address, address + size), doubt)
        self._swap_ends.clear()
        self._listen()

    def settle(self, address: int, seen: bytes) -> None:
        """The RTL has shown these bytes. Where that is a legal outcome, memory takes it; elsewhere it will differ."""
        shown: dict[_Doubt, list[int]] = {}
        for byte in self._doubts_in(address, len(seen)):
            shown.setdefault(self.doubts[byte], []).append(byte)
        for doubt, places in shown.items():
            kept = [c for c in doubt.candidates if all(c[at - doubt.address] == seen[at - address] for at in places)]
            if not kept:
                continue
            self.followed[_RACE] += len(kept) < len(doubt.candidates)
            doubt.candidates = kept
            for at, value in enumerate(kept[0], doubt.address):
                if self.doubts.get(at) is doubt:
                    self._machine.memory.store(at, 1, value)
                    if len(kept) == 1:
                        del self.doubts[at]

    def _listen(self) -> None:
        self._machine.state["Sampling"] = bool(self._volatile or self.doubts)

    def _doubts_in(self, address: int, length: int) -> list[int]:
        span = range(address, address + length)
        if length > len(self.doubts):
            return [byte for byte in self.doubts if byte in span]
        return [byte for byte in span if byte in self.doubts]

    def _tile(self) -> SeenTile | None:
        return next(iter(self._evidence().tiles or ()), None)

    def _loaded(self, address: int, size: int) -> int | None:
        row = self._evidence()
        there = [access for access in row.all_accesses if access.address == address]
        values = [access.loaded for access in there if access.loaded is not None]
        if there:  # The one row of an atomic shows its store, but its result is what it loaded.
            values += (write.value for write in row.all_writes)
        return values[0] % (1 << 8 * size) if values else None

    def _starts(self, lane: Lane) -> list[int]:
        """What the lane's address may hold, with what it does hold first."""
        held, doubt = self._machine.memory.peek(lane.address, lane.size), self.doubts.get(lane.address)
        whole = doubt and all(self.doubts.get(lane.address + n) is doubt for n in range(lane.size))
        offset = lane.address - doubt.address if doubt else 0
        others = [each[offset : offset + lane.size] for each in doubt.candidates] if doubt and whole else []
        return [int.from_bytes(each, "little") for each in dict.fromkeys([held, *others])]

    def _ordered(self, group: list[Lane], found: Sequence[int]) -> list[Lane]:
        first, seen = group[0], {found[lane.number] for lane in group}
        if len(group) == 1:
            self.settle(first.address, found[first.number].to_bytes(first.size, "little"))
            return group
        for start in self._starts(first):
            if start in seen and (order := lanes.order_that_finds(group, found, start)):
                self.settle(first.address, start.to_bytes(first.size, "little"))
                self.followed[_RACE] += 1
                return order
        return group

    def _unordered(self, group: list[Lane]) -> list[Lane]:
        starts = self._starts(group[0])
        self.guessed[_RACE] += len(group) > 1 or len(starts) > 1
        if len(group) > 1:
            self._swap_ends[group[0].address] = set().union(*(lanes.possible_ends(group, start) for start in starts))
        return group


def _devices_of(machine: Machine) -> list[range]:
    """A program's own bytes are memory, wherever they lie."""
    segments = machine.image.segments if machine.image else ()
    attached = _DEVICE_REGISTERS if machine.state["DeviceBytes"] else ()
    return [each for each in attached if not any(s.address < each.stop and each.start < s.end for s in segments)]
