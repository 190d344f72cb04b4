"""An HTML table of a tile's elements, for notebooks."""

from collections.abc import Callable
from html import escape

_AT_EACH_END = 8

Describe = Callable[[int, int], tuple[str, str]]
"""Gives the text and the tooltip of the element in a row and a column."""


def tile_table(kind: str, layout: str, rows: int, columns: int, describe: Describe) -> str:
    """Only the corners of a large tile are shown."""
    shown = _shown(columns)
    lines = [f"<table><caption>{rows}&times;{columns} {escape(kind)}, {layout}</caption>"]
    lines.append(f"<thead><tr><th></th>{''.join(map(_heading, shown))}</tr></thead><tbody>")
    for row in _shown(rows):
        lines.append(f"<tr>{_heading(row)}{''.join(_entry(row, column, describe) for column in shown)}</tr>")
    return "\n".join([*lines, "</tbody></table>"])


def _shown(count: int) -> list[int | None]:
    """None stands for those that are left out."""
    if count <= 2 * _AT_EACH_END + 1:
        return [*range(count)]
    return [*range(_AT_EACH_END), None, *range(count - _AT_EACH_END, count)]


def _heading(index: int | None) -> str:
    return f"<th>{'&hellip;' if index is None else index}</th>"


def _entry(row: int | None, column: int | None, describe: Describe) -> str:
    if row is None or column is None:
        return "<td>&hellip;</td>"
    text, tooltip = describe(row, column)
    return f'<td title="{tooltip}">{text}</td>'
