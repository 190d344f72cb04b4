"""For the tile operations that need more than sources of one type and shape: the sources and data that suit them."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache

from ptoref.gen import convolution, transfers, values
from ptoref.gen.fragment import USUAL_ELEMENTS, Fragment
from ptoref.gen.tiles import (
    CUBE_LAYOUTS,
    Block,
    Tile,
    cube_tile,
    ends_of,
    filled,
    least_tile,
    roomy,
    stated_type,
)

_BYTES_OF_START = 128


@cache
def hints_for(kind: str) -> list[Callable[[Fragment, Block, Tile], None]]:
    return [hint for pattern, hint in _HINTS if fnmatchcase(kind, pattern)]


def _converts_to(*names: str) -> Callable[[Fragment, Block, Tile], None]:
    def hint(fragment: Fragment, block: Block, tile: Tile) -> None:
        if "DataType" not in block.attributes:
            return
        if names:
            block.attributes["DataType"] = fragment.isa.data_types.get(fragment.rng.pick(names), tile.dtype).code
        elif block.attributes["DataType"] == tile.dtype.code and fragment.rng.chance(0.7):
            others = [each for each in fragment.repertoire.types if each != tile.dtype]
            block.attributes["DataType"] = fragment.rng.pick(others or [tile.dtype]).code
        result = stated_type(fragment, block)
        layout = next(name for name, code in fragment.isa.layouts.items() if code == block.attributes["Layout"])
        source = roomy(roomy(tile, result).but(layout=ends_of(layout)[0]), result)
        block.sources = [source] * len(block.sources)
        block.destinations = [source.but(dtype=result, layout=tile.layout)]
        block.dimensions = source.dimensions

    return hint


def _near_the_ends(fragment: Fragment, block: Block, tile: Tile) -> None:
    source = block.sources[0]
    if not block.is_chained and not fragment.extremes and fragment.rng.chance(0.85):
        near = values.toward(fragment.rng, source.dtype, block.destinations[0].dtype, source.rows * source.columns)
        block.sources[0] = source.but(values=near)


def _from_matrix_unit(fragment: Fragment, block: Block, tile: Tile) -> None:
    if fragment.context.feature_map and not block.is_chained and fragment.rng.chance(0.15):
        maker = Block("TIMG2COL", tile.dtype)
        convolution.propose(fragment, maker, tile.but(layout="ND"), fragment.context.feature_map)
        result = block.destinations[0].dtype
        source = roomy(maker.destinations[0], result)
        maker.dimensions = block.dimensions = source.dimensions
        block.sources, block.destinations = [source.but(maker=maker)], [source.but(dtype=result)]
        block.attributes |= {"Canonicalize": 1, "Layout": 0}


def _affine(fragment: Fragment, block: Block, tile: Tile) -> None:
    scale = values.element(fragment.rng, fragment.isa.data_types["FP32"], 0.1) & ~(1 << 31)
    if fragment.traits.header_describes_result and fragment.rng.chance(0.7):  # That target's scales are integers.
        scale = fragment.rng.size(300)
    block.registers = [scale, fragment.rng.pick((0, 127, fragment.rng.between(-128, 255)))]


def _compares(fragment: Fragment, block: Block, tile: Tile) -> None:
    block.destinations = [tile.but(is_predicate=fragment.traits.has_predicates)]
    _often_equal(fragment, block, tile)


def _often_equal(fragment: Fragment, block: Block, tile: Tile) -> None:
    if not block.is_chained and fragment.rng.chance(0.6):
        pool = values.few(fragment.rng, tile.dtype)
        block.sources = [filled(source, lambda _: fragment.rng.pick(pool)) for source in block.sources]
        block.registers = [fragment.rng.pick(pool) for _ in block.registers]


def _divides(fragment: Fragment, block: Block, tile: Tile) -> None:
    if values.is_integer(tile.dtype) and not block.registers:
        block.sources[-1] = filled(block.sources[-1], lambda _: values.element(fragment.rng, tile.dtype) or 3)


def _vector(block: Block, tile: Tile) -> Tile:
    return tile.resized(tile.rows, 1) if "ROW" in block.kind else tile.but(rows=1)


def _broadcasts(fragment: Fragment, block: Block, tile: Tile) -> None:
    block.sources[-1] = _vector(block, block.sources[-1])


def _corner(fragment: Fragment, tile: Tile) -> Tile:
    return tile.resized(fragment.rng.between(1, tile.rows), fragment.rng.between(1, tile.columns))


def _result(block: Block, tile: Tile) -> None:
    block.destinations, block.dimensions = [tile], tile.dimensions


def _window(fragment: Fragment, block: Block, tile: Tile) -> None:
    part = _corner(fragment, tile)
    block.registers = [
        fragment.rng.between(0, tile.rows - part.rows),
        fragment.rng.between(0, tile.columns - part.columns),
    ]
    if fragment.rng.chance(0.2):  # An offset may be only the low bits of its register.
        block.registers = [each | fragment.rng.bits(48) << 16 for each in block.registers]
    if fragment.traits.header_describes_result:  # The dimensions are then the window's offsets too.
        side = part.rows + part.columns
        block.sources[0], block.registers = tile.resized(side + fragment.rng.below(2), side + fragment.rng.below(2)), []
    if len(block.sources) > 1:
        block.sources[1] = part
    else:
        _result(block, part)


def _concatenates(fragment: Fragment, block: Block, tile: Tile) -> None:
    if "axis" in fragment.isa.tile_operations[block.name].operands:  # No header sets the axis, so it stacks rows.
        block.sources[1] = tile.resized(fragment.rng.size(2 * tile.rows), tile.columns)
    else:
        block.sources[1] = tile.resized(tile.rows, fragment.rng.size(2 * tile.columns))


def _part_of_one(fragment: Fragment, block: Block, tile: Tile) -> None:
    block.sources[fragment.rng.below(len(block.sources))] = _corner(fragment, tile)


def _unrolls(fragment: Fragment, block: Block, tile: Tile) -> None:
    if fragment.traits.header_describes_result:  # The dimensions are the filter's too, so only the least one fits.
        block.sources, block.destinations = [tile.but(columns=1)], [tile.but(columns=1)]
        block.registers, block.inherits_shape = block.registers[:1], True
    elif fragment.context.feature_map:
        convolution.propose(fragment, block, tile, fragment.context.feature_map)


def _one_row(fragment: Fragment, block: Block, tile: Tile) -> None:
    if not fragment.traits.header_describes_result:
        _result(block, tile.but(rows=1))


def _triangle(fragment: Fragment, block: Block, tile: Tile) -> None:
    rng = fragment.rng
    diagonal = rng.between(-tile.rows, tile.columns) if rng.chance(0.8) else rng.pick((0xFFFF, -0xFFFF))
    block.registers = [diagonal, rng.bits(1)]


def _histogram(fragment: Fragment, block: Block, tile: Tile) -> None:
    rng, types = fragment.rng, fragment.isa.data_types
    rows, pool = min(tile.rows, rng.size(3)), [rng.bits(8), rng.pick((0, 255))]

    def with_common_bytes(_: int) -> int:
        return int.from_bytes(bytes(rng.pick((*pool, *pool, rng.bits(8))) for _ in range(4)))

    prefixes = filled(least_tile(types["U8"], max(rows, 3), 1), lambda _: rng.pick(pool))
    block.sources = [filled(tile.but(rows=rows), with_common_bytes), prefixes]


def _sorts(fragment: Fragment, block: Block, tile: Tile) -> None:
    rng = fragment.rng
    block.dimensions = [rng.size(64)]
    if not block.is_chained and rng.chance(0.6):
        if fragment.most_elements >= USUAL_ELEMENTS and rng.chance(0.5):  # The row is longer than a default group.
            tile = roomy(tile.resized(1, rng.between(33, USUAL_ELEMENTS)), block.destinations[1].dtype)
            block.destinations = [tile.but(dtype=each.dtype) for each in block.destinations]
            block.dimensions = [rng.pick((None, 0, 63, 64))]
        pool = values.few(rng, tile.dtype, zeros=0.9)
        block.sources = [filled(tile, lambda _: rng.pick(pool))]
    fragment.extremes |= fragment.rng.chance(0.25)  # Only zeros, NaNs and repeats are hard to put in order.
    if fragment.traits.header_describes_result:  # The width of a group is then that of the results.
        lanes = tile.rows * tile.columns
        width = fragment.rng.pick([n for n in range(1, lanes + 1) if lanes % n == 0])
        shape = roomy(tile.resized(lanes // width, width), block.destinations[1].dtype)
        block.destinations = [shape.but(dtype=each.dtype) for each in block.destinations]


def _merges(fragment: Fragment, block: Block, tile: Tile) -> None:
    key, descending = values.rule("SortKey"), bool(block.registers[0])
    merged = values.elements(fragment.rng, tile.dtype, tile.rows * tile.columns + 1)
    cut = fragment.rng.between(1, len(merged) - 1)
    rows = [sorted(row, key=lambda x: key(tile.dtype.code, x, descending)) for row in (merged[:cut], merged[cut:])]
    block.sources = [tile.resized(1, len(row)).but(values=row) for row in rows]


def _index_tile(fragment: Fragment, tile: Tile) -> Tile:
    integers = [each for each in fragment.isa.data_types.values() if values.is_integer(each)]
    chosen = [each for each in integers if each in fragment.repertoire.types and each.bits >= 16 and each.lanes == 1]
    return tile.resized(
        tile.rows, tile.columns, fragment.rng.pick(chosen if chosen and fragment.options.types else integers)
    )


def _indexes_rows(fragment: Fragment, block: Block, tile: Tile) -> None:
    if fragment.traits.header_describes_result:  # An index then numbers all the elements, not those of its column.
        indices = roomy(_index_tile(fragment, tile), tile.dtype)
        block.sources[1] = filled(indices, lambda _: fragment.rng.below(tile.rows * tile.columns))
        _result(block, indices.but(dtype=tile.dtype))
        return
    if block.kind == "TGATHER":
        columns = [[fragment.rng.below(tile.rows) for _ in range(tile.rows)] for _ in range(tile.columns)]
    else:
        _result(block, tile.resized(tile.rows + fragment.rng.below(3), tile.columns))
        columns = [fragment.rng.shuffled(range(block.destinations[0].rows)) for _ in range(tile.columns)]
    block.sources[1] = filled(_index_tile(fragment, tile), lambda n: columns[n % tile.columns][n // tile.columns])


def _indexes_memory(fragment: Fragment, block: Block, tile: Tile) -> None:
    rng, indices, size = fragment.rng, _index_tile(fragment, tile), tile.dtype.bits // 8
    step = 1 if fragment.traits.indices_count_elements else size
    lanes, reach = tile.rows * tile.columns, (1 << values.width_of(indices.dtype) - 1) // step
    collide = block.name.startswith("MGATHER") and not block.name.endswith("CAS")
    table = values.elements(rng, tile.dtype, max(min(lanes + rng.below(8), reach), 1 if collide else lanes))
    if len(table) > max(reach, 1):
        indices = indices.resized(tile.rows, tile.columns, fragment.isa.data_types["S32"])
    places = [rng.below(len(table)) for _ in range(lanes)] if collide else rng.shuffled(range(len(table)))
    if fragment.options.collisions and rng.chance(0.3):
        places = [rng.pick(places) for _ in places]
    can_go_back = indices.dtype.kind == "signed-integer" and tile.dtype.lanes == 1
    middle = rng.below(len(table)) if can_go_back else 0
    block.registers = [fragment.place(values.packed(table, tile.dtype)) + middle * size]
    block.sources[0 if block.destinations else 1] = filled(indices, lambda n: (places[n] - middle) * step)
    if block.name.endswith("CAS"):
        block.sources[1] = filled(tile, lambda n: table[places[n]] if rng.chance(0.6) else rng.pick(table))
    if block.sources[-1].is_predicate:
        block.sources[-1] = roomy(block.sources[-1].but(dtype=fragment.isa.data_types["U8"]))
    if fragment.traits.header_describes_result:  # All tiles of the block must then have one physical shape.
        common = roomy(tile, indices.dtype)
        for tiles in (block.sources, block.destinations):
            tiles[:] = [each.but(height=common.height, width=common.width) for each in tiles]


def _any_storage(fragment: Fragment, block: Block, tile: Tile) -> Tile:
    """The tile as it is, or in a cube layout, or shared."""
    cubes = [end for name in fragment.repertoire.layouts for end in ends_of(name) if end in CUBE_LAYOUTS]
    may_share = fragment.repertoire.forms_like("B.IOS")
    if block.name.endswith("SPART") or fragment.needs_shared or (may_share and fragment.rng.chance(0.25)):
        return tile.but(is_shared=True)
    if cubes and fragment.rng.chance(0.3):
        return cube_tile(fragment, tile.dtype, tile.rows, tile.columns, fragment.rng.pick(cubes))
    return tile


def _transfers(fragment: Fragment, block: Block, tile: Tile) -> None:
    tile = _any_storage(fragment, block, tile)
    plain = transfers.load(fragment, tile) if block.destinations else transfers.store(fragment, tile)
    block.sources, block.destinations = plain.sources, plain.destinations
    block.registers, block.dimensions = plain.registers, plain.dimensions
    if tile.layout in CUBE_LAYOUTS:
        block.attributes = plain.attributes
    elif block.attributes:
        block.attributes["PadValueOrByteId"] = 0
    if block.destinations and _may_read_start(fragment, tile) and fragment.rng.chance(0.15):
        block.registers = []


def _may_read_start(fragment: Fragment, tile: Tile) -> bool:
    """A load without a B.IOR reads dense rows from address 0. The program's first instructions lie there for good."""
    is_chosen = bool(fragment.repertoire.forms_like("B.IOR"))
    last = (tile.rows - 1) * tile.width + tile.columns
    return is_chosen and fragment.draft.space.whole.start == 0 and last * tile.dtype.bits <= 8 * _BYTES_OF_START


