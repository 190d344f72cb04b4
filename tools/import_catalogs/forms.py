"""Turns a published form into ours: a name, mask and match, fields, constraints and syntax."""

import re
from collections import Counter
from collections.abc import Iterator

from ptoref.isa.forms import ranges_text
from tools.import_catalogs.published import Published, Row
from tools.import_catalogs.syntax import command_syntax, scalar_syntax

LENGTHS = {"mask": "0xf", "bytes": [2, 4] * 7 + [6, 8]}

# The official machine faults on these commands whatever their fields hold.
_REFUSED = {"ESAVE", "ERCOV", "XB"}


def forms(published: Published, kind: str) -> Row:
    rows = published.read(f"{kind}-forms")["forms"]
    counts = Counter(row["mnemonic"] for row in rows)
    table = {}
    for official in rows:
        mnemonic = official["mnemonic"].replace(" ", ".")
        name = mnemonic + (_suffix(official) if counts[official["mnemonic"]] > 1 else "")
        table[name] = _form(published, kind, name, official | {"mnemonic": mnemonic})
        for variant in official.get("encoding_variants", ()):
            alias = f"BSTART.{variant['name']}"
            row = official | {"mnemonic": alias, "encoding": variant["encoding"], "asm": f"{alias} DataType"}
            extra = {"starts": table[name]["starts"], "function": variant["function"], "variant_of": name}
            table[alias] = _form(published, kind, alias, row) | extra
    return dict(sorted(table.items()))


def _suffix(row: Row) -> str:
    """The suffix that distinguishes this form's name from those of the other forms of its mnemonic."""
    if row["mnemonic"] == "B.IOT":
        sources = row["asm"].count("SrcTile")
        return "." + "_".join([f"SRC{sources}"] * bool(sources) + ["DST"] * ("DstTile" in row["asm"]))
    word = re.search(r"\b(LB\d|TRACE|FALL|DIRECT|COND|I?CALL|IND|RET)\b", row["asm"])
    return f".{word[1]}" if word else ""


def _form(published: Published, kind: str, name: str, row: Row) -> Row:
    mask, match = (
        sum(int(part[key], 16) << 32 * part["index"] for part in row["encoding"]) for key in ("mask", "match")
    )
    fields = {re.sub(r"\W", "_", field["name"]): field for field in row["fields"] if not _is_fixed(field, mask)}
    digits = row["length_bits"] // 4
    form = {
        "mnemonic": row["mnemonic"] if row["mnemonic"] != name else None,
        "family": row["semantic_family"],
        "length": row["length_bits"] // 8,
        "mask": f"0x{mask:0{digits}x}",
        "match": f"0x{match:0{digits}x}",
        "fields": {name: _position(field) for name, field in fields.items()},
        "constraints": dict(_constraints(published, row, fields)),
        **_rules(published, row),
        "syntax": (command_syntax if kind == "command" else scalar_syntax)(published, row, fields),
    }
    return {key: value for key, value in form.items() if value not in (None, {})}


def _is_fixed(field: Row, mask: int) -> bool:
    return all(~mask >> piece["instruction_lsb"] & (1 << piece["width"]) - 1 == 0 for piece in field["pieces"])


def _position(field: Row) -> str:
    pieces = sorted(field["pieces"], key=lambda piece: -piece["value_lsb"])
    words = ["signed"] * (field["signedness"] == "signed")
    for piece in pieces:
        low, width = piece["instruction_lsb"], piece["width"]
        words.append(f"{low + width - 1}:{low}" if width > 1 else str(low))
    if shift := pieces[-1]["value_lsb"]:
        words.append(f"<<{shift}")
    assert shift + sum(piece["width"] for piece in pieces) == field["width"], field
    return " ".join(words)


def _constraints(published: Published, row: Row, fields: Row) -> Iterator[tuple[str, str]]:
    for rule in row["constraints"]:
        if rule["field"] in fields:
            count = 1 << fields[rule["field"]]["width"]
            allowed = rule["values"] if rule["operator"] == "one-of" else set(range(count)) - {rule["value"]}
            if len(allowed) < count:
                yield rule["field"], ranges_text(allowed)
    if row["mnemonic"] == "BSTART.TEPL":
        operations = published.read("tile-operations")["operations"]
        yield "Mode,Function", ranges_text(int(row["selector"], 16) for row in operations if row["family"] == "TEPL")
    if row["mnemonic"] == "HL.QMT" and published.executed:
        yield "s,r", "0-2"  # A queue cannot be suspended and restored at once.


def _rules(published: Published, row: Row) -> Row:
    """The tile operation that a form starts, and the rules of legality that only the official ASL states."""
    if row["mnemonic"] == "BSTART.TEPL":
        return {"selector": "Mode,Function"}
    for operation in published.read("tile-operations")["operations"]:
        if operation["command_mnemonic"] == row["mnemonic"]:
            return {"starts": operation["name"], "function": operation["function"]}
    if published.executed and row["mnemonic"] in _REFUSED:
        return {"refused": True}
    return {}
