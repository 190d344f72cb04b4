"""Running in slices, so that a long run can show how far it is and where Ctrl-C found it."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult

if TYPE_CHECKING:
    from rich.status import Status

_LONGEST_SLICE = 1 << 28
_SLICE_SECONDS = 0.1
_QUIET_SECONDS = 1.0
_INTERRUPTED = 130


class _StatusLine:
    """It is redrawn in place, which would wipe out what the program prints. So it gives way to that."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._status: Status | None = None
        self._due: float | None = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else None
        self._on_output = machine.on_output
        if sys.stderr.isatty() and sys.stdout.isatty():
            machine.on_output = self._give_way

    def update(self) -> None:
        if self._due is None or time.monotonic() < self._due:
            return
        text = f"{self._machine.steps:,} steps, at {self._machine.pc:#x}"
        if self._status is None:
            from rich.console import Console

            self._status = Console(stderr=True, markup=False).status(text)
            self._status.start()
        self._status.update(text)

    def hide(self) -> None:
        if self._status:
            self._status.stop()
            self._status = None

    def _give_way(self, data: bytes) -> None:
        self.hide()
        self._due = time.monotonic() + _QUIET_SECONDS if data.endswith(b"\n") else None
        self._on_output(data)


def run_with_progress(machine: Machine, run: Callable[[int], RunResult], max_steps: int) -> RunResult:
    """`run(n)` takes the machine at most n steps further."""
    status, length = _StatusLine(machine), 100
    try:
        while True:
            began = time.monotonic()
            result = run(min(length, max_steps - machine.steps))
            if result.reason != "limit" or machine.steps >= max_steps:
                return result._replace(steps=machine.steps)
            # A step can take a nanosecond or, with a large tile, a second.
            is_quick = time.monotonic() - began < _SLICE_SECONDS
            length = min(2 * length, _LONGEST_SLICE) if is_quick else max(length // 2, 1)
            status.update()
    except KeyboardInterrupt:
        status.hide()
        click.echo(f"interrupted at {machine.place(machine.pc)} after {machine.steps:,} steps", err=True)
        sys.exit(_INTERRUPTED)
    finally:
        status.hide()
