"""The code that is left to run, and what is known of the globals at its end.

A write to a global is only remembered. It reaches the variable when something is about to look there, and not at
all if by then the variable is to hold what it already does.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from ptoref.asl import fold, ir
from ptoref.asl.specialise import values
from ptoref.asl.specialise.values import Parts, Value
from ptoref.asl.types import Array, Boolean, Record, Tuple, is_aggregate

_FEW = 3  # stores into a record that cost less than replacing it


@dataclass(slots=True)
class Residue:
    code: list[ir.Stmt] = field(default_factory=list)
    current: dict[ir.Global, Value | None] = field(default_factory=dict)  # None: whatever its storage holds
    stored: dict[ir.Global, Value | None] = field(default_factory=dict)  # None: not known
    known: dict[Hashable, ir.Expr] = field(default_factory=dict)  # what tests have shown, and what has been built

    def fork(self) -> Residue:
        """The start of a nested block."""
        return Residue([], dict(self.current), dict(self.stored), dict(self.known))

    def resume(self, other: Residue) -> None:
        """Goes on from the end of a nested block."""
        self.current, self.stored, self.known = other.current, other.stored, other.known

    def bind(self, expr: ir.Expr, name: str = "t") -> ir.Expr:
        """Evaluates an expression here."""
        read = fold.read(fold.holder(expr, name), expr.pos)
        self.code.append(ir.Assign(expr.pos, read, expr))
        return read

    def kept(self, value: Value, name: str = "t") -> Value:
        return value if isinstance(value, Parts) or values.is_cheap(value) else self.bind(value, name)

    def whole(self, value: Value) -> ir.Expr:
        if not isinstance(value, Parts):
            return value
        if value not in self.known:
            built = ir.Construct(value.type, 0, [self.whole(item) for item in value.items])
            self.known[value] = self.bind(built, "built")
        return self.known[value]

    def refined(self, value: Value) -> Value:
        return self.known.get(values.key(value), value) if isinstance(value, ir.Field | ir.Read | ir.Prim) else value

    def assume(self, test: ir.Expr, holds: bool) -> None:
        if fold.is_prim(test, "not"):
            self.assume(test.args[0], not holds)
        elif fold.is_prim(test, "all" if holds else "any"):
            for arg in test.args:
                self.assume(arg, holds)
        elif fold.is_prim(test, "eq" if holds else "ne") and fold.is_const(test.args[1]):
            self.known[values.key(test.args[0])] = test.args[1]
        elif isinstance(test.type, Boolean):
            self.known[values.key(test)] = fold.const(holds, test.pos)

    def peek(self, variable: ir.Global, path: list[int]) -> tuple[Value | None, ir.Expr]:
        """What is known of a part of a global, and its place."""
        value, _, place = self._at(variable, path)
        return value, place

    def read(self, variable: ir.Global, path: list[int]) -> Value:
        value, _, place = self._at(variable, path)
        if value is None:
            value = self.bind(place, variable.name.lower())
            self.learn(variable, path, value)
        elif not values.is_complete(value):
            assert isinstance(value, Parts)
            return values.from_parts(value.type, [self.read(variable, [*path, n]) for n in range(len(value.items))])
        return value

    def write(self, variable: ir.Global, path: list[int], value: Value | None) -> None:
        self.current[variable] = values.with_part(self.current.get(variable), variable.type, path, value)

    def learn(self, variable: ir.Global, path: list[int], value: Value | None) -> None:
        """Notes what the storage holds; None forgets it."""
        self.write(variable, path, value)
        self.stored[variable] = values.with_part(self.stored.get(variable), variable.type, path, value)

    def flush(self, variable: ir.Global, path: list[int]) -> None:
        value, stored, place = self._at(variable, path)
        if value is not None and value is not stored:
            self._store(place, value, stored)
            self.learn(variable, path, value)

    def flush_all(self, only: Iterable[ir.Global] | None = None) -> None:
        wanted = self.current.keys() if only is None else set(only)
        for variable in [variable for variable in self.current if variable in wanted]:
            self.flush(variable, [])

    def merge(self, first: Residue, second: Residue) -> None:
        """Goes on from the ends of two branches. Each stores what the other does not agree with."""
        for variable in {**first.current, **second.current}:
            self._reconcile(variable, [], first, second)
        self.current, self.stored = first.current, first.stored

    def _reconcile(self, variable: ir.Global, path: list[int], first: Residue, second: Residue) -> None:
        (a, a_stored, place), (b, b_stored, _) = first._at(variable, path), second._at(variable, path)
        if values.same(a, b) and values.same(a_stored, b_stored):
            return
        types = values.part_types(place.type)
        if types is not None and not isinstance(place.type, Tuple):  # A tuple can only be assigned whole.
            for position in range(len(types)):
                self._reconcile(variable, [*path, position], first, second)
            return
        first.flush(variable, path)
        second.flush(variable, path)
        first.learn(variable, path, a if values.same(a, b) else None)

    def _at(self, variable: ir.Global, path: list[int]) -> tuple[Value | None, Value | None, ir.Expr]:
        value, stored = self.current.get(variable), self.stored.get(variable)
        place: ir.Expr = fold.read(variable, variable.pos)
        for position in path:
            value, stored = values.part(value, position), values.part(stored, position)
            place = values.select(place, position)
        return value, stored, place

    def _store(self, place: ir.Expr, value: Value | None, stored: Value | None) -> None:
        if value is None or values.same(value, stored):
            return
        types = values.part_types(place.type) if is_aggregate(place.type) else None
        if types is not None and (isinstance(value, Parts) or stored is not None):
            pairs = [(values.part(value, n), values.part(stored, n)) for n in range(len(types))]
            few = stored is not None and sum(not values.same(*pair) for pair in pairs) <= _FEW
            in_place = isinstance(place.type, Array) or (few and isinstance(place.type, Record))
            if in_place or not values.is_complete(value):
                for position, pair in enumerate(pairs):
                    self._store(values.select(place, position), *pair)
                return
        self.code.append(ir.Assign(place.pos, place, self.whole(value)))
