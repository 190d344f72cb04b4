"""Writes a tile block, with the blocks that load its sources and those that store its results."""

from collections.abc import Callable

from ptoref.gen import scalars, values
from ptoref.gen.bench import AGES, HANDS, Name, Unfit
from ptoref.gen.code import field_spelled_by, spelled
from ptoref.gen.piece import Piece
from ptoref.gen.program import FILLER
from ptoref.gen.tiles import ALL_PES, CUBE_LAYOUTS, NO_TYPE, Block, Tile, described, least_tile
from ptoref.isa import DataType

_SHARED_TILES = 256
_FILLER = 0x5A5A_5A5A_5A5A_5A5A  # between rows
_MOST_SCATTERED_ROWS = 8
_MOST_REPEATED = 200  # elements, of a block and the loads of its sources

_Dimensions = list[tuple[str, dict[str, int]]]


class Writer:
    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        self._written: list[int] = list(piece.bench.state.pe.written)
        self._shared: list[int] = []
        self._taken: list[Name] = []
        self._loaded: list[tuple[Tile, Name]] = []

    def test(self, block: Block) -> list[Name]:
        """Writes the block under test, whose sources may have any age. Gives the names of its destinations."""
        piece, sources = self.piece, self.sources_of(block)
        if block.mask != ALL_PES and piece.dice.chance(0.6):  # The PEs that sit out then keep what they had.
            block.overwritten = [self._source(tile) for tile in block.destinations if tile.is_shared]
        if piece.options.recycle_tiles and piece.dice.chance(0.4):
            self._grow_old([name for name in sources if name.hand is not None])
        registers, dimensions = self._set_registers(block)
        results = self._write_with(block, sources, registers, dimensions)
        # Where it can read its own result, it may do so again and again, with nothing between.
        fed = [n for n, tile in enumerate(block.sources) if tile in block.destinations[:1] and not tile.is_shared]
        if fed and piece.chains and piece.elements < _MOST_REPEATED and piece.dice.chance(0.5):
            for _ in range(piece.dice.size(8)):
                piece.results += results[1:]
                sources[piece.dice.pick(fed)] = results[0]
                results = self._write_with(block, sources, registers, dimensions)
        return results

    def sources_of(self, block: Block) -> list[Name]:
        return [self._source(tile) for tile in block.sources]

    def write(self, block: Block, sources: list[Name]) -> list[Name]:
        return self._write_with(block, sources, *self._set_registers(block))

    def repeatable(self, block: Block, sources: list[Name]) -> Callable[[], None]:
        """Writes it, and gives a way to write it again while its registers are unchanged."""
        registers, dimensions = self._set_registers(block)

        def again() -> None:
            self.piece.results += self._write_with(block, sources, registers, dimensions)

        again()
        return again

    def disturb_a_hand(self) -> None:
        """For code that may not run. The hand's newest tile is to be stored afterwards, which shows whether it did."""
        block = self._filler(hand := self.piece.dice.below(HANDS))
        if self._written[hand] > self.piece.context.floor[hand]:
            self.piece.results.append(Name(hand, self._written[hand] - 1))
        self.write(block, [])

    def _filler(self, hand: int) -> Block:
        block = load(self.piece, least_tile(self.piece.dice.pick(self.piece.menu.types), 1, 2))
        block.hand = hand
        return block

    def _grow_old(self, sources: list[Name]) -> None:
        """Gives the hand of one of them more tiles."""
        if not sources:
            return
        dice, hand = self.piece.dice, self.piece.dice.pick(sources).hand
        assert hand is not None
        oldest = max(self._age(hand, name.number) % AGES for name in sources if name.hand == hand)
        counts, holes = range(AGES - oldest), self.piece.context.holes
        wanted = [count for count in counts if f"{'tumn'[hand]}#{oldest + count + 1}" in holes] if holes else []
        if count := dice.pick(wanted or [*counts, counts[-1], counts[-1]]):
            block = self._filler(hand)
            registers, dimensions = self._set_registers(block)
            for _ in range(count):
                # A block in which no PE takes part writes no tile, so nothing grows older.
                block.mask = 0 if self.piece.menu.like("B.IOT.DST") and dice.chance(0.05) else ALL_PES
                self._write_with(block, [], registers, dimensions)

    def _write_with(
        self, block: Block, sources: list[Name], registers: list[int], dimensions: _Dimensions
    ) -> list[Name]:
        piece = self.piece
        piece.elements += sum(tile.rows * tile.columns for tile in block.sources + block.destinations)
        self._start(block)
        if block.attributes:
            piece.emit("B.DATR", **block.attributes)
        if block.post is not None:
            piece.emit("B.FPATR", **block.post)
        for form in piece.menu.like("B.CATR", "B.HINT"):
            if piece.dice.chance(0.1):
                piece.emit(
                    form, **{f.name: scalars.field_value(piece, form, f.name) for f in form.fields} | _QUIET[form.name]
                )
        for form_name, fields in piece.dice.shuffled(dimensions):
            piece.emit(form_name, **fields)
        if registers:
            piece.emit("B.IOR", **{f"RegSrc{n}": register for n, register in enumerate(registers)})
        return self._bind(block, sources)

    def _set_registers(self, block: Block) -> tuple[list[int], _Dimensions]:
        piece = self.piece
        stated = {n: value for n, value in enumerate(block.dimensions) if value is not None}
        from_register = piece.dice.pick(list(stated)) if stated and piece.dice.chance(0.15) else None
        part = [] if from_register is None else [piece.dice.between(0, stated[from_register])]
        if (block.registers or part) and not piece.is_packed:
            piece.start()
        registers = piece.registers(*block.registers, *part)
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
        isa = self.piece.isa
        operation = isa.tile_operations.get(block.name)
        form = isa.forms[operation.forms[0] if operation else f"BSTART.{block.name}"]
        selector = {form.selector: operation.selector} if operation and form.selector else {}
        self.piece.start(form, DataType=block.dtype.code, **selector)

    def _bind(self, block: Block, sources: list[Name]) -> list[Name]:
        piece = self.piece
        for hand, number in sources:
            if hand is None:
                self._emit_binding("B.IOS", block, SharedTID=number)
        local = [self._age(hand, number) for hand, number in sources if hand is not None]
        commands = [
            dict(zip(("SrcTile0", "SrcTile1"), local[n : n + 2], strict=False)) for n in range(0, len(local), 2)
        ]

        results = []
        for tile in block.destinations:
            size_code = tile.capacity.bit_length() - 7
            if tile.is_shared:
                results.append(block.overwritten.pop() if block.overwritten else Name(None, self._unused_shared()))
                self._emit_binding("B.IOS", block, SharedTID=results[-1].number, size=size_code)
                continue
            hand = piece.dice.below(HANDS) if block.hand is None else block.hand
            if not commands or "size" in commands[-1]:
                commands.append({})
            commands[-1] |= {"DstTile": hand, "size": size_code}
            results.append(Name(hand, self._written[hand]))
            self._written[hand] += block.mask != 0
        for fields in commands:
            count = sum(name.startswith("Src") for name in fields)
            kind = "_".join([f"SRC{count}"] * (count > 0) + ["DST"] * ("size" in fields))
            self._emit_binding(f"B.IOT.{kind}", block, L=int(fields is commands[-1]), **fields)
        return results

    def _emit_binding(self, name: str, block: Block, size: int = 0, **fields: int) -> None:
        """Targets name and code the fields for the mask and the size in their own ways."""
        form = self.piece.isa.forms[name]
        fields[field_spelled_by(form, "PE_mask")] = spelled(self.piece.isa, "PE_mask", f"{block.mask:04b}")
        if size:
            fields[field_spelled_by(form, "tile_size")] = size
        self.piece.emit(form, **fields)

    def _age(self, hand: int, number: int) -> int:
        age = self._written[hand] - 1 - number
        if age >= AGES:
            raise Unfit("a source is too old to name")
        return hand * AGES + age

    def _unused_shared(self) -> int:
        tiles = self.piece.bench.state.core.shared_tiles
        number = self.piece.dice.below(_SHARED_TILES)
        if tiles[number].allocated or number in self._shared:
            raise Unfit("its shared tile is in use")
        self._shared.append(number)
        return number

    def _source(self, tile: Tile) -> Name:
        """A tile that is already there, if one will do, or else a new one."""
        piece, dice = self.piece, self.piece.dice
        if tile.values is None and not tile.is_shared:
            if (same := [name for each, name in self._loaded if each == tile]) and dice.chance(0.1):
                return dice.pick(same)
            if piece.chains and (name := self._earlier(tile)):
                self._taken.append(name)
                return name
        if tile.is_predicate:
            # Of few values, many are equal, so that no comparison gives all ones or all zeros.
            pool, lanes = values.elements(dice, tile.dtype, 3), range(tile.rows * tile.columns)
            numbers = [tile.but(is_predicate=False, layout="ND", values=[dice.pick(pool) for _ in lanes]) for _ in "ab"]
            block = Block("TCMP", tile.dtype, numbers, [tile], dimensions=tile.dimensions)
            block.attributes = {"CMode": mode} if (mode := dice.below(6)) else {}
        else:
            block = load(piece, tile)
        self._loaded.append((tile, self.write(block, self.sources_of(block))[0]))
        return self._loaded[-1][1]

    def _earlier(self, tile: Tile) -> Name | None:
        """The latest result of this kind, or else any tile of it."""
        piece, computed = self.piece, self.piece.context.computed
        fitting = [
            name
            for name, each in piece.bench.named_tiles()
            if each.lanes == tile.rows * tile.columns and name not in self._taken and is_in_reach(piece, name)
            if described(piece, each).is_like(tile)
        ]
        latest = next((name for name in reversed(computed) if name in fitting), None)
        return latest or (piece.dice.pick(fitting) if fitting else None)

    def store_results(self, names: list[Name]) -> None:
        dice = self.piece.dice
        for name in names:
            descriptor = self.piece.bench.descriptor(name)
            if descriptor and (descriptor.defined == ALL_PES or name.hand is None):
                block = store(self.piece, described(self.piece, descriptor, is_shared=name.hand is None))
                block.mask = descriptor.owners
                if name.hand is None and block.mask == ALL_PES and dice.chance(0.3):
                    block.mask = dice.pick(self.piece.menu.masks)
                if name.hand is None and block.mask != ALL_PES:
                    block.name = "TSTORE.SPART"
                self.write(block, [name])


