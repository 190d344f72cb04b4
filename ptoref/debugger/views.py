"""Instructions, registers and the open block, as text."""

from collections.abc import Iterator
from itertools import islice

from ptoref.debugger.data_views import summary
from ptoref.debugger.values import temporaries
from ptoref.isa import LONGEST
from ptoref.isa.disassembler import Instruction, instructions
from ptoref.isa.listing import printable
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step, flag_names

_REGISTERS_IN_A_LINE = 4
_MOST_ACCESSES = 4
_MOST_BLOCK_INSTRUCTIONS = 64


def decoded(machine: Machine, address: int, count: int) -> list[Instruction]:
    """Decodes `count` instructions. From an address within the program, it stops at the end of that segment."""
    segments = machine.image.segments if machine.image else ()
    ends = (each.end for each in segments if each.address <= address < each.end)
    length = min(LONGEST * count, next(ends, machine.memory.end) - address)
    return (
        list(islice(instructions(machine.memory.read(address, length), address, machine.isa), count))
        if length > 0
        else []
    )


def instruction_text(machine: Machine, instruction: Instruction) -> str:
    labels = machine.image.labels if machine.image else {}
    names = labels.get(instruction.target) if instruction.target is not None else None
    note = printable(names[0]) if names else instruction.reason
    return f"{instruction.text}  # {note}" if note else instruction.text


def listing(machine: Machine, shown: list[Instruction]) -> Iterator[str]:
    labels = machine.image.labels if machine.image else {}
    for each in shown:
        yield from (f"{printable(name)}:" for name in labels.get(each.address, ()))
        mark = "=>" if each.address == machine.pc else "  "
        yield f"{mark} {each.address:#10x}:  {each.bytes.hex(' '):<23}  {instruction_text(machine, each)}"


def effects(machine: Machine, record: Step) -> str:
    """An instruction that has run, and what it did."""
    destinations = machine.isa.spellings["destination_register"]
    notes = [f"{destinations[str(each.selector)].partition('|')[0]} = {each.value:#x}" for each in record.writes]
    notes += (
        f"{'stored' if each.is_store else 'loaded'} {each.value:#0{2 + 2 * each.size}x} at {each.address:#x}"
        for each in record.accesses[:_MOST_ACCESSES]
    )
    if len(record.accesses) > _MOST_ACCESSES:
        notes.append(f"{len(record.accesses) - _MOST_ACCESSES:,} more accesses")
    if record.operation and not record.fault:
        notes.append(" ".join([f"ran {record.operation}", *(f"-> {summary(tile)}" for tile in record.tiles)]))
    if record.fault and machine.take_traps:
        notes.append(f"trapped: {record.fault.name}: {record.fault.message}")
    pe = f"PE {record.pe} " * (machine.pes > 1)
    return f"   {pe}{record.pc:#x}: {record.text:<44}{'  # ' * bool(notes)}{'; '.join(notes)}".rstrip()


def registers(machine: Machine) -> Iterator[str]:
    entries = [f"{name:>4} {value:<#18x}" for name, value in zip(machine.gpr.names, machine.gpr, strict=True)]
    for first in range(0, len(entries), _REGISTERS_IN_A_LINE):
        yield " ".join(entries[first : first + _REGISTERS_IN_A_LINE]).rstrip()
    for queue in "tu":
        held = [f"{f'{queue}#{age}':>4} {value:<#18x}" for age, value in enumerate(temporaries(machine, queue), 1)]
        yield " ".join(held).rstrip() or f"{queue:>4} (empty)"
    flags = " ".join(flag_names(machine.flags)) or "none"
    yield f"  pc {machine.place(machine.pc)}   flags {flags}   ring {machine.state.pe.ring}"


def streams(machine: Machine) -> Iterator[str]:
    for pe in range(machine.pes):
        doing = "has finished" if machine.pe(pe).finished else f"is at {machine.place(machine.pe(pe).pc)}"
        yield f"{'=>' if pe == machine.focus else '  '} PE {pe} {machine.pe(pe).waits_for or doing}"


def system_registers(machine: Machine) -> Iterator[str]:
    """Lists the system registers that are not zero, in the two rings that take traps."""
    read = machine.state.call.read_system_register
    for each in machine.isa.system_registers.values():
        stem = each.name.partition("_ACR")[0]
        rings = (0,) if not each.banked else (0, 1) if each.ring is None else (each.ring,)
        for ring in rings:
            if "R" in each.access and (value := read(ring, stem)):
                yield f"{f'{stem}_ACR{ring}' if each.banked else stem:<22}{value:#x}"


def open_block(machine: Machine) -> Iterator[str]:
    state = machine.state
    block = state.pe.block
    if not block.open:
        yield "no block is open"
        return
    operation = machine.pending_operation
    kind = state.program.labels("BlockKind")[block.kind]
    title = f"{operation} {state.call.type_name(block.dtype)} block" if operation else kind
    yield f"{title} from {machine.place(block.start)}, in its {'body' if block.in_body else 'header'}"
    transfer = state.program.labels("Transfer")[block.transfer]
    if transfer != "FallThrough":
        outcome = ", taken" if block.taken else ", not taken" if block.condition_set else ", not decided yet"
        yield f"  transfer      {transfer} to {machine.place(block.target)}{outcome * (transfer == 'Conditional')}"
    if operation:
        yield from (f"  {label:<14}{text}" for label, text in _header(machine))
    so_far = decoded(machine, block.start, _MOST_BLOCK_INSTRUCTIONS)
    yield from listing(machine, [each for each in so_far if each.address <= machine.pc])


def _header(machine: Machine) -> Iterator[tuple[str, str]]:
    state = machine.state
    header, operands = state.pe.header, state.pe.operands
    dimensions = enumerate((header.lb0, header.lb1, header.lb2))
    yield (
        "dimensions",
        " ".join(f"LB{n}={value}" for n, value in dimensions if value != state.constants.absent) or "none",
    )
    if header.has_registers:
        yield "registers", " ".join(f"{machine.gpr.names[n]}={machine.gpr[n]:#x}" for n in operands.registers if n)
    for source in operands.sources[: header.sources]:
        name, exists = machine.isa.local_tile_names[source], state.call.named_tile(source).allocated
        yield "source", f"{name}: {summary(machine.tile(name)) if exists else 'not written'}"
    for n in range(header.destinations):
        yield "destination", f"{machine.isa.spellings['hand'][str(operands.hands[n])]}, {operands.capacities[n]} bytes"
    for shared in operands.shared[: header.shared]:
        yield "shared", f"S{shared}"
