"""Random statements on whole arrays, which may overlap, be ragged or outlive what they read, beside NumPy."""

import random

import numpy as np
import pytest

from ptoref.kernel import Kernel


class Author:
    """Writes Python for the arrays a, b and c, each `side` square. The integers wrap alike on both sides."""

    def __init__(self, seed, side):
        self.rng, self.side = random.Random(seed), side
        self.rows, self.columns = ("n" if self.rng.random() < 0.4 else self.rng.randint(2, side // 2) for _ in "rc")
        self.names = []

    def subscript(self, size):
        start, step = self.rng.randint(0, 1), self.rng.choice([1, 1, 1, 2, -1])
        if step < 0:
            return f"{start} + {size} : {start} : -1"
        return f"{start} : {start} + {step} * {size} : {step}"

    def view(self, rows, columns):
        array = self.rng.choice("abc") + self.rng.choice(["", "", ".T"])
        return f"at({array})[{self.subscript(rows)}, {self.subscript(columns)}]"

    def expression(self, depth):
        rows, columns, kind = self.rows, self.columns, self.rng.randrange(7) if depth else self.rng.randrange(2)
        if kind < 2:
            return self.rng.choice(self.names) if kind and self.names else self.view(rows, columns)
        left = self.expression(depth - 1)
        if kind == 2:
            reduction = self.rng.choice(["sum({}, dtype=np.int32, keepdims=True)", "max({}, keepdims=True)"])
            return f"({left} - {self.expression(depth - 1)}.{reduction.format(self.rng.randint(0, 1))})"
        if kind == 3:
            return f"product(({left} & 3).astype(np.int8), ({self.view(columns, columns)} & 3).astype(np.int8))"
        other = self.view(*self.rng.choice([(1, columns), (rows, 1)])) if kind == 4 else self.expression(depth - 1)
        return f"({left} {self.rng.choice('+-*^')} {other})"

    def statements(self):
        for n in range(6):
            kind, value = self.rng.randrange(4), self.expression(2)
            if kind == 0:
                yield f"v{n} = {value} + 1"
                self.names.append(f"v{n}")
            else:
                target = self.rng.choice(self.names) if kind == 1 and self.names else self.view(self.rows, self.columns)
                loop = "for _ in loop(2): " * (kind == 2)
                yield f"{loop}{target}[...] {self.rng.choice(['=', '+='])} {value}"


def check(seed, side, backend):
    source, rng = "\n".join(Author(seed, side).statements()), np.random.default_rng(seed)
    arrays, n = (
        {name: rng.integers(-9, 9, (side + 2,) * 2, np.int32) for name in "abc"},
        int(rng.integers(2, side // 2)),
    )
    k = Kernel()
    names = {name: k.array(values, name) for name, values in arrays.items()}
    size = k.minimum(k.scalar(n), side // 2)
    exec(source, names | {"np": np, "n": size, "loop": k.range, "at": lambda x: x.at, "product": np.matmul})
    in_numpy = {"np": np, "n": n, "loop": range, "at": lambda x: x, "product": lambda x, y: x.astype(np.int32) @ y}
    exec(source, arrays | in_numpy)
    result = k.run(backend=backend)
    assert all(np.array_equal(result[name], values) for name, values in arrays.items()), source


@pytest.mark.parametrize("seed", range(8))
def test_small(seed):
    check(seed, 10, "python")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_larger_than_a_tile(seed):
    check(seed, 700, "auto")
