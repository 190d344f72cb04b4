"""The list of native twins: the numeric primitives that kernels first try in the host's own arithmetic.

The ASL body stays the definition. A twin takes the common cases and leaves it the rest, and
tests/numeric/test_twins.py holds the two to the same bits and flags.
"""

import sys

from ptoref.asl.numba.native import Native

TWINS = {
    name: Native(f"ptoref.numeric.native:{function}", globals=("Flags",), partial=True)
    for name, function in {
        "Convert": "convert",
        "FloatAdd": "add",
        "FloatSub": "sub",
        "FloatMul": "mul",
        "FloatDiv": "div",
        "FloatRecip": "recip",
        "FloatSqrt": "sqrt",
        "FloatRsqrt": "rsqrt",
        "FloatExp": "exp",
        "FloatLog": "log",
        "FloatMulAdd": "mul_add",
        "AccumulateProduct": "accumulate_product",
        "AccumulateScaledProduct": "accumulate_scaled_product",
    }.items()
} | {
    name: Native(f"ptoref.numeric.native_products:{function}", globals=("Flags", "Cells"), partial=True)
    for name, function in {
        "AccumulateProducts": "accumulate_products",
        "AccumulateScaledProducts": "accumulate_scaled_products",
    }.items()
}


def natives() -> dict[str, Native]:
    """The twins, or none if a library has set the processor to flush subnormals or to round in another way."""
    tiny, half_place = sys.float_info.min, sys.float_info.epsilon / 2
    keeps_subnormals = tiny / 2 * 2 == tiny
    rounds_to_nearest = 1 + half_place == 1 and 1 + 1.5 * half_place > 1
    return dict(TWINS) if keeps_subnormals and rounds_to_nearest else {}
