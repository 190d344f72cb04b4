"""The process behind one handle of the C interface. Its standard input is the socket to the shim."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ptoref.c import wire
from ptoref.c.wire import Call, Link, Reply, Request
from ptoref.errors import InputError, PtorefError
from ptoref.files import guarding_inputs, write_bytes
from ptoref.machine.machine import Machine
from ptoref.trace.checker import Checker
from ptoref.trace.commit import Commit, Record, SeenInterrupt
from ptoref.trace.readers.fields import Fields, read_agent_write, read_commit, read_late_record
from ptoref.trace.records import record_of
from ptoref.trace.report import Differs, Mismatch, Report

if TYPE_CHECKING:
    from ptoref.c.ahead import Ahead
    from ptoref.c.forecast import Forecast

_REFUSED = 2
# At the start and every so many commits, the model asks the machine for compiled code, and tells it of the work done,
# in plain steps. The first amount is enough to have that code loaded from the cache. The others add up to compiling it.
_COMMITS_BETWEEN_REQUESTS = 64
_FIRST_WORK, _LATER_WORK = 40_000, 50 * _COMMITS_BETWEEN_REQUESTS
_WAIVABLE = {"insn": "insn", "next_pc": "next_pc", "flags": "flags", "mem_is_store": "direction"}

Parts = list[bytes]  # A reply is sent as these, in order.


class Model:
    """Answers the shim's calls. When the check fails, its methods raise Mismatch or PtorefError."""

    def __init__(self, machine: Machine, as_json: bool, html: str | None, **options: Any) -> None:
        """`options` are those of `Checker`."""
        self._as_json, self._html = as_json, html
        self._checker = Checker(machine, "commit", **options)
        self._comparison, self._window = self._checker.comparison, self._checker.window
        self._first_seq = options["first_seq"]
        # A struct has no way to leave a field out.
        waived = self._comparison.tally.waivers.kinds
        self._absent_if_zero = {"len", *(field for field, kind in _WAIVABLE.items() if kind in waived)}
        self._ahead: Ahead | None = None
        self._commits = self._next_request = 0
        self._interrupt: SeenInterrupt | None = None  # for the next commit
        self._verdict: Report | None = None
        self._owes_offer = False  # The shim has been told that a next batch may come.
        self._failure: Exception | None = None  # It came between two calls, so the next call gets it.

    def answer(self, request: Request, link: Link) -> Parts:
        """Reads the rest of the request, and gives the parts of the reply."""
        record = {} if request.call == Call.STEP else wire.read_record(link, self._absent_if_zero)
        if self._failure:
            raise self._failure
        if self._verdict is not None and request.call != Call.FINISH:
            raise InputError(f"ptoref_finish has ended this check, so it takes no {Call(request.call).name.lower()}")
        differences = self._comparison.tally.differences
        with self._checker.reporting_differences_first():
            self._catch_up(request)
            if request.call == Call.STEP:
                return self._step()
            if request.call == Call.FINISH:
                return self._reply(0, self.text_of(self._finish()))
            self._take(request, record)
        self._comparison.require_no_gap()
        if self._comparison.tally.differences > differences:
            return self._reply(1, self.text_of(self._comparison.report_so_far()))
        return self._reply(0)

    def prepare(self) -> None:
        """Makes the first forecast while the simulator loads its memories and comes out of reset."""
        try:
            if self._window.is_open and self._can_run_ahead() and self._ahead:
                self._ahead.forecaster.forecast()
        except Exception as error:
            self._failure = error

    def work_between_calls(self, request: Request) -> Parts:
        """Does, while the simulator runs, what the next call would otherwise wait for. Gives the offer that is owed."""
        if not self._ahead:
            return []
        forecaster, offer = self._ahead.forecaster, Reply(0)
        try:
            if request.call == Call.NEXT_BATCH:
                self._owes_offer = forecaster.turn_to_next_batch().has_next
                with self._checker.reporting_differences_first():
                    self._catch_up(request)
            if self._owes_offer and self._verdict is None:
                offer = self._offer(offer, forecaster.prepare_next_batch())
        except Exception as error:
            self._failure = error
        owes_offer, self._owes_offer = self._owes_offer, False
        return [wire.packed(offer)] if owes_offer else []

    def text_of(self, report: Report) -> str:
        if self._html:
            write_bytes(self._html, report.to_html().encode(errors="replace"))
        return json.dumps(report.to_json()) if self._as_json else str(report)

    def _catch_up(self, request: Request) -> None:
        if self._ahead:
            self._commits += self._ahead.catch_up(request, self._commits)

    def _take(self, request: Request, record: Record) -> None:
        self._commits += request.call == Call.CHECK
        fields = Fields(record, f"commit:{self._commits}: ", 10)
        match request.call:
            case Call.CHECK:
                self._window.take(self._commit_of(fields))
            case Call.LATE:
                for part in record["tiles"] or ():
                    part |= {"index": request.tile_index, "offset": request.offset}
                self._window.take(read_late_record(fields, self._commits))
            case Call.AGENT_WRITE:
                self._window.take(read_agent_write(fields, self._commits)._replace(seq=None))
            case Call.INTERRUPT:
                self._require_no_interrupt("another")
                self._interrupt = SeenInterrupt(record["interrupt"], record["interrupt_cause"])

    def _commit_of(self, fields: Fields) -> Commit:
        commit = read_commit(fields, self._commits)
        commit.seq, commit.block_tag = (
            fields.number("seq"),
            commit.block_tag if fields.flag("block_tag_valid") else None,
        )
        commit.is_bare_slot, commit.is_whole = fields.number("slot") > 0 and not commit.all_writes, True
        if commit.interrupt:
            self._require_no_interrupt("a commit with its own")
        commit.interrupt, self._interrupt = commit.interrupt or self._interrupt, None
        return commit

    def _step(self) -> Parts:
        """The model checks its own record, so that its report counts as any other's."""
        comparison, seq = self._comparison, self._first_seq + self._commits
        if self._interrupt:
            comparison.machine.streams.focus_on_next()
            try:
                comparison.follow_interrupts(Commit(self._commits, 0, interrupt=self._interrupt))
            except Differs as differs:
                comparison.differ(differs)
            self._interrupt = None
        if not (step := comparison.advance(lambda: None, as_scheduled=True)):
            if comparison.done:
                return self._reply(0, f"the program {comparison.ending}")
            if comparison.steps_left <= 0:
                comparison.give_up()
            comparison.fail(
                "unfinished", f"the PEs are deadlocked: {'; '.join(comparison.machine.result(0, None).waits)}"
            )
        self._commits += 1
        record = record_of(step) | {"pe": step.pe, "seq": seq}
        own = read_commit(Fields(record, "", 10), self._commits)
        own.is_whole = True
        comparison.take(own, step)
        commit, lists = wire.packed_record(record, step.isa.data_types)
        return [*self._reply(1, list_bytes=len(lists)), commit, lists]

    def _finish(self) -> Report:
        self._require_no_interrupt("the end")
        if self._verdict is None:
            self._verdict = self._checker.finish()
        return self._verdict

    def _require_no_interrupt(self, follower: str) -> None:
        if self._interrupt:
            raise InputError(f"ptoref_interrupt must be followed by its handler's first commit, not by {follower}")

    def _reply(self, status: int, text: str = "", list_bytes: int = 0) -> Parts:
        comparison, report = self._comparison, text.encode(errors="replace")
        reply = Reply(status, False, len(report), list_bytes, seq=self._first_seq + self._commits)
        if not (self._window.is_open and comparison.can_be_left and not self._interrupt and self._can_run_ahead()):
            return [wire.packed(reply), report]
        assert self._ahead
        reply = self._offer(reply, self._ahead.forecaster.forecast())
        self._owes_offer = reply.has_next_batch
        return [wire.packed(reply), report]

    def _offer(self, reply: Reply, forecast: "Forecast") -> Reply:
        assert self._ahead
        absent = self._absent_if_zero - ({"len"} if self._comparison.has_lengths else set())
        return self._ahead.offer(reply, forecast, absent)

    def _can_run_ahead(self) -> bool:
        machine = self._comparison.machine
        if machine.pes > 1:  # There is no forecast, because the RTL chooses which PE runs next.
            return False
        if not self._ahead and self._commits >= self._next_request and machine.specialise != "never":
            work = _LATER_WORK if self._next_request else _FIRST_WORK
            self._next_request += _COMMITS_BETWEEN_REQUESTS
            if compiled := machine.compiled(work):
                from ptoref.c.ahead import Ahead

                self._ahead = Ahead(self._comparison, compiled)
        return self._ahead is not None


