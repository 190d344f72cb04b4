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

    def fails_in(self, *functions: str) -> bool:
        """Whether the official failure has this call stack, innermost first, or one that starts so."""
        return bool(self.failure and tuple(name for name, _ in self.failure.stack[: len(functions)]) == functions)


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
    ("E22", _post_processing_in_trace_block),
]


def erratum_of(scene: Scene) -> str | None:
    return next((number for number, explains in _RULES if explains(scene)), None)
