"""Gives every item its address, and then its bytes. An instruction's text fixes its size, so one pass of each does."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ptoref.files import MIB
from ptoref.image.model import ADDRESS_SPACE, Image, Segment
from ptoref.isa.assembler.expressions import Symbol
from ptoref.isa.assembler.halves import Half, Split, resolve
from ptoref.isa.assembler.items import Assumption, Content, Data, Item, Listed, Origin, Section
from ptoref.isa.assembler.source import Mistake, Source
from ptoref.isa.assembler.values import Values
from ptoref.isa.release import Isa

MAX_PROGRAM_BYTES = 64 * MIB
_SECTION_ALIGNMENT = 8


class Program(NamedTuple):
    image: Image
    start: int  # the address of the first byte of a raw binary

    @property
    def raw(self) -> bytes:
        return self.image.flatten(self.start)


class Layout:
    def __init__(self, source: Source, isa: Isa, base: int) -> None:
        self.source = source
        self.isa = isa
        self.values = Values(isa.registers)
        self.start = self.address = base
        self.size = 0
        self.placed: list[tuple[int, Data | Content, bool]] = []  # with the address, and whether it is code
        self.halves: list[tuple[int, Half]] = []
        self.assumptions: list[tuple[int, Assumption]] = []
        self.is_listed = False
        # A statement that did not parse has no size, so the addresses after it are not worth complaining of.
        self.trust_addresses = not source.mistakes

    def program(self, name: str, sections: Sequence[Section], symbols: Mapping[str, Symbol]) -> Program:
        self.values.others = symbols
        first = next((item for item in sections[0].items if isinstance(item, Listed | Data | Content | Origin)), None)
        if isinstance(first, Listed) and self.start == 0:
            self.start = self.address = first.address
        for section in sections:
            if section.is_loaded:
                self._place_section(section)
            else:
                self._leave_out(section)

        # With the addresses known, work out the bytes and the symbols.
        split = Split(**self.isa.target.platform.get("tpcrel", {}))
        resolve(self.halves, split, self.values.of, self.source.report)
        self._check_assumptions()
        segments = self._segments()
        kept = {name: each for name, each in symbols.items() if each not in self.values.unloaded}
        values = self._values_of(kept)
        sizes = self._values_of({name: symbol.size for name, symbol in kept.items() if symbol.size})
        self.source.stop_if_mistaken()

        labels: dict[int, list[str]] = {}
        for label, value in values.items():
            if symbols[label].expression is None:
                labels.setdefault(value, []).append(label)
        entry = values.get("_start", next((each.address for each in segments if each.executable), self.start))
        image = Image(
            name,
            "elf",
            segments,
            entry % ADDRESS_SPACE,
            values,
            symbol_sizes={label: size for label, size in sizes.items() if size > 0},
            labels=labels,
            identity=self.isa.identity,
            elf_machine=self.isa.target.elf_machine,
        )
        return Program(image, self.start)

    def _leave_out(self, section: Section) -> None:
        self.values.unloaded.update(item for item in section.items if isinstance(item, Symbol))
        instructions = (item for item in section.items if isinstance(item, Data | Content) and item.is_instruction)
        if first := next(instructions, None):
            self.source.report(Mistake(first.place, "this is in a section that is not loaded; put .text before it"))

    def _place_section(self, section: Section) -> None:
        if section.items and self.placed and not isinstance(section.items[0], Origin):
            self.address += -self.address % _SECTION_ALIGNMENT
        for item in section.items:
            try:
                self._place(item, section.is_code)
            except Mistake as mistake:
                self.source.report(mistake)

    def _place(self, item: Item, is_code: bool) -> None:
        if isinstance(item, Data):
            self._place_bytes(item, len(item.bytes), is_code)
        elif isinstance(item, Content):
            self._place_bytes(item, item.size(self.values.of, self.address), is_code)
        elif isinstance(item, Symbol):
            self.values.addresses[item] = self.address
        elif isinstance(item, Half):
            self.halves.append((self.address, item))
        elif isinstance(item, Assumption):
            self.assumptions.append((self.address, item))
        elif isinstance(item, Origin):
            address = item.address.value(self.values.of, self.address)
            if not self.address <= address < ADDRESS_SPACE:
                raise Mistake(item.place, f"the origin {address:#x} must be a 64-bit address from {self.address:#x} on")
            self.address = address
        else:
            self.is_listed, reached, self.address = True, self.address, item.address
            if item.address != reached and self.trust_addresses:
                raise Mistake(
                    item.place,
                    f"this line is listed at {item.address:#x}, but comes at {reached:#x}; "
                    "to move lines, remove their addresses and bytes, and give the targets labels",
                )

    def _place_bytes(self, item: Data | Content, size: int, is_code: bool) -> None:
        address, is_listed, self.is_listed = self.address, self.is_listed, False
        if size < 0:
            raise Mistake(item.place, f"a size of {size} bytes")
        if self.size + size > MAX_PROGRAM_BYTES:
            raise Mistake(item.place, f"{size} more bytes would pass the limit of {MAX_PROGRAM_BYTES // MIB} MiB")
        if address + size > ADDRESS_SPACE:
            raise Mistake(item.place, "this runs past the end of the 64-bit address space")
        if size or not (isinstance(item, Content) and item.is_gap):
            self.placed.append((address, item, is_code))
        self.address += size
        self.size += size
        if item.is_instruction and (address - self.start) % 2 and not is_listed and self.trust_addresses:
            self.address += 1  # The instructions after it are then not reported too.
            raise Mistake(item.place, f"an instruction cannot start at {address:#x}; put .balign 2 before it")

    def _check_assumptions(self) -> None:
        for address, (expression, value) in self.assumptions:
            try:
                if expression.value(self.values.of, address) != value and self.trust_addresses:
                    raise Mistake(expression.place, "this is needed at once, but depends on where its section goes")
            except Mistake as mistake:
                self.source.report(mistake)

    def _segments(self) -> tuple[Segment, ...]:
        runs: list[tuple[int, bytearray, bool]] = []
        reached = None
        for index, (address, item, is_code) in enumerate(self.placed):
            try:
                data = item.bytes if isinstance(item, Data) else item.encode(self.values.of, address)
            except Mistake as mistake:
                self.source.report(mistake)
                continue
            if is_code and isinstance(item, Content) and item.is_gap and self._is_beside_instruction(index):
                data = bytes(len(data) % 2) + self._no_operation * (len(data) // 2)
            if address != reached or runs[-1][2] != is_code:
                runs.append((address, bytearray(), is_code))
            runs[-1][1].extend(data)
            reached = address + len(data)
        return tuple(Segment(address, bytes(data), is_code) for address, data, is_code in runs if data)

    def _is_beside_instruction(self, index: int) -> bool:
        return any(item.is_instruction for _, item, _ in self.placed[max(index - 1, 0) : index + 2])

    @cached_property
    def _no_operation(self) -> bytes:
        """`c.movr zero, ->zero`, as the toolchain pads. Zeros would be a C.BSTOP, which ends a block or faults."""
        return self.isa.forms["C.MOVR"].encode()

    def _values_of(self, symbols: Mapping[str, Symbol]) -> dict[str, int]:
        values = {}
        for name, symbol in symbols.items():
            try:
                if symbol.place:
                    values[name] = self.values.of(symbol, symbol.place)
            except Mistake as mistake:
                self.source.report(mistake)
        return {name: value for name, value in values.items() if not name.startswith(".L")}