def _shared_destination(fragment: Fragment, block: Block, tile: Tile) -> None:
    block.destinations = [tile.but(is_shared=True)]


def _shared_source(fragment: Fragment, block: Block, tile: Tile) -> None:
    block.sources = [tile.but(is_shared=True)]


def _prefetches(fragment: Fragment, block: Block, tile: Tile) -> None:
    length = tile.rows * tile.columns * tile.dtype.bits // 8
    block.registers = [fragment.reserve(length), tile.columns]
    if "byte_count" in fragment.isa.tile_operations[block.name].operands:
        block.registers, block.dimensions = block.registers[:1], [length]


def _inherits_type(fragment: Fragment, block: Block, tile: Tile) -> None:
    block.states_type = fragment.rng.chance(0.75)


def _from_peer(fragment: Fragment, block: Block, tile: Tile) -> None:
    block.registers = [fragment.rng.below(4)]


# Every hint whose pattern matches an operation's name applies, in this order.
_HINTS: list[tuple[str, Callable[[Fragment, Block, Tile], None]]] = [
    ("TCVT", _converts_to()),
    ("TCVT", _near_the_ends),
    ("TCVT", _from_matrix_unit),
    ("TQUANT", _converts_to("S8", "U8")),
    ("T*QUANT", _affine),
    ("*EXPDIF", _converts_to("FP32", "the same")),
    ("TCMP*", _compares),
    ("*ARGM??", _often_equal),
    ("TM[AI][XN]*", _often_equal),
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
    ("TMOV*", _inherits_type),
    ("TPREFETCH", _prefetches),
    ("GMOV", _from_peer),
]
