"""Compares the tiles that a block wrote, and what it stored to memory."""

from collections.abc import Iterable, Iterator, Sequence

from ptoref.machine.machine import Machine
from ptoref.machine.records import Span, Step
from ptoref.trace import lanes
from ptoref.trace.commit import Commit, SeenTile
from ptoref.trace.comparison.choices import Choices
from ptoref.trace.comparison.tally import Tally
from ptoref.trace.readers.values import WORD
from ptoref.trace.report import Differs, counted, same

_RACES = ("races", "stores")


class BlockEffects:
    """Of the block that one instruction commits. One of its rows has all the tiles, and one all the stores."""

    def __init__(self, step: Step, machine: Machine, choices: Choices, tally: Tally) -> None:
        self._step, self._machine, self._choices, self._tally = step, machine, choices, tally
        self._has_tiles = self._has_stores = False

    def take(self, commit: Commit) -> None:
        if commit.tiles:
            owed = 0 if self._has_tiles else len(self._step.tiles)
            same("tiles", owed, len(commit.tiles), "this is the number of tiles written")
            for index, seen in enumerate(commit.tiles):
                self._compare_tile(index, seen)
            self._tally.compared["tiles"] += owed
            self._has_tiles = True
        if commit.stores:
            same("stores", 0, len(commit.stores) * self._has_stores, "the stores of this block came already")
            self._tally.compared["bytes stored from tiles"] += self._compare_stores(commit.stores)
            self._has_stores = True

    def finish(self) -> None:
        step, lacks = self._step, self._tally.lacks
        if step.tiles and not self._has_tiles:
            lacks(("tiles",), "tiles", f"the {counted(len(step.tiles), 'tile')} of {step.operation}", len(step.tiles))
        if step.stores and not self._has_stores:
            raced = {group[0].address for group in lanes.races(step)}
            only_races = all(span.address in raced for span in step.stores)
            lacks(_RACES if only_races else ("stores",), "stores", f"what {step.operation} stored")

    def _compare_tile(self, index: int, seen: SeenTile) -> None:
        tile, field = self._step.tiles[index], f"tiles[{index}]"
        if seen.dtype.upper().removesuffix("X2") != tile.dtype.upper().removesuffix("X2"):
            raise Differs(f"{field}.dtype", tile.dtype, seen.dtype)
        same(f"{field}.rows", tile.rows, seen.rows)
        same(f"{field}.columns", tile.columns, seen.columns)
        expected = tile.to_bytes()
        same(f"{field}.data", len(expected), len(seen.data), "this is its length in bytes")
        if seen.data != expected or seen.unknown:
            from ptoref.trace.numerics.explain import explanation
            from ptoref.trace.report.tile_difference import elements_of, tile_difference

            if difference := tile_difference(self._step, index, seen):
                first = difference.elements[0]
                why = (
                    "" if seen.unknown else explanation(self._machine, self._step, index, elements_of(seen.data, tile))
                )
                raise Differs(f"{field}.data", first.expected.bits, first.actual.bits, why, difference)

    def _compare_stores(self, seen: Sequence[Span]) -> int:
        """The trace may cut the bytes into runs as it likes. Gives their number."""
        step = self._step
        races = [range(group[0].address, group[0].address + group[0].size) for group in lanes.races(step)]
        if not races and lanes.joined(seen) == lanes.joined(step.stores):
            return sum(len(span.data) for span in seen)
        expected, actual = dict(_bytes_of(step.stores)), dict(_bytes_of(seen))
        for element in races:
            if any(byte in actual for byte in element):
                self._choices.settle(element.start, bytes(actual.get(byte, 0) for byte in element))
                expected |= zip(element, self._machine.memory.peek(element.start, len(element)), strict=True)
            elif element.start in expected:
                self._tally.lacks(_RACES, "stores", f"what the lanes that share {element.start:#x} left there")
                for byte in element:
                    del expected[byte]
        # A later store must not hide a wrong one.
        of_lanes = (
            Span(lane.address, (lane.value % 256**lane.size).to_bytes(lane.size, "little")) for lane in step.lanes
        )
        actual |= set(_bytes_of(seen)).difference(_bytes_of([*step.stores, *of_lanes]), expected.items())
        wrong = sorted(byte for byte in expected.keys() | actual.keys() if expected.get(byte) != actual.get(byte))
        if wrong:
            detail = f"{len(wrong):,} of the bytes stored differ, and the first is at {wrong[0]:#x}"
            raise Differs("stores", expected.get(wrong[0], "no store"), actual.get(wrong[0], "no store"), detail)
        return len(expected)


def _bytes_of(spans: Iterable[Span]) -> Iterator[tuple[int, int]]:
    """Each address with its value."""
    return (((address + n) % WORD, value) for address, data in spans for n, value in enumerate(data))
