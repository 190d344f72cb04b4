"""A bit-accurate reference interpreter for the PTO tile ISA."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Public names load on first use, so that the disassembler never pays for the machine's imports.
_HOMES = {
    "FeatureMap": "ptoref.machine.feature_map",
    "InputError": "ptoref.errors",
    "Machine": "ptoref.machine.machine",
    "Mismatch": "ptoref.trace.report",
    "NotModelledError": "ptoref.errors",
    "PtorefError": "ptoref.errors",
    "RaceFinder": "ptoref.machine.races",
    "Scoreboard": "ptoref.trace.scoreboard",
    "assemble": "ptoref.isa.assembler",
    "check_trace": "ptoref.trace.checker",
    "disassemble": "ptoref.isa.disassembler",
    "gen": "ptoref.gen",
    "image": "ptoref.image",
    "isa": "ptoref.isa",
    "kernel": "ptoref.kernel",
    "numeric": "ptoref.numeric",
    "write_trace": "ptoref.trace.writer",
}

if TYPE_CHECKING:
    from ptoref import gen as gen
    from ptoref import image as image
    from ptoref import isa as isa
    from ptoref import kernel as kernel
    from ptoref import numeric as numeric
    from ptoref.errors import InputError as InputError
    from ptoref.errors import NotModelledError as NotModelledError
    from ptoref.errors import PtorefError as PtorefError
    from ptoref.isa.assembler import assemble as assemble
    from ptoref.isa.disassembler import disassemble as disassemble
    from ptoref.machine.feature_map import FeatureMap as FeatureMap
    from ptoref.machine.machine import Machine as Machine
    from ptoref.machine.races import RaceFinder as RaceFinder
    from ptoref.trace.checker import check_trace as check_trace
    from ptoref.trace.report import Mismatch as Mismatch
    from ptoref.trace.scoreboard import Scoreboard as Scoreboard
    from ptoref.trace.writer import write_trace as write_trace
else:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'ptoref' has no attribute {name!r}")
        module = import_module(_HOMES[name])
        return module if module.__name__ == f"ptoref.{name}" else getattr(module, name)

    def __dir__() -> list[str]:
        return __all__
