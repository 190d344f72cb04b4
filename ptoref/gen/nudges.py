"""The smallest changes to a proposed tile block. A nudge knows no rule: the machine says whether it has broken one.

If it has, the block is a near miss, which shows one check at its boundary. If not, it is a legal block that no hint
would have proposed.
"""

from collections.abc import Callable

from ptoref.gen import origins, values
from ptoref.gen.code import legal_values
from ptoref.gen.fragment import Fragment
from ptoref.gen.tiles import CUBE_LAYOUTS, NO_TYPE, Block, Tile, cube_tile, ends_of, filled, least_tile
from ptoref.isa import DataType

_Nudge = Callable[[Fragment, Block], None]
_WIDTHS = (1, 2, 5, 6, 7, 8, 15, 16, 16, 31, 32, 63)  # of the numbers at whose ends a limit is likely to lie
_MOST_REGISTERS = 3  # of a B.IOR


def nudge(fragment: Fragment, block: Block) -> None:
    """Changes one thing that the block has, or gives it one thing more."""
    choices = [_dimension, _dimension, _attribute, _attribute, _every_type, _operand_count, _bindings]
    choices += [_source, _source, _source, _element, _element] * bool(block.sources)
    choices += [_element] * (4 * any(map(_has_special_values, block.sources)))
    choices += [_destination, _every_capacity] * bool(block.destinations)
    choices += [_register] * (1 + 2 * len(block.registers)) + [_post_processing] * (2 * (block.post is not None))
    fragment.rng.pick(choices)(fragment, block)


def _has_special_values(tile: Tile) -> bool:
    """A hint has chosen them, or the type has bits that none of its values sets."""
    return tile.values is not None or values.has_unused_bits(tile.dtype)


def _number(fragment: Fragment, old: int) -> int:
    """A neighbour of the number, the number with one bit flipped, or one at a likely limit."""
    rng = fragment.rng
    limit = (1 << rng.pick(_WIDTHS)) + rng.pick((-1, 0, 1))
    return rng.pick((old + 1, old + 1, old - 1, old ^ 1 << rng.below(64), old ^ 1 << rng.below(64), 0, limit, -limit))


def _register(fragment: Fragment, block: Block) -> None:
    rng, registers = fragment.rng, block.registers
    if registers and rng.chance(0.85):
        at = rng.below(len(registers))
        registers[at] = _number(fragment, registers[at])
    elif len(registers) < _MOST_REGISTERS and rng.chance(0.7):
        registers.append(rng.bits(1))
    else:
        del registers[rng.below(len(registers) + 1) :]


def _dimension(fragment: Fragment, block: Block) -> None:
    rng, at = fragment.rng, fragment.rng.below(3)
    block.dimensions += [None] * (3 - len(block.dimensions))
    old = block.dimensions[at] or 0
    block.dimensions[at] = rng.pick((None, 0, old + 1, old + 1, max(old - 1, 1), 2 * old, (1 << rng.below(16)) + 1))


def _attribute(fragment: Fragment, block: Block) -> None:
    rng, form = fragment.rng, fragment.isa.forms["B.DATR"]
    name = rng.pick(form.fields).name
    if block.attributes and rng.chance(0.15):
        block.attributes = {}
    elif name == "Layout":
        block.attributes[name] = fragment.isa.layouts[rng.pick(fragment.repertoire.layouts)]
    elif name == "DataType":
        block.attributes[name] = rng.pick((_other_type(fragment, block.dtype).code, NO_TYPE))
    else:
        block.attributes[name] = rng.pick((block.attributes.get(name, 0) ^ 1, rng.pick(legal_values(form, name))))


def _post_processing(fragment: Fragment, block: Block) -> None:
    rng, form = fragment.rng, fragment.isa.forms["B.FPATR"]
    name, post = rng.pick(form.fields).name, block.post or {}
    others = [each for each in legal_values(form, name) if each != post.get(name, 0)]
    block.post = post | {name: rng.pick(others or [0])} if rng.chance(0.95) else None


def _other_type(fragment: Fragment, dtype: DataType) -> DataType:
    """Most often one of the same width, which keeps the shape of a tile."""
    others = [each for each in fragment.repertoire.types if each != dtype] or [dtype]
    alike = [each for each in others if values.width_of(each) == values.width_of(dtype)]
    return fragment.rng.pick(alike if alike and fragment.rng.chance(0.6) else others)


def _retyped(tile: Tile, dtype: DataType) -> Tile:
    """The elements keep their low bits."""
    old = tile.values
    tile = tile.but(dtype=dtype, maker=None)
    return filled(tile, old.__getitem__) if old else tile


