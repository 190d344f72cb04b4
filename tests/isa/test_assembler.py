"""The assembler's expressions, directives and error messages."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ptoref import InputError, assemble
from ptoref.isa import load
from ptoref.isa.assembler import AssemblyError, assemble_program
from ptoref.isa.assembler.directives import DIRECTIVES


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("", ""),
        ("top: C.BSTART COND, end\nC.BSTART DIRECT, top\nend:", "2400 f2ff"),
        ("c.add t#1, a0, ->t#comment\n// more\n/* and\nmore */ C.BSTOP; C.BSTOP # ; BSTOP", "0816 0000 0000"),
        ("\ufeff.byte 1\r\n.byte 2\r.byte\u00a03", "01 02 03"),
        (".byte -128, 255, 'a', '\\n', '#', ';', 0b101, 017", "80 ff 61 0a 23 3b 05 0f"),
        (".half -2\n.word 0x01020304\n.quad 1 << 63", "feff 04030201 0000000000000080"),
        (
            ".byte 1 + 2 * 3, (1 + 2) * 3, 1 << 2 + 3, 1 + 2 & 2, -7 / 2, -7 % 2, ~1, 8 - 2 - 1",
            "07 09 07 03 fd ff fe 05",
        ),
        (".byte SIZE, N\nstart: .space N, 7\nend:\n.equ SIZE, end - start\nN = 3", "03 03 070707"),
        (".byte 0, ., .\nHERE = .\n.byte HERE", "00 01 02 03"),
        ('.ascii "a#b;c//\\"", "\\x41\\101\\0"\n.asciz "é"', "61 23 62 3b 63 2f 2f 22 41 41 00 c3a9 00"),
        (".byte 1\n.align 4\n.byte 2\n.p2align 1, 0xff\n.org 8\n.fill 2, 2, 3", "01000000 02ff 0000 03000300"),
        ("C.BSTOP\n.p2align 3\nC.BSTOP\n.balign 4, 0", "0000 060006000600 0000 0000"),
        (".float 1.5, -inf\n.double -2\n.float16 65504", "0000c03f 000080ff 00000000000000c0 ff7b"),
        # Just above the midpoint of 1 and its successor, but a double cannot tell.
        (".float 1.00000005960464477539062500000001", "0100803f"),
        (".data\nvalue: .byte value\n.text\n.globl f\nf: C.BSTART.STD", "0008 000000000000 08"),
    ],
)
def test_sources(source, code):
    assert assemble(source) == bytes.fromhex(code)


def test_a_header_with_no_type_starts_a_standard_block():
    assert assemble("C.BSTART; C.BSTART RET; BSTART IND") == assemble("C.BSTART.STD; C.BSTART.STD RET; BSTART.STD IND")


def test_a_program_has_segments_symbols_and_an_entry():
    source = 'C.BSTOP\n_start: .Lhidden: BSTOP\n.section .rodata, "a"\n.org 0x9000\ntable: .byte 1\nN = -1'
    image = assemble_program(source, 0x100).image
    assert [each[:3] for each in image.segments] == [(0x100, b"\0\0\1\0\0\0", True), (0x9000, b"\1", False)]
    assert (image.entry, image.symbols) == (0x102, {"_start": 0x102, "table": 0x9000, "N": -1})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("addi a0, 4096, ->a1", "1:10: 4096 is out of range; it must be 0 to 4095"),
        ("ldi [a0, 4], ->a1", "1:10: 4 is not a multiple of 8"),
        ("setc.eqi a0, 4097", "1:14: 4097 is not a number from -2048 to 2047 shifted left by 0 to 31"),
        ("C.BSTART COND, 4096", "1:16: the distance to 0x1000, 4096 bytes, is out of range; it must be -4096 to 4094"),
        ("addi a0, a1, ->a1", "1:10: expected a number, not the register a1"),
        ("add a0, a10, ->a1", "1:9: expected a source register"),
        ("add a0, a1, ->a2, a3", "1:17: expected the end of the line, not ','"),
        ("B.IOT t#1, mask=1010", "1:17: expected a PE mask (0000, 1000,"),
        ("B.IOT t#17, mask=1111", "1:7: expected"),
        ("BSTART.VEC TEXP, FP32", "1:12: expected a vector operation"),
        ("BSTART.TLSU TLOAD, FP32", "1:1: unknown instruction 'BSTART.TLSU'"),
        ("BSTART.TEPL 0, 5, FP32", "1:1: BSTART.TEPL: Mode,Function is 5"),
        ("c.movi 1, ->ra", "1:1: C.MOVI: RegDst is 10"),
        ("slii a0, 1, ->a0", "unknown instruction 'slii'"),
        ("C.BSTART COND", "1:1: C.BSTART.STD: BrType is 3"),
        ("BSTART.TLAOD U8", "did you mean BSTART.TLOAD?"),
        ("b.z 0", "unknown instruction 'b.z' (this line is for --isa 0.58.0"),
        ("\nj nowhere", "2:3: nowhere is not defined"),
        ("a:\na:", "2:1: a is already defined, on line 1"),
        ("a = b\nb = a", "is defined in terms of itself"),
        (".space end\nend:", "cannot depend on end"),
        (".byte 256", "1:7: 256 is out of range; it must be -128 to 255"),
        (".byte 08", "a leading 0 makes it octal"),
        (".byte 1 / 0", "1:9: division by zero"),
        (".byte 1 2", "1:9: expected the end of the line"),
        (".byte " + "(" * 999, "nested more than 64 deep"),
        (".quad 0x10000000000000000", "more than 64 bits"),
        (".float 1e39", "too large for 4 bytes"),
        ('.ascii "open', "a pair of quotes"),
        ('.ascii "\\q"', "unknown escape"),
        (".align 3", "not a power of two"),
        (".org 4\n.org 2", "2:1: the origin 0x2"),
        (".byte 1\nBSTOP", "2:1: an instruction cannot start at 0x1"),
        (".space -1", "a size of -1"),
        (".space 1 << 40", "the limit of 64 MiB"),
        (".org 1 << 40\n.byte 1", "the limit is 256 MiB"),
        (".org 0xffffffffffffffff\n.half 1", "past the end"),
        (".frob m", "unknown directive '.frob'"),
        ("; BSTOP", "'#' starts a comment"),
        ("BSTOP /* open", "1:7: this comment is never closed"),
        ("10: 00 00 C.BSTOP\nBSTOP\n12: 00 00 C.BSTOP", "3:1: this line is listed at 0x12, but comes at 0x16"),
        pytest.param("\n" * 500_001, "limit of 500,000 lines", id="lines"),
        pytest.param(".byte 1" + ",1" * 2_000_001, "limit of 2,000,000 commas", id="commas"),
    ],
)
def test_mistakes(source, message):
    with pytest.raises(InputError) as caught:
        assemble(source)
    assert message in str(caught.value)


def test_mistakes_are_shown_together_with_their_lines():
    with pytest.raises(AssemblyError) as caught:
        assemble_program("j far\n\tfrob\nBSTOP", name="loop.s")
    assert str(caught.value).splitlines() == [
        "loop.s:1:3: far is not defined",
        "    j far",
        "      ^",
        "loop.s:2:2: unknown instruction 'frob'",
        "     frob",
        "     ^",
    ]


def test_an_edited_line_of_a_listing_takes_its_bytes_from_its_text():
    assert assemble("e00:  16 12  c.movi -1, ->a6") == bytes.fromhex("d647")
    listing = "0:  ff ff  .byte 0xff, 0xff\n2:  ff ff  .byte 0xff, 0x01\n4:  ff ff  .byte 0xff, 0xff"
    assert assemble(listing) == bytes.fromhex("ffffff01ffff")


_TOKENS = [
    *DIRECTIVES,
    *("add", "j", "B.IOT", "B.IOS", "B.DATR", "fcvt.fd2fs", "setc.eqi", "B.HINT", "ſ", "İ", "\ud800", "\0"),  # noqa: RUF001
    *("a0", "t#1", "x", "x:", "x =", "0", "1", "-1", "64", "0xffffffffffffffff", "1e9999", "10: 00 00", "mask=1111"),
    *load().registers,
    *"\n\n\n,,,;:.()[]<>+-*/%~'\"\\#",
    *("->", "<<", "/*", "*/"),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(_TOKENS), max_size=12).map(" ".join) | st.text(max_size=30))
def test_any_text_gives_bytes_or_an_input_error(text):
    with suppress(InputError):
        assert isinstance(assemble(text), bytes)
