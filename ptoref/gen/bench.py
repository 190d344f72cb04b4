"""The machine on which a program grows. It runs each proposal, and forgets those that are not kept."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ptoref.errors import NotModelledError
from ptoref.gen.options import Options
from ptoref.gen.program import Part
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault

HANDS, AGES = 4, 16
_MISFITS = 8
_STEPS_PER_BYTE = 8  # more than any loop of ours takes


class Unfit(Exception):
    """A proposal cannot be used."""


class Faulted(Unfit):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class Bench:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.machine = options.machine(options.room)
        self.state = self.machine.state
        # Buffers are too large to save. What a dropped proposal leaves there can mislead a later verdict, which is why
        # each finished program runs again on a new machine.
        names = (name for unit in self.state.program.units for name in unit.variables)
        self._variables = [name for name in names if not isinstance(self.state[name], memoryview)]
        self.parts: list[Part] = []
        self.end = 0
        self.room = options.room
        self.misfits = 0  # proposals for which there was no room
        self.keep()

    @cached_property
    def probe(self) -> Machine:
        """Another machine, on which to see what an instruction does."""
        return self._options.machine(None)

    @property
    def is_full(self) -> bool:
        return bool(self.parts) and self.misfits > _MISFITS

    def keep(self) -> None:
        self._kept = len(self.parts), self.machine.memory.read(0, self.end)
        self._saved = {name: self.state.snapshot(name) for name in self._variables}

    def undo(self) -> None:
        count, memory = self._kept
        del self.parts[count:]
        self.end = len(memory)
        self.machine.memory.write(0, memory)
        for name, value in self._saved.items():
            self.state[name] = value

    def require_room(self, length: int) -> None:
        if self.end + length > self.room:
            self.misfits += 1
            raise Unfit(f"it does not fit in {self._options.room} bytes")

    def run(self, parts: list[Part]) -> None:
        """Adds these to the program. The last is code, and it must run to its end and leave itself unchanged."""
        start, content, code = self.end, b"".join(part.bytes for part in parts), parts[-1]
        self.require_room(len(content))
        self.parts += parts
        self.machine.stop_pc = self.end = start + len(content)
        self.machine.memory.write(start, content)
        try:
            result = self.machine.run(_STEPS_PER_BYTE * len(code.bytes))
        except NotModelledError as error:
            raise Unfit(str(error)) from error
        if self.machine.memory.read(code.address, len(code.bytes)) != code.bytes:
            raise Unfit("it overwrites itself")
        if not self._options.recycle_tiles:
            self._require_room_for_all_tiles()
        if result.fault:
            raise Faulted(result.fault)
        if result.reason != "end":
            raise Unfit("it does not end")

    def named_tiles(self) -> Iterator[tuple[int, Any]]:
        """The name, as B.IOT encodes it, and the descriptor of each local tile."""
        named = self.state.function("NamedTile")
        for hand, written in enumerate(self.state["Written"]):
            for name in range(hand * AGES, hand * AGES + min(written, AGES)):
                if (descriptor := named(name)).allocated:  # Some targets free a tile that has been read.
                    yield name, descriptor

    def _require_room_for_all_tiles(self) -> None:
        tiles = [tile for _, tile in self.named_tiles()] + [t for t in self.state["SharedTiles"] if t.allocated]
        footprint = sum(map(self.state.function("Footprint"), tiles))
        if max(self.state["Written"]) > AGES or footprint > self.state["CoreCapacity"]:
            self.misfits += 1
            raise Unfit("there is no room for its tiles")
