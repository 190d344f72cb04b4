"""The syntax tree: ASL as it was written."""

from __future__ import annotations

from dataclasses import field
from fractions import Fraction
from typing import Any

from ptoref.asl import nodes


class Node(nodes.Node):
    pos: int


class Expr(Node):
    checked: Any = field(default=None, init=False, repr=False)  # its IR, once the checker has seen it


class Literal(Expr):
    value: int | bool | Fraction | str


class BitsLiteral(Expr):
    value: int
    width: int


class Mask(Expr):
    """Only a pattern. The bits that are set in `care` must equal those of `value`."""

    value: int
    care: int
    width: int


class Name(Expr):
    name: str


class Discard(Expr):
    """A `-` that is assigned to."""


class Unary(Expr):
    op: str
    operand: Expr


class Binary(Expr):
    op: str
    left: Expr
    right: Expr
    parenthesised: bool = False


class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


class Call(Expr):
    name: str
    parameters: list[Expr]
    args: list[Expr]


class Slice(Node):
    """`[low]`, `[high:low]` or `[low +: width]`."""

    low: Expr
    high: Expr | None = None
    width: Expr | None = None


class Sliced(Expr):
    base: Expr
    slices: list[Slice]


class Indexed(Expr):
    base: Expr
    index: Expr


class FieldOf(Expr):
    base: Expr
    name: str


class FieldsOf(Expr):
    base: Expr
    names: list[str]


class Cast(Expr):
    value: Expr
    type: Type


class Span(Node):
    """A pattern or constraint: `low..high`, `<= high`, `>= low`, or `-` for anything."""

    low: Expr | None
    high: Expr | None


class Patterns(Node):
    alternatives: list[Expr | Span]
    negated: bool = False


class Matches(Expr):
    value: Expr
    patterns: Patterns


class Arbitrary(Expr):
    type: Type


class BaseValue(Expr):
    """What `var (a, b): T;` unpacks."""

    type: Type


class RecordLiteral(Expr):
    name: str
    fields: list[tuple[str, Expr]]


class TupleLiteral(Expr):
    items: list[Expr]


class Type(Node):
    pass


class SimpleType(Type):
    keyword: str  # boolean, real or string


class NamedType(Type):
    name: str


class IntegerType(Type):
    constraints: list[Expr | Span] | None  # empty for `integer{}`, which takes those of the initial value


class BitField(Node):
    name: str
    slices: list[Slice]
    fields: list[BitField]
    type: Type | None


class BitsType(Type):
    width: Expr
    fields: list[BitField]


class TupleType(Type):
    items: list[Type]


class ArrayType(Type):
    length: Expr
    element: Type


class EnumerationType(Type):
    labels: list[Name]


class Typed(Node):
    name: str
    type: Type


class RecordType(Type):
    keyword: str  # record, exception or collection
    fields: list[Typed]


class Stmt(Node):
    pass


class Declare(Stmt):
    mutable: bool
    names: list[Name | Discard]  # several unpack a tuple if there is a value, and are alike if there is none
    type: Type | None
    value: Expr | None


class Assign(Stmt):
    target: Expr
    value: Expr


class CallStmt(Stmt):
    call: Call


class If(Stmt):
    arms: list[tuple[Expr, list[Stmt]]]
    otherwise: list[Stmt]


class When(Node):
    patterns: Patterns
    guard: Expr | None
    body: list[Stmt]


class Case(Stmt):
    value: Expr
    arms: list[When]
    otherwise: list[Stmt] | None


class For(Stmt):
    index: Name
    first: Expr
    last: Expr
    step: int
    limit: Expr | None
    body: list[Stmt]


class While(Stmt):
    condition: Expr
    limit: Expr | None
    body: list[Stmt]


class Repeat(Stmt):
    body: list[Stmt]
    until: Expr
    limit: Expr | None


class Catcher(Node):
    name: Name | None
    type: Type | None  # None for `otherwise`
    body: list[Stmt]


class Try(Stmt):
    body: list[Stmt]
    catchers: list[Catcher]


class Return(Stmt):
    value: Expr | None


class Throw(Stmt):
    value: Expr


class Assert(Stmt):
    condition: Expr


class Print(Stmt):
    args: list[Expr]
    newline: bool


class Pass(Stmt):
    pass


class Unreachable(Stmt):
    pass


class Pragma(Stmt):
    name: str
    args: list[Expr]


class TypeDecl(Node):
    name: str
    type: Type


class GlobalDecl(Node):
    name: str
    keyword: str  # var, let, constant or config
    type: Type | None
    value: Expr | None


class Parameter(Node):
    name: str
    type: Type | None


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
