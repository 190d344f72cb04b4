"""A trace as a table: a header row, then cells between commas, semicolons, tabs or blanks."""

import csv
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from ptoref.errors import InputError
from ptoref.trace.readers.names import COUNTERS, LISTS, Names

_PREFIX = re.compile(r"(?:(?:#|//|\[[^\]]*\])[ ]*)*")  # as a simulator's transcript adds
_NAME = re.compile(r"[\w.\[\]$/:@()#%-]*")
_NUMBER = re.compile(r"[-+]?(?:0x|[0-9]*'s?[hd])?[0-9a-fxz_]+(?:\.[0-9]*)?(?:e[-+][0-9]+)?", re.IGNORECASE)
_EMPTY = ("", "-")


class Row(dict[str, Any]):
    """A record from a table. An empty cell is None."""


class Table(NamedTuple):
    separator: str | None  # None for blanks
    header: list[str]
    pc: int  # the place of the first pc
    known: int  # how many of its columns are our fields
    lists: list[str]  # the columns whose cells are JSON

    def row(self, text: str, where: str) -> Row | None:
        """None for a line that is no row, nor a damaged one."""
        cells = _cells(text, self.separator)
        if len(cells) > len(self.header) and not any(cells[len(self.header) :]):
            del cells[len(self.header) :]
        fits = len(cells) == len(self.header)
        if not (fits and _NUMBER.fullmatch(cells[self.pc])):
            words = [word for cell in cells for word in re.split(r"[\s,;]+", cell) if word not in _EMPTY]
            if 2 * sum(bool(_NUMBER.fullmatch(word)) for word in words) <= len(words):
                return None
            if not fits:
                raise InputError(f"{where}: the row has {len(cells)} cells, but the header has {len(self.header)}")
        row = Row(zip(self.header, cells, strict=True))
        if "" in cells or "-" in cells:
            row.update({name: None for name, cell in row.items() if cell in _EMPTY})
        for name in self.lists:
            try:
                row[name] = json.loads(row[name] or "null")
            except (ValueError, RecursionError):
                raise InputError(f"{where}: {name} is not a list in JSON, as one cell") from None
        return row


def table_under(text: str, names: Names, where: str) -> Table | None:
    """None unless the line is a header row: it has a pc, and either another of our fields or nothing else."""
    separator = max(",;\t", key=text.count)
    for each in (separator, None) if separator in text else (None,):
        cells = _cells(text, each)
        while cells and not cells[-1]:
            cells.pop()
        if each and cells and cells[0] not in names.mapped:
            cells[0] = cells[0].rpartition(": ")[2]
        if each or all(map(_NAME.fullmatch, cells)):
            header = [cell if cell in names.mapped else cell.lower() for cell in cells]
            if table := _table(each, header, names, where):
                return table
    return None


def _table(separator: str | None, header: list[str], names: Names, where: str) -> Table | None:
    fields = [column and column.field for column in map(names.column, header)]
    is_known = all(
        field or name in COUNTERS or name in names.mapped for field, name in zip(fields, header, strict=True)
    )
    if "pc" not in fields or not (is_known or sum(map(bool, fields)) > 1):
        return None
    for name, field in zip(header, fields, strict=True):
        if field and header.count(name) > 1:
            raise InputError(f"{where}: the header has {name} twice; a second slot's is {name}.1")
    if absent := [name for name in names.mapped if name not in header and names.mapped[name]]:
        raise InputError(f"{where}: --columns names {absent[0]}, which the header does not have")
    lists = [name for name, field in zip(header, fields, strict=True) if field in LISTS]
    return Table(separator, header, fields.index("pc"), sum(map(bool, fields)), lists)


def _cells(text: str, separator: str | None) -> list[str]:
    text = text.strip(" \r\n")
    if text.startswith(("#", "/", "[")):
        text = _PREFIX.sub("", text, 1)
    cells = text.split(separator)
    if '"' in text:
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        with suppress(csv.Error):
            cells = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
    return [cell.strip() for cell in cells] if separator else cells
