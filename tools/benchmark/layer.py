"""One BERT-base encoder layer in BF16, as a saved tile program on a new machine, beside NumPy in FP32."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from ml_dtypes import bfloat16

import ptoref
from ptoref.kernel import Kernel
from tools.benchmark.commands import PTOREF, call, run_cold
from tools.benchmark.timing import Row, compare

SEQUENCE, HIDDEN = 128, 768
HEAD = 64  # the width of one attention head
ROWS, COLUMNS, DEPTH = 32, 64, 128  # M, N and K of one product of tiles
rng = np.random.default_rng(0)


def random(*shape: int, scale: float) -> Any:
    return rng.standard_normal(shape, np.float32) * np.float32(scale)


def rounded(x: Any) -> Any:
    """Rounds to BF16, and keeps the values in FP32."""
    return x.astype(bfloat16).astype(np.float32)


SIZES = {"qkv": (HIDDEN, 3 * HIDDEN), "out": (HIDDEN, HIDDEN), "up": (HIDDEN, 4 * HIDDEN), "down": (4 * HIDDEN, HIDDEN)}
WEIGHTS = {name: rounded(random(*size, scale=0.03)) for name, size in SIZES.items()}
BIASES = {name: random(1, size[1], scale=0.1) for name, size in SIZES.items()}
INPUT = rounded(random(SEQUENCE, HIDDEN, scale=1))


def gelu(y: Any, exp: Callable[[Any], Any]) -> Any:
    return y / (1 + exp(-1.5957691216 * (y + 0.044715 * y * y * y)))


def in_numpy() -> Any:
    def linear(x: Any, name: str) -> Any:
        return x @ WEIGHTS[name] + BIASES[name]

    def normalised(x: Any) -> Any:
        return rounded((x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-12))

    queries, keys, values = rounded(linear(INPUT, "qkv")).reshape(SEQUENCE, 3, -1, HEAD).transpose(1, 2, 0, 3)
    scores = queries @ keys.mT / 8
    weights = np.exp(scores - scores.max(2, keepdims=True))
    context = (
        rounded(rounded(weights / weights.sum(2, keepdims=True)) @ values).transpose(1, 0, 2).reshape(SEQUENCE, HIDDEN)
    )
    x = normalised(linear(context, "out") + INPUT)
    return normalised(linear(rounded(gelu(linear(x, "up"), np.exp)), "down") + x)


def in_tiles() -> Kernel:
    k = Kernel()

    def linear(source: Any, name: str, target: Any, dtype: str, finish: Callable[..., Any] = lambda y, i, j: y) -> None:
        weights, bias = k.array(WEIGHTS[name].astype(bfloat16)), k.array(BIASES[name])
        for i in k.range(0, SEQUENCE, ROWS):
            for j in k.range(0, SIZES[name][1], COLUMNS):
                sums = k.full((ROWS, COLUMNS), 0)
                for c in k.range(0, SIZES[name][0], DEPTH):
                    sums[:] = k.tmatmul_acc(
                        sums, source[i : i + ROWS, c : c + DEPTH], weights[c : c + DEPTH, j : j + COLUMNS]
                    )
                target[i : i + ROWS, j : j + COLUMNS] = finish(sums + bias[:, j : j + COLUMNS], i, j).astype(dtype)

    def plus(array: Any) -> Callable[..., Any]:
        """A `finish` for `linear` that adds a residual connection."""
        return lambda y, i, j: y + array[i : i + ROWS, j : j + COLUMNS].astype("FP32")

    def normalise(source: Any, target: Any) -> None:
        for i in k.range(0, SEQUENCE, 4):
            x = source[i : i + 4]
            centred = x - k.trowsum(x) / HIDDEN
            target[i : i + 4] = (centred * k.trsqrt(k.trowsum(centred * centred) / HIDDEN + 1e-12)).astype("BF16")

    x, wide = k.array(INPUT.astype(bfloat16)), k.zeros((SEQUENCE, HIDDEN), "FP32")
    qkv, context, middle, up = (k.zeros((SEQUENCE, n * HIDDEN), "BF16") for n in (3, 1, 1, 4))
    linear(x, "qkv", qkv, "BF16")

    # Attention, one head at a time.
    for h in k.range(0, HIDDEN, HEAD):
        keys = qkv[:, HIDDEN + h : HIDDEN + h + HEAD].T
        for i in k.range(0, SEQUENCE, ROWS):
            scores = (qkv[i : i + ROWS, h : h + HEAD] @ keys) * 0.125
            weights = k.texp(scores - k.trowmax(scores))
            values = qkv[:, 2 * HIDDEN + h : 2 * HIDDEN + h + HEAD]
            probabilities = (weights / k.trowsum(weights)).astype("BF16")
            context[i : i + ROWS, h : h + HEAD] = (probabilities @ values).astype("BF16")
    linear(context, "out", wide, "FP32", plus(x))
    normalise(wide, middle)

    # The feed-forward network.
    linear(middle, "up", up, "BF16", lambda y, i, j: gelu(y, k.texp))
    linear(up, "down", wide, "FP32", plus(middle))
    normalise(wide, k.zeros((SEQUENCE, HIDDEN), "BF16", "result"))
    return k


def on_ptoref(path: Path) -> Any:
    machine = ptoref.Machine()
    machine.load(path)
    if fault := machine.run().fault:
        raise SystemExit(fault.message)
    return np.frombuffer(machine.memory.read(machine.symbols["result"], 2 * INPUT.size), bfloat16).reshape(INPUT.shape)


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "layer.elf")
        in_tiles().save(path)
        expected = in_numpy()
        if not np.linalg.norm(on_ptoref(path).astype(np.float32) - expected) < 0.005 * np.linalg.norm(expected):
            raise SystemExit("the layer's result differs from NumPy's")
        work = f"A BERT-base layer on {SEQUENCE} tokens, in BF16"
        yield compare(work, partial(on_ptoref, path), "NumPy, FP32", in_numpy, 2.5)
        cold, warm = partial(run_cold, path), partial(call, *PTOREF, "run", path)
        yield compare("`ptoref run` on that layer, empty cache", cold, "warm cache", warm, rounds=1)
