"""Which elements of a tile differ, by how much, and what went into them."""

import math
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptoref import numeric
from ptoref.explain.sources import defining_file
from ptoref.machine.records import Step
from ptoref.machine.tiles import Tile
from ptoref.numeric.distance import places_apart
from ptoref.numeric.formats import Format
from ptoref.trace.commit import SeenTile

_MOST_ELEMENTS = 16
_MOST_OPERANDS = 16
_HEAT_SIDE = 128
# The folders of asl/tile whose operations make each element from those in the same place.
_BY_ELEMENT = ("elementwise", "with_scalar", "compare", "convert", "partial", "expand")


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
    ulps: int | None  # None where one is not a number


@dataclass(frozen=True)
class Operand:
    name: str  # "source 0 (FP16 4x8)", or "register 5"
    part: str  # which of its elements these are
    values: list[Value]
    more: int = 0  # how many others that part has


@dataclass(frozen=True)
class Heat:
    """A large tile has several elements to a cell."""

    rows: int
    columns: int
    cell_rows: int
    cell_columns: int
    cells: list[tuple[int, int, int, Element]]  # row, column, how many differ, and the worst of them


@dataclass(frozen=True)
class TileDifference:
    index: int  # among the tiles that the block wrote
    dtype: str
    rows: int
    columns: int
    differing: int
    elements: list[Element]  # the first few, row by row
    operands: list[Operand]  # of the first
    heat: Heat
    unknown: str | None  # the first defined element with x or z digits


def tile_difference(step: Step, index: int, seen: SeenTile) -> TileDifference | None:
    """None if they differ only in what is undefined."""
    tile = step.tiles[index]
    form = tile.format
    expected, actual = tile.to_bits(), elements_of(seen.data, tile)
    defined = np.ones(expected.shape, bool)
    defined.flat[list(tile.undefined)] = False
    digits = np.zeros(2 * len(seen.data), np.uint8)
    digits[list(seen.unknown)] = 1
    unknown = (elements_of((digits[0::2] << 4 | digits[1::2]).tobytes(), tile) != 0) & defined
    wrong = ((expected != actual) & defined) | unknown
    if not wrong.any():
        return None

    def element(row: int, column: int) -> Element:
        pair = _value(form, int(expected[row, column])), _value(form, int(actual[row, column]))
        return Element(row, column, *pair, _ulps(form, *pair))

    elements = [element(*place) for place in np.argwhere(wrong)[:_MOST_ELEMENTS].tolist()]
    cell_rows, cell_columns = math.ceil(tile.rows / _HEAT_SIDE), math.ceil(tile.columns / _HEAT_SIDE)
    cells: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for row, column in np.argwhere(wrong).tolist():
        cells.setdefault((row // cell_rows, column // cell_columns), []).append((row, column))
    gap = np.maximum(expected, actual) - np.minimum(expected, actual)
    heat = Heat(
        math.ceil(tile.rows / cell_rows),
        math.ceil(tile.columns / cell_columns),
        cell_rows,
        cell_columns,
        [(*cell, len(places), element(*max(places, key=gap.item))) for cell, places in cells.items()],
    )
    operands = _operands(step, tile, elements[0].row, elements[0].column)
    first_unknown = next((f"row {row}, column {column}" for row, column in np.argwhere(unknown)), None)
    return TileDifference(
        index, tile.dtype, tile.rows, tile.columns, int(wrong.sum()), elements, operands, heat, first_unknown
    )


def elements_of(data: bytes, tile: Tile) -> NDArray[Any]:
    rows = np.frombuffer(data, f"<u{max(tile.bits // 8, 1)}").reshape(tile.rows, -1)
    if tile.bits == 4:
        rows = np.stack([rows & 15, rows >> 4], axis=-1).reshape(tile.rows, -1)
    return rows[:, : tile.columns]


def _number(form: Format, bits: int) -> int | float:
    if not form.is_float:
        return bits - (bits >> form.bits - 1 << form.bits) if form.encoding == "signed" else bits
    if bits & ~form.valid:
        return math.nan
    wide = numeric.convert(bits, src=form, dst="FP64")[0]
    number: float = struct.unpack("<d", wide.to_bytes(8, "little"))[0]
    return number


def _value(form: Format, bits: int) -> Value:
    return Value(bits, f"0x{bits:0{form.bits // 4}x}", repr(_number(form, bits)))


def _ulps(form: Format, expected: Value, actual: Value) -> int | None:
    """How many steps it is from one to the other, through the values of the type."""
    if "nan" in (expected.value, actual.value):
        return None
    return int(places_apart(np.array([expected.bits], np.uint64), np.array([actual.bits], np.uint64), form)[0])


def _operands(step: Step, result: Tile, row: int, column: int) -> list[Operand]:
    operation = step.isa.tile_operations.get(step.operation or "")
    modelled_on = (operation and operation.like) or step.operation
    family = defining_file(modelled_on).parent.name if modelled_on else ""
    operands = []
    for n, source in enumerate(step.sources):
        bits = source.to_bits()
        fits_rows, fits_columns = source.rows == result.rows, source.columns == result.columns
        by_element = family in _BY_ELEMENT or (family == "memory" and fits_rows and fits_columns)
        at = min(row, source.rows - 1), min(column, source.columns - 1)
        if by_element:
            part, values = f"row {at[0]}, column {at[1]}", bits[at].reshape(1)
        elif fits_rows and not (family == "matrix" and n > 0 and fits_columns):
            part, values = f"row {row}", bits[row]
        elif fits_columns:
            part, values = f"column {column}", bits[:, column]
        else:
            part, values = "from its start", bits.ravel()
        shown = [_value(source.format, value) for value in values[:_MOST_OPERANDS].tolist()]
        name = f"source {n} ({source.dtype} {source.rows}x{source.columns})"
        operands.append(Operand(name, part, shown, len(values) - len(shown)))
    for selector, value in step.reads:
        operands.append(Operand(f"register r{selector}", "of B.IOR", [Value(value, f"{value:#x}", str(value))]))
    return operands
