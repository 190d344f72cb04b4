"""Routines: ASL functions, lowered to flat statements over scalars and pointers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ptoref.asl.native.values import Node

if TYPE_CHECKING:  # A run that finds its routines in the cache needs no IR.
    from ptoref.asl.semantics import ir

_T = TypeVar("_T")

Saved = list[tuple[Node, int]]
"""What compiled code leaves in the frame for Python, each with its number of elements."""


class Signature(NamedTuple):
    """What a caller knows of a routine. Its effects include those of its callees."""

    symbol: str
    parameters: tuple[Node, ...]
    results: tuple[Node, ...]  # only their intervals count
    references: frozenset[int] = frozenset()  # the parameters that point at a scalar global that it may write
    native: str | None = None  # the path of the hand-written function that it wraps
    calls_host: bool = False
    calls_native: bool = False
    uses_state: bool = False  # it reads or writes globals in the frame, or it may leave for Python, which can
    writes: tuple[str, ...] = ()  # the names of globals


@dataclass(slots=True)
class Set:
    target: Node
    value: Node


@dataclass(slots=True)
class Store:
    pointer: Node
    index: Node
    value: Node


@dataclass(slots=True)
class Copy:
    """Copies `count` elements. If `source` is not a pointer, every element gets that value."""

    target: Node
    source: Node
    count: int


@dataclass(slots=True)
class Call:
    callee: Signature
    args: list[Node]
    targets: list[Node] = field(default_factory=list)


@dataclass(slots=True)
class Service:
    """Calls a function of runtime.ll with the frame and some words. `failed` gets 1 if the routine must leave."""

    name: str
    args: list[Node]
    failed: Node


@dataclass(slots=True)
class HostCall:
    """Has Python run the function of a site, and goes on with its results."""

    site: str
    saved: Saved
    targets: list[Node]


@dataclass(slots=True)
class Check:
    """Unless the condition holds, leaves compiled code. Python then runs the function of the site, if there is one."""

    condition: Node
    site: str | None
    saved: Saved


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
class Catch:
    """If `body` leaves at one of these sites, `handler` runs in place of the site's function."""

    body: list[Statement]
    sites: list[str]
    handler: list[Statement]


@dataclass(slots=True)
class Break:
    pass


@dataclass(slots=True)
class Return:
    values: list[Node]


@dataclass(slots=True)
class Label:
    name: str


@dataclass(slots=True)
class Goto:
    label: str


_Action = Set | Store | Copy | Call | Service | HostCall
Statement = _Action | Check | Branch | Count | Forever | Catch | Break | Return | Label | Goto


@dataclass(eq=False, slots=True)
class Site:
    """A place where Python takes over, to run `function`."""

    label: str
    function: ir.Function
    arguments: list[list[Node]]  # the leaves of each
    saved: Saved  # the values that Python needs to compute those
    results: list[Node] | None = None

    @property
    def is_call(self) -> bool:
        """Whether compiled code goes on afterwards. If not, the function throws or fails."""
        return self.results is not None


class Parameter(NamedTuple):
    """One leaf of an argument or of a global. With no owner, it is the room for a column of the result."""

    node: Node
    owner: ir.Variable | None
    leaf: int = 0
    is_reference: bool = False  # it points at one scalar of a global that the routine may write


@dataclass(eq=False, slots=True)
class Routine:
    signature: Signature
    parameters: list[Parameter]
    body: list[Statement] = field(default_factory=list)
    callees: list[Routine] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    strings: list[str] = field(default_factory=list)  # its string literals, which compiled code knows by their handles
    name: str = ""  # of its ASL function
    source: str = ""  # for Numba, if it wraps a native

    @property
    def symbol(self) -> str:
        return self.signature.symbol

    def closure(self) -> list[Routine]:
        """The routine and all that it calls, callees first."""
        return callees_first([self], lambda routine: routine.callees)


def callees_first(roots: Iterable[_T], callees: Callable[[_T], Iterable[_T]]) -> list[_T]:
    """The roots and all that they reach, each after its callees. Routines are never recursive."""
    found: dict[_T, None] = {}

    def visit(routine: _T) -> None:
        if routine not in found:
            for callee in callees(routine):
                visit(callee)
            found[routine] = None

    for root in roots:
        visit(root)
    return list(found)


def blocks(statement: Statement) -> Sequence[list[Statement]]:
    match statement:
        case Branch():
            return statement.then, statement.otherwise
        case Count() | Forever():
            return (statement.body,)
        case Catch():
            return statement.body, statement.handler
    return ()


def walk(body: list[Statement]) -> Iterator[Statement]:
    pending = body[::-1]
    while pending:
        statement = pending.pop()
        yield statement
        for block in reversed(blocks(statement)):
            pending += reversed(block)


def inputs(statement: Statement) -> Sequence[Node]:
    match statement:
        case Set():
            return (statement.value,)
        case Store():
            return statement.pointer, statement.index, statement.value
        case Check():
            return [statement.condition, *(node for node, _ in statement.saved)]
        case Branch():
            return (statement.condition,)
        case Call() | Service():
            return statement.args
        case Copy():
            return statement.target, statement.source
        case HostCall():
            return [node for node, _ in statement.saved]
        case Count():
            return statement.first, statement.stop
        case Return():
            return statement.values
    return ()


def prune(body: list[Statement]) -> set[Node]:
    """Drops the assignments that nothing needs, and gives the nodes that remain in use."""
    sources: dict[Node, list[Node]] = {}
    pending: list[Node] = []
    bodies = [body]
    for statement in walk(body):
        if isinstance(statement, Set):
            sources.setdefault(statement.target, []).append(statement.value)
        else:
            pending += inputs(statement)
            bodies += blocks(statement)
    needed: set[Node] = set()
    while pending:
        if (node := pending.pop()) not in needed:
            needed.add(node)
            pending += node.args or sources.get(node, ())
    for block in bodies:
        block[:] = [statement for statement in block if not isinstance(statement, Set) or statement.target in needed]
    return needed
