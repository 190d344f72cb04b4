"""Gives every item its address, and then its bytes. An instruction's text fixes its size, so one pass of each does."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ptoref.files import MIB
from ptoref.image.model import ADDRESS_SPACE, Image, Segment
from ptoref.isa.assembler.items import Constant, Content, Item, Label, Listed, Origin, Section
from ptoref.isa.assembler.source import Mistake, Source
from ptoref.isa.assembler.symbols import Symbols
from ptoref.isa.disassembler import disassemble
from ptoref.isa.release import Isa

MAX_PROGRAM_BYTES = 64 * MIB
_SECTION_ALIGNMENT = 8


class Program(NamedTuple):
    image: Image
    start: int  # the address of the first byte of a raw binary

    @property
    def raw(self) -> bytes:
        return self.image.flatten(self.start)


class _Placed(NamedTuple):
    address: int
    content: Content
    executable: bool
    listed: Listed | None


class Layout:
    def __init__(self, source: Source, isa: Isa, base: int) -> None:
        self.source = source
        self.isa = isa
        self.symbols = Symbols(isa.registers)
        self.start = self.address = base
        self.size = 0
        self.placed: list[_Placed] = []
        self.listed: Listed | None = None
        self.trust_addresses = True

    def program(self, items: Iterable[Item]) -> Program:
        sections = self._by_section(items)
        # A statement that did not parse has no size, so the addresses after it are not worth complaining of.
        self.trust_addresses = not self.source.mistakes
        first = next((item for item in sections[0][1] if isinstance(item, Listed | Content | Origin)), None)
        if isinstance(first, Listed) and self.start == 0:
            self.start = self.address = first.address

        for executable, members in sections:
            if members and self.placed and not isinstance(members[0], Origin):
                self.address += -self.address % _SECTION_ALIGNMENT
            for item in members:
                try:
                    self._place(item, executable)
                except Mistake as mistake:
                    self.source.report(mistake)
        segments, values = self._segments(), self._symbol_values()
        self.source.stop_if_mistaken()

        labels: dict[int, list[str]] = {}
        for name, value in values.items():
            if isinstance(self.symbols.definitions[name], Label):
                labels.setdefault(value, []).append(name)
        entry = values.get("_start", next((each.address for each in segments if each.executable), self.start))
        image = Image(
            self.source.name, "elf", segments, entry % ADDRESS_SPACE, values, labels=labels, identity=self.isa.identity
        )
        return Program(image, self.start)

    def _by_section(self, items: Iterable[Item]) -> list[tuple[bool, list[Item]]]:
        """Whether each section is code, and its items: .text first, then in the order of their first mention."""
        members: list[Item] = []
        sections = {".text": (True, members)}
        for item in items:
            if isinstance(item, Section):
                _, members = sections.setdefault(item.name, (item.executable, []))
                continue
            try:
                if isinstance(item, Label | Constant):
                    self.symbols.define(item)
                members.append(item)
            except Mistake as mistake:
                self.source.report(mistake)
        return list(sections.values())

    def _place(self, item: Item, executable: bool) -> None:
        if isinstance(item, Content):
            self._place_content(item, executable)
        elif isinstance(item, Label | Constant):
            self.symbols.addresses[item.name] = self.address
            with suppress(Mistake):  # Working constants out in order keeps long chains of them shallow.
                self.symbols.value(item.name, item.place)
        elif isinstance(item, Origin):
            address = item.address.value(self.symbols.at(self.address))
            if not self.address <= address < ADDRESS_SPACE:
                raise Mistake(item.place, f"the origin {address:#x} must be a 64-bit address from {self.address:#x} on")
            self.address = address
        elif isinstance(item, Listed):
            self.listed, reached, self.address = item, self.address, item.address
            if item.address != reached and self.trust_addresses:
                raise Mistake(
                    item.place,
                    f"this line is listed at {item.address:#x}, but comes at {reached:#x}; "
                    "to move lines, remove their addresses and bytes, and give the targets labels",
                )

    def _place_content(self, content: Content, executable: bool) -> None:
        address, listed, self.listed = self.address, self.listed, None
        size = content.size(address, self.symbols.at(address))
        if size < 0:
            raise Mistake(content.place, f"a size of {size} bytes")
        if self.size + size > MAX_PROGRAM_BYTES:
            raise Mistake(content.place, f"{size} more bytes would pass the limit of {MAX_PROGRAM_BYTES // MIB} MiB")
        if address + size > ADDRESS_SPACE:
            raise Mistake(content.place, "this runs past the end of the 64-bit address space")
        self.placed.append(_Placed(address, content, executable, listed))
        self.address += size
        self.size += size
        if content.is_instruction and (address - self.start) % 2 and not listed and self.trust_addresses:
            self.address += 1  # Its successors are no further mistakes.
            raise Mistake(content.place, f"an instruction cannot start at {address:#x}; put .balign 2 before it")

    def _segments(self) -> tuple[Segment, ...]:
        runs: list[tuple[int, bytearray, bool]] = []
        for address, content, executable, listed in self.placed:
            try:
                data = content.encode(address, self.symbols.at(address))
            except Mistake as mistake:
                self.source.report(mistake)
                continue
            # Some encodings share their text. A listing says which one it was.
            if listed and listed.bytes != data and self._texts(listed.bytes, address) == self._texts(data, address):
                data = listed.bytes
            if not (runs and runs[-1][0] + len(runs[-1][1]) == address and runs[-1][2] == executable):
                runs.append((address, bytearray(), executable))
            runs[-1][1].extend(data)
        return tuple(Segment(address, bytes(data), executable) for address, data, executable in runs if data)

    def _texts(self, data: bytes, address: int) -> list[tuple[int, str]]:
        return [(len(each.bytes), each.text) for each in disassemble(data, address, self.isa)]

    def _symbol_values(self) -> dict[str, int]:
        values = {}
        for name, definition in self.symbols.definitions.items():
            try:
                values[name] = self.symbols.value(name, definition.place)
            except Mistake as mistake:
                self.source.report(mistake)
        return {name: value for name, value in values.items() if not name.startswith(".L")}
