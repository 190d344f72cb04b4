"""What running a machine gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ptoref.isa import Isa
from ptoref.isa.disassembler import instructions
from ptoref.machine.tiles import Tile

Reason = Literal["end", "exit", "fault", "limit", "deadlock"]

FLAG_NAMES = ("NV", "DZ", "OF", "UF", "NX")


def flag_names(flags: int) -> list[str]:
    return [name for bit, name in enumerate(FLAG_NAMES) if flags >> bit & 1]


class Fault(NamedTuple):
    """An architectural fault."""

    name: str  # such as "TileLegality"
    address: int  # what a handler is told: the data address, the bad target, or else the pc
    message: str  # the instruction, the rule and the values
    pc: int  # of the instruction that raised it
    cause: int = 0
    number: int = 0  # the trap number
    handler: int = 0  # where the core goes to take it

    @property
    def trap_cause(self) -> int:
        """As a trace gives it."""
        return self.cause << 8 | self.number


class Interrupt(NamedTuple):
    """One that the core has taken."""

    number: int
    cause: int
    pc: int  # of the instruction that it put off, to which the handler returns
    handler: int


class RunResult(NamedTuple):
    reason: Reason
    steps: int  # with a faulting one
    fault: Fault | None = None
    exit_status: int | None = None  # the guest's, where the reason is "exit"
    pe: int = 0  # the one that faulted
    waits: tuple[str, ...] = ()  # in a deadlock, what each PE is doing

    @property
    def passed(self) -> bool:
        return self.reason == "end" or self.exit_status == 0


class RegisterUse(NamedTuple):
    selector: int  # 0 to 23 is a register; above that, the queues T and U as the instruction encodes them
    value: int


class Access(NamedTuple):
    address: int
    size: int
    value: int
    is_store: bool


class Span(NamedTuple):
    address: int
    data: bytes


class Lane(NamedTuple):
    """One element of a scatter, or of MGATHER_CAS."""

    number: int
    address: int
    size: int
    value: int  # what it stores
    expected: int | None  # what a swap must find there first


@dataclass(slots=True)
class Step:
    """One instruction and all its effects."""

    pc: int
    bytes: bytes
    isa: Isa = field(repr=False, compare=False)  # which gives the bytes their meaning
    reads: list[tuple[int, int]]  # selector and value, as plain tuples because named ones would slow each step
    writes: list[RegisterUse]
    accesses: list[Access]  # of scalar instructions and commands, not of tile operations
    next_pc: int = 0
    flags: int = 0  # the sticky flags afterwards
    fault: Fault | None = None
    operation: str | None = None  # the tile operation of the block that this instruction committed
    sources: Sequence[Tile] = ()  # the local tiles that it read
    tiles: Sequence[Tile] = ()  # the tiles that it wrote
    stores: Sequence[Span] = ()  # the memory that it wrote
    lanes: Sequence[Lane] = ()  # those of its lanes that may write memory in any order
    raised: int = 0  # a bit for each interrupt that was raised just before it
    interrupt: Interrupt | None = None  # taken just before it, so that it is the first of the handler
    pe: int = 0  # the PE that ran it; this and the next two fields are set only with four streams
    meeting: int = 0  # a bit for each PE that met at the block that it committed
    is_fence: bool = False
    stored_register: int | None = field(default=None, compare=False)  # the whole value that its first store was given

    @property
    def word(self) -> int:
        return int.from_bytes(self.bytes, "little")

    @property
    def text(self) -> str:
        return next((each.text for each in instructions(self.bytes, self.pc, self.isa)), "")
