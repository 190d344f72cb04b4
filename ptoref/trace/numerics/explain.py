"""Looks for the choice of numerics that would explain a tile that differs."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from numpy.typing import NDArray

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.numeric.choices import ERROR_BOUND, MODES, POINTS, Value, toml_value
from ptoref.numeric.numerics import NAMES, Numerics, load_numerics
from ptoref.trace.numerics.bounds import FUNCTIONS, tile_errors
from ptoref.trace.numerics.trials import Trials

Change = tuple[str, Mapping[str, Value]]  # what it is in words, and the keys

_GROUP_SIZES = (4, 8, 16, 32, 2, 64)
_GROUP_WIDTHS = (*((bits, 23) for bits in range(23, 29)), (13, 13))  # alignment_bits and sum_bits
_WORTH_A_HINT = 64  # last places; a greater error is more likely a fault than an approximation

_OF_ELEMENTS: dict[str, str] = {
    "flush_inputs": "another treatment of subnormal inputs",
    "flush_results": "another treatment of subnormal results",
    "tininess": "another test for tininess",
    "rounded_zero": "another sign for what rounds to zero",
    "exact_zero": "another sign for an exact zero",
    "range_test": "another test for overflow",
    "saturated_nan": "another saturation of NaNs",
    "saturated_infinity": "another saturation of infinities",
    "integer_overflow": "another integer for a value out of range",
    "integer_nan": "another integer for a NaN",
    "remainder": "another sign of the remainder",
}
_GO_TOGETHER = (
    ("flush_inputs", "flush_results", "another treatment of subnormals"),
    ("saturated_nan", "saturated_infinity", "another saturation of NaNs and infinities"),
    ("integer_overflow", "integer_nan", "other integers for NaNs and for values out of range"),
)


@default_float_mode()
def explanation(machine: Machine, step: Step, index: int, actual: NDArray[Any]) -> str:
    """A sentence, if some choice gives every element of `actual`. The machine has just run the step."""
    operation, tile = step.isa.tile_operations.get(step.operation or ""), step.tiles[index]
    if machine.profile != "hardware" or not operation or operation.family == "TLSU":
        return ""
    if "REM" in operation.name or any(each.format.is_float for each in (tile, *step.sources)):
        trials = Trials(machine, step, index)
        for words, numerics in _candidates(machine.numerics, step) if trials.prepare() else ():
            if (result := trials.result(numerics)) is None:
                break
            if set((result.to_bits() != actual).ravel().nonzero()[0].tolist()) <= tile.undefined:
                return f"the RTL's result matches {words}"
    return _within_a_bound(machine.numerics, step, actual)


def _within_a_bound(numerics: Numerics, step: Step, actual: NDArray[Any]) -> str:
    if not (function := FUNCTIONS.get(step.operation or "")):
        return ""
    key = f"{ERROR_BOUND}.{function}"
    bound, errors = numerics.value(key, step.tiles[0].dtype), tile_errors(step, actual)
    if errors is None:
        return f"{key} admits no other sign, and no error in exp(0), a zero, an infinity or a NaN" if bound else ""
    if bound:
        return f"the largest error is {errors.max():,} ULP, and {key} is {bound:,}"
    hint = f"the RTL's result is within {errors.max()} ULP of ours, which numerics with {key} = {errors.max()} accept"
    return hint if errors.max() <= _WORTH_A_HINT else ""


def _candidates(current: Numerics, step: Step) -> Iterator[tuple[str, Numerics]]:
    """The numerics to try, each with its description. The simplest changes come first."""
    operation = step.isa.tile_operations[step.operation or ""]
    is_matrix = operation.family == "CUBE"
    changes = [*(_of_sums() if is_matrix else ()), *_of_elements()]
    if operation.group == "reduce-and-expand":
        orders = POINTS["reduction_order"].values
        changes[:0] = [(f"{order} reductions", {"reduction_order": order}) for order in orders]
    yield from _changed(current, changes)
    for named in map(load_numerics, NAMES):
        yield f"the numerics {named.name} (--numerics {named.name})", named
    if is_matrix:
        depth = max((max(each.rows, each.columns) for each in step.sources), default=_GROUP_SIZES[-1])
        yield from _changed(current, list(_of_groups(depth)))


def _changed(current: Numerics, changes: list[Change]) -> Iterator[tuple[str, Numerics]]:
    dtypes = {None, *(each.dtype.name for each in current.settings if each.dtype)}
    for words, values in changes:
        spelt = {key.partition(".")[0]: value for key, value in values.items()}
        keys = ", ".join(f"{key} = {toml_value(value)}" for key, value in spelt.items())
        # The keys of one method of summing mean nothing, or something else, under another.
        fresh = {key: point.default for key, point in POINTS.items() if point.methods and "sums" in values}
        changed = current.with_all(fresh | dict(values))
        if any(changed.value(key, dtype) != current.value(key, dtype) for key in (*values, *fresh) for dtype in dtypes):
            yield f"{words} ({keys})", changed


def _of_elements() -> Iterator[Change]:
    for key, words in _OF_ELEMENTS.items():
        yield from ((words, {key: value}) for value in POINTS[key].values)
    for value in POINTS["overflow.RNE"].values:
        yield "another result of overflow", {f"overflow.{mode}": value for mode in MODES}
    for first, second, words in _GO_TOGETHER:
        for one, other in product(POINTS[first].values, POINTS[second].values):
            yield words, {first: one, second: other}


def _of_sums() -> Iterator[Change]:
    yield from ((f"{method} sums", {"sums": method}) for method in ("unfused", "fused"))
    for method, order, addend in product(("fused", "unfused"), ("ascending", "descending"), ("first", "last")):
        yield f"{method} sums in another order", {"sums": method, "sum_order": order, "addend": addend}


def _of_groups(depth: int) -> Iterator[Change]:
    sizes = [size for size in _GROUP_SIZES if size < 2 * depth]
    for rounding, size, (alignment_bits, sum_bits) in product(("RTZ", "RNE"), sizes, _GROUP_WIDTHS):
        keys: dict[str, Value] = {"sums": "grouped", "group_size": size, "alignment_bits": alignment_bits}
        yield "grouped sums", keys | {"sum_bits": sum_bits, "sum_rounding": rounding}
    for size in sizes:
        yield "pairwise sums", {"sums": "pairwise", "group_size": size}
