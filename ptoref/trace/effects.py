"""Compares one instruction with the row, or the rows, in which a trace reports it."""

from collections import deque
from collections.abc import Sequence

from ptoref.machine.machine import Machine
from ptoref.machine.records import Access, RegisterUse, Step
from ptoref.trace.carried import Carried, Extra
from ptoref.trace.dialects import Dialect
from ptoref.trace.report import Differs, access_text, write_text
from ptoref.trace.rows import KEPT, QUEUES, REGISTERS, Row, SeenAccess
from ptoref.trace.values import WORD

_FLAT_ACCESS = ("mem_valid", "mem_is_store", "mem_addr", "mem_size", "mem_wdata", "mem_rdata")


class Unreadable(Exception):
    """This field turns out to matter, but it could not be read."""


def same(field: str, expected: int, actual: int, detail: str = "") -> None:
    if expected != actual:
        raise Differs(field, expected, actual, detail)


class Writes:
    """The register writes of an instruction, which its rows must give in order."""

    def __init__(self, step: Step, is_command: bool, machine: Machine, dialect: Dialect, carried: Carried) -> None:
        self._step, self._is_command, self._machine = step, is_command, machine
        self._fields, self._has_queues, self._carried = dialect.write, dialect.has_queues, carried
        self.left = deque(write for write in step.writes if write.selector in KEPT)
        self._passed_over: list[RegisterUse] = []
        self._bare_line: int | None = None  # of a row without a result, which takes the blame if one is skipped
        self._reported = 0

    def take(self, row: Row, is_only_row: bool) -> None:
        if row.writes is not None:
            self._carried.has(Extra.MORE_WRITES, row.line)
            for n, write in enumerate(row.writes):
                self._take(write, ("writes", f"writes[{n}].rd", f"writes[{n}].data"), row.line, any_order=False)
            self._same_as_list(row.write, row.writes)
        elif row.write:
            self._take(row.write, self._fields, row.line, any_order=is_only_row and not self._is_command)
        self._bare_line = None if row.all_writes else self._bare_line or row.line
        if self._is_command and row.all_accesses and self.left and not self._reported:
            # A frame command moves the stack pointer before it touches memory.
            detail = f"the trace lacks the write {self._text(self.left[0])}"
            raise Differs(self._fields[0], 1, 0, detail, line=self._bare_line)
        if (copy := row.destination) and copy not in self._step.writes and (copy.selector or not row.write):
            expected = next((each for each in self._step.writes if each.selector == copy.selector), row.write)
            self._same(expected, copy, ("dst_valid", "dst_reg", "dst_data"))
        self._check_sources(row)

    def finish(self, row: Row) -> None:
        if self._reported > 1 and not self._is_command:
            self._carried.has(Extra.MORE_WRITES, row.line)
        # One row has room for one result.
        room = (Extra.MORE_WRITES,) if self._reported and not self._is_command else ()
        for write in (*self._passed_over, *self.left):
            excuses = (Extra.QUEUES, *room) if write.selector in QUEUES and not self._has_queues else room
            if not excuses:
                detail = f"the trace lacks the write {self._text(write)}"
                raise Differs(self._fields[0] if row.writes is None else "writes", 1, 0, detail)
            self._carried.lacks(*excuses)

    def _text(self, write: RegisterUse) -> str:
        return write_text(write, self._machine.gpr.names)

    def _take(self, seen: RegisterUse, fields: Sequence[str], line: int, any_order: bool) -> None:
        if seen.selector not in KEPT and any(each.selector == seen.selector for each in self._step.writes):
            return
        if any_order:  # Of two results for one register, the second stays.
            expected = next((each for each in reversed(self.left) if each.selector == seen.selector), None)
        else:
            while len(self.left) > 1 and self.left[0].selector in QUEUES and seen.selector not in QUEUES:
                self._passed_over.append(self.left.popleft())
            expected = None
        expected = expected or next(iter(self.left), None)
        if expected and expected != seen and self._bare_line and seen in self.left:
            raise Differs(fields[0], 1, 0, f"the trace lacks the write {self._text(expected)}", line=self._bare_line)
        self._same(expected, seen, fields)
        self.left.remove(seen)
        self._reported += 1
        self._carried.compared["register writes"] += 1
        if seen.selector in QUEUES:
            self._carried.has(Extra.QUEUES, line)

    def _same(self, expected: RegisterUse | None, seen: RegisterUse, fields: Sequence[str]) -> None:
        if expected is None:
            raise Differs(fields[0], 0, 1, f"the trace has a write too many: {self._text(seen)}")
        if expected != seen:
            detail = f"the reference writes {self._text(expected)}, and the trace {self._text(seen)}"
            same(fields[1], expected.selector, seen.selector, detail)
            same(fields[2], expected.value, seen.value, detail)

    def _same_as_list(self, flat: RegisterUse | None, listed: list[RegisterUse]) -> None:
        first = next((each for each in listed if each.selector in REGISTERS), None)
        if flat and flat not in listed[:1]:
            self._same(first, flat, self._fields)
        elif first and not flat:
            raise Differs(self._fields[0], 1, 0, f"the trace lacks the write {self._text(first)}")

    def _check_sources(self, row: Row) -> None:
        """Which operand is source 0 is each simulator's own affair, but the register must have held that value."""
        step, gpr = self._step, self._machine.gpr
        for name, (selector, value) in row.sources:
            held = [value for source, value in step.reads if source == selector]
            written = [each.value for each in step.writes if each.selector == selector and selector in REGISTERS]
            if not held and not written and selector < len(gpr):
                held = [gpr[selector]]
            if held and not (value in held or (self._is_command and value in written)):
                raise Differs(f"{name}_data", held[0], value, f"this is the value of source register {selector}")
            self._carried.compared["source values"] += bool(held)


