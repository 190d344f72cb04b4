"""Lowers expressions. What has an effect, or reads memory, becomes a statement; the rest stays a pure `Node`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from ptoref.asl.native import values
from ptoref.asl.native.analysis import Analysis, leaves_read
from ptoref.asl.native.arithmetic import operate
from ptoref.asl.native.builder import BUILT_STRING, MIXED_ARRAYS, Builder, Value
from ptoref.asl.native.layout import Leaf, UnsupportedError, columns, field_span, leaves, leaves_of, length_of, size_of
from ptoref.asl.native.routine import Branch, Count, Set, Statement
from ptoref.asl.native.values import FALSE, TRUE, ZERO, Node
from ptoref.asl.semantics import ir, types


class ExpressionLowering(Builder, ABC):
    def __init__(self, symbol: str, analysis: Analysis) -> None:
        super().__init__(symbol)
        self.analysis = analysis
        self.locals: dict[ir.Variable, Value] = {}

    @abstractmethod
    def call(self, call: ir.Call) -> Value: ...

    @abstractmethod
    def global_place(self, variable: ir.Global) -> Value: ...

    @abstractmethod
    def may_change(self, variable: ir.Variable) -> bool:
        """Whether the routine may assign it, so that a value that is read from it must be a copy."""

    def scalar(self, expr: ir.Expr) -> Node:
        return self.value(expr)[0]

    def value(self, expr: ir.Expr, borrow: bool = False) -> Value:
        """With `borrow`, the arrays in the result may be a variable's own storage rather than copies."""
        outer, self.pos = self.pos, expr.pos
        result = [self.freeze(node) if node.op == "load" else node for node in self.place(expr)]
        root = ir.root(expr)
        if not types.is_aggregate(expr.type):
            if isinstance(expr.type, types.Integer | types.Bits | types.Enumeration):
                result = [values.assume(result[0], expr.lo, expr.hi)]
        elif root and self.may_change(root) and not borrow:
            pairs = zip(result, leaves(expr.type), strict=True)
            result = [self.duplicate(root.name, leaf, node) if node.storage else node for node, leaf in pairs]
        self.pos = outer
        return result

    def place(self, expr: ir.Expr) -> Value:
        """Like `value`, but nothing is loaded or copied yet, so the result can be the target of an assignment."""
        match expr:
            case ir.Const(value=int(number)):
                return [values.constant(number)]
            case ir.Const():
                return self.constant(expr.type, expr.value)
            case ir.Read(variable=ir.Global() as variable):
                return self.global_place(variable)
            case ir.Read():
                return self.locals[expr.variable]
            case ir.Field():
                return self.place(expr.base)[field_span(expr.base.type, expr.position)]
            case ir.Index():
                assert isinstance(expr.base.type, types.Array)
                return self.element(expr.base.type, self.place(expr.base), self.scalar(expr.index))
            case ir.Prim(op="all" | "any"):
                return [self.connective(expr.op == "any", expr.args)]
            case ir.Prim():
                return [self.operation(expr)]
            case ir.Cond():
                return self.conditional(expr)
            case ir.Let():
                self.define(expr.variable, self.value(expr.value), expr.value)
                return self.value(expr.body)
            case ir.Construct():
                return [node for item in expr.items for node in self.value(item)]
            case ir.Fill():
                return self.filled(expr)
            case ir.Within():
                node = self.scalar(expr.value)
                low, high = (self.scalar(end) if end else None for end in (expr.low, expr.high))
                return [self.within(node, low, high, expr.message)]
            case ir.Call() if not self.analysis.never_returns(expr):
                return self.call(expr)
        self.leave_unless(FALSE, self.evaluating(expr))
        return [ZERO if leaf.length is None else self.stack("t", leaf) for leaf in leaves(expr.type)]

    def define(self, variable: ir.Variable, value: Value, source: ir.Expr | None = None) -> None:
        """Gives an immutable variable its value. Where its type has no bounds, those of `source` count."""
        shapes = leaves_of(variable)
        if source and source.lo is not None and source.hi is not None and shapes[0].limits != shapes[0][2:4]:
            shapes = leaves_of(source)
        self.locals[variable] = [self.bind(variable.name, node, leaf) for node, leaf in zip(value, shapes, strict=True)]

    def leave_unless(self, holds: Node, cold: Sequence[ir.Stmt]) -> None:
        live = {}
        for variable, needed in leaves_read(cold, self.locals).items():
            pairs = enumerate(zip(self.locals[variable], leaves(variable.type), strict=True))
            live[variable] = [(node if at in needed else ZERO, size_of(leaf)) for at, (node, leaf) in pairs]
        self.check(holds, cold, live)

    def constant(self, type_: types.Type, value: Any) -> Value:
        result = []
        for leaf, column in zip(leaves(type_), columns(type_, value), strict=True):
            if leaf.length is None:
                result.append(self.string(column[0]) if isinstance(column[0], str) else values.constant(column[0]))
            elif isinstance(leaf.type, types.String):
                result.append(values.table([self.string(text).lo for text in column], values.WORD))
            elif column and not leaf.limits[0] <= min(column) <= max(column) <= leaf.limits[1]:
                raise UnsupportedError("hold more than 64 bits in an array of unconstrained integers")
            else:
                result.append(values.table(list(map(int, column)), leaf.width))
        return result

    def element(self, array: types.Array, pointers: Value, index: Node) -> Value:
        index = self.freeze(values.assume(index, 0, length_of(array) - 1), "index")
        return [
            values.load(pointer, index)
            if leaf.length is None
            else values.offset(pointer, values.apply("mul", index, values.constant(leaf.length)))
            for pointer, leaf in zip(pointers, leaves(array.element), strict=True)
        ]

    def filled(self, fill: ir.Fill) -> Value:
        assert isinstance(fill.type, types.Array)
        element = self.value(fill.element)
        pointers = [self.stack("array", leaf) for leaf in leaves(fill.type)]
        length = length_of(fill.type)
        counter = self.variable("i", 0, length)
        with self.nested() as body:
            self.assign_all(self.element(fill.type, pointers, counter), element, leaves(fill.type.element))
        self.emit(Count(counter, ZERO, values.constant(length), 1, body))
        return pointers

    def assign_all(self, targets: Value, value: Value, shapes: list[Leaf]) -> None:
        for target, node, leaf in zip(targets, value, shapes, strict=True):
            self.assign(target, node, leaf)

    def operation(self, prim: ir.Prim) -> Node:
        args = [self.scalar(arg) for arg in prim.args]
        if prim.op == "text" and isinstance(prim.args[0].type, types.Boolean):
            return values.select(args[0], self.string("TRUE"), self.string("FALSE"))
        if prim.op != "join" and any(arg.op in values.STRING_OPERATIONS for arg in args):
            raise UnsupportedError(BUILT_STRING)
        return operate(self, prim.op, args)

    def connective(self, is_any: bool, operands: Sequence[ir.Expr]) -> Node:
        """Lowers `&&`, and `||` too, since `a || b` is `!(!a && !b)`."""
        result = TRUE
        for operand in operands:
            with self.nested() as block:
                node = self.scalar(operand)
            node = values.negate(node) if is_any else node
            if result is TRUE or (not block and values.speculable(node)):
                self.body += block
                result = values.both(result, node)
            else:
                (result,) = self.merge(result, (block, [node]), ([], [FALSE]))
        return values.negate(result) if is_any else result

    def conditional(self, cond: ir.Cond) -> Value:
        condition = self.scalar(cond.condition)
        for holds, hot, cold in (
            (condition, cond.then, cond.otherwise),
            (values.negate(condition), cond.otherwise, cond.then),
        ):
            if self.analysis.never_returns(cold):
                self.leave_unless(holds, self.evaluating(cold))
                return self.value(hot)
        if condition.op == "const":
            return self.value(cond.then if condition.lo else cond.otherwise)
        with self.nested() as then_block:
            then = self.value(cond.then)
        with self.nested() as otherwise_block:
            otherwise = self.value(cond.otherwise)
        if len(then) == 1 and not then_block and not otherwise_block and not then[0].storage:
            chosen = values.select(condition, *then, *otherwise)
            if values.speculable(chosen):
                return [chosen]
        return self.merge(condition, (then_block, then), (otherwise_block, otherwise))

    def merge(
        self,
        condition: Node,
        then: tuple[list[Statement], Value],
        otherwise: tuple[list[Statement], Value],
        likely: bool = False,
    ) -> Value:
        """Runs one of two blocks, and gives the value that goes with that block."""
        merged = []
        for one, other in zip(then[1], otherwise[1], strict=True):
            if one.storage != other.storage:
                raise UnsupportedError(MIXED_ARRAYS)
            if built := [node.detail for node in (one, other) if node.op in values.STRING_OPERATIONS]:
                raise UnsupportedError(BUILT_STRING, built[0])
            merged.append(self.variable("t", min(one.lo, other.lo), max(one.hi, other.hi), True, one.storage))
            then[0].append(Set(merged[-1], one))
            otherwise[0].append(Set(merged[-1], other))
        self.emit(Branch(condition, then[0], otherwise[0], likely))
        return merged
