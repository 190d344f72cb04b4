"""Accesses of every kind to the same bytes, one close after another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from ptoref.gen import blocks, control, hints, scalars
from ptoref.gen.bench import Name, Unfit
from ptoref.gen.blocks import Writer
from ptoref.gen.menu import Menu
from ptoref.gen.piece import REACH, Arena, Piece
from ptoref.gen.space import PAGE
from ptoref.gen.tiles import Block, least_tile
from ptoref.isa import Form

_MOST_ARENAS = 3
_MOST_ELEMENTS = 12
_DISTANCES = (0,) * 10 + (1, 1, 1, 2, 2, 3, 4, 6, 10, 16)  # in instructions that access nothing


@cache
def _others(menu: Menu) -> list[Sequence[control.Subject]]:
    """The kinds of access that were chosen, beside the plain loads and stores that any program has."""
    forms = [form for form in control.straight_forms(menu) if scalars.accesses_memory(form)]
    families = [[form for form in forms if form.family == family] for family in sorted({f.family for f in forms})]
    indexed = [each for each in menu.operations if each.name.startswith(("MGATHER", "MSCATTER"))]
    return [*families, indexed] if indexed else [*families]


def burst(piece: Piece) -> Arena:
    """A read, a write and that read again would find stale data in any buffer. Other orders are mixed in."""
    dice, writer, arena = piece.dice, Writer(piece), _arena(piece)
    piece.most_elements = min(piece.most_elements, _MOST_ELEMENTS)
    reads = [_access(piece, writer, arena.focus, "HL.LDI", is_tile) for is_tile in (False, True)]
    writes = [_access(piece, writer, arena.focus, "HL.SDI", is_tile) for is_tile in dice.shuffled((False, True))]
    order = []
    for turn in range(dice.between(3, 7)):  # The writes take turns, so that each changes what the other left.
        read = dice.pick(reads)
        order += [read] * dice.chance(0.5) + [writes[turn % 2]] + [read] * dice.chance(0.85)
    if arena.alias and dice.chance(0.5):  # A store that is no hazard, but looks like one.
        order += [_access(piece, writer, arena.alias, "HL.SDI", dice.chance(0.3)), *dice.shuffled(reads)]
    order.append(dice.pick(reads))

    with piece.packed():
        in_tile_block = False
        for access in order:
            distance = dice.pick(_DISTANCES)
            if in_tile_block and (distance or not access.block):
                piece.start_at_once("C.BSTART.STD")
            for _ in range(distance):
                piece.emit("SUBI")
            access.add(piece, writer)
            in_tile_block = access.block is not None
    piece.start()
    scalars.keep_results(piece, sorted(set(piece.recent)))
    return arena


@dataclass
class _Access:
    """Each time that it is added it is the same, down to its registers."""

    focus: int
    form: Form | None = None
    block: Block | None = None
    sources: list[Name] = field(default_factory=list)
    _again: Callable[[], None] | None = None

    def add(self, piece: Piece, writer: Writer) -> None:
        if self._again:
            self._again()
        elif self.block:
            self._again = writer.repeatable(self.block, self.sources)
        elif self.form:
            start = len(piece.code)
            with piece.aimed_at(self.focus):
                scalars.instruction(piece, self.form)
            self._again = partial(piece.code.extend, piece.code[start:])


def _access(piece: Piece, writer: Writer, focus: int, plain: str, is_tile: bool) -> _Access:
    """Most often a plain load or store, and otherwise any access that was chosen."""
    dice, others = piece.dice, _others(piece.menu)
    choice = dice.pick(dice.pick(others)) if others and dice.chance(0.3) else None
    if isinstance(choice, Form) or not (choice or (is_tile and piece.menu.operations)):
        return _Access(focus, choice or piece.menu.support[plain])
    with piece.aimed_at(focus):
        if choice:
            block = hints.propose(piece, choice)
        else:
            rows = dice.size(min(piece.most_elements, 3))
            tile = least_tile(dice.pick(piece.menu.types), rows, dice.size(piece.most_elements // rows))
            block = (blocks.load if plain == "HL.LDI" else blocks.store)(piece, tile)
    return _Access(focus, block=block, sources=writer.sources_of(block))


def _arena(piece: Piece) -> Arena:
    """An earlier one gives hazards at long distances."""
    dice, space, earlier = piece.dice, piece.bench.space, piece.context.arenas
    if len(earlier) >= _MOST_ARENAS or (earlier and dice.chance(0.5)):
        return dice.pick(earlier)
    length = 2 * REACH
    start = space.nearest(space.anywhere(dice, 32) + 16 - REACH, length, 8)
    if start is None:
        raise Unfit("there is no room for accesses to share")
    piece.place_at(start, scalars.noise(piece, length))
    distances = [*dice.shuffled((PAGE, -PAGE, 2 * PAGE, -2 * PAGE)), 1024, -1024] if len(space.whole) > PAGE else []
    alias = next((start + each for each in distances if space.is_free(start + each, length)), None)
    if alias is not None:
        piece.place_at(alias, scalars.noise(piece, length))
    return Arena(start + REACH, None if alias is None else alias + REACH)
