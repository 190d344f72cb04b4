"""Gets the machine code of routines: from this process, from the disk, or by compiling them.

An object file, and the bitcode of a native, are kept under a hash of what they were made from. No position in the ASL
goes into that hash, so they outlast unrelated edits, and serve other configurations.
"""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ptoref.asl import cache as disk
from ptoref.asl import progress
from ptoref.asl.native import linker
from ptoref.asl.native.linker import Kind, MachineCode
from ptoref.asl.native.plan import Build, Code
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.asl.numba.settings import default_numba_settings
from ptoref.garbage import collecting_later

_SUBFOLDER = disk.Subfolder("loops", capacity=4096)
_loaded: dict[str, MachineCode] = {}


@default_float_mode()
def machine_code(build: Build, kind: Kind, routines: Callable[[], Sequence[Code]] | None) -> MachineCode | None:
    """`routines` is called only if the cache has no such code. If it is None, the result is None in that case."""
    name = _digest(_toolchain(), kind, build.digest, *map(_sources, build.natives))
    if name not in _loaded:
        export = f"code_{name}"
        object_code = disk.load(name, _SUBFOLDER)
        if object_code is None:
            if not routines:
                return None
            with progress.working(f"compiling {build.name}"), collecting_later():
                object_code = linker.link(routines(), bitcode, kind, export)
            disk.store(name, object_code, _SUBFOLDER)
        _loaded[name] = MachineCode(object_code, export)
    return _loaded[name]


def link(routines: Sequence[Code], kind: Kind) -> bytes:
    return linker.link(routines, bitcode, kind)


@cache
def bitcode(routine: Code) -> bytes:
    assert routine.native
    name = _digest(_toolchain(), routine.source, _sources(routine.native))
    if (data := disk.load(name, _SUBFOLDER)) is None:
        with default_numba_settings():
            from ptoref.asl.numba.compiler import compile_routine

            data = compile_routine(routine.symbol, routine.source)
        disk.store(name, data, _SUBFOLDER)
    return data


def _digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:40]


def _file(module: str) -> Path | None:
    try:
        spec = find_spec(module)
    except ModuleNotFoundError:
        return None
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


@cache
def _toolchain() -> str:
    """A hash of the compilers. Numba's version is read from its file, since the import takes longer than most runs."""
    here, numba = Path(__file__).parent, _file("numba")
    files = [here / "linker.py", linker.RUNTIME, *sorted(here.with_name("numba").glob("*.py"))]
    files += [numba.with_name("_version.py")] if numba else []
    return _digest(sys.version, *linker.target(), *(file.read_text("utf-8") for file in files))


@cache
def _sources(native: str) -> str:
    """A hash of the Python and JSON files in a native's folder, where its helpers and constants are."""
    file = _file(native.partition(":")[0])
    paths = [path for pattern in ("*.py", "*.json") for path in sorted(file.parent.glob(pattern))] if file else []
    return _digest(*(path.read_text("utf-8") for path in paths))
