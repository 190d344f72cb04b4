"""Bit-exact arithmetic in every format of the ISA, on integers and on NumPy arrays. See docs/numerics.md.

Operands are bit patterns, and every operation returns `(bits, flags)`. The arithmetic itself is in asl/numeric.
"""

from ptoref.numeric import formats
from ptoref.numeric.describe import describe
from ptoref.numeric.formats import from_numpy, to_numpy
from ptoref.numeric.numerics import Numerics, load_numerics
from ptoref.numeric.operations import (
    DZ,
    NV,
    NX,
    OF,
    UF,
    add,
    compare,
    convert,
    div,
    dot,
    exp,
    fma,
    from_number,
    log,
    maximum,
    minimum,
    mul,
    recip,
    remainder,
    rsqrt,
    sqrt,
    sub,
)

__all__ = [
    "DZ",
    "NV",
    "NX",
    "OF",
    "UF",
    "Numerics",
    "add",
    "compare",
    "convert",
    "describe",
    "div",
    "dot",
    "exp",
    "fma",
    "formats",
    "from_number",
    "from_numpy",
    "load_numerics",
    "log",
    "maximum",
    "minimum",
    "mul",
    "recip",
    "remainder",
    "rsqrt",
    "sqrt",
    "sub",
    "to_numpy",
]
