"""Reads the code and the symbols of a program from the text of `llvm-objdump -d`."""

import re

from ptoref.errors import InputError
from ptoref.image.model import MAX_IMAGE_BYTES, Image, Segment

# Bytes come singly or as little-endian words. The mnemonic follows a tab or several spaces, or the last of many bytes.
_WORDS = r"(?:[0-9a-f]{2})++(?: (?:[0-9a-f]{2})++(?=\s|$))*+(?=\t|  | \t| ?$)"
_MANY_BYTES = r"(?:[0-9a-f]{2} ){9}[0-9a-f]{2}"
_INSTRUCTION = re.compile(rf"\s*([0-9a-f]+):\s+({_WORDS}|{_MANY_BYTES})")
_PLACED = re.compile(r"\s*[0-9a-f]+:\s")
_SYMBOL = re.compile(r"([0-9a-f]+) <(.+)>:\s*")
_RELOCATION = re.compile(r"\s*[0-9a-f]+:\s+R_\w+")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_SECTION = "Disassembly of section"
_ZEROS = "..."


def parse_objdump(text: str, name: str, base: int) -> Image:
    """The text of each instruction is ignored, as are source lines."""
    runs: list[tuple[int, bytearray]] = []
    symbols: dict[str, int] = {}
    labels: dict[int, list[str]] = {}
    follows_zeros = False
    for number, line in enumerate(_COLOUR.sub("", text).splitlines(), 1):
        if symbol := _SYMBOL.fullmatch(line):
            symbols.setdefault(symbol[2], int(symbol[1], 16))
            labels.setdefault(int(symbol[1], 16), []).append(symbol[2])
        elif _RELOCATION.match(line):
            raise InputError(f"{name}:{number}: this lists an object file with relocations; list the linked program")
        elif instruction := _INSTRUCTION.match(line):
            data = b"".join(bytes.fromhex(word)[::-1] for word in instruction[2].split())
            _append(runs, int(instruction[1], 16), data, follows_zeros, f"{name}:{number}")
            follows_zeros = False
        elif _PLACED.match(line):
            raise InputError(f"{name}:{number}: this line shows no bytes; list the program without --no-show-raw-insn")
        elif line.strip() == _ZEROS or line.startswith(_SECTION):
            follows_zeros = line.strip() == _ZEROS
    if not runs:
        raise InputError(f"{name}: the listing has no instructions")
    if base not in (0, runs[0][0]):
        raise InputError(f"{name}: it states its own addresses, from {runs[0][0]:#x}, so the base does not apply")
    segments = tuple(Segment(address, bytes(data)) for address, data in runs)
    return Image(name, "objdump", segments, symbols.get("_start", runs[0][0]), symbols, labels=labels)


def _append(runs: list[tuple[int, bytearray]], address: int, data: bytes, follows_zeros: bool, place: str) -> None:
    """A listing prints ... in place of a run of zeros. Zeros are instructions too, so they are put back."""
    gap = address - runs[-1][0] - len(runs[-1][1]) if runs else None
    if gap is not None and gap < 0:
        raise InputError(f"{place}: the address {address:#x} is not beyond the instruction before it")
    if gap is None or (gap and not follows_zeros):
        runs.append((address, bytearray()))
    elif len(runs[-1][1]) + gap > MAX_IMAGE_BYTES:
        raise InputError(f"{place}: the zeros before {address:#x} are too many to load")
    else:
        runs[-1][1].extend(bytes(gap))
    runs[-1][1].extend(data)
