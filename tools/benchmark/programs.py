"""Whole programs, from a new machine to the result: the examples beside NumPy, and an INT8 product beside JAX.

JAX comes with the `benchmark` extra.
"""

import os
import runpy
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ptoref
from ptoref.machine.machine import Machine
from tools.benchmark.timing import Row, compare

Array = NDArray[Any]
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

SIDE = 512
A, B, D = 0x100000, 0x200000, 0x300000
STRIPS = SIDE // 64


def _transfer(operation: str, layout: str, rows: int, columns: int, address: str, stride: int, tile: str) -> str:
    return f"""
        C.BSTART.STD
        hl.addi {address}, ->a0
        hl.liu  {stride}, ->a1
        BSTART.{operation}
        B.DATR  {layout}, DTYPE_NONE, Zero
        B.DIM   zero, {columns}, ->LB0
        B.DIM   zero, {rows}, ->LB1
        B.IOR   [a0, a1]
        B.IOT   {tile}
    """


def product_in_tiles() -> str:
    """The INT8 product in assembly.

    B stays in hand u, in strips of 64 columns. A is loaded 32 rows at a time. s0 is the offset of those rows in A, and
    s1 their offset in D.
    """
    text = "C.BSTART.STD\n c.movi 0, ->s0\n c.movi 0, ->s1" + "".join(
        _transfer("TLOAD S8", "ND2N8", SIDE, 64, f"zero, {B + 64 * n}", SIDE, "mask=1111, last, ->u<32KB>")
        for n in range(STRIPS)
    )
    text += "again:" + _transfer("TLOAD S8", "ND2M32", 32, SIDE, f"s0, {A}", SIDE, "mask=1111, last, ->t<16KB>")
    for n in range(STRIPS):
        text += f"""
            BSTART.TMATMUL S8
            B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0
            B.DIM   zero, 32, ->LB0
            B.DIM   zero, 64, ->LB1
            B.DIM   zero, {SIDE}, ->LB2
            B.IOT   t#1, u#{STRIPS - n}, mask=1111, last, ->m<8KB>
        """
        text += _transfer("TSTORE S32", "M322ND", 32, 64, f"s1, {D + 4 * 64 * n}", 4 * SIDE, "m#1, mask=1111, last")
    return f"""{text}
        C.BSTART COND, again
        hl.addi s0, {32 * SIDE}, ->s0
        slli    s0, 2, ->s1
        hl.liu  {SIDE * SIDE}, ->t
        setc.ne s0, t#1
        C.BSTOP
    """


def on_ptoref(code: bytes, inputs: dict[int, Array], output: int, length: int, used: Machine | None = None) -> bytes:
    """Runs the code and returns its output. The machine is new, unless `used` is one that may have run it before."""
    machine = used or Machine(backend="numba")
    for address, array in inputs.items():
        machine.memory.write(address, array)
    if machine.memory.read(0, len(code)) != code:
        machine.load(code, base=0)
    machine.pc = 0
    if fault := machine.run().fault:
        raise SystemExit(fault.message)
    return bytes(machine.memory.read(output, length))


def checked(name: str, source: str, inputs: dict[int, Array], output: int, expected: Array) -> Callable[..., bytes]:
    """A function that runs the program. Its result is first checked against `expected`."""
    ours = partial(on_ptoref, ptoref.assemble(source), inputs, output, expected.nbytes)
    if ours() != expected.tobytes():
        raise SystemExit(f"{name}: the result differs from the baseline's")
    return ours


def example(name: str, inputs: dict[int, Array], output: int, baseline: Callable[[], Array]) -> Row:
    ours = checked(name, (EXAMPLES / name / f"{name}.s").read_text("utf-8"), inputs, output, baseline())
    return compare(f"`examples/{name}`", ours, "NumPy, same bits", baseline, rounds=40)


def _softmax(x: Array) -> Array:
    terms = np.exp((x - x.max(axis=1, keepdims=True)).astype(np.float64)).astype(np.float32)
    return np.asarray(terms / np.cumsum(terms, axis=1)[:, -1:])


def _hash_table(keys: Array) -> Array:
    table, slots = np.zeros(128, np.uint32), keys * np.uint32(2654435761) >> 25
    while (waiting := table[slots] != keys).any():
        offers = np.flatnonzero(table[slots] == 0)[::-1]  # reversed, as NumPy keeps the last write to a slot
        table[slots[offers]] = keys[offers]
        slots = (slots + (waiting & (table[slots] != keys))) % len(table)
    return table


def examples() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    x = rng.normal(scale=5, size=(64, 100)).astype(np.float32)
    yield example("softmax", {0x10000: x}, 0x20000, partial(_softmax, x))

    scores = rng.lognormal(size=4096).astype(np.float16)
    yield example("topk", {0x10000: scores}, 0x21000, lambda: np.argsort(-scores, kind="stable")[:32].astype(np.uint16))

    keys = rng.integers(1, 1 << 32, 64, np.uint32)
    yield example("hash_table", {0x10000: keys}, 0x20000, partial(_hash_table, keys))

    mx = runpy.run_path(str(EXAMPLES / "mx_matmul/demo.py"))
    a, b = (mx["quantize"](rng.standard_normal((mx[side], mx["K"]))) for side in "MN")
    inputs = {mx["A"]: a[0], mx["A_SCALES"]: a[1], mx["B"]: b[0].T, mx["B_SCALES"]: b[1].T}
    dequantize = mx["dequantize"]
    yield example("mx_matmul", inputs, mx["D"], lambda: mx["ordered_product"](dequantize(*a), dequantize(*b).T))


def beside_jax() -> Iterator[Row]:
    """The times are CPU times, so JAX gains nothing from its threads."""
    os.environ["JAX_PLATFORMS"] = "cpu"
    jax = import_module("jax")
    a, b = np.random.default_rng(0).integers(-128, 128, (2, SIDE, SIDE), np.int8)
    product = jax.jit(partial(jax.numpy.matmul, preferred_element_type=np.int32))

    def theirs() -> Array:
        return np.asarray(product(a, b))

    def compiled_afresh() -> None:
        jax.clear_caches()
        theirs()

    name = f"{SIDE}x{SIDE}x{SIDE} INT8 product in tiles"
    ours = checked(name, product_in_tiles(), {A: a, B: b}, D, theirs())
    again = partial(ours, Machine(backend="numba"))
    if any(again() != ours() for _ in range(2)):
        raise SystemExit(f"{name}: a second run gives another result")
    yield compare(f"{name}, run again", again, "jitted JAX", theirs, 1.5, rounds=30)
    yield compare(f"{name}, on a new machine", ours, "JAX, with its compile time", compiled_afresh, 1)


def rows() -> Iterator[Row]:
    yield from examples()
    if find_spec("jax"):
        yield from beside_jax()
    else:
        print("JAX is not installed, so its rows are left out: pip install 'ptoref[benchmark]'", file=sys.stderr)
