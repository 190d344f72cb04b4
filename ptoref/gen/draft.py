"""A program that is still growing. It runs each proposal on a machine, and forgets those that are not kept."""

from collections.abc import Iterator
from typing import NamedTuple

from ptoref.gen.options import Options
from ptoref.gen.program import FILLER, Part
from ptoref.gen.space import Space
from ptoref.gen.trials import Checkpoint, Rejected, TrialMachine
from ptoref.machine.descriptors import TileDescriptor
from ptoref.machine.machine import Machine

HANDS, AGES = 4, 16
_MOST_MISFITS = 8
_STEPS_PER_BYTE = 8  # more than code without a loop takes


class TileId(NamedTuple):
    """Identifies a tile in a way that does not change as the tile ages."""

    hand: int | None  # None for a shared tile
    number: int  # how many tiles its hand was given before it, or the number of a shared tile


class Draft:
    def __init__(self, options: Options, machine: Machine, addresses: range, base_register: int) -> None:
        """The code starts at the first of these addresses, and it and its data lie among them."""
        self._options = options
        machine.memory.write(addresses.start, FILLER * len(addresses))
        machine.pc = addresses.start
        self.machine = TrialMachine(machine)
        self.asl = machine.state  # for its constants and pure functions only, since its variables may be out of date
        self.base_register = base_register  # It points at the program throughout, and nothing else writes it.
        self.space = Space(addresses)
        self.parts: list[Part] = []
        self.data: list[range] = []  # the memory that the program may write
        self.data_cursor = addresses.stop
        self.misfits = 0  # proposals for which there was no room
        self.written = self.machine.written  # how many tiles each hand has been given
        self.oldest_intact = [0] * HANDS  # A rejected proposal may have overwritten the cells of older tiles.
        self.keep()

    @property
    def is_full(self) -> bool:
        return self.misfits > _MOST_MISFITS

    def keep(self) -> None:
        """Makes all that has been added so far permanent."""
        self._kept = len(self.parts), len(self.data), list(self.space.free)
        self._before_trial: tuple[bytes, Checkpoint] | None = None

    def undo(self) -> None:
        """Goes back to the last `keep`. The contents of shared tiles and managed queues do not go back.

        They can mislead a later trial, which is why each finished program runs again on a new machine.
        """
        parts, data, free = self._kept
        del self.parts[parts:], self.data[data:]
        self.space.free = list(free)
        if self._before_trial:
            memory, checkpoint = self._before_trial
            reached = self.machine.written
            self.machine.memory.write(self.space.whole.start, memory)
            self.machine.restore(checkpoint)
            self.written = self.machine.written
            self.oldest_intact = [max(old, new - AGES) for old, new in zip(self.oldest_intact, reached, strict=True)]

    def allocate(self, wanted: int, length: int, alignment: int) -> int:
        address = self.space.nearest(wanted, length, alignment)
        if address is None:
            self.misfits += 1
            raise Rejected(f"it does not fit in {len(self.space.whole)} bytes")
        self.space.take(address, length)
        return address

    def memory(self) -> bytes:
        return self.machine.memory.peek(self.space.whole.start, len(self.space.whole))

    def add(self, parts: list[Part]) -> None:
        self._before_trial = self._before_trial or (self.memory(), self.machine.checkpoint())
        self.parts += parts
        for part in parts:
            self.machine.memory.write(part.address, part.bytes)

    def run(self, parts: list[Part], end: int, more_steps: int) -> None:
        """Adds these parts to the program, which must then run on to `end`."""
        self.add(parts)
        code = [part for part in parts if part.is_code]
        try:
            self.machine.run_to(end, _STEPS_PER_BYTE * sum(len(part.bytes) for part in code) + more_steps)
        finally:  # Code that is meant to fault must keep to these rules too.
            self.written = self.machine.written
            if any(self.machine.memory.peek(part.address, len(part.bytes)) != part.bytes for part in code):
                raise Rejected("it overwrites itself")
            if not self._options.recycle_tiles:
                self._require_room_for_all_tiles()

    def require_no_damage(self) -> None:
        """Corrupted code may store anywhere, and the program is to go on after it."""
        now, expected, base = self.memory(), bytearray(FILLER * len(self.space.whole)), self.space.whole.start
        for address, content, *_ in self.parts:
            expected[address - base : address - base + len(content)] = content
        for run in self.data:
            expected[run.start - base : run.stop - base] = now[run.start - base : run.stop - base]
        if now != expected or self.register(self.base_register) != self._options.origin:
            raise Rejected("it damages the rest of the program")

    def register(self, number: int) -> int:
        with self.machine.whole_machine() as machine:
            return machine.gpr[number]

    def descriptor(self, name: TileId) -> TileDescriptor | None:
        """None if no instruction can name the tile any more. Some targets free a tile that has been read."""
        if name.hand is None:
            descriptor = self.machine.shared_tile(name.number)
        elif 0 < self.written[name.hand] - name.number <= AGES:
            descriptor = self.machine.local_tile(name.hand, name.number)
        else:
            return None
        return descriptor if descriptor.allocated else None

    def local_tiles(self) -> Iterator[TileId]:
        """Those that are young enough to be named, newest first."""
        for hand, written in enumerate(self.written):
            yield from (TileId(hand, number) for number in reversed(range(written)[-AGES:]))

    def _require_room_for_all_tiles(self) -> None:
        with self.machine.whole_machine() as machine:
            tiles = [tile for tile in (*machine.state.pe.slots, *machine.state.core.shared_tiles) if tile.allocated]
            footprint = sum(map(machine.state.call.footprint, tiles))
        if max(self.written) > AGES or footprint > self.asl.constants.core_capacity:
            self.misfits += 1
            raise Rejected("there is no room for its tiles")
