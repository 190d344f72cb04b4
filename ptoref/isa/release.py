"""One release of the instruction set, as its catalogs and encodings describe it."""

import json
from functools import cache, cached_property
from typing import Any

from ptoref.errors import InputError
from ptoref.extension import RELEASE, Extension, Extensions, read_extensions
from ptoref.isa.decoder import Decoded, Decoder
from ptoref.isa.extending import extended_tables
from ptoref.isa.forms import Form
from ptoref.isa.tables import DataType, SystemRegister, TileOperation
from ptoref.paths import CATALOGS, ENCODINGS

RELEASES = ("0.58.3", "0.58.0")
DEFAULT_RELEASE = RELEASES[0]
_ENCODING_TABLES = ("commands", "scalars", "lengths", "spellings")


class Isa:
    def __init__(self, release: str, extensions: tuple[Extension, ...] = ()) -> None:
        self.release = release
        self.extensions = extensions
        self._extended = extended_tables(self._published, extensions) if extensions else {}
        self.forms = {
            name: Form(name, row, is_command=kind == "commands")
            for kind in ("commands", "scalars")
            for name, row in self._read(kind).items()
        }
        lengths = self._read("lengths")
        self.decoder = Decoder(self.forms.values(), int(lengths["mask"], 16), lengths["bytes"])
        self.decode = self.decoder.decode

    def __repr__(self) -> str:
        return f"<Isa {' + '.join([self.release, *(each.manifest for each in self.extensions)])}>"

    def _read(self, name: str) -> dict[str, Any]:
        return self._extended.get(name) or self._published(name)

    def _published(self, name: str) -> dict[str, Any]:
        folder = ENCODINGS if name in _ENCODING_TABLES else CATALOGS
        return dict(json.loads((folder / self.release / f"{name}.json").read_bytes()))

    @cached_property
    def identity(self) -> dict[str, str]:
        """What the ISA note of an ELF file for this release says."""
        return self._read("release")

    @cached_property
    def spellings(self) -> dict[str, dict[str, str]]:
        return self._read("spellings")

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


def load(release: str = DEFAULT_RELEASE, extensions: Extensions = ()) -> Isa:
    """`extensions` are folders, which are read anew each time, or the `extensions` of another Isa."""
    if release not in RELEASES:
        raise InputError(f"ptoref knows the releases {' and '.join(RELEASES)}, not {release!r}")
    added = read_extensions(extensions)
    if added and release != RELEASE:
        raise InputError(f"{added[0].manifest}: it extends release {RELEASE}, not {release}")
    return _load(release, added)


_load = cache(Isa)
