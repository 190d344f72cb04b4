"""Routines: ASL functions, lowered to flat statements over scalars and pointers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ptoref.asl import ir
from ptoref.asl.numba.values import Node


@dataclass(eq=False, slots=True)
class Site:
    """A place where a kernel leaves, to run `function` in Python. That never returns."""

    label: str
    function: ir.Function
    arguments: list[list[Node]]  # the leaves of each
    saved: list[tuple[Node, int]]  # what they are made of, each with its number of elements


@dataclass(slots=True)
class Set:
    target: Node
    value: Node


@dataclass(slots=True)
class Do:
    """Calls a primitive or a routine. Each argument comes with the width at which it is passed."""

    name: str
    args: list[tuple[Node, int]]
    targets: list[Node] = field(default_factory=list)


@dataclass(slots=True)
class Check:
    condition: Node
    site: Site


@dataclass(slots=True)
class Branch:
    condition: Node
    then: list[Statement]
    otherwise: list[Statement]
    likely: bool = False


@dataclass(slots=True)
class Count:
    """Steps `variable` from `first` until it reaches `stop`."""

    variable: Node
    first: Node
    stop: Node
    step: int
    body: list[Statement]


@dataclass(slots=True)
class Forever:
    body: list[Statement]


@dataclass(slots=True)
class Break:
    pass


@dataclass(slots=True)
class Return:
    values: list[Node]


Statement = Set | Do | Check | Branch | Count | Forever | Break | Return


class Parameter(NamedTuple):
    """`kind` is "frame", "argument", "result" (room for an array), "global" or "context"."""

    node: Node
    kind: str
    owner: ir.Variable | str | None = None  # the ASL parameter or global, or the name of the native
    leaf: int = 0
    is_cell: bool = False  # a pointer to one scalar of a global that may be written


@dataclass(eq=False, slots=True)
class Routine:
    symbol: str
    parameters: list[Parameter]
    results: list[Node]  # for their intervals
    source: str = ""
    callees: list[Routine] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    strings: list[str] = field(default_factory=list)  # the literals that it handles as numbers
    native: str | None = None  # the path of the hand-written function that it wraps

    def closure(self) -> list[Routine]:
        """It and all that it calls, callees first."""
        found: dict[Routine, None] = {}

        def visit(routine: Routine) -> None:
            if routine not in found:
                for callee in routine.callees:
                    visit(callee)
                found[routine] = None

        visit(self)
        return list(found)


FRAME = Node("let", (), 0, (1 << 64) - 1, "frame", storage=64)


def blocks(statement: Statement) -> Sequence[list[Statement]]:
    match statement:
        case Branch():
            return statement.then, statement.otherwise
        case Count() | Forever():
            return (statement.body,)
    return ()


def walk(body: list[Statement]) -> Iterator[Statement]:
    for statement in body:
        yield statement
        for block in blocks(statement):
            yield from walk(block)


def inputs(statement: Statement) -> Sequence[Node]:
    match statement:
        case Set():
            return (statement.value,)
        case Do():
            return [node for node, _ in statement.args]
        case Check():
            return [FRAME, statement.condition, *(node for node, _ in statement.site.saved)]
        case Branch():
            return (statement.condition,)
        case Count():
            return statement.first, statement.stop
        case Return():
            return statement.values
    return ()


def prune(body: list[Statement]) -> set[Node]:
    """Drops the assignments that nothing needs, and gives the variables that remain in use."""
    sources: dict[Node, list[Node]] = {}
    pending: list[Node] = []
    for statement in walk(body):
        if isinstance(statement, Set):
            sources.setdefault(statement.target, []).append(statement.value)
        else:
            pending += inputs(statement)
    needed: set[Node] = set()
    while pending:
        for node in pending.pop().walk():
            if node.is_variable and node not in needed:
                needed.add(node)
                pending += sources.get(node, ())
    for block in [body, *(block for statement in walk(body) for block in blocks(statement))]:
        block[:] = [statement for statement in block if not isinstance(statement, Set) or statement.target in needed]
    return needed
