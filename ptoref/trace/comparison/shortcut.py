"""A short cut for the usual record: one row for an instruction with at most one write and one access.

It serves the records that compiled code never sees: those of a scoreboard, and of a short run. It can only agree.
Whatever it is unsure of goes to the full comparison, and a test checks that the two give the same report.
"""

from collections.abc import Callable
from operator import itemgetter

from ptoref.machine.records import RegisterUse, Step
from ptoref.machine.roles import Role, role_of
from ptoref.trace.commit import KEPT, QUEUES, Record
from ptoref.trace.comparison.scalars import write_kinds
from ptoref.trace.comparison.tally import Tally
from ptoref.trace.readers.fields import REGISTER_KIND
from ptoref.trace.waivers import Kinds

Shortcut = Callable[[Record, Step, int], bool]
"""It takes a record, its step, and the flags before that step."""

_UNCHANGING = ("ptoref", "trap_valid", "tiles", "stores", "accesses")
_SOURCES = (("src0_valid", "src0_reg", "src0_data"), ("src1_valid", "src1_reg", "src1_data"))
_NO_LIST: tuple[object, ...] = (None, [])
_MEMORY, _DIRECTION = ("memory",), ("direction", "memory")


def shortcut_for(sample: Record, is_bare_slot: bool, tally: Tally) -> Shortcut | None:
    """Makes the short cut for records with the fields of `sample`, which has been through the full comparison."""
    unchanging = [key for key in _UNCHANGING if key in sample]
    if any(sample[key] for key in unchanging if key != "ptoref"):
        return None
    steady = itemgetter(*unchanging) if unchanging else lambda _: None
    quiet = steady(sample)
    has_insn, has_next, has_flags, has_pe = (key in sample for key in ("insn", "next_pc", "flags", "pe"))
    has_write, has_access, has_list = (key in sample for key in ("wb_valid", "mem_valid", "writes"))
    has_direction, has_is_load, has_kind = (key in sample for key in ("mem_is_store", "mem_is_load", "wb_kind"))
    length, unit = ("len", 1) if "len" in sample else ("len_bits", 8) if "len_bits" in sample else (None, 0)
    operands = [keys for keys in _SOURCES if keys[1] in sample]
    has_copy = "dst_valid" in sample
    always_unshown = tuple((key,) for key in ("insn", "next_pc") if key not in sample)
    kinds_of = {selector: write_kinds(RegisterUse(selector, 0), in_bare_slot=is_bare_slot) for selector in KEPT}
    compared, unshown, from_bytes = tally.compared, tally.unshown, int.from_bytes

    def agrees(record: Record, step: Step, flags_before: int) -> bool:
        pc, code = step.pc, step.bytes
        if (
            record["pc"] != pc
            or steady(record) != quiet
            or (has_pe and record["pe"] != step.pe)
            or step.fault
            or step.operation
            or step.next_pc == pc
            or (has_next and record["next_pc"] != step.next_pc)
            or (has_insn and record["insn"] != from_bytes(code, "little"))
            or (length and record[length] != len(code) * unit)
            or step.flags != (record["flags"] if has_flags else flags_before)
        ):
            return False

        gaps: tuple[Kinds, ...] = ()
        writes = accesses = sources = 0
        wb_valid = record["wb_valid"] if has_write else 0
        mem_valid = record["mem_valid"] if has_access else 0
        listed = record["writes"] if has_list else None
        if step.writes:
            ((selector, value),) = step.writes
            if listed:
                writes = 1
                if wb_valid != 0 or selector not in QUEUES or listed != [{"rd": selector, "data": value}]:
                    return False
            elif wb_valid == 1 and listed in _NO_LIST:
                writes = 1
                if record["wb_rd"] != selector or record["wb_data"] != value or selector not in KEPT:
                    return False
                if has_kind and record["wb_kind"] != REGISTER_KIND:
                    return False
            elif wb_valid == 0 and listed in _NO_LIST:
                gaps = (kinds_of[selector],)
            else:
                return False
        elif wb_valid != 0 or listed not in _NO_LIST:
            return False

        if step.accesses:
            ((address, size, value, is_store),) = step.accesses
            if mem_valid == 0:
                gaps += (_MEMORY,)
            elif (
                mem_valid != 1
                or record["mem_addr"] != address
                or record["mem_size"] != size
                or record["mem_wdata" if is_store else "mem_rdata"] != value
                or (has_direction and record["mem_is_store"] != is_store)
                or (has_is_load and record["mem_is_load"] != (not is_store))
            ):
                return False
            else:
                accesses = 1
                gaps += () if has_direction else (_DIRECTION,)
        elif mem_valid != 0:
            return False

        if has_copy and (valid := record["dst_valid"]) != 0:  # noqa: SIM102
            if valid != 1 or (record["dst_reg"], record["dst_data"]) not in step.writes:
                return False
        for valid_key, register_key, data_key in operands:
            if (valid := record[valid_key]) != 0:
                if valid != 1 or (record[register_key], record[data_key]) not in step.reads:
                    return False
                sources += 1

        if gaps or always_unshown:
            # The first gap of each kind needs the full comparison, and so does any in a command.
            if gaps and role_of(step) is not Role.SCALAR:
                return False
            gaps += always_unshown
            if not all(map(unshown.__contains__, gaps)):
                return False
            for kinds in gaps:
                unshown[kinds] += 1
        if writes:
            compared["register writes"] += 1
        if accesses:
            compared["memory accesses"] += 1
        if sources:
            compared["source values"] += sources
        return True

    return agrees
