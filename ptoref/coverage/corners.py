"""The values at the edges of a type, as the ASL classifies them."""

from functools import cache

from ptoref.isa import DataType, Isa
from ptoref.machine.state import State
from ptoref.machine.tiles import Tile

_ROLES = ("source", "result")


class Corners:
    def __init__(self, isa: Isa, state: State) -> None:
        self._isa, self._rule = isa, state.function
        self._known = _known(isa)

    def all_bins(self) -> list[str]:
        types = self._isa.data_types.values()
        kinds = ((each.name, kind) for each in types for kind in dict.fromkeys(self._of_type(each).values()))
        return [f"{name} {kind} {role}" for name, kind in kinds for role in _ROLES]

    def in_tile(self, tile: Tile, role: str) -> set[str]:
        corners = self._of_type(self._isa.data_types[tile.dtype])
        return {f"{tile.dtype} {corners[value]} {role}" for value in corners.keys() & set(tile.elements)}

    def _of_type(self, dtype: DataType) -> dict[int, str]:
        if dtype.name not in self._known:
            self._known[dtype.name] = self._find(dtype)
        return self._known[dtype.name]

    def _find(self, dtype: DataType) -> dict[int, str]:
        rule, code, width = self._rule, dtype.code, dtype.bits // dtype.lanes
        largest, lowest = rule("LargestFinite")(code), rule("LowestFinite")(code)
        corners = {largest: "largest", lowest: "lowest"}
        if dtype.kind.endswith("integer"):
            return {0: "zero", (1 << width) - 1: "minus one"} | corners
        step = next(1 << bit for bit in range(width) if rule("IsValidEncoding")(code, 1 << bit))
        for magnitude in (0, step, largest + step, largest + 2 * step, rule("CanonicalNaN")(code)):
            for value in {each % (1 << width) for each in (magnitude, magnitude ^ 1 << width - 1)} - corners.keys():
                sign = "minus " * rule("IsNegative")(code, value)
                if rule("IsNaN")(code, value):
                    corners[value] = "NaN"
                elif rule("IsInfinite")(code, value):
                    corners[value] = f"{sign}infinity"
                elif rule("IsZeroValue")(code, value):
                    corners[value] = f"{sign}zero"
                elif magnitude == step and dtype.kind == "floating":
                    corners[value] = "tiny"
        return corners


@cache
def _known(isa: Isa) -> dict[str, dict[int, str]]:
    return {}
