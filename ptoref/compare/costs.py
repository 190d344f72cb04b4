"""Counting what a run does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ptoref.image.kernel_info import SourceLine
from ptoref.machine.environment import Environment
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult, Step
from ptoref.machine.stepwise import run_stepwise


@dataclass
class Costs:
    instructions: int = 0
    blocks: int = 0
    tile_blocks: int = 0
    bytes_loaded: int = 0
    bytes_stored: int = 0
    operations: Counter[str] = field(default_factory=Counter)

    def facts(self) -> dict[str, object]:
        return vars(self) | {"operations": dict(sorted(self.operations.items()))}


class Meter(Environment):
    """Runs a machine, and adds up its costs."""

    def __init__(self, machine: Machine) -> None:
        self.costs = Costs()
        self.lines: dict[SourceLine, Costs] = defaultdict(Costs)  # of a kernel that was written in Python
        self._last_lines: dict[int, SourceLine | None] = {}  # that of the last instruction, by PE
        self._machine = machine
        self._tile_bytes = 0  # that the current instruction has set out to read
        machine.observer.environment = self
        machine.state.core.sampling = True  # Only then are the reads of tile operations reported.

    def run(self, max_steps: int | None = None, on_step: Callable[[Step], object] | None = None) -> RunResult:
        def note(step: Step) -> None:
            with self._machine.streams.visiting(step.pe):
                self._count(step)
            if on_step:
                on_step(step)

        return run_stepwise(self._machine, note, max_steps)

    def before_tile_read(self, address: int, length: int, offset: int) -> None:
        self._tile_bytes += length

    def facts(self) -> dict[str, object]:
        lines = [line._asdict() | costs.facts() for line, costs in sorted(self.lines.items())]
        return self.costs.facts() | ({"lines": lines} if lines else {})

    def _count(self, step: Step) -> None:
        # A tile operation belongs to the line of its header, and not to that of the instruction that runs it.
        earlier = self._last_lines.get(step.pe)
        line = self._last_lines[step.pe] = self._machine.source_line(step.pc)
        self._count_instruction(step, self.costs)
        if line:
            self._count_instruction(step, self.lines[line])
        if step.operation and (step.tiles or step.stores or not step.fault):
            self._count_operation(step, step.operation, self.costs)
            if earlier:
                self._count_operation(step, step.operation, self.lines[earlier])
        self._tile_bytes = 0

    def _count_instruction(self, step: Step, costs: Costs) -> None:
        block = self._machine.state.pe.block
        costs.instructions += 1
        # A BSTART that only commits a branch to elsewhere starts nothing.
        costs.blocks += block.open and block.start == step.pc and not step.fault
        for access in step.accesses:
            if access.is_store:
                costs.bytes_stored += access.size
            else:
                costs.bytes_loaded += access.size

    def _count_operation(self, step: Step, operation: str, costs: Costs) -> None:
        costs.tile_blocks += 1
        costs.operations[operation] += 1
        costs.bytes_loaded += self._tile_bytes + sum(lane.size for lane in step.lanes if lane.expected is not None)
        costs.bytes_stored += sum(len(span.data) for span in step.stores)


def line_table(lines: Mapping[SourceLine, Costs]) -> str:
    """Empty unless the program is a kernel."""
    names = ("instructions", "tile_blocks", "bytes_loaded", "bytes_stored")
    rows = [
        [*(f"{vars(costs)[name]:>{len(name)},}" for name in names), str(line)] for line, costs in sorted(lines.items())
    ]
    return "\n".join("  ".join(row) for row in [[name.replace("_", " ") for name in names], *rows]) if rows else ""


def cost_table(columns: Mapping[str, Costs]) -> str:
    """A table of the costs of one run, or of two runs with the change from the first to the second."""
    runs = list(columns.values())
    counts = {
        name.replace("_", " "): [vars(run)[name] for run in runs] for name in vars(runs[0]) if name != "operations"
    }
    for name in sorted({name for run in runs for name in run.operations}):
        counts[name] = [run.operations[name] for run in runs]
    rows = [[name, *(f"{count:,}" for count in each), _change(each)] for name, each in counts.items()]
    if any(columns):
        rows.insert(0, ["", *columns, ""])
    first, *widths = (max(map(len, entries)) for entries in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, entries, widths)]).rstrip() for name, *entries in rows
    )


def _change(counts: list[int]) -> str:
    return f"{counts[-1] / counts[0] - 1:+.1%}" if counts[0] not in (0, counts[-1]) else ""
