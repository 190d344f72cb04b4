"""A scalar loop through the Python API, beside a bare Python loop that does the same sums; and code that runs once."""

import random
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ptoref
from ptoref.machine.machine import Machine
from tools.benchmark.commands import MEGABYTE, PTOREF, call
from tools.benchmark.timing import Row, compare

LOOP = """
again:  BSTART.STD COND, again
        mul     a4, a4, ->t
        add     t#1, a0, ->a4
        sdi     a4, [a1, 0]
        subi    a0, 1, ->a0
        c.setc.ne a0, zero
        C.BSTOP
"""
OUT = 0xC000


def bare_loop(turns: int) -> bytes:
    value, memory = 3, bytearray(8)
    while turns:
        value = (value * value + turns) & 0xFFFF_FFFF_FFFF_FFFF
        struct.pack_into("<Q", memory, 0, value)
        turns -= 1
    return bytes(memory)


def looping(turns: int) -> Machine:
    machine = ptoref.Machine()
    machine.gpr["a0"], machine.gpr["a1"], machine.gpr["a4"] = turns, OUT, 3
    machine.load(ptoref.assemble(LOOP))
    return machine


def run(turns: int) -> bytes:
    machine = looping(turns)
    machine.run()
    return bytes(machine.memory.read(OUT, 8))


def step(turns: int) -> None:
    take = looping(turns).step
    while take():
        pass


def straight_code() -> bytes:
    """A megabyte of random ALU instructions, with no branch."""
    rng, forms = random.Random(0), [ptoref.isa.load().forms[name] for name in ("ADDI", "XORI", "SUBI", "ORI")]
    fields = (
        (form, {field.name: rng.randrange(2048 if field.width > 5 else 24) for field in form.fields})
        for form in rng.choices(forms, k=MEGABYTE // 4)
    )
    return b"".join(form.encode(**values) for form, values in fields)


def rows() -> Iterator[Row]:
    many, few = 300_000, 20_000
    if run(many) != bare_loop(many):
        raise SystemExit("the scalar loop gives the wrong sum")
    bare = "a bare Python loop"
    yield compare("A turn of a short scalar loop", partial(run, many), bare, partial(bare_loop, many), turns=many)
    yield compare("The same by `Machine.step()`", partial(step, few), bare, partial(bare_loop, few), turns=few)
    with TemporaryDirectory() as folder:
        program = Path(folder, "straight.bin")
        program.write_bytes(straight_code())
        ours, listing = (partial(call, *PTOREF, command, program) for command in ("run", "disasm"))
        yield compare("`ptoref run`, 1 MB of code that runs once", ours, "`ptoref disasm`", listing, 1, rounds=3)
