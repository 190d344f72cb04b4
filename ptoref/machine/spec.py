"""The executable specification: the files under asl/ and the catalog's bindings, translated for one profile."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ptoref import isa
from ptoref.asl import Program, Source, translate
from ptoref.errors import InputError
from ptoref.extension import Extension, formats
from ptoref.machine import observer
from ptoref.machine.bindings import catalog_asl, read_bindings, step_asl

RELEASE = "0.58.3"
PROFILES = {"hardware": "Hardware", "pto-v0": "PtoV0"}
HOSTED = ("ReadMemory", "WriteMemory", *observer.HOSTS)


def sources(folder: Path, extensions: tuple[Extension, ...] = ()) -> list[Source]:
    files = sorted(folder.rglob("*.asl"))
    if not files:
        raise InputError(f"{folder}: no ASL files here")
    extended = isa.load(RELEASE, extensions)
    glue = catalog_asl(extended, written={file.stem for file in files})
    return [*map(Source.read, files), Source(f"<catalog {RELEASE}>", glue), *_added_sources(extended)]


def _added_sources(extended: isa.Isa) -> Iterator[Source]:
    """What is generated for a declaration bears its name, so that an error there leads back to the manifest."""
    if added := [each for extension in extended.extensions for each in extension.formats]:
        yield Source("<added formats>", f"{formats.rows_asl(added)}\n{formats.uses_asl(added)}")
    for extension in extended.extensions:
        bindings = read_bindings(extended)
        for each in extension.formats:
            yield Source(f"<{extension.manifest}: formats.{each.name}>", formats.name_asl(each))
        for name, *_ in extension.instructions:
            yield Source(f"<{extension.manifest}: instructions.{name}>", step_asl(extended.forms[name], bindings[name]))
        yield from map(Source._make, extension.asl)


@cache
def program(folder: Path, profile: str, extensions: tuple[Extension, ...] = ()) -> Program:
    if profile not in PROFILES:
        raise InputError(f"the profile is {profile!r}; it must be {' or '.join(PROFILES)}")
    config = {"Profile": PROFILES[profile]}
    return translate(sources(folder, extensions), config=config, hosted=HOSTED, with_paths=True)
