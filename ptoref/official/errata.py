"""Recognises the errata that the glue cannot correct, by their cause, by what ptoref did, and by what differs."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ptoref.asl import AslRuntimeError
from ptoref.isa import LONGEST
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.machine.tiles import Tile
from ptoref.official.compare import Mismatch

_MAX_UNPACKED = 32768  # elements that an official tile holds one to a word
_LARGEST_PREDICATE = 16384
_MAX_COUNTED = 4096  # elements, in 0.58.0
_DATA_FAULTS = ("DataPage", "DataAlignment")


class Conflict(NamedTuple):
    """An instruction on which the two machines differ."""

    ours: Machine
    block: Any  # our Block and Header, as the instruction found them
    header: Any
    form: str
    step: Step  # ours
    mismatches: tuple[Mismatch, ...]
    failure: AslRuntimeError | None  # if the official ASL failed an assertion

    @property
    def operation(self) -> str:
        return self.step.operation or ""

    @property
    def our_fault(self) -> str:
        return self.step.fault.name if self.step.fault else "none"

    @property
    def their_other_fault(self) -> str | None:
        """The name of the official fault, or "none". None if the two sides agree on the fault."""
        return self.mismatches[0].theirs.split()[0] if self.mismatches[0].aspect == "fault" else None

    @property
    def shared_tiles(self) -> list[Tile]:
        """The shared tiles that the header names."""
        return [self.ours.tile(f"S{name}") for name in self.ours.state.pe.operands.shared[: self.header.shared]]

    def fails_in(self, *functions: str) -> bool:
        return self.failure is not None and self.failure.stack[0][0] in functions

    def differs_only_in(self, *aspects: str) -> bool:
        return all(each.aspect in aspects for each in self.mismatches)


def _padded_size(tile: Tile) -> int:
    """The elements, padding included; or 0 for cube tiles and predicates, which the official ASL never packs."""
    return 0 if tile.is_predicate or tile.layout in ("M16", "M32", "N8") else 8 * tile.capacity // tile.bits


def _packed_factor(conflict: Conflict) -> bool:
    state = conflict.ours.state
    if conflict.block.kind != state.constants.matrix_block or not conflict.step.tiles:
        return False
    shared = conflict.shared_tiles
    is_large = any(_padded_size(tile) > _MAX_UNPACKED for tile in (*shared, *conflict.step.sources))
    return (is_large or any(tile.bits == 4 for tile in shared)) and conflict.differs_only_in("tile element", "flags")


def _packed_lanes(conflict: Conflict) -> bool:
    if not conflict.operation.startswith(("MGATHER", "MSCATTER")) or conflict.our_fault not in ("none", *_DATA_FAULTS):
        return False
    if any(_padded_size(tile) > _MAX_UNPACKED for tile in conflict.step.tiles) and conflict.fails_in("TileLinearIndex"):
        return True
    # A misread index is another address, which may fault or not.
    return any(_padded_size(tile) > _MAX_UNPACKED for tile in conflict.step.sources) and (
        conflict.differs_only_in("tile element", "memory") or conflict.their_other_fault in ("none", *_DATA_FAULTS)
    )


def _no_type_to_take(conflict: Conflict) -> bool:
    no_type = conflict.ours.state.constants.dtype_none
    if conflict.operation == "THISTOGRAM":
        is_untyped = conflict.header.data.present and conflict.header.data.dtype == no_type
    else:
        is_shared_move = conflict.operation.startswith("TMOV") and conflict.header.shared > 0
        is_untyped = is_shared_move and conflict.block.dtype == no_type
    return is_untyped and conflict.our_fault == "TileLegality" and conflict.fails_in("TileDataTypeFromEncoding")


def _broken_shared_fractals(conflict: Conflict) -> bool:
    fault = conflict.step.fault
    if not (conflict.header.shared and fault and fault.name == "TileLegality" and "whole fractals" in fault.message):
        return False
    if conflict.ours.state.call.element_bits(conflict.block.dtype) == 4:
        return conflict.fails_in("TilePackedLinearIndex") or conflict.their_other_fault in ("none", *_DATA_FAULTS)
    return conflict.fails_in("TileLinearIndex")


def _large_predicate(conflict: Conflict) -> bool:
    if conflict.operation not in ("TCMP", "TCMPS") or not conflict.step.sources:
        return False
    elements, capacity = _padded_size(conflict.step.sources[0]), conflict.ours.state.pe.operands.capacities[0]
    return (
        elements > _LARGEST_PREDICATE
        and conflict.our_fault == ("none" if elements <= capacity else "TileLegality")
        and conflict.fails_in("TilePredicateLogicalIndex", "ConfigurePredicateTileForMask")
    )


def _large_cube_tile(conflict: Conflict) -> bool:
    """The official ASL allows a cube tile 32,768 elements, but counts them in a type that ends at 16,384."""
    fault = conflict.step.fault
    is_too_small = fault is not None and fault.name == "TileAllocation" and "the destination has" in fault.message
    return conflict.fails_in("TileCubeStorageElements") and (
        is_too_small or conflict.our_fault in ("none", *_DATA_FAULTS)
    )


def _post_processing_in_trace_block(conflict: Conflict) -> bool:
    if (conflict.form, conflict.our_fault, conflict.their_other_fault) != ("B.FPATR", "BundleControl", "none"):
        return False
    block, header = conflict.block, conflict.header
    start = conflict.ours.isa.decode(conflict.ours.memory.peek(block.start, LONGEST)).form
    is_in_time = block.open and not (block.in_body or header.has_registers or header.tile_commands or header.shared)
    return is_in_time and start is not None and start.name == "B.HINT.TRACE"


def _too_many_to_count(conflict: Conflict) -> bool:
    if not conflict.failure or conflict.our_fault != "none":
        return False
    # The loops over a shared tile take in the padding.
    sizes = [*map(_padded_size, conflict.shared_tiles), *(tile.rows * tile.columns for tile in conflict.step.tiles)]
    is_overrun = conflict.failure.message.endswith(("has reached its limit", f"integer{{0..{_MAX_COUNTED}}}"))
    return is_overrun and any(size > _MAX_COUNTED for size in sizes)


_RULES: dict[str, list[tuple[str, Callable[[Conflict], bool]]]] = {
    "0.58.3": [
        ("E19", _packed_factor),
        ("E19", _packed_lanes),
        ("E20", _no_type_to_take),
        ("E20", _broken_shared_fractals),
        ("E20", _large_predicate),
        ("E20", _large_cube_tile),
        ("E22", _post_processing_in_trace_block),
    ],
    "0.58.0": [("T3", _too_many_to_count)],
}


def erratum_of(conflict: Conflict) -> str | None:
    """One release's erratum excuses nothing in another."""
    rules = _RULES.get(conflict.ours.isa.target.name, ())
    return next((number for number, explains in rules if explains(conflict)), None)
