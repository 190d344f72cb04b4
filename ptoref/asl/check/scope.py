"""What names mean at one place in the source."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ptoref.asl.errors import Problem
from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.intervals import ANYTHING, Interval
from ptoref.asl.semantics.types import NOTHING, Record, Tuple, Type
from ptoref.asl.syntax import tree

if TYPE_CHECKING:
    from ptoref.asl.check.environment import Environment

# What evaluating something may do, as a set of bits.
VARIES = 1  # two evaluations may differ
READS = 2  # it depends on a global that is no constant
WRITES = 4  # it assigns a global, prints or throws
QUALIFIER_EFFECTS = {"pure": 0, "readonly": VARIES | READS}
ANY_EFFECT = VARIES | READS | WRITES


@dataclass(eq=False, slots=True)
class Meaning:
    """What a global name stands for, and the effects of mentioning it."""

    value: Type | ir.Const | ir.Global
    effects: int = 0


@dataclass(eq=False, slots=True)
class Subprogram:
    decl: tree.FunctionDecl
    library: bool
    function: ir.Function | None = None  # once its signature is checked
    effects: int = 0  # of the signature
    checked: bool = False
    sealed: bool = False  # its body has been discarded
    problem: Problem | None = None


class Scope:
    def __init__(self, environment: Environment, library: bool = False) -> None:
        self.environment = environment
        self.library = library
        self.locals: dict[str, ir.Local] = {}
        self.effects = 0
        self.first_effects: dict[int, int] = {}  # where READS and WRITES first arose
        self.result: Type = NOTHING
        self.on_exit: list[ir.Stmt] = []
        self.problems: list[Problem] = []

    def note(self, effects: int, pos: int) -> None:
        self.effects |= effects
        for effect in (READS, WRITES):
            if effects & effect:
                self.first_effects.setdefault(effect, pos)

    @contextmanager
    def watching(self) -> Iterator[list[int]]:
        """Gives a list, which after the `with` block holds the effects of what that block checked."""
        outer, self.effects = self.effects, 0
        seen: list[int] = []
        try:
            yield seen
        finally:
            seen.append(self.effects)
            self.effects |= outer

    @contextmanager
    def forbidding(self, effects: int, pos: int, message: str) -> Iterator[None]:
        with self.watching() as seen:
            yield
        if seen[0] & effects:
            raise Problem(pos, message)

    @contextmanager
    def nested(self) -> Iterator[None]:
        count = len(self.locals)
        try:
            yield
        finally:
            while len(self.locals) > count:
                self.locals.popitem()

    def declare(self, name: str, type_: Type, pos: int, mutable: bool = False, within: Interval = ANYTHING) -> ir.Local:
        if name in self.locals:
            raise Problem(pos, f"{name} is already declared")
        if not self.library and name in self.environment.declarations:
            raise Problem(pos, f"{name} is already declared", self.environment.declarations[name].pos)
        refuse_collection(type_, pos)
        self.locals[name] = fold.local(name, type_, pos, mutable, within)
        return self.locals[name]


def refuse_collection(type_: Type, pos: int) -> None:
    if isinstance(type_, Record) and type_.kind == "collection":
        raise Problem(pos, "a collection can only be used through its fields")
    if isinstance(type_, Tuple):
        for item in type_.items:
            refuse_collection(item, pos)