class Accesses:
    """The loads and stores of a scalar instruction or a command, which its rows must give in order."""

    def __init__(self, step: Step, is_command: bool, carried: Carried) -> None:
        self._step, self._is_command, self._carried = step, is_command, carried
        self.left = deque(step.accesses)
        stores = sum(access.is_store for access in step.accesses)
        # An instruction that stores may keep quiet about its loads.
        self._also_loads = 0 < stores < len(step.accesses)
        self._loads = Extra.ATOMIC_LOADS if self._also_loads and stores == 1 and not is_command else Extra.COPY_LOADS
        self._passed_over = 0
        self._bare_line: int | None = None  # of a row without an access, which takes the blame if one is skipped
        self._reported = 0

    def take(self, row: Row, is_only_row: bool) -> None:
        if not row.all_accesses:
            is_of_stack_pointer = self._is_command and self._step.writes and self._step.writes[0] in row.all_writes
            self._bare_line = None if is_of_stack_pointer else row.line
        if row.access:
            self._carried.note(Extra.DIRECTION, row.line, row.has_direction)
        if row.accesses is not None:
            self._carried.has(Extra.MORE_ACCESSES, row.line)
            self._carried.has(Extra.ATOMIC_LOADS, row.line)
            taken = [self._take(each, _listed(n), row.line, False) for n, each in enumerate(row.accesses)]
            self._same_as_list(row, taken)
        elif seen := row.access:
            is_atomic = self._loads is Extra.ATOMIC_LOADS
            any_order = is_only_row and not self._is_command and not is_atomic
            if is_atomic and is_only_row and not row.has_direction:
                seen = seen._replace(loaded=None)
            elif row.has_direction and seen.stored is not None and seen.loaded is not None:
                self._take(seen._replace(stored=None), _FLAT_ACCESS, row.line, any_order)
                seen, any_order = seen._replace(loaded=None), False
            self._take(seen, _FLAT_ACCESS, row.line, any_order, row.has_direction)

    def finish(self, row: Row, is_only_row: bool) -> None:
        if self._reported > 1 and not self._is_command and not self._also_loads:
            self._carried.has(Extra.MORE_ACCESSES, row.line)
        if self._passed_over:
            self._carried.lacks(self._loads)
        has_no_room = self._reported == 1 and is_only_row and not self._is_command
        if self.left and has_no_room and self._loads is not Extra.ATOMIC_LOADS:
            self._carried.lacks(Extra.MORE_ACCESSES)
        elif self.left:
            missed = next((each for each in self.left if each.is_store or not self._also_loads), self.left[0])
            field = "mem_valid" if row.accesses is None else "accesses"
            raise Differs(field, 1, 0, f"the trace lacks the {access_text(missed)}")

    def _take(
        self, seen: SeenAccess, fields: Sequence[str], line: int, any_order: bool, has_direction: bool = True
    ) -> Access:
        def could_be(access: Access) -> bool:
            goes_that_way = (seen.stored if access.is_store else seen.loaded) is not None
            return goes_that_way and access.address == seen.address

        expected = None
        if any_order:
            expected = next(filter(could_be, reversed(self.left)), None)
        elif self._also_loads:
            while len(self.left) > 1 and not self.left[0].is_store and not could_be(self.left[0]):
                self.left.popleft()
                self._passed_over += 1
        if not self.left:
            raise Differs(fields[0], 0, 1, f"the trace has an access too many, at {seen.address:#x}")
        expected = expected or self.left[0]
        if self._bare_line and not could_be(expected) and any(map(could_be, self.left)):
            raise Differs(fields[0], 1, 0, f"the trace lacks the {access_text(expected)}", line=self._bare_line)
        self._bare_line = None
        self._same(expected, seen, fields, has_direction)
        self.left.remove(expected)
        self._reported += 1
        self._carried.compared["memory accesses"] += 1
        if self._also_loads and not expected.is_store and not any_order:
            self._carried.has(self._loads, line)
        return expected

    def _same(self, expected: Access, seen: SeenAccess, fields: Sequence[str], has_direction: bool) -> None:
        _, direction, address, size, stored, loaded = fields
        data, field = (seen.stored, stored) if expected.is_store else (seen.loaded, loaded)
        detail = f"the reference has the {access_text(expected)}"
        if data is None and not has_direction:
            raise Unreadable(field)
        if data is None:
            same(direction, int(expected.is_store), int(seen.stored is not None), detail)
            raise Differs("mem_is_load", 1, 0, detail)
        same(address, expected.address, seen.address, detail)
        same(size, expected.size, seen.size, detail)
        if data != expected.value and not self._is_widened(expected, data):
            raise Differs(field, expected.value, data, detail)

    def _is_widened(self, access: Access, data: int) -> bool:
        """A simulator may show a narrow value with its sign, or as the whole register that was stored."""
        span = 1 << 8 * access.size
        signed = (access.value - span) % WORD if access.value >= span // 2 else access.value
        registers = [value for _, value in self._step.reads] if access.is_store else []
        return data % span == access.value and data in (signed, *registers)

    def _same_as_list(self, row: Row, listed: list[Access]) -> None:
        first = next((each for each in listed if each.is_store), next(iter(listed), None))
        same("mem_valid", int(first is not None), int(row.access is not None))
        if first and row.access:
            self._same(first, row.access, _FLAT_ACCESS, row.has_direction)


def _listed(n: int) -> tuple[str, ...]:
    return "accesses", *(f"accesses[{n}].{key}" for key in ("is_store", "addr", "size", "data", "data"))
