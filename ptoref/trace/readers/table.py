"""A trace as a table: a header row, then entries between commas, semicolons, tabs or blanks."""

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
    """A record from a table. An empty entry is None."""


class Table(NamedTuple):
    separator: str | None  # None for blanks
    header: list[str]
    pc: int  # the place of the first pc
    known: int  # how many of its columns are our fields
    lists: list[str]  # the columns whose entries are JSON

    def row(self, text: str, where: str) -> Row | None:
        """None for a line that is not a row. A line that is mostly numbers must be a whole row."""
        entries = _entries(text, self.separator)
        if len(entries) > len(self.header) and not any(entries[len(self.header) :]):
            del entries[len(self.header) :]
        fits = len(entries) == len(self.header)
        if not (fits and _NUMBER.fullmatch(entries[self.pc])):
            words = [word for entry in entries for word in re.split(r"[\s,;]+", entry) if word not in _EMPTY]
            if 2 * sum(bool(_NUMBER.fullmatch(word)) for word in words) <= len(words):
                return None
            if not fits:
                raise InputError(f"{where}: the row has {len(entries)} entries, but the header has {len(self.header)}")
        row = Row(zip(self.header, entries, strict=True))
        if "" in entries or "-" in entries:
            row.update({name: None for name, entry in row.items() if entry in _EMPTY})
        for name in self.lists:
            try:
                row[name] = json.loads(row[name] or "null")
            except (ValueError, RecursionError):
                raise InputError(f"{where}: {name} is not a list in JSON, as one entry") from None
        return row

    def has_pc(self, row: dict[str, Any]) -> bool:
        return bool(_NUMBER.fullmatch(row[self.header[self.pc]] or ""))

    def places(self, text: str) -> list[range] | None:
        """Where each entry of a row lies. None if the row has quotes."""
        if '"' in text:
            return None
        places, end = [], len(text) - len(_without_prefix(text.lstrip(" ")))
        for entry in _entries(text, self.separator)[: len(self.header)]:
            start = text.index(entry, end)
            places.append(range(start, end := start + len(entry)))
        return places


def table_under(text: str, names: Names, where: str) -> Table | None:
    """None unless the line is a header row: it has a pc, and either another of our fields or nothing else."""
    separator = max(",;\t", key=text.count)
    for each in (separator, None) if separator in text else (None,):
        entries = _entries(text, each)
        while entries and not entries[-1]:
            entries.pop()
        if each and entries and entries[0] not in names.mapped:
            entries[0] = entries[0].rpartition(": ")[2]
        if each or all(map(_NAME.fullmatch, entries)):
            header = [entry if entry in names.mapped else entry.lower() for entry in entries]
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


def _without_prefix(text: str) -> str:
    return _PREFIX.sub("", text, count=1) if text.startswith(("#", "/", "[")) else text


def _entries(text: str, separator: str | None) -> list[str]:
    text = _without_prefix(text.strip(" \r\n"))
    entries = text.split(separator)
    if '"' in text:
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        with suppress(csv.Error):
            entries = next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
    return [entry.strip() for entry in entries] if separator else entries
