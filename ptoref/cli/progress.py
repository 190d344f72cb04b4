"""Running in slices, so that a long run can show how far it is and where Ctrl-C found it."""

import signal
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext

import click

from ptoref.asl.progress import clock
from ptoref.cli.status import status_line
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult
from ptoref.signals import exit_status, ticking

_LONGEST_SLICE = 1 << 28
_SLICE_SECONDS = 0.1
_QUIET_SECONDS = 1.0


class _Progress:
    """Shows the count of steps on the status line, and hides that line whenever the program prints."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._on_output = machine, machine.on_output
        self._due = time.monotonic() + _QUIET_SECONDS
        if sys.stderr.isatty() and sys.stdout.isatty():
            machine.on_output = self._give_way

    def update(self) -> None:
        if time.monotonic() >= self._due:
            status_line.show(f"{self._machine.steps:,} steps, at {self._machine.pc:#x}")

    def _give_way(self, data: bytes) -> None:
        status_line.hide()
        status_line.is_blocked = not data.endswith(b"\n")
        self._due = time.monotonic() + _QUIET_SECONDS
        self._on_output(data)


def run_with_progress(
    machine: Machine, run: Callable[[int], RunResult], max_steps: int, seconds: float = 0
) -> RunResult:
    """`run(n)` takes the machine at most n steps further. It may pass `max_steps` for `seconds` of CPU time."""
    progress, length, deadline = _Progress(machine), 100, clock() + seconds

    def is_over() -> bool:
        return machine.steps >= max_steps and clock() >= deadline

    # A slice that was sized on quick steps could take hours if the program turns to slow ones.
    def halt_if_over() -> None:
        if is_over():
            machine.halt()

    try:
        with ticking(halt_if_over, seconds) if seconds else nullcontext():
            while True:
                began = time.monotonic()
                result = run(length if seconds else min(length, max_steps - machine.steps))
                if result.reason != "limit" or is_over():
                    return result._replace(steps=machine.steps)
                # A step can take a nanosecond or, with a large tile, a second.
                is_quick = time.monotonic() - began < _SLICE_SECONDS
                length = min(2 * length, _LONGEST_SLICE) if is_quick else max(length // 2, 1)
                progress.update()
    except KeyboardInterrupt:
        status_line.hide()
        click.echo(f"interrupted at {machine.place(machine.pc)} after {machine.steps:,} steps", err=True)
        sys.exit(exit_status(signal.SIGINT))
    finally:
        status_line.hide()
        status_line.is_blocked = False
