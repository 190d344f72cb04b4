"""Line and branch coverage of asl/: python -m tools.coverage [--missing] [PYTEST ARGUMENT...]

It runs the tests in this process, on ASL that has been instrumented to set a mark for each statement and branch that
runs. A branch that exists in only one profile counts as covered if that profile takes it.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import pytest

from ptoref import paths
from ptoref.asl import Instance, Program, Source, cache
from ptoref.asl.runtime.support import buffer
from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.types import Array, Bits
from ptoref.asl.source import locate
from ptoref.asl.translator import Translator
from ptoref.machine.runner import Runner

TESTS = ["conformance", "machine", "scalar", "tile", "trace", "numeric/test_vectors.py", "numeric/test_quantizers.py"]
LEAST_LINES = 0.95
# Tests with these words in their names need machine code, the cache, or ASL without the marks.
_LEFT_OUT = ("numba", "twin", "compiled", "machine_code", "tiers", "backends", "cache", "another_process")
_MARKS = "CoverageMarks"
_MAX_MARKS = 1 << 16


class Point(NamedTuple):
    """A statement or a branch of the ASL, which has one mark."""

    file: Path
    line: int
    column: int
    arm: int | None  # which arm of the `if` or `case` at this place; None for the statement itself


class Coverage:
    def __init__(self) -> None:
        self.points: dict[Point, int] = {}
        self.marks = buffer("B", _MAX_MARKS)

    def instrument(self, module: ir.Module, sources: Sequence[Source]) -> ir.Module:
        """Adds a global array of marks to the module, and a statement that sets one at each point in asl/."""
        type_ = Array(_MAX_MARKS, Bits(8))
        zeros = ir.Fill(type_, 0, fold.const(_MAX_MARKS, 0), fold.const(0, 0, Bits(8)))
        marks = ir.Global(_MARKS, type_, 0, mutable=True, initial=zeros)

        def mark(pos: int, arm: int | None) -> list[ir.Stmt]:
            place = locate(sources, pos)
            if not Path(place.file).is_relative_to(paths.ASL):
                return []
            point = Point(Path(place.file).relative_to(paths.DATA), place.line, place.column, arm)
            number = fold.const(self.points.setdefault(point, len(self.points)), pos)
            return [ir.Assign(pos, fold.index(fold.read(marks, pos), number, pos), fold.const(1, pos, Bits(8)))]

        def visit(body: list[ir.Stmt]) -> None:
            marked: list[ir.Stmt] = []
            for stmt in body:
                for arm, block in enumerate(ir.blocks(stmt)):
                    if not _only_fails(block):
                        visit(block)
                        block[:0] = mark(stmt.pos, arm) if isinstance(stmt, ir.If) else []
                marked += [stmt] if isinstance(stmt, ir.Pragma) else [*mark(stmt.pos, None), stmt]
            body[:] = marked

        for function in module.functions:
            if not function.hosted:
                visit(function.body)
        module.globals.insert(0, marks)
        return module

    def attach(self, instance: Instance) -> Instance:
        """Points an instance at the one shared array of marks, keeping the marks that its initialisers have set."""
        own = int.from_bytes(instance.namespace[_MARKS][: len(self.points)], "little")
        seen = own | int.from_bytes(self.marks[: len(self.points)], "little")
        self.marks[: len(self.points)] = seen.to_bytes(len(self.points), "little")
        instance.namespace[_MARKS] = self.marks
        return instance

    def report(self, show_missing: bool) -> float:
        """Prints the figures, and gives the share of lines that ran."""
        lines: defaultdict[tuple[Path, int], bool] = defaultdict(bool)
        arms = [self.marks[number] for point, number in self.points.items() if point.arm is not None]
        for point, number in self.points.items():
            if point.arm is None:
                lines[point.file, point.line] |= bool(self.marks[number])
        for (file, line), ran in sorted(lines.items()) if show_missing else ():
            if not ran:
                print(f"{file}:{line}: {(paths.DATA / file).read_text().splitlines()[line - 1].strip()}")
        for what, hits in (("lines", list(lines.values())), ("branches", arms)):
            print(f"{what}: {sum(hits)} of {len(hits)}, {sum(hits) / len(hits):.1%}")
        return sum(lines.values()) / len(lines)


def _only_fails(block: Sequence[ir.Stmt]) -> bool:
    """Whether this is the failing arm of an `assert` or of a complete `case`. No test is expected to reach that."""
    return len(block) == 1 and isinstance(block[0], ir.Evaluate) and isinstance(block[0].value, ir.Fail)


def main(arguments: list[str]) -> int:
    coverage, check, instantiate = Coverage(), Translator.check, Program.instantiate

    def checked(translator: Translator, sources: Sequence[Source]) -> ir.Module:
        return coverage.instrument(check(translator, sources), sources)

    def instantiated(program: Program, hosts: Any = None, backend: str = "", **options: Any) -> Instance:
        """Only the Python backend sets the marks."""
        return coverage.attach(instantiate(program, hosts or {}, "python", **options))

    chosen = [argument for argument in arguments if argument != "--missing"]
    everything = [*(f"tests/{name}" for name in TESTS), "-k", f"not ({' or '.join(_LEFT_OUT)})"]
    with (
        patch.object(Translator, "check", checked),
        patch.object(Program, "instantiate", instantiated),
        patch.object(Runner, "compiled", return_value=None),
        patch.object(cache, "load", return_value=None),
        patch.object(cache, "store"),
    ):
        status = pytest.main(["-q", *(chosen or everything)])
    lines = coverage.report("--missing" in arguments)
    return int(status or (not chosen and lines < LEAST_LINES))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
