"""The instruction set as data: forms, the decoder, and the catalogs of what exists."""

from ptoref.isa.decoder import LONGEST, Decoded, Illegal
from ptoref.isa.forms import Field, Form
from ptoref.isa.loading import load
from ptoref.isa.release import Isa
from ptoref.isa.tables import DataType, SystemRegister, TileOperation
from ptoref.isa.targets import DEFAULT_TARGET, TARGETS

__all__ = [
    "DEFAULT_TARGET",
    "LONGEST",
    "TARGETS",
    "DataType",
    "Decoded",
    "Field",
    "Form",
    "Illegal",
    "Isa",
    "SystemRegister",
    "TileOperation",
    "load",
]
