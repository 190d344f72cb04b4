"""Tests in which all four PEs have a part. None has a data race.

Each is first planned in the common memory, which gives a function that adds one PE's part to that PE's stream. A value
that depends on the schedule is stored and then forgotten, so that it can never steer a PE or make it fault.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ptoref.gen import control, proposals, scalars, transfers
from ptoref.gen.blocks import SHARED_TILES, BlockWriter
from ptoref.gen.code import Label
from ptoref.gen.draft import TileId
from ptoref.gen.fragment import REACH, Context, Fragment
from ptoref.gen.repertoire import Repertoire, needs_other_pes
from ptoref.gen.tiles import Tile, least_tile
from ptoref.gen.trials import Rejected
from ptoref.isa import Form
from ptoref.machine.bindings import Selection
from ptoref.machine.pe_numbers import PES

WriteForPe = Callable[[Fragment, int], None]
"""Writes and runs the part of the PE with this number."""

_MAILBOX = 32  # bytes for each PE, so that two PEs write each cache line of 64
_MOST_SWAPPED = 12  # elements


class Common:
    """What the joint tests of one program share."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.unused_shared_tiles = context.rng.shuffled(range(SHARED_TILES))


Plan = Callable[[Common, Fragment], WriteForPe]


def kinds(repertoire: Repertoire) -> list[list[Plan]]:
    """Those that suit what was chosen, in groups. A group that is listed more often is more likely."""
    updates: list[Plan] = [atomics] if _atomic_forms(repertoire) or _swaps(repertoire) else []
    blocks: list[Plan] = [partial(cooperative_block, selection=each) for each in _cooperative(repertoire)]
    groups: list[list[Plan]] = [[exchange], updates, blocks, blocks, blocks]
    return [group for group in groups if group]


def barrier(common: Common, plan: Fragment) -> WriteForPe:
    """Each PE sets a flag of its own, and waits for those of the others."""
    plan.title, flags = "barrier", _new_flags(plan)

    def write(fragment: Fragment, pe: int) -> None:
        _write_barrier(fragment, flags, pe)
        fragment.run()

    return write


def _new_flags(plan: Fragment) -> list[int]:
    return [plan.slot(0) for _ in PES]


def _write_barrier(fragment: Fragment, flags: list[int], pe: int) -> None:
    _write_fence(fragment)
    (register,) = fragment.registers(1)
    fragment.store(register, flags[pe])
    for other in fragment.rng.shuffled(each for each in PES if each != pe):
        fragment.draft.machine.memory.write(flags[other], b"\1".ljust(8, b"\0"))  # In a trial, nobody else would.
        fragment.stop()
        fragment.mark(again := Label())
        with control.deciding(fragment, fragment.repertoire.support["BSTART.COND"], again):
            fragment.load(register, flags[other])
            fragment.emit("SETC.NEI", SrcL=register, simm12=1)
    _write_fence(fragment)


def _write_fence(fragment: Fragment) -> None:
    fragment.start("C.BSTART.SYS")
    fragment.emit("FENCE.D", PRED_IMM=15, SUCC_IMM=15)


def _store_and_forget(fragment: Fragment, registers: list[int]) -> None:
    fragment.start()
    scalars.keep_results(fragment, registers)
    for register in registers:
        fragment.set(register, fragment.rng.bits(32))


def exchange(common: Common, plan: Fragment) -> WriteForPe:
    """Each PE reads four mailboxes, writes its own, and reads all again, which finds a stale copy in a cache."""
    plan.title = "exchange through memory"
    mailboxes = plan.place(scalars.noise(plan, _MAILBOX * len(PES)))
    first_flags, second_flags = _new_flags(plan), _new_flags(plan)

    def write(fragment: Fragment, pe: int) -> None:
        _access_mailboxes(fragment, "TLOAD", mailboxes, len(PES))
        _write_barrier(fragment, first_flags, pe)
        _access_mailboxes(fragment, "TSTORE", mailboxes + pe * _MAILBOX, 1)
        _write_barrier(fragment, second_flags, pe)
        _access_mailboxes(fragment, "TLOAD", mailboxes, len(PES))
        fragment.run()

    return write


