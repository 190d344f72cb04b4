"""Builds one routine's statements: its variables, its storage, and the sites at which it needs Python."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ptoref.asl.native import values
from ptoref.asl.native.frame import handle
from ptoref.asl.native.layout import Leaf, UnsupportedError, size_of
from ptoref.asl.native.routine import Check, Copy, Saved, Set, Site, Statement, Store
from ptoref.asl.native.values import STRING_OPERATIONS, WORD, Node
from ptoref.asl.semantics import ir, types

Value = list[Node]  # a node for each leaf

OVERFLOW = "{} is too large for an unconstrained integer in a compiled loop, which has 64 bits; give its type a range"
BUILT_STRING = "build a string, except in a block that ends in a throw"
MIXED_ARRAYS = "copy between arrays whose elements differ in size"
_LARGEST_STACK_ARRAY = 1 << 16


class Builder:
    def __init__(self, symbol: str) -> None:
        self.symbol = symbol
        self.pos = 0  # of the ASL that is being lowered
        self.statement_places: tuple[int, ...] = (0,)  # of its statement, and of the inlined calls that led there
        self.prologue: list[Statement] = []
        self.body: list[Statement] = []
        self._names: Counter[str] = Counter()
        self.sites: list[Site] = []
        self.strings: list[str] = []

    @contextmanager
    def nested(self) -> Iterator[list[Statement]]:
        """Collects what is emitted meanwhile as a block of its own."""
        outer, self.body = self.body, []
        yield self.body
        self.body = outer

    def emit(self, statement: Statement) -> None:
        self.body.append(statement)

    def variable(self, name: str, lo: int, hi: int, mutable: bool = False, storage: int = 0) -> Node:
        stem = name if name.isidentifier() and name.isascii() else "t"
        self._names[stem] += 1
        unique = f"{stem}_{self._names[stem] if self._names[stem] > 1 else ''}"
        return Node("var" if mutable else "let", (), lo, hi, unique, storage)

    def string(self, text: str) -> Node:
        self.strings.append(text)
        return values.constant(handle(text))

    def variable_for(self, name: str, leaf: Leaf, mutable: bool = False) -> Node:
        storage = 0 if leaf.length is None else leaf.width
        return self.variable(name + leaf.suffix, *leaf.limits, mutable and not storage, storage)

    def stack(self, name: str, leaf: Leaf) -> Node:
        """Allocates one column of an array on the stack."""
        if size_of(leaf) > _LARGEST_STACK_ARRAY:
            raise UnsupportedError(f"copy or declare an array of more than {_LARGEST_STACK_ARRAY:,} elements")
        pointer = self.variable_for(name, leaf)
        self.prologue.append(Set(pointer, replace(pointer, op="stack", detail=size_of(leaf))))
        return pointer

    def freeze(self, node: Node, name: str = "t") -> Node:
        """A scalar's present value, in a form that is cheap to repeat."""
        if node.op in ("const", "let") or (node.op == "assume" and node.args[0].op == "let"):
            return node
        if node.op in STRING_OPERATIONS:  # Only Python builds strings, after compiled code has left.
            return replace(node, args=tuple(map(self.freeze, node.args)))
        frozen = self.variable(name, node.lo, node.hi)
        self.emit(Set(frozen, node))
        return frozen

    def fit(self, node: Node, leaf: Leaf) -> Node:
        """Checks that the node fits the machine type of the leaf. The IR has already checked the limits of ASL."""
        if node.op in STRING_OPERATIONS or node.storage:
            return node
        return self.limit(values.assume(node, leaf.lo, leaf.hi), *leaf.limits, OVERFLOW)

    def bind(self, name: str, node: Node, leaf: Leaf) -> Node:
        """Gives a name to the value of an immutable variable. It is checked only if it is wider than the leaf."""
        if node.storage:
            return node
        if node.op not in STRING_OPERATIONS:
            node = values.assume(node, leaf.lo, leaf.hi)
        return self.freeze(node if node.width <= leaf.width else self.fit(node, leaf), name + leaf.suffix)

    def limit(self, node: Node, lo: int, hi: int, message: str) -> Node:
        if lo <= node.lo and node.hi <= hi:
            return node
        return self.within(node, values.constant(lo), values.constant(hi), message)

    def within(self, node: Node, low: Node | None, high: Node | None, message: str) -> Node:
        exact = self.freeze(node)
        shown = ir.Local("value", types.INTEGER, self.pos)
        failure = ir.Fail(types.NOTHING, self.pos, message, [ir.Read(types.INTEGER, self.pos, shown)])
        self.check(values.between(exact, low, high), self.evaluating(failure), {shown: [(exact, 1)]})
        # Only the check needs a wide value. The result is computed again in one word, so the check can be hoisted.
        node = node if exact.width > WORD and values.speculable(node) else exact
        return values.assume(node, low.lo if low else None, high.hi if high else None)

    def evaluating(self, failure: ir.Expr) -> list[ir.Stmt]:
        """A cold block for a part of the current statement, so that an error's stack has that statement."""
        return [ir.Evaluate(self.statement_places[0], failure, inlined_at=self.statement_places[1:])]

    def check(self, holds: Node, cold: Sequence[ir.Stmt], live: dict[ir.Local, Saved]) -> None:
        """Unless the condition holds, leaves to run `cold` in Python. `live` has each leaf with its size."""
        if not holds.lo:
            function = ir.Function(self.symbol, f"{self.symbol}_exit", cold[0].pos, list(live), types.NOTHING, [*cold])
            site = self.site(function, live)
            self.emit(Check(holds, site.label, site.saved))

    def site(self, function: ir.Function, live: dict[ir.Local, Saved]) -> Site:
        label = f"{self.symbol}_site{len(self.sites) + 1}"
        saved = {part: size for value in live.values() for node, size in value for part in _run_time_parts(node)}
        arguments = [[node for node, _ in value] for value in live.values()]
        self.sites.append(Site(label, function, arguments, list(saved.items())))
        return self.sites[-1]

    def assign(self, target: Node, node: Node, leaf: Leaf) -> None:
        """`target` is a variable, a load that stands for its place in memory, or a column."""
        if leaf.length is not None:
            self.copy(target, node, leaf.length)
            return
        if node.op in STRING_OPERATIONS:
            raise UnsupportedError(BUILT_STRING, node.detail)
        node = self.limit(values.assume(node, leaf.lo, leaf.hi), target.lo, target.hi, OVERFLOW)
        if target.op == "load":
            pointer, index = target.args
            self.emit(Store(pointer, index, node))
        elif target.is_variable:
            self.emit(Set(target, node))

    def copy(self, target: Node, source: Node, length: int) -> None:
        if source.lo == source.hi:
            self.emit(Copy(target, values.constant(source.lo), length))
        elif target.storage == source.storage:
            self.emit(Copy(target, source, length))
        else:
            raise UnsupportedError(MIXED_ARRAYS)

    def duplicate(self, name: str, leaf: Leaf, column: Node) -> Node:
        """A copy of what a column holds now."""
        if column.op == "table":
            return column
        pointer = self.stack(name, leaf)
        self.copy(pointer, column, size_of(leaf))
        return pointer


def _run_time_parts(node: Node) -> Iterator[Node]:
    if node.op in STRING_OPERATIONS:
        for arg in node.args:
            yield from _run_time_parts(arg)
    elif node.op != "const":
        yield node
