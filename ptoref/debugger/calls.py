"""The calls and traps that have yet to return. They are found by watching the run, so no stack need be readable."""

from typing import NamedTuple

from ptoref.debugger.stops import Stop
from ptoref.debugger.timeline import Timeline
from ptoref.machine.machine import Machine

_STEPS_BETWEEN_SAVED_STACKS = 4096


class Frame(NamedTuple):
    step: int  # the step at which the frame was entered
    site: int  # the block that called, or the pc that the trap saved
    entry: int
    return_address: int
    sp: int  # the caller's
    ring_bit: int  # for a trap, the bit of the ring that handles it; for a call, 0
    depth: int
    outer: "Frame | None"


def frames(innermost: Frame | None) -> list[Frame]:
    found = []
    while innermost:
        found.append(innermost)
        innermost = innermost.outer
    return found


def _depth(innermost: Frame | None) -> int:
    return innermost.depth if innermost else 0


class CallWatch(Stop):
    """Keeps `innermost` up to date. With `leaving`, it stops the run once that frame has gone."""

    def __init__(self, machine: Machine, innermost: Frame | None, leaving: Frame | None = None) -> None:
        super().__init__(machine)
        self.innermost, self._leaving = innermost, leaving
        labels = machine.state.program.labels("Transfer")
        self._calling = {labels.index("Call"), labels.index("IndirectCall")}
        self.begin()

    def begin(self) -> None:
        state = self.machine.state
        self._handlers = state.call.handlers_at_work()
        self._look_ahead()

    def _look_ahead(self) -> None:
        block = self.machine.state.pe.block
        self._pc = self.machine.pc
        self._call = (block.start, block.target) if block.open and block.transfer in self._calling else None

    def hit(self) -> str | None:
        machine, state, before = self.machine, self.machine.state, self.innermost
        handlers, pc = state.call.handlers_at_work(), machine.pc
        left, entered, self._handlers = self._handlers & ~handlers, handlers & ~self._handlers, handlers
        if left and (handler := next((each for each in frames(before) if each.ring_bit & left), None)):
            self.innermost = handler.outer
        # A trap may have come straight after the instruction.
        went_to = state.call.read_system_register(entered >> 1, "EBARG_TPC") if entered else pc
        if self._call and (not state.pe.block.open or state.pe.block.start == self._pc != self._call[0]):
            self._push(*self._call, state.pe.return_address, 0)
        elif (frame := self.innermost) and not frame.ring_bit and went_to == frame.return_address:
            # In a recursion, a deeper call may pass the same address.
            self.innermost = frame.outer if machine.gpr["sp"] >= frame.sp else frame
        has_left = self._leaving and _depth(self.innermost) < self._leaving.depth
        if entered:
            self._push(went_to, pc, went_to, entered)
        self._look_ahead()
        return f"returned from {machine.place(self._leaving.entry)}" if self._leaving and has_left else None

    def _push(self, site: int, entry: int, return_address: int, ring_bit: int) -> None:
        outer, sp = self.innermost, self.machine.gpr["sp"]
        self.innermost = Frame(self.machine.steps, site, entry, return_address, sp, ring_bit, _depth(outer) + 1, outer)


class CallStack:
    """Replays as little of the run as it can, by saving the stack that it found at earlier steps."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        pes = range(timeline.machine.pes)
        self._saved_by_pe: list[dict[int, Frame | None]] = [{timeline.first_step: None} for _ in pes]  # then by step

    def innermost(self) -> Frame | None:
        timeline, machine = self._timeline, self._timeline.machine
        now, saved = machine.steps, self._saved_by_pe[machine.focus]
        with timeline.coming_back():
            start = max(step for step in saved if step <= now)
            timeline.go_to(start)
            watch = CallWatch(machine, saved[start])
            while machine.steps < now and not (timeline.interrupted or timeline.ended):
                timeline.advance(min(now, machine.steps + _STEPS_BETWEEN_SAVED_STACKS), watch)
                saved[machine.steps] = watch.innermost
        return watch.innermost


def backtrace(machine: Machine, innermost: Frame | None) -> list[str]:
    lines = [f"#0 {machine.place(machine.pc)}"]
    for number, frame in enumerate(frames(innermost), 1):
        how = "trapped to" if frame.ring_bit else "called"
        lines.append(f"#{number} {machine.place(frame.site)} {how} {machine.place(frame.entry)} at step {frame.step}")
    return lines
