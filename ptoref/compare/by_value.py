"""Finds the types and the shape of a result in memory, so that it can be compared by value."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ptoref.compare.outcome import Outcome
from ptoref.compare.values import Distance, Elements, Tolerance, distance
from ptoref.errors import InputError
from ptoref.numeric.formats import Format


@dataclass(frozen=True)
class ByValue:
    """`types` and `shapes` are what the user has stated, by the name of the result."""

    tolerance: Tolerance = field(default_factory=Tolerance)
    types: Mapping[str, tuple[Format, Format]] = field(default_factory=dict)
    shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)

    def measure(
        self, name: str, a: Outcome, b: Outcome, in_a: range, in_b: range | int
    ) -> Distance | tuple[str, ...] | None:
        """The distance between the two results. If their sizes differ, it gives each size in words instead.

        It gives None if a type is unknown. If `in_b` is only an address, B has as many elements as A.
        """
        known = in_b if isinstance(in_b, range) else range(in_b, in_b + 1)
        a_format, b_format = self.types.get(name) or (a.stored.format_in(in_a), b.stored.format_in(known))
        if not (a_format and b_format):
            return None
        left = Elements.of(a.machine.memory.read(in_a.start, len(in_a)), a_format)
        if isinstance(in_b, int):
            in_b = range(in_b, in_b + -(-len(left.bits) * b_format.bits // 8))
        right = Elements.of(b.machine.memory.read(in_b.start, len(in_b)), b_format)

        shape = self.shapes.get(name)
        count = math.prod(shape) if shape else min(len(left.bits), len(right.bits))
        if count > min(len(left.bits), len(right.bits)):
            raise InputError(f"--shape {name}: that is {count:,} elements, but {_counts(left, right)}")
        # A symbol without a size may take in padding, which is zeros.
        for run, elements in (a, left), (b, right):
            is_sized = run.machine.image and run.machine.image.symbol_sizes.get(name)
            spare = elements.bits[count:]
            if np.any(spare) or (is_sized and len(spare) * elements.number_format.bits >= 8):
                if shape:
                    raise InputError(f"--shape {name}: that is only {count:,} elements, but {_counts(left, right)}")
                return _sizes(left, right)
        columns = a.stored.columns_in(in_a) or b.stored.columns_in(in_b) or 0
        shape = shape or ((count // columns, columns) if columns > 0 and count % columns == 0 else (count,))
        left, right = (each._replace(bits=each.bits[:count]) for each in (left, right))
        return distance(left, right, shape, self.tolerance)


def _sizes(a: Elements, b: Elements) -> tuple[str, ...]:
    return tuple(f"{len(each.bits):,} elements of {each.number_format.lane_name}" for each in (a, b))


def _counts(a: Elements, b: Elements) -> str:
    return "A has {}, and B {}".format(*_sizes(a, b))
