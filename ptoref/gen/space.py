"""The free places of a program's memory. Code and data are spread over it, so that addresses and offsets vary."""

from bisect import bisect_right, insort

from ptoref.gen.rng import Rng

PAGE = 4096
_BOUNDARIES = (PAGE, PAGE, PAGE, 2 * PAGE, 1024, 256)


class Space:
    def __init__(self, whole: range) -> None:
        self.whole = whole
        self.free = [(whole.start, whole.stop)]  # by address

    def is_free(self, address: int, length: int) -> bool:
        at = self._run_before(address)
        return at >= 0 and address + length <= self.free[at][1]

    def take(self, address: int, length: int) -> None:
        at = self._run_before(address)
        start, stop = self.free[at]
        self.free[at : at + 1] = [run for run in ((start, address), (address + length, stop)) if run[0] < run[1]]

    def release(self, address: int, length: int) -> None:
        insort(self.free, (address, address + length))

    def nearest(self, wanted: int, length: int, alignment: int) -> int | None:
        """The free place that is closest to the one wanted."""
        wanted &= -alignment
        if self.is_free(wanted, length):
            return wanted
        ends = ((start + -start % alignment, stop - length & -alignment) for start, stop in self.free)
        places = (min(max(wanted, first), last) for first, last in ends if first <= last)
        return min(places, key=lambda place: abs(place - wanted), default=None)

    def anywhere(self, rng: Rng, length: int) -> int:
        """A random address, free or not. The bytes from it often cross a page, or another power of two."""
        if len(self.whole) < PAGE // 2:  # So little memory is filled from its end, which wastes none.
            return self.whole.stop
        address, boundary = rng.pick(self.whole), rng.pick(_BOUNDARIES)
        across = address + -address % boundary - rng.between(1, max(length - 1, 1))
        return across if rng.chance(0.6) and across + length <= self.whole.stop else address

    def away_from(self, rng: Rng, origin: int, reach: range) -> int:
        """A random address at one of these distances from `origin`, free or not. Far and near are both likely."""
        back, forth = min(-reach.start, origin - self.whole.start), min(reach.stop, self.whole.stop - origin)
        goes_back = rng.below(back + forth) < back
        most = max(back if goes_back else forth, 1)
        distance = rng.size(most) if rng.chance(0.4) else rng.between(most // 4, most)
        return origin - distance if goes_back else origin + distance

    def _run_before(self, address: int) -> int:
        return bisect_right(self.free, (address, self.whole.stop)) - 1
