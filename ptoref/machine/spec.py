"""The executable specification: the files under asl/ and the catalog's bindings, translated for one profile."""

from functools import cache
from pathlib import Path

from ptoref import isa
from ptoref.asl import Program, Source, translate
from ptoref.errors import InputError
from ptoref.machine import observer
from ptoref.machine.bindings import catalog_asl

RELEASE = "0.58.3"
PROFILES = {"hardware": "Hardware", "pto-v0": "PtoV0"}
HOSTED = ("ReadMemory", "WriteMemory", *observer.HOSTS)


def sources(folder: Path) -> list[Source]:
    files = sorted(folder.rglob("*.asl"))
    if not files:
        raise InputError(f"{folder}: no ASL files here")
    glue = catalog_asl(isa.load(RELEASE), written={file.stem for file in files})
    return [*map(Source.read, files), Source(f"<catalog {RELEASE}>", glue)]


@cache
def program(folder: Path, profile: str) -> Program:
    if profile not in PROFILES:
        raise InputError(f"the profile is {profile!r}; it must be {' or '.join(PROFILES)}")
    return translate(sources(folder), config={"Profile": PROFILES[profile]}, hosted=HOSTED, with_paths=True)
