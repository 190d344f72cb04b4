"""The list of native twins: the numeric primitives that loops first try in the host's own arithmetic.

The ASL body stays the definition. A twin takes the common cases and leaves it the rest, and the tests hold the two to
the same bits and flags. twins.json has a fingerprint of the ASL on which those tests last passed, and on any other ASL
a twin steps aside. `python -m tools.twins` runs the tests and records the fingerprints again.
"""

import json
from functools import cache
from pathlib import Path

from ptoref.asl.numba.native import PREFETCH, Native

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
    for name, function in {
        "LoadRow": "LoadRowAsRuns",
        "CheckRow": "IsPlainRow",
        "StoreRow": "StoreRowAsRuns",
        "CombineEachLane": "CombineFiniteSums",
    }.items()
}
"""Those of ptoref/machine/rows.asl, which only a machine has."""


WARY_TWINS = {
    name: twin._replace(
        path=f"ptoref.numeric.native_wary:{twin.path.split(':')[1]}", unreached=(*_UNREACHED, "ChoiceOf")
    )
    for name, twin in TWINS.items()
    if name != "AccumulateScaledProduct"
}
"""They take over where a choice of numerics has changed the ASL under a twin."""

RECORDED = TWINS | ROW_TWINS | {f"{name}, wary": twin for name, twin in WARY_TWINS.items()}
"""By their keys in twins.json."""


@cache
def natives() -> dict[str, Native]:
    """The twins, each bound to the ASL that it was tested against."""
    tested = json.loads(FINGERPRINTS.read_bytes())
    bound = {key: twin._replace(tested=tuple(tested[key])) for key, twin in RECORDED.items() if key in tested}
    twins = {name: bound[name]._replace(otherwise=bound.get(f"{name}, wary")) for name in bound if ", " not in name}
    return twins | {"PrefetchHostMemory": PREFETCH}
