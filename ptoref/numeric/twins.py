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
_RUNS_WITH_SCALES = ("Flags", "Cells32", "Cells8")


def _twin(function: str, *globals_: str) -> Native:
    return Native(f"ptoref.numeric.natives.{function}", globals_, partial=True, unreached=_UNREACHED)


TWINS = {
    "Convert": _twin("elements:convert", "Flags"),
    "FloatAdd": _twin("elements:add", "Flags"),
    "FloatSub": _twin("elements:sub", "Flags"),
    "FloatMul": _twin("elements:mul", "Flags"),
    "FloatDiv": _twin("elements:div", "Flags"),
    "FloatRecip": _twin("elements:recip", "Flags"),
    "FloatSqrt": _twin("elements:sqrt", "Flags"),
    "FloatRsqrt": _twin("elements:rsqrt", "Flags"),
    "FloatExp": _twin("elements:exp", "Flags"),
    "FloatLog": _twin("elements:log", "Flags"),
    "FloatMulAdd": _twin("elements:mul_add", "Flags"),
    "AccumulateProduct": _twin("elements:accumulate_product", "Flags"),
    "AccumulateScaledProduct": _twin("elements:accumulate_scaled_product", "Flags"),
    "AccumulateFloatProducts": _twin("products:accumulate_floats", "Flags", "Cells32"),
    "AccumulateIntegerProducts": _twin("products:accumulate_integers", "Cells32"),
    "AccumulateScaledProducts": _twin("scaled_products:accumulate_scaled", *_RUNS_WITH_SCALES),
    "AccumulateByRule": _twin("grouped_sums:accumulate_by_rule", *_RUNS_WITH_SCALES),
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
"""The twins in ptoref/machine/rows.asl, which only a machine has."""


CONSERVATIVE_TWINS = {
    name: twin._replace(
        path=f"ptoref.numeric.natives.conservative:{twin.path.split(':')[1]}", unreached=(*_UNREACHED, "ChoiceOf")
    )
    for name, twin in TWINS.items()
    if name not in ("AccumulateScaledProduct", "AccumulateIntegerProducts")
}
"""These take over where a choice of numerics has changed the ASL under a twin."""

RECORDED = TWINS | ROW_TWINS | {f"{name}, conservative": twin for name, twin in CONSERVATIVE_TWINS.items()}
"""All the twins, by their keys in twins.json."""


@cache
def natives() -> dict[str, Native]:
    """The twins, each bound to the ASL that it was tested against."""
    tested = json.loads(FINGERPRINTS.read_bytes())
    bound = {key: twin._replace(tested=tuple(tested[key])) for key, twin in RECORDED.items() if key in tested}
    twins = {
        name: bound[name]._replace(otherwise=bound.get(f"{name}, conservative")) for name in bound if ", " not in name
    }
    return twins | {"PrefetchHostMemory": PREFETCH}
