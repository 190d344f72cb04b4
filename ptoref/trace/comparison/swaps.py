"""Searches the orders in which compare-and-swap lanes that share an address may go. The ASL says when a lane swaps."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ptoref.machine.records import Lane

SwapMatches = Callable[[int, int], bool]
"""The ASL's function of that name. It takes what memory holds, and what a lane expects."""


def _left_by(lane: Lane, held: int, matches: SwapMatches) -> int:
    assert lane.expected is not None
    return lane.value if matches(held, lane.expected) else held


def possible_ends(group: Sequence[Lane], start: int, matches: SwapMatches) -> set[int]:
    """The values that these lanes may leave in memory that held `start`.

    Any value that a chain of swaps can reach is one, because the lanes outside that chain can be ordered to fail.
    At each value, only the lanes that expect it are tried, which keeps the search linear.
    """
    expecting: dict[int | None, list[Lane]] = defaultdict(list)
    for lane in group:
        expecting[lane.expected].append(lane)
    ends, frontier = set[int](), [start]
    while frontier:
        held = frontier.pop()
        changed = {_left_by(lane, held, matches) for lane in expecting.pop(held, ())} - {held}
        ends |= changed
        frontier += changed
    return ends or {start}


def order_that_finds(
    group: Sequence[Lane], found: Sequence[int], start: int, matches: SwapMatches
) -> list[Lane] | None:
    """An order in which each lane finds in memory what `found` has for its number, if there is such an order.

    Each lane is an edge from the value that it found to the value that it left. The order is a path from `start` that
    takes every edge once, which Hierholzer's algorithm finds.
    """

    def left(lane: Lane) -> int:
        return _left_by(lane, found[lane.number], matches)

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
