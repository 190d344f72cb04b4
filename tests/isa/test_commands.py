"""`ptoref asm` and `ptoref disasm`."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from ptoref.cli import main
from ptoref.image.elf_writer import format_elf
from ptoref.isa.assembler import assemble_program
from tests.image.objects import unlinked_object

SOURCE = "_start: C.BSTART.STD\nloop: C.BSTART COND, loop\n.org 0x200\nC.BSTOP\n"


@pytest.fixture
def ptoref(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("loop.s").write_text(SOURCE)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def write_elf(name, **changes):
    Path(name).write_bytes(format_elf(replace(assemble_program(SOURCE, 0x100).image, **changes)))


def test_the_listing_of_an_elf_file(ptoref):
    assert ptoref("asm loop.s -o loop.elf --base 0x100").exit_code == 0
    result = ptoref("disasm loop.elf")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "_start:",
        "     100:  00 08                    C.BSTART.STD",
        "loop:",
        "     102:  04 00                    C.BSTART COND, 0x102  # loop",
        "",
        ".org 0x200",
        "     200:  00 00                    C.BSTOP",
    ]


@pytest.mark.parametrize("suffix", ["bin", "elf", "memh"])
def test_a_listing_assembles_to_the_same_file(ptoref, suffix):
    ptoref(f"asm loop.s -o first.{suffix} --base 0x100")
    Path("listing.s").write_text(ptoref(f"disasm first.{suffix}" + " --base 256" * (suffix == "bin")).stdout)
    assert ptoref(f"asm listing.s -o second.{suffix}").exit_code == 0
    assert Path(f"second.{suffix}").read_bytes() == Path(f"first.{suffix}").read_bytes()


def test_the_format_can_be_stated(ptoref):
    ptoref("asm loop.s -o loop --format readmemh --base 0x100")
    assert Path("loop").read_text().split() == ["@00000100", "00", "08", "04", "00", "@00000200", "00", "00"]


def test_json(ptoref):
    Path("code.bin").write_bytes(bytes.fromhex("0400 c03f"))
    first, second = map(json.loads, ptoref("disasm code.bin --json --base 16").stdout.splitlines())
    assert first == {
        "address": 16,
        "bytes": "0400",
        "text": "C.BSTART COND, 0x10",
        "legal": True,
        "form": "C.BSTART.COND",
        "target": 16,
    }
    assert (second["legal"], second["reason"]) == (False, "no instruction has the encoding 0x3fc0")


def test_the_note_chooses_the_release(ptoref):
    Path("old.s").write_text("b.z 8")
    ptoref("asm old.s -o old.elf --isa 0.58.0")
    assert "b.z 0x8" in ptoref("disasm old.elf").stdout
    overruled = ptoref("disasm old.elf --isa 0.58.3")
    assert ".byte" in overruled.stdout
    assert "built for 0.58.0, not 0.58.3" in overruled.stderr


def test_a_file_without_a_note_says_what_was_assumed(ptoref):
    write_elf("bare.elf", identity=None)
    assert re.fullmatch(r"bare.elf: it has no ISA note; .*; listing it as 0.58.3\n", ptoref("disasm bare.elf").stderr)
    assert ptoref("disasm bare.elf --isa 0.58.3").stderr == ""


def test_an_object_shows_its_symbols_and_what_is_not_linked(ptoref):
    Path("unit.o").write_bytes(unlinked_object())
    lines = [" ".join(line.split()) for line in ptoref("disasm unit.o").stdout.splitlines()]
    assert lines == ["0: 00 08 C.BSTART.STD", "_start:", "2: 02 00 C.BSTART DIRECT, 0x2 # to be linked to callee+0x4"]


def test_symbol_names_stay_text(ptoref):
    write_elf("odd.elf", symbols={"a\nBSTOP": 0x100}, labels={0x100: ["a\nBSTOP"]})
    assert ptoref("disasm odd.elf").stdout.splitlines()[0] == r"# 'a\nBSTOP':"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("disasm missing.bin", "missing.bin: No such file"),
        ("disasm empty.bin", "empty.bin: the file is empty"),
        ("disasm .", "Is a directory"),
        ("disasm loop.s", "ptoref asm"),
        ("disasm later.elf", "built for release 0.58.5, and the targets are 0.58.3, 0.58.0"),
        ("asm missing.s -o out.bin", "missing.s: No such file"),
        ("asm comment.s -o out.bin", "no instructions and no data"),
        ("asm later.elf -o out.bin", "must be UTF-8 text"),
        ("asm loop.s -o loop.s", "would be overwritten"),
        ("asm loop.s -o nowhere/out.bin", "there is no folder nowhere"),
    ],
)
def test_bad_input_gets_one_line(ptoref, line, message):
    Path("empty.bin").touch()
    Path("comment.s").write_text("# nothing\n")
    write_elf("later.elf", identity={"release": "0.58.5"})
    result = ptoref(line)
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert message in result.stderr


@pytest.mark.parametrize("base", ["-1", "0x10000000000000000", "12h", "0b1"])
def test_a_bad_number_is_bad_usage(ptoref, base):
    result = ptoref(f"asm loop.s -o out.bin --base {base}")
    assert result.exit_code == 2
    assert base in result.stderr


def test_a_mistake_leaves_the_old_output(ptoref):
    Path("bad.s").write_text("BSTOP\nfrob")
    Path("out.bin").write_bytes(b"old")
    assert ptoref("asm bad.s -o out.bin").exit_code == 2
    assert Path("out.bin").read_bytes() == b"old"


def test_listing_a_raw_binary_imports_no_large_library(tmp_path):
    (tmp_path / "code.bin").write_bytes(bytes(2))
    command = [sys.executable, "-X", "importtime", "-m", "ptoref", "disasm", tmp_path / "code.bin"]
    result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=Path(__file__).parents[2])
    assert "C.BSTOP" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "numba", "elftools", "rich", "bitstring"}
