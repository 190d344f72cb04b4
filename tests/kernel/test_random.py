"""Random kernels with loops, branches and more live values than there are names, against NumPy.

A program is written once, as Python text, with a second line for NumPy wherever the two differ.
"""

import random
from collections import Counter

import numpy as np
import pytest

from ptoref.kernel import Kernel

SIDE = 4


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.kernel, self.numpy = [], []
        self.names = 0

    def line(self, depth, text, numpy=None):
        self.kernel.append("    " * depth + text)
        self.numpy.append("    " * depth + (numpy or text))

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def program(self):
        counts = {"t": self.random.choice([2, 6, 20, 45]), "n": self.random.choice([1, 4, 24]), "m": 1}
        scope = {kind: [self.fresh(kind) for _ in range(count)] for kind, count in counts.items()} | {"i": []}
        for n, name in enumerate(scope["t"]):
            self.line(0, f"{name} = data[{n % 8}] + {n}")
        for n, name in enumerate(scope["n"]):
            self.line(0, f"{name} = k.scalar({n - 3})", f"{name} = np.array({n - 3})")
        self.line(0, f"{scope['m'][0]} = data[0] < data[1]")
        self.body(0, scope, in_loop=False)
        for n, name in enumerate(scope["t"]):
            if self.random.random() < 0.8:
                self.line(0, f"tiles[{n}] = {name}")
        for n, name in enumerate(scope["n"]):
            self.line(0, f"scalars[{n}] = {name}")

    def body(self, depth, scope, in_loop):
        scope = {kind: list(names) for kind, names in scope.items()}
        for _ in range(self.random.choice([[10, 25], [2, 6, 20], [1, 4], [1, 3], [1]][depth])):
            self.statement(depth, scope, in_loop)

    def condition(self, scope):
        pick = self.random.choice
        number = pick(scope["n"] + scope["i"] * 3)
        return pick([f"{number} % 3 == 1", f"{number} % 2 == 0", f"{pick(scope['t'])}[1, 2] & 16 != 0"])

    def statement(self, depth, scope, in_loop):
        pick = self.random.choice
        a, b, c = (pick(scope["t"]) for _ in range(3))
        n, other, mask = pick(scope["n"]), pick(scope["n"] + scope["i"]), pick(scope["m"])
        kind = pick(["tile"] * 3 + ["assign"] * 5 + ["mask", "scalar", "scalar", "break", "loop", "branch", "memory"])
        if kind in ("tile", "assign"):
            narrow = f"{a}.astype('int8'), {b}.astype('int8')"
            values = [
                (f"{a} {pick('+-^*')} {b}", None),
                (f"{a} * 3 + {other} % 100", f"{a} * 3 + np.int32({other} % 100)"),
                (f"{a}.copy()", None),
                (f"{a}.T + 1", None),
                (f"{b} - {a}[:, 1:2]", None),
                (f"k.where({mask}, {a}, {b})", f"np.where({mask}, {a}, {b})"),
                (f"k.where({a} > {c}, {a}, {b})", f"np.where({a} > {c}, {a}, {b})"),
                (f"k.tmatmul({narrow})", f"product({narrow})"),
                (f"k.tmatmul_acc({c}, {narrow})", f"{c} + product({narrow})"),
            ]
            text, numpy = pick(values + [(b, None)] * (kind == "assign") * 2)
            target = f"{c}[:]" if kind == "assign" else self.fresh("t")
            self.line(depth, f"{target} = {text}", f"{target} = {numpy or text}")
            scope["t"] += [target] * (kind == "tile")
        elif kind == "mask":
            scope["m"].append(self.fresh("m"))
            self.line(depth, f"{scope['m'][-1]} = {a} <= {b}")
            self.line(depth, pick([f"{mask}[:] = {a} > {c}", f"{mask} ^= ~{scope['m'][-1]}", "pass"]))
        elif kind == "scalar":
            self.line(depth, pick([f"{n} += {other} // -3 + 1", f"{n}[...] = {a}[0, 3] % 7 - {other}"]))
        elif kind == "memory":
            self.line(depth, pick([f"data[{other} % 8] = {a}", f"{a} += data[{other} % 8]"]))
        elif kind == "break" and in_loop:
            condition = self.condition(scope)
            self.line(depth, f"k.break_if({condition})", f"if {condition}: break")
        elif kind == "loop" and depth < 3:
            counter, bounds = self.fresh("i"), pick(["2", "3", "5, 0, -2", "0", f"{other} % 4"])
            self.line(depth, f"for {counter} in k.range({bounds}):", f"for {counter} in range({bounds}):")
            self.body(depth + 1, scope | {"i": [*scope["i"], counter]}, in_loop=True)
        elif kind == "branch" and depth < 4:
            condition = self.condition(scope)
            self.line(depth, f"with k.when({condition}):", f"if {condition}:")
            self.body(depth + 1, scope, in_loop)
            if self.random.random() < 0.5:
                self.line(depth, "with k.otherwise():", "else:")
                self.body(depth + 1, scope, in_loop)
        else:
            self.line(depth, f"{a} += {b}")


def product(a, b):
    return a.astype(np.int32) @ b.astype(np.int32)


def check(seed):
    writer = Writer(seed)
    writer.program()
    arrays = {
        "data": np.random.default_rng(seed).integers(-1000, 1000, (8, SIDE, SIDE), np.int32),
        "tiles": np.zeros((45, SIDE, SIDE), np.int32),
        "scalars": np.zeros(24, np.int64),
    }
    k = Kernel()
    exec("\n".join(writer.kernel), {"k": k} | {name: k.array(values, name) for name, values in arrays.items()})
    exec("\n".join(writer.numpy), {"np": np, "product": product} | arrays)
    program = k.compile()
    result = program.run(backend="python")
    for name, expected in arrays.items():
        assert np.array_equal(result[name], expected), f"seed {seed}, {name}:\n" + "\n".join(writer.kernel)
    return program.assembly


def test_random_kernels():
    seen = Counter()
    for seed in range(20):
        assembly = check(seed)
        seen.update(sign for sign in ("TMOV", "#16", "ldi [t#1", "TSELS", "TMATMUL.ACC") if sign in assembly)
    assert len(seen) == 5, f"the kernels must need moves, old names, spilled registers, kept masks and sums: {seen}"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20, 400))
def test_many_random_kernels(seed):
    check(seed)