def _access_mailboxes(fragment: Fragment, operation: str, address: int, count: int) -> None:
    """With that tile operation, or else with a scalar load or store of one doubleword in each mailbox."""
    rng, repertoire = fragment.rng, fragment.repertoire
    types = [each for each in repertoire.types if each.lanes == 1]
    if repertoire.has_tiles and types and rng.chance(0.5):
        dtype, writer = rng.pick(types), BlockWriter(fragment)
        columns = 8 * _MAILBOX // dtype.bits
        block = transfers.at_address(fragment, operation, least_tile(dtype, count, columns), address, columns)
        writer.write(block, writer.sources_of(block))
        return
    fragment.start()
    registers = fragment.unused_registers(count)
    for number, register in enumerate(registers):
        slot = address + number * _MAILBOX + 8 * rng.below(_MAILBOX // 8)
        if operation == "TLOAD":
            fragment.load(register, slot)
        else:
            fragment.set(register, rng.bits(64))
            fragment.store(register, slot)
    if operation == "TLOAD":
        _store_and_forget(fragment, registers)


def _atomic_forms(repertoire: Repertoire) -> list[Form]:
    return [form for form in control.straight_forms(repertoire) if form.family == "AMO" and form.name != "DMA"]


def _swaps(repertoire: Repertoire) -> list[Selection]:
    return [each for each in repertoire.operations if each.name == "MGATHER_CAS"]


def atomics(common: Common, plan: Fragment) -> WriteForPe:
    """After a barrier, so that they come at about the same time, all PEs update the same few words."""
    plan.title, flags = "contended atomics", _new_flags(plan)
    forms, swaps = _atomic_forms(plan.repertoire), _swaps(plan.repertoire)
    reach = REACH if swaps else 16
    words = plan.place(scalars.noise(plan, 2 * reach)) + reach

    def write(fragment: Fragment, pe: int) -> None:
        rng, writer = fragment.rng, BlockWriter(fragment)
        _write_barrier(fragment, flags, pe)
        if swaps and (not forms or rng.chance(0.3)):
            fragment.most_elements = min(fragment.most_elements, _MOST_SWAPPED)
            with fragment.aimed_at(words):
                block = proposals.propose(fragment, swaps[0])
            writer.write(block, writer.sources_of(block))
        with fragment.aimed_at(words):
            fragment.start()
            for _ in range(rng.between(2, 8) if forms else 0):
                scalars.instruction(fragment, rng.pick(forms))
        _store_and_forget(fragment, sorted(set(fragment.recent)))
        fragment.run()

    return write


def _cooperative(repertoire: Repertoire) -> list[Selection]:
    """The operations that need other PEs, and those that may have a shared operand."""
    has_shared = bool(repertoire.forms_like("B.IOS"))
    return [
        each
        for each in repertoire.operations
        if not repertoire.always_faults(each)
        and (needs_other_pes(each) or (has_shared and each.name.startswith(("TLOAD", "TSTORE", "TMATMUL"))))
    ]


def cooperative_block(common: Common, plan: Fragment, selection: Selection) -> WriteForPe:
    """All PEs run the same block on the same shared tiles. Each loads its own data, and stores its own results."""
    plan.title, plan.most_elements, plan.needs_shared = selection.name, proposals.elements_for(plan), True
    block = proposals.propose(plan, selection)

    def numbered(tile: Tile) -> Tile:
        if not tile.is_shared:
            return tile
        if not common.unused_shared_tiles:
            raise Rejected("all shared tiles are in use")
        return tile.but(shared_number=common.unused_shared_tiles.pop())

    block.sources, block.destinations = list(map(numbered, block.sources)), list(map(numbered, block.destinations))

    def write(fragment: Fragment, pe: int) -> None:
        own = replace(block, registers=[fragment.rng.pick(PES)]) if block.name == "GMOV" else block
        results: list[TileId] = BlockWriter(fragment).write_test(own)
        fragment.run()
        if plan.repertoire.is_in_mask(pe, block.mask):  # The other PEs get no result.
            BlockWriter(storing := Fragment(fragment.context, "results")).store_results(results)
            storing.run()

    return write
