"""Value semantics for records and arrays, with few copies.

A variable *owns* the parts of its value that some statement updates in place: after `Tiles[[i]].rows = n`, `Tiles`
owns its array and the records in it. Nothing else refers to an owned object, and everything that no variable owns
is immutable and freely shared. So updates and reads of scalars cost nothing extra, and a copy is made only of the
owned parts, only where a whole value enters or leaves them. Even that copy is saved when

- the value is *borrowed*: a `let` or a callee looks at it while nothing can update it, and does not keep it;
- a function returns its own local;
- the part is a long array. That is a shared tuple until the first update, and a list from then until it next leaves.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ptoref.asl import fold, ir
from ptoref.asl.types import Array, Type, is_aggregate

ELEMENT = -1  # The step to any element of an array. That to a field is its position.
_SHORT = 256


@dataclass(eq=False, slots=True)
class Owned:
    type: Type
    bit: int  # stands for updates of this object
    mask: int  # the bits of it and of all that it owns
    parts: dict[int, Owned] = field(default_factory=dict)

    @property
    def is_lazy(self) -> bool:
        type_ = self.type
        return (
            isinstance(type_, Array)
            and not self.parts
            and not (isinstance(type_.length, int) and type_.length <= _SHORT)
        )

    def covers(self, other: Owned) -> bool:
        """Whether a copy of what this owns is also a copy of all that the other does."""
        return all(step in self.parts and self.parts[step].covers(part) for step, part in other.parts.items())


def _step(expr: ir.Field | ir.Index) -> int:
    return expr.position if isinstance(expr, ir.Field) else ELEMENT


def _updates(body: Sequence[ir.Stmt]) -> Iterator[ir.Field | ir.Index]:
    for stmt in ir.walk_statements(body):
        if isinstance(stmt, ir.Assign) and isinstance(stmt.target, ir.Field | ir.Index):
            yield stmt.target


def _callees(exprs: Iterable[ir.Expr]) -> set[ir.Function]:
    return {expr.function for expr in exprs if isinstance(expr, ir.Call)}


class Ownership:
    """Keeps what it has learnt, so that a later module can build on an earlier one."""

    def __init__(self) -> None:
        self.globals: dict[ir.Variable, Owned] = {}
        self.settled: set[ir.Variable] = set()  # the globals of earlier modules, which can own no more
        self.locals: dict[ir.Variable, Owned] = {}  # of the current function; borrowers too
        self.bits = 0
        self.writes: dict[ir.Function, int] = {}
        self.kept: dict[ir.Function, set[int]] = {}  # the arguments that a function may keep

    def add(self, functions: Sequence[ir.Function], variables: Sequence[ir.Global]) -> None:
        self.locals = {}
        for function in functions:
            if self.settled:
                self.confine(function.body)
            for target in _updates(function.body):
                root = ir.root(target)
                if isinstance(root, ir.Global) and not root.buffer:
                    self.bits = self.own(target.base, self.globals, self.bits)
        self.settled.update(variables)
        callees = {function: _callees(ir.walk_expressions(function.body)) for function in functions}
        for function in functions:
            self.writes[function] = 0
            for target in _updates(function.body):
                self.writes[function] |= self.bit(target)
        changed = True
        while changed:
            changed = False
            for function in functions:
                before = self.writes[function]
                for callee in callees[function]:
                    self.writes[function] |= self.writes[callee]
                changed |= self.writes[function] != before
        for function in functions:
            self.keeps(function)

    def own(self, expr: ir.Expr, roots: dict[ir.Variable, Owned], bits: int) -> int:
        """Makes the object at `expr` owned, with all above it. Gives the new count of bits."""
        chain = [expr]
        while isinstance(chain[-1], ir.Field | ir.Index):
            chain.append(chain[-1].base)
        above: list[Owned] = []
        for link in reversed(chain):
            owned = self.at(link)
            if owned is None:
                owned = Owned(link.type, 1 << bits, 1 << bits)
                bits += 1
                if isinstance(link, ir.Read):
                    roots[link.variable] = owned
                elif isinstance(link, ir.Field | ir.Index):
                    above[-1].parts[_step(link)] = owned
                for outer in above:
                    outer.mask |= owned.bit
            above.append(owned)
        return bits

    def confine(self, body: list[ir.Stmt]) -> None:
        """Rewrites updates of what a settled global does not own, to go through a local copy."""
        result: list[ir.Stmt] = []
        for stmt in body:
            for block in ir.blocks(stmt):
                self.confine(block)
            match stmt:
                case ir.Assign(target=ir.Field(base=base) | ir.Index(base=base)) if not self.at(base):
                    root = ir.root(base)
                    outside = isinstance(root, ir.Global) and root in self.settled and not root.buffer
                    result += self.through_copy(stmt) if outside else [stmt]
                case _:
                    result.append(stmt)
        body[:] = result

    def through_copy(self, stmt: ir.Assign) -> list[ir.Stmt]:
        pos = stmt.pos
        before: list[ir.Stmt] = []
        after: list[ir.Stmt] = []

        def named(value: ir.Expr, mutable: bool = False) -> ir.Expr:
            read = fold.read(fold.local("t", value.type, pos, mutable), pos)
            before.append(ir.Assign(pos, read, value))
            return read

        def settled(expr: ir.Expr) -> ir.Expr:
            if isinstance(expr, ir.Field):
                return fold.field(settled(expr.base), expr.position, pos)
            return fold.index(settled(expr.base), named(expr.index), pos) if isinstance(expr, ir.Index) else expr

        def redirected(expr: ir.Expr) -> ir.Expr:
            if isinstance(expr, ir.Field) and not self.at(expr.base):
                return fold.field(redirected(expr.base), expr.position, pos)
            if isinstance(expr, ir.Index) and not self.at(expr.base):
                return fold.index(redirected(expr.base), expr.index, pos)
            after.append(ir.Assign(pos, expr, copy := named(expr, mutable=True)))
            return copy

        value = named(stmt.value)
        update = ir.Assign(pos, redirected(settled(stmt.target)), value)
        return [*before, update, *after]

    def at(self, expr: ir.Expr) -> Owned | None:
        """The owned object that an expression would evaluate to, without a copy."""
        if isinstance(expr, ir.Read):
            return self.locals.get(expr.variable) or self.globals.get(expr.variable)
        if isinstance(expr, ir.Field | ir.Index) and (base := self.at(expr.base)):
            return base.parts.get(_step(expr))
        return None

    def bit(self, target: ir.Field | ir.Index) -> int:
        owned = self.at(target.base)
        return owned.bit if owned else 0

    def written_by(self, exprs: Iterable[ir.Expr]) -> int:
        mask = 0
        for callee in _callees(ir.walk(*exprs)):
            mask |= self.writes[callee]
        return mask

    def keeps(self, function: ir.Function) -> set[int]:
        if function not in self.kept:
            self.kept[function] = set(range(len(function.parameters)))  # The answer for the host, and in a recursion.
            origins: dict[ir.Variable | None, int] = {
                p: i for i, p in enumerate(function.parameters) if is_aggregate(p.type)
            }
            if origins and not function.hosted:
                self.kept[function] = _Keeping(self, origins).in_body(function.body)
        return self.kept[function]

    def lends(self, call: ir.Call, index: int, owned: Owned) -> bool:
        """Whether the callee can borrow this argument."""
        writes = self.writes[call.function] | self.written_by(call.args[index + 1 :])
        return index not in self.keeps(call.function) and not writes & owned.mask

    def enter(self, function: ir.Function) -> None:
        """Finds what the function's locals own, and which of them borrow."""
        self.locals = {}
        bits = self.bits
        for target in _updates(function.body):
            if isinstance(ir.root(target), ir.Local):
                bits = self.own(target.base, self.locals, bits)
        self.find_borrowers(function.body, Counter(), function)

    def find_borrowers(self, block: list[ir.Stmt], reads: Counter[ir.Variable], function: ir.Function) -> None:
        for index, stmt in enumerate(block):
            for inner in ir.blocks(stmt):
                self.find_borrowers(inner, reads, function)
            match stmt:
                case ir.Assign(target=ir.Read(variable=ir.Local(mutable=False) as variable)) if owned := self.at(
                    stmt.value
                ):
                    if not reads:
                        reads.update(e.variable for e in ir.walk_expressions(function.body) if isinstance(e, ir.Read))
                    if self.undisturbed(variable, reads[variable] - 1, owned, block[index + 1 :]):
                        self.locals[variable] = owned

    def undisturbed(self, variable: ir.Variable, uses: int, owned: Owned, rest: Sequence[ir.Stmt]) -> bool:
        """Whether all uses of a variable come before anything updates the object."""
        for stmt in rest:
            uses -= sum(isinstance(e, ir.Read) and e.variable is variable for e in ir.walk_expressions([stmt]))
            writes = self.written_by(expr for inner in ir.walk_statements([stmt]) for expr in ir.expressions(inner))
            if uses or not isinstance(stmt, ir.Assign):  # An assignment reads before it writes.
                for target in _updates([stmt]):
                    writes |= self.bit(target)
            if writes & owned.mask:
                return False
            if not uses:
                return True
        return False


