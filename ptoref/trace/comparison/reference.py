"""The reference as it runs beside a trace, and the reports on how that went."""

import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, NoReturn

from ptoref.errors import InputError
from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault, Step
from ptoref.trace.commit import Commit
from ptoref.trace.comparison.choices import Choices
from ptoref.trace.comparison.tally import Tally
from ptoref.trace.numerics.bounds import Bounds
from ptoref.trace.report import Difference, Differs, Distinct, Mismatch, Report, Verdict, counted
from ptoref.trace.report.listing import difference_at
from ptoref.trace.report.wording import counts_text
from ptoref.trace.waivers import Waivers

RECENT = 7  # instructions in a report, with the one that differs


class Moment(NamedTuple):
    """A place in the run, for a report that is made later."""

    steps: int
    recent: Sequence[Step]


class Reference:
    """Steps the machine, keeps the counts of a check, and raises Mismatch when the check fails.

    A gap is an effect that is neither shown nor waived. The check goes on after a gap, so that the report can count all
    that are missing. With `keep_going`, it goes on after a difference too.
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
        keep_going: bool = False,
    ) -> None:
        self.machine, self.name = machine, name
        self.tally = Tally(Waivers(unchecked, require))
        self._expected_fault = expect_fault and _fault_named(expect_fault, machine)
        self._choices = Choices(machine, volatile)
        self._bounds = Bounds(machine, self._choices.followed)
        self._most_steps = sys.maxsize if max_steps is None else max_steps

        self.records = self.steps = 0
        self.unchecked_steps = 0  # the steps that ran before the check began, as the user asked
        self.notes: list[str] = []
        self.line: int | None = None  # of the latest commit
        self.flags_before = machine.flags  # of the latest step
        self.flags_by_pe = [machine.pe(pe).flags for pe in range(machine.pes)]  # after the latest step of each
        self._recent: deque[Step] = deque(maxlen=RECENT)
        self._fatal: Fault | None = None  # the fault that has ended the run
        self._first_gap: Difference | None = None
        self._keeps_going = keep_going
        self._first_difference: Difference | None = None  # of those after which the check has gone on
        self._distinct: dict[tuple[str | None, str], Distinct] = {}

    @property
    def ending(self) -> str:
        """How the program ended."""
        if self._fatal:
            return f"ended in the fault {self._fatal.name}"
        if self.machine.exit_status is not None:
            return f"exited with status {self.machine.exit_status}"
        if self.machine.pes > 1:
            return "ended on all four PEs"
        return f"ended at {self.machine.place(self.machine.pc)}"

    def advance(self, evidence: Callable[[], Commit | None], as_scheduled: bool = False) -> Step | None:
        """Runs the next instruction. The caller must then compare its commit, or know that the commit matches.

        Where the ISA leaves the outcome open, the reference follows the commit that `evidence` gives.
        With four streams, the one in focus runs, unless `as_scheduled` leaves the choice to the schedule.
        """
        self._choices.evidence = evidence
        if self._fatal or self.steps >= self._most_steps:
            return None
        step = self.machine.step(None if as_scheduled else self.machine.focus)
        return step and self.adopt(step)

    def adopt(self, step: Step) -> Step:
        """Counts a step that has just run, and follows its effects on open races."""
        choices = self._choices
        self.steps += 1
        self._recent.append(step)
        self.flags_before, self.flags_by_pe[step.pe] = self.flags_by_pe[step.pe], step.flags
        if step.fault and not self.machine.is_handled(step.fault):
            self._fatal = step.fault
        if step.operation or choices.is_busy:
            try:
                choices.after(step)
            except Differs as differs:
                self.differ(differs)
        return step

    @property
    def departures(self) -> int:
        """A count that grows whenever the reference may have followed the RTL away from its own course."""
        return self._choices.followed.total() + self._choices.raises + self.tally.differences

    @property
    def steps_left(self) -> int:
        return self._most_steps - self.steps

    @property
    def latest_pc(self) -> int:
        return self._recent[-1].pc

    @property
    def volatile_hull(self) -> range:
        return self._choices.volatile_hull

    def leave_to_caller(self, evidence: Callable[[], Commit | None]) -> int:
        """The caller is about to run the machine itself. Gives the most steps that it may take."""
        self._choices.evidence = evidence
        return self.steps_left

    def count_matched(self, instructions: int, last: Sequence[Step]) -> None:
        """Counts instructions that the caller has run and matched. `last` has the steps of the last few."""
        self.records += instructions
        self.steps += instructions
        self._recent += last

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
        pending = (machine.pe(pe).pending_operation for pe in range(machine.pes))
        if not fault and machine.finished and (operation := next(filter(None, pending), None)):
            return "unfinished", f"the last block never committed, so {operation} did not run; is a BSTOP missing?"
        return None

    def note_gap(self, at: Moment | None = None) -> None:
        """Notes the place in the run of the tally's first gap, if that gap has just appeared."""
        if self.tally.first_gap and not self._first_gap:
            self._first_gap = self.difference(self.tally.first_gap, at)

    def require_no_gap(self) -> None:
        if self._first_gap and not self._first_difference:
            raise Mismatch(self._gap_report(self._first_gap)) from None

    def moment(self) -> Moment:
        return Moment(self.steps, tuple(self._recent))

    def difference(self, differs: Differs | None = None, at: Moment | None = None) -> Difference:
        """Places a difference at a moment in the run, which by default is the latest step."""
        steps, recent = at or self.moment()
        if recent:
            return difference_at(recent, steps, self.machine, self.line, differs)
        if differs:
            return Difference(self.line, differs.field, differs.expected, differs.actual, differs.detail)
        return Difference(self.line)

    def differ(self, differs: Differs, at: Moment | None = None) -> NoReturn:
        at = at or self.moment()
        self.fail("mismatch", f"{differs.field} differs at step {at.steps:,}", self._explained(differs, at))

    def differ_or_go_on(self, differs: Differs, at: Moment | None = None) -> None:
        """With `keep_going`, notes a difference and returns, unless the two sides run different instructions."""
        if not self._keeps_going or differs.field in ("pc", "insn"):
            self.differ(differs, at)
        difference, field = self._explained(differs, at or self.moment()), re.sub(r"\[\d+\]", "", differs.field)
        assert difference.instruction
        first = self.line, difference.instruction.step, difference.instruction.place, differs.expected, differs.actual
        self._distinct.setdefault((difference.name, field), Distinct(difference.name, field, *first)).count += 1
        self._first_difference = self._first_difference or difference
        self.tally.differences += 1

    def report_so_far(self) -> Report:
        """The report of a check that has gone on after a difference, and has not ended."""
        return self._report("mismatch", "the check goes on")

    def _explained(self, differs: Differs, at: Moment) -> Difference:
        if differs.tile and (unknown := differs.tile.unknown):
            raise InputError(f"{self.name}:{self.line}: {differs.field} has x or z digits, first in {unknown}")
        details = [differs.detail]
        if not self._first_gap and (gap := self.tally.first_gap):
            details.append(gap.detail)
        if at.recent and (fault := at.recent[-1].fault) and not any(fault.message in each for each in details):
            details.append(f"the reference raises {fault.name}: {fault.message}")
        differs.detail = "; ".join(filter(None, details))
        return self.difference(differs, at)

    def give_up(self) -> NoReturn:
        self.fail("limit", f"gave up after {counted(self.steps, 'instruction')}; --max-steps raises the limit")

    def fail(self, verdict: Verdict, message: str, difference: Difference | None = None) -> NoReturn:
        """Raises Mismatch. If there was a gap before this failure, the report is about that gap."""
        if self._first_gap and not self._first_difference:
            report = self._gap_report(self._first_gap)
            at = f" on line {difference.line}" if difference and difference.line else ""
            notes = [*report.notes, f"the check went on, and stopped{at}: {message}"]
            raise Mismatch(replace(report, notes=notes)) from None
        raise Mismatch(self._report(verdict, message, difference)) from None

    def _gap_report(self, gap: Difference) -> Report:
        assert gap.instruction
        missing = self.tally.by_kind()[1]
        message = f"{gap.field} is missing at step {gap.instruction.step:,}; in all it lacks {counts_text(missing)}"
        remedy = f"if the RTL cannot show them, say --unchecked {','.join(missing)}"
        return self._report("mismatch", f"{message}; {remedy}", gap)

    def _report(self, verdict: Verdict, message: str, difference: Difference | None = None) -> Report:
        notes = list(self.notes)
        if (first := self._first_difference) and first.instruction:
            notes.append(f"after the last of them: {message}")
            count = f"{counted(self.tally.differences, 'difference')}, {len(self._distinct):,} of them distinct"
            message = f"{first.field} differs at step {first.instruction.step:,}; in all it has {count}"
            verdict, difference = "mismatch", first
        unchecked, missing = self.tally.by_kind()
        compared = {"instructions": self.steps - self.unchecked_steps} | self.tally.compared
        return Report(
            verdict,
            message,
            self.name,
            records=self.records,
            steps=self.steps - self.unchecked_steps,
            compared={what: count for what, count in compared.items() if count},
            unchecked=unchecked,
            missing=missing,
            followed=dict(+self._choices.followed),
            guessed=dict(+self._choices.guessed),
            largest_errors=dict(self._bounds.largest_errors),
            notes=notes,
            difference=difference,
            distinct=list(map(replace, self._distinct.values())),
        )


def _fault_named(name: str, machine: Machine) -> str:
    labels = (label.removeprefix("Fault_") for label in machine.state.program.labels("FaultKind"))
    names = {label.lower(): label for label in labels}
    if name.lower() not in names:
        raise InputError(f"--expect-fault {name}: there is no such fault; they are {', '.join(names.values())}")
    return names[name.lower()]
