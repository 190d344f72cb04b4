"""The rows of catalogs/<release>/."""

from typing import NamedTuple

from ptoref.extension import AddedFormat

REGISTER_SLOTS = ("address", "scalar", "natural", "flag", "diagonal")  # the operands that B.IOR binds


class TileOperation(NamedTuple):
    name: str
    family: str  # TEPL, TLSU or CUBE
    engine: str  # VEC, SFU, TLSU or CUBE
    mode: int
    function: int
    group: str
    operands: dict[str, str]  # slot, such as source0, to role
    attributes: list[str]  # the fields of B.DATR that may be other than zero
    pad_field: str  # what PadValueOrByteId means to it
    forms: tuple[str, ...]  # the names of the forms that start it
    like: str | None = None  # if an extension adds it, the operation whose kind of block it has

    @property
    def selector(self) -> int:
        """Its number within its family."""
        return self.mode << 5 | self.function


class DataType(NamedTuple):
    name: str
    code: int
    kind: str  # floating, scale, signed-integer or unsigned-integer
    bits: int  # of storage, which holds `lanes` elements
    lanes: int
    added: AddedFormat | None = None  # its declaration, if an extension adds it


class SystemRegister(NamedTuple):
    name: str
    address: int  # if it is banked, that of ring 0: the ring goes in bits 15:12
    access: str  # RO, WO or RW
    banked: bool
    ring: int | None  # the only ring that has it, if not all do
    behaviour: str  # registers that behave alike share this name