def is_in_reach(piece: Piece, name: Name) -> bool:
    return name.hand is not None and name.number >= piece.context.floor[name.hand]


# The fields that would make a block trap.
_QUIET: dict[str, dict[str, int]] = {"B.CATR": {"trap": 0}, "B.HINT": {}}


def _stride(piece: Piece, tile: Tile) -> int:
    """The distance between rows, in elements."""
    stride = tile.columns + piece.dice.pick((0, 0, 1, 3))
    return stride if piece.traits.strides_count_elements else stride + -stride % tile.dtype.lanes


def _transfer(piece: Piece, name: str, tile: Tile, layout: str, base: int, stride: int) -> Block:
    row_bytes = stride * values.width_of(tile.dtype) // 8
    stride = stride if piece.traits.strides_count_elements else row_bytes
    # From the last row up. A negative count of 4-bit elements does not halve to a negative count of bytes.
    can_reverse = name == "TSTORE" and not (piece.traits.strides_count_elements and tile.dtype.lanes > 1)
    if tile.rows > 1 and can_reverse and piece.dice.chance(0.05):
        base, stride = base + (tile.rows - 1) * row_bytes, -stride
    block = Block(name, tile.dtype, registers=[base, stride], dimensions=tile.dimensions)
    if tile.layout in CUBE_LAYOUTS:
        pad = piece.dice.below(4)
        block.attributes = {"Layout": piece.isa.layouts[layout], "DataType": NO_TYPE, "PadValueOrByteId": pad}
    elif tile.layout != "ND":
        block.attributes = {"Layout": piece.isa.layouts[f"ND2{tile.layout}"]}
    return block


