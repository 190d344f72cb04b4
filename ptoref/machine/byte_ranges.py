"""A set of addresses, kept as the ranges that make it up."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable


class ByteRanges:
    def __init__(self, edges: Iterable[int] = ()) -> None:
        self.edges = list(edges)  # in order: the start of each range, and then its stop

    def add(self, start: int, stop: int) -> None:
        if start < stop:
            first, last = bisect_left(self.edges, start), bisect_right(self.edges, stop)
            # An even position lies between two ranges, so the new edge stays there.
            self.edges[first:last] = [start] * (first % 2 == 0) + [stop] * (last % 2 == 0)

    def around(self, address: int) -> range:
        """The range that has this address, or an empty one at the address."""
        after = bisect_right(self.edges, address)
        return range(self.edges[after - 1], self.edges[after]) if after % 2 else range(address, address)
