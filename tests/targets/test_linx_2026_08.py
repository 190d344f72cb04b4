"""linx-2026-08. The expected values follow that compiler's listings and its instruction definitions."""

import struct
from functools import partial

import numpy as np
import pytest

from ptoref.errors import NotModelledError
from tests.cli.user import facts, ptoref
from tests.targets import linx
from tests.targets.linx import AUGUST, CODE, MASK

prepare, run, text_of = (partial(each, AUGUST) for each in (linx.prepare, linx.run, linx.text_of))


@pytest.mark.parametrize(
    ("word", "text", "expected"),
    [
        (0x00418105, "add a1, a2, ->a0", 0x5_8000_0067),
        (0x02403105, "or zero, a2.sw, ->a0", -0x7FFF_FFFD),
        (0x0C418105, "add a1, a2.uw<<1, ->a0", 0x1_0000_006A),
        (0x06418105, "add a1, a2.neg, ->a0", 100 - 0x5_8000_0003),
        (0x18418177, "csel a1, a1, a2, ->a0", 100),
        (0x00002107, "addtpc 2, ->a0", CODE + 0x2002),
        (0x2002D16B, "fcvtz.fd2sd a3, ->a0", -200),
        (0x3002D16B, "fcvtz.fd2sh a3, ->a0", -200),
        (0x8020013B, "ssrget THREAD_ID, ->a0", 0),
        (0x0011_8115_8000_000F, "l.addli a1, 2147483649, ->a0", 0x8000_0065),
    ],
)
def test_scalars(word, text, expected):
    assert text_of(word.to_bytes(8 if word >> 32 else 4, "little").hex()) == text
    number = int.from_bytes(struct.pack("<d", -200.5), "little")
    assert run(f"C.BSTART.STD; {text}", a0=1, a1=100, a2=0x5_8000_0003, a3=number).gpr["a0"] == expected & MASK


def test_strides_count_elements():
    source = np.arange(16 * 20, dtype=np.uint32).reshape(16, 20)
    shape = "C.B.DIMI 16, ->lb0; C.B.DIMI 16, ->lb1; C.B.DIMI 16, ->lb2"
    text = f"""
        BSTART.TLOAD U32; {shape}; B.IOT mask=1111, last, ->t<1KB>; B.IOR [a0, a1]
        BSTART.TSTORE U32; {shape}; B.IOT t#1, mask=1111, last; B.IOR [a2, a3]; C.BSTOP
    """
    machine = run(text, memory={0x2000: source}, a0=0x2000, a1=20, a2=0x4000, a3=16)
    assert machine.memory.read(0x4000, 1024) == source[:, :16].tobytes()


@pytest.mark.parametrize(
    "text",
    [
        "BSTART.VEC TADD, FP32; C.BSTOP",
        "C.BSTART.STD; lw.add [a0], a1, ->a2",
        "C.BSTART.STD; hl.bfi a0, a1, 1, 2, ->a2",
        "C.BSTART.AUX 2",
        "l.insn 0x2001, 0",
    ],
)
def test_what_is_not_established_stops_the_run(text):
    with pytest.raises(NotModelledError):
        prepare(text).run()


def test_the_machine_number_chooses_the_target(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.s").write_text("C.BSTART.STD; addi zero, 94, ->x1; ssrget 0x802, ->a0; acrc 1; C.BSTOP")
    ptoref(f"asm p.s -o p.elf --base {CODE} --isa {AUGUST}")
    image = (tmp_path / "p.elf").read_bytes()
    assert image[18:20] == b"\x05\x01"
    (tmp_path / "p.elf").write_bytes(image.replace(b"PTO\0", b"XYZ\0"))  # the compiler writes no ISA note
    assert facts("p.elf --reg a0=9")["reason"] == "exit"
