"""Functional coverage, counted from the steps that a machine really took."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ptoref.isa import Decoded
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step


@dataclass
class Coverage:
    """An instruction or operation that faults counts only as its fault."""

    operations: Counter[str] = field(default_factory=Counter)
    instructions: Counter[str] = field(default_factory=Counter)  # by form
    types: Counter[str] = field(default_factory=Counter)  # of the tiles that an operation read or wrote
    operation_types: Counter[str] = field(default_factory=Counter)  # such as "TADD FP16", by the type of BSTART
    layouts: Counter[str] = field(default_factory=Counter)
    masks: Counter[str] = field(default_factory=Counter)
    rounding_modes: Counter[str] = field(default_factory=Counter)  # B.DATR's rmode, of operations that take it
    faults: Counter[str] = field(default_factory=Counter)

    def steps(self, machine: Machine) -> Iterator[Step]:
        """Runs the machine to its end or its first fault, and counts each step."""
        while step := self._step(machine):
            yield step
            if step.fault:
                return

    def _step(self, machine: Machine) -> Step | None:
        block, header = machine.state["Block"], machine.state["Header"]
        dtype, mask, rounding = block.dtype, header.mask | header.shared_mask, header.data.rounding
        step = machine.step()
        if step and step.fault:
            self.faults[step.fault.name] += 1
        elif step:
            decoded = machine.isa.decode(step.bytes)
            assert isinstance(decoded, Decoded)
            self.instructions[decoded.form.name] += 1
            if step.operation:
                self.operations[step.operation] += 1
                self.operation_types[f"{step.operation} {machine.state.function('TypeName')(dtype)}"] += 1
                self.types.update({tile.dtype for tile in (*step.sources, *step.tiles)})
                self.layouts.update({tile.layout for tile in (*step.sources, *step.tiles)})
                self.masks.update([f"{mask:04b}"] if mask else [])
                self.rounding_modes.update([str(rounding)] if machine.state["Operation"].takes_rounding else [])
        return step

    def as_json(self) -> dict[str, Any]:
        return {name: dict(sorted(counts.items())) for name, counts in vars(self).items()}
