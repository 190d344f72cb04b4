"""Proposes a block for a tile operation.

The catalog gives the operands and attributes, and every tile starts with one type and shape. A hint then chooses the
sources and the data that suit an operation, and the operation's result rule in the ASL gives the destination. Hints
only raise the odds: the machine decides what is legal.
"""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache
from math import isqrt

from ptoref.gen import blocks, convolution, matrix, values
from ptoref.gen.bench import AGES, Unfit
from ptoref.gen.code import legal_values
from ptoref.gen.piece import Piece
from ptoref.gen.tiles import (
    CUBE_LAYOUTS,
    NO_TYPE,
    Block,
    Tile,
    cube_tile,
    described,
    ends_of,
    least_tile,
)
from ptoref.isa import DataType, TileOperation
from ptoref.machine.bindings import Selection
from ptoref.machine.result_rules import Outline, Refused, Result, ResultRules

_USUAL_ELEMENTS = 128
_TRIES_AT_SOURCES = 20


def needs_descriptor(selection: Selection) -> bool:
    """Unless the filter is among its operands, TIMG2COL needs a descriptor that no stream can give (erratum E5)."""
    return selection.name == "TIMG2COL" and "kernel-rows" not in selection.operation.operands.values()


def propose(piece: Piece, selection: Selection) -> Block:
    dice, operation = piece.dice, selection.operation
    is_matrix = operation.family == "CUBE"
    earlier = _earlier_result(piece, is_matrix) if piece.chains else None
    attributes, layout = _attributes(piece, operation, earlier.layout if earlier else None)
    tile = earlier.but(layout=ends_of(layout)[1]) if earlier else _new_tile(piece, operation, ends_of(layout)[1])
    block = Block(selection.name, tile.dtype, dimensions=tile.dimensions, attributes=attributes, like=operation.like)
    block.is_chained = earlier is not None
    for slot, role in operation.operands.items():
        if slot.startswith("source"):
            block.sources.append(_mask(piece, tile) if role.endswith("mask") else tile)
        elif slot.startswith("destination"):
            block.destinations.append(_retyped(tile, piece.isa.data_types["U32"]) if "index" in role else tile)
        elif slot.startswith(("scalar", "address")):
            block.registers.append(values.element(dice, tile.dtype) | _above(piece, tile.dtype))
        elif slot.startswith(("natural", "flag", "diagonal")):
            block.registers.append(dice.bits(1))

    if is_matrix and "B.FPATR" in piece.isa.forms:
        matrix.propose(piece, block, operation, earlier)
    elif is_matrix:
        matrix.propose_plain(piece, block, operation)
    for hint in _hints_for(block.kind):
        hint(piece, block, tile)
    _follow_result_rule(piece, block, operation)
    if piece.traits.header_describes_result and block.destinations:
        _describe_result(piece, block)
    # Only of a shared tile does each PE move a part of its own.
    if dice.chance(0.7 if any(each.is_shared for each in block.sources + block.destinations) else 0.2):
        block.mask = dice.pick(piece.menu.masks)
    # Where the machine has a default, let it use that.
    if block.dimensions and dice.chance(0.2):
        block.dimensions[dice.below(len(block.dimensions))] = None
    if operation.family != "TLSU" and dice.chance(0.1):
        block.registers = []
    return block


def _follow_result_rule(piece: Piece, block: Block, operation: TileOperation) -> None:
    """Gives the block the destination and the dimensions that the ASL says its sources call for."""
    rules = ResultRules(piece.isa, piece.bench.state)
    if not rules.name_of_rule(operation):
        return
    # No hint knows which sources suit a rule that is new, so other shapes are tried.
    is_new = rules.has_own_rule(operation) and (operation.like is not None or not _hints_for(block.kind))
    for attempt in range(_TRIES_AT_SOURCES if is_new else 1):
        varies = is_new and (attempt or piece.dice.chance(0.5))
        sources = _varied(piece, block.sources) if varies else block.sources
        try:
            result = rules.result(operation, [Outline(t.dtype, t.rows, t.columns, t.width) for t in sources])
        except Refused as reason:
            refusal = str(reason)
            continue
        if result and (not is_new or result.outline.rows * result.outline.columns <= _most_results(piece)):
            block.sources = sources
            _take_result(piece, block, operation, result)
            return
        refusal = "its result is too large"
    raise Unfit(refusal)


