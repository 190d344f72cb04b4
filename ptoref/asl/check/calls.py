"""Chooses among overloads, and checks calls."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ptoref.asl.check import constraints, expressions, primitives, static, typespecs
from ptoref.asl.check.relations import clashes, satisfies
from ptoref.asl.check.scope import ANY_EFFECT, QUALIFIER_EFFECTS, Scope, Subprogram
from ptoref.asl.errors import Problem
from ptoref.asl.semantics import fold, ir, terms
from ptoref.asl.semantics.symbolic import Term, atom
from ptoref.asl.semantics.types import Bits
from ptoref.asl.syntax import tree

_KINDS = {"function": ("function", "getter"), "procedure": ("procedure",), "setter": ("setter",), "getter": ("getter",)}
_MISUSES = {
    "function": "{} returns no value",
    "procedure": "{} returns a value; to ignore it, write `- = ...`",
    "setter": "{} is not an accessor, so it cannot be assigned to",
    "getter": "{} is not an accessor, so it cannot be assigned to",
}


def check(scope: Scope, node: tree.Call, kind: str, new_value: ir.Expr | None = None) -> ir.Expr:
    pos = node.pos
    args = [expressions.check(scope, arg) for arg in node.args]
    if new_value:
        args.insert(0, new_value)
    callee = _choose(scope, node, kind, args)
    function = scope.environment.signature(callee)
    scope.note(QUALIFIER_EFFECTS.get(callee.decl.qualifier or "", ANY_EFFECT), pos)

    count = function.width_parameters
    formals, widths = function.parameters[count:], function.parameters[:count]
    given = [static.constrained(scope, parameter, "a parameter") for parameter in node.parameters]
    actuals: list[ir.Expr] = [parameter.checked for parameter in node.parameters]
    # A call to the library may leave out the last parameter if it is the width of the first argument.
    if callee.library and len(given) == count - 1 and formals and formals[0].type == Bits(atom(widths[-1])):
        assert isinstance(args[0].type, Bits)
        given.append(args[0].type.width)
        actuals.append(fold.typed(terms.to_expr(given[-1], pos), constraints.exactly(given[-1])))
    if len(given) != count:
        names = ", ".join(width.name for width in widths)
        raise Problem(
            pos, f"{node.name} takes " + (f"the parameters {{{names}}}" if names else "no parameters in braces")
        )

    values: dict[Hashable, Term] = dict(zip(widths, given, strict=True))
    for formal, actual in zip(function.parameters, actuals + args, strict=True):
        if formal in values and formal.type == constraints.exactly(atom(formal)):
            continue
        wanted = terms.substitute_in_type(formal.type, values)
        if not satisfies(actual.type, wanted):
            raise expressions.mismatch(actual, wanted, f"{formal.name} of {node.name}")
    result = terms.substitute_in_type(function.result, values)
    if isinstance(result, Bits):
        typespecs.bits(result.width, pos)
    if callee.library and node.name in primitives.NAMES:
        return fold.typed(primitives.lower(node.name, pos, actuals + args), result)
    scope.environment.require(callee)
    return fold.typed(ir.Call(result, pos, function, actuals + args), result)


def _accepts(scope: Scope, callee: Subprogram, args: Sequence[ir.Expr]) -> bool:
    function = scope.environment.signature(callee)
    formals = function.parameters[function.width_parameters :]
    return len(formals) == len(args) and all(clashes(a.type, b.type) for a, b in zip(args, formals, strict=True))


def _choose(scope: Scope, node: tree.Call, kind: str, args: Sequence[ir.Expr]) -> Subprogram:
    overloads = scope.environment.overloads(node.name, node.pos)
    candidates = [callee for callee in overloads if callee.decl.kind in _KINDS[kind]]
    if not candidates:
        raise Problem(node.pos, _MISUSES[kind].format(node.name))
    for callee in candidates:
        if _accepts(scope, callee, args):
            return callee
    if len(candidates) == 1:
        function = scope.environment.signature(candidates[0])
        formals = function.parameters[function.width_parameters :]
        if len(formals) != len(args):
            expected = len(formals) - (kind == "setter")
            raise Problem(
                node.pos, f"{node.name} takes {expected} argument{'s' * (expected != 1)}, not {len(node.args)}"
            )
        formal, arg = next((a, b) for a, b in zip(formals, args, strict=True) if not clashes(a.type, b.type))
        raise expressions.mismatch(arg, formal.type, f"{formal.name} of {node.name}")
    raise Problem(node.pos, f"no {node.name} takes ({', '.join(str(arg.type) for arg in args)})")
