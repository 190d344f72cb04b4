"""Rebuilds a function's body, propagating constants and intervals, and putting small functions in line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING

from ptoref.asl.passes.facts import Facts, assuming
from ptoref.asl.passes.inline import Template
from ptoref.asl.semantics import fold, intervals, ir, terms
from ptoref.asl.semantics.symbolic import Term
from ptoref.asl.semantics.types import NOTHING, Type

if TYPE_CHECKING:
    from ptoref.asl.passes.optimiser import Optimiser


class Order(IntEnum):
    """What the current statement has evaluated so far, which limits what can be moved in front of it."""

    FREE = 0
    OBSERVED = 1  # a global was read or a check made: only what has no effects can move
    FIXED = 2  # a call was made, or this part may not run at all


def _observes(expr: ir.Expr) -> bool:
    return any(
        isinstance(part, ir.Within | ir.Fail) or (isinstance(part, ir.Read) and not fold.is_stable(part))
        for part in ir.walk(expr)
    )


def _order_after(order: Order, expr: ir.Expr) -> Order:
    if order == Order.FIXED or fold.has_call(expr):
        return Order.FIXED
    return Order.OBSERVED if order == Order.OBSERVED or _observes(expr) else Order.FREE


class Simplifier:
    def __init__(self, optimiser: Optimiser, body: Sequence[ir.Stmt], widths: dict[Hashable, Term]) -> None:
        self.optimiser = optimiser
        self.widths = widths
        self.assignments = Counter(
            ir.root(stmt.target) for stmt in ir.walk_statements(body) if isinstance(stmt, ir.Assign)
        )
        self.bindings: dict[ir.Variable, ir.Expr] = {}  # what stands for each of the old locals
        self.facts: Facts = {}
        self.checked: Facts = {}  # what will be known once the current statement has made its checks
        self.out: list[ir.Stmt] = []
        self.order = Order.FREE
        self.inlined_at: tuple[int, ...] = ()
        self.here: tuple[int, ...] = (0,)  # the current statement, and the calls that brought it here

    def type(self, type_: Type) -> Type:
        return terms.specialise(type_, self.widths) if self.widths else type_

    def declare(
        self, old: ir.Variable, within: intervals.Interval = intervals.ANYTHING, mutable: bool = False
    ) -> ir.Local:
        new = fold.local(old.name, self.type(old.type), old.pos, mutable, intervals.meet((old.lo, old.hi), within))
        self.bindings[old] = fold.read(new, old.pos)
        return new

    def emit(self, stmt: ir.Stmt) -> None:
        stmt.pos, stmt.inlined_at = self.here[0], self.here[1:]
        self.out.append(stmt)

    def expr(self, old: ir.Expr) -> ir.Expr:
        type_ = self.type(old.type)
        if isinstance(old, ir.Const):
            return fold.narrowed(old, type_, intervals.ANYTHING)
        known = fold.span(old) if type_ is old.type else intervals.meet(fold.span(old), intervals.of_type(type_))
        return fold.narrowed(self.rebuilt(old, type_), type_, known)

    def rebuilt(self, old: ir.Expr, type_: Type) -> ir.Expr:
        pos = old.pos
        match old:
            case ir.Read():
                return self.read(old)
            case ir.Prim(op="all" | "any"):
                return self.connective(old)
            case ir.Prim():
                return fold.prim(old.op, pos, *[self.expr(arg) for arg in old.args])
            case ir.Field():
                return fold.field(self.expr(old.base), old.position, pos)
            case ir.Call():
                return self.call(old, type_)
            case ir.Index():
                return fold.index(self.expr(old.base), self.expr(old.index), pos)
            case ir.Within():
                value, low, high = (
                    self.expr(old.value),
                    old.low and self.expr(old.low),
                    old.high and self.expr(old.high),
                )
                checked = fold.within(value, low, high, pos, old.message)
                if isinstance(value, ir.Read) and not value.variable.mutable and self.order != Order.FIXED:
                    self.checked[value.variable] = fold.span(checked)
                self.order = max(self.order, Order.FREE if checked is value else Order.OBSERVED)
                return checked
            case ir.Cond():
                test = self.expr(old.condition)
                if fold.is_const(test):
                    return self.expr(old.then if test.value else old.otherwise)
                return fold.cond(
                    type_, pos, test, self.given(test, True, old.then), self.given(test, False, old.otherwise)
                )
            case ir.Let():
                before = self.order
                lets = self.bind(old.variable, self.expr(old.value), before)
                return _wrapped(lets, self.expr(old.body))
            case ir.Construct():
                return fold.construct(type_, pos, [self.expr(item) for item in old.items])
            case ir.Fill():
                return fold.fill(type_, pos, self.expr(old.length), self.expr(old.element))
            case ir.Fail():
                details = [self.expr(detail) for detail in old.details]
                self.order = Order.FIXED
                return fold.fail(type_, pos, old.message, *details)
        raise TypeError(old)

    def read(self, old: ir.Read) -> ir.Expr:
        new: ir.Expr = old
        if isinstance(old.variable, ir.Local):
            if old.variable not in self.bindings:  # Only code that is never reached has lost its assignment.
                self.declare(old.variable, mutable=True)
            new = self.bindings[old.variable]
        if self.order == Order.FREE and not fold.is_stable(new) and _observes(new):
            self.order = Order.OBSERVED
        if not isinstance(new, ir.Read):
            return new
        known = intervals.meet(fold.span(new), self.facts.get(new.variable, intervals.ANYTHING))
        return fold.narrowed(fold.read(new.variable, old.pos), new.type, known)

    def given(self, condition: ir.Expr, holds: bool, old: ir.Expr) -> ir.Expr:
        """An expression that runs only if the condition has that value."""
        facts, order = self.facts, self.order
        self.facts, self.order = assuming(facts, condition, holds), Order.FIXED
        new = self.expr(old)
        self.facts, self.order = facts, _order_after(order, new)
        return new

    def connective(self, old: ir.Prim) -> ir.Expr:
        onward = old.op == "all"
        args = [self.expr(old.args[0])]
        facts = self.facts
        for arg in old.args[1:]:
            last = args[-1]
            if fold.is_const(last) and last.value != onward:
                break
            args.append(self.given(last, onward, arg))
            self.facts = assuming(self.facts, last, onward)
        self.facts = facts
        return fold.prim(old.op, old.pos, *args)

    def bind(self, old: ir.Variable, value: ir.Expr, before: Order) -> list[tuple[ir.Local, ir.Expr]]:
        """Names a value for the rest of one statement. Gives the Let that this takes, if any."""
        if fold.is_stable(value):
            self.bindings[old] = value
            return []
        new = self.declare(old, fold.span(value))
        if before == Order.FREE or (before == Order.OBSERVED and not fold.has_call(value)):
            self.emit(ir.Assign(0, fold.read(new, value.pos), value))
            self.order = before
            return []
        self.order = Order.FIXED
        return [(new, value)]

    def call(self, old: ir.Call, type_: Type) -> ir.Expr:
        before = self.order
        args = [self.expr(arg) for arg in old.args]
        function, args = self.optimiser.callee(old.function, args)
        call = fold.narrowed(ir.Call(type_, old.pos, function, args), type_, self.optimiser.returned(function))
        if (value := self.optimiser.precomputed(call)) is not None:
            return value
        # A call in a body that is being inlined has had its chance; it may be a recursion.
        template = None if function is old.function else self.optimiser.templates.get(function)
        if template:
            movable = before == Order.FREE or (
                before == Order.OBSERVED and not template.has_effects and not fold.has_call(*args)
            )
            if movable or not template.body:
                return self.inline(function, template, args, before, old.pos)
        self.order = Order.FIXED
        return call

    def inline(
        self, function: ir.Function, template: Template, args: list[ir.Expr], before: Order, pos: int
    ) -> ir.Expr:
        inner = Simplifier(self.optimiser, template.body, {})
        inner.facts, inner.out, inner.order = self.facts, self.out, before
        inner.here = inner.inlined_at = self.here
        calls = fold.has_call(*args)
        lets = []
        for parameter, arg in zip(function.parameters, args, strict=True):
            late = calls or parameter in template.late
            if template.uses[parameter] <= 1 and fold.is_inert(arg) and not (late and _observes(arg)):
                inner.bindings[parameter] = arg
            else:
                lets += inner.bind(parameter, arg, inner.order)
        order = inner.order
        inner.statements(template.body)
        inner.order, inner.here, inner.checked = order, self.here, self.checked
        value = inner.expr(template.value) if template.value else ir.Const(NOTHING, pos, ())
        self.order = inner.order
        if before == Order.FREE:
            self.facts = inner.facts
        return _wrapped(lets, value)

    def block(self, body: Sequence[ir.Stmt], facts: Facts) -> tuple[list[ir.Stmt], Facts]:
        """The new statements, and the facts at their end."""
        saved = self.out, self.facts, self.here, self.checked
        self.out, self.facts, self.checked = [], facts, {}
        self.statements(body)
        result = self.out, self.facts
        self.out, self.facts, self.here, self.checked = saved
        return result

    def statements(self, body: Sequence[ir.Stmt]) -> None:
        for stmt in body:
            start = len(self.out)
            self.order, self.here = Order.FREE, (stmt.pos, *stmt.inlined_at, *self.inlined_at)
            self.statement(stmt)
            self.trust_checks()
            for index in range(start, len(self.out)):
                if ir.ends(self.out[index : index + 1]):
                    del self.out[index + 1 :]
                    return

    def trust_checks(self) -> None:
        for variable, interval in self.checked.items():
            self.facts = self.facts | {variable: intervals.meet(interval, self.facts.get(variable, intervals.ANYTHING))}
        self.checked.clear()

    def statement(self, stmt: ir.Stmt) -> None:
        pos = stmt.pos
        match stmt:
            case ir.Assign():
                self.assign(stmt.target, self.expr(stmt.value))
            case ir.If():
                self.branch(stmt)
            case ir.Return():
                self.emit(ir.Return(pos, stmt.value and self.expr(stmt.value)))
            case ir.Evaluate():
                value = self.expr(stmt.value)
                if not fold.is_inert(value):
                    self.emit(ir.Evaluate(pos, value))
            case ir.Unpack():
                value = self.expr(stmt.value)
                if isinstance(value, ir.Const | ir.Construct):
                    for position, target in enumerate(stmt.targets):
                        self.define(
                            target,
                            value.items[position]
                            if isinstance(value, ir.Construct)
                            else fold.field(value, position, pos),
                        )
                else:
                    self.emit(ir.Unpack(pos, [self.declare(target) for target in stmt.targets], value))
            case ir.For():
                first, last = self.expr(stmt.first), self.expr(stmt.last)
                low, high = (first.lo, last.hi) if stmt.step > 0 else (last.lo, first.hi)
                variable = self.declare(stmt.variable, (low, high))
                never = low is not None and high is not None and low > high
                body = [] if never else self.block(stmt.body, self.facts)[0]
                if body or not (fold.is_inert(first) and fold.is_inert(last)):
                    self.emit(ir.For(pos, variable, first, last, stmt.step, body))
            case ir.While():
                self.order = Order.FIXED
                test = self.expr(stmt.condition)
                if not fold.is_const(test) or test.value:
                    self.emit(ir.While(pos, test, self.block(stmt.body, assuming(self.facts, test, True))[0]))
            case ir.Try():
                body = self.block(stmt.body, self.facts)[0]
                handlers = [
                    ir.Handler(
                        old.type, old.variable and self.declare(old.variable), self.block(old.body, self.facts)[0]
                    )
                    for old in stmt.handlers
                ]
                self.emit(ir.Try(pos, body, handlers))
            case ir.Throw():
                self.emit(ir.Throw(pos, self.expr(stmt.value)))
            case ir.Print():
                self.emit(ir.Print(pos, self.expr(stmt.text)))
            case ir.Pragma():
                self.order = Order.FIXED
                self.emit(ir.Pragma(pos, stmt.name, [self.expr(arg) for arg in stmt.args]))
            case ir.Break():
                self.emit(ir.Break(pos))

    def define(self, old: ir.Variable, value: ir.Expr) -> None:
        """The only assignment of a local."""
        if isinstance(value, ir.Const) or (isinstance(value, ir.Read) and not value.variable.mutable):
            if isinstance(value, ir.Read) and isinstance(value.variable, ir.Local) and value.variable.name == "t":
                value.variable.name = old.name
            self.bindings[old] = value
        else:
            self.emit(ir.Assign(0, fold.read(self.declare(old, fold.span(value)), value.pos), value))

    def assign(self, target: ir.Expr, value: ir.Expr) -> None:
        if (
            isinstance(target, ir.Read)
            and isinstance(target.variable, ir.Local)
            and self.assignments[target.variable] == 1
        ):
            self.define(target.variable, value)
        else:
            self.emit(ir.Assign(0, self.target(target), value))

    def target(self, old: ir.Expr) -> ir.Expr:
        if isinstance(old, ir.Field):
            return fold.field(self.target(old.base), old.position, old.pos)
        if isinstance(old, ir.Index):
            return fold.index(self.target(old.base), self.expr(old.index), old.pos)
        assert isinstance(old, ir.Read)
        if isinstance(old.variable, ir.Global):
            return fold.read(old.variable, old.pos)
        if old.variable not in self.bindings:
            self.declare(old.variable, mutable=True)
        return self.bindings[old.variable]

    def branch(self, stmt: ir.If) -> None:
        arms: list[tuple[ir.Expr, list[ir.Stmt]]] = []
        onward: list[Facts] = []  # the facts at the end of each branch that has one
        last, start = stmt.otherwise, self.facts
        for old, body in stmt.arms:
            self.order = Order.FIXED if arms else Order.FREE
            test = self.expr(old)
            self.trust_checks()
            if fold.is_const(test):
                if test.value:
                    last = body
                    break
                continue
            new, facts = self.block(body, assuming(self.facts, test, True))
            arms.append((test, new))
            onward += [] if ir.ends(new) else [facts]
            self.facts = assuming(self.facts, test, False)
        otherwise, facts = self.block(last, self.facts)
        onward += [] if ir.ends(otherwise) else [facts]
        self.facts = onward[0] if len(onward) == 1 else start
        while arms and not otherwise and not arms[-1][1] and fold.is_inert(arms[-1][0]):
            arms.pop()
        if len(arms) == 1 and otherwise and not arms[0][1]:
            arms, otherwise = [(fold.prim("not", stmt.pos, arms[0][0]), otherwise)], []
        if arms:
            self.emit(ir.If(stmt.pos, arms, otherwise))
        else:
            self.out += otherwise


def _wrapped(lets: Sequence[tuple[ir.Local, ir.Expr]], body: ir.Expr) -> ir.Expr:
    for variable, value in reversed(lets):
        body = fold.let(variable, value, body)
    return body