def _every_type(fragment: Fragment, block: Block) -> None:
    old, new = block.dtype, _other_type(fragment, block.dtype)
    block.dtype = new
    for tiles in (block.sources, block.destinations):
        tiles[:] = [_retyped(tile, new) if tile.dtype == old else tile for tile in tiles]


def _every_capacity(fragment: Fragment, block: Block) -> None:
    """Grows all the tiles alike, until the largest has about as many bytes as a tile can."""
    largest = max(tile.capacity for tile in block.sources + block.destinations)
    factor = max((1 << fragment.rng.between(14, 17)) // largest, 1) if fragment.may_have_large_tiles else 2
    for tiles in (block.sources, block.destinations):
        tiles[:] = [tile.but(height=tile.height * factor, maker=None) for tile in tiles]


def _operand_count(fragment: Fragment, block: Block) -> None:
    rng = fragment.rng
    tiles = rng.pick((block.sources, block.destinations))
    if tiles and rng.chance(0.5):
        del tiles[rng.below(len(tiles))]
    else:
        extra = rng.pick(tiles or [least_tile(block.dtype, 1, 1)])
        tiles.append(extra.but(is_shared=rng.chance(0.3), maker=None))


def _bindings(fragment: Fragment, block: Block) -> None:
    if fragment.rng.chance(0.3):
        block.mask = fragment.rng.pick(fragment.repertoire.masks)
    else:
        block.break_at = fragment.rng.between(1, max(len(block.sources), 1))


def _changed(fragment: Fragment, tile: Tile) -> Tile:
    rng, tile = fragment.rng, tile.but(maker=None)
    match rng.below(9):
        case 0 | 1:
            return _with_region(tile, tile.rows + rng.pick((1, -1)), tile.columns)
        case 2 | 3:
            return _with_region(tile, tile.rows, tile.columns + rng.pick((1, -1)))
        case 4:
            return tile.but(height=rng.pick((2 * tile.height, max(tile.height // 2, 1))))
        case 5:
            return tile.but(width=2 * tile.width, height=rng.pick((tile.height, max(tile.height // 2, 1))))
        case 6 | 7:
            return _retyped(tile, _other_type(fragment, tile.dtype))
    layout = rng.pick(ends_of(rng.pick(fragment.repertoire.layouts)))
    if layout in CUBE_LAYOUTS:
        return cube_tile(fragment, tile.dtype, tile.rows, tile.columns, layout).but(values=tile.values)
    return tile.but(layout=layout)


def _with_region(tile: Tile, rows: int, columns: int) -> Tile:
    """The tile grows if it must, and repeats its elements."""
    rows, columns, old = rows or 2, columns or 2, tile.values
    least = tile.resized(rows, columns) if rows > tile.height or columns > tile.width else tile
    tile = tile.but(rows=rows, columns=columns, height=least.height, width=least.width)
    return filled(tile, lambda lane: old[lane % len(old)]) if old else tile


def _source(fragment: Fragment, block: Block) -> None:
    rng, at = fragment.rng, fragment.rng.below(len(block.sources))
    tile = block.sources[at]
    if rng.chance(0.75):
        block.sources[at] = _changed(fragment, tile)
    elif tile.is_shared or rng.chance(0.4):
        block.sources[at] = origins.unusual(fragment, tile)
    else:
        block.sources[at] = tile.but(is_predicate=not tile.is_predicate, values=None, maker=None)


def _destination(fragment: Fragment, block: Block) -> None:
    """A header gives a destination little more than its capacity."""
    at = fragment.rng.below(len(block.destinations))
    tile = block.destinations[at]
    block.destinations[at] = tile.but(height=max(tile.height * fragment.rng.pick((1, 1, 4)) // 2, 1))


def _element(fragment: Fragment, block: Block) -> None:
    """Changes one element, which is most often the first or the last. The others keep their values."""
    rng = fragment.rng
    with_values = [n for n, tile in enumerate(block.sources) if tile.values]
    at = rng.pick(with_values) if with_values and rng.chance(0.7) else rng.below(len(block.sources))
    tile = block.sources[at].but(maker=None)
    lanes = list(tile.values or values.elements(rng, tile.dtype, tile.rows * tile.columns))
    lane, flipped = rng.pick((0, -1, rng.below(len(lanes)))), 1 << rng.below(values.width_of(tile.dtype))
    sides = [each.rows for each in block.sources + block.destinations]
    lanes[lane] = rng.pick((0, -1, lanes[lane] ^ flipped, lanes[lane] ^ flipped, lanes[lane] ^ 1, rng.pick(sides)))
    block.sources[at] = filled(tile, lanes.__getitem__)
