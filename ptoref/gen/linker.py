"""Finds places for the code of a piece, and encodes it."""

from dataclasses import dataclass

from ptoref.gen.bench import Bench
from ptoref.gen.code import Instruction, Label, relative_fields
from ptoref.gen.dice import Dice
from ptoref.gen.program import Part
from ptoref.isa import Form, Isa

JUMP_BYTES = 6


@dataclass
class Leap:
    """Nothing falls through to this label, so the code from here on may lie anywhere that its branch can reach."""

    label: Label


@dataclass
class Opening:
    """Room for a jump, at which a later piece will begin. It is the last item before a Leap."""

    label: Label


Item = Instruction | Label | Leap | Opening


def jump(isa: Isa, start: Form, target: Label) -> list[Instruction]:
    return [Instruction(start, dict.fromkeys(relative_fields(start), target)), Instruction(isa.forms["C.BSTOP"], {})]


def link(code: list[Item], title: str, bench: Bench, jump_start: Form, dice: Dice) -> list[Part]:
    """The code begins at the bench's pc, where an Opening was left for it."""
    sections: list[list[Item]] = [[]]
    for item in code:
        if isinstance(item, Leap):
            sections.append([item.label])
        else:
            sections[-1].append(item)

    pc, placed = bench.machine.pc, list[list[tuple[Instruction, int]]]()
    beyond = _length(sections[0]) - JUMP_BYTES
    if beyond <= 0 or bench.space.is_free(pc + JUMP_BYTES, beyond):
        if beyond > 0:
            bench.space.take(pc + JUMP_BYTES, beyond)
        placed.append(_placed(sections.pop(0), pc))
    else:
        sections[0].insert(0, entry := Label())
        placed.append(_placed([*jump(bench.machine.isa, jump_start, entry)], pc))
    for section in sections:
        length = _length(section)
        wanted = _wanted(section[0], length, placed, bench, dice)
        placed.append(_placed(section, bench.allocate(wanted, length, 2)))
    return [
        Part(each[0][1], b"".join([instruction.encode(pc) for instruction, pc in each]), True, title)
        for each in placed
        if each
    ]


def _length(section: list[Item]) -> int:
    instructions = sum([item.form.length for item in section if isinstance(item, Instruction)])
    return instructions + JUMP_BYTES * isinstance(section[-1], Opening)


def _placed(section: list[Item], address: int) -> list[tuple[Instruction, int]]:
    placed = []
    for item in section:
        if isinstance(item, Instruction):
            placed.append((item, address))
            address += item.form.length
        else:
            (item if isinstance(item, Label) else item.label).address = address
    return placed


def _wanted(label: Item, length: int, placed: list[list[tuple[Instruction, int]]], bench: Bench, dice: Dice) -> int:
    assert isinstance(label, Label)
    branches = (
        (reach, pc) for each in placed for instruction, pc in each if (reach := instruction.reach_toward(label))
    )
    reach, origin = next(branches, (None, 0))
    if reach and (reach.stop < len(bench.space.whole) or reach.start == 0 or dice.chance(0.7)):
        return bench.space.away_from(dice, origin, reach)
    return bench.space.anywhere(dice, length)
