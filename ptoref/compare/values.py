"""Compares two arrays by the numbers that they hold, whatever their types. A is the reference."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ptoref import numeric
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.numeric.distance import as_doubles, places_apart
from ptoref.numeric.formats import Format
from ptoref.numeric.text import value_text


class Tolerance(NamedTuple):
    """An element passes if |B - A| <= atol + rtol * |A|, or if it is within `ulps`."""

    atol: float = 0.0
    rtol: float = 0.0
    ulps: int | None = None


class Elements(NamedTuple):
    number_format: Format
    bits: NDArray[Any]

    @staticmethod
    def of(data: bytes, number_format: Format) -> "Elements":
        """Bytes that end inside an element are filled up with zeros."""
        size = max(number_format.bits // 8, 1)
        bits = np.frombuffer(data + bytes(-len(data) % size), f"<u{size}")
        return Elements(
            number_format, np.stack([bits & 15, bits >> 4], axis=-1).ravel() if number_format.bits == 4 else bits
        )

    def values(self) -> NDArray[Any]:
        """The exact values. A double cannot hold a 64-bit integer, so those are Python's integers."""
        if self.number_format.bits == 64 and not self.number_format.is_float:
            return self.bits.view("<i8" if self.number_format.sign else "<u8").astype(object)
        return as_doubles(self.bits, self.number_format)


class Errors(NamedTuple):
    """None stands for what is infinite, which JSON cannot hold."""

    absolute: float | None
    relative: float | None
    ulps: int | None


class Worst(NamedTuple):
    place: tuple[int, ...]
    a: str
    b: str
    errors: Errors


class Distance(NamedTuple):
    types: tuple[str, str]
    shape: tuple[int, ...]
    differing: int
    beyond: int  # how many differ by more than the tolerance
    worst: Worst | None  # the greatest absolute error, of those beyond the tolerance if there are any
    largest: Errors  # the largest of each kind of error, over all elements
    ulp_type: str

    def facts(self) -> dict[str, object]:
        worst = self.worst and self.worst._asdict() | {"errors": self.worst.errors._asdict()}
        return self._asdict() | {"worst": worst, "largest": self.largest._asdict()}


@default_float_mode()
def distance(a: Elements, b: Elements, shape: tuple[int, ...], tolerance: Tolerance) -> Distance:
    """Two NaNs agree, and so do the two zeros. No tolerance admits an infinity or a NaN beside anything else."""
    left, right = a.values(), b.values()
    with np.errstate(all="ignore"):
        are_nans = _are_nans(a, left) & _are_nans(b, right)
        differs = (left != right) & ~are_nans & ((a.bits != b.bits) | (a.number_format != b.number_format))
        is_finite = np.isfinite(left.astype(float)) & np.isfinite(right.astype(float))
        absolute = np.where(differs, np.where(is_finite, abs(right - left).astype(float), math.inf), 0)
        size = abs(left.astype(float))
        relative = np.where(differs, np.where(is_finite, absolute / size, math.inf), 0)
        coarse, fine = sorted((b, a), key=lambda each: _precision(each.number_format))
        ulps = np.where(differs, np.where(is_finite, _ulps(coarse, fine), math.inf), 0)
        is_near = (absolute > 0) & (absolute <= tolerance.atol + tolerance.rtol * size)
    beyond = differs & ~(is_finite & (is_near | (ulps <= (-1 if tolerance.ulps is None else tolerance.ulps))))

    worst = None
    if differs.any():
        at = int(np.where(beyond if beyond.any() else differs, absolute, -1).argmax())
        texts = [value_text(int(each.bits[at]), each.number_format) for each in (a, b)]
        place = tuple(map(int, np.unravel_index(at, shape)))
        worst = Worst(place, texts[0], texts[1], _errors(absolute[at], relative[at], ulps[at]))
    types, largest = (
        (a.number_format.lane_name, b.number_format.lane_name),
        _errors(absolute.max(), relative.max(), ulps.max()),
    )
    return Distance(types, shape, int(differs.sum()), int(beyond.sum()), worst, largest, coarse.number_format.lane_name)


def _are_nans(elements: Elements, values: NDArray[Any]) -> NDArray[np.bool_]:
    """An invalid encoding is no NaN."""
    is_valid = elements.bits.astype(np.uint64) & ~np.uint64(elements.number_format.valid) == 0
    nans: NDArray[np.bool_] = np.isnan(values.astype(float)) & is_valid
    return nans


def _precision(number_format: Format) -> int:
    return number_format.mantissa_bits + 1 if number_format.is_float else number_format.bits


def _ulps(coarse: Elements, fine: Elements) -> NDArray[np.float64]:
    """The distances in last places of the coarser type, to which `fine` is rounded. Infinite if it does not fit."""
    if coarse.number_format == fine.number_format:
        return places_apart(coarse.bits, fine.bits, coarse.number_format).astype(float)
    if coarse.number_format.encoding == "scale":
        return np.full(len(fine.bits), math.inf)
    rounded, flags = numeric.convert(fine.bits & fine.number_format.valid, fine.number_format, coarse.number_format)
    is_unfit = flags & (numeric.OF | numeric.NV) != 0
    if not (coarse.number_format.is_float or fine.number_format.is_float):  # Between integers there are no flags.
        is_unfit = Elements(coarse.number_format, rounded).values() != fine.values()
    return np.where(is_unfit, math.inf, places_apart(coarse.bits, rounded, coarse.number_format))


def _errors(absolute: float, relative: float, ulps: float) -> Errors:
    first, second, third = (float(each) if math.isfinite(each) else None for each in (absolute, relative, ulps))
    return Errors(first, second, None if third is None else int(third))
