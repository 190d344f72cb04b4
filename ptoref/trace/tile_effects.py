"""Compares the tiles that a block wrote, and what it stored to memory."""

from collections.abc import Iterable, Sequence

from ptoref.machine.memory import Memory
from ptoref.machine.records import Span, Step
from ptoref.trace import lanes
from ptoref.trace.choices import Choices
from ptoref.trace.effects import same
from ptoref.trace.report import Differs
from ptoref.trace.rows import SeenTile
from ptoref.trace.values import WORD


def compare_tiles(step: Step, seen: Sequence[SeenTile]) -> None:
    same("tiles", len(step.tiles), len(seen), "this is the number of tiles written")
    for n, (tile, actual) in enumerate(zip(step.tiles, seen, strict=True)):
        if actual.dtype.upper().removesuffix("X2") != tile.dtype.upper().removesuffix("X2"):
            raise Differs(f"tiles[{n}].dtype", tile.dtype, actual.dtype)
        same(f"tiles[{n}].rows", tile.rows, actual.rows)
        same(f"tiles[{n}].columns", tile.columns, actual.columns)
        expected = tile.to_bytes()
        same(f"tiles[{n}].data", len(expected), len(actual.data), "this is its length in bytes")
        if actual.data != expected or actual.unknown:
            from ptoref.trace.tile_difference import tile_difference

            if difference := tile_difference(step, n, actual):
                first = difference.elements[0]
                raise Differs(f"tiles[{n}].data", first.expected.bits, first.actual.bits, tile=difference)


def compare_stores(step: Step, seen: Sequence[Span], memory: Memory, choices: Choices) -> int:
    """The trace may cut the bytes into runs as it likes, and leave out those of a race. Gives their number."""
    certain = lanes.certain_stores(step)
    if lanes.joined(seen) == certain:
        return sum(len(span.data) for span in certain)
    expected, actual = _by_byte(certain), _by_byte(seen)
    for address, size in ((group[0].address, group[0].size) for group in lanes.races(step)):
        element = range(address, address + size)
        if any(byte in actual for byte in element):
            choices.settle(address, bytes(actual.get(byte, 0) for byte in element))
            expected |= zip(element, memory.peek(address, size), strict=True)
    wrong = sorted(byte for byte in expected.keys() | actual.keys() if expected.get(byte) != actual.get(byte))
    if wrong:
        detail = f"{len(wrong):,} of the bytes stored differ, and the first is at {wrong[0]:#x}"
        raise Differs("stores", expected.get(wrong[0], "no store"), actual.get(wrong[0], "no store"), detail)
    return len(expected)


def _by_byte(spans: Iterable[Span]) -> dict[int, int]:
    return {(address + n) % WORD: value for address, data in spans for n, value in enumerate(data)}
