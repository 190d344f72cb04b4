"""One record of a trace, whatever its dialect."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ptoref.machine.records import RegisterUse, Span

Record = dict[str, Any]
"""A record as JSON has it."""

# Destinations, as instructions encode them. A write to any other is discarded.
REGISTERS = frozenset(range(1, 24))
QUEUES = {30: "u", 31: "t"}
KEPT = REGISTERS | frozenset(QUEUES)


class SeenAccess(NamedTuple):
    address: int
    size: int
    stored: int | None  # None if the trace says that it was a load
    loaded: int | None  # None if the trace says that it was a store; a trace that does not say has both


class SeenTile(NamedTuple):
    dtype: str
    rows: int
    columns: int
    data: bytes
    unknown: tuple[int, ...]  # the hex digits that were x or z, which `data` has as 0


@dataclass(slots=True)
class Row:
    """None stands for what the record does not have."""

    line: int
    pc: int
    insn: int
    next_pc: int
    length: int | None = None  # in the dialect's unit
    write: RegisterUse | None = None
    writes: list[RegisterUse] | None = None
    access: SeenAccess | None = None
    accesses: list[SeenAccess] | None = None
    has_direction: bool = False
    trap_cause: int | None = None
    trap_argument: int | None = None
    flags: int | None = None
    tiles: list[SeenTile] | None = None
    stores: list[Span] | None = None
    sources: tuple[tuple[str, RegisterUse], ...] = ()  # each with the start of its fields' names
    destination: RegisterUse | None = None  # QEMU's second copy of the write

    @property
    def all_writes(self) -> list[RegisterUse]:
        return self.writes if self.writes is not None else [self.write] if self.write else []

    @property
    def all_accesses(self) -> list[SeenAccess]:
        return self.accesses if self.accesses is not None else [self.access] if self.access else []
