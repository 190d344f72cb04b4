"""Writes catalogs/ and encodings/ from the JSON that PTO-ISA/pto-spec publishes.

    python -m tools.import_catalogs REFERENCE

REFERENCE has a folder for each release, with that release's published catalogs. Only facts are taken from them.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.import_catalogs import catalogs, forms, spellings
from tools.import_catalogs.published import RELEASES, Published


def files(reference: Path) -> Iterator[tuple[str, str]]:
    """Each file's path in the project, and its text."""
    for release in RELEASES:
        published = Published(reference, release)
        tables = {
            f"catalogs/{release}/release.json": catalogs.identity(published),
            f"catalogs/{release}/tile-operations.json": catalogs.tile_operations(published),
            f"catalogs/{release}/data-types.json": catalogs.data_types(published),
            f"catalogs/{release}/layouts.json": catalogs.layouts(published),
            f"catalogs/{release}/registers.json": catalogs.REGISTERS,
            f"catalogs/{release}/system-registers.json": catalogs.system_registers(published),
            f"encodings/{release}/lengths.json": forms.LENGTHS,
            f"encodings/{release}/commands.json": forms.forms(published, "command"),
            f"encodings/{release}/scalars.json": forms.forms(published, "scalar"),
            f"encodings/{release}/spellings.json": spellings.spellings(published),
        }
        for path, table in tables.items():
            yield path, _one_line_per_entry(table)


def _one_line_per_entry(table: dict[str, Any]) -> str:
    return "{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items()) + "\n}\n"
