"""A compiled kernel, and what running it gives."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.extension.model import procedure
from ptoref.files import StrPath, write_bytes
from ptoref.image import Image, format_image, kind_of_name
from ptoref.isa import Isa
from ptoref.isa.assembler import assemble_program
from ptoref.isa.disassembler import disassemble
from ptoref.kernel import ir
from ptoref.kernel.arrays import Array
from ptoref.kernel.assembly import END_LABEL, Line, code_text, write_code
from ptoref.kernel.elements import unpack
from ptoref.kernel.errors import KernelError, KernelFault, here
from ptoref.kernel.flat import tidied
from ptoref.kernel.hands import with_names
from ptoref.kernel.layouts import with_layouts
from ptoref.kernel.tiles import ELEMENT_SYMBOL
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault, Step
from ptoref.machine.stepwise import run_stepwise
from ptoref.machine.tiles import Tile
from ptoref.numeric.numerics import DEFAULT, Numerics, NumericsLike

DEFAULT_MAX_STEPS = 10_000_000
_ALIGNMENT = 64


@dataclass(frozen=True)
class Result:
    """`result[array]` or `result["name"]` is that array after the run."""

    machine: Machine
    watched: dict[str, list[Tile]]
    arrays: dict[str, Array]

    def __repr__(self) -> str:
        return f"<Result after {self.machine.steps:,} steps: {', '.join(self.arrays)}>"

    def __getitem__(self, key: Array | str) -> NDArray[Any]:
        array = self.arrays.get(key.name if isinstance(key, Array) else key if isinstance(key, str) else "")
        if array is None or (isinstance(key, Array) and key is not array):
            raise KernelError(f"{key!r} is not an array of this kernel; k.output() makes one of a tile")
        data = self.machine.memory.read(self.machine.symbols[array.name], array.nbytes)
        return unpack(data, array.shape, array.element)


class Program:
    """`assembly` is its text, in which the arrays are zeros. `image` is its code and data as they lie in memory."""

    def __init__(
        self, isa: Isa, body: list[ir.Statement], arrays: list[Array], base: int, numerics: Numerics = DEFAULT
    ) -> None:
        self._arrays = {array.name: array for array in arrays}
        self._isa = isa
        self._base = base
        self._numerics = numerics
        scratch = ir.Scratch()
        lines = write_code(isa, tidied(with_names(with_layouts(body, scratch), scratch)), scratch)
        sizes = {array.name: array.nbytes for array in arrays} | {ELEMENT_SYMBOL: 8, scratch.SYMBOL: scratch.size}
        data = "".join(f"        .balign {_ALIGNMENT}\n{name}: .space {size}\n" for name, size in sizes.items())
        self.assembly = f"{code_text(lines)}\n\n        .data\n{data}        .balign 2\n{END_LABEL}:\n"
        self.image = self._with_data(assemble_program(self.assembly, base, isa, "<kernel>").image, sizes)

        # For each address, its line and the one before.
        instructions = [line for line in lines if not line.is_label]
        addresses = [each.address for each in disassemble(self.image.segments[0].bytes, base, isa)]
        self._lines = dict(zip(addresses, zip(instructions, [Line(""), *instructions], strict=False), strict=True))

    def _with_data(self, image: Image, sizes: dict[str, int]) -> Image:
        code, data = image.segments
        content = bytearray(data.bytes)
        for name, array in self._arrays.items():
            offset = image.symbols[name] - data.address
            content[offset : offset + len(array.data)] = array.data
        return replace(image, segments=(code, data._replace(bytes=bytes(content))), symbol_sizes=sizes)

    def save(self, path: StrPath) -> None:
        """By the suffix: assembly for .s, an ELF file, a text image such as $readmemh, or else a raw binary."""
        if Path(path).suffix.lower() in (".s", ".asm"):
            write_bytes(path, self.assembly.encode())
        else:
            write_bytes(path, format_image(self.image, kind_of_name(str(path)), self._base))

    @default_float_mode()
    def run(
        self, *, backend: str = "auto", max_steps: int = DEFAULT_MAX_STEPS, numerics: NumericsLike = None
    ) -> Result:
        """Runs on a new machine. Raises KernelFault unless the program reaches its end.

        `numerics` take the place of the kernel's own.
        """
        machine = self._machine(backend, self._numerics if numerics is None else numerics)
        watched: dict[str, list[Tile]] = defaultdict(list)
        watches = {address: block.watch for address, block in self._commits().items() if block.watch is not None}

        def note(step: Step) -> None:
            if step.pc in watches and step.operation:
                watched[watches[step.pc]] += step.sources

        ending = run_stepwise(machine, note, max_steps) if watches else machine.run(max_steps)
        if ending.fault:
            self._check_added_results(backend, machine.numerics, ending.steps)
            raise self._explain(ending.fault)
        if ending.reason == "limit":
            site = next((line.site for line in self._lines.get(machine.pc, ()) if line.site), here())
            raise KernelFault(f"still running after {max_steps:,} steps; max_steps= raises the limit", site, None)
        return Result(machine, dict(watched), self._arrays)

    def _machine(self, backend: str, numerics: NumericsLike) -> Machine:
        machine = Machine(backend=backend, extensions=self._isa.extensions, numerics=numerics)
        machine.load(self.image)
        return machine

    def _commits(self) -> dict[int, ir.Block]:
        """Each block, by the address of the instruction after its header, which runs it."""
        return {
            address: before.origin
            for address, (line, before) in self._lines.items()
            if isinstance(before.origin, ir.Block) and line.origin is not before.origin
        }

    def _check_added_results(self, backend: str, numerics: Numerics, steps: int) -> None:
        """Runs again, to see whether a fault comes from an extension's result that is not what we expected."""
        operations = self._isa.tile_operations
        added = {address: block for address, block in self._commits().items() if operations[block.operation].like}

        def check(step: Step) -> None:
            if (block := added.get(step.pc)) and step.operation:
                for tile, result in zip(step.tiles, block.results, strict=False):
                    found = f"{tile.rows}x{tile.columns} {'bool' if tile.is_predicate else tile.dtype}"
                    element = "bool" if result.layout == ir.PREDICATE else result.type.element.name
                    if found != (expected := f"{result.type.rows}x{result.type.columns} {element}"):
                        raise KernelError(self._misfit(block.operation, found, expected), block.site)

        if added:
            run_stepwise(self._machine(backend, numerics), check, steps)

    def _misfit(self, name: str, found: str, expected: str) -> str:
        heading = re.compile(rf"\bfunc\s+{procedure(name)}\b")
        place = next(
            f"{path}:{1 + text.count(chr(10), 0, match.start())}"
            for extension in self._isa.extensions
            for path, text in extension.asl
            if (match := heading.search(text))
        )
        like = self._isa.tile_operations[name].like
        return f"{procedure(name)}, at {place}, publishes {found}, but an operation like {like} gives {expected} here"

    def _explain(self, fault: Fault) -> KernelFault:
        line, before = self._lines.get(fault.pc, (Line(""), Line("")))
        if isinstance(before.origin, ir.Block):
            line = before
        message = f"{fault.name} fault: {fault.message}"
        if isinstance(line.origin, ir.Compute) and line.origin.complaint:
            message = line.origin.complaint
        elif isinstance(line.origin, ir.Block) and line.origin.sources:
            message += f" (its sources are {' and '.join(str(tile.type) for tile in line.origin.sources)})"
        return KernelFault(message, line.site or here(), fault)
