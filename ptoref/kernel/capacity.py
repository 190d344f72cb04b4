"""Whether tiles fit in the core. The ASL would fault, but only when the block runs."""

from collections.abc import Container

from ptoref.isa import Isa
from ptoref.kernel import ir
from ptoref.kernel.elements import BOOL
from ptoref.kernel.errors import KernelError

CORE_CAPACITY = 256 * 1024  # CoreCapacity in the ASL
LARGEST_TILE = 64 * 1024


def fits_a_tile(kind: ir.TileType) -> bool:
    return kind.capacity(ir.ROW_MAJOR) <= LARGEST_TILE and max(kind.width, kind.height) <= 0xFFFF


def new_tile(kind: ir.TileType) -> ir.Tile:
    if not fits_a_tile(kind):
        raise KernelError(
            f"a tile of {kind} is too large: padded to {kind.height}x{kind.width} it takes "
            f"{kind.capacity(ir.ROW_MAJOR)} bytes, and the limit is {LARGEST_TILE} bytes and 32768 rows or columns"
        )
    return ir.Tile(kind)


class NoRoomError(KernelError):
    """The tiles of one operation do not fit together."""


def require_room(isa: Isa, block: ir.Block, copies: Container[ir.Tile]) -> None:
    """A tile that is read twice counts once. So may one of the `copies`, which can share its original's name."""
    if not block.source_layouts or any("CoreCapacity" in each.replaces for each in isa.extensions):
        return
    sources: dict[ir.Tile, str] = {}
    for tile, layout in zip(block.sources, block.source_layouts, strict=True):
        if not any(other.type == tile.type and (tile in copies or other in copies) for other in sources):
            sources[tile] = layout
    results = {tile: block.layout_of_result(n) or ir.ROW_MAJOR for n, tile in enumerate(block.results)}
    sizes = [
        tile.mask.count("1")
        * (tile.type._replace(element=BOOL) if layout == ir.PREDICATE else tile.type).capacity(layout)
        for tile, layout in (sources | results).items()
    ]
    sizes += (len(ir.ALL_PES) * each.type.capacity(ir.ROW_MAJOR) for each in block.shared)
    if sum(sizes) > CORE_CAPACITY:
        kinds = ", ".join(str(each.type) for each in (*sources, *results, *block.shared))  # type: ignore[attr-defined]
        raise NoRoomError(
            f"the tiles of {block.operation} do not fit: {kinds} take {sum(sizes) // 1024} KiB over all PEs, and the "
            f"core has {CORE_CAPACITY // 1024}; take smaller slices, or leave whole arrays to be tiled for you",
            block.site,
        )
