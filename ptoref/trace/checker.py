"""Steps the reference beside a trace, up to the first difference."""

import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, NoReturn

from ptoref.errors import InputError
from ptoref.files import StrPath
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.trace.carried import REQUIREMENTS, Carried, Extra, Gap
from ptoref.trace.choices import Choices
from ptoref.trace.dialects import DIALECTS, Dialect, Fields, detect, is_commit, read_row
from ptoref.trace.effects import Unreadable
from ptoref.trace.instruction import Instruction, is_omitted_marker
from ptoref.trace.quick import Tally, short_cut
from ptoref.trace.reader import name_of, read_records
from ptoref.trace.report import Difference, Differs, Report, Verdict, counted, difference_at, ending, listed
from ptoref.trace.rows import Record, Row

RECENT = 7  # instructions in a report, with the one that differs
_MOST_OMITTED = 4  # block markers in a row; a loop of nothing else must not keep the reference running


class Mismatch(AssertionError):
    """The trace does not pass. Its text is the report."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class Checker:
    """Takes the records of a trace in order. `feed` and `finish` raise Mismatch."""

    def __init__(
        self,
        machine: Machine,
        name: str = "trace",
        *,
        dialect: str | None = None,
        require: Iterable[str] = (),
        volatile: Iterable[range] = (),
        radix: int = 10,
        max_steps: int | None = None,
    ) -> None:
        self.machine = machine
        self._name = name
        self._radix = radix
        self._dialect: Dialect | None = _choice(DIALECTS, dialect, "dialect") if dialect else None
        requirements = [require] if isinstance(require, str) else require
        self._carried = Carried(extra for each in requirements for extra in _choice(REQUIREMENTS, each, "requirement"))
        self._choices = Choices(machine, lambda: self._row(*self._evidence), volatile)
        self._steps_left = sys.maxsize if max_steps is None else max_steps

        self._records = self._steps = 0
        self._line: int | None = None
        self._recent: deque[Step] = deque(maxlen=RECENT)
        self._flags = machine.flags
        self._faulted = False  # a fault has ended the run
        self._open: Instruction | None = None  # an instruction whose last row has yet to come
        self._held: tuple[int, Record] | None = None
        self._evidence: tuple[int, Record] = (0, {})
        self._first_gaps: dict[Gap, tuple[list[Step], int, int]] = {}
        self._quick: Callable[[Record, Step, int], bool] | None = None
        self._tally = Tally()

    @property
    def done(self) -> bool:
        """Whether the program has ended, so that any further commit is one too many."""
        return not self._open and not self._held and (self._faulted or self.machine.finished)

    def feed(self, line: int, record: Record) -> None:
        pc, next_pc = record.get("pc"), record.get("next_pc")
        is_usual = pc != next_pc and record.get("type", "commit") == "commit" and record.get("valid", 1) == 1
        if not is_usual and not is_commit(self._fields(line, record)):
            return
        self._records += 1
        self._evidence = line, record
        if self._held:
            held, self._held = self._held, None
            self._compare(*held)
        elif pc == next_pc and not self._open and self._is_echo(line, record):
            self._held = self._evidence
            return
        self._compare(line, record)

    def finish(self) -> Report:
        """The trace has ended. Gives the report of a match."""
        if self._held:
            held, self._held = self._held, None
            self._compare(*held)
        if not self._records:
            self._fail("empty", "the trace has no commit records")
        if self._open:
            try:
                self._open.require_more_rows()
            except Differs as differs:
                self._differ(differs)
            self._fail("short", "the trace ends inside an instruction", self._difference(None))
        if not self.done:
            matched = counted(self._steps, "instruction")
            self._evidence = 0, {"pc": 0, "insn": 0, "next_pc": 0}
            if step := self.machine.step():
                self._recent.append(step)
            difference = difference_at(self._recent, self._steps + 1, self.machine, self._line, None)
            self._fail("short", f"the trace ends after {matched}, but the program goes on", difference)
        if self.machine.exit_status:
            self._fail("guest_failed", f"the trace matches, but the program {self._ending()}")
        return self._report("match", f"all {counted(self._steps, 'instruction')} match; the program {self._ending()}")

    def _fields(self, line: int, record: Record) -> Fields:
        return Fields(record, f"{self._name}:{line}: ", self._radix)

    def _row(self, line: int, record: Record) -> Row:
        self._dialect = self._dialect or detect(record)
        return read_row(self._fields(line, record), line, self._dialect)

    def _is_echo(self, line: int, record: Record) -> bool:
        """A header may come twice. If it commits a tile block, the second row shows the RTL's choices, so wait."""
        row = self._row(line, record)
        has_effect = row.all_writes or row.all_accesses or row.tiles or row.trap_cause is not None
        return not has_effect and row.pc == self.machine.pc and self.machine.pending_operation is not None

    def _compare(self, line: int, record: Record, omitted: int = 0) -> None:
        self._line = line
        if self._open:
            self._compare_fully(self._open, line, record)
            return
        step = None if self._faulted or self._steps >= self._steps_left else self.machine.step()
        if step is None:
            self._stop_early(self._row(line, record))
        self._steps += 1
        self._recent.append(step)
        flags_before, self._flags = self._flags, step.flags
        if step.operation or self._choices.doubts:
            self._choices.after(step)
        try:
            if self._quick and self._quick(record, step, flags_before):
                return
        except (KeyError, ValueError, TypeError):
            pass  # The record or the step is not of the usual shape.
        self._faulted = step.fault is not None and not self.machine.is_handled(step.fault)
        self._dialect = self._dialect or detect(record)
        instruction = Instruction(step, flags_before, self.machine, self._dialect, self._carried, self._choices)
        may_omit = self._dialect.omits_markers and omitted < _MOST_OMITTED
        if may_omit and is_omitted_marker(step, self._row(line, record), self.machine):
            instruction.pass_over()
            self._check_gaps(line)
            self._compare(line, record, omitted + 1)
            return
        self._compare_fully(instruction, line, record)
        if not self._quick and not self._open and not step.fault:
            self._quick = short_cut(record, self._dialect, self._carried, self._tally, self._radix)

    def _compare_fully(self, instruction: Instruction, line: int, record: Record) -> None:
        try:
            self._open = None if instruction.take(self._row(line, record)) else instruction
        except Unreadable as unreadable:
            self._fields(line, record).number(unreadable.args[0])
            raise
        except Differs as differs:
            self._differ(differs)
        if self._carried.changed:
            self._check_gaps(line)

    def _check_gaps(self, line: int) -> None:
        carried = self._carried
        carried.changed = False
        for gap in carried.gaps:
            self._first_gaps.setdefault(gap, (list(self._recent), self._steps, line))
        if conflict := carried.conflict():
            extra, (steps, number, gap_line) = conflict[0], self._first_gaps[conflict]
            shown = carried.first_line.get(extra)
            reason = f"which line {shown} has" if shown else "which is required"
            differs = Differs(extra.field, "present", "missing", f"this record lacks {extra.description}, {reason}")
            difference = difference_at(steps, number, self.machine, gap_line, differs)
            self._fail("mismatch", f"{extra.field} is missing at step {number:,}", difference)

    def _stop_early(self, row: Row) -> NoReturn:
        if not self.done:
            self._fail("limit", f"gave up after {counted(self._steps, 'instruction')}; --max-steps raises the limit")
        detail = f"the trace goes on at {self.machine.place(row.pc)}"
        if self._faulted:
            detail += "; --take-traps runs a fault's handler"
        first = self._steps - len(self._recent) + 1
        before = [listed(step, n, self.machine) for n, step in enumerate(self._recent, first)]
        difference = Difference(row.line, None, None, None, detail, None, None, None, before)
        steps = counted(self._steps, "instruction")
        self._fail("long", f"the trace runs past the end: after {steps} the program {self._ending()}", difference)

    def _ending(self) -> str:
        return ending(self.machine, self._recent[-1] if self._recent else None)

    def _difference(self, differs: Differs | None) -> Difference:
        return difference_at(self._recent, self._steps, self.machine, self._line, differs)

    def _differ(self, differs: Differs) -> NoReturn:
        if differs.tile and (unknown := differs.tile.unknown):
            raise InputError(f"{self._name}:{self._line}: {differs.field} has x or z digits, first in {unknown}")
        if (fault := self._recent[-1].fault) and fault.message not in differs.detail:
            raised = f"the reference raises {fault.name}: {fault.message}"
            differs.detail = f"{differs.detail}; {raised}" if differs.detail else raised
        self._fail("mismatch", f"{differs.field} differs at step {self._steps:,}", self._difference(differs))

    def _fail(self, verdict: Verdict, message: str, difference: Difference | None = None) -> NoReturn:
        raise Mismatch(self._report(verdict, message, difference)) from None

    def _report(self, verdict: Verdict, message: str, difference: Difference | None = None) -> Report:
        carried, tally = self._carried, self._tally
        compared = {"instructions": self._steps, "register writes": tally.writes, "source values": tally.sources}
        compared |= {"memory accesses": tally.accesses, "traps": 0}
        for what, count in carried.compared.items():
            compared[what] = compared.get(what, 0) + count
        if Extra.FLAGS in carried.first_line:
            compared["flags"] = 1
        notes = [
            f"the trace does not show {count:,} of the {what}, so the reference went its own way there"
            for what, count in (+self._choices.guessed).items()
        ]
        if verdict == "match" and not self._faulted and (operation := self.machine.pending_operation):
            notes.append(f"the last block was never committed, so {operation} did not run; is a BSTOP missing?")
        return Report(
            verdict,
            message,
            self._name,
            dialect=self._dialect.name if self._dialect else None,
            records=self._records,
            steps=self._steps,
            compared={what: count for what, count in compared.items() if count},
            not_carried=carried.missing() if self._records else [],
            followed=dict(+self._choices.followed),
            notes=notes,
            difference=difference,
        )


def check_trace(machine: Machine, trace: StrPath, **options: Any) -> Report:
    """Checks a trace file against a machine that is about to run the program. The options are those of Checker."""
    checker = Checker(machine, name_of(trace), **options)
    feed = checker.feed
    try:
        with closing(read_records(trace)) as records:
            for line, record in records:
                feed(line, record)
        return checker.finish()
    except Mismatch as mismatch:
        return mismatch.report


def _choice(table: dict[str, Any], name: str, what: str) -> Any:
    if name not in table:
        raise InputError(f"the {what} is {name!r}; it must be one of {', '.join(table)}")
    return table[name]
