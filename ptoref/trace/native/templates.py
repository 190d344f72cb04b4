"""Makes the template of a line of JSON: its fixed text, and where each of its numbers goes in a binary record."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ptoref.machine.commits import FIELDS, LISTS, MOST_LISTED, SHOWN_FIELDS
from ptoref.trace.commit import Record

PASSED_OVER = "place"
"""The field for a number that is not compared."""

_TOKEN = re.compile(
    r'"(?P<key>[^"]*)"\s*:(?:\s*(?P<list>\[)|(?P<bare> *[0-9]+)(?=\s*[,}])'
    r'|\s*"(?P<prefix>0x)?(?P<quoted>[0-9a-fA-F]+)"|\s*"[^"]*"|\s*\w+)|(?P<close>\])'
)


class Piece(NamedTuple):
    text: str
    radix: int  # of the number that follows
    field: int  # the word of the record that takes it


class Template(NamedTuple):
    pieces: list[Piece]
    end: str
    writes: int
    accesses: int
    shown: int


def template_of(line: str, record: Record, fields: Mapping[str, str], bare_hex: frozenset[str]) -> Template | None:
    """`fields` has the field for each key whose value varies; any other value is part of the fixed text.

    The fields in `bare_hex` are hex even without 0x. None if one of the values is not plainly a number.
    """
    lists = {field: record[key] for key, field in fields.items() if field in LISTS}
    if "\\" in line or not all(_is_plain(entries, LISTS[field]) for field, entries in lists.items()):
        return None
    writes, accesses = (len(lists.get(field, ())) for field in LISTS)
    first = {"writes": len(FIELDS), "accesses": len(FIELDS) + 2 * writes}
    pieces, start, inside, numbers = [], 0, "", 0
    for token in _TOKEN.finditer(line):
        field = fields.get(token["key"], "")
        if token["close"] or token["list"]:
            if token["list"] and field not in LISTS and record.get(token["key"]) != []:
                return None
            inside, numbers = field if token["list"] else "", 0
        elif inside or field:
            is_hex = token["quoted"] and (token["prefix"] or (inside or field) in bare_hex)
            if not (is_hex or token["bare"]):
                return None
            if inside:
                keys = LISTS[inside]
                word = first[inside] + numbers - numbers % len(keys) + keys.index(token["key"])
                numbers += 1
            else:
                word = FIELDS[field]
            number = token.span("quoted" if is_hex else "bare")
            pieces.append(Piece(line[start : number[0]], 16 if is_hex else 10, word))
            start = number[1]
    words = [piece.field for piece in pieces if piece.field != FIELDS[PASSED_OVER]]
    shown = [FIELDS[field] for field in fields.values() if field in SHOWN_FIELDS]
    if sorted(words) != sorted([*shown, *range(len(FIELDS), first["accesses"] + 4 * accesses)]):
        return None
    return Template(pieces, line[start:], writes, accesses, sum(1 << word for word in shown))


def _is_plain(entries: object, keys: tuple[str, ...]) -> bool:
    return (
        isinstance(entries, list)
        and len(entries) <= MOST_LISTED
        and all(isinstance(entry, dict) and entry.keys() == set(keys) for entry in entries)
    )
