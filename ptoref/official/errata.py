"""The errata that the glue cannot put right. Each is known by its cause, by what ptoref did, and by what differs."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ptoref.asl import AslRuntimeError
from ptoref.isa import LONGEST
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.machine.tiles import Tile
from ptoref.official.compare import Mismatch

_MOST_UNPACKED = 32768  # elements that an official tile holds one to a word
_LARGEST_PREDICATE = 16384
_MOST_COUNTED = 4096  # elements, in 0.58.0
_DATA_FAULTS = ("DataPage", "DataAlignment")


class Scene(NamedTuple):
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
        """Its name or "none", if it is the fault that differs."""
        return self.mismatches[0].theirs.split()[0] if self.mismatches[0].aspect == "fault" else None

    def fails_in(self, *functions: str) -> bool:
        return self.failure is not None and self.failure.stack[0][0] in functions

    def differs_only_in(self, *aspects: str) -> bool:
        return all(each.aspect in aspects for each in self.mismatches)


def _room(tile: Tile) -> int:
    """Its elements, with the padding. Cube tiles and predicates do not fill their capacity, and are never packed."""
    return 0 if tile.is_predicate or tile.layout in ("M16", "M32", "N8") else 8 * tile.capacity // tile.bits


def _packed_factor(scene: Scene) -> bool:
    state = scene.ours.state
    if scene.block.kind != state.constants.matrix_block or not scene.step.tiles:
        return False
    shared = [scene.ours.tile(f"S{name}") for name in state.pe.operands.shared[: scene.header.shared]]
    is_large = any(_room(tile) > _MOST_UNPACKED for tile in (*shared, *scene.step.sources))
    return (is_large or any(tile.bits == 4 for tile in shared)) and scene.differs_only_in("tile element", "flags")


def _packed_lanes(scene: Scene) -> bool:
    if not scene.operation.startswith(("MGATHER", "MSCATTER")) or scene.our_fault not in ("none", *_DATA_FAULTS):
        return False
    if any(_room(tile) > _MOST_UNPACKED for tile in scene.step.tiles) and scene.fails_in("TileLinearIndex"):
        return True
    # A misread index is another address, which may fault or not.
    return any(_room(tile) > _MOST_UNPACKED for tile in scene.step.sources) and (
        scene.differs_only_in("tile element", "memory") or scene.their_other_fault in ("none", *_DATA_FAULTS)
    )


def _no_type_to_take(scene: Scene) -> bool:
    no_type = scene.ours.state.constants.dtype_none
    if scene.operation == "THISTOGRAM":
        is_untyped = scene.header.data.present and scene.header.data.dtype == no_type
    else:
        is_untyped = scene.operation.startswith("TMOV") and scene.header.shared > 0 and scene.block.dtype == no_type
    return is_untyped and scene.our_fault == "TileLegality" and scene.fails_in("TileDataTypeFromEncoding")


def _broken_shared_fractals(scene: Scene) -> bool:
    fault = scene.step.fault
    if not (scene.header.shared and fault and fault.name == "TileLegality" and "whole fractals" in fault.message):
        return False
    if scene.ours.state.call.element_bits(scene.block.dtype) == 4:
        return scene.fails_in("TilePackedLinearIndex") or scene.their_other_fault in ("none", *_DATA_FAULTS)
    return scene.fails_in("TileLinearIndex")


def _large_predicate(scene: Scene) -> bool:
    if scene.operation not in ("TCMP", "TCMPS") or not scene.step.sources:
        return False
    elements, capacity = _room(scene.step.sources[0]), scene.ours.state.pe.operands.capacities[0]
    return (
        elements > _LARGEST_PREDICATE
        and scene.our_fault == ("none" if elements <= capacity else "TileLegality")
        and scene.fails_in("TilePredicateLogicalIndex", "ConfigurePredicateTileForMask")
    )


def _post_processing_in_trace_block(scene: Scene) -> bool:
    if (scene.form, scene.our_fault, scene.their_other_fault) != ("B.FPATR", "BundleControl", "none"):
        return False
    block, header = scene.block, scene.header
    start = scene.ours.isa.decode(scene.ours.memory.peek(block.start, LONGEST)).form
    is_in_time = block.open and not (block.in_body or header.has_registers or header.tile_commands or header.shared)
    return is_in_time and start is not None and start.name == "B.HINT.TRACE"


def _too_many_to_count(scene: Scene) -> bool:
    if not scene.failure or scene.our_fault != "none":
        return False
    # The loops over a shared tile take in the padding.
    shared = (scene.ours.tile(f"S{name}") for name in scene.ours.state.pe.operands.shared[: scene.header.shared])
    sizes = [*map(_room, shared), *(tile.rows * tile.columns for tile in scene.step.tiles)]
    is_overrun = scene.failure.message.endswith(("has reached its limit", f"integer{{0..{_MOST_COUNTED}}}"))
    return is_overrun and any(size > _MOST_COUNTED for size in sizes)


_RULES: dict[str, list[tuple[str, Callable[[Scene], bool]]]] = {
    "0.58.3": [
        ("E19", _packed_factor),
        ("E19", _packed_lanes),
        ("E20", _no_type_to_take),
        ("E20", _broken_shared_fractals),
        ("E20", _large_predicate),
        ("E22", _post_processing_in_trace_block),
    ],
    "0.58.0": [("T3", _too_many_to_count)],
}


def erratum_of(scene: Scene) -> str | None:
    """One release's erratum excuses nothing in another."""
    rules = _RULES.get(scene.ours.isa.target.name, ())
    return next((number for number, explains in rules if explains(scene)), None)
