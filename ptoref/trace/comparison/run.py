"""Steps the reference beside the commits of a run, and gives the verdict."""

import sys
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NoReturn

from ptoref.errors import InputError
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault, Step
from ptoref.trace.commit import Commit
from ptoref.trace.comparison.choices import Choices
from ptoref.trace.comparison.instruction import Instruction
from ptoref.trace.comparison.tally import Tally
from ptoref.trace.numerics.bounds import Bounds
from ptoref.trace.report import (
    Difference,
    Differs,
    Mismatch,
    Report,
    Verdict,
    counted,
    counts_text,
    difference_at,
    listed,
)
from ptoref.trace.roles import Role, role_of
from ptoref.trace.waivers import Waivers

_RECENT = 7  # instructions in a report, with the one that differs
_MOST_OMITTED = 4  # block markers in a row; a loop of nothing else must not keep the reference running


class Comparison:
    """Takes commits in order. Each method raises Mismatch where the check fails.

    After an effect that is neither shown nor waived it goes on, so that the report can count all that are missing.
    """

    def __init__(
        self,
        machine: Machine,
        name: str,
        *,
        unchecked: str | Iterable[str] = (),
        require: str | Iterable[str] = (),
        expect_fault: str | None = None,
        volatile: Iterable[range] = (),
        max_steps: int | None = None,
    ) -> None:
        self.machine, self._name = machine, name
        self.tally = Tally(Waivers(unchecked, require))
        self._expected_fault = expect_fault and _fault_named(expect_fault, machine)
        self._choices = Choices(machine, volatile)
        self._bounds = Bounds(machine, self._choices.followed)
        self._most_steps = sys.maxsize if max_steps is None else max_steps

        self.records = self.steps = 0
        self.unchecked_steps = 0  # those of them that the user has had run before the check begins
        self.notes: list[str] = []
        self.line: int | None = None  # of the latest commit
        self.flags_before = self._flags = machine.flags  # before and after the latest step
        self.is_between_instructions = True
        self._recent: deque[Step] = deque(maxlen=_RECENT)
        self._fatal: Fault | None = None  # the fault that has ended the run
        self._open: Instruction | None = None  # one that may have another row
        self._echo: Commit | None = None  # the first row of a header that comes twice
        self._repeated = 0  # the latest step whose header came twice without a next pc
        self._first_gap: Difference | None = None
        self._has_lengths: bool | None = None

    @property
    def done(self) -> bool:
        """Whether the program has ended, so that any further instruction is one too many."""
        has_ended = self._fatal is not None or self.machine.finished
        return has_ended and not self._echo and not (self._open and self._open.is_cut_short)

    @property
    def ending(self) -> str:
        """How the program ended."""
        if self._fatal:
            return f"ended in the fault {self._fatal.name}"
        if self.machine.exit_status is not None:
            return f"exited with status {self.machine.exit_status}"
        return f"ended at {self.machine.place(self.machine.pc)}"

    def advance(self, evidence: Callable[[], Commit | None]) -> Step | None:
        """Runs the next instruction, for a caller that then either takes its commit or knows that it matches.

        Where the ISA leaves the outcome open, the reference follows the commit that `evidence` gives.
        """
        choices = self._choices
        choices.evidence = evidence
        step = None if self._fatal or self.steps >= self._most_steps else self.machine.step()
        if step:
            self.steps += 1
            self._recent.append(step)
            self.flags_before, self._flags = self._flags, step.flags
            if step.fault and not self.machine.is_handled(step.fault):
                self._fatal = step.fault
            if step.operation or choices.is_busy:
                try:
                    choices.after(step)
                except Differs as differs:
                    self.differ(differs)
        return step

    def count_matched(self, instructions: int) -> None:
        """For a caller that has run the machine itself, over instructions whose records it knows to match."""
        self.records += instructions
        self.steps += instructions
        self._flags = self.machine.flags
        self._recent.clear()

    def take(self, commit: Commit, step: Step | None = None) -> None:
        """`step` is its instruction, if `advance` has run that already."""
        self.records += 1
        try:
            self._close_unless_at(commit.pc)
            if echo := self._echo:
                self._echo = None
                self._compare(echo, self.advance(lambda: commit))
            elif not step and not self._open and self._is_repeat(commit):
                return
            elif not step and not self._open and self._is_echo(commit):
                self._echo, self.is_between_instructions = commit, False
                return
            self._compare(commit, step)
        except Differs as differs:
            self.differ(differs)

    def finish(self, window_end: str | None = None) -> Report:
        """The commits have ended. They must reach the end of the program, unless the user gave `window_end`."""
        try:
            if echo := self._echo:
                self._echo = None
                self._compare(echo, None)
            if self._open and self._open.is_cut_short:
                self.fail("short", "the trace ends inside an instruction", self.difference())
            self._close()
        except Differs as differs:
            self.differ(differs)
        if not self.records:
            self.fail("empty", "the trace has no commit records")
        if not window_end:
            self._require_end()
        if failure := self.bad_ending():
            verdict, cause = failure
            self.fail(verdict, f"the trace matches, but {cause}", self.difference())
        self.require_no_gap()
        matched = counted(self.steps - self.unchecked_steps, "instruction")
        return self._report("match", f"all {matched} match; the program {window_end or self.ending}")

    def bad_ending(self) -> tuple[Verdict, str] | None:
        """Why the program has failed, though both sides may agree."""
        fault, expected, machine = self._fatal, self._expected_fault, self.machine
        if fault and fault.name != expected:
            remedy = f", not {expected}" if expected else f"; if it should, say --expect-fault {fault.name}"
            return "died", f"the program dies of the fault {fault.name}{remedy}"
        if expected and not fault:
            return "unfinished", f"the program does not end in the expected {expected} fault"
        if machine.exit_status:
            return "guest_failed", f"the program {self.ending}"
        if not fault and machine.finished and (operation := machine.pending_operation):
            return "unfinished", f"the last block never committed, so {operation} did not run; is a BSTOP missing?"
        return None

    def require_no_gap(self) -> None:
        if self._first_gap:
            raise Mismatch(self._gap_report(self._first_gap)) from None

    def difference(self, differs: Differs | None = None) -> Difference:
        """At the latest step, if there is one."""
        if not self._recent:
            return Difference(self.line)
        return difference_at(self._recent, self.steps, self.machine, self.line, differs)

    def differ(self, differs: Differs) -> NoReturn:
        if differs.tile and (unknown := differs.tile.unknown):
            raise InputError(f"{self._name}:{self.line}: {differs.field} has x or z digits, first in {unknown}")
        details = [differs.detail]
        if not self._first_gap and (gap := self.tally.first_gap):
            details.append(gap.detail)
        if self._recent and (fault := self._recent[-1].fault) and not any(fault.message in each for each in details):
            details.append(f"the reference raises {fault.name}: {fault.message}")
        differs.detail = "; ".join(filter(None, details))
        self.fail("mismatch", f"{differs.field} differs at step {self.steps:,}", self.difference(differs))

    def give_up(self) -> NoReturn:
        self.fail("limit", f"gave up after {counted(self.steps, 'instruction')}; --max-steps raises the limit")

    def fail(self, verdict: Verdict, message: str, difference: Difference | None = None) -> NoReturn:
        """An earlier gap is the first difference."""
        if self._first_gap:
            report = self._gap_report(self._first_gap)
            at = f" on line {difference.line}" if difference and difference.line else ""
            raise Mismatch(
                replace(report, notes=[*report.notes, f"the check went on, and stopped{at}: {message}"])
            ) from None
        raise Mismatch(self._report(verdict, message, difference)) from None

    def _is_echo(self, commit: Commit) -> bool:
        """A header may come twice. If it commits a tile block, the second row shows the RTL's choices, so wait."""
        machine = self.machine
        is_in_place = commit.pc == commit.next_pc == machine.pc
        return is_in_place and not commit.has_effect and not self._fatal and machine.pending_operation is not None

    def _is_repeat(self, commit: Commit) -> bool:
        """Without next pcs, only the second row shows that a header comes twice."""
        has_next_pcs = commit.next_pc is not None or ("next_pc",) not in self.tally.unshown
        if has_next_pcs or commit.has_effect or not self._recent or self._repeated == self.steps:
            return False
        latest = self._recent[-1]
        if commit.pc != latest.pc or commit.pc == latest.next_pc or role_of(latest) is not Role.HEADER:
            return False
        self._repeated = self.steps
        return commit.insn in (None, latest.word) and commit.flags in (None, latest.flags)

    def _compare(self, commit: Commit, step: Step | None) -> None:
        self._close_unless_at(commit.pc)
        self.line = commit.line
        self._open = self._open or self._instruction_for(commit, step)
        if self._has_lengths is None:
            self._has_lengths = commit.length is not None
        if self._bounds.largest_errors:
            self._bounds.follow_tile(self._open.step, commit)
        goes_on = self._open.take(commit)
        if self._has_lengths != (commit.length is not None) and not self._open.step.fault:
            raise Differs("len", "on every record or on none", "on some")
        self.is_between_instructions = False
        if not goes_on:
            self._close()

    def _instruction_for(self, commit: Commit, step: Step | None) -> Instruction:
        """Passes over the block markers that have no row."""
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
        return Instruction(step, self.flags_before, self.machine, self._choices, self.tally)

    def _close_unless_at(self, pc: int) -> None:
        if self._open and self._open.step.pc != pc:
            self._close()

    def _close(self) -> None:
        if instruction := self._open:
            self._open = None
            instruction.finish()
            if self.tally.first_gap and not self._first_gap:
                self._first_gap = self.difference(self.tally.first_gap)
        self.is_between_instructions = True

    def _require_end(self) -> None:
        matched = counted(self.steps, "instruction")
        may_omit = self.tally.waivers.covering(("markers",))
        for _ in range(_MOST_OMITTED + 1):
            if self.done:
                return
            self._most_steps = sys.maxsize
            step = self.advance(lambda: None)
            assert step
            if not (may_omit and (instruction := self._instruction(step)).is_bare_marker):
                break
            self._open = instruction
            self._close()
        difference = self.difference()
        self.steps -= 1
        self.fail("short", f"the trace ends after {matched}, but the program goes on", difference)

    def _stop_early(self, commit: Commit) -> NoReturn:
        if not self.done:
            self.give_up()
        detail = f"the trace goes on at {self.machine.place(commit.pc)}"
        if self._fatal:
            detail += "; --take-traps runs a fault's handler"
        first = self.steps - len(self._recent) + 1
        before = [listed(step, n, self.machine) for n, step in enumerate(self._recent, first)]
        difference = Difference(commit.line, detail=detail, before=before)
        steps = counted(self.steps, "instruction")
        self.fail("long", f"the trace runs past the end: after {steps} the program {self.ending}", difference)

    def _gap_report(self, gap: Difference) -> Report:
        assert gap.instruction
        missing = self.tally.by_kind()[1]
        message = f"{gap.field} is missing at step {gap.instruction.step:,}; in all it lacks {counts_text(missing)}"
        remedy = f"if the RTL cannot show them, say --unchecked {','.join(missing)}"
        return self._report("mismatch", f"{message}; {remedy}", gap)

    def _report(self, verdict: Verdict, message: str, difference: Difference | None = None) -> Report:
        unchecked, missing = self.tally.by_kind()
        compared = {"instructions": self.steps - self.unchecked_steps} | self.tally.compared
        return Report(
            verdict,
            message,
            self._name,
            records=self.records,
            steps=self.steps - self.unchecked_steps,
            compared={what: count for what, count in compared.items() if count},
            unchecked=unchecked,
            missing=missing,
            followed=dict(+self._choices.followed),
            guessed=dict(+self._choices.guessed),
            largest_errors=dict(self._bounds.largest_errors),
            notes=list(self.notes),
            difference=difference,
        )


def _fault_named(name: str, machine: Machine) -> str:
    labels = (label.removeprefix("Fault_") for label in machine.state.program.labels("FaultKind"))
    names = {label.lower(): label for label in labels}
    if name.lower() not in names:
        raise InputError(f"--expect-fault {name}: there is no such fault; they are {', '.join(names.values())}")
    return names[name.lower()]
