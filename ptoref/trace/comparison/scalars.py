"""Compares the register writes and the accesses of one instruction. Its rows must give each kind in order."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from ptoref.machine.machine import Machine
from ptoref.machine.records import Access, RegisterUse, Step
from ptoref.trace.commit import KEPT, QUEUES, REGISTERS, Commit, SeenAccess
from ptoref.trace.comparison.tally import Tally
from ptoref.trace.readers.values import WORD
from ptoref.trace.report import Differs, same
from ptoref.trace.report.wording import access_text, write_text
from ptoref.trace.waivers import Kinds

_Effect = TypeVar("_Effect")
_WRITE_FIELDS = ("wb_valid", "wb_rd", "wb_data")
_ACCESS_FIELDS = ("mem_valid", "mem_is_store", "mem_addr", "mem_size", "mem_wdata", "mem_rdata")


def write_kinds(write: RegisterUse, *, in_bare_slot: bool, of_frame: bool = False, is_further: bool = False) -> Kinds:
    is_queue = write.selector in QUEUES
    belongs = {"slot-writes": in_bare_slot, "frames": of_frame, "queues": is_queue, "writes": is_further}
    return tuple(kind for kind, does in (belongs | {"registers": not is_queue}).items() if does)


class _Owed(Generic[_Effect]):
    """The effects of one kind that the trace must show, in order. An effect that it skips can no longer be shown."""

    def __init__(self, effects: Sequence[_Effect]) -> None:
        self.all = effects
        self.shown = 0
        self._passed_over: list[_Effect] = []
        self._next = 0

    @property
    def has_more(self) -> bool:
        return self._next < len(self.all)

    @property
    def unshown(self) -> list[_Effect]:
        return [*self._passed_over, *self.all[self._next :]]

    def claim(self, *preferences: Callable[[_Effect], bool]) -> _Effect | None:
        """Takes an effect for a row: the first that meets a preference, trying those in turn, or else the next."""
        if not self.has_more:
            return None
        left = range(self._next, len(self.all))
        found = next((n for prefers in preferences for n in left if prefers(self.all[n])), self._next)
        self._passed_over += self.all[self._next : found]
        self._next = found + 1
        self.shown += 1
        return self.all[found]


class Writes(_Owed[RegisterUse]):
    def __init__(self, step: Step, machine: Machine, tally: Tally) -> None:
        super().__init__([write for write in step.writes if write.selector in KEPT])
        self._step, self._gpr, self._tally = step, machine.gpr, tally
        self._discards = [write.selector for write in step.writes if write.selector not in KEPT]

    def take(self, commit: Commit, is_command: bool) -> None:
        if commit.writes:
            for n, write in enumerate(commit.writes):
                self._take(write, ("writes", f"writes[{n}].rd", f"writes[{n}].data"))
            self._same_as_list(commit.write, commit.writes)
        elif commit.write:
            self._take(commit.write, _WRITE_FIELDS)
        if (copy := commit.destination) and copy not in self._step.writes and not self._is_discard(copy, commit):
            expected = next((each for each in self._step.writes if each.selector == copy.selector), commit.write)
            self._same(expected, copy, ("dst_valid", "dst_reg", "dst_data"))
        for name, source in commit.sources:
            self._check_source(name, source, is_command)

    def finish(self, last: Commit, of_frame: bool) -> None:
        for write in self.unshown:
            kinds = write_kinds(write, in_bare_slot=last.is_bare_slot, of_frame=of_frame, is_further=self.shown > 0)
            field = "writes" if last.all_writes or write.selector in QUEUES else "wb_valid"
            self._tally.lacks(kinds, field, f"the write {self._text(write)}")

    def _take(self, seen: RegisterUse, fields: Sequence[str]) -> None:
        if seen.selector not in self._discards:
            self._same(self.claim(seen.__eq__, lambda write: write.selector == seen.selector), seen, fields)
            self._tally.compared["register writes"] += 1

    def _is_discard(self, copy: RegisterUse, commit: Commit) -> bool:
        """QEMU gives 0 for a discarded result, and may give register 0 for a result that no field names."""
        return copy.selector in self._discards or (copy.selector == 0 and commit.write is not None)

    def _same(self, expected: RegisterUse | None, seen: RegisterUse, fields: Sequence[str]) -> None:
        if expected is None:
            raise Differs(fields[0], 0, 1, f"the trace has a write too many: {self._text(seen)}")
        if expected != seen:
            detail = f"the reference writes {self._text(expected)}, and the trace {self._text(seen)}"
            same(fields[1], expected.selector, seen.selector, detail)
            same(fields[2], expected.value, seen.value, detail)

    def _same_as_list(self, flat: RegisterUse | None, listed: Sequence[RegisterUse]) -> None:
        first = next((each for each in listed if each.selector in REGISTERS), None)
        if flat and flat != listed[0]:
            self._same(first, flat, _WRITE_FIELDS)
        elif first and not flat:
            raise Differs("wb_valid", 1, 0, f"only the list has the write {self._text(first)}")

    def _check_source(self, name: str, source: RegisterUse, is_command: bool) -> None:
        """Simulators differ on which operand is source 0, so this checks only that the register held the value."""
        selector, value = source
        held = [value for read, value in self._step.reads if read == selector]
        written = [each.value for each in self.all if each.selector == selector and selector in REGISTERS]
        if not held and not written and selector < len(self._gpr):
            held = [self._gpr[selector]]
        if held and not (value in held or (is_command and value in written)):
            raise Differs(f"{name}_data", held[0], value, f"this is the value of source register {selector}")
        self._tally.compared["source values"] += bool(held)

    def _text(self, write: RegisterUse) -> str:
        return write_text(write, self._gpr.names)


class Accesses(_Owed[Access]):
    """The loads and stores of a scalar instruction or a command."""

    def __init__(self, step: Step, tally: Tally) -> None:
        super().__init__(step.accesses)
        self._step, self._tally = step, tally
        self._has_store = any(access.is_store for access in step.accesses)

    def take(self, commit: Commit) -> None:
        if not commit.accesses:
            for seen in commit.access:
                self._take(seen, _ACCESS_FIELDS)
            return
        listed = [self._take(seen, _listed_fields(n)) for n, seen in enumerate(commit.accesses)]
        same("mem_valid", 1, len(commit.access[-1:]), "only the list has the accesses")
        self._same(next((each for each in listed if each.is_store), listed[0]), commit.access[-1], _ACCESS_FIELDS)

    def finish(self, last: Commit, of_frame: bool) -> None:
        for access in self.unshown:
            is_copied = self._has_store and not access.is_store and self.shown > 0
            belongs = {"frames": of_frame, "copy-loads": is_copied, "accesses": self.shown > 0, "memory": True}
            kinds = tuple(kind for kind, does in belongs.items() if does)
            self._tally.lacks(kinds, "accesses" if last.all_accesses else "mem_valid", f"the {access_text(access)}")

    def _take(self, seen: SeenAccess, fields: Sequence[str]) -> Access:
        # A row that does not say which it is shows the store of an atomic or a copy, not the load.
        is_store = self._has_store if seen.is_store is None else seen.is_store
        expected = self.claim(
            lambda access: access.is_store == is_store and seen.address in (None, access.address),
            lambda access: seen.is_store is None and access.address == seen.address,
            lambda access: access.is_store == is_store,
        )
        if not expected:
            raise Differs(fields[0], 0, 1, "the trace has an access too many")
        self._same(expected, seen, fields)
        self._tally.compared["memory accesses"] += 1
        return expected

    def _same(self, expected: Access, seen: SeenAccess, fields: Sequence[str]) -> None:
        _, direction, address, size, stored, loaded = fields
        data_field, data = (stored, seen.stored) if expected.is_store else (loaded, seen.loaded)
        if data is not None and data != expected.value and self._is_widened(expected, data):
            data = expected.value
        for field, right, actual in (
            (direction, expected.is_store, seen.is_store),
            (address, expected.address, seen.address),
            (size, expected.size, seen.size),
            (data_field, expected.value, data),
        ):
            if actual is None:
                kinds = ("direction", "memory") if field == direction else ("memory",)
                self._tally.lacks(kinds, field, f"{field} of the {access_text(expected)}")
            elif actual != right:
                raise Differs(field, int(right), int(actual), f"the reference has the {access_text(expected)}")

    def _is_widened(self, access: Access, data: int) -> bool:
        """A simulator may show a narrow value with its sign, or as the whole register that was stored."""
        span = 1 << 8 * access.size
        signed = (access.value - span) % WORD if access.value >= span // 2 else access.value
        registers = [value for _, value in self._step.reads] if access.is_store else []
        return data % span == access.value and data in (signed, *registers)


def _listed_fields(n: int) -> tuple[str, ...]:
    return "accesses", *(f"accesses[{n}].{key}" for key in ("is_store", "addr", "size", "data", "data"))