def _failure(error: Exception, model: Model | None) -> tuple[int, str]:
    if isinstance(error, Mismatch) and model:
        try:
            return error.report.status, model.text_of(error.report)
        except (PtorefError, OSError) as unwritten:
            return error.report.status, f"{error.report}\n{unwritten}"
    if isinstance(error, PtorefError | OSError):
        return _REFUSED, str(error)
    if isinstance(error, MemoryError):
        return _REFUSED, "there is not enough memory"
    import traceback

    return _REFUSED, f"ptoref itself has failed:\n{''.join(traceback.format_exception(error))}"


def serve(version: str, open_model: Callable[[], Model]) -> None:
    """`version` is the shim's. The process ends with the first failure, or when the shim hangs up."""
    link, model = Link(os.dup(0)), None
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def send(status: int, has_failed: bool, text: str) -> None:
        report = text.encode(errors="replace")
        link.send([wire.packed(Reply(status, has_failed, len(report))), report])

    with suppress(EOFError, ConnectionError), guarding_inputs():
        try:
            if version != wire.version():
                raise InputError("ptoref has changed since this bench was built; build it again")
            model = open_model()
            send(0, False, "no difference so far; ptoref_finish gives the verdict")
            model.prepare()
            while True:
                request = Request(*link.words(len(Request._fields)))
                if request.call != Call.NEXT_BATCH:
                    link.send(model.answer(request, link))
                link.send(model.work_between_calls(request))
        except (EOFError, ConnectionError):
            raise
        except Exception as error:
            status, text = _failure(error, model)
            send(status, True, text)
