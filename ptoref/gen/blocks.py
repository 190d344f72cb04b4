"""Writes a tile block, with the blocks that load its sources and those that store its results."""

from collections import deque
from typing import NamedTuple

from ptoref.gen import scalars, values
from ptoref.gen.bench import AGES, HANDS, Unfit
from ptoref.gen.piece import Piece, field_spelled_by
from ptoref.gen.tiles import ALL_PES, CUBE_LAYOUTS, NO_TYPE, Block, Tile, described

_SHARED_TILES = 256
_FILLER = 0x5A5A_5A5A_5A5A_5A5A  # between rows


class Name(NamedTuple):
    hand: int | None  # None for a shared tile
    number: int  # how many its hand was given before it, or the number of a shared tile


class Writer:
    def __init__(self, piece: Piece, hold: bool = False) -> None:
        """With `hold`, it takes no source from earlier pieces, whose names would change in a loop."""
        self.piece = piece
        self._written: list[int] = list(piece.bench.state["Written"])
        self._shared: list[int] = []
        self._earlier = deque(() if hold else piece.bench.named_tiles())
        self._at_start = list(self._written)
        self._loaded: list[tuple[Tile, Name]] = []

    def write(self, block: Block, sources: list[Name] | None = None) -> list[Name]:
        """Gives the names of its destinations."""
        piece = self.piece
        sources = [self._source(tile) for tile in block.sources] if sources is None else sources
        registers, dimensions = self._set_registers(block)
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

    def _set_registers(self, block: Block) -> tuple[list[int], list[tuple[str, dict[str, int]]]]:
        piece = self.piece
        stated = {n: value for n, value in enumerate(block.dimensions) if value is not None}
        from_register = piece.dice.pick(list(stated)) if stated and piece.dice.chance(0.15) else None
        part = [] if from_register is None else [piece.dice.between(0, stated[from_register])]
        if block.registers or part:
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
                results.append(Name(None, self._unused_shared()))
                self._emit_binding("B.IOS", block, SharedTID=results[-1].number, size=size_code)
                continue
            hand = piece.dice.below(HANDS)
            if not commands or "size" in commands[-1]:
                commands.append({})
            commands[-1] |= {"DstTile": hand, "size": size_code}
            results.append(Name(hand, self._written[hand]))
            self._written[hand] += 1
        for fields in commands:
            count = sum(name.startswith("Src") for name in fields)
            kind = "_".join([f"SRC{count}"] * (count > 0) + ["DST"] * ("size" in fields))
            self._emit_binding(f"B.IOT.{kind}", block, L=int(fields is commands[-1]), **fields)
        return results

    def _emit_binding(self, name: str, block: Block, size: int = 0, **fields: int) -> None:
        """Targets name and code the fields for the mask and the size in their own ways."""
        form = self.piece.isa.forms[name]
        fields[field_spelled_by(form, "PE_mask")] = self.piece.spelled("PE_mask", f"{block.mask:04b}")
        if size:
            fields[field_spelled_by(form, "tile_size")] = size
        self.piece.emit(form, **fields)

    def _age(self, hand: int, number: int) -> int:
        age = self._written[hand] - 1 - number
        if age >= AGES:
            raise Unfit("a source is too old to name")
        return hand * AGES + age

    def _unused_shared(self) -> int:
        tiles = self.piece.bench.state["SharedTiles"]
        number = self.piece.dice.below(_SHARED_TILES)
        if tiles[number].allocated or number in self._shared:
            raise Unfit("its shared tile is in use")
        self._shared.append(number)
        return number

    def _source(self, tile: Tile) -> Name:
        """A tile that is already there, if one will do, or else a new one."""
        dice = self.piece.dice
        if tile.values is None and not tile.is_shared:
            if (same := [name for each, name in self._loaded if each == tile]) and dice.chance(0.1):
                return dice.pick(same)
            for entry in self._earlier:
                name, descriptor = entry
                if descriptor.valid_columns == tile.columns and described(self.piece, descriptor) == tile:
                    self._earlier.remove(entry)
                    return Name(name // AGES, self._at_start[name // AGES] - 1 - name % AGES)
        if tile.is_predicate:
            numbers = tile.but(is_predicate=False, layout="ND")
            block = Block("TCMP", tile.dtype, [numbers, numbers], [tile], dimensions=tile.dimensions)
            block.attributes = {"CMode": mode} if (mode := dice.below(6)) else {}
        else:
            block = load(self.piece, tile)
        self._loaded.append((tile, self.write(block)[0]))
        return self._loaded[-1][1]

    def store_results(self, names: list[Name]) -> None:
        state = self.piece.bench.state
        for name in names:
            if name.hand is None:
                descriptor = state["SharedTiles"][name.number]
            else:
                descriptor = state.function("NamedTile")(self._age(name.hand, name.number))
            if descriptor.allocated and (descriptor.defined == ALL_PES or name.hand is None):
                block = store(self.piece, described(self.piece, descriptor, is_shared=name.hand is None))
                block.mask = descriptor.owners
                if name.hand is None and block.mask != ALL_PES:
                    block.name = "TSTORE.SPART"
                self.write(block, [name])

    def renamed(self, names: list[Name]) -> list[Name]:
        """What these are called now that the piece has run, perhaps several times."""
        now = self.piece.bench.state["Written"]
        return [
            name if name.hand is None else Name(name.hand, name.number + now[name.hand] - self._written[name.hand])
            for name in names
        ]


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


def load(piece: Piece, tile: Tile) -> Block:
    content = tile.values or values.elements(piece.dice, tile.dtype, tile.rows * tile.columns)
    stride = _stride(piece, tile)
    gap = [_FILLER >> 64 - values.width_of(tile.dtype)] * (stride - tile.columns)
    rows = (content[n : n + tile.columns] + gap for n in range(0, len(content), tile.columns))
    base = piece.place(values.packed([each for row in rows for each in row], tile.dtype))
    block = _transfer(piece, "TLOAD", tile, f"ND2{tile.layout}", base, stride)
    block.destinations = [tile]
    return block


def store(piece: Piece, tile: Tile) -> Block:
    stride = _stride(piece, tile)
    base = piece.reserve(-(-((tile.rows - 1) * stride + tile.columns) * values.width_of(tile.dtype) // 8))
    block = _transfer(piece, "TSTORE", tile, f"{tile.layout}2ND", base, stride)
    block.sources = [tile]
    if not tile.is_shared and tile.layout not in CUBE_LAYOUTS:
        block.attributes = {}
        block.dimensions = block.dimensions if piece.dice.chance(0.5) else []
    return block
