"""Decides whether the rows of a trace show one instruction of the reference, and all of it."""

from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.machine.roles import Role, role_of
from ptoref.trace.commit import Commit, SeenTrap
from ptoref.trace.comparison.choices import Choices
from ptoref.trace.comparison.scalars import Accesses, Writes
from ptoref.trace.comparison.tally import Tally
from ptoref.trace.comparison.tiles import BlockEffects
from ptoref.trace.report import Differs, same
from ptoref.trace.report.wording import flags_text


class Instruction:
    """The comparison of one instruction. It may have several rows; all but the last have next_pc equal to pc."""

    def __init__(
        self, step: Step, flags_before: int, late_flags: int, machine: Machine, choices: Choices, tally: Tally
    ) -> None:
        """`late_flags` are those that earlier blocks have raised, and that the RTL need not show yet."""
        self.step = step
        self.late_flags = late_flags
        self.block_tag: int | None = None  # if its block's results may come late
        self._flags_before, self._machine, self._tally = flags_before, machine, tally
        self._role = role_of(step)
        self._writes = Writes(step, machine, tally)
        self._accesses = Accesses(step, tally)
        self.block = BlockEffects(step, machine, choices, tally)
        self._rows = 0
        self.last = Commit(None, step.pc)

    @property
    def is_bare_marker(self) -> bool:
        """Whether it only begins or ends a block, so that some simulators give it no row."""
        step = self.step
        return self._role in (Role.HEADER, Role.STOP, Role.FRAME) and not (step.writes or step.accesses or step.fault)

    @property
    def is_cut_short(self) -> bool:
        """Whether its last row promised another, and it has effects left for that."""
        return self.last.next_pc is not None and (self._writes.has_more or self._accesses.has_more)

    @property
    def flags_owed(self) -> int:
        """The flags that the instruction raises, and that its last row does not show."""
        return self.step.flags & ~self._flags_before & ~(self.last.flags or 0)

    def take(self, commit: Commit) -> bool:
        """Compares one row, and says whether another may follow. After the last row, the caller must call `finish`."""
        self._rows += 1
        self.last = commit
        self._check_identity(commit)
        if commit.trap:
            self._check_trap(commit.trap)
        self._writes.take(commit, self._role is not Role.SCALAR)
        self._accesses.take(commit)
        self.block.take(commit)
        if commit.block_tag is not None and self.step.operation:
            self.block_tag = commit.block_tag
            self.late_flags |= self.flags_owed
        if commit.next_pc is None:
            self._tally.lacks(("next_pc",), "next_pc", "the next pc")
        goes_on = self._goes_on(commit)
        if commit.flags is not None and not (goes_on and commit.flags == self._flags_before):
            self._same_flags(commit.flags)
        return goes_on

    def finish(self) -> None:
        step, last, tally = self.step, self.last, self._tally
        if step.fault and not last.trap:
            tally.lacks(("traps",), "trap_valid", f"the {step.fault.name} fault: {step.fault.message}")
        self._writes.finish(last, self._role is Role.FRAME)
        self._accesses.finish(last, self._role is Role.FRAME)
        if self.block_tag is None:
            self.block.finish()
        if last.flags is not None:
            self._same_flags(last.flags)
        elif (step.flags ^ self._flags_before) & ~self.late_flags:
            tally.lacks(("flags",), "flags", f"the flags, which change to {flags_text(step.flags)}")
        if not self._rows:
            tally.lacks(("markers",), "pc", "a row for this instruction")
        # A fault that ends the run has no next instruction, so a core may show the address of its handler instead.
        handler = step.fault.handler if step.fault and not self._machine.take_traps else None
        if last.next_pc is not None and last.next_pc != handler:
            same("next_pc", step.next_pc, last.next_pc)

    def _goes_on(self, commit: Commit) -> bool:
        step, writes, accesses = self.step, self._writes, self._accesses
        # Each effect may have a row, and a command may start with one more row that has no effect.
        is_command = self._role is not Role.SCALAR
        most_rows = max(len(writes.all) + len(accesses.all) + bool(step.fault), 1) + is_command
        if commit.is_whole or commit.trap or commit.next_pc not in (None, commit.pc) or self._rows >= most_rows:
            return False
        owes_more = writes.has_more or accesses.has_more
        if commit.next_pc is None or (step.next_pc == step.pc and not step.fault):  # Then next_pc tells nothing.
            return owes_more and (len(writes.all) > 1 or len(accesses.all) > 1)
        return is_command or owes_more or bool(step.fault)

    def _check_identity(self, commit: Commit) -> None:
        step = self.step
        same("pc", step.pc, commit.pc, "the instruction shown is the reference's")
        if step.fault and step.fault.name in ("InstructionPage", "InstructionPC") and self._was_never_fetched():
            return
        if commit.length is not None and commit.length != len(step.bytes):
            raise Differs("len", len(step.bytes), f"{commit.length:g}", "this is its length in bytes")
        if commit.insn is not None:
            same("insn", step.word, commit.insn % (1 << 8 * len(step.bytes)))
        else:
            self._tally.lacks(("insn",), "insn", "the instruction word")

    def _was_never_fetched(self) -> bool:
        return self.step.pc % 2 == 1 or len(self.step.bytes) < self.step.isa.decode(self.step.bytes).length

    def _check_trap(self, trap: SeenTrap) -> None:
        (cause, argument), fault, tally = trap, self.step.fault, self._tally
        if not fault:
            raise Differs("trap_valid", 0, 1, "the trace has a trap" + (f" with cause {cause:#x}" if cause else ""))
        if cause is None:
            tally.lacks(("traps",), "trap_cause", "the cause of the trap")
        else:
            same("trap_cause", fault.trap_cause, cause)
        if argument is None or (argument == 0 != fault.address):  # LinxCore always writes 0.
            tally.lacks(("traparg0", "traps"), "traparg0", f"the argument of the trap, {fault.address:#x}")
        else:
            same("traparg0", fault.address, argument)
        tally.compared["traps"] += 1

    def _same_flags(self, flags: int) -> None:
        if flags | self.late_flags & self.step.flags != self.step.flags:
            detail = f"the reference has {flags_text(self.step.flags)}, and the trace {flags_text(flags)}"
            raise Differs("flags", self.step.flags, flags, detail)
