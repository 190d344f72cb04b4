"""Decides which commits of a run belong to which step of the reference."""

import sys
from typing import Any, NoReturn

from ptoref.errors import InputError, NotModelledError
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.machine.roles import Role, role_of
from ptoref.trace.commit import AgentWrite, Commit
from ptoref.trace.comparison.adoption import adopt
from ptoref.trace.comparison.instruction import Instruction
from ptoref.trace.comparison.late import LateResults, OwedBlock
from ptoref.trace.comparison.reference import Reference
from ptoref.trace.report import Difference, Differs, Report, counted
from ptoref.trace.report.listing import listed

_MOST_OMITTED = 4  # block markers in a row; a loop of nothing else must not keep the reference running


class Comparison(Reference):
    """Takes commits in order. The rules are the options of Reference."""

    def __init__(self, machine: Machine, name: str, **rules: Any) -> None:
        super().__init__(machine, name, **rules)
        self.is_between_instructions = True
        self._open: Instruction | None = None  # one that may have another row
        self._held_header: Commit | None = None  # the first row of a header that comes twice, until the second
        self.repeated = 0  # the latest step whose header came twice without a next pc
        self.has_lengths: bool | None = None
        self._has_differed: Instruction | None = None  # the latest instruction after whose difference the check went on
        self.late = LateResults(self)

    @property
    def done(self) -> bool:
        """Whether the program has ended, so that any further instruction is one too many."""
        has_ended = self._fatal is not None or self.machine.finished
        return has_ended and not self._held_header and not (self._open and self._open.is_cut_short)

    @property
    def can_be_left(self) -> bool:
        """Whether a record that plainly matches the next step needs nothing but to be counted."""
        return self.is_between_instructions and not (self._fatal or self._choices.is_open or self.machine.finished)

    def take(self, commit: Commit, step: Step | None = None) -> None:
        """Compares the next commit. `step` is its instruction, if that has run already."""
        self.records += 1
        try:
            if (commit.pe or self.machine.pes > 1) and commit.pe != self.machine.focus:
                self._turn_to(commit)
            self._close_unless_at(commit.pc)
            if header := self._held_header:
                self._held_header = None
                self._compare(header, self.advance(lambda: commit))
            if (commit.interrupt or commit.raised) and not step:
                self.follow_interrupts(commit)
            is_new = not (header or step or self._open)
            if is_new and self._is_repeat(commit):
                return
            if is_new and self._is_first_row_of_header(commit):
                self._held_header, self.is_between_instructions = commit, False
                return
            self._compare(commit, step)
        except Differs as differs:
            self.differ(differs)

    def take_agent_write(self, write: AgentWrite) -> None:
        try:
            self._choices.follow_agent(write)
        except InputError as error:
            raise InputError(f"{self.name}:{write.line}: {error}") from None

    def awaits_tile(self, commit: Commit) -> bool:
        """Whether this commit must wait for a late tile. If that tile has already come, the commit is given it."""
        if commit.block_tag is None or commit.tiles or commit.trap or self.tally.waivers.covering(("tiles",)):
            return False
        operation = self.machine.pe((commit.pe or 0) % self.machine.pes).pending_operation
        if not operation or not (self._choices.depends_on_tile(operation) or self._bounds.covers(operation)):
            return False
        commit.late_tile = self.late.first_tile(commit.block_tag)
        return commit.late_tile is None

    def finish(self, window_end: str | None = None) -> Report:
        """The commits have ended. They must reach the end of the program, unless the user gave `window_end`."""
        try:
            if header := self._held_header:
                self._held_header = None
                self._compare(header, None)
            if self._open and self._open.is_cut_short:
                self.fail("short", "the trace ends inside an instruction", self.difference())
            self._close()
        except Differs as differs:
            self.differ(differs)
        if not self.records:
            self.fail("empty", "the trace has no commit records")
        if not window_end:
            for pe in range(self.machine.pes):
                self.machine.focus = pe
                self._require_end()
                self._note_ignored_interrupts()
        self.late.finish()
        if failure := self.bad_ending():
            verdict, cause = failure
            self.fail(verdict, f"the trace matches, but {cause}", self.difference())
        self.require_no_gap()
        matched = counted(self.steps - self.unchecked_steps, "instruction")
        if self.tally.differences:
            self.fail("mismatch", f"the program {window_end or self.ending}")
        return self._report("match", f"all {matched} match; the program {window_end or self.ending}")

    def follow_interrupts(self, commit: Commit) -> None:
        """Follows the interrupts that came just before this commit. Raises Differs if one is not legal."""
        self._close()
        self.line = commit.line
        if not self.done:
            self._choices.follow_interrupts(commit)

    def _turn_to(self, commit: Commit) -> None:
        """Puts the commit's PE in focus. The open instruction ends, because its rows must stand together."""
        machine, where = self.machine, f"{self.name}:{commit.line}: pe is"
        if machine.pes == 1:
            raise NotModelledError(f"{where} {commit.pe}, but there is one stream of instructions; say --pes 4")
        if commit.pe is None or commit.pe >= machine.pes:
            raise InputError(f"{where} {'missing' if commit.pe is None else commit.pe}; it must be 0 to 3")
        if header := self._held_header:
            self._held_header = None
            self._compare(header, None)
        self._close()
        machine.focus = commit.pe

    def _is_first_row_of_header(self, commit: Commit) -> bool:
        """A header that commits a tile block may come twice. Only its second row shows the RTL's choices."""
        machine = self.machine
        is_in_place = commit.pc == commit.next_pc == machine.pc
        return is_in_place and not commit.has_effect and not self._fatal and machine.pending_operation is not None

    def _is_repeat(self, commit: Commit) -> bool:
        """Without next pcs, only the second row shows that a header comes twice."""
        has_next_pcs = commit.next_pc is not None or ("next_pc",) not in self.tally.unshown
        if has_next_pcs or commit.has_effect or not self._recent or self.repeated == self.steps:
            return False
        latest = self._recent[-1]
        if (
            (commit.pe or 0, commit.pc) != (latest.pe, latest.pc)
            or commit.pc == latest.next_pc
            or role_of(latest) is not Role.HEADER
        ):
            return False
        self.repeated = self.steps
        return commit.insn in (None, latest.word) and commit.flags in (None, latest.flags)

    def _compare(self, commit: Commit, step: Step | None) -> None:
        self._close_unless_at(commit.pc)
        self.line = commit.line
        self._open = self._open or self._instruction_for(commit, step)
        if self.has_lengths is None:
            self.has_lengths = commit.length is not None
        if self._bounds.largest_errors:
            self._bounds.follow_tile(self._open.step, commit)
        instruction = self._open
        goes_on = commit.next_pc == commit.pc != instruction.step.next_pc
        try:
            if instruction is not self._has_differed:
                goes_on = instruction.take(commit)
                if self.has_lengths != (commit.length is not None) and not instruction.step.fault:
                    raise Differs("len", "on every record or on none", "on some")
        except Differs as differs:
            self.differ_or_go_on(differs)
            self._has_differed = instruction
        if instruction is self._has_differed:
            self._adopt(instruction, commit, goes_on)
        self.is_between_instructions = False
        if not goes_on:
            self._close()

    def _adopt(self, instruction: Instruction, commit: Commit, goes_on: bool) -> None:
        adopt(self.machine, instruction.step, commit, is_last_row=not goes_on)
        self.flags_by_pe[instruction.step.pe] = self.machine.flags

    def _instruction_for(self, commit: Commit, step: Step | None) -> Instruction:
        """Runs the instruction of this commit, and first any block markers before it that have no row."""
        may_omit = self.tally.waivers.covering(("markers",))
        for omitted in range(_MOST_OMITTED + 1):
            ran, step = step or self.advance(lambda: commit) or self._stop_early(commit), None
            if self._bounds.largest_errors:
                self._bounds.follow_write(ran, commit)
            instruction = self._instruction(ran)
            is_next = commit.pc == ran.next_pc and not self.machine.finished
            is_same_word = commit.insn is not None and commit.insn % (1 << 8 * len(ran.bytes)) == ran.word
            is_of_later = commit.pc != ran.pc and (is_next or (may_omit and not is_same_word))
            if not (is_of_later and instruction.is_bare_marker and omitted < _MOST_OMITTED):
                break
            self._open = instruction
            self._close()
        return instruction

    def _instruction(self, step: Step) -> Instruction:
        return Instruction(step, self.flags_before, self.late.flags[step.pe], self.machine, self._choices, self.tally)

    def _close_unless_at(self, pc: int) -> None:
        if self._open and self._open.step.pc != pc:
            self._close()

    def _close(self) -> None:
        if instruction := self._open:
            self._open = None
            try:
                if instruction is not self._has_differed:
                    instruction.finish()
            except Differs as differs:
                self.differ_or_go_on(differs)
                self._adopt(instruction, instruction.last, goes_on=False)
            self.note_gap()
            if instruction.block_tag is not None:
                self.late.expect(OwedBlock(instruction, self.moment(), self.tally))
        self.is_between_instructions = True

    def _require_end(self) -> None:
        matched = counted(self.steps, "instruction")
        may_omit = self.tally.waivers.covering(("markers",))
        for _ in range(_MOST_OMITTED + 1):
            if self.done or self.machine.pe(self.machine.focus).finished:
                return
            self._most_steps = sys.maxsize
            step = self.advance(lambda: None)
            if not step:
                self.fail("short", f"the trace ends after {matched}, but {self._hold_up()}")
            if not (may_omit and (instruction := self._instruction(step)).is_bare_marker):
                break
            self._open = instruction
            self._close()
        difference = self.difference()
        self.steps -= 1
        self.fail("short", f"the trace ends after {matched}, but {self._stream} goes on", difference)

    def _note_ignored_interrupts(self) -> None:
        """The ISA does not bound how long a core may wait before it takes an interrupt, so this is no failure."""
        on_pe = f" on PE {self.machine.focus}" if self.machine.pes > 1 else ""
        for number in self._choices.ignored_interrupts():
            note = f"interrupt {number} is pending and enabled{on_pe} at the end, but the RTL never took it"
            if note not in self.notes:
                self.notes.append(note)

    @property
    def _stream(self) -> str:
        return f"PE {self.machine.focus}" if self.machine.pes > 1 else "the program"

    def _hold_up(self) -> str:
        """Why the PE in focus takes no step."""
        return f"{self._stream} {self.machine.pe(self.machine.focus).waits_for or 'has finished'}"

    def _stop_early(self, commit: Commit) -> NoReturn:
        if not self.done and self.steps_left <= 0:
            self.give_up()
        if not self.done:
            raise Differs(
                "pe", "another", self.machine.focus, f"the trace commits {commit.pc:#x}, but {self._hold_up()}"
            )
        detail = f"the trace goes on at {self.machine.place(commit.pc)}"
        if self._fatal:
            detail += "; --take-traps runs a fault's handler"
        first = self.steps - len(self._recent) + 1
        before = [listed(step, n, self.machine) for n, step in enumerate(self._recent, first)]
        difference = Difference(commit.line, detail=detail, before=before)
        steps = counted(self.steps, "instruction")
        self.fail("long", f"the trace runs past the end: after {steps} the program {self.ending}", difference)
