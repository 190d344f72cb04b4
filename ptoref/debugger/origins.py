"""The operands of an instruction, and the earlier instructions that produced them."""

import re
from itertools import islice
from typing import Literal, NamedTuple

from ptoref.debugger import values
from ptoref.debugger.data_views import summary
from ptoref.debugger.stops import MemoryWatch, Stop, Stops
from ptoref.debugger.timeline import Timeline
from ptoref.errors import InputError
from ptoref.machine.machine import Machine
from ptoref.machine.tiles import Tile
from ptoref.trace.report import Difference

_MOST_LOADS = 8
_MOST_STEPS_OF_OTHERS = 100_000  # that the other PEs may take before the PE in focus takes one


class Operand(NamedTuple):
    kind: Literal["register", "tile", "memory"]
    name: str  # for memory, the address and the length
    shown: str = ""
    value: int | None = None

    def __str__(self) -> str:
        return self.name if self.kind == "register" else f"{self.kind} {self.name}"


def operands(timeline: Timeline) -> list[Operand]:
    """What the next instruction reads, with the sources of the block that it commits."""
    machine = timeline.machine
    of_block = _block_operands(machine) if machine.pending_operation else []
    with timeline.coming_back():
        records = islice(iter(timeline.step, None), _MOST_STEPS_OF_OTHERS)
        record = next((each for each in records if each.pe == machine.focus), None)
    if record is None:
        raise InputError("no instruction runs next; `back` goes to the last one")
    names = machine.isa.spellings["source_register"]
    found = [_register(names[str(selector)].partition("|")[0], value) for selector, value in record.reads if selector]
    loads = [each for each in record.accesses if not each.is_store][:_MOST_LOADS]
    found += (Operand("memory", f"{each.address:#x} {each.size}", f"{each.value:#x}", each.value) for each in loads)
    return list(dict.fromkeys(found + (of_block if record.operation else [])))


def _register(name: str, value: int) -> Operand:
    return Operand("register", name, f"{value:#x}", value)


def _block_operands(machine: Machine) -> list[Operand]:
    header, bound = machine.state.pe.header, machine.state.pe.operands
    tiles = [machine.isa.local_tile_names[source] for source in bound.sources[: header.sources]]
    tiles += (f"S{number}" for number in bound.shared[: header.shared])
    found = [Operand("tile", name, summary(tile)) for name in tiles if (tile := _tile(machine, name))]
    return found + [
        _register(machine.gpr.names[n], machine.gpr[n]) for n in bound.registers if n and header.has_registers
    ]


def _tile(machine: Machine, name: str) -> Tile | None:
    try:
        return machine.tile(name)
    except InputError:
        return None


def suspect(listed: list[Operand], difference: Difference | None) -> Operand:
    """The operand that the trace has wrong, or else the only one."""
    field = (difference and difference.field) or ""
    if difference and re.fullmatch(r"src\d_data|mem_rdata|wb_data", field):
        kind = "register" if field.startswith("src") else "memory"
        wrong = [each for each in listed if each.kind == kind and each.value == difference.expected]
        listed = wrong or listed
    if len(listed) != 1:
        choices = " or ".join(f"`origin {each}`" for each in listed)
        raise InputError(f"say which operand: {choices}" if listed else "the next instruction has no operand")
    return listed[0]


def named(words: tuple[str, ...], machine: Machine) -> Operand:
    match words:
        case [kind, name] if kind.lower() == "tile":
            machine.tile(name)
            return Operand("tile", name.lower() if "#" in name else name.upper())
        case [kind, place, *length] if kind.lower() == "memory" and len(length) < 2:
            address, size = (
                values.evaluate(place, machine),
                values.count(length[0] if length else "8", machine, 1 << 20),
            )
            machine.memory.require_range("follow", address, size)
            return Operand("memory", f"{address:#x} {size}")
        case [text] if (name := text.removeprefix("$").lower()) not in ("pc", "flags"):
            if "#" in name:
                try:
                    values.evaluate(name, machine)
                except InputError as error:
                    raise InputError(f"{error}; for the tile, say `origin tile {name}`") from None
                return Operand("register", name)
            return Operand("register", machine.gpr.names[machine.gpr.number(name)])
    raise InputError("usage: origin [REGISTER | tile NAME | memory ADDRESS [LENGTH]]")


def go_to_producer(timeline: Timeline, stops: Stops, operand: Operand) -> bool:
    """Goes back to just after the instruction that wrote the operand. If none did, it goes to the first step."""
    machine, repeats = timeline.machine, 1
    check: Stop
    if operand.kind == "memory":
        with stops.including(MemoryWatch(machine, *(int(word, 0) for word in operand.name.split()))) as check:
            return bool(timeline.search_backwards(check, machine.steps))
    if operand.kind == "tile":
        check = (
            _TileWritten(machine, operand.name) if "#" in operand.name else _SharedTileWritten(timeline, operand.name)
        )
    else:
        destination, _, age = operand.name.partition("#")
        check, repeats = _RegisterWritten(timeline, destination, is_queue=bool(age)), int(age or 1)
    end = machine.steps
    while repeats > 0:
        if not timeline.search_backwards(check, end):
            return False
        end = machine.steps - 1
        repeats -= check.writes_at[machine.steps] if isinstance(check, _RegisterWritten) else 1
    return True


class _RegisterWritten(Stop):
    needs_records = True

    def __init__(self, timeline: Timeline, name: str, is_queue: bool) -> None:
        super().__init__(timeline.machine)
        self.writes_at: dict[int, int] = {}  # how many, by step, since an instruction may push twice
        spellings = self.machine.isa.spellings["destination_register"].items()
        self._selectors = {int(selector) for selector, text in spellings if text.partition("|")[0] == name}
        # The return from a trap restores the queues, so what a handler has pushed does not count.
        self._handlers = self.machine.state.call.handlers_at_work() if is_queue else None
        self._timeline = timeline
        self.begin()

    def begin(self) -> None:
        self._counts = self._handlers is None or not self.machine.state.call.handlers_at_work() & ~self._handlers

    def hit(self) -> str | None:
        record, counts = self._timeline.latest, self._counts
        self.begin()
        counts = counts and record is not None and record.pe == self.machine.focus
        if counts and record and (writes := sum(write.selector in self._selectors for write in record.writes)):
            self.writes_at[self.machine.steps] = writes
            return "written"
        return None


class _TileWritten(Stop):
    """A tile's name changes as it ages, so this follows its place in the count of tiles that its hand was given."""

    def __init__(self, machine: Machine, name: str) -> None:
        super().__init__(machine)
        self._hand, age = divmod(machine.isa.local_tile_names.index(name), machine.isa.ages)
        self._number = machine.state.pe.written[self._hand] - age
        self.begin()

    def begin(self) -> None:
        self._existed = self.machine.state.pe.written[self._hand] >= self._number

    def hit(self) -> str | None:
        existed = self._existed
        self.begin()
        return "written" if self._existed and not existed else None


class _SharedTileWritten(Stop):
    needs_records = True

    def __init__(self, timeline: Timeline, name: str) -> None:
        super().__init__(timeline.machine)
        self._timeline, self._name = timeline, name
        self.begin()

    def begin(self) -> None:
        self._content = _tile(self.machine, self._name)

    def hit(self) -> str | None:
        if not (self._timeline.latest and self._timeline.latest.operation):
            return None
        old = self._content
        self.begin()
        return "changed" if self._content != old else None
