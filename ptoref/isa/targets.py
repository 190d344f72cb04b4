"""The dialects of the ISA that ptoref knows. Each is release 0.58.3 and a folder under targets/ of what differs."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ptoref.errors import InputError
from ptoref.extension import Extension
from ptoref.image import Image
from ptoref.image.elf_format import MACHINE
from ptoref.image.model import LINKED_KINDS
from ptoref.paths import CATALOGS, TARGET_FOLDERS

DEFAULT_TARGET = "0.58.3"
_MANIFEST = "target.json"
TARGETS = (DEFAULT_TARGET, *sorted(each.parent.name for each in TARGET_FOLDERS.glob(f"*/{_MANIFEST}")))


class Target(NamedTuple):
    name: str
    identity: dict[str, str]  # what the ISA note of its ELF files says
    elf_machine: int
    platform: dict[str, Any]  # how its programs start and end: see ptoref/machine/platform.py
    overlays: tuple[Extension, ...]  # each on top of those before it


@cache
def read_target(name: str) -> Target:
    if name not in TARGETS:
        raise InputError(f"there is no target {name!r}; the targets are {', '.join(TARGETS)}")
    if name == DEFAULT_TARGET:
        return Target(name, _read_json(CATALOGS / name / "release.json"), MACHINE, {}, ())
    manifest = _read_json(TARGET_FOLDERS / name / _MANIFEST)
    return Target(
        name,
        manifest.get("identity", {"release": name}),
        int(manifest.get("elf_machine", hex(MACHINE)), 16),
        manifest.get("platform", {}),
        tuple(_read_overlay(TARGET_FOLDERS / each) for each in (*manifest.get("builds_on", ()), name)),
    )


def _read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))


def _read_overlay(folder: Path) -> Extension:
    """A subfolder with a manifest of its own is another overlay."""
    manifest = _read_json(folder / _MANIFEST)
    others = [each.parent for each in folder.glob(f"*/{_MANIFEST}")]
    files = (each for each in sorted(folder.rglob("*.asl")) if not any(map(each.is_relative_to, others)))
    tables = {each.stem: _read_json(each) for each in sorted(folder.glob("*.json")) if each.name != _MANIFEST}
    return Extension(
        str(folder / _MANIFEST),
        asl=tuple((str(each), each.read_text(encoding="utf-8")) for each in files),
        replaces=tuple(manifest.get("replaces", ())),
        rows=json.dumps(tables),
        not_modelled=tuple(manifest.get("not_modelled", ())),
    )


def target_of(image: Image) -> str | None:
    """The target that an ELF file's note or machine number names, if either does."""
    if image.release is not None or image.elf_machine is None:
        return image.release
    users = [name for name in TARGETS if read_target(name).elf_machine == image.elf_machine]
    return users[0] if len(users) == 1 else None


def choose_target(image: Image, stated: str | None) -> str:
    """The target on which to run a program. `stated` is the user's choice."""
    named = target_of(image)
    if not stated and named not in (*TARGETS, None):
        raise InputError(f"{image.name}: it was built for release {named}; the targets are {', '.join(TARGETS)}")
    name = stated or named or DEFAULT_TARGET
    require_built_for(image, read_target(name), is_stated=stated is not None)
    return name


def require_built_for(image: Image, target: Target, is_stated: bool) -> None:
    """An ELF file that does not name its target passes only if the user has stated one."""
    named = target_of(image)
    if named is None and image.kind in LINKED_KINDS and not is_stated:
        raise InputError(f"{image.name}: it has no ISA note; name its target with --isa: one of {', '.join(TARGETS)}")
    if named not in (None, target.name):
        raise InputError(
            f"{image.name}: it was built for {named}, not {target.name}; targets give the same bytes other meanings"
        )
    for key, value in target.identity.items():
        if image.identity and (found := image.identity.get(key)) != value:
            raise InputError(f"{image.name}: its ISA note has {key} {found!r}, but {target.name} has {value!r}")
