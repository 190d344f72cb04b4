"""Finds the lanes of a scatter or of MGATHER_CAS that race for an address, and what a block finally stored."""

from collections import defaultdict
from collections.abc import Iterable

from ptoref.machine.records import Lane, Span, Step


def by_address(lanes: Iterable[Lane]) -> list[list[Lane]]:
    """Groups the lanes by address. They are aligned and of one size, so two share all their bytes or none."""
    groups: dict[int, list[Lane]] = defaultdict(list)
    for lane in lanes:
        groups[lane.address].append(lane)
    return list(groups.values())


def races(step: Step) -> list[list[Lane]]:
    """Each group of lanes that share an address. The ISA lets them go in any order."""
    return [group for group in by_address(step.lanes) if len(group) > 1]


def joined(spans: Iterable[Span]) -> list[Span]:
    """The same bytes, with each span that continues the one before it joined to that."""
    runs: list[tuple[int, bytearray]] = []
    for address, data in spans:
        if runs and runs[-1][0] + len(runs[-1][1]) == address:
            runs[-1][1].extend(data)
        else:
            runs.append((address, bytearray(data)))
    return [Span(address, bytes(data)) for address, data in runs]


def final_stores(step: Step) -> list[Span]:
    """What a tile operation stored, with only the last store where lanes race."""
    raced = {group[0].address for group in races(step)}
    last = {span.address: n for n, span in enumerate(step.stores) if span.address in raced}
    return joined(span for n, span in enumerate(step.stores) if last.get(span.address, n) == n)
