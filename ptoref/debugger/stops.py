"""The reasons to stop a run: breakpoints, watchpoints, and the commit of a block."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ptoref.debugger import values
from ptoref.debugger.timeline import Timeline
from ptoref.errors import InputError
from ptoref.machine.machine import Machine


class Stop:
    needs_records = False
    pauses: frozenset[int] | None = None  # as in StopCheck
    is_for_any_pe = False  # If so, `hit` is called with the PE that has moved in place, and not the one in focus.

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def begin(self) -> None:
        """Notes the state that the next step starts from."""

    def hit(self) -> str | None:
        """Why to stop after the step that has just run."""
        raise NotImplementedError

    def notice_store(self, address: int, length: int) -> bool:
        """Is called after each store to watched bytes, whoever watches them. Says whether it may be a hit."""
        return False


class Breakpoint(Stop):
    is_for_any_pe = True

    def __init__(self, machine: Machine, address: int) -> None:
        super().__init__(machine)
        self._address, self.pauses = address, frozenset([address])

    def __str__(self) -> str:
        return f"breakpoint at {self.machine.place(self._address)}"

    def hit(self) -> str | None:
        return str(self) if self.machine.pc == self._address else None


class OperationBreakpoint(Stop):
    """Stops once the BSTART of a tile operation has run."""

    is_for_any_pe = True

    def __init__(self, machine: Machine, operation: str) -> None:
        super().__init__(machine)
        self._operation = operation
        self._pc = machine.pc

    def __str__(self) -> str:
        return f"breakpoint on {self._operation}"

    def begin(self) -> None:
        self._pc = self.machine.pc

    def hit(self) -> str | None:
        machine = self.machine
        ran, self._pc = self._pc, machine.pc
        if machine.pes > 1:  # The step before may have been another PE's, but each step has a record.
            step = machine.observer.step
            ran = step.pc if step.pe == machine.focus else machine.pc
        has_opened = ran != machine.pc and machine.state.pe.block.start == ran
        return str(self) if has_opened and machine.pending_operation == self._operation else None


class RegisterWatch(Stop):
    def __init__(self, machine: Machine, name: str) -> None:
        super().__init__(machine)
        self._name = name
        self._number = None if name == "flags" else machine.gpr.number(name)
        self._value = self._read()

    def __str__(self) -> str:
        return f"watchpoint on {self._name}"

    def _read(self) -> int:
        return self.machine.flags if self._number is None else self.machine.gpr[self._number]

    def begin(self) -> None:
        self._value = self._read()

    def hit(self) -> str | None:
        old, self._value = self._value, self._read()
        return f"{self}: {old:#x} -> {self._value:#x}" if old != self._value else None


class MemoryWatch(Stop):
    """Stops at any store to its bytes, even one that leaves them as they were."""

    is_for_any_pe = True
    pauses = frozenset()
    _SHOWN_BYTES = 8

    def __init__(self, machine: Machine, address: int, length: int) -> None:
        super().__init__(machine)
        self._address, self._length = address, length
        self.begin()
        machine.memory.watch(address, length)

    def __str__(self) -> str:
        return f"watchpoint on {self._length} byte{'s' * (self._length > 1)} at {self.machine.place(self._address)}"

    def begin(self) -> None:
        self._content, self._was_written = self.machine.memory.read(self._address, self._length), False

    def notice_store(self, address: int, length: int) -> bool:
        self._was_written |= address < self._address + self._length and self._address < address + length
        return self._was_written

    def hit(self) -> str | None:
        if not self._was_written:
            return None
        old = self._content
        self.begin()
        new = self._content
        if old == new:
            return f"{self}: written, but unchanged"
        if self._length <= self._SHOWN_BYTES:
            return f"{self}: {int.from_bytes(old, 'little'):#x} -> {int.from_bytes(new, 'little'):#x}"
        changed = [offset for offset, (before, after) in enumerate(zip(old, new, strict=True)) if before != after]
        return f"{self}: {len(changed)} changed, the first at {self._address + changed[0]:#x}"


class Conditional(Stop):
    def __init__(self, stop: Stop, condition: Sequence[str]) -> None:
        super().__init__(stop.machine)
        values.holds(condition, self.machine)  # A mistake shows now, and not in the middle of a run.
        self._stop, self._condition = stop, condition
        self.is_for_any_pe, self.pauses = stop.is_for_any_pe, stop.pauses

    def __str__(self) -> str:
        return f"{self._stop} if {' '.join(self._condition)}"

    def begin(self) -> None:
        self._stop.begin()

    def notice_store(self, address: int, length: int) -> bool:
        return self._stop.notice_store(address, length)

    def hit(self) -> str | None:
        reason = self._stop.hit()
        return reason if reason and values.holds(self._condition, self.machine) else None


class BlockCommit(Stop):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.begin()

    def begin(self) -> None:
        self._pc, self._was_open = self.machine.pc, self.machine.state.pe.block.open

    def hit(self) -> str | None:
        block = self.machine.state.pe.block
        has_committed = self._was_open and (not block.open or block.start == self._pc)
        self.begin()
        return "a block has committed" if has_committed else None


class Stops:
    """The user's breakpoints and watchpoints, by number."""

    needs_records = False

    def __init__(self, timeline: Timeline) -> None:
        self.last_pe: int | None = None  # the PE that has last hit any of them
        self.numbered: dict[int, Stop] = {}
        self._timeline, self._machine = timeline, timeline.machine
        self._added = 0
        self._temporary: list[Stop] = []
        self._machine_notice = self._machine.memory.on_watched_write
        self._machine.memory.on_watched_write = self._notice_store

    @property
    def pauses(self) -> frozenset[int] | None:
        pauses = [stop.pauses for stop in (*self.numbered.values(), *self._temporary)]
        return None if None in pauses else frozenset().union(*filter(None, pauses))

    def add(self, stop: Stop) -> int:
        self._added += 1
        self.numbered[self._added] = stop
        return self._added

    def remove(self, number: int) -> None:
        if self.numbered.pop(number, None) is None:
            raise InputError(f"there is no breakpoint or watchpoint {number}; `stops` lists them")

    @contextmanager
    def including(self, stop: Stop) -> Iterator[Stop]:
        """Adds a stop that a command needs for itself, for as long as that command runs."""
        self._temporary.append(stop)
        try:
            yield stop
        finally:
            self._temporary.pop()

    def begin(self) -> None:
        for stop in (*self.numbered.values(), *self._temporary):
            stop.begin()

    def hit(self) -> str | None:
        reasons = [f"#{number} {reason}" for number, stop in self.numbered.items() if (reason := self._check(stop))]
        reasons += filter(None, (stop.hit() for stop in self._temporary))
        return "\n".join(reasons) or None

    def _check(self, stop: Stop) -> str | None:
        for pe in self._timeline.moved_pes if stop.is_for_any_pe else [self._machine.focus]:
            with self._machine.streams.visiting(pe):
                if reason := stop.hit():
                    self.last_pe = pe
                    return reason
        return None

    def _notice_store(self, address: int, length: int) -> None:
        self._machine_notice(address, length)
        for stop in (*self.numbered.values(), *self._temporary):
            if stop.notice_store(address, length):
                self._timeline.pause_soon()
