"""A bit-accurate reference interpreter for the PTO tile ISA."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Public names load on first use, so that the disassembler never pays for the machine's imports.
_HOMES = {
    "FeatureMap": "ptoref.machine.feature_map",
    "InputError": "ptoref.errors",
    "Machine": "ptoref.machine.machine",
    "Mismatch": "ptoref.trace.checker",
    "NotModelledError": "ptoref.errors",
    "PtorefError": "ptoref.errors",
    "Scoreboard": "ptoref.trace.scoreboard",
    "check_trace": "ptoref.trace.checker",
    "write_trace": "ptoref.trace.writer",
    "kernel": "ptoref.kernel",
    "numeric": "ptoref.numeric",
    "assemble": "ptoref.isa.assembler",
    "disassemble": "ptoref.isa.disassembler",
    "gen": "ptoref.gen",
    "image": "ptoref.image",
    "isa": "ptoref.isa",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ptoref' has no attribute {name!r}")
    module = import_module(_HOMES[name])
    return module if module.__name__ == f"ptoref.{name}" else getattr(module, name)
