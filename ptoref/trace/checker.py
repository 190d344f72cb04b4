"""Joins a reader to the comparison."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from ptoref.errors import PtorefError
from ptoref.files import StrPath
from ptoref.machine.machine import Machine
from ptoref.machine.pe_numbers import PES
from ptoref.machine.records import Step
from ptoref.trace.commit import Commit, Record
from ptoref.trace.comparison.run import Comparison
from ptoref.trace.comparison.shortcut import Shortcut, shortcut_for
from ptoref.trace.comparison.window import Window
from ptoref.trace.native.handover import Handover
from ptoref.trace.numerics import recording
from ptoref.trace.readers.messages import SimulatorError
from ptoref.trace.readers.ports import Port, Reader
from ptoref.trace.report import Difference, Mismatch, Report

if TYPE_CHECKING:
    from ptoref.trace.native.matching import Matcher
    from ptoref.trace.readers.table import Table

_MOST_SHORTCUTS = 1024


class Checker:
    """Takes the records of a trace as they come. The options are those of Reader, Window and Reference."""

    def __init__(
        self,
        machine: Machine,
        name: str = "trace",
        *,
        dialect: str | None = None,
        columns: str | Iterable[str] | Mapping[str, str] = (),
        radix: int = 10,
        decimal: str | Iterable[str] = (),
        out_of_order: bool = False,
        first_seq: int = 0,
        **rules: Any,
    ) -> None:
        self.reader = Reader(
            name, machine.pc, dialect=dialect, columns=columns, radix=radix, decimal=decimal, needs_seq=out_of_order
        )
        self.comparison = Comparison(machine, name, **rules)
        self.window = Window(self.comparison, first_seq if out_of_order else None)
        self._shortcuts: dict[Port, Shortcut | None] = {}
        self._unread: tuple[Port, int, Record] | None = None
        self._previous_pc: int | None = None
        self._handover = Handover(machine)
        self._matcher: Matcher | None = None
        self._step_of_next: Step | None = None  # Compiled code has run it, and left its record to Python.
        self._slots_matched = 0  # Compiled code has dealt with so many slots of the next line.

    @property
    def is_caught_up(self) -> bool:
        """Whether the next record is of the reference's next instruction, so that a short cut may take it."""
        return self.window.is_open and self.comparison.is_between_instructions

    def feed(self, line: int, record: Record) -> None:
        """Raises Mismatch at a difference."""
        comparison = self.comparison
        if not comparison.records and recording.KEY in record:
            comparison.notes[:] = filter(None, [recording.note_on(record[recording.KEY], comparison.machine)])
        try:
            ports = self.reader.ports(line, record)
            if not ports and (event := self.reader.event(line, record)):
                self.window.take(event)
            if self._slots_matched:
                ports, self._slots_matched = ports[self._slots_matched :], 0
            for port in ports:
                if (own := record if port.is_plain else port.select(line, record)) is not None:
                    self._take_slot(port, line, own)
        except SimulatorError as error:
            self.fail_on(error)
        except Mismatch as mismatch:
            difference = mismatch.report.difference
            if difference and difference.field == "pc" and "seq" in record and not self.reader.needs_seq:
                mismatch.report.notes.append("seq is ignored; if commits come out of order, say --out-of-order")
            raise
        except PtorefError as error:
            self.require_no_difference(error)
            raise

    def require_no_difference(self, error: PtorefError) -> None:
        """Reports an earlier difference in place of this error, which the RTL's wrong values may have caused."""
        if self.comparison.tally.differences:
            self.comparison.fail("mismatch", str(error))

    @contextmanager
    def reporting_differences_first(self) -> Iterator[None]:
        try:
            yield
        except PtorefError as error:
            self.require_no_difference(error)
            raise

    def check_file(self, trace: StrPath) -> Report:
        from ptoref.trace.readers.lines import read_records  # A testbench has no file, and starts sooner without this.

        feed = self.feed
        try:
            try:
                with closing(read_records(trace, self.reader.names, self.skip_matching)) as records:
                    for line, record in records:
                        feed(line, record)
            except SimulatorError as error:
                self.fail_on(error)
            return self.finish()
        except Mismatch as mismatch:
            return mismatch.report

    def require_sound(self) -> None:
        """Raises Mismatch for what would otherwise wait for `finish`, which a testbench may never call."""
        self.comparison.require_no_gap()
        if self.window.done and (self.comparison.tally.differences or self.comparison.bad_ending()):
            self.finish()

    def finish(self) -> Report:
        """The records have ended. Raises Mismatch unless they pass."""
        self.window.finish()
        return self.comparison.finish()

    def skip_matching(self, text: str, start: int, lines_before: int, table: "Table | None") -> tuple[int, int, int]:
        """Lets compiled code match the lines from `start`. It is the `skip` of `read_records`."""
        handover, comparison, lines = self._handover, self.comparison, 0
        if self.window.is_idle and comparison.steps >= handover.wait and (recorder := handover.recorder()):
            from ptoref.trace.native.matching import Matcher, ReorderingMatcher
            from ptoref.trace.native.reading import RecordReader

            if not RecordReader.can_read(self.reader):
                return start, 0, sys.maxsize
            if not self._matcher or self._matcher.reader.table is not table:
                kind = ReorderingMatcher if self.reader.needs_seq else Matcher
                self._matcher = kind(
                    RecordReader(self.reader, comparison, recorder, table), comparison, self.window, recorder
                )
            steps = comparison.steps
            with self.reporting_differences_first():
                (lines, start, self._slots_matched), self._step_of_next = self._matcher.match(text, start, lines_before)
            if comparison.steps > steps:
                self._previous_pc = comparison.latest_pc
            handover.note(lines)
            if start == len(text) and handover.wait == 1:
                return start, lines, 0
        return start, lines, handover.wait

    def fail_on(self, error: SimulatorError) -> NoReturn:
        self.comparison.fail("simulator_error", str(error), Difference(error.line))

    def _take_slot(self, port: Port, line: int, own: Record) -> None:
        """Compares one retiring slot, whose fields are in `own`: by the short cut if it agrees, and else in full."""
        comparison, agrees, step = self.comparison, self._shortcuts.get(port), None
        # A row that stays at its pc may be one of several for an instruction. Only the full reader knows all spellings.
        pc, other_pc = own["pc"], own.get("next_pc", self._previous_pc)
        stays, self._previous_pc = pc == other_pc or not (type(pc) is type(other_pc) is int), pc
        if self._step_of_next:
            comparison.line = line
            step, self._step_of_next = comparison.adopt(self._step_of_next), None
        elif agrees and not stays and self.is_caught_up and self._may_step_first(port, own):
            self._unread, comparison.line = (port, line, own), line
            step = comparison.advance(self._read_unread)
            try:
                if step and agrees(own, step, comparison.flags_before):
                    comparison.records += 1
                    return
            except (KeyError, ValueError, TypeError):
                pass  # The record or the step is not of the usual shape.

        if commit := port.commit(line, own):
            if step:
                comparison.take(commit, step)
            else:
                self.window.take(commit)
            if not agrees and self.is_caught_up:
                self._learn_shortcut(port, own)

    def _may_step_first(self, port: Port, record: Record) -> bool:
        """Whether the reference may step before the record is read in full. Puts the record's PE in focus."""
        if (machine := self.comparison.machine).pes > 1:
            if type(pe := record.get("pe")) is not int or pe not in PES:
                return False
            machine.focus = pe
        return not (port.may_precede_step and self._precedes(record))

    def _precedes(self, record: Record) -> bool:
        """Whether the record may have an interrupt or a tag, which the reference must know of before it steps."""
        if record.get("interrupt_valid", record.get("interrupt") is not None) != 0 or record.get("interrupts_raised"):
            return True
        return record.get("block_tag") is not None and self.comparison.machine.pending_operation is not None

    def _learn_shortcut(self, port: Port, sample: Record) -> None:
        if len(self._shortcuts) > _MOST_SHORTCUTS:  # A writer may give the keys of each record in a new order.
            self._shortcuts.clear()
        self._shortcuts[port] = shortcut_for(sample, port.is_bare_slot, self.comparison.tally)

    def _read_unread(self) -> Commit | None:
        """The commit of the record that the short cut has in hand, in case the reference must follow it."""
        assert self._unread
        port, line, own = self._unread
        return port.commit(line, own)


def check_trace(machine: Machine, trace: StrPath, **options: Any) -> Report:
    """Checks a trace file against a machine that is about to run the program. The options are those of Checker."""
    from ptoref.trace.readers.lines import name_of

    return Checker(machine, name_of(trace), **options).check_file(trace)
