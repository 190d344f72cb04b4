"""Random choices that are the same in every release of Python. Those of `random.Random` need not be."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Rng:
    def __init__(self, seed: str) -> None:
        source = random.Random(seed)
        self.bits, self.fraction = source.getrandbits, source.random

    def below(self, limit: int) -> int:
        return self.bits(limit.bit_length() + 24) % limit

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + self.below(high - low + 1)

    def size(self, most: int) -> int:
        """1 to `most`, with each power of two about as likely as the next."""
        ceiling = min(most, 2 << self.below(most.bit_length()))
        return ceiling if self.chance(0.3) else self.between(1, ceiling)

    def chance(self, probability: float) -> bool:
        return self.fraction() < probability

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.bits(32) % len(choices)]

    def sample(self, items: Iterable[T], count: int) -> list[T]:
        left = list(items)
        return [left.pop(self.below(len(left))) for _ in range(count)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self.fraction())
