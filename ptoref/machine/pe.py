"""One PE of a machine, as a user's script sees it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ptoref.errors import InputError
from ptoref.machine.registers import PeRegisters
from ptoref.machine.tiles import Tile

if TYPE_CHECKING:
    from ptoref.machine.machine import Machine


class Pe:
    """Under one stream, only its registers can differ from those of the others."""

    def __init__(self, machine: Machine, number: int) -> None:
        self.number, self._machine = number, machine
        self.gpr = PeRegisters(machine.state, machine.isa.registers, number, machine.visiting)

    @property
    def pc(self) -> int:
        with self._machine.visiting(self.number):
            return self._machine.pc

    @pc.setter
    def pc(self, value: int) -> None:
        self._machine.set_pc_of(self.number, value)

    @property
    def flags(self) -> int:
        with self._machine.visiting(self.number):
            return self._machine.flags

    @property
    def pending_operation(self) -> str | None:
        with self._machine.visiting(self.number):
            return self._machine.pending_operation

    @property
    def finished(self) -> bool:
        return self._machine.has_finished(self.number)

    @property
    def exit_status(self) -> int | None:
        return self._machine.exit_status_of(self.number)

    @property
    def waits_for(self) -> str | None:
        """Why it cannot go on, if it cannot."""
        return self._machine.wait_of(self.number)

    def tile(self, name: str) -> Tile:
        with self._machine.visiting(self.number):
            tile = self._machine.tile(name)
        if "#" in name and self.number not in tile.pes:
            raise InputError(f"tile {name} is not on PE {self.number}")
        return tile
