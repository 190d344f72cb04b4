"""Gives a proposed block the destination and the dimensions that the operation's result rule in the ASL calls for."""

from math import isqrt

from ptoref.gen.fragment import Fragment
from ptoref.gen.hints import hints_for
from ptoref.gen.tiles import (
    Block,
    Tile,
    stated_type,
)
from ptoref.gen.trials import Rejected
from ptoref.isa import TileOperation
from ptoref.machine.result_rules import Outline, Refused, Result, ResultRules

_TRIES_AT_SOURCES = 20
_LEAST_LIMIT = 1024  # on the elements of a result


def follow_result_rule(fragment: Fragment, block: Block, operation: TileOperation) -> None:
    rules = ResultRules(fragment.isa, fragment.traits.asl)
    if not rules.name_of_rule(operation):
        return
    # No hint knows which sources suit a rule that is new, so other shapes are tried.
    is_new = rules.has_own_rule(operation) and (operation.like is not None or not hints_for(block.kind))
    for attempt in range(_TRIES_AT_SOURCES if is_new else 1):
        varies = is_new and (attempt or fragment.rng.chance(0.5))
        sources = _varied(fragment, block.sources) if varies else block.sources
        try:
            result = rules.result(operation, [Outline(t.dtype, t.rows, t.columns, t.width) for t in sources])
        except Refused as reason:
            refusal = str(reason)
            continue
        if result and (not is_new or result.outline.rows * result.outline.columns <= _most_results(fragment)):
            block.sources = sources
            _take_result(fragment, block, operation, result)
            return
        refusal = "its result is too large"
    raise Rejected(refusal)


def _most_results(fragment: Fragment) -> int:
    return max(8 * fragment.most_elements, _LEAST_LIMIT)


def _varied(fragment: Fragment, sources: list[Tile]) -> list[Tile]:
    """Each side of each source becomes 1, or one of three sizes that all the sources draw from."""
    rng, most = fragment.rng, isqrt(fragment.most_elements)
    sizes = (1, rng.size(most), rng.size(most), 1 << rng.below(most.bit_length()))
    return [each.resized(rng.pick(sizes), rng.pick(sizes)).but(values=None) for each in sources]


def _take_result(fragment: Fragment, block: Block, operation: TileOperation, result: Result) -> None:
    dtype, rows, columns, width = result.outline
    proposed = block.destinations[0]
    if "DataType" in operation.attributes and block.attributes:
        if operation.like and fragment.rng.chance(0.5):  # An extension's operation may heed the type in B.DATR.
            dtype = stated_type(fragment, block)
        block.attributes["DataType"] = dtype.code
    fits_width = result.dimensions == "result" or proposed.width == width
    if (proposed.rows, proposed.columns) == (rows, columns) and fits_width:
        destination = proposed.but(dtype=dtype)
    else:
        destination = proposed.resized(rows, width, dtype).but(columns=columns)
    block.destinations[0] = destination
    described_tiles = {"result": [destination], "source": block.sources, "none": []}[result.dimensions]
    block.dimensions = described_tiles[0].dimensions if described_tiles else []
