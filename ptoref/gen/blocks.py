"""Writes a tile block, with the blocks that load its sources and those that store its results."""

from collections.abc import Callable
from dataclasses import replace

from ptoref.gen import scalars, transfers, values
from ptoref.gen.code import field_spelled_by, spelled
from ptoref.gen.draft import AGES, HANDS, TileId
from ptoref.gen.fragment import Fragment
from ptoref.gen.tiles import ALL_PES, NO_TYPE, Block, Tile, described, least_tile
from ptoref.gen.trials import Rejected

SHARED_TILES = 256
_MOST_DESTINATIONS = 3  # of one block
_MOST_SEARCHED = 6  # How many other tiles are looked at, when no recent result can be a source.
_MOST_REPEATED = 200  # A test with more elements than this is not repeated on its own result.

_Dimensions = list[tuple[str, dict[str, int]]]


class BlockWriter:
    def __init__(self, fragment: Fragment) -> None:
        self.fragment = fragment
        self._written: list[int] = list(fragment.draft.written)
        self._shared: list[int] = []
        self._taken: list[TileId] = []
        self._loaded: list[tuple[Tile, TileId]] = []

    def write_test(self, block: Block) -> list[TileId]:
        """Writes the block under test, whose sources may have any age. Gives its destinations."""
        fragment, sources = self.fragment, self.sources_of(block)
        if block.mask != ALL_PES and fragment.rng.chance(0.6):  # The other PEs then keep older data in their quarters.
            block.overwritten = [self._source(tile) for tile in block.destinations if _is_any_shared(tile)]
        if fragment.options.recycle_tiles and fragment.rng.chance(0.4):
            self._grow_old([name for name in sources if name.hand is not None])
        registers, dimensions = self._set_registers(block)
        results = self._write_with(block, sources, registers, dimensions)
        # A block that can read its own result may be repeated on it, with nothing between.
        fed = [n for n, tile in enumerate(block.sources) if tile in block.destinations[:1] and not tile.is_shared]
        if fed and fragment.chains and fragment.elements < _MOST_REPEATED and fragment.rng.chance(0.5):
            for _ in range(fragment.rng.size(8)):
                fragment.results += results[1:]
                sources[fragment.rng.pick(fed)] = results[0]
                results = self._write_with(block, sources, registers, dimensions)
        return results

    def sources_of(self, block: Block) -> list[TileId]:
        return [self._source(tile) for tile in block.sources]

    def write(self, block: Block, sources: list[TileId]) -> list[TileId]:
        return self._write_with(block, sources, *self._set_registers(block))

    def repeatable(self, block: Block, sources: list[TileId]) -> Callable[[], None]:
        """Writes the block, and gives a function that repeats it. Its registers must not change meanwhile."""
        registers, dimensions = self._set_registers(block)

        def again() -> None:
            self.fragment.results += self._write_with(block, sources, registers, dimensions)

        again()
        return again

    def disturb_a_hand(self) -> None:
        """Pushes a tile on a path that may be skipped. A later store of an older tile shows whether that happened."""
        block = self._filler(hand := self.fragment.rng.below(HANDS))
        if self._written[hand] > self.fragment.context.oldest_visible[hand]:
            self.fragment.results.append(TileId(hand, self._written[hand] - 1))
        self.write(block, [])

    def _filler(self, hand: int) -> Block:
        block = transfers.load(self.fragment, least_tile(self.fragment.rng.pick(self.fragment.repertoire.types), 1, 2))
        block.hand = hand
        return block

    def _grow_old(self, sources: list[TileId]) -> None:
        """Pushes further tiles on the hand of one source, so that the source has a greater age."""
        if not sources:
            return
        rng, hand = self.fragment.rng, self.fragment.rng.pick(sources).hand
        assert hand is not None
        oldest = max(self._age(hand, name.number) % AGES for name in sources if name.hand == hand)
        counts, holes = range(AGES - oldest), self.fragment.context.holes
        wanted = [count for count in counts if f"{'tumn'[hand]}#{oldest + count + 1}" in holes] if holes else []
        if count := rng.pick(wanted or [*counts, counts[-1], counts[-1]]):
            self._store_before_lost(hand, count + _MOST_DESTINATIONS)
            block = self._filler(hand)
            registers, dimensions = self._set_registers(block)
            for _ in range(count):
                # A block in which no PE takes part writes no tile, so nothing grows older.
                block.mask = 0 if self.fragment.repertoire.forms_like("B.IOT.DST") and rng.chance(0.05) else ALL_PES
                self._write_with(block, [], registers, dimensions)

    def _store_before_lost(self, hand: int, coming: int) -> None:
        """Stores the waiting results that would be too old to name once so many more tiles are on their hand."""
        waiting = (each for each in self.fragment.context.unstored if each.hand == hand)
        self.store_results([each for each in waiting if AGES - coming < self._written[hand] - each.number <= AGES])

    def _write_with(
        self, block: Block, sources: list[TileId], registers: list[int], dimensions: _Dimensions
    ) -> list[TileId]:
        fragment = self.fragment
        fragment.elements += sum(tile.rows * tile.columns for tile in block.sources + block.destinations)
        self._start(block)
        if block.attributes:
            fragment.emit("B.DATR", **block.attributes)
        if block.post is not None:
            fragment.emit("B.FPATR", **block.post)
        for form in fragment.repertoire.forms_like("B.CATR", "B.HINT"):
            if fragment.rng.chance(0.1):
                fragment.emit(
                    form,
                    **{f.name: scalars.field_value(fragment, form, f.name) for f in form.fields} | _NO_TRAP[form.name],
                )
        for form_name, fields in fragment.rng.shuffled(dimensions):
            fragment.emit(form_name, **fields)
        if registers:
            fragment.emit("B.IOR", **{f"RegSrc{n}": register for n, register in enumerate(registers)})
        return self._bind(block, sources)

    def _set_registers(self, block: Block) -> tuple[list[int], _Dimensions]:
        fragment = self.fragment
        stated = {n: value for n, value in enumerate(block.dimensions) if value is not None}
        from_register = fragment.rng.pick(list(stated)) if stated and fragment.rng.chance(0.15) else None
        part = [] if from_register is None else [fragment.rng.between(0, stated[from_register])]
        if (block.registers or part) and not fragment.is_back_to_back:
            fragment.start()
        registers = fragment.registers(*block.registers, *part)
        commands = []
        for n, value in stated.items():
            if n == from_register:
                commands.append((f"B.DIM.LB{n}", {"RegSrc": registers.pop(), "uimm17": value - part[0]}))
            elif value < 256:
                commands.append(("C.B.DIMI", {"LoopNest": n, "imm8": value}))
            else:
                commands.append((f"B.DIM.LB{n}", {"uimm17": value}))
        return registers, commands

    def _start(self, block: Block) -> None:
        isa = self.fragment.isa
        operation = isa.tile_operations.get(block.name)
        form = isa.forms[operation.forms[0] if operation else f"BSTART.{block.name}"]
        selector = {form.selector: operation.selector} if operation and form.selector else {}
        self.fragment.start(form, DataType=block.dtype.code if block.states_type else NO_TYPE, **selector)

    def _bind(self, block: Block, sources: list[TileId]) -> list[TileId]:
        fragment = self.fragment
        for hand, number in sources:
            if hand is None:
                self._emit_binding("B.IOS", block, SharedTID=number)
        local = [self._age(hand, number) for hand, number in sources if hand is not None]
        runs = local[: block.break_at], local[block.break_at :]
        pairs = (run[n : n + 2] for run in runs for n in range(0, len(run), 2))
        commands = [dict(zip(("SrcTile0", "SrcTile1"), pair, strict=False)) for pair in pairs]
        if block.break_at >= len(local) > 0 and any(not tile.is_shared for tile in block.destinations):
            commands.append({})

        results = []
        for tile in block.destinations:
            size_code = tile.capacity.bit_length() - 7
            if tile.is_shared:
                results.append(block.overwritten.pop() if block.overwritten else self._new_shared(tile))
                self._emit_binding("B.IOS", block, SharedTID=results[-1].number, size=size_code)
                continue
            hand = fragment.rng.below(HANDS) if block.hand is None else block.hand
            if not commands or "size" in commands[-1]:
                commands.append({})
            commands[-1] |= {"DstTile": hand, "size": size_code}
            results.append(TileId(hand, self._written[hand]))
            self._written[hand] += block.mask != 0
        for fields in commands:
            count = sum(name.startswith("Src") for name in fields)
            kind = "_".join([f"SRC{count}"] * (count > 0) + ["DST"] * ("size" in fields))
            self._emit_binding(f"B.IOT.{kind}", block, L=int(fields is commands[-1]), **fields)
        return results

    def _emit_binding(self, name: str, block: Block, size: int = 0, **fields: int) -> None:
        """Adds a B.IOT or a B.IOS. Targets differ in how they name and encode its mask and its size."""
        form = self.fragment.isa.forms[name]
        fields[field_spelled_by(form, "PE_mask")] = spelled(self.fragment.isa, "PE_mask", f"{block.mask:04b}")
        if size:
            fields[field_spelled_by(form, "tile_size")] = size
        self.fragment.emit(form, **fields)

    def _age(self, hand: int, number: int) -> int:
        age = self._written[hand] - 1 - number
        if age >= AGES:
            raise Rejected("a source is too old to name")
        return hand * AGES + age

    def _new_shared(self, tile: Tile) -> TileId:
        if tile.shared_number is not None:
            return TileId(None, tile.shared_number)
        number = self.fragment.rng.below(SHARED_TILES)
        if self.fragment.draft.descriptor(TileId(None, number)) or number in self._shared:
            raise Rejected("its shared tile is in use")
        self._shared.append(number)
        return TileId(None, number)

    def _source(self, tile: Tile) -> TileId:
        """Finds an earlier tile that will do, or else writes the code that makes a new one."""
        fragment, rng = self.fragment, self.fragment.rng
        if tile.is_unwritten:
            return self._new_shared(tile)
        if tile.maker:
            return self.write(replace(tile.maker, destinations=[tile]), self.sources_of(tile.maker))[0]
        if tile.values is None and not tile.is_shared:
            if (same := [name for each, name in self._loaded if each == tile]) and rng.chance(0.1):
                return rng.pick(same)
            if fragment.chains and (name := self._earlier(tile)):
                self._taken.append(name)
                return name
        if tile.is_predicate:
            # With so few values many pairs are equal, so every comparison gives both ones and zeros.
            pool, lanes = values.elements(rng, tile.dtype, 3), range(tile.rows * tile.columns)
            numbers = [tile.but(is_predicate=False, layout="ND", values=[rng.pick(pool) for _ in lanes]) for _ in "ab"]
            block = Block("TCMP", tile.dtype, numbers, [tile], dimensions=tile.dimensions)
            block.attributes = {"CMode": mode} if (mode := rng.below(6)) else {}
        else:
            block = transfers.load(fragment, tile)
        self._loaded.append((tile, self.write(block, self.sources_of(block))[0]))
        return self._loaded[-1][1]

    def _earlier(self, tile: Tile) -> TileId | None:
        """The latest result that has this type and shape, or else some other tile that has them."""
        fragment, computed = self.fragment, self.fragment.context.computed

        def fits(name: TileId) -> bool:
            found = name not in self._taken and is_in_reach(fragment, name) and fragment.draft.descriptor(name)
            return bool(found and found.lanes == tile.rows * tile.columns and described(fragment, found).is_like(tile))

        if latest := next(filter(fits, reversed(computed[-2 * AGES :])), None):
            return latest
        names = list(fragment.draft.local_tiles())
        return next(filter(fits, fragment.rng.sample(names, min(len(names), _MOST_SEARCHED))), None)

    def store_results(self, names: list[TileId]) -> None:
        rng = self.fragment.rng
        for name in names:
            descriptor = self.fragment.draft.descriptor(name)
            if descriptor and (descriptor.defined == ALL_PES or name.hand is None):
                block = transfers.store(
                    self.fragment, described(self.fragment, descriptor, is_shared=name.hand is None)
                )
                block.mask = descriptor.owners
                if name.hand is None and block.mask == ALL_PES and rng.chance(0.3):
                    block.mask = rng.pick(self.fragment.repertoire.masks)
                if name.hand is None and block.mask != ALL_PES:
                    block.name = "TSTORE.SPART"
                self.write(block, [name])


def _is_any_shared(tile: Tile) -> bool:
    return tile.is_shared and tile.shared_number is None


def is_in_reach(fragment: Fragment, name: TileId) -> bool:
    return name.hand is not None and name.number >= max(
        fragment.context.oldest_visible[name.hand], fragment.draft.oldest_intact[name.hand]
    )


# These fields stay zero, since they would make a block trap.
_NO_TRAP: dict[str, dict[str, int]] = {"B.CATR": {"trap": 0}, "B.HINT": {}}
