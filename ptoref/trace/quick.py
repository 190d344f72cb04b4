"""A short cut for the usual record: one row for an instruction with at most one write and one access.

It can only agree. Whatever it is unsure of goes to the full comparison, and a test holds the two to one verdict.
"""

from collections.abc import Callable
from operator import itemgetter

from ptoref.machine.records import Step
from ptoref.trace.carried import Carried, Extra
from ptoref.trace.dialects import REGISTER_KIND, Dialect
from ptoref.trace.rows import QUEUES, REGISTERS, Record

_LISTS = frozenset(("accesses", "tiles", "stores"))
_SOURCES = (("src0_valid", "src0_reg", "src0_data"), ("src1_valid", "src1_reg", "src1_data"))
_SOMETIMES = ("len", "flags", "mem_is_store", "mem_is_load", "dst0_kind", "dst_valid", "src0_valid", "src1_valid")


class Tally:
    """What the short cut has compared."""

    __slots__ = ("accesses", "sources", "writes")

    def __init__(self) -> None:
        self.writes = self.accesses = self.sources = 0


def short_cut(
    sample: Record, dialect: Dialect, carried: Carried, tally: Tally, radix: int
) -> Callable[[Record, Step, int], bool]:
    """For records with the fields of `sample`, which has passed the full comparison.

    The function takes a record, its step, and the flags before that step.
    """
    valid_field, register_field, data_field = dialect.write
    always = itemgetter("pc", "insn", "next_pc", valid_field, "mem_valid", "trap_valid")
    empty_lists = [key for key in ("tiles", "stores") if sample.get(key) == []]  # A simple writer always has them.
    unexpected = _LISTS.difference(empty_lists) | {key for key in _SOMETIMES if key not in sample}
    has_length, has_flags, has_direction, has_is_load, has_kind, has_copy, *_ = (key in sample for key in _SOMETIMES)
    has_copy = has_copy and dialect.has_sources
    sources = [keys for keys in _SOURCES if keys[0] in sample and dialect.has_sources]
    unit, from_bytes, gaps, shown = dialect.length_unit, int.from_bytes, carried.gaps, carried.first_line
    queue_gap = (Extra.QUEUES,)

    def agrees(record: Record, step: Step, flags_before: int) -> bool:
        pc, insn, next_pc, writes, accesses, traps = always(record)
        code = step.bytes
        if (
            pc != step.pc
            or next_pc != step.next_pc
            or next_pc == pc
            or insn != from_bytes(code, "little")
            or traps != 0
            or step.fault
            or step.operation
            or (has_length and record["len"] != len(code) * unit)
            or step.flags != (record["flags"] if has_flags else flags_before)
            or accesses != len(step.accesses)
            or not unexpected.isdisjoint(record)
            or (empty_lists and any(record[key] != [] for key in empty_lists))
        ):
            return False

        compared = 0
        if not step.writes:
            if writes != 0 or "writes" in record:
                return False
        else:
            ((selector, value),) = step.writes
            if writes == 1:
                if record[register_field] != selector or record[data_field] != value or "writes" in record:
                    return False
                if selector not in REGISTERS and not (selector in QUEUES and Extra.QUEUES in shown):
                    return False
                if has_kind and record["dst0_kind"] != REGISTER_KIND:
                    return False
                compared = 1
            elif writes != 0 or selector not in QUEUES:
                return False
            elif "writes" in record:
                if record["writes"] != [{"rd": selector, "data": value}] or not is_listing_queues():
                    return False
                compared = 1
            elif queue_gap not in gaps:
                return False

        if accesses:
            ((address, size, value, is_store),) = step.accesses
            if (
                record["mem_addr"] != address
                or record["mem_size"] != size
                or record["mem_wdata" if is_store else "mem_rdata"] != value
                or (has_direction and record["mem_is_store"] != is_store)
                or (has_is_load and record["mem_is_load"] != (not is_store))
                or not (Extra.DIRECTION in shown if has_direction else (Extra.DIRECTION,) in gaps)
            ):
                return False
        if has_copy and (valid := record["dst_valid"]) != 0:  # noqa: SIM102
            if valid != 1 or (record["dst_reg"], record["dst_data"]) not in step.writes:
                return False
        read = 0
        for valid_key, register_key, data_key in sources:
            if (valid := record[valid_key]) != 0:
                if valid != 1 or (record[register_key], record[data_key]) not in step.reads:
                    return False
                read += 1
        tally.writes += compared
        tally.accesses += len(step.accesses)
        tally.sources += read
        return True

    def is_listing_queues() -> bool:
        return Extra.QUEUES in shown and Extra.MORE_WRITES in shown

    # Where the sample spells numbers as strings, so will the others.
    spelled = [key for key, value in sample.items() if isinstance(value, str) and _is_number(value, radix)]
    base = 16 if radix == 16 else 0

    def agrees_when_spelled(record: Record, step: Step, flags_before: int) -> bool:
        numbers = record.copy()
        for key in spelled:
            numbers[key] = int(record[key], base)
        return agrees(numbers, step, flags_before)

    return agrees_when_spelled if isinstance(sample["pc"], str) else agrees


def _is_number(text: str, radix: int) -> bool:
    try:
        int(text, 16 if radix == 16 else 0)
    except ValueError:
        return False
    return True
