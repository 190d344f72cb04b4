"""One PE of a machine, as a user's script sees it."""

import operator
from typing import Protocol

from ptoref.errors import InputError
from ptoref.image.model import ADDRESS_SPACE
from ptoref.isa import Isa
from ptoref.machine.interrupts import Interrupts
from ptoref.machine.registers import PeRegisters
from ptoref.machine.state import State
from ptoref.machine.streams.four_streams import FourStreams
from ptoref.machine.streams.one_stream import OneStream
from ptoref.machine.tiles import Tile


class _Machine(Protocol):
    isa: Isa
    state: State
    pes: int
    streams: OneStream | FourStreams
    exit_status: int | None

    @property
    def stream_has_finished(self) -> bool: ...
    def tile(self, name: str) -> Tile: ...


def as_pc(value: int) -> int:
    if not 0 <= operator.index(value) < ADDRESS_SPACE:
        raise InputError(f"the pc cannot be {value:#x}: addresses have 64 bits")
    return operator.index(value)


class Pe:
    """Under one stream, only its registers can differ from those of the others."""

    def __init__(self, machine: _Machine, number: int) -> None:
        self.number, self._machine, self._streams = number, machine, machine.streams
        self.gpr = PeRegisters(machine.state, machine.isa.registers, number, machine.streams.visiting)

    @property
    def pc(self) -> int:
        with self._streams.visiting(self.number):
            return self._machine.state.pe.pc

    @pc.setter
    def pc(self, value: int) -> None:
        if self._machine.pes == 1:
            raise InputError("under one stream the PEs have one pc; set that of the machine, or use pes=4")
        with self._streams.visiting(self.number):
            self._streams.allow_new_pc(self.number)
            self._machine.state.pe.pc = as_pc(value)

    @property
    def flags(self) -> int:
        with self._streams.visiting(self.number):
            return self._machine.state.pe.flags

    @property
    def pending_operation(self) -> str | None:
        with self._streams.visiting(self.number):
            return self._machine.state.call.pending_operation() or None

    @property
    def interrupts(self) -> Interrupts:
        """Those of the stream that drives it."""
        return self._streams.interrupts_by_pe[self.number % self._machine.pes]

    @property
    def finished(self) -> bool:
        with self._streams.visiting(self.number):
            return self._machine.stream_has_finished

    @property
    def exit_status(self) -> int | None:
        own = self._streams.exit_status_of(self.number)
        return self._machine.exit_status if own is None else own

    @property
    def waits_for(self) -> str | None:
        """Why it cannot go on, if it cannot."""
        return self._streams.wait_of(self.number)

    def tile(self, name: str) -> Tile:
        with self._streams.visiting(self.number):
            tile = self._machine.tile(name)
        if "#" in name and self.number not in tile.pes:
            raise InputError(f"tile {name} is not on PE {self.number}")
        return tile
