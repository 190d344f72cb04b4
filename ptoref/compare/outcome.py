"""What one run of a build left behind."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ptoref.compare.meter import Meter
from ptoref.compare.stack import Stack
from ptoref.compare.stored import StoredTiles
from ptoref.machine.machine import Machine
from ptoref.machine.memory import PAGE_SIZE
from ptoref.machine.records import RunResult


class Outcome:
    """It notes the memory as it is at the start, so it must be made before the machine runs. `run` runs the machine."""

    def __init__(self, name: str, machine: Machine) -> None:
        self.name = name
        self.machine = machine
        self.result = RunResult("limit", 0)
        self._at_start = dict(machine.memory.pages())
        self._stack = Stack(machine)
        self.stored = StoredTiles()
        self.meter = Meter(machine, self._stack, self.stored)

    def run(self, max_steps: int | None = None) -> RunResult:
        self.result = self.meter.run(max_steps)
        return self.result

    @property
    def ending(self) -> str:
        if self.result.fault:
            return f"{self.result.fault.name} fault"
        if self.result.reason == "exit":
            return f"exited with status {self.result.exit_status}"
        return {"end": "ended", "deadlock": "deadlocked"}.get(self.result.reason, "reached the step limit")

    @cached_property
    def stacks(self) -> list[range]:
        return self._stack.spans()

    @cached_property
    def objects(self) -> dict[str, range]:
        """The named data of an ELF file. A symbol without a size reaches to the next one."""
        image, found = self.machine.image, {}
        assert image
        for segment in image.segments:
            starts = sorted(address for address in image.labels if segment.address <= address < segment.end)
            for start, end in zip(starts, [*starts[1:], segment.end], strict=False):
                if not any(code.address <= start < code.end for code in image.code):
                    names = image.labels[start]
                    sized = {name: size for name in names if (size := image.symbol_sizes.get(name))}
                    for name, size in (sized or dict.fromkeys(names, end - start)).items():
                        found[name] = range(start, min(start + size, segment.end))
        return found

    def changes(self) -> Iterator[tuple[int, NDArray[np.bool_]]]:
        """For each page that the run changed, its address and a mask of the changed bytes. The stack does not count."""
        for address, page in self.machine.memory.pages():
            before = self._at_start.get(address, bytes(PAGE_SIZE))
            if page != before:
                changed = np.frombuffer(page, np.uint8) != np.frombuffer(before, np.uint8)
                for span in self.stacks:
                    changed[within_page(span, address)] = False
                yield address, changed


def within_page(span: range, page: int) -> slice:
    return slice(*(min(max(address - page, 0), PAGE_SIZE) for address in (span.start, span.stop)))
