"""What the tile stores of a run tell of the types and shapes of its results."""

from typing import NamedTuple

from ptoref.machine.records import Step
from ptoref.numeric.formats import Format


class _Store(NamedTuple):
    span: range
    number_format: Format
    columns: int | None  # from one row's start to the next, if the tile has several rows


class StoredTiles:
    def __init__(self) -> None:
        self._stores: set[_Store] = set()

    def follow(self, step: Step) -> None:
        if len(step.sources) == 1 and not step.lanes:
            (tile,), spans = step.sources, step.stores
            stride = (spans[1].address - spans[0].address) * 8 // tile.bits if len(spans) > 1 else tile.columns
            start, end = min(span.address for span in spans), max(span.address + len(span.data) for span in spans)
            self._stores.add(_Store(range(start, end), tile.format, stride if tile.rows > 1 else None))

    def format_in(self, result: range) -> Format | None:
        """None unless tiles of just one type were stored there."""
        formats = {store.number_format for store in self._within(result)}
        return formats.pop() if len(formats) == 1 else None

    def columns_in(self, result: range) -> int | None:
        found = {store.columns for store in self._within(result) if store.columns}
        return found.pop() if len(found) == 1 else None

    def _within(self, result: range) -> list[_Store]:
        return [store for store in self._stores if store.span.start < result.stop and result.start < store.span.stop]
