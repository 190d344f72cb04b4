"""The syntax tree: ASL as it was written."""

from __future__ import annotations

from dataclasses import field
from fractions import Fraction
from typing import Any

from ptoref.asl.nodes import node


@node
class Node:
    pos: int


@node
class Expr(Node):
    checked: Any = field(default=None, init=False, repr=False)  # its IR, once the checker has seen it


@node
class Literal(Expr):
    value: int | bool | Fraction | str


@node
class BitsLiteral(Expr):
    value: int
    width: int


@node
class Mask(Expr):
    """Only a pattern. The bits that are set in `care` must equal those of `value`."""

    value: int
    care: int
    width: int


@node
class Name(Expr):
    name: str


@node
class Discard(Expr):
    """A `-` that is assigned to."""


@node
class Unary(Expr):
    op: str
    operand: Expr


@node
class Binary(Expr):
    op: str
    left: Expr
    right: Expr
    parenthesised: bool = False


@node
class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


@node
class Call(Expr):
    name: str
    parameters: list[Expr]
    args: list[Expr]


@node
class Slice(Node):
    """`[low]`, `[high:low]` or `[low +: width]`."""

    low: Expr
    high: Expr | None = None
    width: Expr | None = None


@node
class Sliced(Expr):
    base: Expr
    slices: list[Slice]


@node
class Indexed(Expr):
    base: Expr
    index: Expr


@node
class FieldOf(Expr):
    base: Expr
    name: str


@node
class FieldsOf(Expr):
    base: Expr
    names: list[str]


@node
class Cast(Expr):
    value: Expr
    type: Type


@node
class Span(Node):
    """A pattern or constraint: `low..high`, `<= high`, `>= low`, or `-` for anything."""

    low: Expr | None
    high: Expr | None


@node
class Patterns(Node):
    alternatives: list[Expr | Span]
    negated: bool = False


@node
class Matches(Expr):
    value: Expr
    patterns: Patterns


@node
class Arbitrary(Expr):
    type: Type


@node
class BaseValue(Expr):
    """What `var (a, b): T;` unpacks."""

    type: Type


@node
class RecordLiteral(Expr):
    name: str
    fields: list[tuple[str, Expr]]


@node
class TupleLiteral(Expr):
    items: list[Expr]


@node
class Type(Node):
    pass


@node
class SimpleType(Type):
    keyword: str  # boolean, real or string


@node
class NamedType(Type):
    name: str


@node
class IntegerType(Type):
    constraints: list[Expr | Span] | None  # empty for `integer{}`, which takes those of the initial value


@node
class BitField(Node):
    name: str
    slices: list[Slice]
    fields: list[BitField]
    type: Type | None


@node
class BitsType(Type):
    width: Expr
    fields: list[BitField]


@node
class TupleType(Type):
    items: list[Type]


@node
class ArrayType(Type):
    length: Expr
    element: Type


@node
class EnumerationType(Type):
    labels: list[Name]


@node
class Typed(Node):
    name: str
    type: Type


@node
class RecordType(Type):
    keyword: str  # record, exception or collection
    fields: list[Typed]


@node
class Stmt(Node):
    pass


@node
class Declare(Stmt):
    mutable: bool
    names: list[Name | Discard]  # several unpack a tuple if there is a value, and are alike if there is none
    type: Type | None
    value: Expr | None


@node
class Assign(Stmt):
    target: Expr
    value: Expr


@node
class CallStmt(Stmt):
    call: Call


@node
class If(Stmt):
    arms: list[tuple[Expr, list[Stmt]]]
    otherwise: list[Stmt]


@node
class When(Node):
    patterns: Patterns
    guard: Expr | None
    body: list[Stmt]


@node
class Case(Stmt):
    value: Expr
    arms: list[When]
    otherwise: list[Stmt] | None


@node
class For(Stmt):
    index: Name
    first: Expr
    last: Expr
    step: int
    limit: Expr | None
    body: list[Stmt]


@node
class While(Stmt):
    condition: Expr
    limit: Expr | None
    body: list[Stmt]


@node
class Repeat(Stmt):
    body: list[Stmt]
    until: Expr
    limit: Expr | None


@node
class Catcher(Node):
    name: Name | None
    type: Type | None  # None for `otherwise`
    body: list[Stmt]


@node
class Try(Stmt):
    body: list[Stmt]
    catchers: list[Catcher]


@node
class Return(Stmt):
    value: Expr | None


@node
class Throw(Stmt):
    value: Expr


@node
class Assert(Stmt):
    condition: Expr


@node
class Print(Stmt):
    args: list[Expr]
    newline: bool


@node
class Pass(Stmt):
    pass


@node
class Unreachable(Stmt):
    pass


@node
class Pragma(Stmt):
    name: str
    args: list[Expr]


@node
class TypeDecl(Node):
    name: str
    type: Type


@node
class GlobalDecl(Node):
    name: str
    keyword: str  # var, let, constant or config
    type: Type | None
    value: Expr | None


@node
class Parameter(Node):
    name: str
    type: Type | None


@node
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
