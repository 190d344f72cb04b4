"""QEMU's part in LinxCore's lockstep protocol: the reference sends each commit, and the RTL's runner judges it."""

import json
import socket
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ptoref.errors import InputError
from ptoref.files import MIB, StrPath
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.trace.checker import RECENT
from ptoref.trace.instruction import is_command
from ptoref.trace.report import Differs, Report, Verdict, counted, difference_at, ending
from ptoref.trace.rows import KEPT, Record
from ptoref.trace.snapshot import write_snapshot
from ptoref.trace.values import BadValue, shown, word_of
from ptoref.trace.writer import closing_fields, commit_fields, encode, record_of

DEFAULT_TIMEOUT = 30.0
MAX_REPLY = MIB
_PASSED_AT_START = ("zero", "sp", "ra")


class _Lost(Exception):
    """The runner has stopped keeping to the protocol. The message says how."""


class _Silent(_Lost):
    pass


class _Closed(_Lost):
    pass


def rows_of(step: Step, machine: Machine) -> list[Record]:
    """The commits that QEMU sends for an instruction: a command has one for each store, or for each register."""
    if not step.accesses or not is_command(step, machine):
        return [record_of(step)]
    writes = [[write] for write in step.writes if write.selector in KEPT]
    accesses = [[each] for each in step.accesses if each.is_store] or [[each] for each in step.accesses]
    # A frame command moves the stack pointer first, unless it is finishing after a fault.
    alone = len(writes) > (0 if accesses[0][0].is_store else len(accesses))
    rows = [commit_fields(step, *pair) for pair in zip_longest(writes, [[]] * alone + accesses, fillvalue=())]
    rows[-1] |= closing_fields(step)
    return rows


class _Link:
    """Lines of JSON on a Unix socket. The timeout is for a whole reply, however slowly it trickles in."""

    def __init__(self, path: str, timeout: float) -> None:
        self.socket = _connect(path, timeout)
        self._timeout = timeout
        self._received = b""

    def send(self, message: Record) -> None:
        self.socket.settimeout(self._timeout)
        try:
            self.socket.sendall(encode(message).encode() + b"\n")
        except TimeoutError:
            raise _Silent(f"went silent: it read nothing for {self._timeout:g} s") from None
        except ConnectionError:
            raise _Closed("disconnected") from None

    def receive(self) -> Record:
        deadline = time.monotonic() + self._timeout
        while b"\n" not in self._received:
            if len(self._received) > MAX_REPLY:
                raise _Lost(f"sent a line of more than {MAX_REPLY // MIB} MiB")
            try:
                self.socket.settimeout(max(deadline - time.monotonic(), 1e-6))
                data = self.socket.recv(1 << 16)
            except TimeoutError:
                kind = _Lost if self._received else _Silent
                raise kind(f"went silent: no reply in {self._timeout:g} s (--timeout)") from None
            except ConnectionResetError:
                raise _Lost("disconnected without reading all that it was sent") from None
            if not data and not self._received:
                raise _Closed("disconnected")
            self._received = (self._received + (data or b"\n")).lstrip()
        line, _, rest = self._received.partition(b"\n")
        self._received = rest.lstrip()
        with suppress(ValueError, RecursionError):
            if isinstance(reply := json.loads(line), dict):
                return reply
        raise _Lost(f"sent a line that is no JSON object: {shown(line.decode(errors='replace'))}")


def _connect(path: str, timeout: float) -> socket.socket:
    """The runner may have been started at the same moment, so this waits for it."""
    deadline = time.monotonic() + timeout
    while True:
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
        connection.settimeout(timeout)
        try:
            connection.connect(path)
        except OSError as error:
            connection.close()
            may_come = isinstance(error, FileNotFoundError | ConnectionRefusedError | BlockingIOError)
            if not may_come or (Path(path).exists() and not Path(path).is_socket()):
                raise InputError(f"{path}: cannot connect to it as a socket: {error.strerror or error}") from None
            if time.monotonic() > deadline:
                raise InputError(f"{path}: no simulator listened there within {timeout:g} s (--timeout)") from None
            time.sleep(0.02)
        else:
            return connection


