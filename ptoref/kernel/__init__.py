"""Tile programs written in Python, and compiled to real binaries. See docs/writing-kernels.md."""

from ptoref.kernel.arrays import Array
from ptoref.kernel.errors import KernelError, KernelFault
from ptoref.kernel.kernel import Kernel
from ptoref.kernel.program import Program, Result
from ptoref.kernel.scalars import Scalar
from ptoref.kernel.tiles import TileValue

__all__ = ["Array", "Kernel", "KernelError", "KernelFault", "Program", "Result", "Scalar", "TileValue"]
