"""Runs IR on what is known, and leaves a residue of code for the rest."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from ptoref.asl import fold, intervals, ir
from ptoref.asl.specialise import values
from ptoref.asl.specialise.effects import EffectsOf
from ptoref.asl.specialise.residue import Residue
from ptoref.asl.specialise.values import Parts, Value
from ptoref.asl.types import BOOLEAN, NOTHING, Type

Locals = dict[ir.Variable, Value]
Arm = Callable[[Locals], Value]

_VOID = ir.Const(NOTHING, 0, ())
_MAX_UNROLLED = 32
_MAX_DEPTH = 24
_MAX_FORKS = 300  # within one outermost call
_MAX_NESTED_FORKS = 64  # Each may be a level of indentation, of which Python allows 100.
_SMALL = 150  # expressions in a function that is worth a look even if it touches nothing that is followed


class Unreached(Exception):
    """Control does not get past the code that was just left."""


class _Unsuited(Exception):
    """The function that is being followed is better called."""


class Evaluator:
    def __init__(
        self,
        effects: EffectsOf,
        constants: Mapping[ir.Global, ir.Const],
        followed: Collection[ir.Global],
        volatile: Collection[ir.Global],
    ) -> None:
        """Calls that use a `followed` global are put in line. The host's functions may write the `volatile` ones."""
        self.effects, self.constants, self.followed, self.volatile = effects, constants, set(followed), set(volatile)
        self.residue = Residue()
        self.depth = self.forks = self.nested_forks = 0
        self.cold = False  # on the way to a throw, where only the size of the code matters

    def call(self, function: ir.Function, args: list[Value], type_: Type, pos: int) -> Value:
        if self.is_worth_following(function, args):
            outer, self.residue = self.residue, self.residue.fork()
            self.forks = self.forks if self.depth else 0
            self.depth += 1
            try:
                names: Locals = {
                    p: self.residue.kept(arg, p.name) for p, arg in zip(function.parameters, args, strict=True)
                }
                return self.statements(function.body, names)
            except _Unsuited:
                self.residue = outer.fork()
            finally:
                self.depth -= 1
                outer.code += self.residue.code
                outer.resume(self.residue)
                self.residue = outer
        return self.leave_call(function, args, type_, pos)

    def is_worth_following(self, function: ir.Function, args: list[Value]) -> bool:
        if self.cold or function.hosted or function.noreturn or function.kernel_work or self.depth > _MAX_DEPTH:
            return False
        effects = self.effects[function]
        return (
            effects.size <= _SMALL or bool(effects.uses & self.followed) or all(isinstance(a, ir.Const) for a in args)
        )

    def leave_call(self, function: ir.Function, args: list[Value], type_: Type, pos: int) -> Value:
        effects, residue = self.effects[function], self.residue
        residue.flush_all(None if function.noreturn else effects.uses)
        low, high = intervals.of_type(type_)
        call = ir.Call(type_, pos, function, [residue.whole(arg) for arg in args], lo=low, hi=high)
        result = _VOID if type_ == NOTHING else fold.read(fold.holder(call), pos)
        stmt: ir.Stmt = ir.Evaluate(pos, call) if result is _VOID else ir.Assign(pos, result, call)
        for variable in effects.writes | (self.volatile if effects.calls_host else set()):
            residue.learn(variable, [], None)

        unwinding = residue.fork()
        if effects.throws:
            unwinding.flush_all()
        if unwinding.code:
            thrown = fold.local("thrown", NOTHING, pos)
            stmt = ir.Try(
                pos, [stmt], [ir.Handler(None, thrown, [*unwinding.code, ir.Throw(pos, fold.read(thrown, pos))])]
            )
        residue.code.append(stmt)
        if function.noreturn:
            raise Unreached
        return result

    def expr(self, expr: ir.Expr, names: Locals) -> Value:
        value = self.residue.refined(self.evaluated(expr, names))
        return value if isinstance(value, Parts) else fold.narrowed(value, expr.type, fold.span(expr))

    def scalar(self, expr: ir.Expr, names: Locals) -> ir.Expr:
        return self.residue.whole(self.expr(expr, names))

    def evaluated(self, expr: ir.Expr, names: Locals) -> Value:
        pos = expr.pos
        match expr:
            case ir.Const():
                return expr
            case ir.Read(variable=ir.Local() as variable):
                if variable not in names:
                    raise _Unsuited
                return names[variable]
            case ir.Read() | ir.Field() | ir.Index():
                return self.access(expr, names)
            case ir.Prim(op="all" | "any", args=[first, *others]):
                rest = others[0] if len(others) == 1 else ir.Prim(BOOLEAN, pos, expr.op, others)
                decided = fold.const(expr.op == "any", pos)
                arms = (decided, rest) if expr.op == "any" else (rest, decided)
                return self.evaluated(ir.Cond(BOOLEAN, pos, first, *arms), names)
            case ir.Prim():
                return fold.prim(expr.op, pos, *[self.scalar(arg, names) for arg in expr.args])
            case ir.Call():
                return self.call(expr.function, [self.expr(arg, names) for arg in expr.args], expr.type, pos)
            case ir.Cond():
                test = self.scalar(expr.condition, names)
                return self.branch(test, partial(self.expr, expr.then), partial(self.expr, expr.otherwise), names)
            case ir.Let():
                names[expr.variable] = self.residue.kept(self.expr(expr.value, names), expr.variable.name)
                return self.expr(expr.body, names)
            case ir.Construct():
                return values.from_parts(expr.type, [self.residue.kept(self.expr(item, names)) for item in expr.items])
            case ir.Fill():
                filled = fold.fill(expr.type, pos, self.scalar(expr.length, names), self.scalar(expr.element, names))
                return self.residue.kept(filled)
            case ir.Within():
                value = self.scalar(expr.value, names)
                low, high = (end and self.scalar(end, names) for end in (expr.low, expr.high))
                checked = fold.within(value, low, high, pos, expr.message)
                return value if checked is value else self.residue.bind(checked)
            case ir.Fail():
                details = [self.scalar(detail, names) for detail in expr.details]
                self.residue.code.append(ir.Evaluate(pos, fold.fail(expr.type, pos, expr.message, *details)))
                raise Unreached
        raise TypeError(expr)

    def access(self, expr: ir.Expr, names: Locals) -> Value:
        base, steps = _chain(expr)
        variable = base.variable if isinstance(base, ir.Read) else None
        if isinstance(variable, ir.Global) and variable not in self.constants:
            if any(self.effects[call.function].writes for call in _calls(steps)):
                raise _Unsuited  # The variable is read before its subscripts.
            path, place = self.locate(variable, steps, names)
            if place is None:
                return self.residue.read(variable, path)
            self.residue.flush(variable, path)
            return self.residue.bind(place)
        value = self.constants[variable] if isinstance(variable, ir.Global) else self.expr(base, names)
        for step in steps:
            subscript = self.subscript(step, names)
            if isinstance(subscript, int):
                value = values.part(value, subscript) or _VOID
            else:
                value = fold.index(self.residue.whole(value), subscript, step.pos)
        return value

    def subscript(self, step: ir.Field | ir.Index, names: Locals) -> int | ir.Expr:
        """A position, if it is known and the whole can be taken apart."""
        if isinstance(step, ir.Field):
            return step.position
        index, parts = self.scalar(step.index, names), values.part_types(step.base.type)
        return index.value if parts and fold.is_const(index) and 0 <= index.value < len(parts) else index

    def locate(
        self, variable: ir.Variable, steps: Sequence[ir.Field | ir.Index], names: Locals
    ) -> tuple[list[int], ir.Expr | None]:
        """The positions as far as they are known and, unless that is all the way, the place as an expression."""
        path: list[int] = []
        place: ir.Expr = fold.read(variable, variable.pos)
        is_known = True
        for step in steps:
            subscript = self.subscript(step, names)
            if isinstance(subscript, int):
                place = values.select(place, subscript)
                path += [subscript] * is_known
            else:
                place, is_known = fold.index(place, subscript, step.pos), False
        return path, None if is_known else place

    def assign(self, target: ir.Expr, value: Value, names: Locals) -> None:
        base, steps = _chain(target)
        assert isinstance(base, ir.Read)
        variable = base.variable
        value = self.residue.kept(value, variable.name.lower())
        path, place = self.locate(variable, steps, names)
        if isinstance(variable, ir.Local):
            if place is not None or (path and variable not in names):
                raise _Unsuited
            names[variable] = values.with_part(names.get(variable), variable.type, path, value) or _VOID
        elif isinstance(variable, ir.Global) and place is None:
            self.residue.write(variable, path, value)
        elif isinstance(variable, ir.Global) and place is not None:
            self.residue.flush(variable, path)
            self.residue.code.append(ir.Assign(target.pos, place, self.residue.whole(value)))
            self.residue.learn(variable, path, None)

    def statements(self, body: Sequence[ir.Stmt], names: Locals) -> Value:
        """Gives what a Return among them does."""
        pending = list(reversed(body))
        while pending:
            match stmt := pending.pop():
                case ir.Assign():
                    self.assign(stmt.target, self.expr(stmt.value, names), names)
                case ir.Unpack():
                    items = self.residue.kept(self.expr(stmt.value, names))
                    names |= {target: values.part(items, n) or _VOID for n, target in enumerate(stmt.targets)}
                case ir.Evaluate():
                    self.expr(stmt.value, names)
                case ir.Return():
                    return self.expr(stmt.value, names) if stmt.value else _VOID
                case ir.If(arms=[(condition, then), *others]):
                    otherwise = [ir.If(stmt.pos, others, stmt.otherwise)] if others else stmt.otherwise
                    test = self.scalar(condition, names)
                    if fold.is_const(test):
                        pending += reversed(then if test.value else otherwise)
                        continue
                    # With a Return in it, a branch has to go all the way to the end of the function.
                    rest = pending[::-1] if ir.returns([stmt]) else None
                    arms = (partial(self.arm, [*block, *(rest or ())]) for block in (then, otherwise))
                    result = self.branch(test, next(arms), next(arms), names)
                    if rest is not None:
                        return result
                case ir.For():
                    pending += reversed(self.unrolled(stmt, names))
                case ir.Try():
                    self.attempt(stmt, names)
                case ir.Throw():
                    thrown = self.scalar(stmt.value, names)
                    self.residue.flush_all()
                    self.residue.code.append(ir.Throw(stmt.pos, thrown))
                    raise Unreached
                case ir.Pragma():
                    pass
                case _:
                    raise _Unsuited
        return _VOID

    def arm(self, body: Sequence[ir.Stmt], names: Locals) -> Value:
        cold = self.cold
        self.cold = cold or (ir.ends(body) and not ir.returns(body))
        try:
            return self.statements(body, names)
        finally:
            self.cold = cold

    def unrolled(self, loop: ir.For, names: Locals) -> list[ir.Stmt]:
        first, last = self.scalar(loop.first, names), self.scalar(loop.last, names)
        if not (fold.is_const(first) and fold.is_const(last)) or abs(last.value - first.value) >= _MAX_UNROLLED:
            raise _Unsuited
        counter = fold.read(loop.variable, loop.pos)
        turns = range(first.value, last.value + loop.step, loop.step)
        return [stmt for n in turns for stmt in (ir.Assign(loop.pos, counter, fold.const(n, loop.pos)), *loop.body)]

    def attempt(self, stmt: ir.Try, names: Locals) -> None:
        """Only for handlers that throw again. Whatever throws has stored everything first."""
        if ir.returns([stmt]) or not all(ir.ends(handler.body) for handler in stmt.handlers):
            raise _Unsuited
        outer, handlers = self.residue, []
        try:
            for old in stmt.handlers:
                self.residue = Residue()
                visible = {variable: value for variable, value in names.items() if not variable.mutable}
                caught = old.variable and fold.local(old.variable.name, old.variable.type, stmt.pos)
                if old.variable and caught:
                    visible[old.variable] = fold.read(caught, stmt.pos)
                self.outcome(partial(self.arm, old.body), visible)
                handlers.append(ir.Handler(old.type, caught, self.residue.code))
            self.residue = outer.fork()
            self.statements(stmt.body, names)
        finally:
            outer.code.append(ir.Try(stmt.pos, self.residue.code, handlers))
            outer.resume(self.residue)
            self.residue = outer

    def outcome(self, arm: Arm, names: Locals) -> Value | None:
        try:
            return arm(names)
        except Unreached:
            return None

    def branch(self, test: ir.Expr, then: Arm, otherwise: Arm, names: Locals) -> Value:
        if fold.is_const(test):
            return (then if test.value else otherwise)(names)
        self.forks += 1
        if self.forks > _MAX_FORKS or self.nested_forks == _MAX_NESTED_FORKS:
            raise _Unsuited
        outer, ends = self.residue, []
        self.nested_forks += 1
        try:
            for holds, arm in ((True, then), (False, otherwise)):
                self.residue, inner = outer.fork(), dict(names)
                self.residue.assume(test, holds)
                ends.append((self.outcome(arm, inner), inner, self.residue))
        finally:
            self.residue = outer
            self.nested_forks -= 1
        (a, a_names, first), (b, b_names, second) = ends

        if a is None or b is None:
            if b is None:
                test, first, second, b, b_names = fold.prim("not", test.pos, test), second, first, a, a_names
            outer.code += [ir.If(test.pos, [(test, first.code)], []), *second.code]
            outer.resume(second)
            if b is None:
                raise Unreached
            names.update(b_names)
            return b

        outer.merge(first, second)
        both = [(name, a_names[name], b_names[name]) for name in a_names if name in b_names]
        is_simple = not first.code and not second.code
        choose = partial(_chosen, test) if is_simple else partial(_joined, first, second)
        names.clear()
        names.update({name: outer.kept(_combined(x, y, choose)) for name, x, y in both})
        result = _combined(a, b, choose)
        if not is_simple:
            outer.code.append(ir.If(test.pos, [(test, first.code)], second.code))
        return result


