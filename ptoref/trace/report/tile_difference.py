"""Which elements of a tile differ, by how much, and what went into them."""

import math
import struct
from collections.abc import Callable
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
from ptoref.trace.report.tile_contents import Element, Heat, Operand, TileDifference, Value

_MOST_ELEMENTS = 16
_MOST_OPERANDS = 16
_HEAT_SIDE = 128
# The folders of asl/tile whose operations make each element from those in the same place.
_BY_ELEMENT = ("elementwise", "with_scalar", "compare", "convert", "partial", "expand")


def tile_difference(step: Step, index: int, seen: SeenTile) -> TileDifference | None:
    """None if the two tiles differ only in elements that are undefined."""
    tile = step.tiles[index]
    expected, actual = tile.to_bits(), elements_of(seen.data, tile)
    defined = np.ones(expected.shape, bool)
    defined.flat[list(tile.undefined)] = False
    unknown = _has_unknown_digit(seen, tile) & defined
    wrong = np.argwhere(((expected != actual) & defined) | unknown).tolist()
    if not wrong:
        return None

    def element(row: int, column: int) -> Element:
        pair = _value(tile.format, int(expected[row, column])), _value(tile.format, int(actual[row, column]))
        return Element(row, column, *pair, _ulps(tile.format, *pair))

    return TileDifference(
        index=index,
        dtype=tile.dtype,
        rows=tile.rows,
        columns=tile.columns,
        differing=len(wrong),
        elements=[element(*place) for place in wrong[:_MOST_ELEMENTS]],
        operands=_operands(step, tile, *wrong[0]),
        heat=_heat(wrong, np.maximum(expected, actual) - np.minimum(expected, actual), element),
        unknown=next((f"row {row}, column {column}" for row, column in np.argwhere(unknown)), None),
        is_float=tile.format.is_float,
    )


def _has_unknown_digit(seen: SeenTile, tile: Tile) -> NDArray[np.bool_]:
    """For each element, whether the trace gave one of its hex digits as x or z."""
    digits = np.zeros(2 * len(seen.data), np.uint8)
    digits[list(seen.unknown)] = 1
    return elements_of((digits[0::2] << 4 | digits[1::2]).tobytes(), tile).astype(bool)


def _heat(wrong: list[list[int]], bits_apart: NDArray[Any], element: Callable[[int, int], Element]) -> Heat:
    """`wrong` has the row and the column of each element that differs. A square shows the one that is farthest off."""
    rows, columns = bits_apart.shape
    square_rows, square_columns = math.ceil(rows / _HEAT_SIDE), math.ceil(columns / _HEAT_SIDE)
    places: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for row, column in wrong:
        places.setdefault((row // square_rows, column // square_columns), []).append((row, column))
    squares = [(*square, len(each), element(*max(each, key=bits_apart.item))) for square, each in places.items()]
    return Heat(
        math.ceil(rows / square_rows), math.ceil(columns / square_columns), square_rows, square_columns, squares
    )


def elements_of(data: bytes, tile: Tile) -> NDArray[Any]:
    rows = np.frombuffer(data, f"<u{max(tile.bits // 8, 1)}").reshape(tile.rows, -1)
    if tile.bits == 4:
        rows = np.stack([rows & 15, rows >> 4], axis=-1).reshape(tile.rows, -1)
    return rows[:, : tile.columns]


def _number(number_format: Format, bits: int) -> int | float:
    if not number_format.is_float:
        return (
            bits - (bits >> number_format.bits - 1 << number_format.bits)
            if number_format.encoding == "signed"
            else bits
        )
    if bits & ~number_format.valid:
        return math.nan
    wide = numeric.convert(bits, src=number_format, dst="FP64")[0]
    number: float = struct.unpack("<d", wide.to_bytes(8, "little"))[0]
    return number


def _value(number_format: Format, bits: int) -> Value:
    return Value(bits, f"0x{bits:0{number_format.bits // 4}x}", repr(_number(number_format, bits)))


def _ulps(number_format: Format, expected: Value, actual: Value) -> int | None:
    """How many steps it is from one to the other, through the values of the type."""
    if "nan" in (expected.value, actual.value):
        return None
    return int(places_apart(np.array([expected.bits], np.uint64), np.array([actual.bits], np.uint64), number_format)[0])


def _operands(step: Step, result: Tile, row: int, column: int) -> list[Operand]:
    operation = step.isa.tile_operations.get(step.operation or "")
    modelled_on = (operation and operation.like) or step.operation
    folder = defining_file(modelled_on).parent.name if modelled_on else ""
    operands = []
    for n, source in enumerate(step.sources):
        bits = source.to_bits()
        fits_rows, fits_columns = source.rows == result.rows, source.columns == result.columns
        by_element = folder in _BY_ELEMENT or (folder == "memory" and fits_rows and fits_columns)
        at = min(row, source.rows - 1), min(column, source.columns - 1)
        if by_element:
            part, values = f"row {at[0]}, column {at[1]}", bits[at].reshape(1)
        elif fits_rows and not (folder == "matrix" and n > 0 and fits_columns):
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
