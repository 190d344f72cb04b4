"""`asm` on several files, and programs that use the toolchain's address operators."""

from pathlib import Path

import pytest

from ptoref import Machine, assemble
from ptoref.isa import TARGETS
from tests.cli.user import build, ptoref, refusal


def write(**files):
    for name, text in files.items():
        path = Path(name.replace("__", "/").replace("_", "."))
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


def assembled(words):
    ptoref(f"asm {words} -o out.bin")
    return Path("out.bin").read_bytes().hex(" ")


def test_included_files_are_found_here_in_folders_and_beside_the_source():
    write(a_inc=".byte 1", lib__b_inc=".byte N", src__c_inc="", src__d_raw="wxyz")
    write(src__p_s='.include "a.inc"\n.include "b.inc"\n.include "c.inc"\n.incbin "d.raw"\n.incbin "d.raw", 1, 2')
    assert assembled("src/p.s -I lib --defsym N=0x2") == "01 02 77 78 79 7a 78 79"


def test_a_file_that_includes_itself():
    write(p_s='.include "p.s"')
    assert "nested more than 100 deep" in refusal("asm p.s -o out.bin")


def test_a_mistake_names_the_included_file():
    write(p_s='.include "a.inc"', a_inc="\nfrob")
    assert "a.inc:2:1: unknown instruction" in refusal("asm p.s -o out.bin")


def test_files_share_only_their_global_symbols():
    write(a_s=".weak w, none\nw: own: .byte own, g, w, none, c\n.comm c, 1\n.data")
    write(b_s=".globl g, w\nown: .byte own\ng: .byte c\nw: .comm c, 2, 4")
    assert assembled("a.s b.s") == "00 06 07 00 0c 05 0c 00 00 00 00 00 00 00"


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (".byte x", "x:", "a.s:1:7: x is not defined in this file; the one at b.s:1 needs .globl"),
        (".globl x\nx:", ".globl x\nx:", "b.s:2:1: x is already defined, at a.s:2"),
    ],
)
def test_mistakes_in_linking(first, second, message):
    write(a_s=first, b_s=second)
    assert message in refusal("asm a.s b.s -o out.bin")


def test_lines_for_the_c_preprocessor_are_not_taken_for_comments():
    write(p_S="#if 0\n.byte 1\n#endif")
    assert "p.S:1:1: #if is for the C preprocessor" in refusal("asm p.S -o out.bin")


def test_a_size_serves_a_dump():
    build("_start: C.BSTART.STD; C.BSTOP\n.data\nx: .quad 5\n.size x, . - x\n.comm y, 3")
    ptoref("run p.elf --dump x=x.bin --dump y=y.bin")
    assert (Path("x.bin").read_bytes(), Path("y.bin").read_bytes()) == ((5).to_bytes(8, "little"), bytes(3))


@pytest.mark.parametrize("target", TARGETS)
def test_the_address_operators_give_the_address(target):
    machine = Machine(isa=target)
    for address in (0x108, 0x20FF8, 0x21800, 0x43210):
        source = f"""x = {address}; C.BSTART
            addtpc %tpcrel_hi(x), ->a0; addi a0, %tpcrel_lo(x), ->a0
            1: addtpc %tpcrel_hi(x + 1), ->a1; lbui [a1, %tpcrel_lo(1b)], ->a1
            lui %hi(x), ->a2; addi a2, %lo(x), ->a2
            lui %hi(x + 1), ->a3; lbui [a3, %lo(x + 1)], ->a3; C.BSTOP"""
        machine.memory.write(address + 1, b"\7")
        machine.load(assemble(source, 0x20FF0 - 0x100, target), 0x20FF0 - 0x100)
        assert machine.run().reason == "end"
        assert [machine.gpr[name] for name in ("a0", "a1", "a2", "a3")] == [address, 7, address, 7]