def _combined(a: Value, b: Value, choose: Callable[[ir.Expr, ir.Expr], ir.Expr]) -> Value:
    """One value for the two that branches give."""
    if values.same(a, b):
        return a
    if isinstance(a, Parts) or isinstance(b, Parts):
        count = len(a.items if isinstance(a, Parts) else b.items)  # type: ignore[union-attr]
        pairs = ((values.part(a, n) or _VOID, values.part(b, n) or _VOID) for n in range(count))
        return Parts(a.type, [_combined(x, y, choose) for x, y in pairs])
    return choose(a, b)


def _chosen(test: ir.Expr, a: ir.Expr, b: ir.Expr) -> ir.Expr:
    return fold.cond(a.type, test.pos, test, a, b)


def _joined(first: Residue, second: Residue, a: ir.Expr, b: ir.Expr) -> ir.Expr:
    variable = ir.Local("either", a.type, a.pos, True, *intervals.hull(fold.span(a), fold.span(b)))
    first.code.append(ir.Assign(a.pos, fold.read(variable, a.pos), a))
    second.code.append(ir.Assign(b.pos, fold.read(variable, b.pos), b))
    return fold.read(variable, a.pos)


def _chain(expr: ir.Expr) -> tuple[ir.Expr, list[ir.Field | ir.Index]]:
    steps: list[ir.Field | ir.Index] = []
    while isinstance(expr, ir.Field | ir.Index):
        steps.insert(0, expr)
        expr = expr.base
    return expr, steps


def _calls(steps: Sequence[ir.Field | ir.Index]) -> list[ir.Call]:
    subscripts = ir.walk(*(step.index for step in steps if isinstance(step, ir.Index)))
    return [expr for expr in subscripts if isinstance(expr, ir.Call)]