def _scatter(piece: Piece, rows: list[bytes], dtype: DataType) -> tuple[int, int] | None:
    """Sometimes puts the rows far apart, upward or downward, and gives the base and the stride in elements."""
    dice, space, size = piece.dice, piece.bench.space, dtype.bits // 8
    if piece.focus or len(rows) > _MOST_SCATTERED_ROWS or dtype.lanes > 1 or not dice.chance(0.2):
        return None
    most = len(space.whole) // max(len(rows) - 1, 1) // size
    stride = (len(rows[0]) // size + dice.size(most)) * dice.pick((1, 1, -1))
    span = (len(rows) - 1) * stride * size
    base = space.whole.start + dice.below(max(len(space.whole) - abs(span), 1)) + max(-span, 0) & -size
    places = [base + n * stride * size for n in range(len(rows))]
    if not all(space.is_free(place, len(rows[0])) for place in places):
        return None
    for place, row in zip(places, rows, strict=True):
        piece.place_at(place, row)
    return base, stride


def load(piece: Piece, tile: Tile) -> Block:
    dtype, stride = tile.dtype, _stride(piece, tile)
    content = tile.values or values.elements(piece.dice, dtype, tile.rows * tile.columns)
    rows = [content[n : n + tile.columns] for n in range(0, len(content), tile.columns)]
    if not (place := _scatter(piece, [values.packed(row, dtype) for row in rows], dtype)):
        gap = [_FILLER >> 64 - values.width_of(dtype)] * (stride - tile.columns)
        elements = [each for row in rows for each in row + gap][: (tile.rows - 1) * stride + tile.columns]
        place = piece.place(values.packed(elements, dtype), dtype.bits // 8), stride
    block = _transfer(piece, "TLOAD", tile, f"ND2{tile.layout}", *place)
    block.destinations = [tile]
    return block


def store(piece: Piece, tile: Tile) -> Block:
    dtype, stride = tile.dtype, _stride(piece, tile)
    if not (place := _scatter(piece, [FILLER * (tile.columns * dtype.bits // 8)] * tile.rows, dtype)):
        length = -(-((tile.rows - 1) * stride + tile.columns) * values.width_of(dtype) // 8)
        place = piece.reserve(length, dtype.bits // 8), stride
    block = _transfer(piece, "TSTORE", tile, f"{tile.layout}2ND", *place)
    block.sources = [tile]
    if not tile.is_shared and tile.layout not in CUBE_LAYOUTS:
        block.attributes = {}
        block.dimensions = block.dimensions if piece.dice.chance(0.5) else []
    return block
