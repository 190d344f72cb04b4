"""The machine on which a program grows. It runs each proposal, and forgets those that are not kept."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ptoref.errors import NotModelledError
from ptoref.gen.options import Options
from ptoref.gen.program import FILLER, Part
from ptoref.gen.space import Space
from ptoref.machine.records import Fault

HANDS, AGES = 4, 16
_MISFITS = 8
_STEPS_PER_BYTE = 8  # more than code without a loop takes


class Unfit(Exception):
    """A proposal cannot be used."""


class Faulted(Unfit):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class Name(NamedTuple):
    """A tile's name, which does not change as it ages."""

    hand: int | None  # None for a shared tile
    number: int  # how many its hand was given before it, or the number of a shared tile


class Bench:
    def __init__(self, options: Options, base_register: int) -> None:
        self._options = options
        self.machine = options.machine(options.addresses.stop)
        self.machine.memory.write(options.base, FILLER * options.room)
        self.machine.pc = options.base
        self.state = self.machine.state
        # Buffers are too large to save. What a dropped proposal leaves there can mislead a later verdict, which is why
        # each finished program runs again on a new machine.
        self._variables = [name for name in self.state.variables if not isinstance(self.state[name], memoryview)]
        self.base_register = base_register  # It points at the program throughout, and nothing else writes it.
        self.space = Space(options.addresses)
        self.parts: list[Part] = []
        self.data: list[range] = []  # the memory that the program may write
        self.data_cursor = options.addresses.stop
        self.misfits = 0  # proposals for which there was no room
        self.keep()

    @property
    def is_full(self) -> bool:
        return self.misfits > _MISFITS

    def keep(self) -> None:
        self._kept = len(self.parts), len(self.data), list(self.space.free)
        self._saved: tuple[bytes, dict[str, Any]] | None = None

    def undo(self) -> None:
        parts, data, free = self._kept
        del self.parts[parts:], self.data[data:]
        self.space.free = list(free)
        if self._saved:
            memory, variables = self._saved
            self.machine.memory.write(self._options.base, memory)
            for name, value in variables.items():
                self.state[name] = value

    def allocate(self, wanted: int, length: int, alignment: int) -> int:
        address = self.space.nearest(wanted, length, alignment)
        if address is None:
            self.misfits += 1
            raise Unfit(f"it does not fit in {self._options.room} bytes")
        self.space.take(address, length)
        return address

    def memory(self) -> bytes:
        return self.machine.memory.read(self._options.base, self._options.room)

    def add(self, parts: list[Part]) -> None:
        self._saved = self._saved or (self.memory(), {name: self.state.snapshot(name) for name in self._variables})
        self.parts += parts
        for part in parts:
            self.machine.memory.write(part.address, part.bytes)

    def run(self, parts: list[Part], end: int, more_steps: int = 0) -> None:
        """Adds these to the program, which must then run on to `end`."""
        self.add(parts)
        self.machine.stop_pc = end
        try:
            result = self.machine.run(_STEPS_PER_BYTE * sum(len(p.bytes) for p in parts if p.is_code) + more_steps)
        except NotModelledError as error:
            raise Unfit(str(error)) from error
        if any(
            part.is_code and self.machine.memory.peek(part.address, len(part.bytes)) != part.bytes for part in parts
        ):
            raise Unfit("it overwrites itself")
        if not self._options.recycle_tiles:
            self._require_room_for_all_tiles()
        if result.fault:
            raise Faulted(result.fault)
        if result.reason != "end":
            raise Unfit("it does not end")

    def require_no_damage(self) -> None:
        """Spoilt code may store anywhere, and the program is to go on after it."""
        now, expected, base = self.memory(), bytearray(FILLER * self._options.room), self._options.base
        for address, content, *_ in self.parts:
            expected[address - base : address - base + len(content)] = content
        for run in self.data:
            expected[run.start - base : run.stop - base] = now[run.start - base : run.stop - base]
        if now != expected or self.machine.gpr[self.base_register] != self._options.origin:
            raise Unfit("it damages the rest of the program")

    def descriptor(self, name: Name) -> Any | None:
        """None if the tile has no name any more. Some targets free a tile that has been read."""
        if name.hand is None:
            descriptor = self.state.core.shared_tiles[name.number]
        elif 0 <= (age := self.state.pe.written[name.hand] - 1 - name.number) < AGES:
            descriptor = self.state.call.named_tile(name.hand * AGES + age)
        else:
            return None
        return descriptor if descriptor.allocated else None

    def named_tiles(self) -> Iterator[tuple[Name, Any]]:
        """The name and the descriptor of each local tile."""
        named = self.state.call.named_tile
        for hand, written in enumerate(self.state.pe.written):
            for age in range(min(written, AGES)):
                if (descriptor := named(hand * AGES + age)).allocated:
                    yield Name(hand, written - 1 - age), descriptor

    def _require_room_for_all_tiles(self) -> None:
        tiles = [tile for _, tile in self.named_tiles()] + [t for t in self.state.core.shared_tiles if t.allocated]
        footprint = sum(map(self.state.call.footprint, tiles))
        if max(self.state.pe.written) > AGES or footprint > self.state.constants.core_capacity:
            self.misfits += 1
            raise Unfit("there is no room for its tiles")
