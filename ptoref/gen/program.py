"""A generated program, and the files that it is saved as."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ptoref import __version__
from ptoref.files import StrPath, write_bytes
from ptoref.gen.images import bootable, image_files
from ptoref.gen.options import Options
from ptoref.image import Image
from ptoref.isa import Isa, load
from ptoref.isa.disassembler import scan
from ptoref.machine.feature_map import FeatureMap
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult

FILLER = b"\xa5"  # in all memory that has neither code nor data
_BYTES_TO_A_LINE = 16
_INDENT = " " * 11


class Part(NamedTuple):
    """A run of code or of data."""

    address: int
    bytes: bytes
    is_code: bool
    title: str = ""


class Raised(NamedTuple):
    """An interrupt, which is raised after so many steps."""

    step: int
    number: int
    cause: int


@dataclass(frozen=True)
class Program:
    name: str
    options: Options
    parts: tuple[Part, ...]  # by address
    result: RunResult  # how it ends on the reference
    take_traps: bool = False
    interrupts: tuple[Raised, ...] = ()
    has_timer: bool = False  # whether the timer interrupts it too
    feature_map: FeatureMap | None = None
    tested: frozenset[str] = frozenset()  # the operations under test, and the forms in its tests

    @cached_property
    def code(self) -> bytes:
        """The whole program with its data, which is loaded and started at the base."""
        code, base = bytearray(FILLER * self.options.room), self.options.base
        for address, content, *_ in self.parts:
            code[address - base : address - base + len(content)] = content
        return bytes(code)

    @property
    def image(self) -> Image:
        isa = load(self.options.isa, self.options.extensions)
        return bootable(self.code, self.options.base, isa.target, "elf" if self.options.elf else "raw")

    @property
    def arguments(self) -> list[str]:
        """The options with which a command runs it."""
        described = ["--feature-map", str(self.feature_map)] if self.feature_map else []
        return self.options.arguments + ["--take-traps"] * self.take_traps + described

    def machine(self, **settings: Any) -> Machine:
        """A new machine, ready to run it. `settings` has further arguments of `Machine`, such as a `schedule`."""
        return self.load_into(self.options.machine(self.options.ram, pes=self.options.pes, **settings))

    def load_into(self, machine: Machine) -> Machine:
        machine.load(self.image)
        machine.take_traps = self.take_traps
        if self.options.end != "fall":
            machine.attach_devices()
        if self.feature_map:
            machine.set_feature_map(None, self.feature_map)
        for each in self.interrupts:
            machine.interrupts.raise_at(*each)
        if self.has_timer:
            machine.interrupts.timer = True
        return machine

    @property
    def manifest_entry(self) -> dict[str, Any]:
        fault = self.result.fault
        return {
            "program": f"{self.name}.{'elf' if self.options.elf else 'bin'}",
            "trace": f"{self.name}.jsonl",
            "options": self.arguments + (["--expect-fault", fault.name] if fault else []),
            "version": __version__,
            **({"raised": self.interrupts} if self.interrupts else {}),
        }

    @property
    def listing(self) -> str:
        """The disassembly, with data shown as data. `asm` reads it back."""
        isa = load(self.options.isa, self.options.extensions)
        ending = self.result.fault.message if self.result.fault else "no fault"
        raised = (f"--interrupt {step}:{number}:{cause:#x}" for step, number, cause in self.interrupts)
        needs = " ".join([*self.arguments, *["--timer"] * self.has_timer, *raised])
        lines = [f"# {self.name}, for {' '.join(needs.splitlines())}: {self.result.steps} steps; {ending}"]
        reached = self.options.base
        for part in (*self.parts, Part(self.options.addresses.stop, b"", False)):
            if part.address > reached:
                lines.append(f"{_INDENT}.fill {part.address - reached}, 1, 0x{FILLER.hex()}")
            lines += [f"\n# {part.title}"] if part.title else []
            lines += _lines(part, isa)
            reached = part.address + len(part.bytes)
        return "\n".join(lines) + "\n"

    def save(self, folder: StrPath) -> None:
        """Writes NAME.bin, the $readmemh image NAME.memh, the listing NAME.s and any NAME.elf. It makes the folder."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for suffix, content in (image_files(self.image) | {"s": self.listing.encode()}).items():
            write_bytes(Path(folder) / f"{self.name}.{suffix}", content)


def _lines(part: Part, isa: Isa) -> list[str]:
    if part.is_code:
        return [f"{address:8x}:  {line}" for address, _, line in scan(part.bytes, part.address, isa, _line_of_code)]
    rows = (
        (offset, part.bytes[offset : offset + _BYTES_TO_A_LINE])
        for offset in range(0, len(part.bytes), _BYTES_TO_A_LINE)
    )
    return [
        f"{_INDENT}.byte 0x{data.hex(',').replace(',', ', 0x')}  # {part.address + offset:x}" for offset, data in rows
    ]


def _line_of_code(data: bytes, text: str, *_: object) -> str:
    return f"{data.hex(' '):<23}  {text}"
