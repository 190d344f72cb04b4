"""Tile programs written in Python, and compiled to real binaries. See docs/writing-kernels.md."""

from ptoref.kernel.arrays import Array
from ptoref.kernel.errors import KernelError, KernelFault
from ptoref.kernel.kernel import Kernel
from ptoref.kernel.program import Program, Result
from ptoref.kernel.scalars import Scalar
from ptoref.kernel.shared import SharedTile
from ptoref.kernel.storage import Buffer
from ptoref.kernel.tiles import TileValue
from ptoref.machine.feature_map import FeatureMap

__all__ = [
    "Array",
    "Buffer",
    "FeatureMap",
    "Kernel",
    "KernelError",
    "KernelFault",
    "Program",
    "Result",
    "Scalar",
    "SharedTile",
    "TileValue",
]
