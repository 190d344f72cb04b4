"""Lays the rows of a target or an extension over the tables of the release."""

import json
from itertools import combinations
from typing import Any, NoReturn

from ptoref.errors import InputError
from ptoref.extension import Extension
from ptoref.isa.forms import Field, Form

Table = dict[str, Any]


def changed_rows(overlay: Extension) -> dict[str, Table]:
    """By table and by name, the keys that differ. None removes a row, or a key."""
    return dict(json.loads(overlay.rows))


def patched(table: Table, changes: Table) -> Table:
    rows = dict(table)
    for name, change in changes.items():
        if change is None:
            del rows[name]
        elif isinstance(change, dict):
            merged = rows.get(name, {}) | change
            rows[name] = {key: value for key, value in merged.items() if value is not None or key not in change}
        else:
            rows[name] = change
    return rows


def difference(table: Table, wanted: Table) -> Table:
    """The changes with which `patched` makes `wanted` of `table`."""
    changes: Table = dict.fromkeys(name for name in table if name not in wanted)
    for name, row in wanted.items():
        old = table.get(name)
        if isinstance(row, dict) and old and old != row:
            changes[name] = {key: row.get(key) for key in old | row if row.get(key) != old.get(key)}
        elif old != row:
            changes[name] = row
    return changes


def replace_encodings(tables: dict[str, Table], extension: Extension) -> None:
    """Applies and checks an extension's rows. A target's rows are not checked here, but by the project's tests."""

    def refuse(place: str, cause: str) -> NoReturn:
        raise InputError(f"{extension.manifest}: replaces.{place}: {cause}")

    changes = changed_rows(extension)
    for name, words in changes.get("spellings", {}).items():
        if name not in tables["spellings"]:
            refuse(f"spellings.{name}", f"there is no such table; they are {', '.join(tables['spellings'])}")
        tables["spellings"] = patched(tables["spellings"], {name: words})

    before = _overlaps(tables, set(changes.get("forms", ())))
    for name, change in changes.get("forms", {}).items():
        kind = "commands" if name in tables["commands"] else "scalars"
        if name not in tables[kind]:
            refuse(f"encodings.{name}", "the ISA has no such form; `ptoref explain --list` names them all")
        try:
            tables[kind] = patched(tables[kind], {name: change and _with_mask(name, tables, kind, change)})
        except ValueError as error:
            refuse(f"encodings.{name}", str(error))
    for first, second in sorted(_overlaps(tables, set(changes.get("forms", ()))) - before):
        refuse("encodings", f"the encodings of {first} and {second} now overlap")


def _with_mask(name: str, tables: dict[str, Table], kind: str, change: Table) -> Table:
    """Bits that a field gives up become fixed. Bits that the form ignored stay so."""
    old, new = Form(name, tables[kind][name], False), Form(name, tables[kind][name] | change, False)
    bits, length_mask = _field_bits(new.fields), int(tables["lengths"]["mask"], 16)
    if (bits | new.match) >> 8 * old.length or (new.match ^ old.match) & length_mask or bits & length_mask:
        raise ValueError(f"it must keep its length of {8 * old.length} bits, and the low bits that give that")
    if bits.bit_count() != sum(piece.width for field in new.fields for piece in field.pieces):
        raise ValueError("two of its fields share a bit")
    if bits & new.match:
        raise ValueError(f"match has the bits {bits & new.match:#x} set, where the bits of fields must be zero")
    try:
        _ = new.constraints, new.selector and new.field(new.selector)
    except KeyError as error:
        raise ValueError(f"it constrains {error.args[0]}, which is not among its fields") from None
    return change | {"mask": hex((old.mask | _field_bits(old.fields) | new.match) & ~bits)}


def _field_bits(fields: tuple[Field, ...]) -> int:
    bits = 0
    for field in fields:
        bits |= field.insert(-1)
    return bits


def _overlaps(tables: dict[str, Table], names: set[str]) -> set[tuple[str, str]]:
    """The pairs of forms that some word matches both of, where one is among `names`."""
    rows = (tables["commands"] | tables["scalars"]).items() if names else ()
    patterns = sorted((name, int(row["mask"], 16), int(row["match"], 16)) for name, row in rows)
    return {
        (a, b)
        for (a, a_mask, a_match), (b, b_mask, b_match) in combinations(patterns, 2)
        if (a in names or b in names) and not (a_match ^ b_match) & a_mask & b_mask
    }
