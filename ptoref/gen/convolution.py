"""The descriptor that the host gives TIMG2COL, and blocks that suit it."""

from math import prod

from ptoref.gen.fragment import Fragment
from ptoref.gen.rng import Rng
from ptoref.gen.tiles import Block, Tile
from ptoref.gen.values import element
from ptoref.machine.feature_map import FeatureMap


def feature_map(rng: Rng) -> FeatureMap:
    """A small feature map, which is large enough for the filter to fit at least once."""

    def pair(least: int, most: int) -> tuple[int, int]:
        return rng.between(least, most), rng.between(least, most)

    taps, dilation, before, after = pair(1, 3), pair(1, 2), pair(0, 2), pair(0, 2)
    sides = (max(dilation[n] * (taps[n] - 1) + 1 - before[n] - after[n], rng.between(1, 4)) for n in range(2))
    images, groups, group_channels = pair(1, 2)[: rng.between(1, 2)], rng.between(1, 2), rng.between(1, 3)
    channels = groups * group_channels - rng.below(group_channels)
    shape = (*images, groups, *sides, group_channels)
    return FeatureMap(shape, taps, pair(1, 2), dilation, before, after, channels, rng.bits(32))


def propose(fragment: Fragment, block: Block, tile: Tile, described: FeatureMap) -> None:
    rng, call = fragment.rng, fragment.draft.asl.call
    *images, groups, _, _, group_channels = described.shape
    standing = fragment.draft.asl.core.standing_map
    rows = prod(images) * call.stops(standing.y) * call.stops(standing.x)
    columns = prod(described.filter) * groups * group_channels
    width = rng.pick((4, 8, 16))
    source = tile.resized(-(-prod(described.shape) // width), width)
    block.sources = [_padded(fragment, source) if rng.chance(0.3) else source]
    window = tile.resized(rng.size(min(rows, 16)), rng.size(min(columns, 16)))
    block.destinations, block.dimensions = [window], window.dimensions
    spare = rows - window.rows, columns - window.columns
    block.registers = [rng.pick((each, rng.between(0, each), rng.between(0, each))) for each in spare]


def _padded(fragment: Fragment, source: Tile) -> Tile:
    """The map runs into this tile's padding, which the operation that makes the tile has defined."""
    rng = fragment.rng
    part = source.but(rows=rng.between(1, source.rows), columns=rng.between(1, source.columns))
    names = [name for name in ("TFILLPAD", "TADDS") if name in fragment.repertoire.names]
    if not names:
        return source
    maker = Block(rng.pick(names), part.dtype, [part], registers=[element(rng, part.dtype)], dimensions=part.dimensions)
    maker.attributes = {"PadValueOrByteId": rng.below(4)} if maker.name == "TADDS" else {}
    return part.but(maker=maker)
