"""What the codes in the fields of B.DATR mean. The ASL decodes each in turn, so no tool keeps a table of its own."""

from collections.abc import Callable
from copy import deepcopy

from ptoref.isa import Isa
from ptoref.machine.state import State


def comparison_codes(state: State) -> dict[str, int]:
    """The value of cmode for each comparison."""
    names = state.program.labels("Comparison")
    return _codes(state, "comparison", range(len(names)), lambda: names[state.function("StatedComparison")()])


def rounding_codes(isa: Isa, state: State) -> dict[str, int]:
    """The value of rmode for each rounding mode. The code 0 is left out, since it lets the operation choose."""
    names, codes = state.program.labels("RoundingMode"), isa.forms["B.DATR"].field("RMode").values[1:]
    return _codes(state, "rounding", codes, lambda: names[state.call.requested_rounding(0).mode])


def _codes(state: State, field: str, codes: range, decode: Callable[[], str]) -> dict[str, int]:
    found, original = {}, deepcopy(state.pe.header)
    for code in codes:
        header = deepcopy(original)
        setattr(header.data, field, code)
        state.pe.header = header
        found[decode()] = code
    state.pe.header = original
    return found
