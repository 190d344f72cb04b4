"""Runs compiled code that writes commit records, or matches them. It is the host's side of effects.asl."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from ptoref.asl import AslException
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.errors import PtorefError
from ptoref.isa import LONGEST
from ptoref.machine.compiled import commits
from ptoref.machine.compiled.driver import CompiledMachine, Task
from ptoref.machine.interrupts import CONTROL_CHANGED
from ptoref.machine.machine import Machine
from ptoref.machine.records import Lane, Span, Step
from ptoref.machine.runner import MUST_WAIT

# As commits.asl lays them out.
_SLOTS, _SLOT_WORDS = commits.SLOTS, commits.SLOT_WORDS
_FIRST_READ, _FIRST_WRITE, _FIRST_ACCESS = (8 + 2 * commits.MOST_LISTED * n for n in range(3))
_WORDS_FOR_SLOTS = commits.BUFFER_WORDS // 3  # The records of as many steps then fit in the buffer.


class _Output(IntEnum):
    """The labels of the ASL's StepOutputKind."""

    RECORD = 0
    SLOT = 1
    COSTS = 2


class Batch(NamedTuple):
    """How far compiled code got in one call."""

    steps: int  # that each have a record
    end: int  # the word of the buffer that follows those records
    unusual: Step | None  # one more step, which it ran and leaves to the caller
    error: PtorefError | None  # what one more step raised; the caller must deal with the records, and then raise it


class Counts(NamedTuple):
    """Of the records that have matched, by the names in `commits.GAPS` and `commits.COUNTERS`."""

    gaps: dict[str, int]
    shown: dict[str, int]


def slot_words(words: Sequence[int], at: int) -> int:
    """The length of the slot that `Recorder.write` has put at this word."""
    reads, writes, accesses = words[at + 4 : at + 7]
    return _FIRST_READ + 2 * (reads + writes) + 4 * accesses


