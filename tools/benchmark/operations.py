"""The slowest tile operations, beside NumPy's addition of as many FP16 elements.

Every case is first run a few times, step by step and on compiled loops that are not specialised. That gives an upper
bound on its time. The slowest case of each of the slowest operations is then timed in a long loop, with the defaults.
`python -m tools.benchmark.operations [NAME...]` prints the bound for each operation.
"""

import sys
from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby

import numpy as np

import ptoref
from ptoref.isa.tables import TileOperation
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult
from tools.benchmark.cases import DATA, SIDE, TARGET, Case, Tile, cases, elements
from tools.benchmark.timing import Row, best_times, compare

FEW_TURNS, TURNS = 6, 1000
SHOWN = 8

_assemble = cache(ptoref.assemble)


def _run(machine: Machine, text: str, registers: tuple[int, ...]) -> RunResult:
    for n, value in enumerate(registers):
        machine.gpr[f"a{n}"] = value
    machine.load(_assemble(text))
    return machine.run()


def _load(machine: Machine, tile: Tile, seed: int, mask: str, shared: bool = False) -> bool:
    """Loads a tile of random elements into hand t, or into S0. Returns False if that faults."""
    data = elements(tile, seed)
    machine.memory.write(DATA, data)
    text = f"BSTART.TLOAD {tile.dtype}\nB.DATR {tile.layout}, DTYPE_NONE, Zero\n{tile.shape}B.IOR [a0, a1]\n"
    if shared:
        text += f"B.IOS mask={mask}, ->S0{tile.size}\n"
    elif tile.content == "predicate":
        text += f"""B.IOT mask={mask}, last, ->m{tile.size}
            BSTART.VEC TCMPS, U8\n{tile.shape}B.IOT m#1, mask={mask}, last, ->t{tile.size}\n"""
    else:
        text += f"B.IOT mask={mask}, last, ->t{tile.size}\n"
    return not _run(machine, text + "BSTOP", (DATA, data.strides[0])).fault


def prepared(case: Case, backend: str = "auto", specialise: str = "auto") -> Machine | None:
    """A machine with the case's sources loaded, or None if the machine refuses to load their types."""
    machine = Machine(backend=backend, specialise=specialise)
    machine.memory.write(TARGET, bytes(4 * SIDE * SIDE))
    if not all(_load(machine, tile, seed, case.mask) for seed, tile in enumerate(case.sources)):
        return None
    if case.label.startswith("TIMG2COL"):
        machine.set_feature_map("t#1", ptoref.FeatureMap((1, 1, 16, 16, 16), (3, 3), pad_before=(1, 1)))
    return None if case.shared and not _load(machine, case.sources[0], 0, case.mask, shared=True) else machine


def repeat(machine: Machine, case: Case, turns: int) -> bool:
    """Runs the case's block in a loop. Returns False if it faults."""
    machine.gpr["s0"] = turns
    loop = f"again: {case.block} C.BSTART COND, again\n subi s0, 1, ->s0\n c.setc.ne s0, zero\n C.BSTOP"
    return not _run(machine, loop, case.registers).fault


def _initial_state(case: Case) -> object:
    """Cases for which this is equal can run on one machine. A case that names a shared tile needs its own."""
    return case if "B.IOS" in case.block else (case.sources, case.mask)


def bounds(operation: TileOperation) -> Iterator[tuple[float, Case]]:
    """An upper bound on the time of each case that the machine accepts."""
    for _, group in groupby(cases(operation), _initial_state):
        alike = list(group)
        machine = prepared(alike[0], "numba", "never")
        for case in alike:
            if machine and repeat(machine, case, 1):
                yield best_times(partial(repeat, machine, case, FEW_TURNS), rounds=2)[0] / FEW_TURNS, case


def worst(operation: TileOperation) -> tuple[float, Case, int]:
    """The greatest bound, its case, and the number of cases."""
    found = list(bounds(operation))
    if not found:
        raise SystemExit(f"the machine refuses every case of {operation.name}")
    return *max(found), len(found)


def _add_halves(x: np.ndarray, y: np.ndarray) -> None:
    for _ in range(TURNS):
        np.add(x, y)


def rows() -> Iterator[Row]:
    baseline = partial(_add_halves, *np.random.default_rng(0).standard_normal((2, SIDE, SIDE)).astype(np.float16))
    ranked = sorted(map(worst, ptoref.isa.load().tile_operations.values()), reverse=True)
    total = sum(count for *_, count in ranked)
    for _, case, _ in ranked[:SHOWN]:
        machine = prepared(case)
        assert machine
        ours = partial(repeat, machine, case, TURNS)
        yield compare(f"{case.label}, mask {case.mask}", ours, "NumPy, FP16 add", baseline, 10, rounds=4, turns=TURNS)
    label = f"At most, for the other {len(ranked) - SHOWN} operations ({total:,} cases in all)"
    yield Row(label, "NumPy, FP16 add", ranked[SHOWN][0], best_times(baseline)[0] / TURNS, 10)


if __name__ == "__main__":
    operations = ptoref.isa.load().tile_operations
    for name in sys.argv[1:] or operations:
        seconds, case, count = worst(operations[name])
        print(f"{seconds * 1e6:6.0f} µs  {case.label}, mask {case.mask}  (the worst of {count})", flush=True)
