"""The reasons to stop a run: breakpoints, watchpoints, and the commit of a block."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ptoref.debugger import values
from ptoref.errors import InputError
from ptoref.machine.machine import Machine


class Stop:
    needs_records = False

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def begin(self) -> None:
        """Notes the state that the next step starts from."""

    def hit(self) -> str | None:
        """Why to stop after the step that has just run."""
        raise NotImplementedError

    def notice_store(self, address: int, length: int) -> None:
        """Follows each store to bytes that anything watches."""


class Breakpoint(Stop):
    def __init__(self, machine: Machine, address: int) -> None:
        super().__init__(machine)
        self._address = address

    def __str__(self) -> str:
        return f"breakpoint at {self.machine.place(self._address)}"

    def hit(self) -> str | None:
        if self.machine.pes == 1:
            return str(self) if self.machine.pc == self._address else None
        step = self.machine.observer.step
        return str(self) if step.next_pc == self._address else None


class OperationBreakpoint(Stop):
    """Stops once the BSTART of a tile operation has run."""

    def __init__(self, machine: Machine, operation: str) -> None:
        super().__init__(machine)
        self._operation = operation
        self._pc = machine.pc

    def __str__(self) -> str:
        return f"breakpoint on {self._operation}"

    def begin(self) -> None:
        self._pc = self.machine.pc

    def hit(self) -> str | None:
        ran, self._pc = self._pc, self.machine.pc
        has_opened = ran != self._pc and self.machine.state.pe.block.start == ran
        return str(self) if has_opened and self.machine.pending_operation == self._operation else None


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

    def notice_store(self, address: int, length: int) -> None:
        self._was_written |= address < self._address + self._length and self._address < address + length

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

    def __str__(self) -> str:
        return f"{self._stop} if {' '.join(self._condition)}"

    def begin(self) -> None:
        self._stop.begin()

    def notice_store(self, address: int, length: int) -> None:
        self._stop.notice_store(address, length)

    def hit(self) -> str | None:
        reason = self._stop.hit()
        if not reason:
            return None
        with self.machine.streams.visiting(self.machine.observer.step.pe if self.machine.pes > 1 else 0):
            return reason if values.holds(self._condition, self.machine) else None


class Commit(Stop):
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

    def __init__(self, machine: Machine) -> None:
        self.last_pe: int | None = None  # of four, the one that has last hit any
        self._machine = machine
        self.numbered: dict[int, Stop] = {}
        self._added = 0
        self._guest: Stop | None = None
        self._machine_notice = machine.memory.on_watched_write
        machine.memory.on_watched_write = self._notice_store

    def add(self, stop: Stop) -> int:
        self._added += 1
        self.numbered[self._added] = stop
        return self._added

    def remove(self, number: int) -> None:
        if self.numbered.pop(number, None) is None:
            raise InputError(f"there is no breakpoint or watchpoint {number}; `stops` lists them")

    @contextmanager
    def hearing(self, guest: Stop) -> Iterator[Stop]:
        """For one command, a stop of the debugger's own hears of stores, and has its say in `hit`."""
        self._guest = guest
        try:
            yield guest
        finally:
            self._guest = None

    def begin(self) -> None:
        for stop in filter(None, (*self.numbered.values(), self._guest)):
            stop.begin()

    def hit(self) -> str | None:
        reasons = [f"#{number} {reason}" for number, stop in self.numbered.items() if (reason := stop.hit())]
        if reasons and self._machine.pes > 1:
            self.last_pe = self._machine.observer.step.pe
        if self._guest and (reason := self._guest.hit()):
            reasons.append(reason)
        return "\n".join(reasons) or None

    def _notice_store(self, address: int, length: int) -> None:
        self._machine_notice(address, length)
        for stop in filter(None, (*self.numbered.values(), self._guest)):
            stop.notice_store(address, length)
