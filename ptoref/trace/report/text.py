"""A report, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ptoref.isa.listing import printable
from ptoref.trace.report.contents import Contents, Difference
from ptoref.trace.report.wording import counted, counts_text, errors_text
from ptoref.trace.waivers import KINDS

if TYPE_CHECKING:
    from ptoref.trace.report.tile_contents import Element, Operand, TileDifference

# The values of fields whose names end in these are shown in decimal alone.
_COUNTS = (
    *("valid", "len", "rd", "reg", "size", "rows", "columns", "tiles", "is_store", "is_load", "_value"),
    *("seq", "interrupt", "block_tag", "index"),
)


def text_of(report: Contents) -> str:
    lines = [headline(report)]
    if (difference := report.difference) and (difference.instruction or difference.detail):
        lines += ["", *_table(facts(difference))]
        if difference.tile:
            lines += ["", f"  {tile_headline(difference.tile)}", *_table(tile_facts(difference.tile))]
        lines += ["", *_listing(difference), ""]
    return "\n".join([*lines, *(f"{label}: {text}" for label, text in summary(report))])


def headline(report: Contents) -> str:
    line = report.difference.line if report.difference else None
    return f"{'PASS' if report.passed else 'FAIL'} {report.trace}{f':{line}' if line else ''}: {report.message}"


def facts(difference: Difference) -> Iterator[tuple[str, str]]:
    if instruction := difference.instruction:
        completes = (
            f", which completes {difference.name}" if difference.name and difference.name in instruction.effects else ""
        )
        yield "instruction", f"{instruction.text}{completes}"
        yield "at", f"{instruction.place}, step {instruction.step:,}"
    if difference.source:
        yield "written at", difference.source
    if difference.field and not difference.tile:
        yield "field", difference.field
        yield "expected", _value(difference.field, difference.expected)
        yield "actual", _value(difference.field, difference.actual)
    if difference.detail:
        yield "detail", difference.detail
    if difference.asl:
        yield "defined in", difference.asl


def tile_headline(tile: TileDifference) -> str:
    shape, verb = f"{tile.dtype} {tile.rows}x{tile.columns}", "differs" if tile.differing == 1 else "differ"
    return f"tile {tile.index} ({shape}): {tile.differing:,} of {tile.rows * tile.columns:,} elements {verb}"


def tile_facts(tile: TileDifference) -> Iterator[tuple[str, str]]:
    first = tile.elements[0]
    yield "first", f"row {first.row}, column {first.column}"
    yield "expected", f"{first.expected.hex}  {first.expected.value}"
    yield "actual", f"{first.actual.hex}  {first.actual.value}"
    yield "distance", distance(tile, first)
    for operand in tile.operands:
        yield "operand", _operand(operand)


def distance(tile: TileDifference, element: Element) -> str:
    if element.ulps is None:
        return "not a number"
    return counted(element.ulps, "ULP") if tile.is_float else f"{element.ulps:,}"


def summary(report: Contents) -> Iterator[tuple[str, str]]:
    for each in report.distinct:
        first = f"first at step {each.step:,}, {each.place}" + (f", line {each.line}" if each.line else "")
        values = f"expected {_value(each.field, each.expected)}, actual {_value(each.field, each.actual)}"
        yield "differs", f"{each.field} of {each.name} ({each.count:,}), {first}: {values}"
    if report.compared:
        yield "compared", f"{counts_text(report.compared)}, in {counted(report.records, 'record')}"
    for kind, count in report.missing.items():
        yield "not shown, and not waived", f"{kind} ({count:,}): {KINDS[kind]}"
    if report.unchecked:
        yield "waived by --unchecked", counts_text(report.unchecked)
    if report.followed:
        yield "taken from the trace", counts_text(report.followed)
    if report.largest_errors:
        yield "largest error accepted", errors_text(report.largest_errors)
    if report.guessed:
        yield "not shown, so the reference chose", counts_text(report.guessed)
    for note in report.notes:
        yield "note", note


def _value(field: str, value: int | str | None) -> str:
    if not isinstance(value, int):
        return printable(str(value))
    return str(value) if field.endswith(_COUNTS) or value < 10 else f"{value:#x}  ({value})"


def _operand(operand: Operand) -> str:
    if len(operand.values) == 1:
        return f"{operand.name}, {operand.part}: {operand.values[0].hex}  {operand.values[0].value}"
    more = f" and {operand.more:,} more" if operand.more else ""
    return f"{operand.name}, {operand.part}: {' '.join(each.value for each in operand.values)}{more}"


def _table(rows: Iterator[tuple[str, str]]) -> list[str]:
    return [f"  {label:<13}{text}" for label, text in rows]


def _listing(difference: Difference) -> Iterator[str]:
    rows = [*difference.before, *filter(None, [difference.instruction])]
    places, texts = max((len(row.place) for row in rows), default=0), max((len(row.text) for row in rows), default=0)
    for row in rows:
        mark = ">" if row is difference.instruction else " "
        step = str(row.step).rjust(len(str(rows[-1].step)))
        yield f"  {mark} {step}  {row.place:<{places}}  {row.text:<{texts}}  {row.effects}".rstrip()
