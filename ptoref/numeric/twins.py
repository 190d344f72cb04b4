"""The list of native twins: the numeric primitives that kernels first try in the host's own arithmetic.

The ASL body stays the definition. A twin takes the common cases and leaves it the rest, and the tests hold the two to
the same bits and flags. twins.json has a fingerprint of the ASL on which those tests last passed, and on any other ASL
a twin steps aside. `python -m tools.twins` runs the tests and records the fingerprints again.
"""

import json
from functools import cache
from pathlib import Path

from ptoref.asl.numba.native import Native

FINGERPRINTS = Path(__file__).with_name("twins.json")
_UNREACHED = ("AddedFormatRow",)  # No twin takes the format of an extension.

TWINS = {
    name: Native(f"ptoref.numeric.native:{function}", ("Flags",), partial=True, unreached=_UNREACHED)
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
    name: Native(f"ptoref.numeric.{function}", ("Flags", "Cells32", "Cells8"), partial=True, unreached=_UNREACHED)
    for name, function in {
        "AccumulateProducts": "native_products:accumulate_products",
        "AccumulateScaledProducts": "native_products:accumulate_scaled_products",
        "AccumulateByRule": "native_sums:accumulate_by_rule",
    }.items()
}

ROW_TWINS = {
    name: Native(f"asl:{function}", partial=True, unreached=(*_UNREACHED, "FaultAt", "Hex"))
    for name, function in {"LoadRow": "LoadRowAsRuns", "CheckRow": "IsPlainRow", "StoreRow": "StoreRowAsRuns"}.items()
}
"""Those of ptoref/machine/rows.asl, which only a machine has."""


@cache
def natives() -> dict[str, Native]:
    """The twins, each bound to the ASL that it was tested against."""
    tested = json.loads(FINGERPRINTS.read_bytes())
    return {name: twin._replace(tested=tested[name]) for name, twin in (TWINS | ROW_TWINS).items() if name in tested}
