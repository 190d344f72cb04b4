"""A compiled kernel, and what running it gives."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.extension.model import procedure
from ptoref.files import StrPath, write_bytes
from ptoref.image import Image, Segment, format_image, kind_of_name
from ptoref.image.kernel_info import ArrayType, KernelInfo, SourceLine
from ptoref.isa.assembler import assemble_program
from ptoref.isa.disassembler import disassemble
from ptoref.kernel import ir
from ptoref.kernel.arrays import Array
from ptoref.kernel.assembly import END_LABEL, Addresses, Line, code_text, write_code
from ptoref.kernel.elements import unpack
from ptoref.kernel.errors import KernelError, KernelFault, here
from ptoref.kernel.flat import NamedBlock, tidied
from ptoref.kernel.hands import with_names
from ptoref.kernel.layouts import with_layouts
from ptoref.kernel.placement import Contents, Inputs, Placement
from ptoref.kernel.rules import Rules
from ptoref.kernel.storage import Buffer, Storage
from ptoref.kernel.tiles import ELEMENT_SYMBOL
from ptoref.machine.feature_map import FeatureMap
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault, RunResult, Step
from ptoref.machine.result_rules import rule_name
from ptoref.machine.stepwise import run_stepwise
from ptoref.machine.tiles import Tile
from ptoref.numeric.numerics import NumericsLike

DEFAULT_MAX_STEPS = 10_000_000
_ALIGNMENT = 64
_SCRATCH_STRIDE = "__scratch_stride"


@dataclass(frozen=True)
class Result:
    """`result[array]` or `result["name"]` is that array after the run."""

    machine: Machine
    watched: dict[str, list[Tile]]
    arrays: dict[str, Storage]

    def __repr__(self) -> str:
        return f"<Result after {self.machine.steps:,} steps: {', '.join(self.arrays)}>"

    def __getitem__(self, key: Array | str) -> NDArray[Any]:
        array = self.arrays.get(key.name if isinstance(key, Array) else key if isinstance(key, str) else "")
        if array is None or (isinstance(key, Array) and not key.is_all_of(array)):
            raise KernelError(f"{key!r} is not an array of this kernel; k.output() makes one of a tile or a view")
        data = self.machine.memory.read(self.machine.symbols[array.name], array.nbytes)
        return unpack(data, array.shape, array.element)


class Program:
    """A compiled kernel. `assembly` is its text, in which the arrays are zeros."""

    def __init__(self, rules: Rules, body: list[ir.Statement], storages: list[Storage], base: int) -> None:
        isa, pes = rules.isa, rules.pes
        self._pes = pes
        self._arrays = {each.name: each for each in storages if not each.name.startswith("_")}
        self._isa = isa
        self._rules = rules
        self._base = base
        self._numerics = rules.numerics
        self._placement = Placement(storages, base)

        # Choose layouts, hands and registers, and write the assembly.
        scratch = ir.Scratch()
        items = tidied(with_names(rules, with_layouts(body, scratch), scratch))
        strides: dict[str, int | str] = {each.name: each.nbytes // pes for each in storages if each.copies > 1}
        strides |= {ELEMENT_SYMBOL: 8, scratch.SYMBOL: _SCRATCH_STRIDE} if pes > 1 else {}
        lines = write_code(rules, items, scratch, Addresses(self._placement.far, strides))
        own = {ELEMENT_SYMBOL: 8 * pes, scratch.SYMBOL: scratch.size * pes}
        data = "".join(f"        .balign {_ALIGNMENT}\n{name}: .space {size}\n" for name, size in own.items())
        data += f"        .set {_SCRATCH_STRIDE}, {scratch.size}\n" * (pes > 1)
        self.assembly = (
            f"{code_text(lines)}\n\n        .data\n{self._placement.assembly()}{data}        .balign 2\n{END_LABEL}:\n"
        )
        image = assemble_program(self.assembly, base, isa, "<kernel>").image
        code, zeros = image.segments

        # Map each address to its line of assembly and the line before it, for faults and watches.
        instructions = [line for line in lines if not line.is_label]
        addresses = [each.address for each in disassemble(code.bytes, base, isa)]
        self._lines = dict(zip(addresses, zip(instructions, [Line(""), *instructions], strict=False), strict=True))
        self._source_names = {item.block: item.names for item in items if isinstance(item, NamedBlock)}
        self._common_feature_map = self._only_feature_map()
        self._blank = replace(
            image,
            segments=(code, Segment(zeros.address, b"", executable=False, zeros=len(zeros.bytes))),
            symbol_sizes={each.name: each.nbytes for each in storages} | own,
            kernel=self._info(),
        )

    def _only_feature_map(self) -> FeatureMap | None:
        """The map of every TIMG2COL, if they all have the same one. A file can hold that, and a run sets it once."""
        blocks = (block for block in self._source_names if block.feature_map or block.operation == "TIMG2COL")
        maps = {str(block.feature_map): block.feature_map for block in blocks}
        return next(iter(maps.values())) if len(maps) == 1 else None

    def _info(self) -> KernelInfo:
        sites = [(address, line.site and SourceLine(*line.site)) for address, (line, _) in self._lines.items()]
        return KernelInfo(
            tuple(next(run) for _, run in groupby(sites, key=itemgetter(1))),
            {name: ArrayType(str(each.element), each.shape) for name, each in self._arrays.items()},
            str(self._common_feature_map) if self._common_feature_map else None,
        )

    @cached_property
    def image(self) -> Image:
        """Its code and data, as they lie in memory."""
        return self._placement.filled(self._blank, self._placement.contents(self._isa, {}))

    def save(self, path: StrPath, inputs: Inputs | None = None) -> None:
        """By the suffix: assembly for .s, an ELF file, a text image such as $readmemh, or else a raw binary."""
        if Path(path).suffix.lower() in (".s", ".asm"):
            write_bytes(path, self.assembly.encode())
            return
        if not self._common_feature_map and (described := [each for each in self._source_names if each.feature_map]):
            raise KernelError(
                "no instruction can set a feature map, and a file holds only one; save each convolution by itself",
                described[-1].site,
            )
        image = self._placement.filled(self._blank, self._placement.contents(self._isa, inputs or {}))
        write_bytes(path, format_image(image, kind_of_name(str(path)), self._base))

    @default_float_mode()
    def run(
        self,
        *,
        inputs: Inputs | None = None,
        backend: str = "auto",
        max_steps: int = DEFAULT_MAX_STEPS,
        numerics: NumericsLike = None,
        trace: StrPath | None = None,
        schedule: int | None = None,
    ) -> Result:
        """Runs on a new machine. Raises KernelFault unless the program reaches its end.

        `inputs` take the place of what arrays hold, and `numerics` of the kernel's own. `trace` is a file to write.
        `schedule` is a seed for the order in which four PEs take their turns.
        """
        contents = self._placement.contents(self._isa, inputs or {})
        new_machine = partial(
            self._machine, backend, self._numerics if numerics is None else numerics, schedule, contents
        )
        machine = new_machine()
        watched: dict[str, list[Tile]] = defaultdict(list)
        watches = {address: block.watch for address, block in self._commits().items() if block.watch is not None}

        def note(step: Step) -> None:
            if step.pc in watches and step.operation:
                watched[watches[step.pc]] += step.sources

        ending = self._run(machine, [note] * bool(watches), max_steps, trace)
        self._placement.update_buffers(contents, self._blank.symbols, machine.memory)
        if ending.fault:
            if not any(isinstance(each, Buffer) for each in contents.values()):  # A second run would change them again.
                self._check_added_results(new_machine, ending.steps)
            raise self._explain(ending.fault)
        site = next((line.site for line in self._lines.get(machine.pc, ())[::-1] if line.site), here())
        if ending.reason == "deadlock":
            raise KernelFault(f"the PEs are in a deadlock: {'; '.join(ending.waits)}", site, None)
        if ending.reason == "limit":
            site = next((line.site for line in self._lines.get(machine.pc, ()) if line.site), site)
            raise KernelFault(f"still running after {max_steps:,} steps; max_steps= raises the limit", site, None)
        return Result(machine, dict(watched), self._arrays)

    def _run(
        self, machine: Machine, listeners: list[Callable[[Step], None]], max_steps: int, trace: StrPath | None = None
    ) -> RunResult:
        # With several feature maps, each is set just after its block's BSTART, by when the source has its name.
        described = {
            address: (self._source_names[line.origin][0], line.origin.feature_map)
            for address, (line, before) in self._lines.items()
            if isinstance(line.origin, ir.Block) and line.origin.feature_map and before.origin is not line.origin
            if not self._common_feature_map
        }

        def on_step(step: Step) -> None:
            if step.pc in described and not step.fault:
                machine.focus = step.pe
                machine.set_feature_map(*described[step.pc])
            for listener in listeners:
                listener(step)

        is_stepwise, run = bool(listeners or described), machine.run
        with ExitStack() as files:
            if trace is not None:
                from ptoref.trace.writer import tracing

                writer = files.enter_context(tracing(machine, trace))
                listeners, run = [*listeners, writer.write], writer.run
            return run_stepwise(machine, on_step, max_steps) if is_stepwise else run(max_steps)

    def _machine(self, backend: str, numerics: NumericsLike, schedule: int | None, contents: Contents) -> Machine:
        machine = Machine(
            backend=backend, extensions=self._isa.extensions, numerics=numerics, pes=self._pes, schedule=schedule
        )
        machine.load(self._blank)
        self._placement.bind(contents, self._blank.symbols, machine.memory)
        return machine

    def _commits(self) -> dict[int, ir.Block]:
        """Each block, by the address of the instruction after its header, which runs it."""
        return {
            address: before.origin
            for address, (line, before) in self._lines.items()
            if isinstance(before.origin, ir.Block) and line.origin is not before.origin
        }

    def _check_added_results(self, new_machine: Callable[[], Machine], steps: int) -> None:
        """Runs again, to see whether a fault comes from an extension's result that is not what we expected."""
        names = {name for name, operation in self._isa.tile_operations.items() if operation.like}
        added = {address: block for address, block in self._commits().items() if block.operation in names}

        def check(step: Step) -> None:
            if (block := added.get(step.pc)) and step.operation:
                for tile, result in zip(step.tiles, block.results, strict=False):
                    found = f"{tile.rows}x{tile.columns} {'bool' if tile.is_predicate else tile.dtype}"
                    element = "bool" if result.layout == ir.PREDICATE else result.type.element.name
                    is_ragged = any(isinstance(size, ir.Ragged) for size in result.type.shape)
                    if not is_ragged and found != (expected := f"{result.type.rows}x{result.type.columns} {element}"):
                        raise KernelError(self._misfit(block.operation, found, expected), block.site)

        if added:
            self._run(new_machine(), [check], steps)

    def _misfit(self, name: str, found: str, expected: str) -> str:
        heading = re.compile(rf"\bfunc\s+{procedure(name)}\b")
        place = next(
            f"{path}:{1 + text.count(chr(10), 0, match.start())}"
            for extension in self._isa.extensions
            for path, text in extension.asl
            if (match := heading.search(text))
        )
        operation, start = self._isa.tile_operations[name], f"{procedure(name)}, at {place}, publishes {found}"
        if self._rules.results.has_own_rule(operation):
            return f"{start}, but {rule_name(name)} gives {expected} here"
        return (
            f"{start}, but an operation like {operation.like} gives {expected} here; "
            f"a function {rule_name(name)} can state another rule"
        )

    def _explain(self, fault: Fault) -> KernelFault:
        line, before = self._lines.get(fault.pc, (Line(""), Line("")))
        if isinstance(before.origin, ir.Block):
            line = before
        message = f"{fault.name} fault: {fault.message}"
        if isinstance(line.origin, ir.Compute) and line.origin.failure_message:
            message = line.origin.failure_message
        elif isinstance(line.origin, ir.Block) and line.origin.sources:
            message += f" (its sources are {' and '.join(str(tile.type) for tile in line.origin.sources)})"
        return KernelFault(message, line.site or here(), fault)
