"""Rebuilds a function's body, propagating constants and intervals, and putting small functions in line."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from ptoref.asl.passes import inline
from ptoref.asl.passes.facts import Facts, assuming
from ptoref.asl.semantics import bounds, fold, intervals, ir, terms
from ptoref.asl.semantics.symbolic import Term
from ptoref.asl.semantics.types import NOTHING, Type

# What the current statement has evaluated so far, which limits what can be moved in front of it.
FREE = 0
OBSERVED = 1  # a global was read or a check made: only what has no effects can move
FIXED = 2  # a call was made, or this part may not run at all

_OBSERVES = ir.FAILS | ir.READS_STATE
_MAY_SIMPLIFY = ir.CALLS | ir.FAILS | ir.USES_LOCALS


class Summary(NamedTuple):
    """What its callers know of an optimised function."""

    returned: intervals.Interval
    is_closed: bool = False  # it depends on nothing but its arguments, and changes nothing
    may_throw: bool = True
    template: inline.Template | None = None
    update: inline.Update | None = None


UNKNOWN = Summary(intervals.ANYTHING)


class Simplifier:
    def __init__(
        self,
        make_call: Callable[[ir.Function, list[ir.Expr], Type, int], ir.Expr],
        summaries: Mapping[ir.Function, Summary],
        reassigned: set[ir.Variable | None],
        widths: dict[Hashable, Term],
    ) -> None:
        """`reassigned` describes the body to rebuild, and `widths` has the constants for its `{N}` parameters."""
        self.make_call, self.summaries, self.reassigned, self.widths = make_call, summaries, reassigned, widths
        self.bindings: dict[ir.Variable, ir.Expr] = {}  # what stands for each of the old locals
        self.facts: Facts = {}
        self.checked: Facts = {}  # what will be known once the current statement has made its checks
        self.out: list[ir.Stmt] = []
        self.order = FREE
        self.exempt_size = 0  # of the templates that have been inlined
        self.inlined_at: tuple[int, ...] = ()
        self.here: tuple[int, ...] = (0,)  # the current statement, and the calls that brought it here

    def type(self, type_: Type) -> Type:
        return terms.substitute_in_type(type_, self.widths) if self.widths else type_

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
        type_, known = old.type, (old.lo, old.hi)
        if self.widths:
            type_ = self.type(type_)
            known = known if type_ is old.type else intervals.meet(known, bounds.of_type(type_))
        elif not old.effects & _MAY_SIMPLIFY:  # Constants and globals alone were folded when it was built.
            if old.effects and self.order == FREE:
                self.order = OBSERVED
            return old
        new = self.read(old) if type(old) is ir.Read else self.rebuilt(old, type_)
        return new if type_ is new.type and known == (new.lo, new.hi) else fold.narrowed(new, type_, known)

    def rebuilt(self, old: ir.Expr, type_: Type) -> ir.Expr:
        pos = old.pos
        match old:
            case ir.Prim():
                if old.op in ("all", "any"):
                    return self.connective(old)
                return fold.prim(old.op, pos, *[self.expr(arg) for arg in old.args])
            case ir.Field():
                return fold.field(self.expr(old.base), old.position, pos)
            case ir.Call():
                return self.call(old, type_)
            case ir.Index():
                return fold.index(self.expr(old.base), self.expr(old.index), pos)
            case ir.Within():
                value = self.expr(old.value)
                low, high = old.low and self.expr(old.low), old.high and self.expr(old.high)
                checked = fold.within(value, low, high, pos, old.message)
                if isinstance(value, ir.Read) and not value.variable.mutable and self.order != FIXED:
                    self.checked[value.variable] = fold.span(checked)
                self.order = max(self.order, FREE if checked is value else OBSERVED)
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
                self.order = FIXED
                return fold.fail(type_, pos, old.message, *details)
        assert isinstance(old, ir.Const)
        return old

    def read(self, old: ir.Read) -> ir.Expr:
        new = self.bindings.get(old.variable) or self.unbound(old)
        if self.order == FREE and new.effects & _OBSERVES:
            self.order = OBSERVED
        if type(new) is not ir.Read:
            return new
        variable = new.variable
        moved = ir.Read(new.type, old.pos, variable, lo=new.lo, hi=new.hi)
        return fold.narrowed(moved, new.type, self.facts[variable]) if variable in self.facts else moved

    def unbound(self, old: ir.Read) -> ir.Expr:
        """A global, or a local that has not been assigned yet."""
        if isinstance(old.variable, ir.Global):
            return old
        self.declare(old.variable, mutable=True)
        return self.bindings[old.variable]

    def given(self, condition: ir.Expr, holds: bool, old: ir.Expr) -> ir.Expr:
        """An expression that runs only if the condition has that value."""
        facts, order = self.facts, self.order
        self.facts, self.order = assuming(facts, condition, holds), FIXED
        new = self.expr(old)
        self.facts = facts
        self.order = max(order, FIXED if new.calls else OBSERVED if new.effects & _OBSERVES else FREE)
        return new

    def connective(self, old: ir.Prim) -> ir.Expr:
        continues_if = old.op == "all"
        args = [self.expr(old.args[0])]
        facts = self.facts
        for arg in old.args[1:]:
            last = args[-1]
            if fold.is_const(last) and last.value != continues_if:
                break
            args.append(self.given(last, continues_if, arg))
            self.facts = assuming(self.facts, last, continues_if)
        self.facts = facts
        return fold.prim(old.op, old.pos, *args)

    def bind(self, old: ir.Variable, value: ir.Expr, before: int) -> list[tuple[ir.Local, ir.Expr]]:
        """Names a value for the rest of one statement: by an assignment in front, or else by the Let that it gives."""
        if fold.is_stable(value):
            self.bindings[old] = value
            return []
        new = self.declare(old, fold.span(value))
        if before == FREE or (before == OBSERVED and not value.calls):
            self.emit(ir.Assign(0, fold.read(new, value.pos), value))
            self.order = before
            return []
        self.order = FIXED
        return [(new, value)]

    def call(self, old: ir.Call, type_: Type) -> ir.Expr:
        before = self.order
        call = self.make_call(old.function, [self.expr(arg) for arg in old.args], type_, old.pos)
        if not isinstance(call, ir.Call):
            return call
        # A call that remains in an inlined body was considered when that body was optimised, and may be recursive.
        if call.function is not old.function and (template := self.summaries[call.function].template):
            movable = before == FREE or (
                before == OBSERVED and not template.has_effects and not fold.has_call(*call.args)
            )
            if movable or not template.body:
                return self.inlined(call, template, before)
        self.order = FIXED
        return call

    def for_callee(self, reassigned: set[ir.Variable | None]) -> Simplifier:
        """A simplifier that rebuilds a callee's body in front of the current statement."""
        inner = Simplifier(self.make_call, self.summaries, reassigned, {})
        inner.facts, inner.out = self.facts, self.out
        inner.here = inner.inlined_at = self.here
        return inner

    def inlined(self, call: ir.Call, template: inline.Template, before: int) -> ir.Expr:
        inner = self.for_callee(template.reassigned)
        inner.order = before
        self.exempt_size += template.exempt_size
        lets = []
        for parameter, arg in zip(call.function.parameters, call.args, strict=True):
            late = len(call.calls) > 1 or parameter in template.late
            if template.reads.count(parameter) <= 1 and fold.is_inert(arg) and not (late and arg.effects & _OBSERVES):
                inner.bindings[parameter] = arg
            else:
                lets += inner.bind(parameter, arg, inner.order)
        order = inner.order
        inner.statements(template.body)
        inner.order, inner.here, inner.checked = order, self.here, self.checked
        value = inner.expr(template.value) if template.value else ir.Const(NOTHING, call.pos, ())
        self.order = inner.order
        if before == FREE:
            self.facts = inner.facts
        return _wrapped(lets, value)

    def updated_in_place(self, place: ir.Expr, call: ir.Call) -> bool:
        """Does `place = F(place, ...)` without copying, if F only gives a changed copy of that argument."""
        if not (update := self.summaries[call.function].update):
            return False
        parameters = call.function.parameters
        at = parameters.index(update.parameter)
        later_callees = [self.summaries[callee] for arg in call.args[at + 1 :] for callee in arg.calls]
        may_change = place.effects & ir.READS_STATE and not all(callee.is_closed for callee in later_callees)
        if may_change or not _is_same_place(place, call.args[at]):
            return False
        inner = self.for_callee(inline.reassigned(update.body) | {update.copy})
        for parameter, arg in zip(parameters, call.args, strict=True):
            if parameter is not update.parameter:
                inner.define(parameter, arg)
        inner.bindings[update.parameter] = inner.bindings[update.copy] = place
        inner.statements(update.body)
        return True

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
            self.order, self.here = FREE, (stmt.pos, *stmt.inlined_at, *self.inlined_at)
            self.statement(stmt)
            if self.checked:
                self.trust_checks()
            for index in range(start, len(self.out)):
                if type(self.out[index]) is not ir.Assign and ir.ends(self.out[index : index + 1]):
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
                self.order = FIXED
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
                self.order = FIXED
                self.emit(ir.Pragma(pos, stmt.name, [self.expr(arg) for arg in stmt.args]))
            case ir.Break():
                self.emit(ir.Break(pos))

    def define(self, old: ir.Variable, value: ir.Expr) -> None:
        """Rebuilds the only assignment of a local. A constant or an immutable variable just takes the local's place."""
        if isinstance(value, ir.Const) or (isinstance(value, ir.Read) and not value.variable.mutable):
            if isinstance(value, ir.Read) and isinstance(value.variable, ir.Local) and value.variable.name == "t":
                value.variable.name = old.name
            self.bindings[old] = value
        else:
            self.emit(ir.Assign(0, fold.read(self.declare(old, fold.span(value)), value.pos), value))

    def assign(self, target: ir.Expr, value: ir.Expr) -> None:
        if type(target) is ir.Read and type(target.variable) is ir.Local and target.variable not in self.reassigned:
            self.define(target.variable, value)
            return
        place = self.target(target)
        if type(value) is not ir.Call or not self.updated_in_place(place, value):
            self.emit(ir.Assign(0, place, value))

    def target(self, old: ir.Expr) -> ir.Expr:
        if not old.effects & _MAY_SIMPLIFY:
            return old
        if isinstance(old, ir.Field):
            return fold.field(self.target(old.base), old.position, old.pos)
        if isinstance(old, ir.Index):
            return fold.index(self.target(old.base), self.expr(old.index), old.pos)
        assert isinstance(old, ir.Read)
        return self.bindings.get(old.variable) or self.unbound(old)

    def branch(self, stmt: ir.If) -> None:
        arms: list[tuple[ir.Expr, list[ir.Stmt]]] = []
        at_ends: list[Facts] = []  # the facts at the end of each branch that has one
        last, start = stmt.otherwise, self.facts
        for old, body in stmt.arms:
            self.order = FIXED if arms else FREE
            test = self.expr(old)
            self.trust_checks()
            if fold.is_const(test):
                if test.value:
                    last = body
                    break
                continue
            new, facts = self.block(body, assuming(self.facts, test, True))
            arms.append((test, new))
            at_ends += [] if ir.ends(new) else [facts]
            self.facts = assuming(self.facts, test, False)
        otherwise, facts = self.block(last, self.facts)
        at_ends += [] if ir.ends(otherwise) else [facts]
        self.facts = at_ends[0] if len(at_ends) == 1 else start
        # Drop the empty arms at the end, and turn `if c then pass; else ...` round.
        while arms and not otherwise and not arms[-1][1] and fold.is_inert(arms[-1][0]):
            arms.pop()
        if len(arms) == 1 and otherwise and not arms[0][1]:
            arms, otherwise = [(fold.prim("not", stmt.pos, arms[0][0]), otherwise)], []
        if arms:
            self.emit(ir.If(stmt.pos, arms, otherwise))
        else:
            self.out += otherwise


def _is_same_place(one: ir.Expr, other: ir.Expr) -> bool:
    """Whether both are sure to name the same part of a variable, however that is updated."""
    match one, other:
        case ir.Read(), ir.Read():
            return one.variable is other.variable
        case ir.Const(), ir.Const():
            return bool(one.value == other.value)
        case ir.Field(), ir.Field():
            return one.position == other.position and _is_same_place(one.base, other.base)
        case ir.Index(), ir.Index() if fold.is_stable(one.index):
            return _is_same_place(one.index, other.index) and _is_same_place(one.base, other.base)
    return False


def _wrapped(lets: Sequence[tuple[ir.Local, ir.Expr]], body: ir.Expr) -> ir.Expr:
    for variable, value in reversed(lets):
        body = fold.let(variable, value, body)
    return body
