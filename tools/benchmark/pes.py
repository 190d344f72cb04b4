"""Four PEs beside one stream, for the same total of instructions."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import ptoref
from tools.benchmark.timing import Row, best_times

_TARGET = 1.5
_ROUNDS = 7
_ROUNDS_IF_SHORT = 50  # A run of a few milliseconds needs so many before its best time settles.

# Each is the body of a loop. A PE has memory of its own at a0, and all share that at a2.
_SCALAR = """
    andi s0, 63, ->t
    lw [a0, t#1<<2], ->t
    xor t#1, s1, ->t
    add t#1, s1<<3, ->s1
    andi s1, 63, ->t
    sw s1, [a0, t#1<<2]
"""
_ATOMICS = """
    c.movi 1, ->t
    lw.add [a2], t#1, ->s1
    lr.w [a2], ->t
    sc.w t#1, [a2], ->s2
"""
_OWN_WORD = "lr.w [a0], ->t; addi t#1, 1, ->t; sc.w t#1, [a0], ->s2; swi s2, [a0, 128]"
_SHAPE = "C.B.DIMI 32, ->LB0; C.B.DIMI 32, ->LB1"
_TILES = f"""
    BSTART.TLOAD FP32; {_SHAPE}; B.IOR [a0, a1]; B.IOT mask=1111, last, ->t<4KB>
    BSTART.VEC TADD, FP32; {_SHAPE}; B.IOT t#1, t#1, mask=1111, last, ->t<4KB>
    BSTART.TSTORE FP32; B.IOR [a0, a1]; B.IOT t#1, mask=1111, last
"""
_SWAPS = """
    BSTART.VEC TEXPANDS, U32; C.B.DIMI 32, ->LB0; B.IOR [s0]; B.IOT mask=1111, last, ->t<128B>
    BSTART.VEC TANDS, U32; C.B.DIMI 32, ->LB0; B.IOR [a1]; B.IOT t#1, mask=1111, last, ->u<128B>
    BSTART.MGATHER.CAS U32; C.B.DIMI 32, ->LB0; B.IOR [a2]
    B.IOT u#1, u#1, mask=1111; B.IOT t#1, mask=1111, last, ->m<128B>
"""
_SHARED_PRODUCT = f"""
    BSTART.TLOAD FP32; B.DATR ND2M32, DTYPE_NONE, Zero; {_SHAPE}; B.IOR [a0, a1]; B.IOT mask=1111, last, ->t<4KB>
    BSTART.TLOAD FP32; {_SHAPE}; C.B.DIMI 32, ->LB2; B.IOR [a0, a1]; B.IOS mask=1111, ->S0<4KB>
    BSTART.TMATMUL FP32; B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0; {_SHAPE}; C.B.DIMI 32, ->LB2
    B.IOS S0, mask=1111; B.IOT t#1, mask=1111, last, ->u<4KB>
"""
_MOVES = f"""
    BSTART.TLOAD FP32; {_SHAPE}; B.IOR [a0, a1]; B.IOT mask=1111, last, ->t<4KB>
    BSTART.GMOV FP32; B.IOR [zero]; B.IOT t#1, mask=1111, last, ->u<4KB>
"""
# Each stream counts down from 2,000, adds 1 to a counter, and polls until all have done so. s3 is their number.
_BARRIER = """
    addi zero, 2000, ->s1
work:
    C.BSTART COND, work; subi s1, 1, ->s1; c.setc.ne s1, zero
    C.BSTART.STD; c.movi 1, ->t; sd.add [a2], t#1; add s2, s3, ->s2
poll:
    C.BSTART COND, poll; ldi [a2, 0], ->t; setc.ltu t#1, s2
"""


class _Case(NamedTuple):
    name: str
    body: str
    steps: int
    backend: str = "auto"
    schedule: int | None = None

    def machine(self, pes: int) -> ptoref.Machine:
        machine = ptoref.Machine(backend=self.backend, pes=pes, schedule=self.schedule if pes == 4 else None)
        loop = f"again: C.BSTART.STD\n {self.body}\n C.BSTART DIRECT, again; addi s0, 1, ->s0; C.BSTOP"
        machine.load(_assembled(loop))
        machine.gpr["a1"], machine.gpr["a2"], machine.gpr["s3"] = 128, 0x80000, pes
        for pe in range(pes):
            (machine.pe(pe) if pes == 4 else machine).gpr["a0"] = 0x100000 * (pe + 1)
        return machine

    def run(self, pes: int) -> None:
        if (result := self.machine(pes).run(self.steps)).reason != "limit":
            raise SystemExit(f"{self.name} has stopped: {result}")

    @property
    def title(self) -> str:
        manner = " in Python" * (self.backend == "python") + " under a seed" * (self.schedule is not None)
        return f"{self.name} on four PEs, {self.steps:,} steps{manner}"


_assembled = cache(ptoref.assemble)
_CASES = [
    _Case("A scalar loop", _SCALAR, 2_000, "python"),
    _Case("A scalar loop", _SCALAR, 100_000, "python"),
    _Case("A scalar loop", _SCALAR, 100_000, "python", schedule=1),
    _Case("A scalar loop", _SCALAR, 1_000_000),
    _Case("A scalar loop", _SCALAR, 1_000_000, schedule=1),
    _Case("A scalar loop", _SCALAR, 10_000_000),
    _Case("A scalar loop", _SCALAR, 1_000_000_000),
    _Case("A loop of 600 scalar instructions", _SCALAR * 100, 100_000_000),
    _Case("A loop of atomics on one word", _ATOMICS, 10_000_000),
    _Case("A loop of `LR` and `SC` on a word for each PE", _OWN_WORD, 10_000_000),
    _Case("A loop with a barrier of flags", _BARRIER, 10_000_000),
    _Case("A loop of tile blocks", _TILES, 1_000_000),
    _Case("A loop of `MGATHER_CAS`", _SWAPS, 500_000),
    _Case("A loop of `GMOV`", _MOVES, 500_000),
    _Case("A loop of 32x32x32 products with a shared factor", _SHARED_PRODUCT, 200_000),
]
_TRACED = _Case("a scalar loop", _SCALAR, 300_000)


def _row(work: str, run: Callable[[int], object], rounds: int = _ROUNDS) -> Row:
    four, one = best_times(partial(run, 4), partial(run, 1), rounds=rounds)
    return Row(work, "one stream", four, one, _TARGET)


def _trace_rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:

        def write(pes: int) -> None:
            ptoref.write_trace(_TRACED.machine(pes), Path(folder, f"{pes}.jsonl"), _TRACED.steps)

        def check(pes: int) -> None:
            """The loop never ends, so the trace is found short once all its records have matched."""
            report = ptoref.check_trace(_TRACED.machine(pes), Path(folder, f"{pes}.jsonl"))
            if (report.verdict, report.records) != ("short", _TRACED.steps):
                raise SystemExit(f"the check has stopped: {report.message}")

        yield _row(f"Writing the trace of {_TRACED.title}", write)
        yield _row("Checking it", check)


def rows() -> Iterator[Row]:
    for pes in (1, 4):  # Fill the cache first, so that whether a timed run is compiled does not depend on it.
        _Case("An empty loop", "", 3_000_000).run(pes)
    for case in _CASES:
        yield _row(case.title, case.run, _ROUNDS_IF_SHORT if case.steps < 10_000 else _ROUNDS)
    yield from _trace_rows()
