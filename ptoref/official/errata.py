"""The errata that the glue cannot put right. Each is known by its cause, by what ptoref did, and by what differs."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ptoref.asl import AslRuntimeError
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.official.compare import Mismatch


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
    def our_fault(self) -> str | None:
        return self.step.fault.name if self.step.fault else None

    def refused_where_it_fails(self, *functions: str) -> bool:
        """Whether ptoref raised TileLegality, and the official ASL failed in one of these."""
        return self.our_fault == "TileLegality" and bool(self.failure and self.failure.stack[0][0] in functions)


def _packed_shared_factor(scene: Scene) -> bool:
    """Only the numbers that a product gives may differ, and only if the official ASL holds a shared factor packed."""
    state = scene.ours.state
    shared = (state["SharedTiles"][name] for name in state["Operands"].shared[: scene.header.shared])
    return (
        scene.block.kind == state["MatrixBlock"]
        and bool(scene.step.tiles)
        and all(each.aspect in ("tile element", "flags") for each in scene.mismatches)
        and any(state.function("ElementBits")(tile.dtype) == 4 for tile in shared)
    )


def _no_type_to_take(scene: Scene) -> bool:
    state, operation = scene.ours.state, scene.step.operation or ""
    if operation == "THISTOGRAM":
        has_no_type = scene.header.data.present and scene.header.data.dtype == state["DTYPE_NONE"]
    else:
        has_no_type = operation.startswith("TMOV") and scene.header.shared and scene.block.dtype == state["DTYPE_NONE"]
    return bool(has_no_type) and scene.refused_where_it_fails("TileDataTypeFromEncoding")


def _broken_shared_fractals(scene: Scene) -> bool:
    return (
        scene.header.shared > 0
        and scene.refused_where_it_fails("TileLinearIndex", "TilePackedLinearIndex")
        and bool(scene.step.fault and "whole fractals" in scene.step.fault.message)
    )


def _post_processing_in_trace_block(scene: Scene) -> bool:
    start = scene.ours.isa.decode(scene.ours.memory.peek(scene.block.start, 8)).form
    header = scene.header
    return (
        (scene.form, scene.our_fault, scene.mismatches[0].theirs) == ("B.FPATR", "BundleControl", "none")
        and bool(scene.block.open and start and start.name == "B.HINT.TRACE")
        and not (scene.block.in_body or header.has_registers or header.tile_commands or header.shared)
    )


_RULES: list[tuple[str, Callable[[Scene], bool]]] = [
    ("E19", _packed_shared_factor),
    ("E20", _no_type_to_take),
    ("E20", _broken_shared_fractals),
    ("E22", _post_processing_in_trace_block),
]


def erratum_of(scene: Scene) -> str | None:
    return next((number for number, explains in _RULES if explains(scene)), None)
