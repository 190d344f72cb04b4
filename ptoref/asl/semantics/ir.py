"""The typed intermediate representation that the emitters read.

Names, overloads, accessors, patterns, slices, bit fields, loop limits and constants are gone by now. What can
fail at run time is a `Within` or a `Fail`, and is left out where intervals prove that it cannot. Operands are
evaluated from left to right. Records and arrays are values: it is for an emitter to avoid needless copies.

`pos` is a place in the sources, packed in one integer; `source.locate(sources, pos)` gives file, line and column.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import field
from operator import attrgetter
from typing import Any

from ptoref.asl.nodes import Node
from ptoref.asl.semantics.symbolic import Term
from ptoref.asl.semantics.types import Enumeration, Record, Type

_LOOP_PRAGMAS = ("loop", "kernel")  # Stored extensions use the second spelling.

# What evaluating an expression may do, as a set of bits.
CALLS = 1
FAILS = 2  # it holds a Within or a Fail
READS_STATE = 4  # a mutable global
USES_LOCALS = 8


class Variable(Node):
    """Compared by identity: several locals of one function may share a name. Always lo <= value <= hi."""

    name: str
    type: Type
    pos: int
    mutable: bool = False  # an immutable variable gets its value from just one statement or `Let`
    lo: int | None = None
    hi: int | None = None
    term: Term | None = None  # the value of an immutable variable, in terms of others

    def __repr__(self) -> str:
        return self.name


class Local(Variable):
    pass


class Global(Variable):
    initial: Expr | None = None
    # A big array of bits(N <= 64), zero at first and only ever indexed. It lives in a memoryview of this
    # format: "B", "H", "I" or "Q".
    buffer: str | None = None


class Expr(Node):
    """For an integer, bit vector or enumeration, lo <= value <= hi; None is no bound.

    Later stages rely on the interval, since the type may be just `integer` and a width may be symbolic.
    An expression never changes, so it sums up its operands when it is made, and no pass has to walk it for that.
    """

    type: Type
    pos: int
    lo: int | None = field(default=None, kw_only=True)
    hi: int | None = field(default=None, kw_only=True)
    effects: int = field(default=0, init=False)
    reads: tuple[Variable, ...] = field(default=(), init=False)  # once for each Read
    calls: tuple[Function, ...] = field(default=(), init=False)
    size: int = field(default=1, init=False)  # how many expressions it is made of


class Compound(Expr):
    """An expression with operands."""

    def __post_init__(self) -> None:
        effects, reads, size = _OWN_EFFECTS.get(type(self), 0), self.reads, 1
        calls: tuple[Function, ...] = (self.function,) if type(self) is Call else ()
        for operand in _OPERANDS[type(self)](self):
            effects |= operand.effects
            reads += operand.reads
            calls += operand.calls
            size += operand.size
        self.effects, self.reads, self.calls, self.size = effects, reads, calls, size


class Const(Expr):
    """An int, bool, Fraction or str. An array, tuple or record is a tuple of such values."""

    value: Any


class Read(Expr):
    variable: Variable

    def __post_init__(self) -> None:
        variable = self.variable
        self.reads = (variable,)
        self.effects = USES_LOCALS if type(variable) is Local else READS_STATE if variable.mutable else 0


class Prim(Compound):
    """One of `operations.OPERATIONS`."""

    op: str
    args: list[Expr]


class Call(Compound):
    """`args` match `function.parameters`. The type is NOTHING for a procedure."""

    function: Function
    args: list[Expr]


class Cond(Compound):
    condition: Expr
    then: Expr
    otherwise: Expr


class Let(Compound):
    """Gives `variable` its value, then is `body`."""

    variable: Local
    value: Expr
    body: Expr


class Field(Compound):
    """A field of a record or an item of a tuple, counted from 0."""

    base: Expr
    position: int


class Index(Compound):
    """An element of an array. The index is in range."""

    base: Expr
    index: Expr


class Construct(Compound):
    """A record or tuple, from its items in declared order."""

    items: list[Expr]


class Fill(Compound):
    """An array of equal elements."""

    length: Expr
    element: Expr


class Within(Compound):
    """Is `value` if low <= value <= high. If not, fails with `message`, in which `{}` stands for the value."""

    value: Expr
    low: Expr | None
    high: Expr | None
    message: str


class Fail(Compound):
    """A run-time error, which ASL cannot catch. Each `{}` in `message` stands for one of `details`."""

    message: str
    details: list[Expr]


class Stmt(Node):
    pos: int
    inlined_at: tuple[int, ...] = field(default=(), kw_only=True)  # the inlined calls, innermost first


class Assign(Stmt):
    """`target` is a Read under any number of Fields and Indexes. `value` is evaluated first.

    A local needs no declaration: it is assigned before it is read.
    """

    target: Expr
    value: Expr


class Unpack(Stmt):
    """Assigns the items of a tuple."""

    targets: list[Local]
    value: Expr


class Evaluate(Stmt):
    """Runs a Call, Fail or other expression for its effects. `assert c` is `If(not c: Evaluate(Fail))`."""

    value: Expr


class If(Stmt):
    arms: list[tuple[Expr, list[Stmt]]]
    otherwise: list[Stmt]


class For(Stmt):
    """Counts from `first` to `last` inclusive, each evaluated once. `step` is 1 or -1."""

    variable: Local
    first: Expr
    last: Expr
    step: int
    body: list[Stmt]


class While(Stmt):
    condition: Expr
    body: list[Stmt]


class Break(Stmt):
    """Leaves the innermost While. Only `repeat` gives rise to it."""


class Return(Stmt):
    value: Expr | None


class Throw(Stmt):
    value: Expr


class Handler(Node):
    type: Record | None  # None catches every ASL exception
    variable: Local | None
    body: list[Stmt]


class Try(Stmt):
    body: list[Stmt]
    handlers: list[Handler]


class Print(Stmt):
    text: Expr


class Pragma(Stmt):
    """Does nothing, and its arguments are not evaluated, unless an emitter knows the name."""

    name: str
    args: list[Expr]


class Function(Node):
    """A function, procedure, getter or setter. A setter's new value comes before its other arguments.

    Where a call gives constants for the `{N}` parameters, it goes to a copy that has them folded in.
    """

    name: str  # as declared; overloads and copies share it
    symbol: str  # unique in the module, and safe as a Python identifier
    pos: int
    parameters: list[Local]  # the `{N}` parameters, then the arguments; all immutable
    result: Type
    body: list[Stmt] = field(default_factory=list)
    width_parameters: int = 0  # how many `{N}` parameters there are
    hosted: bool = False  # the host supplies it, and `body` means nothing
    noreturn: bool = False
    setter: bool = False
    exported: bool = False  # declared in the sources, so that the host may call it

    @property
    def host_name(self) -> str:
        return self.name + "=" * self.setter

    def pragma(self, *names: str) -> Pragma | None:
        """Its first statement, if that is a pragma with one of these names."""
        first = self.body[0] if self.body else None
        return first if isinstance(first, Pragma) and first.name in names else None

    @property
    def loop_work(self) -> Expr | None:
        """The estimate in a leading `pragma loop`. Such a function is never inlined."""
        pragma = self.pragma(*_LOOP_PRAGMAS)
        return pragma.args[0] if pragma and pragma.args else None

    def __repr__(self) -> str:
        return self.symbol


class Module(Node):
    functions: list[Function]
    globals: list[Global]  # in the order of their initialisation
    records: list[Record]
    enumerations: list[Enumeration]
    constants: dict[str, Const]  # constants and configs, for the host; their uses are folded
    initialiser: Function | None = None  # gives every global but the buffers its first value


def _nothing(_: object) -> tuple[()]:
    return ()


_OWN_EFFECTS: dict[type[Expr], int] = {Call: CALLS, Within: FAILS, Fail: FAILS, Let: USES_LOCALS}
# Tables rather than `match`, which tries each class in turn: every pass spends much of its time here.
_OPERANDS: dict[type[Expr], Callable[[Any], Sequence[Expr]]] = {
    Const: _nothing,
    Read: _nothing,
    Prim: attrgetter("args"),
    Call: attrgetter("args"),
    Field: lambda expr: (expr.base,),
    Index: attrgetter("base", "index"),
    Cond: attrgetter("condition", "then", "otherwise"),
    Let: attrgetter("value", "body"),
    Construct: attrgetter("items"),
    Fill: attrgetter("length", "element"),
    Within: lambda expr: [part for part in (expr.value, expr.low, expr.high) if part is not None],
    Fail: attrgetter("details"),
}
_EXPRESSIONS: dict[type[Stmt], Callable[[Any], Sequence[Expr]]] = {
    Assign: attrgetter("value", "target"),
    If: lambda stmt: [condition for condition, _ in stmt.arms],
    **dict.fromkeys([Unpack, Evaluate, Throw, Return], lambda stmt: (stmt.value,) if stmt.value else ()),
    For: attrgetter("first", "last"),
    While: lambda stmt: (stmt.condition,),
    Print: lambda stmt: (stmt.text,),
    Pragma: attrgetter("args"),
}
_BLOCKS: dict[type[Stmt], Callable[[Any], Sequence[list[Stmt]]]] = {
    If: lambda stmt: [body for _, body in stmt.arms] + [stmt.otherwise],
    **dict.fromkeys([For, While], lambda stmt: (stmt.body,)),
    Try: lambda stmt: [stmt.body] + [handler.body for handler in stmt.handlers],
}


def operands(expr: Expr) -> Sequence[Expr]:
    """The expressions directly inside one, in the order of their evaluation."""
    return _OPERANDS[type(expr)](expr)


def expressions(stmt: Stmt) -> Sequence[Expr]:
    """The expressions that a statement itself holds, an assignment's target among them."""
    return _EXPRESSIONS.get(type(stmt), _nothing)(stmt)


