"""Times ptoref.numeric on a million values, beside the NumPy or ml_dtypes line that gives the bits without flags.

python -m tools.benchmark.numeric
"""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np

from ptoref import numeric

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


def best_times(*contenders: Work, rounds: int = 15) -> list[float]:
    """Takes turns, so that a noisy machine slows all alike."""
    best = [float("inf")] * len(contenders)
    for _ in range(rounds):
        for at, work in enumerate(contenders):
            start = time.process_time()
            work()
            best[at] = min(best[at], time.process_time() - start)
    return best


def main() -> None:
    print(f"{'a million values':<18}{'ptoref':>10}{'baseline':>12}{'ratio':>8}")
    for name, ours, baseline in workloads():
        bits, _ = ours()
        if not np.array_equal(bits, baseline().view(bits.dtype)):
            raise SystemExit(f"{name}: the bits differ from the baseline's")
        our_time, baseline_time = best_times(ours, baseline)
        print(f"{name:<18}{our_time * 1e3:7.2f} ms{baseline_time * 1e3:9.2f} ms{our_time / baseline_time:8.2f}")


if __name__ == "__main__":
    main()
