"""Makes a machine go the way that it went beside an RTL trace, without the trace.

A check follows the RTL's interrupts, timer, devices, races and approximate results. All that it does to its machine is
recorded, step by step, and done again each time that the debugger's machine passes that step.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ptoref.files import StrPath
from ptoref.machine.environment import Environment
from ptoref.machine.machine import Machine
from ptoref.machine.records import Lane, RunResult, Step
from ptoref.trace.checker import Checker
from ptoref.trace.readers.lines import name_of
from ptoref.trace.report import Report

_ENTRY = "TakeInterrupt"
_ASL_EDITS = ("Adopt", "RaiseInterrupt", _ENTRY, "NoticeAgentWrite")  # how their names start
_MEMORY_EDITS = ("store", "write")


class Edit(NamedTuple):
    name: str  # of a function of the ASL or a method of the memory
    arguments: tuple[Any, ...]
    pe: int


class Script:
    """The tables go by how many instructions have run."""

    def __init__(self) -> None:
        self.order = bytearray()  # with four streams, the PE of each instruction
        self.edits: dict[int, list[Edit]] = defaultdict(list)
        self.answers: dict[int, dict[tuple[str, int], Any]] = defaultdict(dict)  # by the question and its subject


def recorded_check(machine: Machine, trace: StrPath, **options: Any) -> tuple[Report, Script]:
    """As `check_trace`. The machine is of no further use."""
    checker, script = Checker(machine, name_of(trace), **options), Script()
    witness = machine.observer.environment = _Witness(machine, script)
    find = machine.state.function
    vars(machine.state)["function"] = lambda name: (
        witness.noting(name, find(name)) if name.startswith(_ASL_EDITS) else find(name)
    )
    vars(machine.memory).update({name: witness.noting(name, getattr(machine.memory, name)) for name in _MEMORY_EDITS})
    if machine.pes > 1:
        step = machine.step

        def noted_step(pe: int | None = None) -> Step | None:
            if record := step(pe):
                script.order.append(record.pe)
            return record

        vars(machine)["step"] = noted_step
    return checker.check_file(trace), script


class _Witness(Environment):
    """Stands between a machine and the check that answers it."""

    def __init__(self, machine: Machine, script: Script) -> None:
        self._machine, self._script, self._check = machine, script, machine.observer.environment
        self._is_in_step = False

    def noting(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def noted(*arguments: Any) -> Any:
            result = function(*arguments)
            # An edit for the instruction that is running can as well come before it.
            edit = Edit(name, arguments, self._machine.focus)
            self._script.edits[self._machine.steps - self._is_in_step].append(edit)
            return result

        return noted

    def _ask(self, question: str, subject: int, usual: Any, *arguments: Any) -> Any:
        self._is_in_step = True
        try:
            answer = getattr(self._check, question)(*arguments)
        finally:
            self._is_in_step = False
        if answer != usual:
            self._script.answers[self._machine.steps][question, subject] = answer
        return answer

    def timer(self, value: int) -> int:
        return int(self._ask("timer", 0, value, value))

    def deadline(self, deadline: int, has_passed: bool) -> bool:
        return bool(self._ask("deadline", 0, has_passed, deadline, has_passed))

    def load(self, address: int, size: int, value: int) -> int:
        return int(self._ask("load", address, value, address, size, value))

    def before_tile_read(self, address: int, length: int, offset: int) -> None:
        self._ask("before_tile_read", address, None, address, length, offset)

    def swap_order(self, swaps: Sequence[Lane]) -> Sequence[int]:
        return list(self._ask("swap_order", 0, list(range(len(swaps))), swaps))


class Replay(Environment):
    """Runs a machine by a script. `step` and `run` are as the machine's, but `run` may stop early."""

    def __init__(self, machine: Machine, script: Script) -> None:
        self._machine, self._script = machine, script
        self._events = sorted({*script.edits, *script.answers})
        self._answers: dict[tuple[str, int], Any] = {}
        machine.observer.environment = self
        self._edit()

    def interrupt_at(self, step: int) -> int | None:
        """The number of the one that was taken once so many instructions had run."""
        return next((edit.arguments[0] for edit in self._script.edits.get(step, ()) if edit.name == _ENTRY), None)

    def is_agent_write(self, step: int) -> bool:
        return any(edit.name == "NoticeAgentWrite" for edit in self._script.edits.get(step, ()))

    def pe_at(self, step: int) -> int | None:
        """Of four, the one that ran next."""
        return self._script.order[step] if step < len(self._script.order) else None

    def step(self) -> Step | None:
        machine = self._machine
        self._answers = self._script.answers.get(machine.steps + 1, {})
        machine.state.core.sampling = bool(self._answers)
        try:
            record = machine.step(self.pe_at(machine.steps))
        finally:
            self._answers, machine.state.core.sampling = {}, False
        if record:
            self._edit()
        return record

    def run(self, steps: int) -> RunResult:
        machine = self._machine
        at = bisect_right(self._events, machine.steps)
        quiet = self._events[at] - 1 - machine.steps if at < len(self._events) else steps
        if quiet and self.pe_at(machine.steps) is None:
            return machine.run(min(quiet, steps))
        record = self.step()
        fault = record.fault if record and record.fault and not machine.is_handled(record.fault) else None
        return machine.result(record is not None, fault)

    def _edit(self) -> None:
        machine = self._machine
        for name, arguments, pe in self._script.edits.get(machine.steps, ()):
            with machine.streams.visiting(pe):
                (getattr(machine.memory, name) if name in _MEMORY_EDITS else machine.state.function(name))(*arguments)

    def timer(self, value: int) -> int:
        return int(self._answers.get(("timer", 0), value))

    def deadline(self, deadline: int, has_passed: bool) -> bool:
        return bool(self._answers.get(("deadline", 0), has_passed))

    def load(self, address: int, size: int, value: int) -> int:
        return int(self._answers.get(("load", address), value))

    def swap_order(self, swaps: Sequence[Lane]) -> Sequence[int]:
        return list(self._answers.get(("swap_order", 0), range(len(swaps))))
