"""Programs from the text of llvm-objdump -d."""

import pytest

from ptoref import InputError
from ptoref.image import Segment, parse_image
from tests.cli.user import facts, refusal

LISTING = """
out/p.elf:\tfile format elf64-unknown

Disassembly of section .text:

0000000000011000 <first>:
; first():
   11000: 0800         \tC.BSTART.STD\t
   11002: 05e00a95     \taddi\tzero, 94, \t->x1
\t\t...
   11010: 83fe 2fcd 018c       \thl.bfi\tt#1, t#1, 32, 64, \t->t

0000000000011020 <_start>:
   11020: 00 08        C.BSTART.STD
   11022: 85 80 80 01  add\tsp, t#1, ->sp
   11026: 00051813     B.IOS\tmask=0001, ->S0<64KB>
   1102a: 0e 00 01 40 8a 0f 07 65 02 00HL.BSTART.STD\tCALL
"""


@pytest.mark.parametrize(
    "saved",
    [
        LISTING,
        LISTING.replace("\n", "\r\n"),
        "\ufeff" + LISTING,
        LISTING.expandtabs(),
        LISTING.replace("0800", "\x1b[32m0800\x1b[0m"),
        LISTING.split("\n", 5)[5],
    ],
)
@pytest.mark.parametrize("name", ["p.elf.diss", "p.txt"])
def test_words_bytes_zeros_and_symbols(saved, name):
    image = parse_image(saved.encode(), name)
    assert image.segments == (
        Segment(0x11000, bytes.fromhex("0008 950ae005" + "00" * 10 + "fe83cd2f8c01")),
        Segment(0x11020, bytes.fromhex("0008 85808001 13180500 0e0001408a0f07650200")),
    )
    assert (image.entry, image.symbols) == (0x11020, {"first": 0x11000, "_start": 0x11020})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("05e00a95", "", "p.dis:9: this line shows no bytes"),
        ("05e00a95", "05e00a9", "p.dis:9: this line shows no bytes"),
        ("11002:", "11001:", "p.dis:9: the address 0x11001"),
        ("\t\t...", "\t\t0000000000011002:  R_LINX_LO12\tx", "relocations"),
        ("11010:", "f0000011010:", "too many"),
    ],
)
def test_what_cannot_be_loaded(old, new, message):
    with pytest.raises(InputError, match=message):
        parse_image(LISTING.replace(old, new).encode(), "p.dis")


def test_a_listing_runs_as_its_elf_file_would_once_its_target_is_named(tmp_path):
    lines = ("0: 0800\t", "2: 05e00a95\taddi", "6: 0010302b\tacrc 1")
    (path := tmp_path / "p.diss").write_text("Disassembly of section .text:\n" + "\n".join(lines))
    assert "--isa" in refusal(f"run {path}")
    ending = facts(f"{path} --isa linx-2026-08")
    assert (ending["reason"], ending["gpr"]["sp"]) == ("exit", 0x7FEFFF0)
