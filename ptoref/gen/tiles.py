"""The tiles and the block that a proposal describes, before any of it is code."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from ptoref.gen.draft import TileId
from ptoref.gen.fragment import Fragment
from ptoref.gen.values import rule, width_of
from ptoref.isa import DataType
from ptoref.machine.descriptors import TileDescriptor

LEAST_CAPACITY = 128
CUBE_LAYOUTS = {"M16": "CubeM16", "M32": "CubeM32", "N8": "CubeN8"}
FRACTAL_LAYOUTS = ("ZN", "NZ")
NO_TYPE = 31
ALL_PES = 0b1111


def power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


class Tile(NamedTuple):
    dtype: DataType
    rows: int  # valid
    columns: int
    height: int  # physical
    width: int
    layout: str = "ND"
    is_predicate: bool = False  # if so, `dtype` is that of the tiles that were compared
    is_shared: bool = False
    values: list[int] | None = None  # row by row; None if any will do
    shared_number: int | None = None  # of a shared tile that four streams must agree on
    maker: "Block | None" = None  # the block that is to write this source, unless that is a plain load
    is_unwritten: bool = False  # of a shared source that nothing is to write

    @property
    def capacity(self) -> int:
        bits = 8 if self.is_predicate else width_of(self.dtype)
        return max(LEAST_CAPACITY, power_of_two(self.height * self.width * bits // 8))

    @property
    def dimensions(self) -> list[int | None]:
        return [self.columns, self.rows, None if self.layout in CUBE_LAYOUTS else self.width]

    def is_like(self, other: "Tile") -> bool:
        """Whether the two are alike, except for the compared type of a predicate, which the machine forgets."""
        return self == (other.but(dtype=self.dtype) if self.is_predicate else other)

    def but(self, **changes: Any) -> "Tile":
        return self._replace(**changes)

    def resized(self, rows: int, columns: int, dtype: DataType | None = None) -> "Tile":
        """The least tile in this layout that has such a valid region."""
        return least_tile(dtype or self.dtype, rows, columns, self.layout)


def least_tile(dtype: DataType, rows: int, columns: int, layout: str = "ND") -> Tile:
    height, width = power_of_two(rows), power_of_two(columns)
    if layout in FRACTAL_LAYOUTS:
        height, width = max(height, 16), max(width, rule("FractalColumns")(dtype.code))
    return Tile(dtype, rows, columns, max(height, 8 * LEAST_CAPACITY // (width * width_of(dtype))), width, layout)


def cube_tile(fragment: Fragment, dtype: DataType, rows: int, columns: int, layout: str) -> Tile:
    """The least tile of whole cube cells that has such a valid region."""
    cell_rows, cell_columns = fragment.draft.asl.call.cube_cell(fragment.draft.asl[CUBE_LAYOUTS[layout]], dtype.code)
    return Tile(dtype, rows, columns, rows + -rows % cell_rows, columns + -columns % (cell_columns or 1), layout)


def described(fragment: Fragment, descriptor: TileDescriptor, is_shared: bool = False) -> Tile:
    """Describes a tile that the machine has."""
    dtype = fragment.isa.data_types[fragment.draft.asl.call.type_name(descriptor.dtype)]
    shape = descriptor.valid_rows, descriptor.valid_columns, descriptor.rows, descriptor.columns
    return Tile(dtype, *shape, rule("LayoutName")(descriptor.layout), bool(descriptor.is_predicate), is_shared)


def roomy(tile: Tile, *others: DataType) -> Tile:
    """The tile, grown until tiles of the other types can have the same physical shape."""
    least = [tile.resized(tile.height, tile.width, dtype) for dtype in (tile.dtype, *others)]
    return tile.but(height=max(each.height for each in least), width=max(each.width for each in least))


def filled(tile: Tile, value_at: Callable[[int], int]) -> Tile:
    mask = (1 << width_of(tile.dtype)) - 1
    return tile.but(values=[value_at(lane) & mask for lane in range(tile.rows * tile.columns)])


@cache
def ends_of(layout: str) -> tuple[str, str]:
    """The layouts of the source and of the destination: ND and NZ for ND2NZ."""
    ends = re.fullmatch(r"(M32|[^2]+)2(.+)", layout)
    return (ends[1], ends[2]) if ends else ("ND", "ND")


@dataclass
class Block:
    name: str  # of an operation, or of a variant such as TSTORE.SPART
    dtype: DataType
    sources: list[Tile] = field(default_factory=list)
    destinations: list[Tile] = field(default_factory=list)
    registers: list[int] = field(default_factory=list)  # the values that B.IOR's registers hold
    dimensions: list[int | None] = field(default_factory=list)
    attributes: dict[str, int] = field(default_factory=dict)  # the fields of B.DATR, if it has one
    post: dict[str, int] | None = None  # the fields of B.FPATR
    inherits_shape: bool = False  # its dimensions must be left out
    states_type: bool = True  # If not, its BSTART says DTYPE_NONE.
    mask: int = ALL_PES
    like: str | None = None
    is_chained: bool = False  # whether it is to read an earlier result, whose shape it has
    hand: int | None = None  # of its destinations, if it matters
    break_at: int = 0  # If not 0, a new B.IOT starts after so many local sources, though the last one may have room.
    overwritten: list[TileId] = field(default_factory=list)  # shared tiles that are to be its destinations

    @property
    def kind(self) -> str:
        """An extension's operation takes the hints of the one that it is like."""
        return self.like or self.name


def stated_type(fragment: Fragment, block: Block) -> DataType:
    return fragment.isa.data_types[fragment.draft.asl.call.type_name(block.attributes["DataType"])]
