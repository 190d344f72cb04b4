"""The twins that are written in ASL, against their bodies in Python."""

import random

import pytest

from ptoref import numeric
from tests.machine.tiers import everything
from tests.numeric.oracle_formats import NV, NX, OF
from tests.numeric.support import sample
from tests.programs import dimensions, prepare, tload, tstore

BYTES = {"U4X2": 1, "U8": 1, "BF16": 2, "U32": 4, "U64": 8}
RAM, CODE = 0x38000, 0x1800


@pytest.mark.parametrize("dtype", BYTES)
def test_rows_anywhere(dtype):
    """Across pages and groups of pages, over the code, past the end of memory, misaligned, and under a reservation."""
    rng, size, reasons = random.Random(dtype), BYTES[dtype], set()
    data = rng.randbytes(0x28000)

    def place():
        edge = rng.choice([0, CODE + 0x100, 0x9000, 0x10000, 0x13000, 0x20000, 0x30000, 0x31000, RAM])
        return edge + size * rng.randrange(-70, 9) + (rng.random() < 0.05)

    for _ in range(60):
        rows, columns = rng.choice([1, 2, 4]), rng.choice([1, 2, 7, 32, 63, 64])
        copy = tload(dtype, rows, columns, "a0", "a1", 2048) + tstore(dtype, "t#1", "a2", "a3")
        text = copy + "C.BSTART.STD\n lr.b [a2], ->a4\n" * (rng.random() < 0.2) + copy
        strides = [size * rng.choice([0, 3, 64, -64, 1024]) for _ in range(2)]
        gpr = {"a0": place(), "a1": strides[0], "a2": place(), "a3": strides[1]}
        body, twin = (
            prepare(text, gpr, {0x8000: data}, backend=backend, base=CODE, ram=RAM) for backend in ("python", "numba")
        )
        result = body.run(100)
        assert (twin.run(100), everything(twin)) == (result, everything(body)), gpr
        reasons.add(result.fault.name if result.fault else result.reason)
    assert len(reasons) > 1 + (size > 1) and "end" in reasons


@pytest.mark.parametrize("dtype", ["FP32", "FP16", "BF16"])
def test_sums_once_inexact_is_set(dtype):
    size, seen = 4 if dtype == "FP32" else 2, set()
    loads = tload(dtype, 1, 8, "a0", "a1", 128) + tload(dtype, 1, 8, "a2", "a1", 128)
    for seed in range(60):
        name, data = ("TADD", "TSUB")[seed % 2], sample(dtype, 16, seed).astype(f"<u{size}")
        if seed % 10 == 0:  # It overflows.
            data[:] = numeric.formats.lookup(dtype).largest
        text = f"{loads}BSTART.VEC {name}, {dtype}\n{dimensions(8, 1, 8)}"
        text += "B.IOT t#1, t#2, mask=1111, last, ->u<128B>\nBSTOP"
        body, twin = (prepare(text, {"a2": 8 * size}, {0: data}, backend=backend) for backend in ("python", "numba"))
        body.flags = twin.flags = NX
        assert (twin.run(), twin.tile("u#1"), twin.flags) == (body.run(), body.tile("u#1"), body.flags)
        seen.add(body.flags)
    assert seen >= {NX, NX | NV, NX | OF}
