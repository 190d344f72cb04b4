"""Proposes a block for a tile operation.

The catalog gives the operands and attributes, and every tile starts with one type and shape. A hint then chooses the
sources and the data that suit the operation, and the operation's result rule in the ASL gives the destination. All of
that only raises the odds: the machine decides what is legal.
"""

from functools import cache
from math import isqrt

from ptoref.gen import blocks, hints, matrix, origins, results, values
from ptoref.gen.code import legal_values
from ptoref.gen.draft import AGES
from ptoref.gen.fragment import USUAL_ELEMENTS, Fragment
from ptoref.gen.repertoire import Repertoire, needs_other_pes
from ptoref.gen.tiles import (
    CUBE_LAYOUTS,
    NO_TYPE,
    Block,
    Tile,
    described,
    ends_of,
    filled,
    least_tile,
    roomy,
)
from ptoref.isa import DataType, TileOperation
from ptoref.machine.bindings import Selection

_MOST_IN_FULL = 1024  # elements of a tile that is valid to its edges


def propose(fragment: Fragment, selection: Selection, region: tuple[int, int] | None = None) -> Block:
    """`region` has the valid rows and columns of a new tile, if they matter."""
    rng, operation = fragment.rng, selection.operation
    is_matrix = operation.family == "CUBE"
    earlier = _earlier_result(fragment, selection) if fragment.chains else None
    attributes, layout = _attributes(fragment, operation, earlier.layout if earlier else None)
    layout = ends_of(layout)[1]
    tile = earlier.but(layout=layout) if earlier else _new_tile(fragment, selection, layout, region)
    block = Block(selection.name, tile.dtype, dimensions=tile.dimensions, attributes=attributes, like=operation.like)
    block.is_chained = earlier is not None
    for slot, role in operation.operands.items():
        if slot.startswith("source"):
            block.sources.append(_mask(fragment, tile) if role.endswith("mask") else tile)
        elif slot.startswith("destination"):
            block.destinations.append(tile.but(dtype=fragment.isa.data_types["U32"]) if "index" in role else tile)
        elif slot.startswith(("scalar", "address")):
            block.registers.append(values.element(rng, tile.dtype) | _bits_above(fragment, tile.dtype))
        elif slot.startswith(("natural", "flag", "diagonal")):
            block.registers.append(rng.bits(1))

    if is_matrix and "B.FPATR" in fragment.isa.forms:
        matrix.propose(fragment, block, selection, earlier)
    elif is_matrix:
        matrix.propose_plain(fragment, block, operation)
    for hint in hints.hints_for(block.kind):
        hint(fragment, block, tile)
    results.follow_result_rule(fragment, block, operation)
    if fragment.traits.header_describes_result and block.destinations:
        _describe_result(fragment, block)
    if rng.chance(0.5):
        block.sources = [origins.unusual(fragment, each) if each.is_shared else each for each in block.sources]

    # A mask changes a result only where a tile is shared, since each PE then moves a quarter of its own.
    if rng.chance(0.7 if any(each.is_shared for each in block.sources + block.destinations) else 0.2):
        block.mask = rng.pick(fragment.repertoire.masks)
    # Leave out some operands, so that their defaults are tested.
    block.dimensions = [None if each == 1 and rng.chance(0.3) else each for each in block.dimensions]
    if block.dimensions and rng.chance(0.15):
        block.dimensions[rng.below(len(block.dimensions))] = None
    if operation.family != "TLSU" and rng.chance(0.1):
        block.registers = []
    return block


def _mask(fragment: Fragment, tile: Tile) -> Tile:
    if fragment.traits.has_predicates:
        return tile.but(is_predicate=True)
    return filled(tile, lambda _: fragment.rng.bits(1) * values.element(fragment.rng, tile.dtype))


def _describe_result(fragment: Fragment, block: Block) -> None:
    """For a target whose header gives the destination's type, which may then differ from that of the sources."""
    if fragment.rng.chance(0.25):
        block.destinations[0] = block.destinations[0].but(dtype=fragment.rng.pick(fragment.repertoire.types))
    result = block.destinations[0]
    block.dtype, block.dimensions = result.dtype, [] if block.inherits_shape else result.dimensions


def _bits_above(fragment: Fragment, dtype: DataType) -> int:
    """Now and then, random bits in the part of a register that an element does not take."""
    return fragment.rng.bits(64) >> values.width_of(dtype) << values.width_of(dtype) if fragment.rng.chance(0.2) else 0


