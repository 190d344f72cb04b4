"""Reads ELF executables and objects."""

import json
import os
import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import IO, Any

from elftools.elf.elffile import ELFFile

from ptoref.errors import InputError
from ptoref.files import MIB
from ptoref.image import elf_format as elf
from ptoref.image.kernel_info import SECTION, KernelInfo
from ptoref.image.model import ADDRESS_SPACE, MAX_IMAGE_BYTES, Image, Segment

_MACHINE_BYTES = slice(18, 20)


def parse_elf(stream: IO[bytes], name: str, base: int) -> Image:
    try:
        return _Reader(stream, name).image(base)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # pyelftools answers damage with errors of many types.
        raise InputError(f"{name}: the ELF file is damaged: {str(error) or type(error).__name__}") from error


class _Reader:
    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.stream, self.size = stream, stream.seek(0, os.SEEK_END)
        self.name = name
        self.copied = 0
        self.copies: dict[tuple[int, int], bytes] = {}  # A section is often a whole segment.
        self._require_bytes("header", 0, elf.HEADER_BYTES)
        self.header = self._copy(0, elf.HEADER_BYTES)
        self._require_machine()
        self.file = self._open()
        self.sections = list(self.file.iter_sections())
        self.program_headers = list(self.file.iter_segments())
        self.loads = [header for header in self.program_headers if header["p_type"] == "PT_LOAD"]
        # As in binutils, several physical addresses that are all zero were never filled in.
        is_blank = len(self.loads) > 1 and not any(header["p_paddr"] for header in self.loads)
        self.load_address = "p_vaddr" if is_blank else "p_paddr"
        for section in self.sections:
            if section["sh_type"] not in ("SHT_NOBITS", "SHT_NULL"):
                self._require_bytes(f"section {section.name!r}", section["sh_offset"], section["sh_size"])
        for segment in self.program_headers:
            self._require_bytes(f"segment at {segment['p_vaddr']:#x}", segment["p_offset"], segment["p_filesz"])

    def _error(self, message: str) -> InputError:
        return InputError(f"{self.name}: {message}")

    def _require_bytes(self, part: str, offset: int, size: int) -> None:
        if size and offset + size > self.size:
            raise self._error(
                f"the ELF file is truncated: it has {self.size} bytes, but its {part} ends at byte {offset + size}"
            )

    def _require_machine(self) -> None:
        is_64_bit, is_little_endian = self.header[4] == 2, self.header[5] == 1
        machine = self.machine = int.from_bytes(self.header[_MACHINE_BYTES], "little" if is_little_endian else "big")
        if machine not in elf.MACHINES:
            from elftools.elf.enums import ENUM_E_MACHINE

            known = next((f" ({name})" for name, code in ENUM_E_MACHINE.items() if code == machine), "")
            raise self._error(f"this ELF file is for machine {machine:#x}{known}, not for PTO ({elf.MACHINE:#x})")
        if not (is_64_bit and is_little_endian):
            raise self._error("an ELF file for PTO must be 64-bit and little-endian")

    def _open(self) -> Any:
        # pyelftools reads the section headers at once, and would not say that they are missing.
        section_headers = int.from_bytes(self.header[40:48], "little")
        count = int.from_bytes(self.header[60:62], "little")
        self._require_bytes("table of sections", section_headers, count * elf.SECTION_HEADER_BYTES)
        file = ELFFile(self.stream)
        self._require_bytes("table of sections", section_headers, file.num_sections() * elf.SECTION_HEADER_BYTES)
        self._require_bytes("table of segments", file["e_phoff"], file.num_segments() * elf.PROGRAM_HEADER_BYTES)
        return file

    def _copy(self, offset: int, size: int) -> bytes:
        self.copied += size  # Many headers can name the same bytes; sections and segments each name them once.
        if self.copied > 2 * MAX_IMAGE_BYTES:
            raise self._error(f"its segments hold more than the limit of {MAX_IMAGE_BYTES // MIB} MiB")
        if (offset, size) not in self.copies:
            self.stream.seek(min(offset, self.size))  # An empty part may state any offset.
            self.copies[offset, size] = self.stream.read(size)
        return self.copies[offset, size]

    def image(self, base: int) -> Image:
        if self.file["e_type"] not in ("ET_EXEC", "ET_REL", "ET_DYN"):
            raise self._error(f"its ELF type is {self.file['e_type']}; it must be an executable or an object")
        is_object = self.file["e_type"] == "ET_REL"
        shift = 0 if is_object else self._shift(base)
        placed = dict(self._place_sections(base if is_object else None, shift))
        shifts = {index: section.address if is_object else shift for index, section in placed.items()}
        segments = list(placed.values()) if is_object else self._loaded_segments(shift)
        if not any(segment.bytes for segment in segments):
            raise self._error("the ELF file has no code or data to load")
        code = sorted(section for section in placed.values() if section.executable and section.bytes)
        relocations = dict(self._relocations(shifts)) if is_object else {}
        unlinked = f"it has a relocation for {min(relocations.items())[1][:80]!r}" if relocations else None
        if self.file["e_type"] == "ET_DYN":
            segments, unlinked = self._relocated(segments, shift)

        symbols, sizes, labels = self._symbol_tables(shifts)
        return Image(
            self.name,
            "elf",
            tuple(sorted(segment for segment in segments if segment.end > segment.address)),
            entry=symbols.get("_start", code[0].address if code else base) if is_object else self._entry() + shift,
            symbols=symbols,
            symbol_sizes={name: size for name, size in sizes.items() if size},
            labels=labels,
            identity=self._identity(),
            elf_machine=self.machine,
            unlinked=unlinked,
            relocations=relocations,
            code_sections=tuple(code),
            kernel=next(
                (KernelInfo.from_bytes(each.data()) for each in self.sections if each.name == SECTION), KernelInfo()
            ),
        )

    def _shift(self, base: int) -> int:
        """What to add to the addresses of a linked file."""
        lowest: int = min((header[self.load_address] for header in self.loads), default=0)
        if base in (0, lowest):
            return 0
        if self.file["e_type"] == "ET_EXEC":
            raise self._error(f"it states its own addresses, from {lowest:#x}, so the base {base:#x} does not apply")
        shift = base - (lowest - lowest % elf.PAGE_BYTES)
        if shift % elf.PAGE_BYTES:
            raise self._error(f"a position-independent executable needs a base that is a multiple of {elf.PAGE_BYTES}")
        return shift

    def _entry(self) -> int:
        """The machine does not translate addresses, so the entry is where its instruction is loaded."""
        entry: int = self.file["e_entry"]
        if any(0 <= entry - header[self.load_address] < header["p_filesz"] for header in self.loads):
            return entry
        homes = (header for header in self.loads if 0 <= entry - header["p_vaddr"] < header["p_filesz"])
        return next((entry - header["p_vaddr"] + header[self.load_address] for header in homes), entry)

    def _loaded_segments(self, shift: int) -> list[Segment]:
        """Segments go to their physical addresses, as in a ROM. Start-up code copies what belongs elsewhere."""
        segments = []
        for header in self.loads:
            address, zeros = header[self.load_address] + shift, header["p_memsz"] - header["p_filesz"]
            if zeros < 0:
                raise self._error(f"its segment at {address:#x} is larger in the file than in memory")
            executable = bool(header["p_flags"] & elf.SEGMENT_EXECUTABLE)
            segments.append(Segment(address, self._copy(header["p_offset"], header["p_filesz"]), executable, zeros))
        filled = sorted(segment for segment in segments if segment.bytes)
        for first, second in pairwise(filled):
            if first.address + len(first.bytes) > second.address:
                raise self._error(f"two of its segments load at {second.address:#x}")
        return [_without_zeros_over(filled, segment) for segment in segments]

    def _relocated(self, segments: list[Segment], shift: int) -> tuple[list[Segment], str | None]:
        """Fills in the pointers of a position-independent executable, or says what else it needs."""
        segments = sorted(segments)
        dynamics = [header for header in self.program_headers if header["p_type"] == "PT_DYNAMIC"][:1]
        if any(tag["d_tag"] == "DT_NEEDED" for dynamic in dynamics for tag in dynamic.iter_tags()):
            return segments, "it needs a shared library"
        if not any(each.executable and each.address <= self._entry() + shift < each.end for each in segments):
            return segments, "it is a library with no entry point"

        tables = (table for dynamic in dynamics for table in dynamic.get_relocation_tables().values())
        contents = [bytearray(segment.bytes) for segment in segments]
        for entry in (relocation.entry for table in tables for relocation in table.iter_relocations()):
            kind = entry.get("r_info_type")  # A packed one has none, and adds the shift in place.
            if kind == elf.NO_RELOCATION or (kind is None and not shift):
                continue
            if (self.machine, kind) != (elf.MACHINE, elf.RELATIVE_RELOCATION) or "r_addend" not in entry:
                return segments, "it has a dynamic relocation other than R_LINX_RELATIVE with an addend"
            address = entry["r_offset"] + shift
            home = bisect_right(segments, address, key=lambda segment: segment.address) - 1
            offset = address - segments[home].address
            if not 0 <= offset <= len(contents[home]) - 8:
                raise self._error(f"its relocation at {address:#x} lies outside its data")
            struct.pack_into("<Q", contents[home], offset, (shift + entry["r_addend"]) % ADDRESS_SPACE)
        return [segment._replace(bytes=bytes(data)) for segment, data in zip(segments, contents, strict=True)], None

    def _place_sections(self, free: int | None, shift: int) -> Iterator[tuple[int, Segment]]:
        """The sections that take up memory, by index. An object has them laid out from `free`, code first."""
        for index, section in sorted(enumerate(self.sections), key=lambda each: not _is_code(each[1])):
            if section["sh_flags"] & elf.SECTION_ALLOCATED and section["sh_type"] != "SHT_NOTE":
                address, size = section["sh_addr"] + shift, section["sh_size"]
                if free is not None:
                    address = free + -free % max(section["sh_addralign"], 1)
                    free = address + size
                # A linked file is loaded by its segments, so only the code of its sections is wanted.
                is_wanted = section["sh_type"] != "SHT_NOBITS" and (free is not None or _is_code(section))
                data = self._copy(section["sh_offset"], size) if is_wanted else b""
                yield index, Segment(address, data, _is_code(section), size - len(data))

    def _symbol_tables(self, shifts: dict[int, int]) -> tuple[dict[str, int], dict[str, int], dict[int, list[str]]]:
        """The address and the size of each symbol, and the symbols at each address that lies in a section."""
        symbols, sizes, labels = dict[str, int](), dict[str, int](), dict[int, list[str]]()
        for symbol in self._symbols():
            symbols[symbol.name] = address = symbol["st_value"] + shifts.get(symbol["st_shndx"], 0)
            sizes[symbol.name] = symbol["st_size"]
            if symbol["st_shndx"] in shifts:
                labels.setdefault(address, []).append(symbol.name)
        return symbols, sizes, labels

    def _symbols(self) -> Iterator[Any]:
        """Local symbols come first in a table, so a global one wins over a local one of the same name."""
        for table in self.sections:
            if table["sh_type"] == "SHT_SYMTAB":
                for symbol in table.iter_symbols():
                    is_defined = symbol["st_shndx"] not in ("SHN_UNDEF", "SHN_COMMON")
                    if symbol.name and is_defined and symbol["st_info"]["type"] not in ("STT_FILE", "STT_SECTION"):
                        yield symbol
                return

    def _relocations(self, shifts: dict[int, int]) -> Iterator[tuple[int, str]]:
        # Only the symbol is taken: two toolchains number the types differently.
        for table in self.sections:
            if table["sh_type"] in ("SHT_RELA", "SHT_REL") and table["sh_info"] in shifts:
                if self.sections[table["sh_info"]].name == ".eh_frame":  # Only an unwinder reads it.
                    continue
                for relocation in table.iter_relocations():
                    symbol = self.sections[table["sh_link"]].get_symbol(relocation["r_info_sym"])
                    in_section = isinstance(symbol["st_shndx"], int)
                    name = symbol.name or (self.sections[symbol["st_shndx"]].name if in_section else "")
                    addend = f"{relocation['r_addend']:+#x}" if relocation.entry.get("r_addend") else ""
                    yield shifts[table["sh_info"]] + relocation["r_offset"], name + addend

    def _identity(self) -> dict[str, str] | None:
        holders = [section for section in self.sections if section["sh_type"] == "SHT_NOTE"]
        holders += [segment for segment in self.program_headers if segment["p_type"] == "PT_NOTE"]
        identities = [
            self._parse_note(note["n_descdata"])
            for holder in holders
            for note in holder.iter_notes()
            # pyelftools gives this type the name that GNU has for it.
            if note["n_name"] == elf.NOTE_NAME and note["n_type"] in (elf.NOTE_TYPE, "NT_GNU_ABI_TAG")
        ]
        if any(identity != identities[0] for identity in identities):
            raise self._error("its ISA notes differ: it was linked from objects for different releases")
        return identities[0] if identities else None

    def _parse_note(self, description: bytes) -> dict[str, str]:
        try:
            identity = json.loads(description)
        except ValueError:
            identity = None
        release = identity.get("release") if isinstance(identity, dict) else None
        if not (isinstance(release, str) and release.isprintable()):
            raise self._error("its ISA note is not a JSON object that names a release")
        return dict(identity)


def _is_code(section: Any) -> bool:
    return bool(section["sh_flags"] & elf.SECTION_EXECUTABLE)


def _without_zeros_over(filled: list[Segment], segment: Segment) -> Segment:
    """Cuts a segment's zeros short where another segment's bytes begin, as they may in a ROM."""
    start = segment.address + len(segment.bytes)
    after = bisect_right(filled, start, key=lambda each: each.address + len(each.bytes))
    room = max(filled[after].address - start, 0) if after < len(filled) else segment.zeros
    return segment._replace(zeros=min(segment.zeros, room))
