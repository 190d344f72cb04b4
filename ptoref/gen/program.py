"""A generated program, and the files that it is saved as."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ptoref.files import StrPath, write_bytes
from ptoref.gen.options import Options
from ptoref.isa import Isa, load
from ptoref.isa.disassembler import instructions
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult

_BYTES_TO_A_LINE = 16


class Part(NamedTuple):
    address: int
    bytes: bytes
    is_code: bool
    title: str = ""


@dataclass(frozen=True)
class Program:
    name: str
    options: Options
    parts: tuple[Part, ...]
    result: RunResult  # how it ends on the reference

    @cached_property
    def code(self) -> bytes:
        """All of it, data too. It is loaded and started at 0, and ends when the pc leaves it."""
        return b"".join(part.bytes for part in self.parts)

    def machine(self) -> Machine:
        """A new machine, ready to run it."""
        machine = self.options.machine(self.options.ram)
        machine.load(self.code)
        return machine

    @property
    def listing(self) -> str:
        """As `disasm` would print it if it knew the data from the code. `asm` reads it back."""
        isa = load(self.options.isa, self.options.extensions)
        ending = self.result.fault.message if self.result.fault else "no fault"
        needs = f"--isa {self.options.isa} --profile {self.options.profile}"
        lines = [f"# {self.name}, for {needs}: {self.result.steps} steps; {ending}"]
        for part in self.parts:
            lines += [f"\n# {part.title}"] if part.title else []
            lines += _lines(part, isa)
        return "\n".join(lines) + "\n"

    def save(self, folder: StrPath) -> None:
        """Writes NAME.bin, the $readmemh image NAME.memh, and the listing NAME.s. It makes the folder."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        image = "@0\n" + self.code.hex("\n") + "\n"
        for suffix, content in {"bin": self.code, "memh": image.encode(), "s": self.listing.encode()}.items():
            write_bytes(Path(folder) / f"{self.name}.{suffix}", content)


def _lines(part: Part, isa: Isa) -> Iterator[str]:
    if part.is_code:
        for each in instructions(part.bytes, part.address, isa):
            yield f"{each.address:8x}:  {each.bytes.hex(' '):<23}  {each.text}"
        return
    for offset in range(0, len(part.bytes), _BYTES_TO_A_LINE):
        data = ", ".join(f"{byte:#04x}" for byte in part.bytes[offset : offset + _BYTES_TO_A_LINE])
        yield f"{'':11}.byte {data}  # {part.address + offset:x}"
