"""The stages of translation, in order."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple

from ptoref.asl.check.environment import Environment
from ptoref.asl.emit.module import Emitter
from ptoref.asl.errors import AslError, Problem
from ptoref.asl.passes import initialise
from ptoref.asl.passes.optimiser import Optimiser
from ptoref.asl.runtime.unit import Recipe, Unit
from ptoref.asl.semantics import ir
from ptoref.asl.source import Source
from ptoref.asl.syntax import tree
from ptoref.asl.syntax.parser import parse, parse_expression
from ptoref.errors import InputError
from ptoref.garbage import collecting_later

_RECURSION_LIMIT = 12_000


@contextmanager
def translating(sources: Sequence[Source]) -> Iterator[None]:
    """The setting for every stage: deep recursion is allowed, and a Problem comes out as an AslError."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        with collecting_later():
            yield
    except Problem as problem:
        raise AslError.report(sources, [problem]) from None
    except RecursionError:
        where = f"{sources[-1].name}: " if sources else ""
        raise AslError(f"{where}declarations or expressions depend on each other too deeply") from None
    finally:
        sys.setrecursionlimit(limit)


class Translator:
    """Each method takes all sources so far, as `source.with_library` lists them, and handles the new ones."""

    def __init__(self, config: Collection[str] = (), hosted: Collection[str] = ()) -> None:
        self.config, self.hosted = sorted(config), set(hosted)
        self.parsed = 0
        self.environment = Environment([], {}, self.hosted)
        self.optimiser = Optimiser()
        self.emitter = Emitter(self.optimiser.names)
        self.starts: list[tuple[int, str]] = []

    def check(self, sources: Sequence[Source]) -> ir.Module:
        with translating(sources):
            problems: list[Problem] = []
            self.starts = []
            first = self.parsed == 0
            if first:
                library = parse(sources[0].text, 0, problems)
                values: Mapping[str, tree.Expr] = {
                    name: parse_expression(sources[i].text, i) for i, name in enumerate(self.config, 1)
                }
                self.environment = Environment(library, values, self.hosted)
                self.starts += _starts(library)
                self.parsed = 1 + len(self.config)
            parsed = [(sources[i], parse(sources[i].text, i, problems)) for i in range(self.parsed, len(sources))]
            self.parsed = len(sources)
            if problems:
                raise AslError.report(sources, problems)
            declarations = _in_force(parsed)
            self.starts += _starts(declarations)
            module = self.environment.check(declarations)
            if self.environment.problems:
                raise AslError.report(sources, self.environment.problems)
            if first:
                self.check_options(declarations)
            module.globals = initialise.ordered(module.globals)
            return module

    def check_options(self, declarations: Sequence[tree.Declaration]) -> None:
        configs = {decl.name for decl in declarations if isinstance(decl, tree.GlobalDecl) and decl.keyword == "config"}
        functions = {decl.name for decl in declarations if isinstance(decl, tree.FunctionDecl)}
        for kind, missing in (("config", set(self.config) - configs), ("function", self.hosted - functions)):
            if missing:
                raise InputError(f"the ASL declares no {kind} named {', '.join(sorted(missing))}")

    def optimise(self, sources: Sequence[Source]) -> ir.Module:
        module = self.check(sources)
        with translating(sources):
            return self.optimiser.run(module)

    def emit(self, sources: Sequence[Source], module: ir.Module) -> tuple[Unit, str]:
        with translating(sources):
            return self.emitter.emit(module, self.starts)

    def translate(self, sources: Sequence[Source]) -> tuple[Unit, str]:
        """The compiled code, and its text."""
        return self.emit(sources, self.optimise(sources))

    def seal(self) -> None:
        """Makes the translator small enough to store. More sources may then raise NeedsWholeProgram."""
        self.environment.seal()
        self.optimiser.seal()


class Translation(NamedTuple):
    """The results of every stage. The Python backend needs only the unit, but the native backend needs them all."""

    translator: Translator
    checked: ir.Module
    optimised: ir.Module
    unit: Unit


_latest: dict[str, Translation] = {}  # A translation is large, so only the latest is kept.


def translated(sources: Sequence[Source], recipe: Recipe) -> Translation:
    translator = Translator(recipe.config, recipe.hosted)
    checked = translator.check(sources)
    with translating(sources):
        optimised = translator.optimiser.run(checked)
    translation = Translation(translator, checked, optimised, translator.emit(sources, optimised)[0])
    _latest.clear()
    if translation.unit.loops:
        _latest[recipe.key] = translation
    return translation


def translated_again(sources: Sequence[Source], recipe: Recipe, cached: Unit) -> Translation:
    """A translation that the caller may add modules to. Its symbols are those of the `cached` unit."""
    translation = _latest.get(recipe.key) or translated(sources, recipe)
    _latest.clear()
    if (translation.unit.shared_code, translation.unit.instance_code) != (cached.shared_code, cached.instance_code):
        raise AssertionError("two translations of the same sources differ")
    return translation


def _in_force(parsed: Sequence[tuple[Source, Sequence[tree.Declaration]]]) -> list[tree.Declaration]:
    """The declarations that no later source replaces."""
    kept: list[tree.Declaration] = []
    for n, (source, declarations) in enumerate(parsed):
        for name in source.replaces:
            if not any(decl.name == name for decl in kept):
                close = get_close_matches(name, [decl.name for decl in kept], 1)
                advice = "".join(f"; did you mean {each}?" for each in close)
                raise InputError(f"{source.name}: it replaces {name}, but there is nothing of that name{advice}")
            if not any(decl.name == name for _, later in parsed[n:] for decl in later):
                raise InputError(f"{source.name}: it replaces {name}, but its ASL does not declare that")
        if replaced := set(source.replaces):
            kept = [decl for decl in kept if decl.name not in replaced]
        kept += declarations
    return kept


def _starts(declarations: Sequence[tree.Declaration]) -> list[tuple[int, str]]:
    return [(decl.pos, decl.name) for decl in declarations]
