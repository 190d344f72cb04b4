"""Counts what a run does: step by step in Python, and in batches from what compiled code has written."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from ptoref.compare.costs import Costs
from ptoref.compare.stack import Stack
from ptoref.compare.stored import StoredTiles
from ptoref.image.kernel_info import SourceLine
from ptoref.machine.environment import Environment
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult, Step
from ptoref.machine.stepwise import run_stepwise
from ptoref.trace.native.handover import Handover

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ptoref.machine.recorder import Batch, Recorder

_OF_INSTRUCTION = "starts_block", "loaded", "stored"


class Meter(Environment):
    """Runs a machine, and adds up its costs. It also tells `stack` and `stored` of the steps that they follow."""

    def __init__(self, machine: Machine, stack: Stack | None = None, stored: StoredTiles | None = None) -> None:
        self.costs = Costs()
        self.lines: dict[SourceLine, Costs] = defaultdict(Costs)  # of a kernel that was written in Python
        self._machine, self._stack, self._stored = machine, stack, stored
        self._handover = Handover(machine)
        self._line_at = cache(machine.source_line) if machine.image and machine.image.kernel.lines else None
        self._last_pcs: dict[int, int] = {}  # by PE
        self._tile_bytes = 0  # that the current instruction has set out to read
        machine.observer.environment = self
        machine.state.core.sampling = True  # Only then are the reads of tile operations reported.

    def run(self, max_steps: int | None = None, on_step: Callable[[Step], object] | None = None) -> RunResult:
        if not on_step:
            return self._handover.run(self._count_step, self._count_batch, max_steps)

        def count_and_pass_on(step: Step) -> None:
            self._count_step(step)
            on_step(step)

        return run_stepwise(self._machine, count_and_pass_on, max_steps)

    def before_tile_read(self, address: int, length: int, offset: int) -> None:
        _ = self._machine.observer.step  # If compiled code has left this read to Python, it now leaves the whole step.
        self._tile_bytes += length

    def facts(self) -> dict[str, object]:
        lines = [line._asdict() | costs.facts() for line, costs in sorted(self.lines.items())]
        return self.costs.facts() | ({"lines": lines} if lines else {})

    def _costs_at(self, pc: int | None) -> list[Costs]:
        """Those of the whole run, and of the kernel's line if there is one."""
        line = self._line_at(pc) if self._line_at and pc is not None else None
        return [self.costs, self.lines[line]] if line else [self.costs]

    def _count_step(self, step: Step) -> None:
        with self._machine.streams.visiting(step.pe):
            block = self._machine.state.pe.block
            # A BSTART that only commits a branch to elsewhere starts nothing.
            starts_block = block.open and block.start == step.pc and not step.fault
        stored = sum(access.size for access in step.accesses if access.is_store)
        for costs in self._costs_at(step.pc):
            costs.add_instructions(1, starts_block, sum(access.size for access in step.accesses) - stored, stored)

        # A tile operation belongs to the line of its header, and not to that of the instruction that runs it.
        if step.operation and (step.tiles or step.stores or not step.fault):
            loaded = self._tile_bytes + sum(lane.size for lane in step.lanes if lane.expected is not None)
            for costs in self._costs_at(self._last_pcs.get(step.pe)):
                costs.add_operation(step.operation, loaded, sum(len(span.data) for span in step.stores))
        self._last_pcs[step.pe], self._tile_bytes = step.pc, 0

        if self._stack:
            self._stack.follow(step)
        if self._stored and step.stores:
            self._stored.follow(step)

    def _count_batch(self, recorder: "Recorder", max_steps: int) -> "Batch":
        batch = recorder.write_costs(max_steps, shows_tile_stores=bool(self._stored))
        self._tile_bytes += recorder.tile_bytes_read if batch.unusual else 0
        if batch.steps:
            steps = recorder.costs(batch)
            self._count_instructions(steps)
            for pe in range(self._machine.pes):
                self._count_operations(pe, steps[steps["pe"] == pe] if self._machine.pes > 1 else steps, recorder)
            if self._stack:
                for write in steps[steps["writes_sp"] != 0][["pe", "sp", "reads_sp"]].tolist():
                    self._stack.note_write(*write)
        return batch

    def _count_instructions(self, steps: "NDArray[Any]") -> None:
        import numpy as np

        if not self._line_at:
            self.costs.add_instructions(len(steps), *(int(steps[name].sum()) for name in _OF_INSTRUCTION))
            return
        pcs, places, counts = np.unique(steps["pc"], return_inverse=True, return_counts=True)
        sums = (np.bincount(places, steps[name]).astype(int).tolist() for name in _OF_INSTRUCTION)
        for pc, *amounts in zip(pcs.tolist(), counts.tolist(), *sums, strict=True):
            for costs in self._costs_at(pc):
                costs.add_instructions(*amounts)

    def _count_operations(self, pe: int, steps: "NDArray[Any]", recorder: "Recorder") -> None:
        """`steps` are those of one PE."""
        (places,), pcs = steps["operation"].nonzero(), steps["pc"]
        operations = steps[places][["operation", "operation_loaded", "operation_stored"]].tolist()
        for at, (number, loaded, stored) in zip(places.tolist(), operations, strict=True):
            for costs in self._costs_at(int(pcs[at - 1]) if at else self._last_pcs.get(pe)):
                costs.add_operation(recorder.operation_name(number), loaded, stored)
        if len(steps):
            self._last_pcs[pe] = int(pcs[-1])
