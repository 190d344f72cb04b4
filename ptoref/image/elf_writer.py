"""Writes an ELF executable. pyelftools only reads."""

import json
import struct
from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

from ptoref.errors import InputError
from ptoref.image import elf_format as elf
from ptoref.image import kernel_info
from ptoref.image.model import ADDRESS_SPACE, Image

_PROGBITS, _SYMTAB, _STRTAB, _NOTE = 1, 2, 3, 7
_PT_LOAD, _PT_NOTE = 1, 4
_ET_EXEC = 2
_GLOBAL_SYMBOL = 0x10
_ABSOLUTE = 0xFFF1
_MAX_SEGMENTS = 1000


class _Section(NamedTuple):
    name: str
    type: int
    data: bytes
    flags: int = 0
    address: int = 0
    alignment: int = 1
    link: int = 0
    info: int = 0
    entry_size: int = 0


class _Strings:
    def __init__(self) -> None:
        self.data = bytearray(1)

    def add(self, text: str) -> int:
        offset = len(self.data)
        self.data += text.encode() + b"\0"
        return offset


def format_elf(image: Image) -> bytes:
    if len(image.segments) > _MAX_SEGMENTS:
        raise InputError(f"{image.name}: it has {len(image.segments)} separate parts; the limit is {_MAX_SEGMENTS}")
    sections = [
        _Section(".text", _PROGBITS, data, elf.SECTION_ALLOCATED | elf.SECTION_EXECUTABLE, address)
        if executable
        else _Section(".data", _PROGBITS, data, elf.SECTION_ALLOCATED | elf.SECTION_WRITABLE, address)
        for address, data, executable, _ in image.segments
    ]
    if image.identity:
        # The toolchain's note is allocated. Ours is not, or objcopy would put it where the program's free memory is.
        sections.append(_Section(elf.NOTE_SECTION, _NOTE, _note(image.identity), alignment=4))
    segment_count = len(sections)
    if image.kernel.lines or image.kernel.arrays:
        sections.append(_Section(kernel_info.SECTION, _PROGBITS, image.kernel.to_bytes()))

    strings = _Strings()
    symbols = _symbol_table(image, strings)
    strings_index = len(sections) + 2
    sections.append(_Section(".symtab", _SYMTAB, symbols, 0, 0, 8, strings_index, 1, elf.SYMBOL_BYTES))
    names = [strings.add(section.name) for section in sections] + [strings.add(".strtab")]
    sections.append(_Section(".strtab", _STRTAB, bytes(strings.data)))

    file = bytearray(elf.HEADER_BYTES + segment_count * elf.PROGRAM_HEADER_BYTES)
    program_headers, section_headers = bytearray(), bytearray(elf.SECTION_HEADER_BYTES)
    for name, section in zip(names, sections, strict=True):
        file += bytes(-len(file) % 8)
        section_headers += _section_header(section, name, len(file))
        if section.flags & elf.SECTION_ALLOCATED or section.type == _NOTE:
            program_headers += _program_header(section, len(file))
        file += section.data
    file += bytes(-len(file) % 8)

    header = struct.pack("<16sHHIQ", b"\x7fELF\x02\x01\x01", _ET_EXEC, image.elf_machine or elf.MACHINE, 1, image.entry)
    header += struct.pack("<QQIH", elf.HEADER_BYTES, len(file), 0, elf.HEADER_BYTES)
    header += struct.pack("<HH", elf.PROGRAM_HEADER_BYTES, segment_count)
    header += struct.pack("<HHH", elf.SECTION_HEADER_BYTES, len(sections) + 1, strings_index)
    file[: len(header) + len(program_headers)] = header + program_headers
    return bytes(file + section_headers)


def _note(identity: Mapping[str, str]) -> bytes:
    name = elf.NOTE_NAME.encode() + b"\0"
    description = json.dumps(dict(identity), sort_keys=True, separators=(",", ":")).encode()
    header = struct.pack("<III", len(name), len(description), elf.NOTE_TYPE)
    return header + name + description + bytes(-len(description) % 4)


def _symbol_table(image: Image, strings: _Strings) -> bytes:
    places = {name for names in image.labels.values() for name in names}
    table = bytearray(elf.SYMBOL_BYTES)
    for name, value in image.symbols.items():
        home = bisect_right(image.segments, value, key=lambda segment: segment.address)
        section = home if name in places and home and value <= image.segments[home - 1].end else _ABSOLUTE
        size = image.symbol_sizes.get(name, 0)
        table += struct.pack("<IBBHQQ", strings.add(name), _GLOBAL_SYMBOL, 0, section, value % ADDRESS_SPACE, size)
    return bytes(table)


def _section_header(section: _Section, name: int, offset: int) -> bytes:
    place = struct.pack("<IIQQQQ", name, section.type, section.flags, section.address, offset, len(section.data))
    return place + struct.pack("<IIQQ", section.link, section.info, section.alignment, section.entry_size)


def _program_header(section: _Section, offset: int) -> bytes:
    kind = _PT_NOTE if section.type == _NOTE else _PT_LOAD
    flags = elf.SEGMENT_READABLE
    flags |= elf.SEGMENT_EXECUTABLE if section.flags & elf.SECTION_EXECUTABLE else 0
    flags |= elf.SEGMENT_WRITABLE if section.flags & elf.SECTION_WRITABLE else 0
    address, size = section.address, len(section.data)
    in_memory = size if kind == _PT_LOAD else 0
    return struct.pack("<IIQQQQQQ", kind, flags, offset, address, address, size, in_memory, section.alignment)
