"""Running in slices, so that a long run can show how far it is and where Ctrl-C found it."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack

import click

from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult

_SLICE = 20_000
_QUIET_SECONDS = 1.0
_INTERRUPTED = 130


def run_with_progress(machine: Machine, run: Callable[[int], RunResult], max_steps: int) -> RunResult:
    """`run(n)` takes the machine at most n steps further."""
    began, status = time.monotonic(), None
    try:
        with ExitStack() as stack:
            while True:
                result = run(min(_SLICE, max_steps - machine.steps))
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
