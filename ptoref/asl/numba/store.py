"""Gets machine code for routines: from this process, from the disk, or by compiling.

Both a routine's bitcode and a kernel's object file are kept under a hash of what they were made from. That has no
ASL position in it, so unrelated edits and other configurations reuse them.
"""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ptoref.asl import cache as disk
from ptoref.asl.numba import linker
from ptoref.asl.numba.plan import Code
from ptoref.asl.numba.settings import default_numba_settings

Entry = Callable[[Any], int]

_SHELF = disk.Shelf("kernels", capacity=4096)
_bitcode: dict[str, bytes] = {}
_loaded: dict[str, Entry] = {}


def machine_code(routines: Sequence[Code], may_compile: bool = True) -> Entry | None:
    names = list(map(_name, routines))
    name = _digest(*names)
    if name not in _loaded:
        object_code = disk.load(name, _SHELF)
        if object_code is None:
            if not may_compile:
                return None
            object_code = linker.link(map(bitcode, routines))
            disk.store(name, object_code, _SHELF)
        _loaded[name] = linker.load(object_code)
    return _loaded[name]


def bitcode(routine: Code) -> bytes:
    name = _name(routine)
    if name not in _bitcode:
        data = disk.load(name, _SHELF)
        if data is None:
            with default_numba_settings():
                from ptoref.asl.numba.compiler import compile_routine

                data = compile_routine(routine.symbol, routine.source, always_inline=bool(routine.native))
            disk.store(name, data, _SHELF)
        _bitcode[name] = data
    return _bitcode[name]


def _digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:40]


def _name(routine: Code) -> str:
    return _digest(_toolchain(), routine.source, _sources(routine.native.partition(":")[0]) if routine.native else "")


def _file(module: str) -> Path | None:
    try:
        spec = find_spec(module)
    except ModuleNotFoundError:
        return None
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


@cache
def _toolchain() -> str:
    """Numba's version is read from its file, since importing it takes longer than most runs."""
    here, numba = Path(__file__).parent, _file("numba")
    names = "compiler", "float_mode", "halves", "intrinsics", "linker", "primitives", "vectors"
    files = [here / f"{name}.py" for name in names]
    files += [numba.with_name("_version.py")] if numba else []
    return _digest(sys.version, *linker.target(), *(file.read_text("utf-8") for file in files))


@cache
def _sources(module: str) -> str:
    """A hash of the Python files in a native's folder, where its helpers and constants are."""
    file = _file(module)
    return _digest(*(path.read_text("utf-8") for path in sorted(file.parent.glob("*.py")))) if file else ""
