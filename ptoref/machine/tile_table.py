"""A tile as an HTML table, for notebooks."""

from html import escape

from ptoref.machine.tiles import Tile
from ptoref.numeric.text import value_text

_AT_EACH_END = 8


def tile_table(tile: Tile) -> str:
    """A large tile shows its corners. The bits of an element are its tooltip."""
    rows, columns = _shown(tile.rows), _shown(tile.columns)
    kind = "predicate" if tile.is_predicate else escape(tile.dtype)
    lines = [f"<table><caption>{tile.rows}&times;{tile.columns} {kind}, {tile.layout}</caption>"]
    lines.append(f"<thead><tr><th></th>{''.join(map(_heading, columns))}</tr></thead><tbody>")
    lines += (f"<tr>{_heading(row)}{''.join(_cell(tile, row, column) for column in columns)}</tr>" for row in rows)
    return "\n".join([*lines, "</tbody></table>"])


def _shown(count: int) -> list[int | None]:
    if count <= 2 * _AT_EACH_END + 1:
        return [*range(count)]
    return [*range(_AT_EACH_END), None, *range(count - _AT_EACH_END, count)]


def _heading(index: int | None) -> str:
    return f"<th>{'&hellip;' if index is None else index}</th>"


def _cell(tile: Tile, row: int | None, column: int | None) -> str:
    if row is None or column is None:
        return "<td>&hellip;</td>"
    place = row * tile.columns + column
    if place in tile.undefined:
        return '<td title="undefined">?</td>'
    bits = tile.elements[place]
    return f'<td title="0x{bits:0{tile.bits // 4}x}">{value_text(bits, tile.format)}</td>'
