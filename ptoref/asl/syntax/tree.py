"""The syntax tree: ASL as it was written."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any


@dataclass(eq=False, slots=True)
class Node:
    pos: int


@dataclass(eq=False, slots=True)
class Expr(Node):
    checked: Any = field(default=None, init=False, repr=False)  # its IR, once the checker has seen it


@dataclass(eq=False, slots=True)
class Literal(Expr):
    value: int | bool | Fraction | str


@dataclass(eq=False, slots=True)
class BitsLiteral(Expr):
    value: int
    width: int


@dataclass(eq=False, slots=True)
class Mask(Expr):
    """Only a pattern. The bits that are set in `care` must equal those of `value`."""

    value: int
    care: int
    width: int


@dataclass(eq=False, slots=True)
class Name(Expr):
    name: str


@dataclass(eq=False, slots=True)
class Discard(Expr):
    """A `-` that is assigned to."""


@dataclass(eq=False, slots=True)
class Unary(Expr):
    op: str
    operand: Expr


@dataclass(eq=False, slots=True)
class Binary(Expr):
    op: str
    left: Expr
    right: Expr
    parenthesised: bool = False


@dataclass(eq=False, slots=True)
class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


@dataclass(eq=False, slots=True)
class Call(Expr):
    name: str
    parameters: list[Expr]
    args: list[Expr]


@dataclass(eq=False, slots=True)
class Slice(Node):
    """`[low]`, `[high:low]` or `[low +: width]`."""

    low: Expr
    high: Expr | None = None
    width: Expr | None = None


@dataclass(eq=False, slots=True)
class Sliced(Expr):
    base: Expr
    slices: list[Slice]


@dataclass(eq=False, slots=True)
class Indexed(Expr):
    base: Expr
    index: Expr


@dataclass(eq=False, slots=True)
class FieldOf(Expr):
    base: Expr
    name: str


@dataclass(eq=False, slots=True)
class FieldsOf(Expr):
    base: Expr
    names: list[str]


@dataclass(eq=False, slots=True)
class Cast(Expr):
    value: Expr
    type: Type


@dataclass(eq=False, slots=True)
class Span(Node):
    """A pattern or constraint: `low..high`, `<= high`, `>= low`, or `-` for anything."""

    low: Expr | None
    high: Expr | None


@dataclass(eq=False, slots=True)
class Patterns(Node):
    alternatives: list[Expr | Span]
    negated: bool = False


@dataclass(eq=False, slots=True)
class Matches(Expr):
    value: Expr
    patterns: Patterns


@dataclass(eq=False, slots=True)
class Arbitrary(Expr):
    type: Type


@dataclass(eq=False, slots=True)
class BaseValue(Expr):
    """What `var (a, b): T;` unpacks."""

    type: Type


@dataclass(eq=False, slots=True)
class RecordLiteral(Expr):
    name: str
    fields: list[tuple[str, Expr]]


@dataclass(eq=False, slots=True)
class TupleLiteral(Expr):
    items: list[Expr]


@dataclass(eq=False, slots=True)
class Type(Node):
    pass


@dataclass(eq=False, slots=True)
class SimpleType(Type):
    keyword: str  # boolean, real or string


@dataclass(eq=False, slots=True)
class NamedType(Type):
    name: str


@dataclass(eq=False, slots=True)
class IntegerType(Type):
    constraints: list[Expr | Span] | None  # empty for `integer{}`, which takes those of the initial value


@dataclass(eq=False, slots=True)
class BitField(Node):
    name: str
    slices: list[Slice]
    fields: list[BitField]
    type: Type | None


@dataclass(eq=False, slots=True)
class BitsType(Type):
    width: Expr
    fields: list[BitField]


@dataclass(eq=False, slots=True)
class TupleType(Type):
    items: list[Type]


@dataclass(eq=False, slots=True)
class ArrayType(Type):
    length: Expr
    element: Type


@dataclass(eq=False, slots=True)
class EnumerationType(Type):
    labels: list[Name]


@dataclass(eq=False, slots=True)
class Typed(Node):
    name: str
    type: Type


@dataclass(eq=False, slots=True)
class RecordType(Type):
    keyword: str  # record, exception or collection
    fields: list[Typed]


@dataclass(eq=False, slots=True)
class Stmt(Node):
    pass


@dataclass(eq=False, slots=True)
class Declare(Stmt):
    mutable: bool
    names: list[Name | Discard]  # several unpack a tuple if there is a value, and are alike if there is none
    type: Type | None
    value: Expr | None


@dataclass(eq=False, slots=True)
class Assign(Stmt):
    target: Expr
    value: Expr


@dataclass(eq=False, slots=True)
class CallStmt(Stmt):
    call: Call


@dataclass(eq=False, slots=True)
class If(Stmt):
    arms: list[tuple[Expr, list[Stmt]]]
    otherwise: list[Stmt]


@dataclass(eq=False, slots=True)
class When(Node):
    patterns: Patterns
    guard: Expr | None
    body: list[Stmt]


@dataclass(eq=False, slots=True)
class Case(Stmt):
    value: Expr
    arms: list[When]
    otherwise: list[Stmt] | None


@dataclass(eq=False, slots=True)
class For(Stmt):
    index: Name
    first: Expr
    last: Expr
    step: int
    limit: Expr | None
    body: list[Stmt]


@dataclass(eq=False, slots=True)
class While(Stmt):
    condition: Expr
    limit: Expr | None
    body: list[Stmt]


@dataclass(eq=False, slots=True)
class Repeat(Stmt):
    body: list[Stmt]
    until: Expr
    limit: Expr | None


@dataclass(eq=False, slots=True)
class Catcher(Node):
    name: Name | None
    type: Type | None  # None for `otherwise`
    body: list[Stmt]


@dataclass(eq=False, slots=True)
class Try(Stmt):
    body: list[Stmt]
    catchers: list[Catcher]


@dataclass(eq=False, slots=True)
class Return(Stmt):
    value: Expr | None


@dataclass(eq=False, slots=True)
class Throw(Stmt):
    value: Expr


@dataclass(eq=False, slots=True)
class Assert(Stmt):
    condition: Expr


@dataclass(eq=False, slots=True)
class Print(Stmt):
    args: list[Expr]
    newline: bool


@dataclass(eq=False, slots=True)
class Pass(Stmt):
    pass


@dataclass(eq=False, slots=True)
class Unreachable(Stmt):
    pass


@dataclass(eq=False, slots=True)
class Pragma(Stmt):
    name: str
    args: list[Expr]


@dataclass(eq=False, slots=True)
class TypeDecl(Node):
    name: str
    type: Type


@dataclass(eq=False, slots=True)
class GlobalDecl(Node):
    name: str
    keyword: str  # var, let, constant or config
    type: Type | None
    value: Expr | None


@dataclass(eq=False, slots=True)
class Parameter(Node):
    name: str
    type: Type | None


@dataclass(eq=False, slots=True)
class FunctionDecl(Node):
    """An accessor is two of these. The setter has the new value as its first argument."""

    name: str
    kind: str  # function, procedure, getter or setter
    qualifier: str | None  # pure, readonly or noreturn
    override: str | None  # impdef or implementation
    parameters: list[Parameter]
    args: list[Typed]
    result: Type | None
    recursion_limit: Expr | None
    body: list[Stmt]


Declaration = TypeDecl | GlobalDecl | FunctionDecl | Pragma
