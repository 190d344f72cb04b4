"""Counts the steps of one run. A bin counts only if what it names was checked, and could have changed a result."""

from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ptoref.coverage.bins import CHAINS, SIZES, bin_for
from ptoref.coverage.corners import Corners
from ptoref.coverage.counts import Counts
from ptoref.coverage.hazards import Hazards
from ptoref.isa import Decoded, Isa
from ptoref.machine.environment import Environment
from ptoref.machine.machine import Machine
from ptoref.machine.memory import PAGE_BITS
from ptoref.machine.records import Step, flag_names
from ptoref.machine.tiles import Tile
from ptoref.trace.commit import QUEUES, REGISTERS

_AGES = 16
_INEXACT = 16


class _Instruction(NamedTuple):
    name: str
    decoded: Decoded
    fields: dict[str, int]
    starts_tile_block: bool
    ends_block: bool
    is_header: bool
    names_target: bool  # Its fields matter only if it branches.


@lru_cache(1 << 14)
def _instruction(isa: Isa, data: bytes) -> _Instruction:
    decoded = isa.decode(data)
    assert isinstance(decoded, Decoded)
    form = decoded.form
    starts, is_header = bool(form.starts or form.selector), form.is_command and form.name.startswith(("B.", "C.B."))
    fields = decoded.operands if starts or is_header else {}
    names_target = form.is_command and ":pc*" in form.syntax[0]
    return _Instruction(form.name, decoded, fields, starts, "BST" in form.name, is_header, names_target)


class Collector(Environment):
    """It is the machine's environment too, since a Step does not have the memory that a tile operation reads."""

    def __init__(self, coverage: Counts, machine: Machine, unchecked: Iterable[str] = ()) -> None:
        coverage.add(Counts(programs=1, isa=machine.isa.target.name))
        hazards, waived = Hazards(coverage.hazards, machine.memory), frozenset(unchecked)
        self._streams = [_StreamCollector(coverage, machine, waived, hazards) for _ in range(machine.pes)]
        self._tile_reads: list[range] = []
        machine.observer.environment, machine.state.core.sampling = self, True

    def before_tile_read(self, address: int, length: int, offset: int) -> None:
        self._tile_reads.append(range(address, address + length))

    def add(self, step: Step) -> None:
        self._streams[step.pe].add(step, self._tile_reads)
        self._tile_reads = []


