"""Causal flash attention in FP8: softmax(Q K' / sqrt(d)) V, a tile at a time, without ever holding all the scores."""

import numpy as np
from ml_dtypes import float8_e4m3fn

from ptoref.kernel import Kernel

BLOCK = 32  # the queries, and the keys, in one tile


def flash_attention(q: np.ndarray, keys: np.ndarray, v: np.ndarray) -> Kernel:
    heads, length, depth = q.shape
    k = Kernel()
    Q, KT, V = k.array(q, "q"), k.array(keys.mT, "kt"), k.array(v, "v")
    out = k.zeros(q.shape, "FP32", "out")

    for head in k.range(heads):
        for i in k.range(0, length, BLOCK):
            queries = Q[head, i : i + BLOCK]
            peak = k.full((BLOCK, 1), -np.inf)  # for each query: its greatest score so far,
            total = k.full((BLOCK, 1), 0)  # the sum of its weights,
            mixed = k.full((BLOCK, depth), 0)  # and the weighted sum of the values

            for j in k.range(0, i + 1, BLOCK):
                scores = (queries @ KT[head, :, j : j + BLOCK]) * depth**-0.5
                with k.when(j == i):  # No query sees a later key.
                    scores[:] = k.where(k.ttri(shape=scores.shape, dtype="FP32"), scores, -np.inf)
                new_peak = k.maximum(peak, k.trowmax(scores))
                weights, decay = k.texp(scores - new_peak), k.texp(peak - new_peak)
                peak[:] = new_peak
                total[:] = total * decay + k.trowsum(weights)
                mixed[:] = mixed * decay + weights.astype("E4M3") @ V[head, j : j + BLOCK]

            out[head, i : i + BLOCK] = mixed / total
    return k


def attention(q: np.ndarray, keys: np.ndarray, v: np.ndarray) -> np.ndarray:
    scores = np.where(np.tri(q.shape[1]), q @ keys.mT / q.shape[2] ** 0.5, -np.inf)
    weights = np.exp(scores - scores.max(axis=2, keepdims=True))
    return weights / weights.sum(axis=2, keepdims=True) @ v


if __name__ == "__main__":
    inputs = np.random.default_rng(1).standard_normal((3, 2, 96, 32)).astype(float8_e4m3fn)
    result = flash_attention(*inputs).run()
    exact = attention(*inputs.astype(np.float64))
    error = np.linalg.norm(result["out"] - exact) / np.linalg.norm(exact)
    print(f"{result.machine.steps:,} steps; the relative error against NumPy in FP64 is {error:.1%}")
    # Rounding a weight to E4M3 changes it by at most 2**-4, and by less than half that on average.
    if not error < 2**-5:
        raise SystemExit("that is more than FP8 weights explain")
