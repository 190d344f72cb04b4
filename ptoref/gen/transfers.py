"""The TLOAD that brings a tile's elements from memory, and the TSTORE that takes them there."""

from ptoref.gen import values
from ptoref.gen.fragment import Fragment
from ptoref.gen.program import FILLER
from ptoref.gen.tiles import CUBE_LAYOUTS, NO_TYPE, Block, Tile

_BETWEEN_ROWS = 0x5A5A_5A5A_5A5A_5A5A
_MOST_SCATTERED_ROWS = 8


def _stride(fragment: Fragment, tile: Tile) -> int:
    """The distance between rows, in elements."""
    stride = tile.columns + fragment.rng.pick((0, 0, 1, 3))
    return stride if fragment.traits.strides_count_elements else stride + -stride % tile.dtype.lanes


def at_address(fragment: Fragment, name: str, tile: Tile, base: int, stride: int, may_vary: bool = False) -> Block:
    """A TLOAD or a TSTORE of rows that lie `stride` elements apart. If it `may_vary`, the stride may change."""
    rng, row_bytes = fragment.rng, stride * values.width_of(tile.dtype) // 8
    stride = stride if fragment.traits.strides_count_elements else row_bytes
    # A negative count of 4-bit elements does not halve to a negative count of bytes.
    can_reverse = name == "TSTORE" and not (fragment.traits.strides_count_elements and tile.dtype.lanes > 1)
    if may_vary and tile.rows > 1 and can_reverse and rng.chance(0.05):  # The rows are stored from the last one up.
        base, stride = base + (tile.rows - 1) * row_bytes, -stride
    elif may_vary and tile.rows == 1 and rng.chance(0.05):  # The stride must then have no effect.
        stride = rng.bits(61) * 8
    block = Block(name, tile.dtype, registers=[base, stride], dimensions=tile.dimensions)
    (block.destinations if name == "TLOAD" else block.sources).append(tile)
    layout = f"ND2{tile.layout}" if name == "TLOAD" else f"{tile.layout}2ND"
    if tile.layout in CUBE_LAYOUTS:
        pad = fragment.rng.below(4)
        block.attributes = {"Layout": fragment.isa.layouts[layout], "DataType": NO_TYPE, "PadValueOrByteId": pad}
    elif tile.layout != "ND":
        block.attributes = {"Layout": fragment.isa.layouts[f"ND2{tile.layout}"]}
    return block


def _scattered_rows(fragment: Fragment, tile: Tile) -> range | None:
    """Now and then, free addresses for rows that lie far apart, upward or downward."""
    rng, space, size = fragment.rng, fragment.draft.space, tile.dtype.bits // 8
    if fragment.aim or tile.rows > _MOST_SCATTERED_ROWS or tile.dtype.lanes > 1 or not rng.chance(0.2):
        return None
    most = len(space.whole) // max(tile.rows - 1, 1) // size
    stride = (tile.columns + rng.size(most)) * rng.pick((size, size, -size))
    span = (tile.rows - 1) * stride
    base = space.whole.start + rng.below(max(len(space.whole) - abs(span), 1)) + max(-span, 0) & -size
    places = range(base, base + tile.rows * stride, stride)
    return places if all(space.is_free(place, tile.columns * size) for place in places) else None


def load(fragment: Fragment, tile: Tile) -> Block:
    """Also puts the elements in memory."""
    dtype, size, columns = tile.dtype, tile.dtype.bits // 8, tile.columns
    content = tile.values or values.elements(fragment.rng, dtype, tile.rows * columns, fragment.extremes)
    rows = [content[n : n + columns] for n in range(0, len(content), columns)]
    if places := _scattered_rows(fragment, tile):
        for place, row in zip(places, rows, strict=True):
            fragment.place_at(place, values.packed(row, dtype))
        return at_address(fragment, "TLOAD", tile, places.start, places.step // size, may_vary=True)
    stride = _stride(fragment, tile)
    if gap := [_BETWEEN_ROWS >> 64 - values.width_of(dtype)] * (stride - columns):
        content = [each for row in rows for each in row + gap][: -len(gap)]
    return at_address(
        fragment, "TLOAD", tile, fragment.place(values.packed(content, dtype), size), stride, may_vary=True
    )


def store(fragment: Fragment, tile: Tile) -> Block:
    """Also reserves the memory."""
    size = tile.dtype.bits // 8
    if places := _scattered_rows(fragment, tile):
        for place in places:
            fragment.place_at(place, FILLER * tile.columns * size)
        base, stride = places.start, places.step // size
    else:
        stride = _stride(fragment, tile)
        length = -(-((tile.rows - 1) * stride + tile.columns) * values.width_of(tile.dtype) // 8)
        base = fragment.reserve(length, size)
    block = at_address(fragment, "TSTORE", tile, base, stride, may_vary=True)
    if not tile.is_shared and tile.layout not in CUBE_LAYOUTS:
        block.attributes = {}
        block.dimensions = block.dimensions if fragment.rng.chance(0.5) else []
    return block