def _most_results(piece: Piece) -> int:
    return 8 * max(piece.most_elements, _USUAL_ELEMENTS)


def _varied(piece: Piece, sources: list[Tile]) -> list[Tile]:
    """Each side of each source becomes 1, or one of three sizes that all the sources draw from."""
    dice, most = piece.dice, isqrt(piece.most_elements)
    sizes = (1, dice.size(most), dice.size(most), 1 << dice.below(most.bit_length()))
    return [each.resized(dice.pick(sizes), dice.pick(sizes)).but(values=None) for each in sources]


def _take_result(piece: Piece, block: Block, operation: TileOperation, result: Result) -> None:
    dtype, rows, columns, width = result.outline
    proposed = block.destinations[0]
    if "DataType" in operation.attributes and block.attributes:
        if operation.like and piece.dice.chance(0.5):  # An extension's operation may heed the type in B.DATR.
            dtype = _stated_type(piece, block)
        block.attributes["DataType"] = dtype.code
    fits_width = result.dimensions == "result" or proposed.width == width
    if (proposed.rows, proposed.columns) == (rows, columns) and fits_width:
        destination = proposed.but(dtype=dtype)
    else:
        destination = proposed.resized(rows, width, dtype).but(columns=columns)
    block.destinations[0] = destination
    described_tiles = {"result": [destination], "source": block.sources, "none": []}[result.dimensions]
    block.dimensions = described_tiles[0].dimensions if described_tiles else []


@cache
def _hints_for(kind: str) -> list[Callable[[Piece, Block, Tile], None]]:
    return [hint for pattern, hint in _HINTS if fnmatchcase(kind, pattern)]


def _mask(piece: Piece, tile: Tile) -> Tile:
    if piece.traits.has_predicates:
        return tile.but(is_predicate=True)
    return _filled(tile, lambda _: piece.dice.bits(1) * values.element(piece.dice, tile.dtype))


def _describe_result(piece: Piece, block: Block) -> None:
    """Its type is then free to differ from that of the sources, where the operation allows that."""
    if piece.dice.chance(0.25):
        block.destinations[0] = _retyped(block.destinations[0], piece.dice.pick(piece.menu.types))
    result = block.destinations[0]
    block.dtype, block.dimensions = result.dtype, [] if block.inherits_shape else result.dimensions


def _above(piece: Piece, dtype: DataType) -> int:
    """Bits of a register that an element does not take."""
    return piece.dice.bits(64) >> values.width_of(dtype) << values.width_of(dtype) if piece.dice.chance(0.2) else 0


def _attributes(piece: Piece, operation: TileOperation, source_layout: str | None) -> tuple[dict[str, int], str]:
    dice, form = piece.dice, piece.isa.forms["B.DATR"]
    if "DataType" not in operation.attributes and (not operation.attributes or dice.chance(0.4)):
        return {}, "NORM"
    fields = {name: dice.pick(legal_values(form, name)) for name in operation.attributes if name != "Canonicalize"}
    no_types = [code for code in (0, NO_TYPE) if code in legal_values(form, "DataType")]
    fields["DataType"] = dice.pick(piece.menu.types).code if "DataType" in fields else dice.pick(no_types)
    if "RMode" in fields and dice.chance(0.25):  # Most programs use the default.
        fields["RMode"] = 0
    layouts = [name for name in piece.menu.layouts if not set(ends_of(name)) & set(CUBE_LAYOUTS)]
    layouts = [name for name in layouts if source_layout in (None, ends_of(name)[0])]
    layout = dice.pick(layouts) if layouts and "Layout" in fields and dice.chance(0.5) else "NORM"
    return fields | {"Layout": piece.isa.layouts[layout]}, layout


