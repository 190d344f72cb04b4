"""The descriptor that the host gives TIMG2COL, and blocks that suit it."""

from math import prod

from ptoref.gen.dice import Dice
from ptoref.gen.piece import Piece
from ptoref.gen.tiles import Block, Tile
from ptoref.machine.feature_map import FeatureMap


def feature_map(dice: Dice) -> FeatureMap:
    """The filter has at least one place to stop."""

    def pair(least: int, most: int) -> tuple[int, int]:
        return dice.between(least, most), dice.between(least, most)

    taps, dilation, before, after = pair(1, 3), pair(1, 2), pair(0, 2), pair(0, 2)
    sides = (max(dilation[n] * (taps[n] - 1) + 1 - before[n] - after[n], dice.between(1, 4)) for n in range(2))
    images, groups, group_channels = pair(1, 2)[: dice.between(1, 2)], dice.between(1, 2), dice.between(1, 3)
    channels = groups * group_channels - dice.below(group_channels)
    shape = (*images, groups, *sides, group_channels)
    return FeatureMap(shape, taps, pair(1, 2), dilation, before, after, channels, dice.bits(32))


def propose(piece: Piece, block: Block, tile: Tile, described: FeatureMap) -> None:
    dice, call = piece.dice, piece.bench.state.call
    *images, groups, _, _, group_channels = described.shape
    standing = piece.bench.state.core.standing_map
    rows = prod(images) * call.stops(standing.y) * call.stops(standing.x)
    columns = prod(described.filter) * groups * group_channels
    width = dice.pick((4, 8, 16))
    block.sources = [tile.resized(-(-prod(described.shape) // width), width)]
    window = tile.resized(dice.size(min(rows, 16)), dice.size(min(columns, 16)))
    block.destinations, block.dimensions = [window], window.dimensions
    block.registers = [dice.between(0, rows - window.rows), dice.between(0, columns - window.columns)]
