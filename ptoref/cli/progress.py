"""Running in slices, so that a long run can show how far it is and where Ctrl-C found it."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack

import click

from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult

_LONGEST_SLICE = 200_000
_SLICE_SECONDS = 0.1
_QUIET_SECONDS = 1.0
_INTERRUPTED = 130


def run_with_progress(machine: Machine, run: Callable[[int], RunResult], max_steps: int) -> RunResult:
    """`run(n)` takes the machine at most n steps further."""
    began, status, length = time.monotonic(), None, 100
    try:
        with ExitStack() as stack:
            while True:
                resumed = time.monotonic()
                result = run(min(length, max_steps - machine.steps))
                # A step can take a microsecond or, with a large tile, a second.
                is_quick = time.monotonic() - resumed < _SLICE_SECONDS
                length = min(2 * length, _LONGEST_SLICE) if is_quick else max(length // 2, 1)
                if result.reason != "limit" or machine.steps >= max_steps:
                    return result._replace(steps=machine.steps)
                if status is None and sys.stderr.isatty() and time.monotonic() - began > _QUIET_SECONDS:
                    from rich.console import Console

                    status = stack.enter_context(Console(stderr=True, markup=False).status(""))
                if status:
                    status.update(f"{machine.steps:,} steps, at {machine.pc:#x}")
    except KeyboardInterrupt:
        click.echo(f"interrupted at {machine.place(machine.pc)} after {machine.steps:,} steps", err=True)
        sys.exit(_INTERRUPTED)
