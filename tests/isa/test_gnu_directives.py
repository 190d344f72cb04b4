"""Sources as directed tests and compilers write them. GNU as is the oracle, where it is installed."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from ptoref import InputError, assemble

# A bar stands for a new line. The bytes are those that GNU as gives.
SOURCES = {
    r".macro pair a, b=7|.byte \a, \b|.endm|pair 1|pair 2, 3": "01070203",
    r".macro m a b=2 c=3|.byte \a, \b, \c|.endm|M 1 5|m 1,,9|m c=4, a=6": "010503 010209 060204",
    r".macro m a b|.byte \a, \b|.endm|m 1 + 1 (2 * 3)": "0206",
    r".macro m a:req, rest:vararg|.byte \a|.ifnb \rest|m \rest|.endif|.endm|m 3, 2, 1": "030201",
    r'.macro m s, n|.ascii "\s\()x\n"|.endm|m "a, b", 1': "612c20627831",
    r".macro m|L\@: .byte \@|.endm|m|m|.byte L1 - L0": "000101",
    r".macro m n|.if \n == 0|.exitm|.endif|.byte \n|m \n-1|.endm|m 3|.byte 9": "03020109",
    r".macro outer n|.macro inner|.byte \n|.endm|.endm|outer 4|inner|.purgem inner|outer 5|inner": "0405",
    r".macro m a, ab|.byte \a, \ab, \a\()1|.endm|m 1, 2": "01020b",
    r'.macro twice s|\s; \s|.endm|twice ".byte 1; .byte 2"': "01020102",
    r".set n, 0|.rept 3|.byte n|.set n, n + 1|.endr": "000102",
    r".rept 2; .rept 2; .byte 1; .endr; .byte 2; .endr|.rept 0|.frob|.endr": "010102010102",
    r".rept 1|.byte x - .|x: .endr": "01",
    r".irp x, 4, 5|.byte \x|.endr|.irpc d, 12|.irp e, 0 1|.byte \d\e|.endr|.endr": "0405 0a0b1415",
    r".byte n|n = 1|.byte n|n = 2|m = n|n = 3|.byte m, n": "01010203",
    r".if 2 > 1|.byte 1|.else|.byte 2|.endif|.ifdef absent|.byte 3|.endif": "01",
    r".if 0|.if absent|.frob|.else|.frob|.endif|.elseif 0|.byte 1|.elseif 1|.byte 2|.else|.byte 3|.endif": "02",
    r".ifndef x|.byte 1|.endif|x:|.ifdef x|.byte 2|.endif|.ifb|.byte 3|.endif|.iflt -1|.byte 4|.endif": "01020304",
    r'.ifc a, a|.byte 1|.endif|.ifnc a, b|.byte 2|.endif|.ifeqs "a", "A"|.byte 3|.endif|.ifeq 1|.err|.endif': "0102",
    r'a: .ascii "xy"|n = . - a|.if n == 2|.rept . - a|.byte 7|.endr|.endif': "78790707",
    r".data|a: .long 1, 2|b:|.text|.rept (b - a) / 4|.byte 5|.endr": "0505",
    r"1: .byte 1f - 1b, 0|1: .byte 9": "020009",
    r"0: 10: .byte 0b101, 10f - 0b, 10b - 0b|10:": "050300",
    r'.cfi_startproc|.byte 1|.cfi_endproc|.section ".note.GNU-stack","",@progbits': "01",
    r'.byte 1|.section .debug_x,"",@progbits|d: .byte 7|.previous|.byte 2|.ident "x"|.end|.frob': "0102",
    r".byte 1|.pushsection .comment|.byte 7|.popsection|.byte 2": "0102",
    r".byte 1|.p2align 3, 7, 2|.balign 4, 8, 3|.balign 0|. = . + 1|.byte 'a, 'b'": "0108080800 6162",
    r".uleb128 0, 127, 128, 624485|.sleb128 63, 64, -64, -65": "007f8001e58e26 3fc00040bf7f",
    r".quad ~0 >> 54, 0xff << 60 >> 60, 0xffffffffffffffff / 2": "ff03000000000000 0f00000000000000 0000000000000000",
    r".byte 1 < 2, 1 == 2, 2 && 3, !5, 0 ! 1, 1 + 1 == 2 && 1, 0xffffffffffffffff < 0": "ff000100fe01ff",
}
OPERATORS = ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "&&", "||"]
needs_binutils = pytest.mark.skipif(not (shutil.which("as") and shutil.which("objcopy")), reason="needs GNU binutils")


def gnu_bytes(source, folder):
    Path(folder, "a.s").write_text(source + "\n")
    subprocess.run(["as", "a.s", "-o", "a.o"], cwd=folder, check=True)
    subprocess.run(["objcopy", "-O", "binary", "-j", ".text", "a.o", "a.bin"], cwd=folder, check=True)
    return Path(folder, "a.bin").read_bytes()


@pytest.mark.parametrize("source", SOURCES)
def test_directives(source):
    code = assemble(source.replace("|", "\n"))
    assert code[: 2 if ".data" in source else None] == bytes.fromhex(SOURCES[source])


@needs_binutils
@pytest.mark.parametrize("source", SOURCES)
def test_gnu_as_gives_the_same(source, tmp_path):
    assert gnu_bytes(source.replace("|", "\n"), tmp_path) == bytes.fromhex(SOURCES[source])


@needs_binutils
def test_random_expressions(tmp_path):
    rng = random.Random(1)

    def term(depth):
        if depth and rng.random() < 0.4:
            return f"{rng.choice(['', '-', '~', '!'])}({expression(depth - 1)})"
        return rng.choice(["", "-", "~"]) + hex(rng.getrandbits(rng.choice([1, 3, 32, 63, 64])))

    def expression(depth):
        text = term(depth)
        for mark in rng.choices(OPERATORS, k=rng.randrange(4)):
            text += f" {mark} {rng.randrange(1, 64) if mark in ('/', '%', '<<', '>>') else term(depth)}"
        return text

    source = "\n".join(f".quad {expression(2)}" for _ in range(500))
    assert assemble(source) == gnu_bytes(source, tmp_path)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            r".macro m a|.byte \a|.endm||m 256",
            "2:7: 256 is out of range; it must be -128 to 255 (expanded from <source>:5)",
        ),
        (r".macro m a|.endm|m 1, 2", "3:6: too many arguments: m takes 1"),
        (r".macro m a:req|.endm|m", "m needs an argument for a"),
        (r".macro m|.endm|m b=1", "m has no parameter b"),
        (r".macro m|.endm|.macro M|.endm", "already a macro"),
        (r".rept 2|.byte 1", "1:1: this has no .endr"),
        (r".endm", "closes nothing"),
        (r".if 1", "has no .endif"),
        (r".else", "no .if comes before"),
        (r".if 1|.else|.else|.endif", "after the .else"),
        (r".if later|.endif|later = 1", "later is not defined"),
        (r".byte 1|.data|a:|.if a == 0|.endif", "depends on where its section goes"),
        (r'.error "too small"', "too small"),
        (r".byte 1b|1:", "no label 1: comes before this"),
        (r".equiv a, 1|.set a, 2", "a is already defined"),
        (r'.byte x|.section .x, ""|x:', "section that is not loaded"),
        (r'.include "absent.inc"', "no file 'absent.inc'"),
        (r".section .note.GNU-stack|C.BSTOP", "2:1: this is in a section that is not loaded"),
        (r"0: 00 08 |C.BSTOP", "1:10: expected an instruction"),
        (r".popsection", "no .pushsection"),
        (r"addi a0, %tpcrel_lo(x), ->a0|x:", "neither the target of an earlier %tpcrel_hi"),
        (r"addi a0, %got(x), ->a0", "%got is none of the operators"),
        (r".macro m|m|m|.endm|m", "nested more than 100 deep"),
        (r".rept 1 << 40|.endr", "out of range"),
        (r".rept 1000|.rept 400000|.byte 0|.byte 0|.endr|.endr", "limit of 500,000 lines"),
        (r".macro m a|m \a\a\a\a\a\a\a\a|.endm|m x", "limit of 32 MiB of text"),
    ],
)
def test_mistakes(source, message):
    with pytest.raises(InputError) as caught:
        assemble(source.replace("|", "\n"))
    assert message in str(caught.value)


def test_a_macro_can_build_the_name_of_a_temporary():
    macro = ".macro m hand, age\nc.add t#\\age, \\hand#1, ->t  # comment\n.endm\n"
    assert assemble(macro + "m u, 2") == assemble("c.add t#2, u#1, ->t")


@pytest.mark.parametrize("order", [1, -1])
def test_a_chain_of_constants_may_be_long_and_in_any_order(order):
    lines = [".equ c0, end", *(f".equ c{n + 1}, c{n} + c{n} - c{n} + 1" for n in range(3000))]
    assert assemble("\n".join([".word c3000", *lines[::order], "end:"])) == (3004).to_bytes(4, "little")


def test_a_mistake_at_the_end_of_a_chain_is_reported_once():
    with pytest.raises(InputError) as caught:
        assemble("\n".join(f"c{n} = c{n + 1}" for n in range(3000)))
    assert str(caught.value).splitlines()[0::3] == ["<source>:3000:9: c3000 is not defined"]
