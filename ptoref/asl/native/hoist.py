"""Takes checks out of innermost `for` loops, so that LLVM can vectorise them.

A comparison that is linear in the counter holds throughout if it holds at the ends. A variable that only counts cannot
grow by more than the number of iterations allows. The loop is written twice: once without such checks, for when they
all hold, and once as it was, so that a failure comes at the same point as in Python.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import reduce

from ptoref.asl.native import values
from ptoref.asl.native.routine import (
    Branch,
    Call,
    Check,
    Count,
    Forever,
    HostCall,
    Service,
    Set,
    Statement,
    blocks,
    walk,
)
from ptoref.asl.native.values import Node

_TOTAL = values.COMPARISONS | {"add", "sub", "mul", "and", "or", "xor", "min", "max"}


class _NotLinearError(Exception):
    pass


def hoist_checks(body: list[Statement]) -> None:
    for at, statement in enumerate(body):
        if isinstance(statement, Count) and not any(isinstance(s, Count | Forever) for s in walk(statement.body)):
            body[at] = _Loop(statement).versioned()
        else:
            for block in blocks(statement):
                hoist_checks(block)


class _Loop:
    def __init__(self, loop: Count) -> None:
        self.loop = loop
        self.definitions: dict[Node, Node | None] = {}  # None for a value that cannot be followed
        self.assignments: dict[Node, list[Node]] = {}
        for statement in walk(loop.body):
            if isinstance(statement, Set):
                self.assignments.setdefault(statement.target, []).append(statement.value)
                self.definitions[statement.target] = statement.value if statement.target.op == "let" else None
            elif isinstance(statement, Call | HostCall):
                self.definitions.update(dict.fromkeys(statement.targets))
            elif isinstance(statement, Service):
                self.definitions[statement.failed] = None
        last = values.apply("sub", loop.stop, values.constant(loop.step))
        self.least, self.greatest = (loop.first, last) if loop.step > 0 else (last, loop.first)
        self.guards: dict[Hashable, Node] = {}

    def versioned(self) -> Statement:
        unchecked = replace(self.loop, body=self.without_checks(self.loop.body))
        if not self.guards:
            return self.loop
        return Branch(reduce(values.both, self.guards.values()), [unchecked], [self.loop], likely=True)

    def without_checks(self, body: list[Statement]) -> list[Statement]:
        kept: list[Statement] = []
        for statement in body:
            if isinstance(statement, Branch):
                then, otherwise = map(self.without_checks, blocks(statement))
                kept.append(replace(statement, then=then, otherwise=otherwise))
            elif not (isinstance(statement, Check) and self.hoist(statement.condition)):
                kept.append(statement)
        return kept

    def hoist(self, condition: Node) -> bool:
        try:
            guards = self.guards_for(condition)
        except _NotLinearError:
            return False
        if any(guard.hi == 0 for guard in guards):  # The check fails at one end, so a branch must skip it there.
            return False
        self.guards.update({_shape(guard): guard for guard in guards})
        return True

    def guards_for(self, condition: Node) -> list[Node]:
        if condition.op == "both":
            return [guard for part in condition.args for guard in self.guards_for(part)]
        if condition.op not in ("lt", "le"):
            guard, slope = self.at(condition, self.least)
            _require_flat(slope)
            return [guard]
        if condition.args[1].op == "const" and (greatest := self.greatest_count(condition.args[0])):
            return [values.apply(condition.op, greatest, condition.args[1])]
        _, slope = self.at(values.apply("sub", *condition.args), self.least)
        ends = [self.greatest] * (slope.hi > 0) + [self.least] * (slope.lo < 0 or slope.hi == 0)
        return [values.apply(condition.op, *(self.at(side, end)[0] for side in condition.args)) for end in ends]

    def greatest_count(self, node: Node) -> Node | None:
        """A bound for `count + constant`, if all that the loop does to that variable is to add constants."""
        count, amount = self.as_sum(node)
        steps = [self.as_sum(value) for value in self.assignments.get(count, ())]
        if count.op != "var" or not steps or any(base is not count or step < 0 for base, step in steps):
            return None
        iterations = values.apply("add", values.apply("sub", self.greatest, self.least), values.ONE)
        growth = values.apply("mul", iterations, values.constant(sum(step for _, step in steps)))
        return values.apply("add", values.apply("add", count, growth), values.constant(amount))

    def as_sum(self, node: Node) -> tuple[Node, int]:
        """Splits off the constant that is added to the node, if there is one."""
        if node.op == "assume" or self.definitions.get(node):
            return self.as_sum(self.definitions.get(node) or node.args[0])
        return (node.args[0], node.args[1].lo) if node.op == "add" and node.args[1].op == "const" else (node, 0)

    def at(self, node: Node, counter: Node) -> tuple[Node, Node]:
        """The node's value for one value of the counter, and how much it grows with each step up.

        The value is computed before the loop, so it must not rely on intervals that hold only inside.
        """
        if node is self.loop.variable:
            return counter, values.ONE
        if node in self.definitions:
            definition = self.definitions[node]
            if definition is None:
                raise _NotLinearError
            return self.at(definition, counter)
        if not node.args:
            return node, values.ZERO
        if node.op == "assume":
            return self.at(node.args[0], counter)
        args, slopes = zip(*(self.at(arg, counter) for arg in node.args), strict=True)
        value = _rebuilt(node, args)
        if node.op in ("add", "sub"):
            return value, values.apply(node.op, *slopes)
        if node.op in ("mul", "shl") and _is_flat(slopes[1]):
            return value, values.apply(node.op, slopes[0], args[1])
        if node.op == "mul" and _is_flat(slopes[0]):
            return value, values.apply("mul", args[0], slopes[1])
        _require_flat(*slopes)
        return value, values.ZERO


def _is_flat(slope: Node) -> bool:
    return slope.lo == slope.hi == 0


def _require_flat(*slopes: Node) -> None:
    if not all(map(_is_flat, slopes)):
        raise _NotLinearError


def _shape(node: Node) -> Hashable:
    return (node.op, node.detail, node.lo, *map(_shape, node.args))


def _rebuilt(node: Node, args: tuple[Node, ...]) -> Node:
    first, last = args[0], args[-1]
    match node.op:
        case "both" | "not" | "select":
            return values.rebuilt(node, *args)
        case "load" if first.op == "table" and last.lo >= 0 and last.hi < len(first.detail):
            return values.load(*args)
        case "shl" | "shr" if last.lo >= 0 and last.hi <= values.WORD:
            return values.apply(node.op, *args)
        case "div" | "mod" if last.lo > 0:
            return values.apply(node.op, *args)
        case op if op in _TOTAL:
            return values.apply(op, *args)
    raise _NotLinearError
