"""The tiles and the block that a proposal describes, before any of it is code."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from ptoref.gen.bench import Name
from ptoref.gen.piece import Piece
from ptoref.gen.values import rule, width_of
from ptoref.isa import DataType

LEAST_CAPACITY = 128
CUBE_LAYOUTS = {"M16": "CubeM16", "M32": "CubeM32", "N8": "CubeN8"}
FRACTAL_LAYOUTS = ("ZN", "NZ")
NO_TYPE = 31
ALL_PES = 0b1111


def power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


@dataclass(frozen=True)
class Tile:
    dtype: DataType
    rows: int  # valid
    columns: int
    height: int  # physical
    width: int
    layout: str = "ND"
    is_predicate: bool = False  # if so, `dtype` is that of the tiles that were compared
    is_shared: bool = False
    values: list[int] | None = field(default=None, compare=False)  # row by row; None if any will do

    @property
    def capacity(self) -> int:
        bits = 8 if self.is_predicate else width_of(self.dtype)
        return max(LEAST_CAPACITY, power_of_two(self.height * self.width * bits // 8))

    @property
    def dimensions(self) -> list[int | None]:
        return [self.columns, self.rows, None if self.layout in CUBE_LAYOUTS else self.width]

    def is_like(self, other: "Tile") -> bool:
        """Of a predicate, the machine does not know what type was compared."""
        return self == (other.but(dtype=self.dtype) if self.is_predicate else other)

    def but(self, **changes: Any) -> "Tile":
        return replace(self, **changes)

    def resized(self, rows: int, columns: int, dtype: DataType | None = None) -> "Tile":
        """The least tile in this layout that has such a valid region."""
        return least_tile(dtype or self.dtype, rows, columns, self.layout)


def least_tile(dtype: DataType, rows: int, columns: int, layout: str = "ND") -> Tile:
    height, width = power_of_two(rows), power_of_two(columns)
    if layout in FRACTAL_LAYOUTS:
        height, width = max(height, 16), max(width, rule("FractalColumns")(dtype.code))
    return Tile(dtype, rows, columns, max(height, 8 * LEAST_CAPACITY // (width * width_of(dtype))), width, layout)


def cube_tile(piece: Piece, dtype: DataType, rows: int, columns: int, layout: str) -> Tile:
    cell_rows, cell_columns = piece.bench.state.call.cube_cell(piece.bench.state[CUBE_LAYOUTS[layout]], dtype.code)
    return Tile(dtype, rows, columns, rows + -rows % cell_rows, columns + -columns % (cell_columns or 1), layout)


def described(piece: Piece, descriptor: Any, is_shared: bool = False) -> Tile:
    """A tile that the machine has."""
    dtype = piece.isa.data_types[piece.bench.state.call.type_name(descriptor.dtype)]
    shape = descriptor.valid_rows, descriptor.valid_columns, descriptor.rows, descriptor.columns
    return Tile(dtype, *shape, rule("LayoutName")(descriptor.layout), descriptor.is_predicate, is_shared)


def ends_of(layout: str) -> tuple[str, str]:
    """ND2NZ as ND and NZ."""
    ends = re.fullmatch(r"(M32|[^2]+)2(.+)", layout)
    return (ends[1], ends[2]) if ends else ("ND", "ND")


@dataclass
class Block:
    name: str  # of an operation, or of a variant such as TSTORE.SPART
    dtype: DataType
    sources: list[Tile] = field(default_factory=list)
    destinations: list[Tile] = field(default_factory=list)
    registers: list[int] = field(default_factory=list)  # the values of B.IOR's
    dimensions: list[int | None] = field(default_factory=list)
    attributes: dict[str, int] = field(default_factory=dict)  # the fields of B.DATR, if it has one
    post: dict[str, int] | None = None  # those of B.FPATR
    inherits_shape: bool = False  # its dimensions must be left out
    mask: int = ALL_PES
    like: str | None = None
    is_chained: bool = False  # It has the shape of an earlier result, which it is to read.
    hand: int | None = None  # of its destinations, if it matters
    overwritten: list[Name] = field(default_factory=list)  # shared tiles that are to be its destinations

    @property
    def kind(self) -> str:
        """An extension's operation takes the hints of the one that it is like."""
        return self.like or self.name
