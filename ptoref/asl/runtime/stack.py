"""Reads the ASL call stack off Python's, so that it costs nothing until there is an error."""

import marshal
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from types import FrameType

from ptoref.asl.runtime.unit import Unit
from ptoref.asl.source import Location, Source, locate

_MAX_FRAMES = 40


def asl_stack(
    sources: Sequence[Source], units: Sequence[Unit], frames: Iterable[tuple[FrameType, int]], pos: int | None = None
) -> list[tuple[str, Location]]:
    """`frames` pairs each with its line, innermost first. `pos` is the exact place of the error, if known."""
    tables = {unit.filename: marshal.loads(unit.places) for unit in units}
    declarations = sorted(entry for _, starts in tables.values() for entry in starts)

    def owner(place: int) -> str:
        name: str = declarations[max(bisect_right(declarations, place, key=lambda entry: entry[0]) - 1, 0)][1]
        return name

    places: list[int] = []
    for frame, line in frames:
        if frame.f_code.co_filename in tables and len(places) < _MAX_FRAMES:
            lines = tables[frame.f_code.co_filename][0]
            places += lines[line - 1] if line <= len(lines) else ()
    if pos is not None:
        places[: bool(places) and owner(places[0]) == owner(pos)] = [pos]
    return [(owner(place), locate(sources, place)) for place in places]
