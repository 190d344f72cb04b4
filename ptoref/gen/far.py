"""Strides and branches that reach beyond the program's own bytes, so that their high bits matter too.

The program writes far memory before it reads or runs it, so a testbench need not initialise that memory.
"""

from ptoref.gen import control, transfers
from ptoref.gen.blocks import BlockWriter
from ptoref.gen.code import Instruction, Label, reach_of, relative_fields
from ptoref.gen.fragment import Fragment
from ptoref.gen.space import Space
from ptoref.gen.tiles import least_tile
from ptoref.gen.trials import Rejected
from ptoref.isa import Form
from ptoref.machine.platform import DEVICES, RETURN_STUB

ROOM = 640  # bytes of the program that these tests may take
_STRIDES, _ROUND_TRIPS = 2, 2  # in one program
_BYTES_OF_A_BRANCH = 24  # with its condition, and the end of its block
_COLUMNS = 2


def add_far_tests(fragment: Fragment, target: Label) -> Label:
    """Gives where the fragment is to jump. From there, branches through far memory lead on to `target`."""
    options = fragment.options
    # An ELF program ends if its pc comes to the first address after it.
    space = Space(range(options.addresses.stop + 2, options.base + options.far_memory))
    for reserved in (DEVICES, range(RETURN_STUB, RETURN_STUB + 2)):
        if overlap := range(max(reserved.start, space.whole.start), min(reserved.stop, space.whole.stop)):
            space.take(overlap.start, len(overlap))
    for _ in range(_STRIDES if fragment.repertoire.operations else 0):
        _add_far_rows(fragment, space)
    if not options.elf:  # A raw program ends as soon as its pc leaves it.
        return target
    repertoire, near = fragment.repertoire, options.addresses.stop
    starts = [*repertoire.forms_like("*.DIRECT", "*.COND", "J"), repertoire.support["BSTART.DIRECT"]]
    starts = [form for form in starts if reach_of(form).stop >= 4 * options.room]
    # Each round trip is two branches of one form: from just above the program to far away, and back to the next.
    for _ in range(_ROUND_TRIPS if starts else 0):
        start = fragment.rng.pick(starts)
        away = _far_from(fragment, space, near, reach_of(start).stop - 2 * options.room, _BYTES_OF_A_BRANCH)
        _store_branch(fragment, away, start, target)
        target = Label(_take_nearest(space, near, _BYTES_OF_A_BRANCH))
        _store_branch(fragment, target.address, start, Label(away))
    fragment.start("C.BSTART.SYS")
    fragment.emit("FENCE.I")
    return target


def _far_from(fragment: Fragment, space: Space, origin: int, farthest: int, length: int) -> int:
    """Takes a free place. The top bit of its distance from `origin` may be any, and is often the highest."""
    rng, most = fragment.rng, min(farthest, space.whole.stop - fragment.options.base)
    tops = range(min(fragment.options.room, most).bit_length() - 1, most.bit_length())
    top = tops[-1] if rng.chance(0.3) else rng.pick(tops)
    distance = rng.between(1 << top, max(min(2 << top, most - length), 1 << top))
    is_back = origin - distance >= space.whole.start and rng.chance(0.5)
    return _take_nearest(space, origin - distance if is_back else origin + distance, length)


def _take_nearest(space: Space, wanted: int, length: int) -> int:
    address = space.nearest(wanted, length, 8)
    if address is None:
        raise Rejected("the far memory is full")
    space.take(address, length)
    return address


def _add_far_rows(fragment: Fragment, space: Space) -> None:
    """Stores the two rows of a tile far apart, and loads them again."""
    rng, writer, options = fragment.rng, BlockWriter(fragment), fragment.options
    if not (types := [each for each in fragment.repertoire.types if each.lanes == 1]):
        return
    tile = least_tile(rng.pick(types), 2, _COLUMNS)
    first = _far_from(fragment, space, options.base, options.far_memory, 8 * _COLUMNS)
    second = _far_from(fragment, space, first, options.far_memory, 8 * _COLUMNS)
    stride = (second - first) // (tile.dtype.bits // 8)
    for name in ("TSTORE", "TLOAD"):
        block = transfers.at_address(fragment, name, tile, first, stride)
        writer.write(block, writer.sources_of(block))


def _store_branch(fragment: Fragment, address: int, start: Form, target: Label) -> None:
    """Adds stores that put the code of a branch at this address."""
    branch = Fragment(fragment.context)
    if start.name.endswith(".COND"):
        with control.deciding(branch, start, target):
            branch.emit("SETC.NEI", simm12=1)
    elif not start.is_command:
        branch.start()
        branch.emit(start, **dict.fromkeys(relative_fields(start), target))
    else:
        control.start_toward(branch, start, target)
    branch.stop()
    code = b""
    for instruction in branch.code:
        assert isinstance(instruction, Instruction)
        code += instruction.encode(address + len(code))
    for offset in range(0, len(code), 8):
        fragment.start()
        word, pointer = fragment.registers(int.from_bytes(code[offset : offset + 8], "little"), address + offset)
        fragment.emit("HL.SDI", SrcD=word, SrcR=pointer)
