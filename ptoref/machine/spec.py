"""The executable specification: asl/, the overlays of a target and of extensions, and the ASL written from catalogs."""

import os
import pickle
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from ptoref import paths
from ptoref.asl import Native, Program, Source, translate
from ptoref.asl import cache as disk
from ptoref.asl.numba.native import MOVE, RUN_ADDRESS
from ptoref.errors import InputError
from ptoref.extension import Extension, formats
from ptoref.extension.migration import clashing_names, migrated, retired_functions, version1_procedures
from ptoref.extension.outline import Heading, headings
from ptoref.isa import Isa
from ptoref.isa.extending import ADDED_FAMILY
from ptoref.machine import observer, tlb
from ptoref.machine.bindings import Binding, bind, catalog_asl, step_asl
from ptoref.numeric import twins
from ptoref.numeric.numerics import DEFAULT, Numerics

PROFILES = {"hardware": "Hardware", "pto-v0": "PtoV0"}
HOSTED = ("ReadMemory", "WriteMemory", *tlb.HOSTED, *observer.HOSTS)

_BINDINGS_SUBFOLDER = disk.Subfolder("bindings", capacity=64)
_HERE = Path(__file__).parent
_BINDINGS_DEPEND_ON = (paths.CATALOGS, paths.ENCODINGS, _HERE, _HERE.parent / "extension", _HERE.parent / "isa")


def natives() -> dict[str, Native]:
    """What compiled code calls in place of ASL functions."""
    return tlb.NATIVES | twins.natives() | {"RunRegion": RUN_ADDRESS, "MoveHostMemory": MOVE}


@cache
def base_sources(folder: Path) -> tuple[Source, ...]:
    # This takes a third of the time of Path.rglob, and every process does it.
    files = [f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names if name.endswith(".asl")]
    if not files:
        raise InputError(f"{folder}: no ASL files here")
    return tuple(map(Source.read, sorted(files, key=lambda file: file.split("/"))))


@cache
def functions(isa: Isa, folder: Path = paths.ASL) -> Mapping[str, Heading]:
    """The heading of each function that is in force."""
    found = {name: heading for source in base_sources(folder) for name, heading in headings(source.text).items()}
    for overlay in isa.overlays:
        own = {name: heading for _, text in overlay.asl for name, heading in headings(text).items()}
        _require_listed(overlay, (own.keys() & found.keys()) - _clashing(isa, overlay, folder))
        found |= own
    return found


def _require_listed(overlay: Extension, declared_again: set[str]) -> None:
    """ASL would take a function with other arguments for an overload, and go on calling the old one."""
    for name in sorted(declared_again - set(overlay.replaces)):
        if overlay.version > 1 or name.startswith("Execute_"):
            raise InputError(
                f"{overlay.manifest}: its ASL declares {name}, which the ISA has already; "
                'to replace it, list it under "functions" in the section "replaces" of a manifest of version 2'
            )


def bindings(isa: Isa, folder: Path = paths.ASL) -> Mapping[str, Binding]:
    return _from_catalogs(isa, folder)[0]


@cache
def _from_catalogs(isa: Isa, folder: Path) -> tuple[dict[str, Binding], str]:
    """The bindings, and the ASL that is written from them and the catalogs. Both are slow to make, so are cached."""
    key = disk.key(base_sources(folder), isa.overlays, [disk.digest_of_files(each) for each in _BINDINGS_DEPEND_ON])
    if data := disk.load(key, _BINDINGS_SUBFOLDER):
        return pickle.loads(data)  # type: ignore[no-any-return]
    bound = bind(isa, functions(isa, folder))
    forms = ((isa.forms[name], binding) for name, binding in bound.items())
    steps = [step_asl(form, binding) for form, binding in forms if form.family != ADDED_FAMILY]
    made = bound, "\n".join([*steps, catalog_asl(isa, functions(isa, folder))])
    disk.store(key, pickle.dumps(made), _BINDINGS_SUBFOLDER)
    return made


def sources(isa: Isa, folder: Path = paths.ASL) -> list[Source]:
    return [
        *base_sources(folder),
        Source.read(tlb.SOURCE),
        Source.read(_HERE / "rows.asl"),
        Source(f"<catalog {isa.target.name}>", _from_catalogs(isa, folder)[1]),
        *_overlay_sources(isa, folder),
    ]


def _clashing(isa: Isa, overlay: Extension, folder: Path) -> set[str]:
    """The names of a user's extension that must give way to newer ones of ours."""
    if overlay not in isa.extensions:
        return set()
    of_machine = (path.read_text(encoding="utf-8") for path in _HERE.rglob("*.asl"))
    return clashing_names(overlay, [*(source.text for source in base_sources(folder)), *of_machine])


def _overlay_sources(isa: Isa, folder: Path) -> Iterator[Source]:
    """What is generated for a declaration bears its name, so that an error there leads back to the manifest."""
    if added := [each for extension in isa.extensions for each in extension.formats]:
        yield Source("<added formats>", f"{formats.rows_asl(added)}\n{formats.uses_asl(added)}")
    yield from (Source(*file) for file in retired_functions(isa.extensions))
    for overlay in isa.overlays:
        yield Source(overlay.manifest, "", overlay.replaces)
        for each in overlay.formats:
            yield Source(f"<{overlay.manifest}: formats.{each.name}>", formats.name_asl(each))
        for name, *_ in overlay.instructions:
            step = step_asl(isa.forms[name], bindings(isa, folder)[name])
            yield Source(f"<{overlay.manifest}: instructions.{name}>", step)
        yield from (Source(*file) for file in migrated(overlay, _clashing(isa, overlay, folder)))
    yield from (Source(*file) for file in version1_procedures(isa.extensions))


@cache
def program(isa: Isa, profile: str, folder: Path = paths.ASL, numerics: Numerics = DEFAULT, pes: int = 1) -> Program:
    if profile not in PROFILES:
        raise InputError(f"the profile is {profile!r}; it must be {' or '.join(PROFILES)}")
    if numerics.settings and profile != "hardware":
        raise InputError(f"numerics {numerics.name}: the profile {profile} has no real arithmetic; it must be hardware")
    config, all_sources = {"Profile": PROFILES[profile], **numerics.config()}, sources(isa, folder)
    if pes == 4:
        config["StreamCount"] = "4"
        room = Source("<streams>", "constant StreamsWithRoom = 4;", ("StreamsWithRoom",))
        all_sources += room, Source.read(_HERE / "streams/schedule.asl")
    return translate(all_sources, config=config, hosted=HOSTED)