def _attributes(fragment: Fragment, operation: TileOperation, source_layout: str | None) -> tuple[dict[str, int], str]:
    rng, form = fragment.rng, fragment.isa.forms["B.DATR"]
    if "DataType" not in operation.attributes and (not operation.attributes or rng.chance(0.4)):
        return {}, "NORM"
    fields = {name: rng.pick(legal_values(form, name)) for name in operation.attributes if name != "Canonicalize"}
    no_types = [code for code in (0, NO_TYPE) if code in legal_values(form, "DataType")]
    fields["DataType"] = rng.pick(fragment.repertoire.types).code if "DataType" in fields else rng.pick(no_types)
    if "RMode" in fields and rng.chance(0.25):  # Most programs use the default.
        fields["RMode"] = 0
    layouts = _plain_layouts(fragment.repertoire, source_layout)
    layout = rng.pick(layouts) if layouts and "Layout" in fields and rng.chance(0.5) else "NORM"
    return fields | {"Layout": fragment.isa.layouts[layout]}, layout


@cache
def _plain_layouts(repertoire: Repertoire, source_layout: str | None) -> list[str]:
    """The chosen layouts of B.DATR that involve no cube layout and, if one is given, start from that layout."""
    plain = (name for name in repertoire.layouts if not set(ends_of(name)) & set(CUBE_LAYOUTS))
    return [name for name in plain if source_layout in (None, ends_of(name)[0])]


def _earlier_result(fragment: Fragment, selection: Selection) -> Tile | None:
    """A result that the operation can read. It is most often the latest, so that chains grow long."""
    is_cube, types = selection.operation.family == "CUBE", fragment.context.accepted_types(selection)
    if "accumulator" in selection.operation.operands.values():
        types = fragment.repertoire.types
    names = [name for name in fragment.context.computed[-2 * AGES :] if blocks.is_in_reach(fragment, name)]
    while names:
        descriptor = fragment.draft.descriptor(names.pop(-fragment.rng.size(len(names))))
        if descriptor and not descriptor.is_predicate and descriptor.lanes <= fragment.options.max_elements:
            tile = described(fragment, descriptor)
            if tile.dtype in types and (tile.layout in CUBE_LAYOUTS) == is_cube:
                return tile
    return None


def _new_tile(fragment: Fragment, selection: Selection, layout: str, region: tuple[int, int] | None) -> Tile:
    rng = fragment.rng
    # Now and then any type is tried, since the accepted types may depend on other operands.
    types = fragment.repertoire.types if rng.chance(0.05) else fragment.context.accepted_types(selection)
    rows, columns = region or _region(fragment)
    tile = least_tile(rng.pick(types), rows, columns, layout)
    tile = tile.but(height=tile.height * rng.pick((1, 1, 1, 2, 4)), width=tile.width * rng.pick((1, 1, 1, 2)))
    if fragment.may_have_large_tiles and rng.chance(0.05):  # A large capacity costs no time.
        factor = max((1 << rng.between(12, 16)) // tile.capacity, 1)
        return tile.but(height=tile.height * factor) if rng.chance(0.7) else tile.but(width=tile.width * factor)

    # Only the elements near a tile's far edges show where its quarters and its fractals lie.
    most = min(fragment.options.max_elements, _MOST_IN_FULL) if fragment.most_elements >= USUAL_ELEMENTS else 0
    if not region and tile.height * tile.width <= most and rng.chance(0.6 if needs_other_pes(selection) else 0.05):
        return tile.but(rows=max(tile.height - rng.bits(1), 1), columns=max(tile.width - rng.bits(1), 1))
    # If it has the physical shape that a tile of bytes needs, any conversion can read it.
    return roomy(tile, fragment.isa.data_types["U8"]) if rng.chance(0.6) else tile


def _region(fragment: Fragment) -> list[int]:
    rng, most = fragment.rng, fragment.most_elements
    first = rng.size(min(most, 256))
    if most <= USUAL_ELEMENTS:
        return rng.shuffled((first, rng.size(most // first)))
    first = min(first, 16)  # The tile is to be large.
    return rng.shuffled((first, most // first)) if rng.chance(0.5) else [isqrt(most), isqrt(most) - 1]


def elements_for(fragment: Fragment) -> int:
    """The most elements in a tile of this test. Large tiles are rare, since they take long to simulate."""
    most = fragment.options.max_elements
    if most > USUAL_ELEMENTS and fragment.rng.chance(0.03):
        return max(most >> fragment.rng.below((most // USUAL_ELEMENTS).bit_length()), USUAL_ELEMENTS + 1)
    return min(most, USUAL_ELEMENTS)
