"""Reading and writing ELF files, and the note that names their release."""

import json
import random
import struct
from contextlib import suppress
from dataclasses import replace
from io import BytesIO

import pytest
from elftools.elf.elffile import ELFFile

from ptoref import InputError
from ptoref.image import Segment, parse_image
from ptoref.image.elf_writer import format_elf
from ptoref.isa import load
from ptoref.isa.assembler import assemble_program
from ptoref.isa.targets import require_built_for
from tests.image.objects import position_independent, unlinked_object

PROGRAM = assemble_program("C.BSTOP\n_start: BSTOP\n.data\ntable: .byte 1, 2\nN = 5", 0x10000).image
EXECUTABLE = format_elf(PROGRAM)


def patched(offset, layout, *values):
    data = bytearray(EXECUTABLE)
    struct.pack_into(layout, data, offset, *values)
    return bytes(data)


def test_an_executable_is_read_back():
    image = parse_image(EXECUTABLE, "a.elf")
    assert (image.kind, image.entry, image.release, image.unlinked) == ("elf", 0x10002, "0.58.3", None)
    assert image.segments == (Segment(0x10000, b"\0\0\1\0\0\0", True), Segment(0x10008, b"\1\2", False))
    assert image.symbols == {"_start": 0x10002, "table": 0x10008, "N": 5}
    assert image.labels == {0x10002: ["_start"], 0x10008: ["table"]}
    assert image.code == image.segments[:1]


def test_the_note_is_the_toolchains_but_takes_no_memory():
    file = ELFFile(BytesIO(EXECUTABLE))
    note = file.get_section_by_name(".note.pto.isa")
    assert (file["e_type"], file["e_machine"]) == ("ET_EXEC", 0xE9)
    assert (note["sh_type"], note["sh_flags"], note["sh_addralign"], note["sh_size"]) == ("SHT_NOTE", 0, 4, 184)
    assert note.data().startswith(struct.pack("<III", 4, 165, 1) + b'PTO\0{"encoding_abi":"pto-isa-0.58.3-mode-')
    assert note.data().endswith(b'172","release":"0.58.3"}\0\0\0')


def test_a_file_without_sections_still_has_its_code_and_its_note():
    image = parse_image(patched(40, "<QIHHHHHH", 0, 0, 64, 56, 3, 0, 0, 0), "stripped.elf")
    assert (image.code, image.release, image.symbols) == (PROGRAM.segments[:1], "0.58.3", {})


def test_zero_filled_memory_takes_no_room():
    data_size_in_memory = 64 + 56 + 40
    image = parse_image(patched(data_size_in_memory, "<Q", 1 << 60), "a.elf")
    assert image.segments[1] == Segment(0x10008, b"\1\2", False, (1 << 60) - 2)


def test_the_zeros_of_a_segment_stop_at_the_bytes_of_another():
    code_size_in_memory = 64 + 40
    image = parse_image(patched(code_size_in_memory, "<Q", 100), "a.elf")
    assert [(each.address, each.end) for each in image.segments] == [(0x10000, 0x10008), (0x10008, 0x1000A)]


def test_an_object_is_laid_out_from_the_base():
    image = parse_image(unlinked_object(), "unit.o", 0x100)
    assert (image.unlinked, image.release, image.entry) == ("it has a relocation for 'callee+0x4'", None, 0x102)
    assert [(each.address, each.end, each.executable) for each in image.segments] == [
        (0x100, 0x104, True),
        (0x108, 0x10B, False),
        (0x110, 0x120, False),
    ]
    assert (image.symbols, image.symbol_sizes) == ({"table": 0x109, "_start": 0x102}, {"table": 2})
    assert image.relocations == {0x102: "callee+0x4"}


@pytest.mark.parametrize(
    ("data", "base", "message"),
    [
        (patched(18, "<H", 62), 0, r"for machine 0x3e \(EM_X86_64\), not for PTO"),
        (patched(4, "B", 1), 0, "must be 64-bit"),
        (patched(16, "<H", 4), 0, "ET_CORE"),
        (patched(64 + 32, "<Q", 1 << 50), 0, "truncated"),
        (patched(64 + 40, "<Q", 1), 0, "larger in the file than in memory"),
        (patched(64 + 24, "<Q", (1 << 64) - 1), 0, "outside the 64-bit address space"),
        (EXECUTABLE.replace(b'{"enc', b'["enc'), 0, "ISA note is not a JSON object"),
        (patched(64 + 24, "<Q", 0x10004), 0, "two of its segments load at 0x10008"),
        (EXECUTABLE, 0x100, "states its own addresses"),
        (b"\0\0\0\0", 0, "does not start as one"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, base, message):
    with pytest.raises(InputError, match=f"^a.elf: .*{message}"):
        parse_image(data, "a.elf", base)


def test_a_file_cut_anywhere_is_reported_as_truncated():
    for size in range(4, len(EXECUTABLE)):
        with pytest.raises(InputError, match="truncated"):
            parse_image(EXECUTABLE[:size], "a.elf")


@pytest.mark.parametrize(
    "intact", [EXECUTABLE, unlinked_object(), position_independent(b"\0\x08")], ids=["executable", "object", "moved"]
)
def test_damage_gives_an_image_or_an_input_error(intact):
    rng = random.Random(3)
    for _ in range(300):
        data = bytearray(intact)
        for _ in range(3):
            data[rng.randrange(4, len(data))] = rng.choice([0, 1, 0x7F, 0xFF, rng.randrange(256)])
        with suppress(InputError):
            assert parse_image(bytes(data), "a.elf").segments


def test_a_file_without_a_note_needs_its_release_stated():
    image = parse_image(format_elf(replace(PROGRAM, identity=None)), "a.elf")
    require_built_for(image, load().target, is_stated=True)
    with pytest.raises(InputError, match=r"no ISA note.*--isa: one of 0\.58\.3"):
        require_built_for(image, load().target, is_stated=False)


def test_the_published_abi_vectors(shared):
    vectors = json.loads((shared / "reference/0.58.3/pto-isa-0583-abi-vectors.json").read_text())
    cases = [case for case in vectors["cases"] if case["stage"] != "link"]
    causes = {
        "missing-identity": "no ISA note",
        "encoding-hash-mismatch": "encoding_projection_sha256",
        "release-mismatch": r"0\.58\.0, not 0\.58\.3",
    }
    assert len(cases) == 5
    for case in cases:
        assert load().identity == case["implementation"]
        image = parse_image(format_elf(replace(PROGRAM, identity=case["image"])), "a.elf")
        if case["expected"] == "accept":
            require_built_for(image, load().target, is_stated=False)
        else:
            with pytest.raises(InputError, match=causes[case["reason"]]):
                require_built_for(image, load().target, is_stated=False)
