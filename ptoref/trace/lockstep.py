"""QEMU's part in LinxCore's lockstep protocol: the reference sends each commit, and the RTL's runner judges it.

The fields that the runner has compared then go to the comparison as a commit, so the rules are those of any trace.
"""

import json
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ptoref.errors import NotModelledError
from ptoref.files import StrPath
from ptoref.machine.machine import Machine
from ptoref.machine.pe import Pe
from ptoref.machine.pe_numbers import PES
from ptoref.machine.records import Step
from ptoref.trace.commit import QUEUES, Record
from ptoref.trace.comparison.run import Comparison
from ptoref.trace.link import Closed, Link, Lost
from ptoref.trace.linxcore import LinxCoreRows
from ptoref.trace.readers.fields import Fields, read_commit
from ptoref.trace.readers.names import LISTS
from ptoref.trace.readers.values import BadValue, shown, word_of
from ptoref.trace.report import Differs, Mismatch, Report, counted
from ptoref.trace.snapshot import write_snapshot

DEFAULT_TIMEOUT = 30.0
_PASSED_AT_START = ("zero", "sp", "ra")
_BEYOND_PROTOCOL = ("flags", *LISTS)  # These count as compared only if the runner says that it has compared them.


class _Session:
    def __init__(self, comparison: Comparison, link: Link, terminate_pc: int | None) -> None:
        self._comparison, self._machine, self._link = comparison, comparison.machine, link
        self._terminate_pc = terminate_pc
        self._rows = LinxCoreRows(has_queues="queues" not in comparison.tally.waivers.kinds, in_lockstep=True)
        self._ignored = set(_BEYOND_PROTOCOL)
        self._seq = 0
        self._next_pe: int | None = 0  # With four PEs, the runner names it, or else has no more commits.

    def run(self, start: Record) -> Report:
        """Raises Mismatch unless the check passes."""
        comparison, machine, terminate_pc = self._comparison, self._machine, self._terminate_pc
        try:
            self._start(start)
            is_at_terminate_pc = self._commit_all()
            is_limited = not is_at_terminate_pc and not comparison.done and comparison.steps_left <= 0
            if not (is_at_terminate_pc or is_limited):
                self._require_both_done()
            is_short = terminate_pc is not None and not is_at_terminate_pc and machine.pc != terminate_pc
            # LinxCore's runner counts only the reason terminate_pc as a success.
            has_failed = is_short or comparison.bad_ending()
            self._end("max_commits" if is_limited else "guest_exit" if has_failed else "terminate_pc")
        except Differs as differs:
            comparison.differ(differs)
        except Lost as lost:
            message = f"the simulator {lost}, after it had accepted {counted(self._seq, 'commit')}"
            comparison.fail("lost", message, comparison.difference())
        if is_limited:
            comparison.give_up()
        if is_short and not comparison.bad_ending():
            comparison.fail("unfinished", f"the program ended without reaching --terminate-pc {terminate_pc:#x}")
        return comparison.finish(f"reached {machine.place(terminate_pc or 0)}" if is_at_terminate_pc else None)

    def _start(self, start: Record) -> None:
        self._link.send(start)
        if self._machine.pes > 1:
            reply = self._link.receive()
            if reply.get("status") != "ok" or reply.get("pe") is None:
                raise Lost(f"answered the start with {_text_of(reply)}, and not with the pe of its first commit")
            self._note_next_pe(reply)

    def _commit_all(self) -> bool:
        """Says whether it has stopped because every stream has committed the terminate pc."""
        unterminated = set(PES[: self._machine.pes])
        while self._next_pe is not None:
            self._machine.focus = self._next_pe
            if not (step := self._comparison.advance(lambda: None)):
                break
            self._commit(step)
            if step.pc == self._terminate_pc:
                unterminated.discard(step.pe)
                if not unterminated:
                    return True
        return False

    def _require_both_done(self) -> None:
        """With four PEs, one side may have a commit that the other cannot match."""
        comparison, pe = self._comparison, self._next_pe
        if self._machine.pes > 1 and pe is not None:
            hold_up = f"PE {pe} {self._machine.pe(pe).waits_for or 'has finished'}"
            cause = f"the program {comparison.ending}" if comparison.done else hold_up
            raise Differs("pe", "another", pe, f"the simulator has another commit of PE {pe}, but {cause}")
        if not comparison.done:
            comparison.finish()  # That fails, and names a PE that has more to do.

    def _commit(self, step: Step) -> None:
        for n, row in enumerate(self._rows(step)):
            row = {"pe": step.pe} | row if self._machine.pes > 1 else row
            with suppress(Closed):  # The runner may have given a reason before it closed the socket.
                self._link.send({"type": "commit", "seq": self._seq} | row)
            self._judge(reply := self._link.receive(), step)
            if self._machine.pes > 1:
                self._note_next_pe(reply)
            self._seq += 1
            compared = {key: value for key, value in row.items() if key not in self._ignored}
            self._comparison.take(read_commit(Fields(compared, "", 10), None), None if n else step)

    def _note_next_pe(self, reply: Record) -> None:
        pe = None if reply.get("pe") is None else _value(reply["pe"])
        if isinstance(pe, str) or pe not in (None, *PES):
            raise Lost(f"answered with {_text_of(reply)}, whose pe is not 0 to 3")
        self._next_pe = pe

    def _judge(self, reply: Record, step: Step | None = None) -> None:
        if reply.get("status") == "mismatch":
            field = reply.get("field")
            name = field if isinstance(field, str) and field.isprintable() else "an unnamed field"
            detail = f"the simulator refused commit {self._seq}"
            if name == "wb_valid" and step and any(write.selector in QUEUES for write in step.writes):
                detail += "; say --unchecked queues if, and only if, the RTL does not report writes to T and U"
            raise Differs(name, _value(reply.get("qemu")), _value(reply.get("dut")), detail)
        checked = reply.get("checked", [])
        is_understood = isinstance(checked, list) and all(each in _BEYOND_PROTOCOL for each in checked)
        if reply.get("status") != "ok" or _value(reply.get("seq")) != self._seq or not is_understood:
            raise Lost(f"answered commit {self._seq} with {_text_of(reply)}")
        self._ignored.difference_update(checked)

    def _end(self, reason: str) -> None:
        """The runner answers by closing the socket, by agreeing, or by objecting that the RTL has commits left over."""
        try:
            self._link.send({"type": "end", "reason": reason})
        except Closed:
            self._judge(self._link.receive())  # The runner may have given a reason before it closed the socket.
            raise
        with suppress(OSError):
            self._link.socket.shutdown(socket.SHUT_WR)
        with suppress(Closed):
            reply = self._link.receive()
            # A spare reply to a commit is no answer to the end.
            if reply.get("status") != "ok" or _value(reply.get("seq", self._seq)) != self._seq:
                self._judge(reply)


