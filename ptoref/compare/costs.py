"""What a run costs, and tables of that."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ptoref.image.kernel_info import SourceLine


@dataclass
class Costs:
    instructions: int = 0
    blocks: int = 0
    tile_blocks: int = 0
    bytes_loaded: int = 0
    bytes_stored: int = 0
    operations: Counter[str] = field(default_factory=Counter)

    def add_instructions(self, count: int, blocks: int, loaded: int, stored: int) -> None:
        self.instructions += count
        self.blocks += blocks
        self.bytes_loaded += loaded
        self.bytes_stored += stored

    def add_operation(self, name: str, loaded: int, stored: int) -> None:
        self.tile_blocks += 1
        self.operations[name] += 1
        self.add_instructions(0, 0, loaded, stored)

    def facts(self) -> dict[str, object]:
        return vars(self) | {"operations": dict(sorted(self.operations.items()))}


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