def blocks(stmt: Stmt) -> Sequence[list[Stmt]]:
    """The statement lists directly inside a statement."""
    return _BLOCKS.get(type(stmt), _nothing)(stmt)


def walk_statements(body: Sequence[Stmt]) -> list[Stmt]:
    """The statements and all inside them, as they are written."""
    found = []
    for stmt in body:
        found.append(stmt)
        if type(stmt) in _BLOCKS:
            for block in _BLOCKS[type(stmt)](stmt):
                found += walk_statements(block) if block else ()
    return found


def walk(*roots: Expr) -> Iterator[Expr]:
    """The given expressions and all inside them, in no particular order."""
    pending = list(roots)
    while pending:
        expr = pending.pop()
        yield expr
        pending += _OPERANDS[type(expr)](expr)


def walk_expressions(body: Sequence[Stmt]) -> Iterator[Expr]:
    return walk(*[expr for stmt in walk_statements(body) for expr in expressions(stmt)])


def root(expr: Expr) -> Variable | None:
    """The variable that a chain of Fields and Indexes starts from, if any."""
    while type(expr) is Field or type(expr) is Index:
        expr = expr.base
    return expr.variable if isinstance(expr, Read) else None


def returns(body: Sequence[Stmt]) -> bool:
    """Whether there is a Return anywhere in the statements."""
    return any(isinstance(stmt, Return) for stmt in walk_statements(body))


def ends(body: Sequence[Stmt]) -> bool:
    """Whether control never reaches what follows the statements."""
    last = body[-1] if body else None
    if type(last) is Evaluate:
        return type(last.value) is Fail or (type(last.value) is Call and last.value.function.noreturn)
    if type(last) is If:
        return ends(last.otherwise) and all(ends(block) for _, block in last.arms)
    return type(last) in (Return, Throw, Break)
