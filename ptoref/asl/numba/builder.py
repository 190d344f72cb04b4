"""Builds one routine's statements: its variables, its storage, and its ways out to Python."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ptoref.asl import ir, types
from ptoref.asl.numba import values
from ptoref.asl.numba.layout import Leaf, UnsupportedError, size_of
from ptoref.asl.numba.printer import STRING_OPERATIONS
from ptoref.asl.numba.routine import Check, Do, Set, Site, Statement
from ptoref.asl.numba.values import WORD, Node

Value = list[Node]  # a node for each leaf

OVERFLOW = "{} is too large for an unconstrained integer in a kernel, which has 64 bits; give its type a range"
_LARGEST_STACK_ARRAY = 1 << 16


class Builder:
    def __init__(self, symbol: str) -> None:
        self.symbol = symbol
        self.pos = 0  # of the ASL that is being lowered
        self.prologue: list[Statement] = []
        self.body: list[Statement] = []
        self._names: Counter[str] = Counter()
        self._sites = 0
        self.strings: list[str] = []  # those in its tables

    @contextmanager
    def nested(self) -> Iterator[list[Statement]]:
        """Collects what is emitted meanwhile as a block of its own."""
        outer, self.body = self.body, []
        yield self.body
        self.body = outer

    def emit(self, statement: Statement) -> None:
        self.body.append(statement)

    def variable(self, name: str, lo: int, hi: int, mutable: bool = False, storage: int = 0) -> Node:
        # The ending keeps it apart from other variables, from primitives and from Python's keywords.
        stem = name if name.isidentifier() else "t"
        self._names[stem] += 1
        unique = f"{stem}_{self._names[stem] if self._names[stem] > 1 else ''}"
        return Node("var" if mutable else "let", (), lo, hi, unique, storage)

    def variable_for(self, name: str, leaf: Leaf, mutable: bool = False) -> Node:
        storage = 0 if leaf.length is None else leaf.width
        return self.variable(name + leaf.suffix, *leaf.limits, mutable and not storage, storage)

    def stack(self, name: str, leaf: Leaf) -> Node:
        """Room for one column of an array."""
        if size_of(leaf) > _LARGEST_STACK_ARRAY:
            raise UnsupportedError(f"copy or declare an array of more than {_LARGEST_STACK_ARRAY:,} elements")
        pointer = self.variable_for(name, leaf)
        self.prologue.append(Set(pointer, replace(pointer, op="stack", detail=size_of(leaf))))
        return pointer

    def freeze(self, node: Node, name: str = "t") -> Node:
        """A scalar's present value, in a form that is cheap to repeat."""
        if node.op in ("const", "let") or (node.op == "assume" and node.args[0].op == "let"):
            return node
        if node.op in STRING_OPERATIONS:  # Strings are only ever built by Python, once the kernel has left.
            return replace(node, args=tuple(map(self.freeze, node.args)))
        frozen = self.variable(name, node.lo, node.hi)
        self.emit(Set(frozen, node))
        return frozen

    def fit(self, node: Node, leaf: Leaf) -> Node:
        """The node as a value of the leaf. ASL's own limits have been checked; this checks the machine's."""
        if node.op in STRING_OPERATIONS or node.storage:
            return node
        return self.limit(values.assume(node, leaf.lo, leaf.hi), *leaf.limits, OVERFLOW)

    def bind(self, name: str, node: Node, leaf: Leaf) -> Node:
        """The value of an immutable variable, which may be any that needs no more room than its leaf."""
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
        self.check(values.between(exact, low, high), [ir.Evaluate(self.pos, failure)], {shown: [(exact, 1)]})
        # Only the check needs a wide sum. Computed again, it takes one word, and the check may be hoisted.
        node = node if exact.width > WORD and values.speculable(node) else exact
        return values.assume(node, low.lo if low else None, high.hi if high else None)

    def check(self, holds: Node, cold: Sequence[ir.Stmt], live: dict[ir.Local, list[tuple[Node, int]]]) -> None:
        """Unless the condition holds, leaves to run `cold` in Python. `live` has each leaf with its size."""
        if holds.lo:
            return
        self._sites += 1
        name = f"{self.symbol}_exit{self._sites}"
        function = ir.Function(self.symbol, name, cold[0].pos, list(live), types.NOTHING, list(cold))
        saved = {part: size for value in live.values() for node, size in value for part in _run_time_parts(node)}
        arguments = [[node for node, _ in value] for value in live.values()]
        self.emit(Check(holds, Site(name, function, arguments, list(saved.items()))))

    def assign(self, target: Node, node: Node, leaf: Leaf) -> None:
        """`target` is a variable, a load that stands for its place in memory, or a column."""
        if leaf.length is not None:
            self.copy(target, node, leaf.length)
            return
        node = self.limit(values.assume(node, leaf.lo, leaf.hi), target.lo, target.hi, OVERFLOW)
        if target.op == "load":
            pointer, index = target.args
            self.emit(Do("store", [(pointer, 0), (index, WORD), (node, max(pointer.storage, WORD))]))
        elif target.is_variable:
            self.emit(Set(target, node))

    def copy(self, target: Node, source: Node, length: int) -> None:
        count = values.constant(length), WORD
        if source.lo == source.hi:
            self.emit(Do("fill", [(target, 0), (values.constant(source.lo), target.storage), count]))
        elif target.storage == source.storage:
            self.emit(Do("copy", [(target, 0), (source, 0), count]))
        else:
            raise UnsupportedError("copy between arrays whose elements differ in size")

    def duplicate(self, name: str, leaf: Leaf, column: Node) -> Node:
        """A column's present content."""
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
