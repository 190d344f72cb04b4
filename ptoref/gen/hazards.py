"""Accesses of every kind to the same bytes, one close after another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from ptoref.gen import control, proposals, scalars, transfers
from ptoref.gen.blocks import BlockWriter
from ptoref.gen.draft import TileId
from ptoref.gen.fragment import REACH, Fragment, Hotspot
from ptoref.gen.repertoire import Repertoire, Subject
from ptoref.gen.space import PAGE
from ptoref.gen.tiles import Block, least_tile
from ptoref.gen.trials import Rejected
from ptoref.isa import Form

_MOST_HOTSPOTS = 3
_MOST_ELEMENTS = 12
_DISTANCES = (0,) * 10 + (1, 1, 1, 2, 2, 3, 4, 6, 10, 16)  # in instructions that access nothing


@cache
def _chosen_accesses(repertoire: Repertoire) -> list[Sequence[Subject]]:
    """The kinds of access that were chosen, beside the plain loads and stores that any program has."""
    forms = [form for form in control.straight_forms(repertoire) if scalars.accesses_memory(form)]
    families = [[form for form in forms if form.family == family] for family in sorted({f.family for f in forms})]
    indexed = [each for each in repertoire.operations if each.name.startswith(("MGATHER", "MSCATTER"))]
    return [*families, indexed] if indexed else [*families]


def burst(fragment: Fragment) -> Hotspot:
    """Adds a run of accesses. Most are a read, a write and the same read again, which finds stale data in a buffer."""
    rng, writer, hotspot = fragment.rng, BlockWriter(fragment), _hotspot(fragment)
    fragment.most_elements = min(fragment.most_elements, _MOST_ELEMENTS)
    reads = [_access(fragment, writer, hotspot.address, "HL.LDI", is_tile) for is_tile in (False, True)]
    writes = [_access(fragment, writer, hotspot.address, "HL.SDI", is_tile) for is_tile in rng.shuffled((False, True))]
    order = []
    for turn in range(rng.between(3, 7)):  # The writes take turns, so that each changes what the other left.
        read = rng.pick(reads)
        order += [read] * rng.chance(0.5) + [writes[turn % 2]] + [read] * rng.chance(0.85)
    if hotspot.alias and rng.chance(0.5):  # This store looks like a hazard, but is none.
        order += [_access(fragment, writer, hotspot.alias, "HL.SDI", rng.chance(0.3)), *rng.shuffled(reads)]
    order.append(rng.pick(reads))

    with fragment.back_to_back():
        in_tile_block = False
        for access in order:
            distance = rng.pick(_DISTANCES)
            if in_tile_block and (distance or not access.block):
                fragment.start_at_once("C.BSTART.STD")
            for _ in range(distance):
                fragment.emit("SUBI")
            access.add(fragment, writer)
            in_tile_block = access.block is not None
    fragment.start()
    scalars.keep_results(fragment, sorted(set(fragment.recent)))
    return hotspot


@dataclass
class _Access:
    """A load or a store that can be added several times, and is the same each time, down to its registers."""

    aim: int
    form: Form | None = None
    block: Block | None = None
    sources: list[TileId] = field(default_factory=list)
    _again: Callable[[], None] | None = None

    def add(self, fragment: Fragment, writer: BlockWriter) -> None:
        if self._again:
            self._again()
        elif self.block:
            self._again = writer.repeatable(self.block, self.sources)
        elif self.form:
            start = len(fragment.code)
            with fragment.aimed_at(self.aim):
                scalars.instruction(fragment, self.form)
            self._again = partial(fragment.code.extend, fragment.code[start:])


def _access(fragment: Fragment, writer: BlockWriter, aim: int, plain: str, is_tile: bool) -> _Access:
    """The access is most often a plain load or store, and otherwise any that was chosen."""
    rng, others = fragment.rng, _chosen_accesses(fragment.repertoire)
    choice = rng.pick(rng.pick(others)) if others and rng.chance(0.3) else None
    if isinstance(choice, Form) or not (choice or (is_tile and fragment.repertoire.operations)):
        return _Access(aim, choice or fragment.repertoire.support[plain])
    with fragment.aimed_at(aim):
        if choice:
            block = proposals.propose(fragment, choice)
        else:
            rows = rng.size(min(fragment.most_elements, 3))
            tile = least_tile(rng.pick(fragment.repertoire.types), rows, rng.size(fragment.most_elements // rows))
            block = (transfers.load if plain == "HL.LDI" else transfers.store)(fragment, tile)
    return _Access(aim, block=block, sources=writer.sources_of(block))


def _hotspot(fragment: Fragment) -> Hotspot:
    """Makes a hotspot, or takes an earlier one, which gives hazards at long distances."""
    rng, space, earlier = fragment.rng, fragment.draft.space, fragment.context.hotspots
    if len(earlier) >= _MOST_HOTSPOTS or (earlier and rng.chance(0.5)):
        return rng.pick(earlier)
    length = 2 * REACH
    start = space.nearest(space.anywhere(rng, 32) + 16 - REACH, length, 8)
    if start is None:
        raise Rejected("there is no room for accesses to share")
    fragment.place_at(start, scalars.noise(fragment, length))
    distances = [*rng.shuffled((PAGE, -PAGE, 2 * PAGE, -2 * PAGE)), 1024, -1024] if len(space.whole) > PAGE else []
    alias = next((start + each for each in distances if space.is_free(start + each, length)), None)
    if alias is not None:
        fragment.place_at(alias, scalars.noise(fragment, length))
    return Hotspot(start + REACH, None if alias is None else alias + REACH)
