"""What must be the same in two machines after each instruction."""

from collections.abc import Iterator
from typing import NamedTuple

from ptoref.machine.machine import Machine
from ptoref.machine.records import Fault, Step, flag_names
from ptoref.machine.tiles import Tile, find_tile

_TILE_FACTS = ("dtype", "rows", "columns", "layout", "capacity", "is_predicate")
_BLOCK_FACTS = ("in_body", "kind", "start", "transfer", "target", "taken")
_TRAP_RINGS = (0, 1)


class Mismatch(NamedTuple):
    aspect: str  # such as "register" or "tile element"
    what: str  # such as "a0" or "t#1[0, 3]"
    ours: str
    theirs: str


def _unequal(aspect: str, what: str, ours: object, theirs: object) -> Iterator[Mismatch]:
    if ours != theirs:
        yield Mismatch(aspect, what, _text(ours), _text(theirs))


def _text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value)) or "none"
    return f"{value:#x}" if type(value) is int else str(value)


def fault_text(fault: Fault | None) -> str:
    if not fault:
        return "none"
    return f"{fault.name} at {fault.address:#x}" + (f", cause {fault.cause:#x}" if fault.cause else "")


def after_step(ours: Machine, theirs: Machine, our_step: Step, their_step: Step) -> Iterator[Mismatch]:
    if fault_text(our_step.fault) != fault_text(their_step.fault):
        # Any other difference would only be a consequence of this one.
        yield Mismatch("fault", "fault", fault_text(our_step.fault), fault_text(their_step.fault))
        return
    yield from _unequal("pc", "next pc", our_step.next_pc, their_step.next_pc)
    if our_step.flags != their_step.flags:
        yield from _unequal("flags", "flags", flag_names(our_step.flags), flag_names(their_step.flags))
    yield from _registers(ours, theirs)
    yield from _block(ours, theirs)
    yield from _memory(ours, theirs)
    if our_step.operation and not our_step.fault:
        yield from _unequal("tile", "named tiles", _named_tiles(ours), _named_tiles(theirs))
    if our_step.tiles or their_step.tiles:
        yield from _written_tiles(ours, theirs, our_step, their_step)
    if our_step.fault:
        yield from system_registers(ours, theirs)


def _registers(ours: Machine, theirs: Machine) -> Iterator[Mismatch]:
    a, b = ours.state, theirs.state
    if a["GPR"] != b["GPR"]:
        for name, one, other in zip(ours.gpr.names, a["GPR"], b["GPR"], strict=True):
            yield from _unequal("register", name, one, other)
    for name, what in (("QueueT", "queue t"), ("QueueU", "queue u")):
        one, other = a[name], b[name]
        yield from _unequal("queue", what, list(one.values[: one.depth]), list(other.values[: other.depth]))
    yield from _unequal("register", "return address", a["ReturnAddress"], b["ReturnAddress"])
    yield from _unequal("register", "ring", a["Ring"], b["Ring"])


def _block(ours: Machine, theirs: Machine) -> Iterator[Mismatch]:
    one, other = ours.state.pe.block, theirs.state.pe.block
    for fact in _BLOCK_FACTS if one.open and other.open else ("open",):
        if getattr(one, fact) != getattr(other, fact):
            yield from _unequal("block", f"block {fact}", getattr(one, fact), getattr(other, fact))


def _memory(ours: Machine, theirs: Machine) -> Iterator[Mismatch]:
    """The first byte of each page that differs."""
    one, other = dict(ours.memory.pages()), dict(theirs.memory.pages())
    if one == other:
        return
    for start in sorted({*one, *other}):
        size = len(one.get(start) or other[start])
        a, b = one.get(start, bytes(size)), other.get(start, bytes(size))
        if a != b:
            at = next(n for n in range(size) if a[n] != b[n])
            yield from _unequal("memory", f"byte at {start + at:#x}", a[at], b[at])


def _named_tiles(machine: Machine) -> list[str]:
    """The names that have a tile. In 0.58.0 some may not, because an operation frees its sources."""
    named, ages = machine.state.call.named_tile, machine.isa.ages
    return [
        machine.isa.local_tile_names[code]
        for hand, count in enumerate(machine.state.pe.written)
        for code in range(hand * ages, hand * ages + min(count, ages))
        if named(code).allocated
    ]


def _written_tiles(ours: Machine, theirs: Machine, our_step: Step, their_step: Step) -> Iterator[Mismatch]:
    yield from _unequal("tile", "tiles written", len(our_step.tiles), len(their_step.tiles))
    for n, (one, other) in enumerate(zip(our_step.tiles, their_step.tiles, strict=False)):
        yield from _tile(f"result {n}", one, other)
    written = list(ours.state.pe.written), list(theirs.state.pe.written)
    yield from _unequal("tile", "tiles given to t, u, m and n", *written)
    if (names := _named_tiles(ours)) == _named_tiles(theirs):
        for name in names:
            if int(name[2:]) <= len(our_step.tiles):
                yield from _storage(ours, theirs, name)
    # A commit leaves our Operands as they were.
    for number in ours.state.pe.operands.shared:
        exists = [machine.state.core.shared_tiles[number].allocated for machine in (ours, theirs)]
        yield from _unequal("tile", f"S{number} exists", *exists)
        if all(exists):
            yield from _storage(ours, theirs, f"S{number}")
            yield from _unequal(
                "tile", f"S{number} published", *(each.state.core.published[number] for each in (ours, theirs))
            )


def _storage(ours: Machine, theirs: Machine, name: str) -> Iterator[Mismatch]:
    one, other = (find_tile(each.isa, each.state, name) for each in (ours, theirs))
    yield from _unequal("tile", f"{name} storage", f"{one.rows}x{one.columns}", f"{other.rows}x{other.columns}")
    yield from _unequal("tile", f"{name} owners", f"{one.owners:04b}", f"{other.owners:04b}")


def _tile(name: str, one: Tile, other: Tile) -> Iterator[Mismatch]:
    if one == other:
        return
    facts = [
        each
        for fact in _TILE_FACTS
        for each in _unequal("tile", f"{name} {fact}", getattr(one, fact), getattr(other, fact))
    ]
    yield from facts
    for place in () if facts else range(len(one.elements)):
        a, b = ("undefined" if place in tile.undefined else tile.elements[place] for tile in (one, other))
        if a != b:
            aspect = "tile" if "undefined" in (a, b) else "tile element"
            yield from _unequal(aspect, f"{name} {list(divmod(place, one.columns))}", a, b)
            return


def system_registers(ours: Machine, theirs: Machine) -> Iterator[Mismatch]:
    """Compares the system registers of the rings that take traps."""
    one, other = ours.state.call.read_system_register, theirs.state.call.read_system_register
    for each in ours.isa.system_registers.values():
        name = each.name.partition("_ACR")[0]
        rings = (0,) if not each.banked else _TRAP_RINGS if each.ring is None else (each.ring,)
        for ring in rings if "R" in each.access else ():
            if (a := one(ring, name)) != (b := other(ring, name)):
                yield from _unequal("system register", f"{name}_ACR{ring}" if each.banked else name, a, b)


def at_end(ours: Machine, theirs: Machine) -> Iterator[Mismatch]:
    yield from _unequal("pc", "exit status", ours.exit_status, theirs.exit_status)
    yield from system_registers(ours, theirs)