class _StreamCollector:
    def __init__(self, coverage: Counts, machine: Machine, unchecked: frozenset[str], hazards: Hazards) -> None:
        self._coverage, self._machine, self._unchecked = coverage, machine, unchecked
        self._shown = {*(() if "registers" in unchecked else REGISTERS), *(() if "queues" in unchecked else QUEUES)}
        self._hazards, self._corners = hazards, Corners(machine.isa, machine.state)
        # The tiles of each hand, newest first, each with the number of computations in a row that led to it.
        self._hands = [deque[tuple[Tile, int]](maxlen=_AGES) for _ in range(4)]
        self._header: list[_Instruction] = []  # of the tile block that is open
        self._branch: _Instruction | None = None  # the start of the block that is open, if it names a target
        self._flags = machine.flags

    def add(self, step: Step, tile_reads: list[range]) -> None:
        if step.interrupt:
            self._coverage.traps["interrupt" + " in a tile block" * bool(self._header)] += 1
        if step.fault:
            self._fault(step)
            return
        instruction = _instruction(step.isa, step.bytes)
        if step.operation or (instruction.ends_block and self._header and self._is_void()):
            self._tile_block(step, tile_reads)
        if step.accesses:
            self._accesses(step)
        if step.flags != self._flags:
            if "flags" not in self._unchecked and (step.operation or instruction.decoded.form.family == "FSU"):
                self._coverage.corners.update(f"{flag} raised" for flag in flag_names(step.flags & ~self._flags))
            self._flags = step.flags
        after = step.pc + len(step.bytes)
        if step.pc >> PAGE_BITS != after - 1 >> PAGE_BITS:
            self._coverage.pages["instruction"] += 1

        if step.next_pc != after:
            self._branched(step, instruction)
        elif instruction.starts_tile_block:
            self._header, self._branch = [instruction], None
        elif instruction.is_header and self._header:
            self._header.append(instruction)
        elif instruction.names_target:
            self._branch = instruction
            self._coverage.instructions[instruction.name] += 1
        elif self._has_checked_effect(step):
            self._count(instruction)
            if instruction.ends_block:
                self._branch = None

    def _has_checked_effect(self, step: Step) -> bool:
        """An instruction that has no destination counts too, since it acts through the instructions after it."""
        if step.accesses and "memory" not in self._unchecked:
            return True
        for selector, _ in step.writes:
            if selector in self._shown:
                return True
        return not step.writes and not step.accesses

    def _count(self, instruction: _Instruction) -> None:
        self._coverage.instructions[instruction.name] += 1
        self._count_bits(instruction)

    def _count_bits(self, instruction: _Instruction) -> None:
        _, _, length, word = instruction.decoded
        self._coverage.note_bits(instruction.name, word, word ^ (1 << 8 * length) - 1)

    def _fault(self, step: Step) -> None:
        assert step.fault
        if "traps" in self._unchecked:
            return
        self._coverage.faults[step.fault.name] += 1
        if step.fault.name in ("SoftwareBreakpoint", "ServiceRequest"):  # That is what these instructions are for.
            self._count(_instruction(step.isa, step.bytes))
        if self._machine.is_handled(step.fault):
            state = self._machine.state
            with self._machine.streams.visiting(step.pe):
                ring = state.call.read_system_register(0, "CORE_STATE") & 15
                saved = state.call.read_system_register(ring, "ECSTATE")
            self._coverage.traps["from another ring" if saved & 15 else "from ring 0"] += 1
            self._coverage.traps.update(["in a tile block"] * bool(self._header))
        self._header = []

    def _branched(self, step: Step, instruction: _Instruction) -> None:
        """A BSTART that takes the branch of the block before it does not count, since its own block never opens."""
        coverage = self._coverage
        if instruction.name == "ACRE":
            coverage.traps["return"] += 1
        elif distance := step.next_pc - step.pc:
            coverage.branches[f"{'forward' if distance > 0 else 'backward'} bit {abs(distance).bit_length() - 1}"] += 1
            coverage.pages.update(["branch"] * (step.pc >> PAGE_BITS != step.next_pc >> PAGE_BITS))
        if self._branch:
            self._count_bits(self._branch)
        if "BSTART" not in instruction.name:
            self._count(instruction)
        self._branch = None

    def _accesses(self, step: Step) -> None:
        is_checked = "memory" not in self._unchecked
        for address, size, value, is_store in step.accesses:
            if is_store:
                self._hazards.store(
                    "scalar store", self._machine.steps, address, value.to_bytes(size, "little"), is_checked
                )
            else:
                self._hazards.load("scalar load", self._machine.steps, address, size, self._has_checked_effect(step))

    def _field(self, name: str) -> list[int]:
        return [each.fields[name] for each in self._header if name in each.fields]

    def _is_void(self) -> bool:
        return self._mask() == "0000"

    def _mask(self) -> str | None:
        codes = self._field("PEMode") + self._field("PE_MASK")
        return self._machine.isa.spellings["PE_mask"][str(codes[0])] if codes else None

    def _tile_block(self, step: Step, tile_reads: list[range]) -> None:
        coverage, unchecked = self._coverage, self._unchecked
        shows_tiles, shows_stores = "tiles" not in unchecked, "stores" not in unchecked
        is_checked = shows_tiles if step.tiles else shows_stores
        names = [each.fields[name] for each in self._header for name in ("SrcTile0", "SrcTile1") if name in each.fields]
        ages = [(name // _AGES, name % _AGES) for name in names if name % _AGES < len(self._hands[name // _AGES])]
        depth = max((self._hands[hand][age][1] for hand, age in ages), default=0)
        computes = step.operation not in (None, "TLOAD", "TSTORE", "TSTORE.SPART")

        for read in tile_reads:
            self._hazards.load("tile load", self._machine.steps, read.start, len(read), shows_tiles)
        for address, data in step.stores:
            self._hazards.store("tile store", self._machine.steps, address, data, shows_stores)
        if is_checked and self._header:
            for each in self._header:
                self._count(each)
            self._count_ages(ages)
            # A mask changes a result only if it is empty, or if a tile is shared.
            if self._is_void() or any(each.name == "B.IOS" for each in self._header):
                coverage.masks[str(self._mask())] += 1
            if step.operation:
                self._count_operation(step, step.operation, tile_reads)
            if computes:
                self._count_computation(step, depth)
        hands = [each.fields["DstTile"] for each in self._header if "DstTile" in each.fields]
        for hand, tile in zip(hands, step.tiles, strict=False):
            self._hands[hand].appendleft((tile, depth + computes))
        self._header = []

    def _count_ages(self, ages: list[tuple[int, int]]) -> None:
        """A source does not count if another tile of its hand has the same elements, as a wrong age might not show."""
        for hand, age in ages:
            elements = self._hands[hand][age][0].elements
            if sum(tile.elements == elements for tile, _ in self._hands[hand]) == 1:
                self._coverage.ages[f"{'tumn'[hand]}#{age + 1}"] += 1

    def _count_operation(self, step: Step, operation: str, tile_reads: list[range]) -> None:
        coverage, tiles = self._coverage, (*step.sources, *step.tiles)
        coverage.operations[operation] += 1
        dtype = self._machine.state.call.type_name(self._header[0].fields["DataType"])
        coverage.operation_types[f"{operation} {dtype}"] += 1
        for name in {tile.dtype for tile in tiles}:
            coverage.types[name] += 1
        for name in {tile.layout for tile in tiles}:
            coverage.layouts[name] += 1
        if tiles:
            coverage.sizes[bin_for(max(len(tile.elements) for tile in tiles), SIZES)] += 1
        stored = [range(address, address + len(data)) for address, data in step.stores]
        for kind, runs in (("tile load", tile_reads), ("tile store", stored)):
            if runs and len({edge >> PAGE_BITS for run in runs for edge in (run.start, run.stop - 1)}) > 1:
                coverage.pages[kind] += 1

    def _count_computation(self, step: Step, depth: int) -> None:
        coverage = self._coverage
        if step.sources:
            coverage.chains[bin_for(depth, CHAINS)] += 1
        for role, tiles in (("source", step.sources), ("result", step.tiles)):
            for tile in tiles:
                coverage.corners.update(() if tile.is_predicate else self._corners.in_tile(tile, role))
        # Only a result that is known to be inexact depends on the mode.
        operation = step.isa.tile_operation(self._header[0].decoded)
        if operation and "RMode" in operation.attributes and step.flags & ~self._flags & _INEXACT:
            coverage.rounding_modes[str(next(iter(self._field("RMode")), 0))] += 1
