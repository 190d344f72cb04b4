"""The processor's own IEEE exception flags, which cost nothing to raise.

LLVM does not know that arithmetic raises flags. So between `clear` and `raised` a native must do only the arithmetic
whose flags it wants, in explicit vectors, on values that it loads after `clear` and stores before `raised`.
"""

import ctypes
import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.asl.numba.intrinsics import I32, I64, primitive, resize

_C = ctypes.PyDLL(None)


@default_float_mode()
def _raised_by(operation: Callable[[float], object], operand: float) -> int:
    _C.feclearexcept(-1)
    operation(operand)
    return int(_C.fetestexcept(-1))


# C gives each flag another bit on each kind of processor, so the bits are found by raising them.
INEXACT = _raised_by(lambda x: x / 3, 1.0)
INVALID = _raised_by(lambda x: x - x, math.inf)
OVERFLOW = _raised_by(lambda x: x * x, 2.0**1000) & ~INEXACT
UNDERFLOW = _raised_by(lambda x: x * x, 2.0**-1000) & ~INEXACT

ARE_KEPT = all(flag.bit_count() == 1 for flag in (INEXACT, INVALID, OVERFLOW, UNDERFLOW))
"""Some emulators keep no flags."""

IS_TINY_AFTER_ROUNDING = not _raised_by(ctypes.c_float, 2.0**-126 - 2.0**-152) & UNDERFLOW
"""IEEE 754 leaves this open. It holds on x86, and not on Arm."""


def _c_function(name: str) -> Any:
    def build(builder: Any, mask: Any) -> Any:
        function = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(I32, [I32]))
        return builder.zext(builder.call(function, [resize(builder, mask, 32)]), I64)

    return primitive(types.int64, build)


raised = _c_function("fetestexcept")
"""`raised(mask)` gives the flags of the mask that are set."""

clear = _c_function("feclearexcept")
"""`clear(mask)` clears them. It takes about a hundred cycles."""
