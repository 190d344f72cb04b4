"""Finds places for the code of a fragment, and encodes it."""

from dataclasses import dataclass

from ptoref.gen.code import Instruction, Label, relative_fields
from ptoref.gen.draft import Draft
from ptoref.gen.program import Part
from ptoref.gen.rng import Rng
from ptoref.isa import Form, Isa

JUMP_BYTES = 6


@dataclass
class NewSection:
    """Nothing falls through to this label, so the code from here on may lie anywhere that its branch can reach."""

    label: Label


@dataclass
class JumpSlot:
    """Room for a jump, at which a later fragment will begin. It is the last item before a NewSection."""

    label: Label


Item = Instruction | Label | NewSection | JumpSlot


def jump(isa: Isa, start: Form, target: Label) -> list[Instruction]:
    return [Instruction(start, dict.fromkeys(relative_fields(start), target)), Instruction(isa.forms["C.BSTOP"], {})]


def link(code: list[Item], title: str, draft: Draft, isa: Isa, jump_start: Form, rng: Rng) -> list[Part]:
    """The code starts at the draft's pc, or if it does not fit there, a jump to it goes in the JumpSlot there."""
    sections: list[list[Item]] = [[]]
    for item in code:
        if isinstance(item, NewSection):
            sections.append([item.label])
        else:
            sections[-1].append(item)

    pc, placed = draft.machine.pc, list[list[tuple[Instruction, int]]]()
    beyond = _length(sections[0]) - JUMP_BYTES
    if beyond <= 0 or draft.space.is_free(pc + JUMP_BYTES, beyond):
        if beyond > 0:
            draft.space.take(pc + JUMP_BYTES, beyond)
        placed.append(_placed(sections.pop(0), pc))
    else:
        sections[0].insert(0, entry := Label())
        placed.append(_placed([*jump(isa, jump_start, entry)], pc))
    for section in sections:
        length = _length(section)
        wanted = _preferred_address(section[0], length, placed, draft, rng)
        placed.append(_placed(section, draft.allocate(wanted, length, 2)))
    return [
        Part(each[0][1], b"".join([instruction.encode(pc) for instruction, pc in each]), True, title)
        for each in placed
        if each
    ]


def _length(section: list[Item]) -> int:
    instructions = sum([item.form.length for item in section if isinstance(item, Instruction)])
    return instructions + JUMP_BYTES * isinstance(section[-1], JumpSlot)


def _placed(section: list[Item], address: int) -> list[tuple[Instruction, int]]:
    placed = []
    for item in section:
        if isinstance(item, Instruction):
            placed.append((item, address))
            address += item.form.length
        else:
            (item if isinstance(item, Label) else item.label).address = address
    return placed


def _preferred_address(
    label: Item, length: int, placed: list[list[tuple[Instruction, int]]], draft: Draft, rng: Rng
) -> int:
    assert isinstance(label, Label)
    branches = (
        (reach, pc) for each in placed for instruction, pc in each if (reach := instruction.reach_toward(label))
    )
    reach, origin = next(branches, (None, 0))
    if reach and (reach.stop < len(draft.space.whole) or reach.start == 0 or rng.chance(0.7)):
        return draft.space.away_from(rng, origin, reach)
    return draft.space.anywhere(rng, length)