class _Session:
    def __init__(self, machine: Machine, link: _Link, name: str) -> None:
        self._machine, self._link, self._name = machine, link, name
        self._recent: deque[Step] = deque(maxlen=RECENT)
        self._seq = self._steps = 0
        self._notes: list[str] = []

    def run(self, start: Record, terminate_pc: int | None, max_steps: int | None) -> Report:
        machine = self._machine
        if unpassed := [
            n for n, v in zip(machine.gpr.names, machine.gpr, strict=True) if v and n not in _PASSED_AT_START
        ]:
            self._notes.append(f"the protocol passes only sp and ra, but {', '.join(unpassed)} did not start at zero")
        try:
            self._link.send(start)
            reason = self._commit_all(terminate_pc, max_steps)
            self._end(reason)
        except Differs as differs:
            return self._report("mismatch", f"{differs.field} differs at step {machine.steps:,}", differs)
        except _Lost as lost:
            return self._report("lost", f"the simulator {lost}, after it had accepted {counted(self._seq, 'commit')}")
        steps = counted(self._steps, "instruction")
        if reason == "max_commits":
            return self._report("limit", f"gave up after {steps}; --max-steps raises the limit")
        if not self._steps:
            return self._report("empty", "the program ended before its first commit")
        last = self._recent[-1]
        if terminate_pc not in (None, last.pc):
            self._notes.append(f"the program ended without reaching the terminate pc, {terminate_pc:#x}")
        end = f"reached {machine.place(last.pc)}" if last.pc == terminate_pc else ending(machine, last)
        if machine.exit_status:
            return self._report("guest_failed", f"all commits match, but the program {ending(machine, last)}")
        return self._report("match", f"all {steps} match; the program {end}")

    def _commit_all(self, terminate_pc: int | None, max_steps: int | None) -> str:
        machine = self._machine
        while (max_steps is None or machine.steps < max_steps) and (step := machine.step()):
            self._steps += 1
            self._recent.append(step)
            for row in rows_of(step, machine):
                with suppress(_Closed):  # Before it closed, it may have said why.
                    self._link.send({"type": "commit", "seq": self._seq} | row)
                self._judge(self._link.receive())
                self._seq += 1
            if step.pc == terminate_pc:
                return "terminate_pc"
            if step.fault and not machine.is_handled(step.fault):
                return "guest_exit"
        if not machine.finished:
            return "max_commits"
        return "terminate_pc" if machine.exit_status is None else "guest_exit"

    def _judge(self, reply: Record) -> None:
        if reply.get("status") == "mismatch":
            field = reply.get("field")
            name = field if isinstance(field, str) and field.isprintable() else "an unnamed field"
            detail = f"the simulator refused commit {self._seq}"
            raise Differs(name, _value(reply.get("qemu")), _value(reply.get("dut")), detail)
        if reply.get("status") != "ok" or _value(reply.get("seq")) != self._seq:
            raise _Lost(f"answered commit {self._seq} with {shown(encode(reply))}")

    def _end(self, reason: str) -> None:
        """The runner answers only to object, as it does when the RTL has commits left over."""
        try:
            self._link.send({"type": "end", "reason": reason})
        except _Closed:
            self._judge(self._link.receive())  # Before it closed, it may have said why.
            raise
        with suppress(OSError):
            self._link.socket.shutdown(socket.SHUT_WR)
        try:
            reply = self._link.receive()
            if reply.get("status") != "ok":
                self._judge(reply)
        except _Closed:
            pass
        except _Silent:
            self._notes.append("the simulator neither objected to the end nor closed the socket")

    def _report(self, verdict: Verdict, message: str, differs: Differs | None = None) -> Report:
        has_place = self._recent and verdict in ("mismatch", "lost")
        difference = (
            difference_at(self._recent, self._machine.steps, self._machine, None, differs) if has_place else None
        )
        return Report(
            verdict, message, self._name, records=self._seq, steps=self._steps, notes=self._notes, difference=difference
        )


def _value(value: Any) -> int | str:
    try:
        return word_of(value)
    except BadValue:
        return "not given" if value is None else str(value)[:200]


def cosim(
    machine: Machine,
    socket_path: StrPath,
    *,
    snapshot: StrPath | None = None,
    ranges: Sequence[range] = (),
    trigger_pc: int | None = None,
    terminate_pc: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    max_steps: int | None = None,
) -> Report:
    """Runs alone up to `trigger_pc`, saves the memory, and from there goes in lockstep with the runner."""
    name = str(socket_path)
    while trigger_pc is not None and machine.pc != trigger_pc:
        if max_steps is not None and machine.steps >= max_steps:
            return Report("limit", f"gave up before the trigger {trigger_pc:#x}; --max-steps raises the limit", name)
        step = machine.step()
        if not step or (step.fault and not machine.is_handled(step.fault)):
            return Report("empty", f"the program {ending(machine, step)} before the trigger {trigger_pc:#x}", name)

    link = _Link(name, timeout)
    with link.socket:
        snapshot = Path(snapshot or f"{name}.snapshot").absolute()
        write_snapshot(snapshot, machine.memory, ranges)
        start: Record = {"type": "start", "trigger_pc": machine.pc, "snapshot_path": str(snapshot), "seq_base": 0}
        start |= {"boot_pc": machine.pc, "boot_sp": machine.gpr["sp"], "boot_ra": machine.gpr["ra"]}
        if terminate_pc is not None:
            start["terminate_pc"] = terminate_pc
        return _Session(machine, link, name).run(start, terminate_pc, max_steps)
