"""Names tiles by age.

A name changes with every write to its hand, yet must be the same on all paths that reach an instruction. So short-lived
tiles go in t, and the others in a hand that depends on how deeply nested their writes are. A loop then tends to leave
alone the hand that holds what it only reads. Where paths meet, the tiles that they changed are the newest of their
hands in an agreed order, by moves if need be. A tile that would otherwise lose its name is spilled.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ptoref import isa
from ptoref.kernel import ir
from ptoref.kernel.elements import BOOL
from ptoref.kernel.errors import KernelError, Site
from ptoref.kernel.flat import Item, Jump, Label, NamedBlock
from ptoref.kernel.lifetimes import Live, Liveness, short_lived_tiles
from ptoref.kernel.rules import Rules

_HANDS, _AGES = isa.load().hands, isa.load().ages
_TEMPORARY, _PREDICATES = "t", "n"


class Locations(NamedTuple):
    """Where the values of tiles are, at one point of the program."""

    hands: dict[str, tuple[Live, ...]]  # newest first; the tiles in one set share one value
    spilled: Live

    def name(self, tile: ir.Tile) -> str | None:
        found = [(age, hand) for hand, held in self.hands.items() for age, tiles in enumerate(held, 1) if tile in tiles]
        return "{1}#{0}".format(*min(found)) if found else None

    def named(self) -> Live:
        return Live().union(*(tiles for held in self.hands.values() for tiles in held))

    def pushed(self, hand: str, tiles: Iterable[ir.Tile]) -> "Locations":
        return self._replace(hands=self.hands | {hand: (Live(tiles), *self.hands[hand])[:_AGES]})

    def without(self, gone: Iterable[ir.Tile]) -> "Locations":
        gone = Live(gone)
        hands = {hand: tuple(tiles - gone for tiles in held) for hand, held in self.hands.items()}
        return Locations(hands, self.spilled - gone)

    def sharing(self, tile: ir.Tile, source: ir.Tile) -> "Locations":
        hands = {
            hand: tuple(tiles | {tile} if source in tiles else tiles for tiles in held)
            for hand, held in self.hands.items()
        }
        return self._replace(hands=hands)


class Join(NamedTuple):
    """Where the live tiles must be at a point where paths of control join."""

    newest: dict[str, list[ir.Tile]]  # oldest first
    spilled: list[ir.Tile]
    live: Live
    locations: Locations


@dataclass
class LoopExit:
    """Where the breaks of a loop go. A loop with only one break needs no join."""

    label: Label
    join: Join | None
    locations: Locations | None = None


def with_names(rules: Rules, body: list[ir.Statement], scratch: ir.Scratch) -> list[Item]:
    allocator = _Allocator(rules, body, scratch)
    allocator.run(body, None)
    return allocator.items


def _homes(body: list[ir.Statement]) -> dict[ir.Tile, str]:
    """The hand that each tile is written to."""
    statements, short_lived = list(ir.tile_statements(body)), short_lived_tiles(body)
    depths: dict[ir.Tile, int] = {}
    for statement, depth in statements:
        depths |= {tile: max(depth, depths.get(tile, 0)) for tile in statement.results}
        if isinstance(statement, ir.Block) and statement.accumulates:  # The ISA forbids some names in t for C.
            short_lived -= {statement.sources[0], *statement.results}
    lasting = "um" if any(tile.layout == ir.PREDICATE for tile in depths) else "umn"
    homes = {
        tile: _PREDICATES
        if tile.layout == ir.PREDICATE
        else _TEMPORARY
        if tile in short_lived
        else lasting[n % len(lasting)]
        for tile, n in depths.items()
    }
    for statement, _ in reversed(statements):
        if isinstance(statement, ir.Copy) and statement.sources[0] in short_lived:
            homes[statement.sources[0]] = homes[statement.results[0]]
    return homes


def _count_breaks(body: list[ir.Statement]) -> int:
    arms = (arm for each in body if isinstance(each, ir.Branch) for arm in ir.bodies(each))
    return sum(isinstance(each, ir.Break) for each in body) + sum(map(_count_breaks, arms))


class _Allocator:
    def __init__(self, rules: Rules, body: list[ir.Statement], scratch: ir.Scratch) -> None:
        self._rules = rules
        self.items: list[Item] = []
        self._scratch = scratch
        self._live = Liveness(body)
        self._homes = _homes(body)
        self._ranks = {tile: n for n, tile in enumerate(self._homes)}  # This makes the output repeatable.
        self._locations = Locations(dict.fromkeys(_HANDS, ()), Live())

    def run(self, body: list[ir.Statement], loop_exit: LoopExit | None) -> bool:
        """Says whether the end of the body can be reached."""
        for statement in body:
            match statement:
                case ir.Compute():
                    self.items.append(statement)
                case ir.Block():
                    self._block(statement)
                case ir.Copy([source], [result], site) if result is not source:
                    self._fetch([source], self._live.before[statement], site)
                    self._locations = self._locations.without([result]).sharing(result, source)
                case ir.Branch() if not self._branch(statement, loop_exit):
                    return False
                case ir.Loop() if not self._loop(statement):
                    return False
                case ir.Break(site):
                    assert loop_exit
                    if loop_exit.join:
                        self._arrive(loop_exit.join, site)
                    loop_exit.locations = self._locations
                    self.items.append(Jump(loop_exit.label, site))
                    return False
        return True

    def _branch(self, branch: ir.Branch, loop_exit: LoopExit | None) -> bool:
        leaves = any(isinstance(each, ir.Break) for each in branch.body)
        join = None if leaves else self._plan(branch, self._live.after[branch])
        start, otherwise, end, arrivals = self._locations, Label(), Label(), []
        self.items.append(Jump(otherwise, branch.site, (branch.condition,)))
        for arm, next_label in (branch.body, otherwise), (branch.otherwise, end):
            self._locations = start
            if self.run(arm, loop_exit):
                if join:
                    self._arrive(join, branch.site)
                arrivals.append(self._locations)
                self.items.append(Jump(end, branch.site))
            self.items.append(next_label)
        self._locations = arrivals[0] if arrivals else start
        return bool(arrivals)

    def _loop(self, loop: ir.Loop) -> bool:
        top, join = Label(), self._plan(loop, self._live.before[loop])
        loop_exit = LoopExit(
            Label(), self._plan(loop, self._live.after[loop]) if _count_breaks(loop.body) > 1 else None
        )
        self._arrive(join, loop.site)
        self.items.append(top)
        if self.run(loop.body, loop_exit):
            self._arrive(join, loop.site)
            self.items.append(Jump(top, loop.site))
        self.items.append(loop_exit.label)
        self._locations = loop_exit.locations or self._locations
        return loop_exit.locations is not None

    def _plan(self, region: ir.Branch | ir.Loop, live: Live) -> Join:
        """Plans a join, and spills the live tiles that the region would push out of reach without changing them."""
        written_at: dict[ir.Tile, int] = {}
        for n, (statement, _) in enumerate(ir.tile_statements([region])):
            at = written_at.get(statement.sources[0], n) if isinstance(statement, ir.Copy) else n
            written_at |= dict.fromkeys(statement.results, at)
        disturbed = {_TEMPORARY, *(self._homes[tile] for tile in written_at)}
        hands = self._locations.hands | dict.fromkeys(disturbed, ())
        at_risk = (live & self._live.before[region]) - written_at.keys() - Locations(hands, Live()).named()
        self._spill(at_risk, region.site)

        locations = Locations(hands, self._locations.spilled).without(written_at)
        changed = sorted((tile for tile in written_at if tile in live), key=written_at.__getitem__)
        newest = {hand: [tile for tile in changed if self._homes[tile] == hand][-_AGES:] for hand in _HANDS}
        for hand, tiles in newest.items():
            for tile in tiles:
                locations = locations.pushed(hand, [tile])
        spilled = [tile for tile in changed if tile not in newest[self._homes[tile]]]
        return Join(newest, spilled, live, locations._replace(spilled=locations.spilled.union(spilled)))

    def _arrive(self, join: Join, site: Site) -> None:
        """Moves and spills tiles until they are where the join needs them."""
        self._spill(join.spilled, site)
        for hand, tiles in join.newest.items():
            held = self._locations.hands[hand]
            counts = range(min(len(tiles), len(held)) + 1)
            in_place = max(n for n in counts if all(tile in held[n - 1 - at] for at, tile in enumerate(tiles[:n])))
            for tile in tiles[in_place:]:
                self._move(tile, hand, join.live, site)
        self._locations = join.locations

    def _block(self, block: ir.Block) -> None:
        live, hands = self._live.before[block], [self._homes[tile] for tile in block.results]
        self._fetch(block.sources, live, block.site)
        # The field that names C must differ from the one that names the hand of D. One more tile changes C's name.
        while block.accumulates and self._locations.name(block.sources[0]) == f"t#{_HANDS.index(hands[0]) + 1}":
            filler = ir.elementwise("TEXPANDS", [], ir.Tile(ir.TileType(BOOL, 1, 1)), block.site)
            self._place(filler, [_TEMPORARY], live)
            self._fetch(block.sources, live, block.site)
        self._place(block, hands, self._live.after[block].difference(block.results), replaces=True)

    def _fetch(self, tiles: list[ir.Tile], live: Live, site: Site) -> None:
        """Loads those of the tiles that have been spilled. Loading one may push another out of reach, so it repeats."""
        while missing := [tile for tile in tiles if not self._locations.name(tile)]:
            self._move(missing[0], _TEMPORARY, live, site)

    def _move(self, tile: ir.Tile, hand: str, live: Live, site: Site) -> None:
        has_room = 2 * tile.mask.count("1") * self._rules.capacity(tile.type, tile.layout) <= self._rules.core_capacity
        if tile.layout == ir.ROW_MAJOR and has_room and self._locations.name(tile):
            block = ir.Block("TMOV", tile.type.element.name, [tile], [tile], site, mask=tile.mask)
        else:
            self._spill([tile], site)
            block = ir.load(tile, *self._scratch.rows(tile, tile.type), site)
        self._place(block, [hand], live - {tile})

    def _place(self, block: ir.Block, hands: list[str], keep: Live, replaces: bool = False) -> None:
        """Emits a block whose sources have names. If it `replaces` its results, their other copies are stale."""
        after = self._locations.without(block.results) if replaces else self._locations
        for hand, tile in zip(hands, block.results, strict=True):
            after = after.pushed(hand, [tile])
        lost = (keep & self._locations.named()) - after.named()
        self._spill(lost, block.site)
        self._emit(block, hands)
        self._locations = after._replace(spilled=after.spilled | lost)

    def _spill(self, tiles: Iterable[ir.Tile], site: Site) -> None:
        for tile in sorted(Live(tiles) - self._locations.spilled, key=self._ranks.__getitem__):
            if tile.layout == ir.PREDICATE:
                raise KernelError("too many masks are in use here; keep some as numbers, with .astype('U8')", site)
            self._emit(ir.store(tile, *self._scratch.rows(tile, tile.type), site), [])
            self._locations = self._locations._replace(spilled=self._locations.spilled | {tile})

    def _emit(self, block: ir.Block, hands: list[str]) -> None:
        names = [name for tile in block.sources if (name := self._locations.name(tile))]
        assert len(names) == len(block.sources), "a live tile has lost its name"
        self.items.append(NamedBlock(block, names, hands))
