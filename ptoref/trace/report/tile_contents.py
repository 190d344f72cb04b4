"""What a report holds about a tile that differs. Most checks never need it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Value:
    bits: int
    hex: str
    value: str  # as text, because JSON has no NaN


@dataclass(frozen=True)
class Element:
    row: int
    column: int
    expected: Value
    actual: Value
    ulps: int | None  # for integers, the plain difference; None if either value is not a number


@dataclass(frozen=True)
class Operand:
    name: str  # "source 0 (FP16 4x8)", or "register 5"
    part: str  # which of its elements these are
    values: list[Value]
    more: int = 0  # how many others that part has


@dataclass(frozen=True)
class Heat:
    """A map of the differences, in squares. In a large tile, each square stands for several elements."""

    rows: int
    columns: int
    square_rows: int
    square_columns: int
    squares: list[tuple[int, int, int, Element]]  # row, column, how many differ, and the worst of them


@dataclass(frozen=True)
class TileDifference:
    index: int  # among the tiles that the block wrote
    dtype: str
    rows: int
    columns: int
    differing: int
    elements: list[Element]  # the first few, row by row
    operands: list[Operand]  # of the first of those elements
    heat: Heat
    unknown: str | None  # the first defined element with x or z digits
    is_float: bool
