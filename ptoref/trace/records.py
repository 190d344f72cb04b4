"""The record that ptoref writes for an instruction. Users store these, so a field never changes its meaning."""

from collections.abc import Container, Sequence

import orjson

from ptoref.machine.records import Access, RegisterUse, Step
from ptoref.trace import lanes
from ptoref.trace.commit import FORMAT_VERSION, KEPT, REGISTERS, Record


def record_of(step: Step) -> Record:
    """All the effects of one instruction, as one record."""
    writes = [write for write in step.writes if write.selector in KEPT]
    return commit_fields(step, writes, step.accesses) | closing_fields(step) | opening_fields(step)


def commit_fields(
    step: Step, writes: Sequence[RegisterUse], accesses: Sequence[Access], flat: Container[int] = REGISTERS
) -> Record:
    """QEMU's fields for these effects of the instruction, with a list wherever they cannot hold them all.

    `wb_rd` may name the destinations in `flat`.
    """
    write = next((each for each in writes if each.selector in flat), None)
    access = next((each for each in accesses if each.is_store), accesses[0] if accesses else None)
    record: Record = {
        "pc": step.pc,
        "insn": int.from_bytes(step.bytes, "little"),
        "len": len(step.bytes),
        "wb_valid": int(write is not None),
        "wb_rd": write.selector if write else 0,
        "wb_data": write.value if write else 0,
        "mem_valid": int(access is not None),
        "mem_is_store": int(access.is_store) if access else 0,
        "mem_addr": access.address if access else 0,
        "mem_wdata": access.value if access and access.is_store else 0,
        "mem_rdata": access.value if access and not access.is_store else 0,
        "mem_size": access.size if access else 0,
        "trap_valid": 0,
        "trap_cause": 0,
        "traparg0": 0,
        "next_pc": step.pc,
    }
    if len(writes) > record["wb_valid"]:
        record["writes"] = [{"rd": each.selector, "data": each.value} for each in writes]
    if len(accesses) > 1:
        record["accesses"] = [
            {"is_store": int(each.is_store), "addr": each.address, "size": each.size, "data": each.value}
            for each in accesses
        ]
    return record


def opening_fields(step: Step) -> Record:
    """The fields that only the first row of an instruction has: the interrupts that came just before it."""
    fields: Record = {"interrupts_raised": step.raised} if step.raised else {}
    if step.interrupt:
        fields["interrupt"] = step.interrupt.number
        if step.interrupt.cause:
            fields["interrupt_cause"] = step.interrupt.cause
    return fields


def closing_fields(step: Step) -> Record:
    """The fields that only the last row of an instruction has."""
    fields: Record = {"next_pc": step.next_pc, "flags": step.flags}
    if step.fault:
        fields |= {"trap_valid": 1, "trap_cause": step.fault.trap_cause, "traparg0": step.fault.address}
    if step.tiles or (step.operation and not step.fault):
        fields["tiles"] = [
            tile_entry(tile.dtype, tile.rows, tile.columns, tile.to_bytes(), tile.pes) for tile in step.tiles
        ]
    if step.stores:
        fields["stores"] = [{"addr": address, "data": data.hex()} for address, data in lanes.final_stores(step)]
    return fields


def tile_entry(dtype: str, rows: int, columns: int, data: bytes, pes: Sequence[int]) -> Record:
    return {"dtype": dtype, "rows": rows, "columns": columns, "data": data.hex(), "pes": list(pes)}


def line_of(record: Record, cycle: int) -> str:
    """The record as a line of a trace, where it has this number."""
    return f'{{"ptoref":{FORMAT_VERSION},"cycle":{cycle},{orjson.dumps(record).decode()[1:]}\n'