def _earlier_result(piece: Piece, is_cube: bool) -> Tile | None:
    """Most often the latest, so that chains grow long."""
    names = [name for name in piece.context.computed[-2 * AGES :] if blocks.is_in_reach(piece, name)]
    while names:
        descriptor = piece.bench.descriptor(names.pop(-piece.dice.size(len(names))))
        if descriptor and not descriptor.is_predicate and descriptor.lanes <= piece.options.max_elements:
            tile = described(piece, descriptor)
            if tile.dtype in piece.menu.types and (tile.layout in CUBE_LAYOUTS) == is_cube:
                return tile
    return None


def _new_tile(piece: Piece, operation: TileOperation, layout: str) -> Tile:
    dice, most = piece.dice, piece.most_elements
    first = dice.size(min(most, 256))
    rows, columns = dice.shuffled((first, dice.size(min(most // first, 256))))
    if most > _USUAL_ELEMENTS:  # It is to be a large one.
        first = min(first, 16)
        rows, columns = dice.shuffled((first, most // first)) if dice.chance(0.5) else (isqrt(most), isqrt(most) - 1)
    tile = least_tile(_type_for(piece, operation), rows, columns, layout)
    tile = tile.but(height=tile.height * dice.pick((1, 1, 1, 2, 4)), width=tile.width * dice.pick((1, 1, 1, 2)))
    if piece.options.max_elements > _USUAL_ELEMENTS and dice.chance(0.04):  # Storage costs nothing to simulate.
        return tile.but(height=tile.height << dice.between(2, 7))
    # With room for as many bytes, any conversion can read it.
    return _roomy(tile, piece.isa.data_types["U8"]) if dice.chance(0.6) else tile


def _type_for(piece: Piece, operation: TileOperation) -> DataType:
    """Few types suit all computations, and a result is of most use in one of those."""
    types, is_free = piece.menu.types, operation.family != "TEPL" or "DataType" in operation.attributes
    if is_free or piece.dice.chance(0.2):
        return piece.dice.pick(types)
    common = piece.bench.state[piece.dice.pick(("BasicTypes", "ArithmeticTypes"))]
    return piece.dice.pick([each for each in types if common >> each.code & 1] or types)


def elements_for(piece: Piece) -> int:
    """The most in the tiles of one test. Large ones are rare, since they take long."""
    most = piece.options.max_elements
    if most > _USUAL_ELEMENTS and piece.dice.chance(0.03):
        return max(most >> piece.dice.below((most // _USUAL_ELEMENTS).bit_length()), _USUAL_ELEMENTS + 1)
    return min(most, _USUAL_ELEMENTS)


def _retyped(tile: Tile, dtype: DataType) -> Tile:
    return tile.but(dtype=dtype)


def _roomy(tile: Tile, *others: DataType) -> Tile:
    """Tall enough that a tile of each of these types can have the same physical shape."""
    least = [tile.resized(tile.height, tile.width, dtype) for dtype in (tile.dtype, *others)]
    return tile.but(height=max(each.height for each in least), width=max(each.width for each in least))


def _stated_type(piece: Piece, block: Block) -> DataType:
    return piece.isa.data_types[piece.bench.state.call.type_name(block.attributes["DataType"])]


def _converts_to(*names: str) -> Callable[[Piece, Block, Tile], None]:
    def hint(piece: Piece, block: Block, tile: Tile) -> None:
        if "DataType" not in block.attributes:
            return
        if names:
            block.attributes["DataType"] = piece.isa.data_types.get(piece.dice.pick(names), tile.dtype).code
        elif block.attributes["DataType"] == tile.dtype.code and piece.dice.chance(0.7):
            others = [each for each in piece.menu.types if each != tile.dtype]
            block.attributes["DataType"] = piece.dice.pick(others or [tile.dtype]).code
        result = _stated_type(piece, block)
        layout = next(name for name, code in piece.isa.layouts.items() if code == block.attributes["Layout"])
        source = _roomy(_roomy(tile, result).but(layout=ends_of(layout)[0]), result)
        block.sources = [source] * len(block.sources)
        block.destinations = [source.but(dtype=result, layout=tile.layout)]
        block.dimensions = source.dimensions

    return hint


def _near_the_ends(piece: Piece, block: Block, tile: Tile) -> None:
    source = block.sources[0]
    if not block.is_chained and piece.dice.chance(0.8):
        near = values.toward(piece.dice, source.dtype, block.destinations[0].dtype, source.rows * source.columns)
        block.sources[0] = source.but(values=near)


def _affine(piece: Piece, block: Block, tile: Tile) -> None:
    scale = values.element(piece.dice, piece.isa.data_types["FP32"], 0.1) & ~(1 << 31)
    if piece.traits.header_describes_result and piece.dice.chance(0.7):  # Its scales are integers.
        scale = piece.dice.size(300)
    block.registers = [scale, piece.dice.pick((0, 127, piece.dice.between(-128, 255)))]


def _compares(piece: Piece, block: Block, tile: Tile) -> None:
    block.destinations = [tile.but(is_predicate=piece.traits.has_predicates)]
    _often_equal(piece, block, tile)


def _often_equal(piece: Piece, block: Block, tile: Tile) -> None:
    if not block.is_chained and piece.dice.chance(0.6):
        pool = values.elements(piece.dice, tile.dtype, 4)
        block.sources = [_filled(source, lambda _: piece.dice.pick(pool)) for source in block.sources]
        block.registers = [piece.dice.pick(pool) for _ in block.registers]


def _filled(tile: Tile, value_at: Callable[[int], int]) -> Tile:
    mask = (1 << values.width_of(tile.dtype)) - 1
    return tile.but(values=[value_at(lane) & mask for lane in range(tile.rows * tile.columns)])


def _divides(piece: Piece, block: Block, tile: Tile) -> None:
    if values.is_integer(tile.dtype) and not block.registers:
        block.sources[-1] = _filled(block.sources[-1], lambda _: values.element(piece.dice, tile.dtype) or 3)


def _vector(block: Block, tile: Tile) -> Tile:
    return tile.resized(tile.rows, 1) if "ROW" in block.kind else tile.but(rows=1)


def _broadcasts(piece: Piece, block: Block, tile: Tile) -> None:
    block.sources[-1] = _vector(block, block.sources[-1])


def _corner(piece: Piece, tile: Tile) -> Tile:
    return tile.resized(piece.dice.between(1, tile.rows), piece.dice.between(1, tile.columns))


def _result(block: Block, tile: Tile) -> None:
    block.destinations, block.dimensions = [tile], tile.dimensions


def _window(piece: Piece, block: Block, tile: Tile) -> None:
    part = _corner(piece, tile)
    block.registers = [piece.dice.between(0, tile.rows - part.rows), piece.dice.between(0, tile.columns - part.columns)]
    if piece.traits.header_describes_result:  # The dimensions are then the window's offsets too.
        side = part.rows + part.columns
        block.sources[0], block.registers = tile.resized(side + piece.dice.below(2), side + piece.dice.below(2)), []
    if len(block.sources) > 1:
        block.sources[1] = part
    else:
        _result(block, part)


def _concatenates(piece: Piece, block: Block, tile: Tile) -> None:
    if "axis" in piece.isa.tile_operations[block.name].operands:  # No header sets the axis, so it stacks rows.
        block.sources[1] = tile.resized(piece.dice.size(2 * tile.rows), tile.columns)
    else:
        block.sources[1] = tile.resized(tile.rows, piece.dice.size(2 * tile.columns))


def _part_of_one(piece: Piece, block: Block, tile: Tile) -> None:
    block.sources[piece.dice.below(len(block.sources))] = _corner(piece, tile)


def _unrolls(piece: Piece, block: Block, tile: Tile) -> None:
    if piece.traits.header_describes_result:  # The dimensions are the filter's too, so only the least one fits.
        block.sources, block.destinations = [tile.but(columns=1)], [tile.but(columns=1)]
        block.registers, block.inherits_shape = block.registers[:1], True
    elif piece.context.feature_map:
        convolution.propose(piece, block, tile, piece.context.feature_map)


def _one_row(piece: Piece, block: Block, tile: Tile) -> None:
    if not piece.traits.header_describes_result:
        _result(block, tile.but(rows=1))


def _triangle(piece: Piece, block: Block, tile: Tile) -> None:
    block.registers = [piece.dice.between(-tile.rows, tile.columns), piece.dice.bits(1)]


def _histogram(piece: Piece, block: Block, tile: Tile) -> None:
    dice, types = piece.dice, piece.isa.data_types
    rows, pool = min(tile.rows, dice.size(3)), [dice.bits(8), dice.pick((0, 255))]

    def with_common_bytes(_: int) -> int:
        return int.from_bytes(bytes(dice.pick((*pool, *pool, dice.bits(8))) for _ in range(4)))

    prefixes = _filled(least_tile(types["U8"], max(rows, 3), 1), lambda _: dice.pick(pool))
    block.sources = [_filled(tile.but(rows=rows), with_common_bytes), prefixes]


def _sorts(piece: Piece, block: Block, tile: Tile) -> None:
    block.dimensions = [piece.dice.size(64)]
    if piece.traits.header_describes_result:  # The width of a group is then that of the results.
        lanes = tile.rows * tile.columns
        width = piece.dice.pick([n for n in range(1, lanes + 1) if lanes % n == 0])
        shape = _roomy(tile.resized(lanes // width, width), block.destinations[1].dtype)
        block.destinations = [_retyped(shape, each.dtype) for each in block.destinations]


def _merges(piece: Piece, block: Block, tile: Tile) -> None:
    key, descending = values.rule("SortKey"), bool(block.registers[0])
    merged = values.elements(piece.dice, tile.dtype, tile.rows * tile.columns + 1)
    cut = piece.dice.between(1, len(merged) - 1)
    rows = [sorted(row, key=lambda x: key(tile.dtype.code, x, descending)) for row in (merged[:cut], merged[cut:])]
    block.sources = [tile.resized(1, len(row)).but(values=row) for row in rows]


def _index_tile(piece: Piece, tile: Tile) -> Tile:
    integers = [each for each in piece.isa.data_types.values() if values.is_integer(each)]
    chosen = [each for each in integers if each in piece.menu.types and each.bits >= 16 and each.lanes == 1]
    return tile.resized(
        tile.rows, tile.columns, piece.dice.pick(chosen if chosen and piece.options.types else integers)
    )


def _indexes_rows(piece: Piece, block: Block, tile: Tile) -> None:
    if piece.traits.header_describes_result:  # An index then numbers all the elements, not those of its column.
        indices = _roomy(_index_tile(piece, tile), tile.dtype)
        block.sources[1] = _filled(indices, lambda _: piece.dice.below(tile.rows * tile.columns))
        _result(block, _retyped(indices, tile.dtype))
        return
    if block.kind == "TGATHER":
        columns = [[piece.dice.below(tile.rows) for _ in range(tile.rows)] for _ in range(tile.columns)]
    else:
        _result(block, tile.resized(tile.rows + piece.dice.below(3), tile.columns))
        columns = [piece.dice.shuffled(range(block.destinations[0].rows)) for _ in range(tile.columns)]
    block.sources[1] = _filled(_index_tile(piece, tile), lambda n: columns[n % tile.columns][n // tile.columns])


def _indexes_memory(piece: Piece, block: Block, tile: Tile) -> None:
    dice, indices, size = piece.dice, _index_tile(piece, tile), tile.dtype.bits // 8
    step = 1 if piece.traits.indices_count_elements else size
    lanes, reach = tile.rows * tile.columns, (1 << values.width_of(indices.dtype) - 1) // step
    collide = block.name.startswith("MGATHER") and not block.name.endswith("CAS")
    table = values.elements(dice, tile.dtype, max(min(lanes + dice.below(8), reach), 1 if collide else lanes))
    if len(table) > max(reach, 1):
        indices = indices.resized(tile.rows, tile.columns, piece.isa.data_types["S32"])
    places = [dice.below(len(table)) for _ in range(lanes)] if collide else dice.shuffled(range(len(table)))
    if piece.options.collisions and dice.chance(0.3):
        places = [dice.pick(places) for _ in places]
    can_go_back = indices.dtype.kind == "signed-integer" and tile.dtype.lanes == 1
    middle = dice.below(len(table)) if can_go_back else 0
    block.registers = [piece.place(values.packed(table, tile.dtype)) + middle * size]
    block.sources[0 if block.destinations else 1] = _filled(indices, lambda n: (places[n] - middle) * step)
    if block.name.endswith("CAS"):
        block.sources[1] = _filled(tile, lambda n: table[places[n]] if dice.chance(0.6) else dice.pick(table))
    if block.sources[-1].is_predicate:
        block.sources[-1] = _roomy(block.sources[-1].but(dtype=piece.isa.data_types["U8"]))
    if piece.traits.header_describes_result:  # All its tiles must then have one physical shape.
        roomy = _roomy(tile, indices.dtype)
        for tiles in (block.sources, block.destinations):
            tiles[:] = [each.but(height=roomy.height, width=roomy.width) for each in tiles]


def _any_storage(piece: Piece, block: Block, tile: Tile) -> Tile:
    """The same, or in a cube layout, or shared."""
    cubes = [end for name in piece.menu.layouts for end in ends_of(name) if end in CUBE_LAYOUTS]
    if block.name.endswith("SPART") or (piece.menu.like("B.IOS") and piece.dice.chance(0.25)):
        return tile.but(is_shared=True)
    if cubes and piece.dice.chance(0.3):
        return cube_tile(piece, tile.dtype, tile.rows, tile.columns, piece.dice.pick(cubes))
    return tile


def _transfers(piece: Piece, block: Block, tile: Tile) -> None:
    tile = _any_storage(piece, block, tile)
    plain = blocks.load(piece, tile) if block.destinations else blocks.store(piece, tile)
    block.sources, block.destinations = plain.sources, plain.destinations
    block.registers, block.dimensions = plain.registers, plain.dimensions
    if tile.layout in CUBE_LAYOUTS:
        block.attributes = plain.attributes
    elif block.attributes:
        block.attributes["PadValueOrByteId"] = 0


def _shared_destination(piece: Piece, block: Block, tile: Tile) -> None:
    block.destinations = [tile.but(is_shared=True)]


def _shared_source(piece: Piece, block: Block, tile: Tile) -> None:
    block.sources = [tile.but(is_shared=True)]


def _prefetches(piece: Piece, block: Block, tile: Tile) -> None:
    length = tile.rows * tile.columns * tile.dtype.bits // 8
    block.registers = [piece.reserve(length), tile.columns]
    if "byte_count" in piece.isa.tile_operations[block.name].operands:
        block.registers, block.dimensions = block.registers[:1], [length]


def _from_peer(piece: Piece, block: Block, tile: Tile) -> None:
    block.registers = [piece.dice.below(4)]


# Each that matches an operation's name applies, in this order.
_HINTS: list[tuple[str, Callable[[Piece, Block, Tile], None]]] = [
    ("TCVT", _converts_to()),
    ("TCVT", _near_the_ends),
    ("TQUANT", _converts_to("S8", "U8")),
    ("T*QUANT", _affine),
    ("*EXPDIF", _converts_to("FP32", "the same")),
    ("TCMP*", _compares),
    ("*ARGM??", _often_equal),
    ("T???EXPAND*", _broadcasts),
    ("*DIV", _divides),
    ("TREM", _divides),
    ("TEXTRACT", _window),
    ("TINSERT", _window),
    ("TCONCAT", _concatenates),
    ("TFILLPAD", _part_of_one),
    ("TPART*", _part_of_one),
    ("TIMG2COL", _unrolls),
    ("TCI", _one_row),
    ("TTRI", _triangle),
    ("THISTOGRAM", _histogram),
    ("TSORT", _sorts),
    ("TMRGSORT", _merges),
    ("TGATHER", _indexes_rows),
    ("TSCATTER", _indexes_rows),
    ("MGATHER*", _indexes_memory),
    ("MSCATTER*", _indexes_memory),
    ("TLOAD", _transfers),
    ("TSTORE*", _transfers),
    ("TMOV.L2S.*", _shared_destination),
    ("TMOV.S2L.*", _shared_source),
    ("TPREFETCH", _prefetches),
    ("GMOV", _from_peer),
]
