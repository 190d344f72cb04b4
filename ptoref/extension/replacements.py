"""Checks the section `replaces` of a manifest by itself. ptoref/isa/extending.py checks it against the ISA."""

from typing import Any

from ptoref.extension.declarations import field_bits
from ptoref.extension.document import Node

_LINE = (r"[ -~]{0,500}", "a line of up to 500 ASCII characters")
_RANGES = (r"\d{1,4}(-\d{1,4})?(, ?\d{1,4}(-\d{1,4})?){0,255}", 'the values that it may hold, such as "0-5, 7"')


def read_names(node: Node) -> tuple[str, ...]:
    return tuple(each.text(r"[A-Za-z_][\w.]{0,79}", "a name") for each in node.items())


def read_rows(keys: dict[str, Node]) -> dict[str, dict[str, Any]]:
    """What differs in each table of the encodings."""
    forms, spellings = (keys[key].members() if key in keys else {} for key in ("encodings", "spellings"))
    return {
        "forms": {name: None if node.value is None else _read_form(node) for name, node in forms.items()},
        "spellings": {name: _read_spelling(node) for name, node in spellings.items()},
    }


def _read_form(node: Node) -> dict[str, Any]:
    keys = node.record((), ("match", "fields", "constraints", "syntax"))
    row: dict[str, Any] = {}
    if "match" in keys:
        row["match"] = hex(keys["match"].integer(0, (1 << 64) - 1))
    if "fields" in keys:
        row["fields"] = {}
        for name, position in keys["fields"].members().items():
            position._replace(value=name).text(r"[A-Za-z]\w{0,31}", "named with letters and digits")
            field_bits(position, is_register=False)
            row["fields"][name] = position.value
    if "constraints" in keys:
        row["constraints"] = {name: each.text(*_RANGES) for name, each in keys["constraints"].members().items()}
    if "syntax" in keys:
        row["syntax"] = [keys["syntax"].text(*_LINE)]
    return row


def _read_spelling(node: Node) -> dict[str, str]:
    words = node.members()
    for value, word in words.items():
        word._replace(value=value).text(r"0|[1-9]\d{0,3}", "keyed by a field's value, in decimal")
    return {value: word.text(*_LINE) for value, word in words.items()}
