"""Disassembled text assembles to the same bytes, or to bytes with the same meaning."""

import json
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ptoref import assemble, disassemble
from ptoref.image import parse_image
from ptoref.isa import TARGETS, load
from ptoref.isa.listing import text_lines
from tests.isa.words import legal_bytes

addresses = st.integers(0, (1 << 63) - 8).map(lambda half: 2 * half)


def meaning(isa, data):
    """The form and its fields, less those that the official ASL ignores or reads as equal."""
    form = isa.decode(data).form
    names = [field.name for field in form.fields]
    fields = dict(zip(names, form.extract(int.from_bytes(data, "little")), strict=True))
    fields.pop("SrcZero", None)
    if form.name in ("PRF", "PRFI.U"):
        del fields["RegDst"]
    if form.name == "HL.QPOP":
        fields.pop("SrcR", None)
    if form.name == "B.HINT":
        fields["L_UL"] &= fields["V"]
    if form.name == "CSEL":
        fields["SrcRType"] = fields["SrcRType"] == 3
    if form.family == "BRU" and "SrcRType" in fields and not form.name.endswith((".AND", ".OR")):
        fields["SrcRType"] %= 3
    if "SETC." in form.name and "shamt" in fields:
        (immediate,) = (name for name in names if "imm" in name)
        fields[immediate] <<= fields.pop("shamt")
    return form, fields


@pytest.mark.parametrize("release", TARGETS)
@settings(max_examples=25)
@given(noise=st.integers(0, (1 << 64) - 1) | st.binary(min_size=8, max_size=8).map(int.from_bytes), address=addresses)
@example(noise=(1 << 64) - 1, address=0)
def test_every_form_assembles_from_its_disassembly(release, noise, address):
    isa = load(release)
    for form in isa.forms.values():
        data = legal_bytes(form, noise)
        (instruction,) = disassemble(data, address, release)
        if release.startswith("linx") and instruction.form.mask.bit_count() > form.mask.bit_count():
            continue  # some rows of that time overlap, and the narrower one wins
        assert (instruction.form, instruction.legal) == (form, not form.refused)
        again = assemble(instruction.text, address, release)
        assert again == data or meaning(isa, again) == meaning(isa, data), instruction.text


@pytest.mark.parametrize("release", TARGETS)
def test_every_word_of_every_table_is_read_back(release):
    isa, tried = load(release), set()
    for form in isa.forms.values():
        for field in form.fields:
            if (
                field.width <= 6
                and (key := (form.syntax[0].removeprefix(form.mnemonic.lower()), field.name)) not in tried
            ):
                tried.add(key)
                word = int.from_bytes(legal_bytes(form, 0), "little") & ~field.insert(-1)
                for value in field.values:
                    data = (word | field.insert(value)).to_bytes(form.length, "little")
                    (instruction,) = disassemble(data, isa=release)
                    again = assemble(instruction.text, isa=release)
                    assert again == data or meaning(isa, again) == meaning(isa, data), instruction.text


@given(data=st.binary(min_size=1, max_size=200), address=st.integers(0, 1 << 63), release=st.sampled_from(TARGETS))
@example(data=random.Random(1).randbytes(4000), address=0xE00, release="0.58.3")
def test_a_listing_of_any_bytes_assembles_to_exactly_those(data, address, release):
    assert b"".join(each.bytes for each in disassemble(data, address, release)) == data
    if not data.startswith(b"\x7fELF"):
        listing = "".join(text_lines(parse_image(data, "any.bin", address), load(release)))
        assert assemble(listing, isa=release) == data


def test_the_text_is_the_toolchains(shared):
    pairs = [json.loads(line) for line in (shared / "toolchain/encodings.jsonl").read_text().splitlines()]
    assert pairs
    for pair in pairs:
        code, address = bytes.fromhex(pair["bytes"]), pair.get("pc", 0)
        assert [each.text for each in disassemble(code, address)] == [pair["text"]]
        assert (assemble(pair["text"], address) == code) != bool(pair.get("alias"))
