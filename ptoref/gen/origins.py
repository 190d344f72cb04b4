"""Sources that no plain load can give: those that were moved, written only in part, or never written."""

from ptoref.gen import transfers
from ptoref.gen.fragment import Fragment
from ptoref.gen.tiles import ALL_PES, Block, Tile


def unusual(fragment: Fragment, tile: Tile) -> Tile:
    """The tile, with some such origin if the chosen operations allow one."""
    rng, names = fragment.rng, fragment.repertoire.names
    mask, tile = rng.pick((ALL_PES, rng.pick(fragment.repertoire.masks))), tile.but(maker=None)
    if not tile.is_shared:
        if "TMOV.S2L.EXTRACT" not in names:
            return tile
        shared = tile.but(is_shared=True)
        return tile.but(
            maker=Block("TMOV.S2L.EXTRACT", tile.dtype, [shared], mask=mask, attributes=_layout(fragment, tile))
        )
    moves = [name for name in ("TMOV.L2S.PUBLISH", "TMOV.L2S.INSERT") if name in names]
    if moves and rng.chance(0.6):
        return tile.but(maker=Block(rng.pick(moves), tile.dtype, [tile.but(is_shared=False)], mask=mask))
    if rng.chance(0.5):
        return tile.but(is_unwritten=True)
    load = transfers.load(fragment, tile)
    load.mask = mask
    return tile.but(maker=load)


def _layout(fragment: Fragment, tile: Tile) -> dict[str, int]:
    return {"Layout": code} if (code := fragment.isa.layouts.get(f"ND2{tile.layout}")) else {}
