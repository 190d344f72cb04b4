"""The Python signature of each tile operation, made from its row in the catalog."""

from functools import cache
from inspect import Parameter, Signature
from typing import Any

from ptoref.isa import Isa, TileOperation
from ptoref.kernel import ir

NO_PARAMETER = ("destination", "positive", "numeric_control")  # results, and slots that keywords fill
_PLAINER_NAMES = {"direction": "descending", "orientation": "upper"}
_DEFAULTS = {"descending": False, "upper": False, "multiplier": 1.0, "sort_width": 32}
_ZERO_BY_DEFAULT = ("start", "diagonal", "zero_point", "row_offset", "column_offset", "position_m", "position_k")
_KEYWORDS = {"RMode": ("rounding", None), "Sat": ("saturate", False)}
_KEEP_LAYOUT = ("TMOV", "GMOV", "TINSERT", "MGATHER_MASK")  # A source must have the layout of the result.
_POST_PROCESSING = {"scale": None, "offset": 0, "shift": None, "relu": False}
_POST_PROCESSING |= {"row_max": False, "group_max": None, "max_abs": False}


def model_of(operation: TileOperation) -> str:
    """The ISA's own operation that this one is, or is like."""
    return operation.like or operation.name


def parameter_name(role: str) -> str:
    return _PLAINER_NAMES.get(role, role).replace("-", "_")


@cache
def signature(isa: Isa, name: str) -> Signature:
    """The operands in the catalog's order, each named for its role, and then the keywords."""
    operation = isa.tile_operations[name]
    parameters: list[Parameter] = []
    for slot, role in operation.operands.items():
        if not slot.startswith(NO_PARAMETER):
            each = parameter_name(role)
            each = slot if any(each == earlier.name for earlier in parameters) or not each.isidentifier() else each
            default = 0 if each in _ZERO_BY_DEFAULT else _DEFAULTS.get(each, Parameter.empty)
            if default is Parameter.empty:
                parameters = [earlier.replace(default=default) for earlier in parameters]
            parameters.append(Parameter(each, Parameter.POSITIONAL_OR_KEYWORD, default=default))
    keywords: dict[str, Any] = {"shape": None, "dtype": None}
    keywords |= dict(_KEYWORDS[field] for field in operation.attributes if field in _KEYWORDS)
    if operation.pad_field == "pad-value":
        keywords["pad"] = "Zero"
    if "Layout" in operation.attributes and "destination0" in operation.operands and operation.name not in _KEEP_LAYOUT:
        keywords["layout"] = ir.ROW_MAJOR
    if operation.family == "CUBE":
        keywords |= _POST_PROCESSING
    if model_of(operation) == "TIMG2COL":
        keywords["feature_map"] = None
    return Signature(parameters + [Parameter(n, Parameter.KEYWORD_ONLY, default=v) for n, v in keywords.items()])
