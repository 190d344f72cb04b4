"""Four PEs beside one stream, for the same total of instructions."""

from collections.abc import Iterator
from functools import partial

import ptoref
from tools.benchmark.timing import Row, best_times

_SCALAR = """
    andi s0, 63, ->t
    lw [a0, t#1<<2], ->t
    xor t#1, s1, ->t
    add t#1, s1<<3, ->s1
    andi s1, 63, ->t
    sw s1, [a0, t#1<<2]
"""
_SHAPE = "C.B.DIMI 32, ->LB0; C.B.DIMI 32, ->LB1"
_TILES = f"""
    BSTART.TLOAD FP32; {_SHAPE}; B.IOR [a0, a1]; B.IOT mask=1111, last, ->t<4KB>
    BSTART.VEC TADD, FP32; {_SHAPE}; B.IOT t#1, t#1, mask=1111, last, ->t<4KB>
    BSTART.TSTORE FP32; B.IOR [a0, a1]; B.IOT t#1, mask=1111, last
"""
_SHARED_PRODUCT = f"""
    BSTART.TLOAD FP32; B.DATR ND2M32, DTYPE_NONE, Zero; {_SHAPE}; B.IOR [a0, a1]; B.IOT mask=1111, last, ->t<4KB>
    BSTART.TLOAD FP32; {_SHAPE}; C.B.DIMI 32, ->LB2; B.IOR [a0, a1]; B.IOS mask=1111, ->S0<4KB>
    BSTART.TMATMUL FP32; B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0; {_SHAPE}; C.B.DIMI 32, ->LB2
    B.IOS S0, mask=1111; B.IOT t#1, mask=1111, last, ->u<4KB>
"""
_CASES = [
    ("A scalar loop", _SCALAR, 100_000, "python"),
    ("A scalar loop", _SCALAR, 1_000_000, "auto"),
    ("A scalar loop", _SCALAR, 10_000_000, "auto"),
    ("A scalar loop", _SCALAR, 1_000_000_000, "auto"),
    ("A loop of tile blocks", _TILES, 1_000_000, "auto"),
    ("A loop of 32x32x32 products with a shared factor", _SHARED_PRODUCT, 200_000, "auto"),
]


def _run(code: bytes, steps: int, backend: str, pes: int) -> None:
    machine = ptoref.Machine(backend=backend, pes=pes)
    machine.load(code)
    machine.gpr["a1"] = 128
    for pe in range(pes):
        (machine.pe(pe) if pes == 4 else machine).gpr["a0"] = 0x100000 * (pe + 1)
    if (result := machine.run(steps)).reason != "limit":
        raise SystemExit(f"the loop has stopped: {result}")


def rows() -> Iterator[Row]:
    for pes in (1, 4):  # Whether a machine compiles must not depend on what the cache holds.
        _run(ptoref.assemble("again: C.BSTART DIRECT, again; addi s0, 1, ->s0; C.BSTOP"), 3_000_000, "auto", pes)
    for name, body, steps, backend in _CASES:
        code = ptoref.assemble(f"again: C.BSTART.STD\n {body}\n C.BSTART DIRECT, again; addi s0, 1, ->s0; C.BSTOP")
        four, one = best_times(*(partial(_run, code, steps, backend, pes) for pes in (4, 1)), rounds=3)
        work = f"{name} on four PEs, {steps:,} steps{' in Python' * (backend == 'python')}"
        yield Row(work, "one stream", four, one, 1.5)
