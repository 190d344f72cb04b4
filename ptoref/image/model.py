"""A program as it lies in memory, whatever kind of file it came from."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Literal, NamedTuple

from ptoref.errors import InputError
from ptoref.files import MIB
from ptoref.image.kernel_info import KernelInfo

ADDRESS_SPACE = 1 << 64
MAX_IMAGE_BYTES = 256 * MIB

Kind = Literal["raw", "elf", "readmemh", "ihex", "srec", "objdump"]
LINKED_KINDS: tuple[Kind, ...] = ("elf", "objdump")  # programs that expect a stack and devices
TEXT_KINDS: tuple[Kind, ...] = ("readmemh", "ihex", "srec")


class Segment(NamedTuple):
    address: int
    bytes: bytes
    executable: bool = True
    zeros: int = 0  # how many bytes after `bytes` the program expects to be zero

    @property
    def end(self) -> int:
        return self.address + len(self.bytes) + self.zeros


@dataclass(frozen=True)
class Image:
    name: str
    kind: Kind
    segments: tuple[Segment, ...]  # by address
    entry: int
    symbols: Mapping[str, int] = field(default_factory=dict)
    symbol_sizes: Mapping[str, int] = field(default_factory=dict)  # where the file states one
    labels: Mapping[int, list[str]] = field(default_factory=dict)  # the symbols that name places, by address
    identity: Mapping[str, str] | None = None  # the ISA note
    elf_machine: int | None = None
    unlinked: str | None = None  # what it still needs from a linker: it can then be listed, but not run
    relocations: Mapping[int, str] = field(default_factory=dict)  # the symbol that a linker is to fill in, by address
    code_sections: tuple[Segment, ...] = ()  # the instructions alone, where the file tells them from data
    kernel: KernelInfo = field(default_factory=KernelInfo)  # empty unless it was written in Python

    def __post_init__(self) -> None:
        for segment in self.segments + self.code_sections:
            if segment.address < 0 or segment.end > ADDRESS_SPACE:
                raise InputError(f"{self.name}: the bytes at {segment.address:#x} lie outside the 64-bit address space")

    @property
    def release(self) -> str | None:
        return self.identity["release"] if self.identity else None

    @property
    def code(self) -> tuple[Segment, ...]:
        """What a disassembler should list."""
        return self.code_sections or tuple(segment for segment in self.segments if segment.executable)

    @cached_property
    def code_ends(self) -> frozenset[int]:
        """The addresses that a program reaches by running off the end of its code, whether or not data follows."""
        code, ends = [each for each in self.segments if each.executable], set()
        for segment in code:
            inner = (each.end for each in self.code_sections if segment.address <= each.address < segment.end)
            ends.add(max(inner, default=segment.end))
        return frozenset(ends - {segment.address for segment in code})

    def segment_at(self, address: int) -> Segment | None:
        after = bisect_right(self.segments, address, key=attrgetter("address"))
        return self.segments[after - 1] if after and address < self.segments[after - 1].end else None

    def flatten(self, start: int) -> bytes:
        """The bytes from `start` on as one run, with zeros in the gaps."""
        size = max((segment.end for segment in self.segments), default=start) - start
        if size > MAX_IMAGE_BYTES:
            raise InputError(
                f"{self.name}: a raw binary from {start:#x} would have {size} bytes, and the limit is "
                f"{MAX_IMAGE_BYTES // MIB} MiB; an ELF file or a $readmemh image can leave out the gaps"
            )
        flat = bytearray(size)
        for address, data, *_ in self.segments:
            flat[address - start : address - start + len(data)] = data
        return bytes(flat)
