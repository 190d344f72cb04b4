"""Gives each tile the layout that most of its readers need, and converts for the others."""

from collections import defaultdict
from dataclasses import replace
from statistics import mode

from ptoref.kernel import ir
from ptoref.kernel.elements import BOOL
from ptoref.kernel.errors import Site
from ptoref.kernel.lifetimes import short_lived_tiles

_NOT_EQUAL = 1


def with_layouts(body: list[ir.Statement], scratch: ir.Scratch) -> list[ir.Statement]:
    """The same program on new tiles. The recorded one stays as it is."""
    return _Rewriter(_choose(body), scratch).rewrite(body)


def _choose(body: list[ir.Statement]) -> dict[ir.Tile, ir.Tile]:
    wanted: dict[ir.Tile, list[str | None]] = defaultdict(list)  # None is any layout but a predicate
    made: dict[ir.Tile, list[str | None]] = defaultdict(list)
    for statement, _ in ir.tile_statements(body):
        block = statement if isinstance(statement, ir.Block) else None
        for n, tile in enumerate(statement.sources):
            wanted[tile].append(block.source_layouts[n] if block and block.source_layouts else None)
        for n, tile in enumerate(statement.results):
            made[tile].append(block.layout_of_result(n) if block else None)

    short_lived, chosen = short_lived_tiles(body), {}
    for tile in made:
        # A predicate can be neither moved nor stored, so a mask that must last is kept as numbers.
        if tile in short_lived and {*made[tile], *wanted[tile]} == {ir.PREDICATE}:
            layout = ir.PREDICATE
        else:
            votes = [each for each in wanted[tile] if each] or [each for each in made[tile] if each]
            layout = mode([ir.ROW_MAJOR if each == ir.PREDICATE else each for each in votes] or [ir.ROW_MAJOR])
        chosen[tile] = replace(tile, layout=layout)
    return chosen


class _Rewriter:
    def __init__(self, chosen: dict[ir.Tile, ir.Tile], scratch: ir.Scratch) -> None:
        self._chosen = chosen
        self._scratch = scratch

    def rewrite(self, body: list[ir.Statement]) -> list[ir.Statement]:
        return [new for statement in body for new in self._statement(statement)]

    def _statement(self, statement: ir.Statement) -> list[ir.Statement]:
        match statement:
            case ir.Block():
                return self._block(statement)
            case ir.Copy([source], [result], site):
                return self._convert(self._chosen[source], self._chosen[result], site)
            case ir.Branch():
                return [
                    replace(statement, body=self.rewrite(statement.body), otherwise=self.rewrite(statement.otherwise))
                ]
            case ir.Loop():
                return [replace(statement, body=self.rewrite(statement.body))]
        return [statement]

    def _block(self, recorded: ir.Block) -> list[ir.Statement]:
        sources, results = ([self._chosen[tile] for tile in tiles] for tiles in (recorded.sources, recorded.results))
        block = replace(recorded, sources=sources, results=results)
        before: list[ir.Statement] = []
        after: list[ir.Statement] = []
        for n, layout in enumerate(block.source_layouts):
            if (tile := sources[n]).layout != layout:
                kind = tile.type._replace(element=BOOL) if layout == ir.PREDICATE else tile.type
                sources[n] = ir.Tile(kind, layout, block.mask)
                before += self._convert(tile, sources[n], block.site)
        for n, tile in enumerate(results):
            if (made := block.layout_of_result(n)) and tile.layout != made:
                results[n] = replace(tile, layout=made)
                after += self._convert(results[n], tile, block.site)
        if block.watch is not None:
            block.operands = self._scratch.rows("exchange", sources[0].type)
        return [*before, block, *after]

    def _convert(self, source: ir.Tile, result: ir.Tile, site: Site) -> list[ir.Statement]:
        layouts = source.layout, result.layout
        if source.layout == result.layout:
            return [ir.Copy([source], [result], site)]
        if ir.PREDICATE not in layouts:  # Only a load or a store changes to or from a cube layout.
            rows = self._scratch.rows("exchange", source.type)
            return [ir.store(source, *rows, site), ir.load(result, *rows, site)]
        numbers = ir.Tile(source.type, mask=result.mask)
        if ir.ROW_MAJOR not in layouts:
            return self._convert(source, numbers, site) + self._convert(numbers, result, site)
        if source.layout == ir.PREDICATE:
            return [
                ir.elementwise("TEXPANDS", [], numbers, site, 1),
                ir.elementwise("TSELS", [source, numbers], result, site, 0),
            ]
        comparison = ir.elementwise("TCMPS", [source], result, site, 0)
        comparison.attributes = ir.Attributes(comparison=_NOT_EQUAL)
        return [comparison]
