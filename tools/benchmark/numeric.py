"""Times ptoref.numeric on a million values, beside the NumPy or ml_dtypes line that gives the bits without flags."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np

from ptoref import numeric
from tools.benchmark.timing import Row, compare

COUNT = 1_000_000
Work = Callable[[], Any]


def workloads() -> Iterator[tuple[str, Work, Work]]:
    x, y = np.random.default_rng(0).standard_normal((2, COUNT), np.float32)
    for dst in ("E4M3", "BF16", "FP16"):
        ours = partial(numeric.convert, x.view(np.uint32), src="FP32", dst=dst)
        yield f"FP32 to {dst}", ours, partial(x.astype, numeric.formats.numpy_type(dst))
    for carrier in (np.float32, np.float16, ml_dtypes.bfloat16):
        a, b = x.astype(carrier), y.astype(carrier)
        (a_bits, dtype), (b_bits, _) = numeric.from_numpy(a), numeric.from_numpy(b)
        yield f"add {dtype}", partial(numeric.add, a_bits, b_bits, dtype=dtype), partial(np.add, a, b)


def rows() -> Iterator[Row]:
    for name, ours, baseline in workloads():
        bits, _ = ours()
        if not np.array_equal(bits, baseline().view(bits.dtype)):
            raise SystemExit(f"{name}: the bits differ from the baseline's")
        target = 1 if name == "FP32 to E4M3" else None
        yield compare(f"`ptoref.numeric`, a million: {name}", ours, "NumPy, no flags", baseline, target, rounds=15)
