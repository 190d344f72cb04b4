"""The instruction set of a target and its extensions, as catalogs and encodings describe it."""

import json
from functools import cached_property
from typing import Any

from ptoref.extension import Extension
from ptoref.isa.decoder import Decoded, Decoder
from ptoref.isa.extending import extended_tables
from ptoref.isa.forms import Form
from ptoref.isa.replacing import changed_rows, patched
from ptoref.isa.tables import DataType, SystemRegister, TileOperation
from ptoref.isa.targets import DEFAULT_TARGET, read_target
from ptoref.paths import CATALOGS, ENCODINGS

ENCODING_TABLES = ("commands", "scalars", "lengths", "spellings")


class Isa:
    def __init__(self, target: str, extensions: tuple[Extension, ...] = ()) -> None:
        self.target = read_target(target)
        self.extensions = extensions
        self.overlays = (*self.target.overlays, *extensions)
        self.not_modelled = frozenset(name for each in self.overlays for name in each.not_modelled)
        self._extended = extended_tables(self._of_target, extensions) if extensions else {}
        self.forms = {
            name: Form(name, row, is_command=kind == "commands")
            for kind in ("commands", "scalars")
            for name, row in self._read(kind).items()
        }
        lengths = self._read("lengths")
        self.decoder = Decoder(self.forms.values(), int(lengths["mask"], 16), lengths["bytes"])
        self.decode = self.decoder.decode

    def __repr__(self) -> str:
        return f"<Isa {' + '.join([self.target.name, *(each.manifest for each in self.extensions)])}>"

    def _read(self, name: str) -> dict[str, Any]:
        return self._extended.get(name) or self._of_target(name)

    def _of_target(self, name: str) -> dict[str, Any]:
        folder = ENCODINGS if name in ENCODING_TABLES else CATALOGS
        table = dict(json.loads((folder / DEFAULT_TARGET / f"{name}.json").read_bytes()))
        for overlay in self.target.overlays:
            table = patched(table, changed_rows(overlay).get(name, {}))
        return table

    @property
    def identity(self) -> dict[str, str]:
        """What the ISA note of an ELF file for this target says."""
        return self.target.identity

    @cached_property
    def spellings(self) -> dict[str, dict[str, str]]:
        return self._read("spellings")

    @cached_property
    def hands(self) -> tuple[str, ...]:
        """The letter of each hand, in the order of their codes."""
        return tuple(self.spellings["hand"].values())

    @cached_property
    def local_tile_names(self) -> tuple[str, ...]:
        """The names from t#1 on, in the order of their codes."""
        return tuple(self.spellings["source_tile"].values())

    @cached_property
    def ages(self) -> int:
        """How many of the newest tiles of a hand have names."""
        return len(self.local_tile_names) // len(self.hands)

    @cached_property
    def registers(self) -> dict[str, int]:
        return self._read("registers")

    @cached_property
    def layouts(self) -> dict[str, int]:
        return self._read("layouts")

    @cached_property
    def data_types(self) -> dict[str, DataType]:
        return {name: DataType(name, **row) for name, row in self._read("data-types").items()}

    @cached_property
    def system_registers(self) -> dict[str, SystemRegister]:
        rows = self._read("system-registers")
        return {name: SystemRegister(name, **row | {"address": int(row["address"], 16)}) for name, row in rows.items()}

    @cached_property
    def tile_operations(self) -> dict[str, TileOperation]:
        starts = [form for form in self.forms.values() if form.starts or form.selector]
        operations = {}
        for name, row in self._read("tile-operations").items():
            forms = [form.name for form in starts if form.starts == name]
            operations[name] = TileOperation(name, **row, forms=tuple(forms or (f.name for f in starts if f.selector)))
        return operations

    @cached_property
    def _selected(self) -> dict[tuple[str, int], TileOperation]:
        return {(form, each.selector): each for each in self.tile_operations.values() for form in each.forms}

    def tile_operation(self, decoded: Decoded) -> TileOperation | None:
        """The tile operation whose block this instruction starts, if any."""
        form = decoded.form
        if form.selector:
            return self._selected[form.name, form.field(form.selector).extract(decoded.word)]
        return self.tile_operations[form.starts] if form.starts else None
