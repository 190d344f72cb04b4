"""How far apart elements are. Operands are arrays of bit patterns."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptoref.numeric.formats import Format
from ptoref.numeric.operations import convert


def as_doubles(bits: NDArray[Any], fmt: Format) -> NDArray[np.float64]:
    """The values, which are exact but for integers beyond 2^53. An invalid encoding gives a NaN."""
    is_valid = bits.astype(np.uint64) & ~np.uint64(fmt.valid) == 0
    valid = np.where(is_valid, bits, 0).astype(fmt.carrier)
    if fmt.bits <= 16 and bits.size > 1 << fmt.bits:
        doubles = _table(fmt)[valid]
    else:
        doubles = convert(valid, fmt, "FP64")[0].view(np.float64)
    return np.where(is_valid, doubles, np.nan)


def places_apart(a: NDArray[Any], b: NDArray[Any], fmt: Format) -> NDArray[np.uint64]:
    """The steps from one to the other through the values of the type: ULPs. For a NaN it means nothing."""
    left, right = _ranks(a, fmt), _ranks(b, fmt)
    distances: NDArray[np.uint64] = np.maximum(left, right) - np.minimum(left, right)
    return distances


@cache
def _table(fmt: Format) -> NDArray[np.float64]:
    return as_doubles(np.arange(1 << fmt.bits), fmt)


def _ranks(bits: NDArray[Any], fmt: Format) -> NDArray[Any]:
    """Neighbouring values have neighbouring ranks, and the two zeros have one."""
    codes, sign = bits.astype(np.uint64), np.uint64(fmt.sign)
    if fmt.encoding == "tapered":  # Its codes are not in the order of their values.
        return np.argsort(np.argsort(_table(fmt))).astype(np.uint64)[codes]
    if fmt.encoding != "float":
        return codes ^ sign
    steps = (codes & ~sign) >> np.uint64(fmt.padding)
    return np.where(codes & sign, sign - steps, sign + steps)
