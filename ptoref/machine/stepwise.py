"""A run that reports every instruction to a function."""

from collections.abc import Callable

from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult, Step


def run_stepwise(machine: Machine, on_step: Callable[[Step], object], max_steps: int | None = None) -> RunResult:
    """Ends as `Machine.run` does, and calls `on_step` with each step."""
    steps = 0
    while (max_steps is None or steps < max_steps) and (step := machine.step()):
        steps += 1
        on_step(step)
        if step.fault and not machine.is_handled(step.fault):
            return machine.result(steps, step.fault)
    return machine.result(steps, None)
