"""The instruction set as data: forms, the decoder, and the catalogs of what exists."""

from ptoref.isa.decoder import LONGEST, Decoded, Illegal
from ptoref.isa.forms import Field, Form
from ptoref.isa.release import DEFAULT_RELEASE, RELEASES, Isa, load
from ptoref.isa.tables import DataType, SystemRegister, TileOperation

__all__ = [
    "DEFAULT_RELEASE",
    "LONGEST",
    "RELEASES",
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
