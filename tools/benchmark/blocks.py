"""Whole tile blocks in a loop, from fetch to commit, beside the NumPy line that a user would write instead."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

import ptoref
from ptoref.numeric import from_numpy
from tools.benchmark.timing import Row, compare

Array = NDArray[Any]
TURNS = 3000
X, Y = 0x10000, 0x20000


class Workload(NamedTuple):
    x: Array
    y: Array
    block: str  # reads t#1 and u#1, which hold x and y, and writes m#1
    baseline: Callable[[Array, Array], Array]
    layouts: tuple[str, str] = ("NORM", "NORM")


def size(count: int) -> str:
    return f"<{count // 1024}KB>" if count >= 1024 else f"<{max(count, 128)}B>"


def shape(rows: int, columns: int) -> str:
    return f"B.DIM zero, {columns}, ->LB0\n B.DIM zero, {rows}, ->LB1"


def load(array: Array, address: int, layout: str, hand: str) -> str:
    return f"""
        C.BSTART.STD
        hl.liu {address}, ->a1
        hl.liu {array.strides[0]}, ->a2
        BSTART.TLOAD {from_numpy(array)[1]}
        B.DATR {layout}, DTYPE_NONE, Zero
        {shape(*array.shape)}
        B.IOR [a1, a2]
        B.IOT mask=1111, last, ->{hand}{size(array.nbytes)}
    """


def workloads() -> Iterator[tuple[str, Workload]]:
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((2, 64, 64), np.float32)
    square = shape(64, 64)
    for name, type_ in {"FP32": np.float32, "FP16": np.float16, "BF16": ml_dtypes.bfloat16}.items():
        a, b = x.astype(type_), y.astype(type_)
        block = f"BSTART.VEC TADD, {name}\n {square}\n B.IOT t#1, u#1, mask=1111, last, ->m{size(a.nbytes)}"
        yield f"TADD {name}", Workload(a, b, block, np.add)
    for name, type_ in {"BF16": ml_dtypes.bfloat16, "E4M3": ml_dtypes.float8_e4m3fn}.items():
        result = f"B.IOT t#1, mask=1111, last, ->m{size(x.astype(type_).nbytes)}"
        block = f"BSTART.VEC TCVT, FP32\n B.DATR NORM, {name}, Zero\n {square}\n {result}"
        yield f"TCVT {name}", Workload(x, y, block, partial(_converted, type_))
    for name, type_ in {"FP32": np.float32, "FP16": np.float16, "S8": np.int8}.items():
        # Sums of small integers are exact in any order, so BLAS gives the right bits too.
        a, b = rng.integers(-100, 100, (2, 64, 64)).astype(type_)
        header = f"B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0\n {shape(64, 32)}\n C.B.DIMI 64, ->LB2"
        block = f"BSTART.TMATMUL {name}\n {header}\n B.IOT t#1, u#1, mask=1111, last, ->m<8KB>"
        yield f"TMATMUL {name}", Workload(a[:32], b, block, _product, ("ND2M32", "ND2N8"))
    block = "BSTART.SFU TSORT, FP32\n B.IOT t#1, mask=1111, ->n<16KB>\n B.IOT mask=1111, last, ->m<16KB>"
    yield "TSORT", Workload(x, y, block, lambda a, _: np.argsort(a.reshape(-1, 32), kind="stable").astype(np.uint32))
    block = "BSTART.SFU THISTOGRAM, U16\n B.DATR NORM, U32, Max\n B.IOT t#1, u#1, mask=1111, last, ->m<16KB>"
    words = rng.integers(0, 1 << 16, (16, 256), np.uint16)
    yield "THISTOGRAM", Workload(words, np.zeros((16, 1), np.uint8), block, _histogram)
    block = f"BSTART.MGATHER FP32\n {square}\n B.IOR [a1]\n B.IOT t#1, mask=1111, last, ->m<16KB>"
    yield "MGATHER", Workload(rng.integers(0, 4096, (64, 64), np.uint32) * 4, y, block, lambda a, b: b.take(a >> 2))


def _converted(type_: Any, x: Array, _: Array) -> Array:
    return x.astype(type_)


def _product(x: Array, y: Array) -> Array:
    wide = np.int32 if x.dtype == np.int8 else np.float32
    return x.astype(wide, copy=False) @ y.astype(wide, copy=False)


def _histogram(x: Array, _: Array) -> Array:
    return np.array([np.bincount(row, minlength=256) for row in x >> 8]).cumsum(axis=1, dtype=np.uint32)


def on_ptoref(work: Workload, code: bytes) -> bytes:
    machine = ptoref.Machine()
    machine.memory.write(X, work.x)
    machine.memory.write(Y, work.y)
    machine.gpr["a0"] = TURNS
    machine.load(code)
    if fault := machine.run().fault:
        raise SystemExit(fault.message)
    return bytes(machine.tile("m#1").to_bytes())


def on_numpy(work: Workload) -> bytes:
    compute, x, y = work.baseline, work.x, work.y
    for _ in range(TURNS):
        result = compute(x, y)
    return result.tobytes()


def rows() -> Iterator[Row]:
    measured = []
    for name, work in workloads():
        loads = load(work.x, X, work.layouts[0], "t") + load(work.y, Y, work.layouts[1], "u")
        loop = f"again: {work.block}\n C.BSTART COND, again\n subi a0, 1, ->a0\n c.setc.ne a0, zero\n C.BSTOP"
        ours, theirs = partial(on_ptoref, work, ptoref.assemble(loads + loop)), partial(on_numpy, work)
        if ours() != theirs():
            raise SystemExit(f"{name}: the result differs from NumPy's")
        measured.append(compare(name, ours, "NumPy", theirs, 2, turns=TURNS))
        yield measured[-1]
    means = geometric_mean(row.ours for row in measured), geometric_mean(row.theirs for row in measured)
    yield Row(f"Geometric mean of those {len(measured)}", "NumPy", *means, 0.4)
