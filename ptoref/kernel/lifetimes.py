"""How long tiles are needed."""

from ptoref.kernel import ir

Live = frozenset[ir.Tile]

# In statements. A tile that lives no longer than this is very unlikely to grow too old to have a name.
_SHORT_LIFE = 10


def short_lived_tiles(body: list[ir.Statement]) -> set[ir.Tile]:
    """The tiles that are only ever named within a few statements, with no loop or branch between."""
    first: dict[ir.Tile, int] = {}
    last: dict[ir.Tile, int] = {}

    def visit(statements: list[ir.Statement], clock: int) -> int:
        for statement in statements:
            if isinstance(statement, ir.Block | ir.Copy):
                clock += 1
                for tile in statement.sources + statement.results:
                    first.setdefault(tile, clock)
                    last[tile] = clock
            for inner in ir.bodies(statement):
                clock = visit(inner, clock + _SHORT_LIFE) + _SHORT_LIFE
        return clock

    visit(body, 0)
    return {tile for tile in first if last[tile] - first[tile] < _SHORT_LIFE}


class Liveness:
    """The tiles whose values may yet be read, before and after each statement."""

    def __init__(self, body: list[ir.Statement]) -> None:
        self.before: dict[ir.Statement, Live] = {}
        self.after: dict[ir.Statement, Live] = {}
        self._visit(body, frozenset(), frozenset())

    def _visit(self, body: list[ir.Statement], live: Live, after_loop: Live) -> Live:
        for statement in reversed(body):
            self.after[statement] = live
            if isinstance(statement, ir.Block | ir.Copy):
                live = live.difference(statement.results).union(statement.sources)
            elif isinstance(statement, ir.Branch):
                live = Live().union(*(self._visit(arm, live, after_loop) for arm in ir.bodies(statement)))
            elif isinstance(statement, ir.Loop):
                # What is live at the top does not depend on further trips, so a second pass settles the body.
                live = self._visit(statement.body, self._visit(statement.body, frozenset(), live), live)
            elif isinstance(statement, ir.Break):
                live = after_loop
            self.before[statement] = live
        return live
