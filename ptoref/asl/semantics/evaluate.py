"""Runs IR at translation time, for constants."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ptoref.asl.errors import Problem
from ptoref.asl.limits import MAX_CONSTANT_STEPS, MAX_LENGTH
from ptoref.asl.runtime.text import fill_in
from ptoref.asl.semantics import ir, operations
from ptoref.asl.semantics.types import Type, is_aggregate

Frame = dict[ir.Variable, Any]
BodyOf = Callable[[ir.Function], Sequence[ir.Stmt]]
_BREAK = object()
_ONWARD = object()


class _Thrown(Exception):
    def __init__(self, type_: Type, value: Any, pos: int) -> None:
        self.type, self.value, self.pos = type_, value, pos


def _frozen(value: Any) -> Any:
    """A variable's value is a list where it has been assigned in part, and a tuple elsewhere."""
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


class Evaluator:
    """`body_of` gives a function's statements, so that the checker can check them when they are first needed."""

    def __init__(self, body_of: BodyOf = lambda function: function.body, steps: int = MAX_CONSTANT_STEPS) -> None:
        self.body_of = body_of
        self.steps = steps
        self.depths: Frame = {}

    def run(self, expr: ir.Expr) -> Any:
        """The value, as an `ir.Const` would hold it. Raises Problem if there is none."""
        try:
            return self.value(expr, {})
        except _Thrown as thrown:
            raise Problem(thrown.pos, f"{thrown.type} is thrown while a constant is evaluated") from None
        except (ArithmeticError, ValueError) as error:
            raise Problem(expr.pos, f"this constant cannot be evaluated: {error}") from None

    def value(self, expr: ir.Expr, frame: Frame) -> Any:
        match expr:
            case ir.Const():
                return expr.value
            case ir.Read() | ir.Field() | ir.Index():
                value = self.view(expr, frame)
                return _frozen(value) if is_aggregate(expr.type) else value
            case ir.Prim(op="all" | "any"):
                decisive = expr.op == "any"
                for arg in expr.args:
                    if self.value(arg, frame) == decisive:
                        return decisive
                return not decisive
            case ir.Prim():
                return operations.apply(expr.op, [self.value(arg, frame) for arg in expr.args])
            case ir.Cond():
                return self.value(expr.then if self.value(expr.condition, frame) else expr.otherwise, frame)
            case ir.Let():
                frame[expr.variable] = self.value(expr.value, frame)
                return self.value(expr.body, frame)
            case ir.Call():
                if expr.function.hosted:
                    raise Problem(expr.pos, f"the host supplies {expr.function.name}, so no constant can call it")
                values = [self.value(arg, frame) for arg in expr.args]
                return self.block(self.body_of(expr.function), dict(zip(expr.function.parameters, values, strict=True)))
            case ir.Construct():
                return tuple([self.value(item, frame) for item in expr.items])
            case ir.Fill():
                length = self.value(expr.length, frame)
                if length > MAX_LENGTH:
                    raise OverflowError(f"the array would have more than {MAX_LENGTH} elements")
                return (self.value(expr.element, frame),) * length
            case ir.Within():
                value = self.value(expr.value, frame)
                if (expr.low and value < self.value(expr.low, frame)) or (
                    expr.high and value > self.value(expr.high, frame)
                ):
                    raise Problem(expr.pos, fill_in(expr.message, [value]))
                return value
            case ir.Fail():
                raise Problem(expr.pos, fill_in(expr.message, [self.value(detail, frame) for detail in expr.details]))
        raise TypeError(expr)

    def view(self, expr: ir.Expr, frame: Frame) -> Any:
        match expr:
            case ir.Field():
                return self.view(expr.base, frame)[expr.position]
            case ir.Index():
                return self.view(expr.base, frame)[self.value(expr.index, frame)]
            case ir.Read():
                return self.home(expr, frame)[expr.variable]
        return self.value(expr, frame)

    def home(self, expr: ir.Read, frame: Frame, assigned: bool = False) -> Frame:
        variable = expr.variable
        if variable in frame or (assigned and isinstance(variable, ir.Local)):
            return frame
        if variable.name.startswith("__"):  # It counts the depth of a recursion.
            self.depths.setdefault(variable, 0)
            return self.depths
        raise Problem(expr.pos, f"{variable.name} has no value at translation time")

    def slot(self, target: ir.Expr, frame: Frame) -> tuple[Any, Any]:
        """The container that holds a target, and its key there."""
        if isinstance(target, ir.Read):
            return self.home(target, frame, assigned=True), target.variable
        assert isinstance(target, ir.Field | ir.Index)
        outer, key = self.slot(target.base, frame)
        if isinstance(outer[key], tuple):
            outer[key] = list(outer[key])
        return outer[key], target.position if isinstance(target, ir.Field) else self.value(target.index, frame)

    def block(self, body: Sequence[ir.Stmt], frame: Frame) -> Any:
        """What the statements return; _BREAK or _ONWARD if they do not."""
        for stmt in body:
            self.step(stmt)
            if (outcome := self.statement(stmt, frame)) is not _ONWARD:
                return outcome
        return _ONWARD

    def step(self, stmt: ir.Stmt) -> None:
        self.steps -= 1
        if self.steps < 0:
            raise Problem(stmt.pos, f"a constant takes more than {MAX_CONSTANT_STEPS} steps to evaluate")

    def statement(self, stmt: ir.Stmt, frame: Frame) -> Any:
        match stmt:
            case ir.Assign():
                value = self.value(stmt.value, frame)
                container, key = self.slot(stmt.target, frame)
                container[key] = value
            case ir.If():
                for condition, body in stmt.arms:
                    self.step(stmt)
                    if self.value(condition, frame):
                        return self.block(body, frame)
                return self.block(stmt.otherwise, frame)
            case ir.Return():
                return stmt.value and self.value(stmt.value, frame)
            case ir.Unpack():
                frame.update(zip(stmt.targets, self.value(stmt.value, frame), strict=True))
            case ir.Evaluate():
                self.value(stmt.value, frame)
            case ir.For():
                first, last = self.value(stmt.first, frame), self.value(stmt.last, frame)
                for count in range(first, last + stmt.step, stmt.step):
                    frame[stmt.variable] = count
                    self.step(stmt)
                    if (outcome := self.block(stmt.body, frame)) is not _ONWARD:
                        return outcome
            case ir.While():
                while self.value(stmt.condition, frame):
                    self.step(stmt)
                    if (outcome := self.block(stmt.body, frame)) is not _ONWARD:
                        return _ONWARD if outcome is _BREAK else outcome
            case ir.Break():
                return _BREAK
            case ir.Throw():
                value = self.value(stmt.value, frame)
                raise value if isinstance(value, _Thrown) else _Thrown(stmt.value.type, value, stmt.pos)
            case ir.Try():
                return self.attempt(stmt, frame)
            case ir.Print():
                raise Problem(stmt.pos, "nothing can be printed at translation time")
        return _ONWARD

    def attempt(self, stmt: ir.Try, frame: Frame) -> Any:
        try:
            return self.block(stmt.body, frame)
        except _Thrown as thrown:
            for handler in stmt.handlers:
                if handler.type in (None, thrown.type):
                    if handler.variable:
                        frame[handler.variable] = thrown.value if handler.type else thrown
                    return self.block(handler.body, frame)
            raise
