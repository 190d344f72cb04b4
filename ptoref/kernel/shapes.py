"""The type and the shape of an operation's result, as its rule in the ASL gives them."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from ptoref.isa import TileOperation
from ptoref.kernel import ir
from ptoref.kernel.elements import data_type, find_element
from ptoref.kernel.errors import KernelError
from ptoref.kernel.recorder import Recorder
from ptoref.machine.result_rules import Outline, Refused, Result


class RuledResult(NamedTuple):
    type: ir.TileType
    dimensions: str  # the tile that B.DIM describes: "result", "source" or "none"


def ruled_result(
    recorder: Recorder, operation: TileOperation, sources: Sequence[ir.TileType], is_shape_stated: bool
) -> RuledResult | None:
    """None if the operation has no rule."""
    if not recorder.rules.results.name_of_rule(operation):
        return None
    rule = _Rule(recorder, operation, sources)
    try:
        outline, dimensions = rule.apply()
    except Refused as reason:
        given = " and ".join(map(str, sources))
        raise KernelError(f"{operation.name.lower()} cannot take {given}: {reason}") from None
    keeps_type = bool(sources) and outline.dtype.name == sources[0].element.name
    element = sources[0].element if keeps_type else find_element(recorder.isa, outline.dtype.name)
    rows, columns = outline.rows, outline.columns
    if not (is_shape_stated and dimensions == "result"):  # The caller's own shape then goes into B.DIM.
        rows, columns = rule.size("rows", rows), rule.size("columns", columns)
    is_wider = dimensions != "result" and outline.width > ir.power_of_two(columns)
    return RuledResult(ir.TileType(element, rows, columns, least_width=outline.width if is_wider else 1), dimensions)


class _Rule:
    """The ASL takes only numbers, so a ragged size is given its greatest value, and then varied to see what follows."""

    def __init__(self, recorder: Recorder, operation: TileOperation, sources: Sequence[ir.TileType]) -> None:
        self._recorder, self._operation, self._sources = recorder, operation, sources
        self._ragged = list(dict.fromkeys(n for each in sources for n in each.shape if isinstance(n, ir.Ragged)))

    def apply(self, shortened: Container[int] = (), by: int = 0) -> Result:
        outlines = []
        for source in self._sources:
            rows, columns = (max(n - by, 1) if n in shortened else int(n) for n in source.shape)
            outlines.append(Outline(data_type(self._recorder.isa, source.element), rows, columns, source.width))
        result = self._recorder.rules.results.result(self._operation, outlines)
        assert result
        return result

    def size(self, axis: str, greatest: int) -> int:
        """The result's size on one axis. It must be a constant, or else follow one of the ragged sizes."""
        if not self._ragged:
            return greatest
        candidates = [size for size in self._ragged if int(size) == greatest]
        for shortened in candidates:
            if self._size_if(axis, [shortened], 1) == greatest - 1:
                return shortened
        if candidates and self._size_if(axis, self._ragged, 1) == greatest - 1:
            return candidates[0]
        if any(self._size_if(axis, self._ragged, by) not in (None, greatest) for by in (1, 2, max(self._ragged))):
            raise KernelError(
                f"the {axis} that {self._operation.name.lower()} gives would have to be computed from a ragged size; "
                "give it tiles of a known size, or assign them to slices of a larger one"
            )
        return greatest

    def _size_if(self, axis: str, shortened: Container[int], by: int) -> int | None:
        try:
            return int(getattr(self.apply(shortened, by).outline, axis))
        except Refused:
            return None
