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
_BEYOND_PROTOCOL = ("flags", *LISTS)  # A runner that compares these says so.


class _Session:
    def __init__(self, comparison: Comparison, link: Link, terminate_pc: int | None) -> None:
        self._comparison, self._machine, self._link = comparison, comparison.machine, link
        self._terminate_pc = terminate_pc
        self._rows = LinxCoreRows(has_queues="queues" not in comparison.tally.waivers.kinds, in_lockstep=True)
        self._ignored = set(_BEYOND_PROTOCOL)
        self._seq = 0

    def run(self, start: Record) -> Report:
        """Raises Mismatch unless it passes."""
        comparison, machine, terminate_pc = self._comparison, self._machine, self._terminate_pc
        try:
            self._link.send(start)
            is_at_terminate_pc = self._commit_all()
            is_limited = not is_at_terminate_pc and not comparison.done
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

    def _commit_all(self) -> bool:
        """Says whether the terminate pc ended it."""
        while step := self._comparison.advance(lambda: None):
            self._commit(step)
            if step.pc == self._terminate_pc:
                return True
        return False

    def _commit(self, step: Step) -> None:
        for n, row in enumerate(self._rows(step)):
            with suppress(Closed):  # Before it closed, it may have said why.
                self._link.send({"type": "commit", "seq": self._seq} | row)
            self._judge(self._link.receive(), step)
            self._seq += 1
            compared = {key: value for key, value in row.items() if key not in self._ignored}
            self._comparison.take(read_commit(Fields(compared, "", 10), None), None if n else step)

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
            raise Lost(f"answered commit {self._seq} with {shown(json.dumps(reply, separators=(',', ':')))}")
        self._ignored.difference_update(checked)

    def _end(self, reason: str) -> None:
        """The runner's last word is to close the socket, to agree, or to object that the RTL has commits left over."""
        try:
            self._link.send({"type": "end", "reason": reason})
        except Closed:
            self._judge(self._link.receive())  # Before it closed, it may have said why.
            raise
        with suppress(OSError):
            self._link.socket.shutdown(socket.SHUT_WR)
        with suppress(Closed):
            reply = self._link.receive()
            # A spare reply to a commit is no answer to the end.
            if reply.get("status") != "ok" or _value(reply.get("seq", self._seq)) != self._seq:
                self._judge(reply)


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
    if machine.pes > 1:
        raise NotModelledError("LinxCore's protocol has one stream of instructions, so cosim cannot go with four PEs")
    comparison = Comparison(machine, str(socket_path), **rules)
    notes = []
    try:
        if trigger_pc is not None:
            _run_to(trigger_pc, comparison)
        registers = zip(machine.gpr.names, machine.gpr, strict=True)
        if unpassed := ", ".join(name for name, value in registers if value and name not in _PASSED_AT_START):
            notes.append(f"the protocol passes only sp and ra, but {unpassed} did not start at zero")
        link = Link(str(socket_path), timeout)
        with link.socket:
            path = snapshot_path(socket_path, snapshot)
            write_snapshot(path, machine.memory, ranges)
            start: Record = {"type": "start", "trigger_pc": machine.pc, "snapshot_path": str(path), "seq_base": 0}
            start |= {"boot_pc": machine.pc, "boot_sp": machine.gpr["sp"], "boot_ra": machine.gpr["ra"]}
            if terminate_pc is not None:
                start["terminate_pc"] = terminate_pc
            return _Session(comparison, link, terminate_pc).run(start)
    except Mismatch as mismatch:
        return replace(mismatch.report, notes=[*mismatch.report.notes, *notes])


def _run_to(trigger_pc: int, comparison: Comparison) -> None:
    while comparison.machine.pc != trigger_pc or comparison.done:
        if comparison.advance(lambda: None):
            comparison.unchecked_steps += 1
        elif comparison.done:
            comparison.fail("empty", f"the program {comparison.ending} before the trigger {trigger_pc:#x}")
        else:
            comparison.give_up()
