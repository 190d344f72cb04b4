"""Value semantics for records and arrays, with few copies.

A variable *owns* the parts of its value that some statement updates in place: after `Tiles[[i]].rows = n`, `Tiles`
owns its array and the records in it. Nothing else refers to an owned object, and everything that no variable owns
is immutable and freely shared. So updates and reads of scalars cost nothing extra, and a copy is made only of the
owned parts, only where a whole value enters or leaves them. Even that copy is saved when

- the value is *borrowed*: a `let` or a callee looks at it while nothing can update it, and does not keep it;
- a function returns its own local, and the variable that takes the result owns no more than that local did;
- the part is a long array. That is a shared tuple until the first update, and a list from then until it next leaves.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from ptoref.asl.emit.escapes import Summariser, Summary, unknown_summary
from ptoref.asl.emit.owned import Owned, owned_at, step_of
from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.effects import Effects, effects_of, through_calls
from ptoref.asl.semantics.types import NOTHING, is_aggregate


class Ownership:
    """Keeps what it has learnt, so that a later module can build on an earlier one."""

    def __init__(self) -> None:
        self.globals: dict[ir.Variable, Owned] = {}
        self.earlier_globals: set[ir.Variable] = set()  # those of earlier modules
        self.locals: dict[ir.Variable, Owned] = {}  # of the current function; borrowers too
        self.bits = 0
        self.effects: dict[ir.Function, Effects] = {}  # of the current module's functions
        self.own_writes: dict[ir.Function, tuple[int, set[ir.Function]]] = {}  # the bits, and the callees
        self.all_writes: dict[ir.Function, int] = {}
        self.summaries: dict[ir.Function, Summary] = {}

    def add(self, functions: Sequence[ir.Function], variables: Sequence[ir.Global]) -> None:
        self.locals = {}
        for function in functions:
            if self.earlier_globals:
                self.confine(function.body)
            effects = self.effects[function] = effects_of(function.body)
            written = 0
            for target in effects.updates:
                if isinstance(root := ir.root(target), ir.Global) and not root.buffer:
                    self.bits = self.own(target.base, self.globals, self.bits)
                    written |= self.bit(target)
            self.own_writes[function] = written, set(effects.calls)
        self.earlier_globals.update(variables)
        for function in functions:
            self.summary(function)

    def own(self, expr: ir.Expr, roots: dict[ir.Variable, Owned], bits: int) -> int:
        """Makes the object at `expr` owned, and every object that contains it. Gives the new count of bits."""
        chain = [expr]
        while isinstance(chain[-1], ir.Field | ir.Index):
            chain.append(chain[-1].base)
        above: list[Owned] = []
        for link in reversed(chain):
            owned = owned_at(link, roots, self.globals)
            if owned is None:
                owned = Owned(link.type, 1 << bits, 1 << bits)
                bits += 1
                if isinstance(link, ir.Read):
                    roots[link.variable] = owned
                elif isinstance(link, ir.Field | ir.Index):
                    above[-1].parts[step_of(link)] = owned
                for outer in above:
                    outer.mask |= owned.bit
            above.append(owned)
        return bits

    def confine(self, body: list[ir.Stmt]) -> None:
        """An earlier module's global cannot own more parts, so updates of other parts go through a local copy."""
        result: list[ir.Stmt] = []
        for stmt in body:
            for block in ir.blocks(stmt):
                self.confine(block)
            match stmt:
                case ir.Assign(target=ir.Field(base=base) | ir.Index(base=base)) if not self.at(base):
                    root = ir.root(base)
                    outside = isinstance(root, ir.Global) and root in self.earlier_globals and not root.buffer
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

        def with_indexes_named(expr: ir.Expr) -> ir.Expr:
            if isinstance(expr, ir.Field):
                return fold.field(with_indexes_named(expr.base), expr.position, pos)
            return (
                fold.index(with_indexes_named(expr.base), named(expr.index), pos)
                if isinstance(expr, ir.Index)
                else expr
            )

        def redirected(expr: ir.Expr) -> ir.Expr:
            if isinstance(expr, ir.Field) and not self.at(expr.base):
                return fold.field(redirected(expr.base), expr.position, pos)
            if isinstance(expr, ir.Index) and not self.at(expr.base):
                return fold.index(redirected(expr.base), expr.index, pos)
            after.append(ir.Assign(pos, expr, copy := named(expr, mutable=True)))
            return copy

        value = named(stmt.value)
        update = ir.Assign(pos, redirected(with_indexes_named(stmt.target)), value)
        return [*before, update, *after]

    def at(self, expr: ir.Expr) -> Owned | None:
        return owned_at(expr, self.locals, self.globals)

    def bit(self, target: ir.Field | ir.Index) -> int:
        owned = self.at(target.base)
        return owned.bit if owned else 0

    def written_by(self, callees: Iterable[ir.Function]) -> int:
        mask = 0
        for callee in callees:
            mask |= through_calls(callee, self.own_writes.__getitem__, self.all_writes)
        return mask

    def summary(self, function: ir.Function) -> Summary:
        if function not in self.summaries:
            self.summaries[function] = unknown_summary(
                function
            )  # This stands for a hosted function, and in a recursion.
            types = [function.result, *(parameter.type for parameter in function.parameters)]
            if not function.hosted and any(is_aggregate(each) and each != NOTHING for each in types):
                summariser = Summariser(function, self.owned_by_locals(function), self.globals, self.summary)
                self.summaries[function] = summariser.summary(self.effects[function].results)
        return self.summaries[function]

    def lends(self, call: ir.Call, index: int, owned: Owned) -> bool:
        """Whether the callee can borrow this argument."""
        callees = [call.function, *(callee for arg in call.args[index + 1 :] for callee in arg.calls)]
        return self.summary(call.function).only_borrows(index, owned) and not self.written_by(callees) & owned.mask

    def owned_by_locals(self, function: ir.Function) -> dict[ir.Variable, Owned]:
        roots: dict[ir.Variable, Owned] = {}
        bits = self.bits
        for target in self.effects[function].updates:
            if isinstance(ir.root(target), ir.Local):
                bits = self.own(target.base, roots, bits)
        return roots

    def enter(self, function: ir.Function) -> None:
        """Finds what the function's locals own, and which of them borrow."""
        self.locals = self.owned_by_locals(function)
        effects = self.effects[function]
        if any(type(target) is ir.Read and is_aggregate(target.type) for target in effects.targets):
            self.find_borrowers(function.body, Counter(effects.reads))

    def lender(self, value: ir.Expr) -> Owned | None:
        """The object that a `let` of this value would borrow. It may be either of two that own the same parts."""
        if not isinstance(value, ir.Cond):
            return self.at(value)
        first, second = self.at(value.then), self.at(value.otherwise)
        return first.either(second) if first and second and first.covers(second) and second.covers(first) else None

    def find_borrowers(self, block: list[ir.Stmt], reads: Counter[ir.Variable]) -> None:
        for index, stmt in enumerate(block):
            for inner in ir.blocks(stmt):
                self.find_borrowers(inner, reads)
            match stmt:
                case ir.Assign(target=ir.Read(variable=ir.Local(mutable=False) as variable)):
                    owned = self.lender(stmt.value)
                    if owned and self.undisturbed(variable, reads[variable] - 1, owned, block[index + 1 :]):
                        self.locals[variable] = owned

    def undisturbed(self, variable: ir.Variable, uses: int, owned: Owned, rest: Sequence[ir.Stmt]) -> bool:
        """Whether all uses of a variable come before anything updates the object."""
        for stmt in rest:
            effects = effects_of([stmt])
            uses -= effects.reads.count(variable)
            writes = self.written_by(effects.calls)
            if uses or not isinstance(stmt, ir.Assign):  # An assignment reads before it writes.
                for target in effects.updates:
                    writes |= self.bit(target)
            if writes & owned.mask:
                return False
            if not uses:
                return True
        return False
