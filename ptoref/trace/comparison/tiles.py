"""Compares the tiles that a block wrote, and what it stored to memory."""

from collections.abc import Iterable, Iterator, Sequence

from ptoref.isa import DataType, Isa
from ptoref.machine.machine import Machine
from ptoref.machine.records import Span, Step
from ptoref.trace import lanes
from ptoref.trace.commit import Commit, SeenTile
from ptoref.trace.comparison.choices import Choices
from ptoref.trace.comparison.tally import Tally
from ptoref.trace.readers.values import WORD
from ptoref.trace.report import Differs, counted, same
from ptoref.trace.waivers import Kinds

_RACES = ("races", "stores")


class BlockEffects:
    """The tiles and stores of the block that an instruction commits. One row must have all of each kind."""

    def __init__(self, step: Step, machine: Machine, choices: Choices, tally: Tally) -> None:
        """The machine must have just run the step, though the comparison may come later."""
        self._step, self._machine, self._choices, self._tally = step, machine, choices, tally
        self._races = [choices.race_at(group[0]) for group in lanes.races(step)] if step.lanes else []
        self.has_tiles = self.has_stores = False

    @property
    def store_kinds(self) -> Kinds:
        raced = {race.address for race in self._races}
        return _RACES if all(span.address in raced for span in self._step.stores) else ("stores",)

    def take(self, commit: Commit) -> None:
        if commit.tiles:
            owed = 0 if self.has_tiles else len(self._step.tiles)
            same("tiles", owed, len(commit.tiles), "this is the number of tiles written")
            for index, seen in enumerate(commit.tiles):
                self._compare_tile(index, seen)
            self._tally.compared["tiles"] += owed
            self.has_tiles = True
        if commit.stores:
            same("stores", 0, len(commit.stores) * self.has_stores, "the stores of this block came already")
            self._tally.compared["bytes stored from tiles"] += self._compare_stores(commit.stores)
            self.has_stores = True

    def finish(self) -> None:
        step, lacks = self._step, self._tally.lacks
        if step.tiles and not self.has_tiles:
            lacks(("tiles",), "tiles", f"the {counted(len(step.tiles), 'tile')} of {step.operation}", len(step.tiles))
        if step.stores and not self.has_stores:
            lacks(self.store_kinds, "stores", f"what {step.operation} stored")

    def compare_shape(self, index: int, seen: SeenTile) -> None:
        tile, field = self._step.tiles[index], f"tiles[{index}]"
        dtype = data_type(seen, self._step.isa)
        if not dtype or _plain(dtype.name) != _plain(tile.dtype):
            raise Differs(f"{field}.dtype", tile.dtype, dtype.name if dtype else seen.dtype)
        same(f"{field}.rows", tile.rows, seen.rows)
        same(f"{field}.columns", tile.columns, seen.columns)
        if seen.pes not in (None, tile.pes):
            raise Differs(f"{field}.pes", str(list(tile.pes)), str(list(seen.pes or ())))

    def _compare_tile(self, index: int, seen: SeenTile) -> None:
        self.compare_shape(index, seen)
        expected, field = self._step.tiles[index].to_bytes(), f"tiles[{index}]"
        same(f"{field}.data", len(expected), len(seen.data), "this is its length in bytes")
        if seen.data != expected or seen.unknown:
            from ptoref.trace.numerics.explain import explanation
            from ptoref.trace.report.tile_difference import elements_of, tile_difference

            if difference := tile_difference(self._step, index, seen):
                first = difference.elements[0]
                actual = elements_of(seen.data, self._step.tiles[index])
                is_worth_trials = not seen.unknown and not self._tally.differences
                why = explanation(self._machine, self._step, index, actual) if is_worth_trials else ""
                raise Differs(f"{field}.data", first.expected.bits, first.actual.bits, why, difference)

    def _compare_stores(self, seen: Sequence[Span]) -> int:
        """Gives the number of bytes compared. The trace may cut them into runs as it likes."""
        step = self._step
        if not self._races and lanes.joined(seen) == lanes.joined(step.stores):
            return sum(len(span.data) for span in seen)
        expected, actual = dict(_bytes_of(step.stores)), dict(_bytes_of(seen))
        for race in self._races:
            element = range(race.address, race.address + len(race.candidates[0]))
            if any(byte in actual for byte in element):
                self._choices.narrow(race, {byte: actual.get(byte, 0) for byte in element})
                expected |= zip(element, race.candidates[0], strict=True)
            elif element.start in expected:
                self._tally.lacks(_RACES, "stores", f"what the lanes that share {element.start:#x} left there")
                for byte in element:
                    del expected[byte]
        # Where the trace stores to a byte twice, the earlier value must be one that the block stored too.
        of_lanes = (
            Span(lane.address, (lane.value % 256**lane.size).to_bytes(lane.size, "little")) for lane in step.lanes
        )
        actual |= set(_bytes_of(seen)).difference(_bytes_of([*step.stores, *of_lanes]), expected.items())
        wrong = sorted(byte for byte in expected.keys() | actual.keys() if expected.get(byte) != actual.get(byte))
        if wrong:
            detail = f"{len(wrong):,} of the bytes stored differ, and the first is at {wrong[0]:#x}"
            raise Differs("stores", expected.get(wrong[0], "no store"), actual.get(wrong[0], "no store"), detail)
        return len(expected)


def data_type(seen: SeenTile, isa: Isa) -> DataType | None:
    wanted = _plain(seen.dtype) if isinstance(seen.dtype, str) else seen.dtype
    return next((each for each in isa.data_types.values() if wanted in (each.code, _plain(each.name))), None)


def _plain(name: str) -> str:
    return name.upper().removesuffix("X2")


def _bytes_of(spans: Iterable[Span]) -> Iterator[tuple[int, int]]:
    """Each address with its value."""
    return (((address + n) % WORD, value) for address, data in spans for n, value in enumerate(data))
