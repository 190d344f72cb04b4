"""Checks the signatures and bodies of functions, procedures and accessors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ptoref.asl.check import constraints, statements, static, typespecs
from ptoref.asl.check.assignments import run_time_check
from ptoref.asl.check.scope import ANY_EFFECT, QUALIFIER_EFFECTS, READS, WRITES, Scope
from ptoref.asl.errors import Problem
from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.symbolic import atom
from ptoref.asl.semantics.types import INTEGER, NOTHING, Integer, Record
from ptoref.asl.syntax import tree

_CONTINUES, _RETURNS = 1, 2
_ANY_EXCEPTION = Record("exception", (), "exception")


def signature(scope: Scope, decl: tree.FunctionDecl) -> ir.Function:
    for parameter in decl.parameters:
        type_ = typespecs.resolve(scope, parameter.type) if parameter.type else INTEGER
        if not isinstance(type_, Integer):
            raise Problem(parameter.pos, f"a parameter must be an integer, not {type_}")
        variable = scope.declare(parameter.name, type_, parameter.pos)
        if type_.ranges is None:
            variable.type = constraints.exactly(atom(variable))
    written = [decl.result] * bool(decl.result) + [arg.type for arg in decl.args]
    used = list(dict.fromkeys(name for type_ in written if type_ for name in _parameters(scope, type_)))
    if used != list(scope.locals):
        expected = f"{{{', '.join(used)}}}, in the order of the result and then the arguments" if used else "none"
        raise Problem(decl.pos, f"the parameters of {decl.name} must be those that its types use: {expected}")
    types = [typespecs.resolve(scope, arg.type) for arg in decl.args]
    result = typespecs.resolve(scope, decl.result) if decl.result else NOTHING
    for arg, type_ in zip(decl.args, types, strict=True):
        scope.declare(arg.name, type_, arg.pos)
    parameters = list(scope.locals.values())
    return ir.Function(
        decl.name,
        decl.name,
        decl.pos,
        parameters,
        result,
        [],
        len(decl.parameters),
        noreturn=decl.qualifier == "noreturn",
        setter=decl.kind == "setter",
    )


def _parameters(scope: Scope, node: tree.Node | None) -> Iterator[str]:
    """The names in a signature's type that are not globals, and so must be parameters."""
    match node:
        case tree.Name():
            if node.name in scope.locals or node.name not in scope.environment.declarations:
                yield node.name
        case tree.ArrayType():
            if any(isinstance(part, tree.Call | tree.Sliced) for part in _parts(node)) and any(
                isinstance(part, tree.Name) and part.name in scope.locals for part in _parts(node)
            ):
                raise Problem(node.pos, "the types in a signature may use parameters only with operators")
        case tree.BitsType():
            yield from _parameters(scope, node.width)
        case tree.TupleType() | tree.IntegerType() | tree.Span() | tree.Unary() | tree.Binary() | tree.Conditional():
            for child in _children(node):
                yield from _parameters(scope, child)
        case tree.Expr() if not isinstance(node, tree.Literal | tree.BitsLiteral):
            raise Problem(node.pos, "the types in a signature may use only names, literals and operators")


def _children(node: tree.Node) -> list[tree.Node]:
    values = [getattr(node, name) for name in node.__match_args__]
    flat = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item for item in flat if isinstance(item, tree.Node)]


def _parts(node: tree.Node) -> list[tree.Node]:
    return [node, *(part for child in _children(node) for part in _parts(child))]


def heading(decl: tree.FunctionDecl) -> object:
    """What an `implementation` must repeat of the `impdef` that it replaces."""
    return decl.name, decl.kind, decl.qualifier, _text([*decl.parameters, None, *decl.args, None, decl.result])


def _text(value: object) -> object:
    if isinstance(value, tree.Node):
        names = [name for name in value.__match_args__ if name not in ("pos", "parenthesised")]
        return type(value), *(_text(getattr(value, name)) for name in names)
    return tuple(map(_text, value)) if isinstance(value, list | tuple) else value


def body(scope: Scope, decl: tree.FunctionDecl, function: ir.Function) -> list[ir.Stmt]:
    """Errors join `scope.problems`, or are raised."""
    entry = _count_depth(scope, decl.recursion_limit, decl.name) if decl.recursion_limit else []
    scope.locals = {parameter.name: parameter for parameter in function.parameters}
    scope.result = function.result
    checked = statements.block(scope, decl.body)
    if scope.problems:
        return []
    forbidden = scope.effects & ~QUALIFIER_EFFECTS.get(decl.qualifier or "", ANY_EFFECT)
    if forbidden & (READS | WRITES):
        forbidden_action = (
            "write globals, print, throw or call what may"
            if forbidden & WRITES
            else "read globals or configs, or call what may"
        )
        pos = scope.first_effects.get(WRITES if forbidden & WRITES else READS, decl.pos)
        raise Problem(pos, f"{decl.name} is `{decl.qualifier}`, so it may not {forbidden_action}")
    outcomes = _outcomes(decl.body)
    if decl.qualifier == "noreturn" and outcomes:
        raise Problem(decl.pos, f"{decl.name} is `noreturn`, but it may return")
    if decl.result and outcomes & _CONTINUES:
        raise Problem(decl.pos, f"{decl.name} may end without returning a value")
    if not entry:
        return checked
    thrown = fold.local("thrown", _ANY_EXCEPTION, decl.pos)
    rethrow = ir.Handler(None, thrown, [*scope.on_exit, ir.Throw(decl.pos, fold.read(thrown, decl.pos))])
    pragmas = [stmt for stmt in checked[:1] if isinstance(stmt, ir.Pragma)]
    return [*pragmas, *entry, ir.Try(decl.pos, checked[len(pragmas) :], [rethrow]), *scope.on_exit]


def _count_depth(scope: Scope, limit: tree.Expr, name: str) -> list[ir.Stmt]:
    pos = limit.pos
    static.constrained(scope, limit, "a recursion limit")
    counter = ir.Global(f"__depth_of_{name}", INTEGER, pos, mutable=True, initial=fold.const(0, pos))
    scope.environment.globals.append(counter)
    depth = fold.read(counter, pos)
    scope.on_exit = [ir.Assign(pos, depth, fold.prim("sub", pos, depth, 1))]
    allowed = run_time_check(fold.prim("lt", pos, depth, limit.checked), pos, f"{name} has reached its recursion limit")
    return [allowed, ir.Assign(pos, depth, fold.prim("add", pos, depth, 1))]


def _outcomes(nodes: Sequence[tree.Stmt]) -> int:
    """The ways in which statements may end, other than by an exception or an error."""
    result = _CONTINUES
    for node in nodes:
        ways, blocks = _CONTINUES, []
        match node:
            case tree.Return():
                ways = _RETURNS
            case tree.Throw() | tree.Unreachable():
                ways = 0
            case tree.CallStmt() if node.call.checked.function.noreturn:
                ways = 0
            case tree.If():
                ways, blocks = 0, [*(arm for _, arm in node.arms), node.otherwise]
            case tree.Case():
                ways, blocks = 0, [arm.body for arm in node.arms] + ([node.otherwise] if node.otherwise else [])
            case tree.Try():
                ways, blocks = 0, [node.body, *(catcher.body for catcher in node.catchers)]
            case tree.Repeat():
                ways, blocks = 0, [node.body]
            case tree.For() | tree.While():
                blocks = [node.body]
        for inner in blocks:
            ways |= _outcomes(inner)
        result = result & _RETURNS | ways
        if not ways & _CONTINUES:
            break
    return result
