"""Writes functions and their statements as Python."""

from __future__ import annotations

from collections.abc import Sequence

from ptoref.asl.emit import dispatch
from ptoref.asl.emit.expressions import Binds, ExpressionWriter
from ptoref.asl.emit.shared import require_length_in_limit, tuple_of
from ptoref.asl.semantics import fold, ir

Arms = list[tuple[ir.Expr, list[ir.Stmt]]]
Line = tuple[str, tuple[int, ...]]  # the text, and the places in the ASL that it is for, innermost first

# Python nests each `elif` in the one before, and has limits on nesting.
_MAX_ARMS = 100
_MAX_TABLE = 1024


class FunctionWriter(ExpressionWriter):
    def function(self, function: ir.Function) -> list[Line]:
        self.lines: list[Line] = []
        self.depth = 0
        self.places: tuple[int, ...] = (function.pos,)
        self.rebound: dict[str, None] = {}
        self.ownership.enter(function)
        for variable, owned in self.ownership.locals.items():
            require_length_in_limit(owned, variable.pos)
        self.line(f"def {function.symbol}({', '.join(map(self.name, function.parameters))}):")
        self.block(function.body)
        if self.rebound:
            self.lines.insert(1, (f"    global {', '.join(self.rebound)}", ()))
        return self.lines

    def line(self, text: str) -> None:
        self.lines.append(("    " * self.depth + text, self.places))

    def block(self, body: Sequence[ir.Stmt]) -> None:
        count, places = len(self.lines), self.places
        self.depth += 1
        self.statements(body)
        self.places = places
        if len(self.lines) == count:
            self.line("pass")
        self.depth -= 1

    def statements(self, body: Sequence[ir.Stmt]) -> None:
        for stmt in body:
            self.places = (stmt.pos, *stmt.inlined_at)
            self.statement(stmt)

    def statement(self, stmt: ir.Stmt) -> None:
        match stmt:
            case ir.Assign():
                self.assign(stmt.target, stmt.value)
            case ir.If():
                self.choose(stmt.arms, stmt.otherwise)
            case ir.Return():
                self.line(f"return {self.moved(stmt.value)}" if stmt.value else "return")
            case ir.Evaluate():
                self.line(self.view(stmt.value))
            case ir.Unpack():
                self.line(f"{', '.join(map(self.name, stmt.targets))} = {self.value(stmt.value)}")
            case ir.For():
                ends = [
                    self.view(stmt.first),
                    self.view(fold.prim("add" if stmt.step > 0 else "sub", stmt.pos, stmt.last, 1)),
                ]
                args = [*ends, "-1"] if stmt.step < 0 else ends[1:] if ends[0] == "0" else ends
                self.line(f"for {self.name(stmt.variable)} in range({', '.join(args)}):")
                self.block(stmt.body)
            case ir.While():
                self.line(f"while {self.view(stmt.condition)}:")
                self.block(stmt.body)
            case ir.Break():
                self.line("break")
            case ir.Throw():
                self.line(f"raise {self.value(stmt.value)}")
            case ir.Print():
                self.line(f"write({self.view(stmt.text)})")
            case ir.Try():
                self.line("try:")
                self.block(stmt.body)
                for handler in stmt.handlers:
                    caught = self.shared.record(handler.type) if handler.type else "AslException"
                    self.line(f"except {caught}{f' as {self.name(handler.variable)}' if handler.variable else ''}:")
                    self.block(handler.body)

    def moved(self, expr: ir.Expr) -> str:
        """A result. It need not be copied out of a local, which ends with the call."""
        root = ir.root(expr)
        if isinstance(root, ir.Local) and root.mutable:
            return self.view(expr)
        if isinstance(expr, ir.Construct) and any(map(self.ownership.at, expr.items)):
            return self.construct(expr, [self.moved(item) for item in expr.items])
        return self.value(expr)

    def place(self, target: ir.Expr) -> str:
        if isinstance(target, ir.Field | ir.Index):
            return self.place_within(target.base) + self.selector(target)
        if isinstance(target, ir.Read) and isinstance(target.variable, ir.Global):
            self.rebound[self.name(target.variable)] = None
        return self.view(target)

    def place_within(self, base: ir.Expr) -> str:
        return self.view(base) if isinstance(base, ir.Read) else self.place(base)

    def assign(self, target: ir.Expr, value: ir.Expr) -> None:
        owned = self.ownership.at(target)
        root = ir.root(target)
        defines = isinstance(root, ir.Local) and not root.mutable
        if owned and defines and isinstance(value, ir.Cond):
            test = self.view(value.condition, Binds.OR)
            text = f"{self.view(value.then)} if {test} else {self.view(value.otherwise)}"
        elif owned:
            text = self.view(value) if defines else self.owned_value(value, owned)
        elif defines and isinstance(value, ir.Within):
            self.assign(target, value.value)
            test, _, failure = self.check(
                ir.Within(value.type, value.pos, target, value.low, value.high, value.message)
            )
            self.line(f"if not ({test}): {failure}")
            return
        else:
            text = self.value(value)
        if isinstance(target, ir.Index) and (array := self.ownership.at(target.base)) and array.is_lazy:
            self.assign_lazily(target, text)
        else:
            self.line(f"{self.place(target)} = {text}")

    def assign_lazily(self, target: ir.Index, text: str) -> None:
        """Updates a long array, which is first made a list of its own if it is still a shared tuple."""
        holder = target.base
        if isinstance(holder, ir.Field | ir.Index):
            text = self.saved(text, "value")
            outer = self.saved(self.place_within(holder.base), "outer")
            place = outer + (
                f"[{self.saved(self.view(holder.index), 'index')}]"
                if isinstance(holder, ir.Index)
                else self.selector(holder)
            )
        else:
            text, place = self.saved(text, "value"), self.place(holder)
        index = self.saved(self.view(target.index), "index")
        self.line(f"if type({place}) is tuple: {place} = list({place})")
        self.line(f"{place}[{index}] = {text}")

    def saved(self, text: str, stem: str) -> str:
        if text.isalnum() and text not in self.shared.names.used:
            return text  # a local or a literal
        name = self.fresh(stem)
        self.line(f"{name} = {text}")
        return name

    def choose(self, arms: Arms, otherwise: list[ir.Stmt]) -> None:
        if not arms:
            self.statements(otherwise)
        elif found := dispatch.find(arms):
            self.search(found, arms, otherwise)
        elif len(arms) > _MAX_ARMS:
            self.choose_in_stages(arms, otherwise)
        else:
            self.chain(arms)
            if otherwise:
                self.line("else:")
                self.block(otherwise)

    def chain(self, arms: Arms) -> None:
        places = self.places
        for index, (test, body) in enumerate(arms):
            if index and body and body[0].inlined_at == places[1:] and places[0] < test.pos < body[0].pos:
                self.places = (test.pos, *places[1:])
            self.line(f"{'elif' if index else 'if'} {self.view(test)}:")
            self.block(body)
            self.places = places

    def choose_in_stages(self, arms: Arms, otherwise: list[ir.Stmt]) -> None:
        flag = self.fresh("undecided")
        self.line(f"{flag} = True")
        for start in range(0, len(arms), _MAX_ARMS):
            self.line(f"if {flag}:")
            self.depth += 1
            self.line(f"{flag} = False")
            self.chain(arms[start : start + _MAX_ARMS])
            self.line(f"else: {flag} = True")
            self.depth -= 1
        self.line(f"if {flag}:")
        self.block(otherwise)

    def search(self, found: dispatch.Dispatch, arms: Arms, otherwise: list[ir.Stmt]) -> None:
        subject, arm_of, count = found
        arm, key = self.fresh("arm"), self.view(subject, Binds.ATOM)
        if subject.lo is not None and subject.hi is not None and subject.lo >= 0 and subject.hi < _MAX_TABLE:
            table = tuple_of([str(arm_of.get(value, count)) for value in range(subject.hi + 1)])
            self.line(f"{arm} = {self.shared.named(table, 'ARMS')}[{key}]")
        else:
            pairs = ", ".join(
                f"{self.shared.constant(value, subject.type)}: {index}" for value, index in arm_of.items()
            )
            self.line(f"{arm} = {self.shared.named('{' + pairs + '}', 'ARMS')}.get({key}, {count})")
        rest: list[ir.Stmt] = [ir.If(self.places[0], arms[count:], otherwise, inlined_at=self.places[1:])]
        self.halve(arm, 0, [*(body for _, body in arms[:count]), rest])

    def halve(self, arm: str, first: int, bodies: list[list[ir.Stmt]]) -> None:
        middle = len(bodies) // 2
        for heading, start, half in (
            (f"if {arm} < {first + middle}:", first, bodies[:middle]),
            ("else:", first + middle, bodies[middle:]),
        ):
            self.line(heading)
            if len(half) == 1:
                self.block(half[0])
            else:
                self.depth += 1
                self.halve(arm, start, half)
                self.depth -= 1
