"""Every kind of program file puts its bytes where it says."""

import shutil
import struct
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ptoref import assemble
from tests.cli.user import build, facts, ptoref, refusal
from tests.image.objects import position_independent, unlinked_object

EXIT = "addi zero, 94, ->a7; acrc 1; C.BSTOP"
READ = "C.BSTART.STD; hl.liu 0x1000, ->a1; ldi [a1, 0], ->a0; C.BSTOP"


def objcopy(words):
    if not shutil.which("objcopy"):
        pytest.skip("needs GNU binutils")
    subprocess.run(["objcopy", *words.split()], check=True)


def set_physical_address(virtual, physical):
    file = bytearray(Path("p.elf").read_bytes())
    (at,) = (at for at in range(64, 64 + 56 * file[56], 56) if struct.unpack_from("<Q", file, at + 16) == (virtual,))
    struct.pack_into("<Q", file, at + 24, physical)
    Path("p.elf").write_bytes(file)


def test_a_segment_loads_at_its_physical_address():
    reads = "hl.liu 0x18000, ->a1; ldi [a1, 0], ->a3; hl.liu x, ->a1; ldi [a1, 0], ->a4"
    build(f"_start: C.BSTART.SYS; {reads}; {EXIT}\n.data\n.org 0x40000\nx: .quad 0x1234")
    set_physical_address(0x40000, 0x18000)
    gpr = facts("p.elf")["gpr"]
    assert (gpr["a3"], gpr["a4"]) == (0x1234, 0)


def test_the_entry_point_moves_with_its_segment():
    build("C.BSTOP; _start: C.BSTART.STD; addtpc 0, ->a0; C.BSTOP")
    set_physical_address(0x10000, 0x2000)
    assert facts("p.elf")["gpr"]["a0"] == 0x2004


@pytest.mark.parametrize(
    ("kind", "name"), [("verilog", "p.hex"), ("ihex", "p.hex"), ("srec", "p.txt"), ("binary", "p.bin")]
)
def test_an_elf_file_and_its_objcopy_image_agree(kind, name):
    reads = "hl.liu heap, ->a1; ldi [a1, -8], ->a2; ldi [a1, 0], ->a3"
    build(f"_start: C.BSTART.SYS; {reads}; {EXIT}\n.data\n.quad 7\nheap:")
    objcopy(f"-I elf64-little -O {kind} p.elf {name}")
    for program in ("p.elf", f"{name} --devices"):
        gpr = facts(f"{program} --base 0x10000")["gpr"]
        assert (gpr["a2"], gpr["a3"]) == (7, 0)


def test_the_note_survives_stripping():
    build("_start: C.BSTART.STD; C.BSTOP")
    objcopy("-I elf64-little --strip-all p.elf q.elf")
    assert b'"release":"0.58.3"' in Path("q.elf").read_bytes()


def test_code_ends_where_data_begins():
    build("_start: C.BSTART.STD; addi a0, 1, ->a0; C.BSTOP\n.data\n.quad -1")
    assert facts("p.elf")["steps"] == 3


def test_an_object_with_no_relocations_runs_at_the_base():
    Path("p.o").write_bytes(unlinked_object(assemble("C.BSTOP; C.BSTART.STD; addtpc 0, ->a0; C.BSTOP"), False))
    assert facts("p.o --isa 0.58.3 --base 0x5000")["gpr"]["a0"] == 0x5004


@pytest.mark.parametrize("base", [0, 0x7000])
def test_a_position_independent_executable_runs_at_the_base(base):
    code = assemble("C.BSTART.STD; ld.pcr [0x300], ->a1; ldi [a1, 0], ->a0; C.BSTOP", 0x200)
    Path("p.elf").write_bytes(position_independent(code))
    gpr = facts(f"p.elf --isa 0.58.3 --base {base}")["gpr"]
    assert (gpr["a1"], gpr["a0"]) == (base + 0x308, 42)


@pytest.mark.parametrize(
    ("settings", "base", "cause"),
    [({"library": True}, 0, "shared library"), ({"relocation": 13}, 0, "dynamic relocation"), ({}, 16, "multiple of")],
)
def test_an_executable_that_cannot_be_moved_is_refused(settings, base, cause):
    Path("p.elf").write_bytes(position_independent(b"\0\x08", **settings))
    assert cause in refusal(f"run p.elf --isa 0.58.3 --base {base}")


@pytest.mark.parametrize("name", ["p.bin", "p.elf", "p.memh", "p.memh --word-bytes 8", "p.ihex", "p.srec"])
def test_one_base_serves_asm_and_run(name):
    Path("p.s").write_text("C.BSTART.STD; hl.liu x, ->a1; ldi [a1, 0], ->a0; C.BSTOP\n.data\nx: .quad 42")
    ptoref(f"asm p.s -o {name} --base 0x10000")
    assert facts(f"{name} --base 0x10000 --stop-pc 0x1000e")["gpr"]["a0"] == 42


@pytest.mark.parametrize("kind", ["verilog", "ihex", "srec"])
@pytest.mark.parametrize("name", ["d.txt", "d.hex", "d", "d.bin", "d.raw"])
def test_a_text_image_never_loads_as_its_characters(kind, name):
    build(READ, "p.bin")
    Path("values").write_bytes(bytes(range(1, 9)))
    objcopy(f"-I binary -O {kind} values {name}")
    if name == "d.bin":
        assert "looks like a text image" in refusal(f"run p.bin --load 0x1000={name}")
    else:
        loaded = Path(name if name == "d.raw" else "values").read_bytes()
        assert facts(f"p.bin --load 0x1000={name}")["gpr"]["a0"] == int.from_bytes(loaded[:8], "little")


@pytest.mark.parametrize(
    "content", [b"01\n02\n", b"deadbeef\n", b"// data\r\n1 2 3 4 5", b"0x01, 0x02\n", "01\n02\n".encode("utf-16")]
)
def test_bare_hex_words_need_a_name_that_says_what_they_are(content):
    build(READ, "p.bin")
    Path("d.dat").write_bytes(content)
    assert "looks like a text image" in refusal("run p.bin --load 0x1000=d.dat")


@pytest.mark.parametrize("content", [b"a bad day for a test\n", b"88888888", b"S1 is a tile\n"])
def test_other_text_loads_as_it_is(content):
    build(READ, "p.bin")
    Path("d.txt").write_bytes(content)
    assert facts("p.bin --load 0x1000=d.txt")["gpr"]["a0"] == int.from_bytes(content[:8], "little")


def test_memory_that_was_never_written_keeps_what_it_has():
    build(READ, "p.bin")
    Path("under.bin").write_bytes(b"\xff" * 8)
    Path("d.memh").write_text("x\n12\n")
    gpr = facts("p.bin --load 0x1000=under.bin --load 0x1000=d.memh --word-bytes 1")["gpr"]
    assert gpr["a0"] == 0xFFFF_FFFF_FFFF_12FF


def test_a_big_endian_array_of_bf16():
    build(READ, "p.bin")
    np.save("d.npy", np.full(4, 0x3F80, ">u2").view(np.dtype(ml_dtypes.bfloat16).newbyteorder(">")))
    assert facts("p.bin --load 0x1000=d.npy")["gpr"]["a0"] == 0x3F803F803F803F80