class Recorder:
    """The records lie in `words`. The entries of their tiles and stores lie in `entries`, and the bytes in `data`."""

    def __init__(self, machine: Machine, compiled: CompiledMachine) -> None:
        self._machine, self._compiled, self._driver = machine, compiled, compiled.driver
        self.words: Any = self._driver.commits
        self.entries, self.data = self._driver.commit_entries, self._driver.commit_data
        self._effects, self._counts = self._driver.effects, self._driver.counts
        self._has_operation, self._pe_of_slot = self._driver.has_operation, self._driver.pe_of_slot
        self.matched_flags = self._driver.matched_flags  # for each PE, after the last of its steps that has matched

    @property
    def matched_at(self) -> int:
        """The word at which the record of the last step that matched starts."""
        return self._driver.matched_at

    @property
    def has_repeated(self) -> bool:
        """Whether the last step that matched had a second record."""
        return bool(self._driver.has_repeated)

    @property
    def is_full(self) -> bool:
        """Whether the last `write` stopped for lack of room."""
        return bool(self._driver.commits_are_full)

    @property
    def running_record_at(self) -> int:
        """The word at which the record of the running instruction starts."""
        return self._driver.commit_at

    def use_buffer(self, words: memoryview) -> None:
        """Puts these words in the place of the machine's own buffer of records, which is as long."""
        self.words = self._driver.commits = words

    def record_at(self, at: int) -> dict[str, Any]:
        """The record that starts at this word, as JSON has it. Its data is bytes, and its tiles leave out `pes`."""
        record = commits.record_at(self.words, at)
        for name, keys in commits.BLOCK_LISTS.items():
            first, count = commits.run_of(self.words[at + commits.FIELDS[name]])
            record[name] = [self._entry(first + n * commits.ENTRY_WORDS, keys) for n in range(count)]
        return record

    def write(self, max_steps: int, as_slots: bool = False) -> Batch:
        """Fills the buffers from their start, with each step's record or with the slot of its effects."""
        driver = self._driver
        driver.step_output, driver.commits_are_full = _Output.SLOT if as_slots else _Output.RECORD, False
        driver.commits_end = _WORDS_FOR_SLOTS if as_slots else commits.CAPACITY
        return self._run(Task.WRITE_COMMITS, 0, max_steps)

    def write_costs(self, max_steps: int, shows_tile_stores: bool) -> Batch:
        """Fills the buffer with each step's `commits.COSTS`. With `shows_tile_stores`, it stops at a tile's store."""
        driver = self._driver
        driver.step_output, driver.commits_are_full = _Output.COSTS, False
        driver.commits_end, driver.shows_tile_stores = commits.BUFFER_WORDS, shows_tile_stores
        driver.stack_pointer = self._machine.gpr.number("sp")
        return self._run(Task.WRITE_COMMITS, 0, max_steps)

    def costs(self, batch: Batch) -> Any:
        """What `write_costs` has written, as a NumPy array with a record for each step."""
        import numpy as np

        return np.frombuffer(self.words, [(name, np.uint64) for name in commits.COSTS], batch.steps)

    def operation_name(self, number: int) -> str:
        """Of an operation in the costs."""
        return self._compiled.state.text(self._driver.operations_seen[number - 1])

    @property
    def tile_bytes_read(self) -> int:
        """By the last step, if the machine is sampling."""
        return self._driver.tile_bytes_read

    def match(self, span: range, max_steps: int, allowed_gaps: int, sampled: range) -> tuple[Batch, Counts]:
        """Holds each step against the next record in these words. Loads from `sampled` ask the environment."""
        driver = self._driver
        driver.commits_end, driver.allowed_gaps = span.stop, allowed_gaps
        driver.first_sampled, driver.sampled_bytes = sampled.start, sampled.stop - sampled.start
        self._counts.cast("B")[:] = bytes(self._counts.nbytes)
        batch = self._run(Task.MATCH_COMMITS, span.start, max_steps)
        counts = iter(self._counts)
        return batch, Counts(*({name: next(counts) for name in names} for names in (commits.GAPS, commits.COUNTERS)))

    def recent(self, count: int, batch: Batch) -> list[Step]:
        """The last steps of the latest call that have a record. They have what a report lists, which is no store."""
        last = self._machine.state.pe.cycle - bool(batch.unusual or batch.error)
        cycles = range(last - min(count, batch.steps, _SLOTS - 1) + 1, last + 1)
        self._driver.sources_kept = 0
        return [self._finished_step(cycle % _SLOTS * _SLOT_WORDS) for cycle in cycles]

    @default_float_mode()
    def _run(self, task: Task, start: int, max_steps: int) -> Batch:
        machine, driver = self._machine, self._driver
        before, unusual, error = machine.state.pe.cycle, None, None
        driver.commit_at, driver.unusual, driver.spilt = start, False, False
        with machine.running(is_observed=True), machine.observer.stepping_later(self._spill):
            try:
                self._compiled.run_task(task, before + max_steps)
                if driver.unusual:
                    unusual = self._last_step()
            except AslException as thrown:
                unusual, error = self._after_throw(thrown)
        if unusual:
            unusual.next_pc, unusual.flags = machine.pc, machine.flags
        return Batch(machine.state.pe.cycle - before - bool(unusual or error), driver.commit_at, unusual, error)

    def _after_throw(self, thrown: AslException) -> tuple[Step | None, PtorefError | None]:
        """The step that has thrown, or else the error that it gives."""
        state = self._machine.state
        # Neither is a step: a wait in a function that only Python can run, or the fault of a PE that was only tried.
        if thrown.type_name == MUST_WAIT or state.core.only_arriving:
            state.pe.cycle, state.core.only_arriving = state.pe.cycle - 1, False
            return None, None
        step = self._last_step()
        if thrown.type_name == CONTROL_CHANGED:
            return step, None
        try:
            step.fault = self._machine.take_fault(thrown, step.pc)
        except PtorefError as refusal:
            return None, refusal
        return step, None

    def _last_step(self) -> Step:
        """The one at which compiled code has just stopped, with all its effects."""
        step = self._machine.observer.step
        self._add_block(step, self._driver.effect_slot)
        return step

    def _spill(self) -> Step:
        """The instruction that is running, with its effects so far. Any later ones go straight to the observer."""
        driver = self._driver
        driver.spilt, slot = True, driver.effect_slot
        counts = driver.reads_kept, driver.writes_kept, driver.accesses_kept
        step = self._scalar_step(slot, driver.instruction_address, driver.instruction_word, *counts)
        if self._has_operation[slot // _SLOT_WORDS]:
            step.stores, step.lanes = self._kept_stores(), self._kept_lanes()
        return step

    def _finished_step(self, slot: int) -> Step:
        pc, word, next_pc, flags, *counts = self._effects[slot : slot + 7]
        step = self._scalar_step(slot, pc, word, *counts)
        step.next_pc, step.flags = next_pc, flags
        self._add_block(step, slot)
        return step

    def _scalar_step(self, slot: int, pc: int, word: int, reads: int, writes: int, accesses: int) -> Step:
        """Makes the observer's step, with the register reads, the writes and the accesses that this slot has."""
        isa, observer, effects = self._machine.isa, self._machine.observer, self._effects
        code = word.to_bytes(LONGEST, "little")
        step = observer.step = Step(pc, code[: isa.decode(code).length], isa, [], [], [])
        step.pe = self._pe_of_slot[slot // _SLOT_WORDS]
        for at in range(slot + _FIRST_READ, slot + _FIRST_READ + 2 * reads, 2):
            observer.register_read(*effects[at : at + 2])
        for at in range(slot + _FIRST_WRITE, slot + _FIRST_WRITE + 2 * writes, 2):
            observer.register_write(*effects[at : at + 2])
        for at in range(slot + _FIRST_ACCESS, slot + _FIRST_ACCESS + 4 * accesses, 4):
            is_store, address, size, value = effects[at : at + 4]
            observer.access(address, size, value, bool(is_store))
        return step

    def _add_block(self, step: Step, slot: int) -> None:
        """Gives the observer's step the operation and the tiles that were kept, ahead of any that it has heard of."""
        if self._has_operation[slot // _SLOT_WORDS]:
            later_sources, later_tiles = step.sources, step.tiles
            step.sources = step.tiles = ()
            self._driver.effect_slot = slot
            self._compiled.run_task(Task.REPORT_BLOCK, 0)
            step.sources, step.tiles = [*step.sources, *later_sources], [*step.tiles, *later_tiles]

    def _kept_stores(self) -> list[Span]:
        driver, stores, start = self._driver, [], 0
        words, data = driver.tile_stores, driver.tile_store_data
        for at in range(0, 2 * driver.tile_stores_kept, 2):
            address, length = words[at : at + 2]
            stores.append(Span(address, bytes(data[start : start + length])))
            start += length
        return stores

    def _kept_lanes(self) -> list[Lane]:
        if not self._driver.racing_lanes_kept:  # A target that has no scatter has no array for them either.
            return []
        words, lanes, lane_words = self._driver.racing_lanes, [], commits.RACING_LANE_WORDS
        for at in range(0, lane_words * self._driver.racing_lanes_kept, lane_words):
            number, address, size, value, is_swap, expected = words[at : at + lane_words]
            lanes.append(Lane(number, address, size, value, expected if is_swap else None))
        return lanes

    def _entry(self, at: int, keys: Sequence[str]) -> dict[str, Any]:
        entry: dict[str, Any] = {key: self.entries[at + n] for n, key in enumerate(keys) if key != "pes"}
        start, length = commits.run_of(entry["data"])
        return entry | {"data": bytes(self.data[start : start + length])}