def _text_of(reply: Record) -> str:
    return shown(json.dumps(reply, separators=(",", ":")))


def _value(value: Any) -> int | str:
    try:
        return word_of(value)
    except BadValue:
        return "not given" if value is None else str(value)[:200]


def snapshot_path(socket_path: StrPath, snapshot: StrPath | None) -> Path:
    return Path(snapshot or f"{socket_path}.snapshot").absolute()


def cosim(
    machine: Machine,
    socket_path: StrPath,
    *,
    snapshot: StrPath | None = None,
    ranges: Sequence[range] = (),
    trigger_pc: int | None = None,
    terminate_pc: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    **rules: Any,
) -> Report:
    """Runs alone up to `trigger_pc`, saves the memory, and from there goes in lockstep with the runner.

    The rules are the options of Reference.
    """
    if machine.pes > 1 and trigger_pc is not None:
        raise NotModelledError("--trigger-pc does not go with four PEs, as the other three may be inside blocks there")
    comparison = Comparison(machine, str(socket_path), **rules)
    notes = []
    try:
        if trigger_pc is not None:
            _run_to(trigger_pc, comparison)
        if unpassed := ", ".join(_unpassed_registers(machine)):
            notes.append(f"the protocol passes only sp and ra, but {unpassed} did not start at zero")
        link = Link(str(socket_path), timeout)
        with link.socket:
            path = snapshot_path(socket_path, snapshot)
            write_snapshot(path, machine.memory, ranges)
            start: Record = {"type": "start", "trigger_pc": machine.pc, "snapshot_path": str(path), "seq_base": 0}
            start |= _boot_fields(machine.pe(0))
            if machine.pes > 1:
                start["pes"] = [_boot_fields(machine.pe(pe)) for pe in PES]
            if terminate_pc is not None:
                start["terminate_pc"] = terminate_pc
            return _Session(comparison, link, terminate_pc).run(start)
    except Mismatch as mismatch:
        return replace(mismatch.report, notes=[*mismatch.report.notes, *notes])


def _boot_fields(pe: Pe) -> Record:
    return {"boot_pc": pe.pc, "boot_sp": pe.gpr["sp"], "boot_ra": pe.gpr["ra"]}


def _unpassed_registers(machine: Machine) -> list[str]:
    """The registers that the RTL cannot know of, although they are not zero."""
    names = [name for name in machine.gpr.names if name not in _PASSED_AT_START]
    return [name for name in names if any(machine.pe(pe).gpr[name] for pe in PES[: machine.pes])]


def _run_to(trigger_pc: int, comparison: Comparison) -> None:
    while comparison.machine.pc != trigger_pc or comparison.done:
        if comparison.advance(lambda: None):
            comparison.unchecked_steps += 1
        elif comparison.done:
            comparison.fail("empty", f"the program {comparison.ending} before the trigger {trigger_pc:#x}")
        else:
            comparison.give_up()
