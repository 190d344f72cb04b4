"""The 32 greatest of many FP32 scores, greatest first, with their indices. Of equal scores, the earlier wins."""

import numpy as np

from ptoref.kernel import Kernel

K = 32


def top_k(scores: np.ndarray) -> Kernel:
    k = Kernel()
    memory = k.array(scores, "scores")
    best, places = k.tsort(memory[:K], descending=True)
    merges = k.scalar(0)

    for start in k.range(K, len(scores), K):
        chunk = memory[start : start + K]
        with k.when((chunk > best[:, K - 1]).any()):  # Most chunks have no score that is high enough.
            merged, order = k.tsort(k.tconcat(best, chunk), sort_width=2 * K, descending=True)
            candidates = k.tconcat(places, k.tci(start, shape=K, dtype="U32"))
            best[:] = merged[:, :K]
            places[:] = k.tgather(candidates.T, order[:, :K].T).T  # TGATHER chooses among rows.
            merges += 1

    k.output(best, "values")
    k.output(places, "indices")
    k.zeros(1, "S64", "merges")[0] = merges
    return k


if __name__ == "__main__":
    scores = np.random.default_rng(1).standard_normal(8192).round(2).astype(np.float32)
    result = top_k(scores).run()
    (values,), (indices,) = result["values"], result["indices"]
    print("scores ", *values[:8], "...")
    print("indices", *indices[:8], "...")
    expected = np.argsort(-scores, kind="stable")[:K]
    if not (np.array_equal(indices, expected) and np.array_equal(values, scores[expected])):
        raise SystemExit(f"NumPy has the indices {expected}")
    print(f"all {K} agree with NumPy; {result['merges'][0]} of {len(scores) // K} chunks needed a merge")
