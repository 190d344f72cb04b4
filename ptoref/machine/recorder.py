"""Runs compiled code that writes commit records, or matches them. It is the host's side of commits.asl."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ptoref.asl import AslException
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.isa import LONGEST
from ptoref.machine import commits
from ptoref.machine.compiled import CompiledMachine, Task
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step

# As commits.asl lays them out.
_SLOTS, _SLOT_WORDS = commits.SLOTS, commits.SLOT_WORDS
_FIRST_READ, _FIRST_WRITE, _FIRST_ACCESS = (8 + 2 * commits.MOST_LISTED * n for n in range(3))
_WORDS_FOR_SLOTS = commits.BUFFER_WORDS // 3  # The records of as many steps then fit in the buffer.


class Stretch(NamedTuple):
    """How far compiled code got."""

    steps: int  # that each have a record
    end: int  # the word of the buffer that follows those records
    unusual: Step | None  # one more step, which it ran and leaves to the caller


def slot_words(words: Sequence[int], at: int) -> int:
    """The length of the slot that `Recorder.write` has put at this word."""
    reads, writes, accesses = words[at + 4 : at + 7]
    return _FIRST_READ + 2 * (reads + writes) + 4 * accesses


class Recorder:
    def __init__(self, machine: Machine, compiled: CompiledMachine) -> None:
        self._machine, self._compiled = machine, compiled
        self.words: Any = compiled.array("Commits")
        self._effects, self._counts = compiled.array("Effects"), compiled.array("Counts")

    @property
    def commit_at(self) -> int:
        """The word at which the record of the running instruction starts."""
        return self._compiled["CommitAt"]

    @property
    def has_repeated(self) -> bool:
        """Whether the last step that matched had a second record."""
        return bool(self._compiled["HasRepeated"])

    @property
    def is_full(self) -> bool:
        return self.commit_at + _SLOT_WORDS > commits.CAPACITY

    def write(self, max_steps: int, as_slots: bool = False) -> Stretch:
        """Fills the buffer from its start, with each step's record or with the slot of its effects."""
        self._compiled["WritesSlots"] = as_slots
        self._compiled["CommitsEnd"] = _WORDS_FOR_SLOTS if as_slots else commits.CAPACITY
        return self._run(Task.WRITE_COMMITS, 0, max_steps)

    def match(self, span: range, max_steps: int, allowed_gaps: int, sampled: range) -> tuple[Stretch, dict[str, int]]:
        """Holds each step against the next record in these words. Also gives the counts of those that match."""
        compiled = self._compiled
        compiled["CommitsEnd"], compiled["AllowedGaps"] = span.stop, allowed_gaps
        compiled["FirstSampled"], compiled["SampledBytes"] = sampled.start, sampled.stop - sampled.start
        self._counts.cast("B")[:] = bytes(self._counts.nbytes)
        return self._run(Task.MATCH_COMMITS, span.start, max_steps), dict(
            zip(commits.COUNTED, self._counts, strict=True)
        )

    def recent(self, count: int, stretch: Stretch) -> list[Step]:
        """The last of the steps of the latest stretch that have a record."""
        last = self._machine.state.pe.cycle - bool(stretch.unusual)
        cycles = range(last - min(count, stretch.steps, _SLOTS - 1) + 1, last + 1)
        return [self._finished(cycle % _SLOTS * _SLOT_WORDS) for cycle in cycles]

    @default_float_mode()
    def _run(self, task: Task, start: int, max_steps: int) -> Stretch:
        machine, compiled = self._machine, self._compiled
        before, unusual = machine.state.pe.cycle, None
        compiled["CommitAt"], compiled["Unusual"], compiled["Spilt"] = start, False, False
        with machine.running(is_observed=True), machine.observer.stepping_later(self._spill):
            try:
                compiled.run_task(task, before + max_steps)
                if compiled["Unusual"]:
                    unusual = machine.observer.step
            except AslException as thrown:
                unusual = machine.observer.step
                unusual.fault = machine.take_fault(thrown, unusual.pc)
        if unusual:
            unusual.next_pc, unusual.flags = machine.pc, machine.flags
        return Stretch(machine.state.pe.cycle - before - bool(unusual), self.commit_at, unusual)

    def _spill(self) -> Step:
        """The instruction that is running, with its effects so far. Any later ones go straight to the observer."""
        compiled = self._compiled
        compiled["Spilt"] = True
        counts = (compiled[name] for name in ("ReadsKept", "WritesKept", "AccessesKept"))
        return self._step(compiled["EffectSlot"], compiled["InstructionAddress"], compiled["InstructionWord"], *counts)

    def _finished(self, slot: int) -> Step:
        pc, word, next_pc, flags, *counts = self._effects[slot : slot + 7]
        step = self._step(slot, pc, word, *counts)
        step.next_pc, step.flags = next_pc, flags
        return step

    def _step(self, slot: int, pc: int, word: int, *counts: int) -> Step:
        isa, observer, effects = self._machine.isa, self._machine.observer, self._effects
        code = word.to_bytes(LONGEST, "little")
        step = observer.step = Step(pc, code[: isa.decode(code).length], isa, [], [], [])
        reads, writes, accesses = counts
        for at in range(slot + _FIRST_READ, slot + _FIRST_READ + 2 * reads, 2):
            observer.register_read(*effects[at : at + 2])
        for at in range(slot + _FIRST_WRITE, slot + _FIRST_WRITE + 2 * writes, 2):
            observer.register_write(*effects[at : at + 2])
        for at in range(slot + _FIRST_ACCESS, slot + _FIRST_ACCESS + 4 * accesses, 4):
            is_store, address, size, value = effects[at : at + 4]
            observer.access(address, size, value, bool(is_store))
        return step
