"""The one kind of record that the comparison takes, whatever its source and its dialect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ptoref.machine.records import RegisterUse, Span

Record = dict[str, Any]
"""A record as JSON has it."""

# A record gives its version in the field `ptoref`. Version 1 had none, and left out what colliding lanes stored.
FORMAT_VERSION = 2

# Destinations, as instructions encode them. A write to a destination that is not in KEPT is discarded.
REGISTERS = frozenset(range(1, 24))
QUEUES = {30: "u", 31: "t"}
KEPT = REGISTERS | frozenset(QUEUES)


class SeenAccess(NamedTuple):
    is_store: bool | None
    address: int | None
    size: int | None
    stored: int | None
    loaded: int | None


class SeenTrap(NamedTuple):
    cause: int | None
    argument: int | None


class SeenInterrupt(NamedTuple):
    number: int
    cause: int


class SeenTile(NamedTuple):
    dtype: str | int  # its name, or its code
    rows: int
    columns: int
    data: bytes
    unknown: tuple[int, ...]  # the hex digits that were x or z, which `data` has as 0
    pes: tuple[int, ...] | None = None  # those that it belongs to


@dataclass(slots=True)
class Commit:
    """One instruction, or one of the rows of an instruction. None stands for what the record does not show."""

    line: int | None
    pc: int
    insn: int | None = None
    length: float | None = None  # in bytes, though a dialect may count bits
    next_pc: int | None = None
    write: RegisterUse | None = None
    writes: Sequence[RegisterUse] | None = None  # all of them, `write` included
    access: Sequence[SeenAccess] = ()  # one, or the load and the store of an atomic
    accesses: Sequence[SeenAccess] | None = None  # all of them, `access` included
    trap: SeenTrap | None = None
    flags: int | None = None
    tiles: Sequence[SeenTile] = ()
    stores: Sequence[Span] = ()
    sources: Sequence[tuple[str, RegisterUse]] = ()  # each with the start of its fields' names
    destination: RegisterUse | None = None  # QEMU's second copy of the write
    is_bare_slot: bool = False  # it is from a later slot of a row, and that slot has no fields for a write
    pe: int | None = None
    is_whole: bool = False  # its instruction has no other row
    seq: int | None = None  # its place in the program's order, where commits come out of order
    block_tag: int | None = None  # the tiles and stores of its block may follow in pieces that have this tag
    late_tile: SeenTile | None = None  # the first of those tiles, if the reference must see it before the block runs
    raised: int = 0  # a bit for each interrupt that was raised just before it
    interrupt: SeenInterrupt | None = None  # taken just before it

    @property
    def all_writes(self) -> Sequence[RegisterUse]:
        return self.writes or ([self.write] if self.write else [])

    @property
    def all_accesses(self) -> Sequence[SeenAccess]:
        return self.accesses or self.access

    @property
    def first_tile(self) -> SeenTile | None:
        return self.tiles[0] if self.tiles else self.late_tile

    @property
    def has_effect(self) -> bool:
        return bool(self.all_writes or self.all_accesses or self.trap or self.tiles or self.stores or self.interrupt)


class TilePart(NamedTuple):
    number: int  # of the tile, among those that its block wrote
    offset: int  # in the tile's bytes
    tile: SeenTile  # the type and the shape of the whole, with the data of this part


class LateRecord(NamedTuple):
    """Some of the results of a block, apart from its commit."""

    line: int | None
    block_tag: int
    parts: Sequence[TilePart]
    stores: Sequence[Span]
    flags: int  # that the block has raised


class AgentWrite(NamedTuple):
    """What another agent, such as DMA, has written to memory."""

    line: int | None
    stores: Sequence[Span]
    seq: int | None  # of the first commit that can see it
