"""Whether tiles fit in the core. The ASL would fault, but only when the block runs."""

from collections.abc import Container

from ptoref.kernel import ir
from ptoref.kernel.elements import BOOL
from ptoref.kernel.errors import KernelError
from ptoref.kernel.rules import Rules


def fits_a_tile(rules: Rules, kind: ir.TileType) -> bool:
    return kind.nbytes <= rules.largest_tile and max(kind.width, kind.height) <= 0xFFFF


def new_tile(rules: Rules, kind: ir.TileType) -> ir.Tile:
    if not fits_a_tile(rules, kind):
        raise KernelError(
            f"a tile of {kind} is too large: padded to {kind.height}x{kind.width} it takes "
            f"{kind.nbytes} bytes, and the limit is {rules.largest_tile} bytes and 32768 rows or columns"
        )
    return ir.Tile(kind)


class NoRoomError(KernelError):
    """The tiles of one operation do not fit together."""


def require_room(rules: Rules, block: ir.Block, copies: Container[ir.Tile]) -> None:
    """Refuses a block whose tiles do not fit together.

    A tile that is read twice counts once. One of the `copies` may share its original's name, so it counts once too.
    """
    if not block.source_layouts:
        return
    sources: dict[ir.Tile, str] = {}
    for tile, layout in zip(block.sources, block.source_layouts, strict=True):
        if not any(other.type == tile.type and (tile in copies or other in copies) for other in sources):
            sources[tile] = layout
    results = {tile: block.layout_of_result(n) or ir.ROW_MAJOR for n, tile in enumerate(block.results)}
    sizes = [
        tile.mask.count("1")
        * rules.capacity(tile.type._replace(element=BOOL) if layout == ir.PREDICATE else tile.type, layout)
        for tile, layout in (sources | results).items()
    ]
    sizes += (len(ir.ALL_PES) * each.type.nbytes for each in block.shared)
    if sum(sizes) > rules.core_capacity:
        kinds = ", ".join(str(each.type) for each in (*sources, *results, *block.shared))  # type: ignore[attr-defined]
        raise NoRoomError(
            f"the tiles of {block.operation} do not fit: {kinds} take {sum(sizes) // 1024} KiB over all PEs, and the "
            f"core has {rules.core_capacity // 1024}; take smaller slices, or leave whole arrays to be tiled for you",
            block.site,
        )
