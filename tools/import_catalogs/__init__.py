"""Writes catalogs/, encodings/ and the tables of targets/0.58.0/ from the JSON that PTO-ISA/pto-spec publishes.

    python -m tools.import_catalogs REFERENCE

REFERENCE has a folder for each release, with that release's published catalogs. Only facts are taken from them.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ptoref.isa.release import ENCODING_TABLES
from ptoref.isa.replacing import difference
from tools.import_catalogs import catalogs, forms, spellings
from tools.import_catalogs.published import EARLIER, EXECUTED, Published


def files(reference: Path) -> Iterator[tuple[str, str]]:
    """Each file's path in the project, and its text."""
    base = _tables(Published(reference, EXECUTED))
    for name, table in base.items():
        folder = "encodings" if name in ENCODING_TABLES else "catalogs"
        yield f"{folder}/{EXECUTED}/{name}.json", _one_line_per_entry(table)
    for name, table in _tables(Published(reference, EARLIER)).items():
        if name != "release" and (changes := difference(base[name], table)):
            folder = f"targets/{EARLIER}/forms" if name in ENCODING_TABLES else f"targets/{EARLIER}"
            if name == "spellings":  # Some other targets share these modifiers, but not this release's forms.
                modifiers = {key: changes.pop(key) for key in ("add_modifier", "logic_modifier")}
                yield f"targets/{EARLIER}/modifiers/{name}.json", _one_line_per_entry(modifiers)
            yield f"{folder}/{name}.json", _one_line_per_entry(changes)


def _tables(published: Published) -> dict[str, dict[str, Any]]:
    return {
        "release": catalogs.identity(published),
        "tile-operations": catalogs.tile_operations(published),
        "data-types": catalogs.data_types(published),
        "layouts": catalogs.layouts(published),
        "registers": catalogs.REGISTERS,
        "system-registers": catalogs.system_registers(published),
        "lengths": forms.LENGTHS,
        "commands": forms.forms(published, "command"),
        "scalars": forms.forms(published, "scalar"),
        "spellings": spellings.spellings(published),
    }


def _one_line_per_entry(table: dict[str, Any]) -> str:
    return "{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items()) + "\n}\n"
