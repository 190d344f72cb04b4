"""Decides whether the rows of a trace report one instruction of the reference, and all of it."""

from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.trace import lanes, tile_effects
from ptoref.trace.carried import Carried, Extra
from ptoref.trace.choices import Choices
from ptoref.trace.dialects import Dialect
from ptoref.trace.effects import Accesses, Writes, same
from ptoref.trace.report import Differs, flags_text
from ptoref.trace.rows import REGISTERS, Row
from ptoref.trace.writer import trap_cause


def is_command(step: Step, machine: Machine) -> bool:
    form = machine.isa.decode(step.bytes).form
    return bool(form and form.is_command)


def is_omitted_marker(step: Step, row: Row, machine: Machine) -> bool:
    """Whether the row is of a later instruction, and the step a BSTART or BSTOP that a row would show nothing of."""
    form = machine.isa.decode(step.bytes).form
    if not form or step.writes or step.fault or not any(word in form.mnemonic for word in ("BSTART", "BSTOP")):
        return False
    is_same_word = row.insn % (1 << 8 * len(step.bytes)) == int.from_bytes(step.bytes, "little")
    return row.pc != step.pc and (row.pc == step.next_pc or not is_same_word)


class Instruction:
    """Every row but the last has next_pc equal to pc."""

    def __init__(
        self, step: Step, flags_before: int, machine: Machine, dialect: Dialect, carried: Carried, choices: Choices
    ) -> None:
        self.step = step
        self._flags_before = flags_before
        self._machine, self._dialect, self._carried, self._choices = machine, dialect, carried, choices
        self._is_command = is_command(step, machine)
        self._writes = Writes(step, self._is_command, machine, dialect, carried)
        self._accesses = Accesses(step, self._is_command, carried)
        self._last: Row | None = None
        self._has_tiles = self._has_stores = False

    def take(self, row: Row) -> bool:
        """Says whether this row was the last."""
        step, is_first = self.step, self._last is None
        if row.pc != step.pc and self._last and (row.insn, row.next_pc) != (self._last.insn, step.next_pc):
            self.require_more_rows()
        self._check_identity(row)
        self._last = row
        goes_on = row.next_pc == row.pc and row.trap_cause is None
        stays = step.next_pc == step.pc and not step.fault  # so next_pc cannot tell which row is the last
        is_only_row = is_first and not goes_on
        if not goes_on:
            self._check_trap(row)

        self._writes.take(row, is_only_row)
        self._accesses.take(row, is_only_row)
        self._take_tile_effects(row)
        if goes_on and (self._is_unfinished or not stays):
            self._check_inner_row(row, is_first)
            return False
        self._finish(row, is_only_row)
        return True

    def pass_over(self) -> None:
        """The trace has no row for it."""
        self._carried.lacks(Extra.MARKERS)
        self._note_missing_tiles()

    def require_more_rows(self) -> None:
        """The last row promised another, which has not come. If nothing was left to report, that promise was wrong."""
        if (last := self._last) and not self._is_unfinished:
            try:
                self._check_trap(last)
                same("next_pc", self.step.next_pc, last.next_pc)
            except Differs as differs:
                differs.line = last.line
                raise

    @property
    def _is_unfinished(self) -> bool:
        return bool(self._accesses.left) or any(write.selector in REGISTERS for write in self._writes.left)

    def _check_identity(self, row: Row) -> None:
        step = self.step
        same("pc", step.pc, row.pc, "the instruction shown is the reference's")
        if step.fault and step.fault.name in ("InstructionPage", "InstructionPC") and self._was_never_fetched():
            return
        if self._carried.note(Extra.LENGTH, row.line, row.length is not None):
            same("len", len(step.bytes) * self._dialect.length_unit, row.length or 0)
        same("insn", int.from_bytes(step.bytes, "little"), row.insn % (1 << 8 * len(step.bytes)))

    def _was_never_fetched(self) -> bool:
        return self.step.pc % 2 == 1 or len(self.step.bytes) < self._machine.isa.decode(self.step.bytes).length

    def _check_inner_row(self, row: Row, is_first: bool) -> None:
        is_empty = not (row.all_writes or row.all_accesses)
        is_echo_of_header = is_first and self._is_command
        if (is_empty and not is_echo_of_header) or not (self._is_command or self._is_unfinished or self._may_go_on):
            self._check_trap(row)
            self._writes.finish(row)
            self._accesses.finish(row, is_only_row=False)
            raise Differs("next_pc", self.step.next_pc, row.next_pc)
        if row.flags not in (None, self._flags_before):
            self._check_flags(row)

    @property
    def _may_go_on(self) -> bool:
        return bool(self._writes.left or self.step.fault)

    def _check_trap(self, row: Row) -> None:
        fault = self.step.fault
        if not fault:
            if row.trap_cause is not None:
                raise Differs("trap_valid", 0, 1, f"the trace has a trap with cause {row.trap_cause:#x}")
            return
        detail = f"the reference raises {fault.name}: {fault.message}"
        if row.trap_cause is None:
            raise Differs("trap_valid", 1, 0, detail)
        same("trap_cause", trap_cause(fault), row.trap_cause, detail)
        if self._carried.note(Extra.TRAP_ARGUMENT, row.line, row.trap_argument is not None):
            same("traparg0", fault.address, row.trap_argument or 0, detail)
        self._carried.compared["traps"] += 1

    def _take_tile_effects(self, row: Row) -> None:
        # A header that comes twice may have empty lists the first time.
        is_inner = row.next_pc == row.pc != self.step.next_pc
        if row.tiles is not None:
            self._carried.has(Extra.TILES, row.line)
            if row.tiles or not (is_inner or self._has_tiles):
                same("tiles", 0, len(row.tiles) if self._has_tiles else 0, "the tiles of this block came already")
                tile_effects.compare_tiles(self.step, row.tiles)
                self._carried.compared["tiles"] += len(row.tiles)
                self._has_tiles = True
        if row.stores is not None:
            self._carried.has(Extra.STORES, row.line)
            if row.stores or not (is_inner or self._has_stores):
                stored = tile_effects.compare_stores(self.step, row.stores, self._machine.memory, self._choices)
                self._carried.compared["bytes stored from tiles"] += stored
                self._has_stores = True

    def _note_missing_tiles(self) -> None:
        if self.step.tiles and not self._has_tiles:
            self._carried.lacks(Extra.TILES)
        if self.step.stores and not self._has_stores and lanes.certain_stores(self.step):
            self._carried.lacks(Extra.STORES)

    def _check_flags(self, row: Row) -> None:
        if row.flags is not None and row.flags != self.step.flags:
            detail = f"the reference has {flags_text(self.step.flags)}, and the trace {flags_text(row.flags)}"
            raise Differs("flags", self.step.flags, row.flags, detail)

    def _finish(self, row: Row, is_only_row: bool) -> None:
        step, carried = self.step, self._carried
        self._writes.finish(row)
        self._accesses.finish(row, is_only_row)
        self._note_missing_tiles()
        if row.flags is not None or step.flags != self._flags_before or Extra.FLAGS in carried.required:
            carried.note(Extra.FLAGS, row.line, row.flags is not None)
        self._check_flags(row)
        # A fault that ends the run has no next instruction. A core shows its handler.
        if not (step.fault and not self._machine.take_traps and row.next_pc == step.fault.handler):
            same("next_pc", step.next_pc, row.next_pc)
