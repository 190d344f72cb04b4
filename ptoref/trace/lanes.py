"""What the ISA leaves open when lanes of a scatter or of MGATHER_CAS share an address: they go in any order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ptoref.machine.records import Lane, Span, Step


def by_address(lanes: Iterable[Lane]) -> list[list[Lane]]:
    """Lanes are aligned and of one size, so two share all their bytes or none."""
    groups: dict[int, list[Lane]] = defaultdict(list)
    for lane in lanes:
        groups[lane.address].append(lane)
    return list(groups.values())


def races(step: Step) -> list[list[Lane]]:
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


def possible_ends(group: Sequence[Lane], start: int) -> set[int]:
    """What memory that held `start` may hold after these lanes.

    Once one swap has changed the value, any other can fail, by coming before or after it.
    """
    if group[0].expected is None:
        return {lane.value for lane in group}
    changes: dict[int | None, list[int]] = defaultdict(list)
    for lane in group:
        if lane.value != lane.expected:
            changes[lane.expected].append(lane.value)
    ends, frontier = set[int](), [start]
    while frontier:
        for value in changes.pop(frontier.pop(), ()):
            ends.add(value)
            frontier.append(value)
    return ends or {start}


def order_that_finds(group: Sequence[Lane], found: Sequence[int], start: int) -> list[Lane] | None:
    """An order in which each swap finds in memory what `found` has for its lane, if there is one.

    Each lane leads from the value that it found to the value that it left, so this is Hierholzer's walk over them all.
    """

    def left(lane: Lane) -> int:
        return lane.value if found[lane.number] == lane.expected else found[lane.number]

    leaving: dict[int, list[Lane]] = defaultdict(list)
    for lane in reversed(group):
        leaving[found[lane.number]].append(lane)
    walk: list[Lane] = []
    order: list[Lane] = []
    while (choices := leaving[left(walk[-1]) if walk else start]) or walk:
        if choices:
            walk.append(choices.pop())
        else:
            order.append(walk.pop())
    order.reverse()
    unbroken = [found[lane.number] for lane in order] == [start, *map(left, order)][:-1]
    return order if unbroken and len(order) == len(group) else None
