"""The records of the ASL that Python reads. A host must not assign their fields."""

from collections.abc import Sequence
from typing import Any, Protocol


class Block(Protocol):
    open: bool
    in_body: bool
    kind: int
    start: int
    transfer: int
    target: int
    taken: bool
    condition_set: bool
    selector: int
    dtype: int


class Header(Protocol):
    lb0: int
    lb1: int
    lb2: int
    data: Any
    has_registers: bool
    tile_commands: int
    sources: int
    destinations: int
    mask: int
    shared: int


class Operands(Protocol):
    registers: Sequence[int]
    sources: Sequence[int]
    hands: Sequence[int]
    capacities: Sequence[int]
    shared: Sequence[int]


class Operation(Protocol):
    name: str


class ResultQueue(Protocol):
    values: Sequence[int]
    depth: int


class TileDescriptor(Protocol):
    allocated: bool
    is_predicate: bool
    dtype: int
    layout: int
    capacity: int
    rows: int
    columns: int
    valid_rows: int
    valid_columns: int
    lanes: int
    owners: int
    defined: int
    base: int
    cell_bits: int


class Arrival(Protocol):
    source: TileDescriptor