class _Keeping:
    """Finds the arguments of which a record or array may outlive the call."""

    def __init__(self, ownership: Ownership, origins: dict[ir.Variable | None, int]) -> None:
        self.ownership, self.origins = ownership, origins
        self.kept: set[int] = set()

    def in_body(self, body: Sequence[ir.Stmt]) -> set[int]:
        for stmt in ir.walk_statements(body):
            if isinstance(stmt, ir.Assign) and isinstance(stmt.target, ir.Read):
                self.name(stmt.target.variable, stmt.value)
            else:
                for expr in ir.expressions(stmt):
                    self.visit(expr)
        return self.kept

    def name(self, variable: ir.Variable, value: ir.Expr) -> None:
        alias = isinstance(variable, ir.Local) and not variable.mutable
        if alias and is_aggregate(value.type) and ir.root(value) in self.origins:
            self.origins[variable] = self.origins[ir.root(value)]
        self.visit(value, escapes=not alias)

    def visit(self, expr: ir.Expr, escapes: bool = True) -> None:
        if escapes and is_aggregate(expr.type) and ir.root(expr) in self.origins:
            self.kept.add(self.origins[ir.root(expr)])
        if isinstance(expr, ir.Let):
            self.name(expr.variable, expr.value)
            self.visit(expr.body)
            return
        kept = self.ownership.keeps(expr.function) if isinstance(expr, ir.Call) else None
        for index, operand in enumerate(ir.operands(expr)):
            self.visit(operand, not isinstance(expr, ir.Field | ir.Index) if kept is None else index in kept)
