"""The rows that LinxCore's RTL gives for an instruction. Its runner and its comparer want the same, field for field."""

from collections.abc import Sequence
from itertools import zip_longest

from ptoref.machine.records import Access, RegisterUse, Step
from ptoref.machine.roles import Role, role_of
from ptoref.trace.commit import KEPT, REGISTERS, Record
from ptoref.trace.records import closing_fields, commit_fields, opening_fields


class LinxCoreRows:
    def __init__(self, has_queues: bool = True, in_lockstep: bool = False) -> None:
        """LinxCore's older RTL does not report writes to the T and U queues. In lockstep, each marker has one row."""
        self._in_lockstep = in_lockstep
        self._reported = KEPT if has_queues else REGISTERS
        self._is_in_block = False

    def __call__(self, step: Step) -> list[Record]:
        """The rows of a step. The steps must come in order."""
        role, writes = role_of(step), [write for write in step.writes if write.selector in KEPT]
        if role is Role.SCALAR or not step.accesses:
            rows = [self._row(step, writes, step.accesses)]
        else:  # A command has a row for each store, or for each register.
            accesses = [[each] for each in step.accesses if each.is_store] or [[each] for each in step.accesses]
            # A frame command moves the stack pointer first, unless it is finishing after a fault.
            alone = len(writes) > (0 if accesses[0][0].is_store else len(accesses))
            pairs = zip_longest([[write] for write in writes], [[]] * alone + accesses, fillvalue=())
            rows = [self._row(step, *pair) for pair in pairs]
        rows[-1] |= closing_fields(step)
        for tile in rows[-1].get("tiles", ()):
            del tile["pes"]  # A runner may compare tiles whole.
        if not self._in_lockstep and role not in (Role.SCALAR, Role.COMMAND):
            rows = self._of_marker(step, role, rows)
        return [rows[0] | opening_fields(step), *rows[1:]] if rows else rows

    def _of_marker(self, step: Step, role: Role, rows: list[Record]) -> list[Record]:
        """A marker that ends a block and has work of its own comes twice. A frame command with no work has no row."""
        ends_block = self._is_in_block
        self._is_in_block = role is Role.HEADER and step.next_pc == step.pc + len(step.bytes)
        if role is Role.FRAME and not (
            step.writes or step.accesses or step.operation or step.fault or opening_fields(step)
        ):
            return []
        has_work = self._is_in_block or (role is Role.FRAME and step.writes)
        return [self._row(step, (), ()), *rows] if ends_block and has_work else rows

    def _row(self, step: Step, writes: Sequence[RegisterUse], accesses: Sequence[Access]) -> Record:
        row = commit_fields(step, writes, accesses, self._reported)
        if row["mem_valid"] and role_of(step) is Role.SCALAR:
            # LinxCore shows a load as the register receives it, and a store as the register holds it.
            field = "mem_wdata" if row["mem_is_store"] else "mem_rdata"
            whole = [step.stored_register or 0] if row["mem_is_store"] else [write.value for write in step.writes]
            row[field] = next((each for each in whole if each % (1 << 8 * row["mem_size"]) == row[field]), row[field])
        # LinxCore's comparer needs these fields, and checks a source only where the reference marks it valid.
        row |= {f"{source}_{part}": 0 for source in ("src0", "src1") for part in ("valid", "reg", "data")}
        return row | {"dst_valid": row["wb_valid"], "dst_reg": row["wb_rd"], "dst_data": row["wb_data"]}
