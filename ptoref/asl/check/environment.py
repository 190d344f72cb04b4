"""The global names of a program. Each is checked when it is first needed, so their order does not matter."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import combinations
from typing import Any

from ptoref.asl.check import expressions, primitives, statements, subprograms, typespecs
from ptoref.asl.check.relations import clashes
from ptoref.asl.check.scope import ANY_EFFECT, READS, VARIES, Meaning, Scope, Subprogram, refuse_collection
from ptoref.asl.errors import NeedsWholeProgram, Problem
from ptoref.asl.semantics import bounds, fold, ir
from ptoref.asl.semantics.evaluate import Evaluator
from ptoref.asl.semantics.types import Enumeration, Integer, Record, Type, is_aggregate
from ptoref.asl.syntax import tree

_Named = tree.TypeDecl | tree.GlobalDecl


class Environment:
    def __init__(
        self, library: Iterable[tree.Declaration], config: Mapping[str, tree.Expr], hosted: Collection[str]
    ) -> None:
        self.config, self.hosted = config, hosted
        self.declarations: dict[str, _Named] = {}  # a label maps to its enumeration's declaration
        self.meanings: dict[str, Meaning | Problem] = {}
        self.subprograms: dict[str, list[Subprogram]] = {}
        self.owners: dict[ir.Function, Subprogram] = {}
        self.underway: set[object] = set()  # what is being checked, to detect circular definitions
        self.pending: list[Subprogram] = []
        self.problems: list[Problem] = []
        self.globals: list[ir.Global] = []
        self.sealed = False
        for decl in library:
            if isinstance(decl, tree.FunctionDecl):
                self.subprograms.setdefault(decl.name, []).append(Subprogram(decl, library=True))

    def check(self, declarations: Sequence[tree.Declaration]) -> ir.Module:
        """Checks more declarations and gives their module, which is valid only if `problems` stays empty."""
        # Enter every name first, so that any declaration can use any other.
        self.globals = []
        named = [decl for decl in declarations if isinstance(decl, _Named)]
        names = [name for decl in named for name in self.enter(decl)]
        functions = [decl for decl in declarations if isinstance(decl, tree.FunctionDecl)]
        replaced = self.replaced(functions)
        own = [Subprogram(decl, library=False) for decl in functions]
        kept = [subprogram for subprogram in own if subprogram.decl not in replaced]
        for subprogram in kept:
            self.subprograms.setdefault(subprogram.decl.name, []).append(subprogram)

        # Check each declaration, even one that nothing uses.
        for decl in named:
            self.attempt(self.meaning, decl.name, decl.pos)
        for name in dict.fromkeys(decl.name for decl in functions):
            self.attempt(self.check_overloads, self.subprograms[name])
        for decl_ in declarations:
            for arg in decl_.args if isinstance(decl_, tree.Pragma) else ():
                self.attempt(expressions.check, Scope(self), arg)
        self.pending += reversed(own)
        while self.pending:
            self.attempt(self.check_body, self.pending.pop())

        # Gather what the host can see.
        values = {name: meaning.value for name in names if isinstance(meaning := self.meanings.get(name), Meaning)}
        exported = [subprogram.function for subprogram in kept if subprogram.function]
        for function in exported:
            function.exported = True
        declared_types = [*values.values(), *(variable.type for variable in self.globals if not variable.type.name)]
        return ir.Module(
            exported,
            self.globals,
            [value for value in declared_types if isinstance(value, Record)],
            [value for value in declared_types if isinstance(value, Enumeration) and value.name],
            {name: value for name, value in values.items() if isinstance(value, ir.Const)},
        )

    def seal(self) -> None:
        """Discards the bodies that later declarations are unlikely to need."""
        self.sealed = True
        for function, subprogram in self.owners.items():
            if not subprogram.library:
                subprogram.decl.parameters, subprogram.decl.args, subprogram.decl.result = [], [], None
                if not function.width_parameters:
                    function.body, subprogram.sealed = [], True
        for decl in self.declarations.values():
            if isinstance(decl, tree.GlobalDecl):
                decl.type = decl.value = None

    def attempt(self, step: Callable[..., object], *args: object) -> None:
        try:
            step(*args)
        except Problem as problem:
            self.problems.append(problem)

    def enter(self, decl: _Named) -> Iterable[str]:
        labels = decl.type.labels if isinstance(decl.type, tree.EnumerationType) else []
        for name, pos in [(decl.name, decl.pos), *((label.name, label.pos) for label in labels)]:
            if name in self.declarations:
                self.problems.append(Problem(pos, f"{name} is already declared", self.declarations[name].pos))
            else:
                self.declarations[name] = decl
                yield name

    def replaced(self, functions: Sequence[tree.FunctionDecl]) -> set[tree.FunctionDecl]:
        """The `impdef` functions that an `implementation` stands in for."""
        defaults: dict[object, list[tree.FunctionDecl]] = {}
        for decl in functions:
            if decl.override == "impdef":
                defaults.setdefault(subprograms.heading(decl), []).append(decl)
        result: set[tree.FunctionDecl] = set()
        for decl in functions:
            if decl.override == "implementation":
                matches = defaults.pop(subprograms.heading(decl), [])
                if self.sealed and not matches:
                    raise NeedsWholeProgram
                if len(matches) != 1:
                    message = f"{decl.name} must replace just one `impdef` with the very same heading"
                    self.problems.append(Problem(decl.pos, message))
                result.update(matches)
        return result

    def check_overloads(self, overloads: list[Subprogram]) -> None:
        for first, second in combinations(overloads, 2):
            if second.library or (first.decl.kind == "setter") != (second.decl.kind == "setter"):
                continue
            a, b = (
                [arg.type for arg in f.parameters[f.width_parameters :]] for f in map(self.signature, (first, second))
            )
            where = " in the standard library" * first.library
            if len(a) == len(b) and all(map(clashes, a, b)):
                message = f"{second.decl.name} is already declared{where} with such arguments"
                raise Problem(second.decl.pos, message, None if first.library else first.decl.pos)
            if first.decl.qualifier != second.decl.qualifier:
                qualifier = f"as `{first.decl.qualifier}`" if first.decl.qualifier else "with no qualifier"
                raise Problem(
                    second.decl.pos, f"{second.decl.name} is already declared{where} {qualifier}; overloads must agree"
                )

    def undeclared(self, name: str, pos: int, known: Iterable[str]) -> Problem:
        similar = get_close_matches(name, list(known), 1, 0.85) if len(self.problems) < 20 and len(name) < 80 else []
        return Problem(pos, f"{name} is not declared" + "".join(f"; there is {other}" for other in similar))

    def meaning(self, name: str, pos: int) -> Meaning:
        found = self.meanings.get(name)
        if found is None:
            decl = self.declarations.get(name)
            if decl is None:
                if name in self.subprograms:
                    raise Problem(pos, f"{name} is a function: it needs `()`")
                raise self.undeclared(name, pos, self.declarations)
            if decl in self.underway:
                raise Problem(pos, f"{name} is defined in terms of itself")
            self.underway.add(decl)
            try:
                self.meanings[decl.name] = (
                    self.define_type(decl) if isinstance(decl, tree.TypeDecl) else self.define_storage(decl)
                )
            except Problem as problem:
                self.meanings[decl.name] = problem
            self.underway.remove(decl)
            found = self.meanings.get(name, self.meanings[decl.name])
        if isinstance(found, Problem):
            raise Problem(found.pos, found.message)
        return found

    def define_type(self, decl: tree.TypeDecl) -> Meaning:
        scope = Scope(self)
        type_ = replace(typespecs.resolve(scope, decl.type, decl.name), name=decl.name)
        if isinstance(decl.type, tree.EnumerationType):
            for ordinal, label in enumerate(decl.type.labels):
                if self.declarations[label.name] is decl:
                    self.meanings[label.name] = Meaning(fold.const(ordinal, label.pos, type_))
        return Meaning(type_, scope.effects)

    def define_storage(self, decl: tree.GlobalDecl) -> Meaning:
        scope, pos = Scope(self), decl.pos
        type_: Type
        if decl.value is None:
            assert decl.type
            type_ = typespecs.resolve(scope, decl.type, decl.name)
            value = typespecs.base_value(type_, pos)
        else:
            value = expressions.check(scope, decl.value)
            refuse_collection(value.type, pos)
            if decl.type is None:
                type_ = typespecs.inferred(value.type, pos)
            elif decl.keyword == "config":
                type_ = typespecs.resolve(scope, decl.type)
            else:
                type_ = typespecs.declared(scope, decl.type, value.type)
            expressions.require(value, type_, decl.name)
        if decl.keyword == "config":
            if is_aggregate(type_):
                raise Problem(pos, f"a config cannot be {type_}")
            if decl.name in self.config:
                value = expressions.require(expressions.check(scope, self.config[decl.name]), type_, decl.name)
        if decl.keyword in ("constant", "config"):
            if scope.effects & ANY_EFFECT:
                raise Problem(pos, f"a {decl.keyword} may use only constants and `pure` functions")
            return Meaning(fold.const(self.evaluate(value), pos, type_), READS * (decl.keyword == "config"))
        if decl.keyword == "let" and isinstance(value, ir.Const):
            return Meaning(fold.const(value.value, pos, type_), READS)
        variable = ir.Global(decl.name, type_, pos, decl.keyword == "var", *bounds.of_type(type_), initial=value)
        if decl.value and not variable.mutable and isinstance(type_, Integer):
            variable.term = statements.remembered_term(scope, decl.value, scope.effects)
        self.globals.append(variable)
        return Meaning(variable, READS | VARIES * variable.mutable)

    def evaluate(self, expr: ir.Expr) -> Any:
        return Evaluator(lambda function: self.check_body(self.owners[function])).run(expr)

    def overloads(self, name: str, pos: int) -> list[Subprogram]:
        if name not in self.subprograms:
            raise self.undeclared(name, pos, self.subprograms)
        return self.subprograms[name]

    def signature(self, subprogram: Subprogram) -> ir.Function:
        if subprogram.function is None:
            if subprogram in self.underway:
                raise Problem(subprogram.decl.pos, f"the signature of {subprogram.decl.name} depends on itself")
            self.underway.add(subprogram)
            scope = Scope(self, subprogram.library)
            try:
                subprogram.function = subprograms.signature(scope, subprogram.decl)
            finally:
                self.underway.remove(subprogram)
            subprogram.function.hosted = subprogram.decl.name in self.hosted and not subprogram.library
            subprogram.effects = scope.effects
            self.owners[subprogram.function] = subprogram
        return subprogram.function

    def require(self, subprogram: Subprogram) -> None:
        """A library function is checked only if something calls it."""
        if subprogram.library and not subprogram.checked and subprogram.decl.name not in primitives.NAMES:
            self.pending.append(subprogram)

    def check_body(self, subprogram: Subprogram) -> list[ir.Stmt]:
        function = self.signature(subprogram)
        if subprogram.sealed:
            raise NeedsWholeProgram
        if not subprogram.checked:
            if subprogram in self.underway:
                raise Problem(function.pos, f"{function.name} is needed to check its own body")
            self.underway.add(subprogram)
            scope = Scope(self, subprogram.library)
            scope.effects = subprogram.effects
            try:
                function.body = subprograms.body(scope, subprogram.decl, function)
            except Problem as problem:
                scope.problems.append(problem)
            self.underway.remove(subprogram)
            self.problems += scope.problems
            subprogram.checked = True
            subprogram.problem = scope.problems[0] if scope.problems else None
            subprogram.decl.body = []  # The tree is by far the bulk of what a big program keeps alive.
        if subprogram.problem:
            raise Problem(subprogram.problem.pos, subprogram.problem.message)
        return function.body
