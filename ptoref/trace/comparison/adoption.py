"""Gives the reference the RTL's values after a difference, so that one fault does not spoil all that follows."""

from contextlib import suppress

from ptoref.errors import InputError
from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.machine.roles import Role, role_of
from ptoref.machine.tiles import copy_tile
from ptoref.trace.commit import QUEUES, Commit
from ptoref.trace.numerics.bounds import seen_bits


def adopt(machine: Machine, step: Step, commit: Commit, is_last_row: bool) -> None:
    """The machine has just run the step. Whatever it wrote and the RTL did not is left as it is."""
    pushed = {write.selector for write in step.writes}
    for write in commit.all_writes:
        if write.selector < len(machine.gpr) or (write.selector in QUEUES and write.selector in pushed):
            machine.state.call.adopt_scalar_result(*write)
    with suppress(InputError):  # The RTL may have stored outside the memory.
        for is_store, address, size, stored, _ in commit.all_accesses:
            if is_store and address is not None and stored is not None and size:
                machine.memory.write(address, stored.to_bytes(8, "little")[:size])
        for span in commit.stores:
            machine.memory.write(*span)
    _adopt_tiles(machine, step, commit)
    if is_last_row and commit.flags is not None:
        machine.flags = commit.flags
    if is_last_row and commit.next_pc not in (None, step.next_pc) and not step.fault:
        _adopt_next_pc(machine, step, commit.next_pc or 0)


def _adopt_next_pc(machine: Machine, step: Step, next_pc: int) -> None:
    """A header opens its block only if the block before it does not branch."""
    pe = machine.pe(step.pe) if machine.pes > 1 else machine
    if role_of(step) is Role.HEADER:
        machine.state.call.abandon_block()
        if next_pc == step.pc + len(step.bytes):
            pe.pc = step.pc
            machine.step(step.pe)
    pe.pc = next_pc


def _adopt_tiles(machine: Machine, step: Step, commit: Commit) -> None:
    state, count = machine.state, len(step.tiles)
    for n, (tile, seen) in enumerate(zip(step.tiles, commit.tiles, strict=False)):
        is_local = copy_tile(machine.isa, state, state.call.latest_result(n, count)) == tile
        if is_local and len(seen.data) == len(tile.to_bytes()):
            actual = seen_bits(seen, tile).ravel()
            for lane in (actual != tile.to_bits().ravel()).nonzero()[0].tolist():
                state.call.adopt_lane(n, count, lane, int(actual[lane]))
