"""Makes a machine repeat the run that it took in the check of an RTL trace, without reading the trace again.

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

_TAKE_INTERRUPT = "TakeInterrupt"
_ASL_EDITS = ("Adopt", "RaiseInterrupt", _TAKE_INTERRUPT, "NoticeAgentWrite")  # how their names start
_MEMORY_EDITS = ("store", "write")


class Edit(NamedTuple):
    name: str  # of a function of the ASL or a method of the memory
    arguments: tuple[Any, ...]
    pe: int


class Recording:
    """What a check did to its machine. The key of each table is the number of instructions that had run."""

    def __init__(self) -> None:
        self.order = bytearray()  # with four streams, the PE of each instruction
        self.edits: dict[int, list[Edit]] = defaultdict(list)
        self.answers: dict[int, dict[tuple[str, int], Any]] = defaultdict(dict)  # by the question and its subject


def recorded_check(machine: Machine, trace: StrPath, **options: Any) -> tuple[Report, Recording]:
    """Checks a trace as `check_trace` does, and records the run. The machine is of no further use afterwards."""
    checker, recording = Checker(machine, name_of(trace), **options), Recording()
    recorder = machine.observer.environment = _CheckRecorder(machine, recording)
    find = machine.state.function
    vars(machine.state)["function"] = lambda name: (
        recorder.recording_calls(name, find(name)) if name.startswith(_ASL_EDITS) else find(name)
    )
    vars(machine.memory).update(
        {name: recorder.recording_calls(name, getattr(machine.memory, name)) for name in _MEMORY_EDITS}
    )
    if machine.pes > 1:
        machine.specialise, step = "never", machine.step  # Compiled code would not tell which PE took each step.

        def noted_step(pe: int | None = None) -> Step | None:
            if record := step(pe):
                recording.order.append(record.pe)
            return record

        vars(machine)["step"] = noted_step
    return checker.check_file(trace), recording


class _CheckRecorder(Environment):
    """Passes the questions of a machine on to the check, and records each answer that is not the usual one."""

    def __init__(self, machine: Machine, recording: Recording) -> None:
        self._machine, self._recording, self._check = machine, recording, machine.observer.environment
        self._is_in_step = False

    def recording_calls(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def noted(*arguments: Any) -> Any:
            result = function(*arguments)
            # An edit that is made during an instruction is replayed just before that instruction.
            edit = Edit(name, arguments, self._machine.focus)
            self._recording.edits[self._machine.steps - self._is_in_step].append(edit)
            return result

        return noted

    def _ask(self, question: str, subject: int, usual: Any, *arguments: Any) -> Any:
        self._is_in_step = True
        try:
            answer = getattr(self._check, question)(*arguments)
        finally:
            self._is_in_step = False
        if answer != usual:
            self._recording.answers[self._machine.steps][question, subject] = answer
        return answer

    def timer(self, value: int) -> int:
        return int(self._ask("timer", 0, value, value))

    def deadline(self, deadline: int, has_passed: bool, timer: int, others: int) -> bool:
        return bool(self._ask("deadline", 0, has_passed, deadline, has_passed, timer, others))

    def load(self, address: int, size: int, value: int) -> int:
        return int(self._ask("load", address, value, address, size, value))

    def before_tile_read(self, address: int, length: int, offset: int) -> None:
        self._ask("before_tile_read", address, None, address, length, offset)

    def swap_order(self, swaps: Sequence[Lane]) -> Sequence[int]:
        return list(self._ask("swap_order", 0, list(range(len(swaps))), swaps))


class Replay(Environment):
    """Runs a machine by a recording. `step` and `run` are as the machine's, but `run` may stop early."""

    def __init__(self, machine: Machine, recording: Recording) -> None:
        self._machine, self._recording = machine, recording
        self._events = sorted({*recording.edits, *recording.answers})
        self._answers: dict[tuple[str, int], Any] = {}
        machine.observer.environment = self
        self._edit()

    def interrupts_at(self, step: int) -> dict[int, int]:
        """The numbers of the interrupts that were taken once so many instructions had run, by PE."""
        edits = self._recording.edits.get(step, ())
        return {edit.pe: edit.arguments[0] for edit in edits if edit.name == _TAKE_INTERRUPT}

    def is_agent_write(self, step: int) -> bool:
        return any(edit.name == "NoticeAgentWrite" for edit in self._recording.edits.get(step, ()))

    def pe_at(self, step: int) -> int | None:
        """With four streams, the PE that ran the instruction after this step."""
        return self._recording.order[step] if step < len(self._recording.order) else None

    def step(self) -> Step | None:
        machine = self._machine
        self._answers = self._recording.answers.get(machine.steps + 1, {})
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
        for name, arguments, pe in self._recording.edits.get(machine.steps, ()):
            with machine.streams.visiting(pe):
                (getattr(machine.memory, name) if name in _MEMORY_EDITS else machine.state.function(name))(*arguments)

    def timer(self, value: int) -> int:
        return int(self._answers.get(("timer", 0), value))

    def deadline(self, deadline: int, has_passed: bool, timer: int, others: int) -> bool:
        return bool(self._answers.get(("deadline", 0), has_passed))

    def load(self, address: int, size: int, value: int) -> int:
        return int(self._answers.get(("load", address), value))

    def swap_order(self, swaps: Sequence[Lane]) -> Sequence[int]:
        return list(self._answers.get(("swap_order", 0), range(len(swaps))))
