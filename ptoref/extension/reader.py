"""Reads the folder of an extension."""

import json
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from ptoref.errors import InputError
from ptoref.extension.declarations import read_format, read_instruction, read_operation
from ptoref.extension.document import Node, shown
from ptoref.extension.model import VERSION, Extension, procedure
from ptoref.extension.outline import headings
from ptoref.extension.replacements import read_names, read_rows
from ptoref.files import MIB, StrPath, decode_text, read_bytes

MANIFEST = "extension.json"

MAX_FILE_BYTES = MIB
MAX_ASL_FILES = 256
MAX_ASL_BYTES = 4 * MIB
MAX_DECLARATIONS = 256  # of each kind

Extensions = Iterable[StrPath | Extension]

_T = TypeVar("_T")


def read_extensions(extensions: Extensions) -> tuple[Extension, ...]:
    """A folder that is named twice counts once."""
    if isinstance(extensions, str | os.PathLike):
        extensions = [extensions]
    found: dict[str, Extension] = {}
    for each in extensions:
        extension = each if isinstance(each, Extension) else read_extension(Path(each))
        found.setdefault(os.path.realpath(Path(extension.manifest).parent), extension)
    return tuple(found.values())


def read_extension(folder: Path) -> Extension:
    if not os.path.isfile(folder / MANIFEST):  # noqa: PTH113 (Path.is_file raises on some names.)
        raise InputError(f"{folder}: an extension is a folder with a file {MANIFEST}, and this is not one")
    manifest = str(folder / MANIFEST)
    root = Node.parse(decode_text(read_bytes(manifest, MAX_FILE_BYTES), manifest), manifest)
    # The version is checked first, because a later version may have other keys.
    version = root.members().get("version") or root.refuse(f'it has no "version"; add "version": {VERSION}')
    if type(version.value) is not int or not 1 <= version.value <= VERSION:
        version.refuse(f"it is {shown(version.value)}; this ptoref reads manifests of versions 1 to {VERSION}")
    keys = root.record(("version",), ("formats", "tile_operations", "instructions", "replaces", "not_modelled"))
    if version.value == 1 and (new := keys.get("replaces") or keys.get("not_modelled")):
        new.refuse('it needs "version": 2')
    replaced = keys["replaces"].record((), ("functions", "encodings", "spellings")) if "replaces" in keys else {}

    def section(key: str, read: Callable[[str, Node], _T]) -> tuple[_T, ...]:
        members = keys[key].members() if key in keys else {}
        if len(members) > MAX_DECLARATIONS:
            keys[key].refuse(f"it has {len(members)} entries; the limit is {MAX_DECLARATIONS}")
        return tuple(read(name, members[name]) for name in sorted(members))

    extension = Extension(
        manifest,
        section("formats", read_format),
        section("tile_operations", read_operation),
        section("instructions", read_instruction),
        _read_asl(folder),
        replaces=read_names(replaced["functions"]) if "functions" in replaced else (),
        rows=json.dumps(read_rows(replaced)),
        not_modelled=read_names(keys["not_modelled"]) if "not_modelled" in keys else (),
        version=version.value,
    )
    _require_procedures(extension)
    return extension


def _read_asl(folder: Path) -> tuple[tuple[str, str], ...]:
    """Hidden files are left out, because editors keep their locks and copies under such names."""
    files = sorted(each for each in folder.glob("[!.]*.asl") if each.is_file() and each.stat().st_size)
    if len(files) > MAX_ASL_FILES or sum(each.stat().st_size for each in files) > MAX_ASL_BYTES:
        raise InputError(f"{folder}: its ASL is past the limit of {MAX_ASL_FILES} files and {MAX_ASL_BYTES // MIB} MiB")
    texts = (decode_text(read_bytes(each, MAX_FILE_BYTES), each) for each in files)
    return tuple((str(file), re.sub(r"\r\n?", "\n", text)) for file, text in zip(files, texts, strict=True))


def _require_procedures(extension: Extension) -> None:
    """Each added name needs its procedure. Without this check, the translator would blame generated code."""
    declared = (each for _, text in extension.asl for each in headings(text).items())
    is_bare = {name: not (heading.parameters or heading.has_result) for name, heading in declared}
    wanted = [
        *(("tile_operations", each.name, []) for each in extension.operations),
        *(("instructions", each.name, [field for field, _ in each.fields]) for each in extension.instructions),
    ]
    for section, name, fields in wanted:
        if is_bare.get(procedure(name)) != (not fields):
            heading = f"func {procedure(name)}({', '.join(f'{field}: integer' for field in fields)})"
            raise InputError(f"{extension.manifest}: {section}.{name}: no .asl file beside it has `{heading}`")
