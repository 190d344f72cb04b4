"""Writes expressions as Python."""

from __future__ import annotations

from ptoref.asl.emit.owned import Owned
from ptoref.asl.emit.ownership import Ownership
from ptoref.asl.emit.shared import Shared, tuple_of
from ptoref.asl.errors import Problem
from ptoref.asl.limits import MAX_LENGTH, MAX_WIDTH
from ptoref.asl.runtime.names import Names
from ptoref.asl.semantics import fold, ir
from ptoref.asl.semantics.types import Record


class Binds:
    """How tightly Python's operators bind."""

    IF, OR, AND, NOT, COMPARE, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, ATOM = range(13)


Code = tuple[str, int]

_INFIX = {
    "add": ("+", Binds.SUM),
    "sub": ("-", Binds.SUM),
    "mul": ("*", Binds.PRODUCT),
    "div": ("//", Binds.PRODUCT),
    "mod": ("%", Binds.PRODUCT),
    "ratio": ("/", Binds.PRODUCT),
    "shl": ("<<", Binds.SHIFT),
    "shr": (">>", Binds.SHIFT),
    "and": ("&", Binds.BIT_AND),
    "or": ("|", Binds.BIT_OR),
    "xor": ("^", Binds.BIT_XOR),
    "all": ("and", Binds.AND),
    "any": ("or", Binds.OR),
    "join": ("+", Binds.SUM),
}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_FUNCTIONS = {
    "abs": "abs",
    "pow": "pow",
    "real": "Fraction",
    "floor": "floor",
    "ceil": "ceil",
    "text": "show",
    "hex": "show_bits",
}


def _is_static(expr: ir.Expr) -> bool:
    if isinstance(expr.type, Record) and expr.type.kind == "exception":
        return False
    return isinstance(expr, ir.Const) or (
        isinstance(expr, ir.Fill | ir.Construct) and all(map(_is_static, ir.operands(expr)))
    )


def _starts_by_reading(body: ir.Expr, variable: ir.Variable, strictly: bool) -> bool:
    """Whether the body is sure to start by reading the variable: after other locals, unless `strictly`."""
    if isinstance(body, ir.Read):
        return body.variable is variable
    operands = ir.operands(body)
    if isinstance(body, ir.Cond | ir.Let | ir.Within) or fold.is_prim(body, "all", "any"):
        operands = operands[:1]
    for operand in operands:
        if _starts_by_reading(operand, variable, strictly):
            return True
        if not (fold.is_const if strictly else fold.is_stable)(operand):
            break
    return False


class ExpressionWriter:
    """Writes the expressions of one function. Operands are written in the order in which Python evaluates them."""

    def __init__(self, shared: Shared, ownership: Ownership, symbols: dict[ir.Variable, str]) -> None:
        self.shared, self.ownership, self.symbols = shared, ownership, symbols
        self.fresh = Names(shared.names).fresh
        self.locals: dict[ir.Variable, str] = {}
        self.deferred: dict[ir.Variable, Code] = {}  # what the next read of a Let's variable is to be

    def name(self, variable: ir.Variable) -> str:
        name = self.locals.get(variable) or self.symbols.get(variable)
        if not name:
            name = self.locals[variable] = self.fresh(variable.name)
        return name

    def value(self, expr: ir.Expr, binds: int = Binds.IF) -> str:
        """Text for the value, copied where it would otherwise share an object that a variable owns."""
        if owned := self.ownership.at(expr):
            return self.shared.copy(self.view(expr, Binds.ATOM), owned)
        return self.view(expr, binds)

    def view(self, expr: ir.Expr, binds: int = Binds.IF) -> str:
        """Text for the value with no copy, in parentheses unless it binds at least as tightly as `binds`."""
        text, level = self.code(expr)
        return text if level >= binds else f"({text})"

    def twice(self, expr: ir.Expr) -> tuple[str, str]:
        """Text that evaluates the expression, and text that has its value afterwards."""
        deferred = isinstance(expr, ir.Read) and expr.variable in self.deferred
        if fold.is_stable(expr) and not deferred:
            text = self.view(expr, Binds.SIGN)
            return text, text
        name = self.fresh("t")
        return f"({name} := {self.view(expr)})", name

    def code(self, expr: ir.Expr) -> Code:
        match expr:
            case ir.Read():
                return self.deferred.pop(expr.variable, None) or (self.name(expr.variable), Binds.ATOM)
            case ir.Const():
                text = self.shared.constant(expr.value, expr.type)
                return text, Binds.SIGN if text[0] == "-" else Binds.ATOM
            case ir.Prim():
                return self.primitive(expr)
            case ir.Field():
                return self.view(expr.base, Binds.ATOM) + self.selector(expr), Binds.ATOM
            case ir.Index():
                owned = self.ownership.at(expr.base)
                disturbed = owned and self.ownership.written_by(expr.index.calls) & owned.mask
                base = (self.value if disturbed else self.view)(expr.base, Binds.ATOM)
                return base + self.selector(expr), Binds.ATOM
            case ir.Call():
                args = [self.argument(expr, index) for index in range(len(expr.args))]
                return f"{expr.function.symbol}({', '.join(args)})", Binds.ATOM
            case ir.Cond():
                test = self.view(expr.condition, Binds.OR)
                return f"{self.value(expr.then, Binds.OR)} if {test} else {self.value(expr.otherwise)}", Binds.IF
            case ir.Within():
                test, value, failure = self.check(expr)
                return f"{value} if {test} else {failure}", Binds.IF
            case ir.Let():
                return self.let(expr)
            case ir.Fail():
                return self.failure(expr.pos, expr.message, [self.value(detail) for detail in expr.details]), Binds.ATOM
            case ir.Construct():
                text = self.construct(expr, [self.value(item) for item in expr.items])
                return self.shared.named(text) if _is_static(expr) else text, Binds.ATOM
            case ir.Fill():
                text = self.fill(expr, "({},)")
                return (self.shared.named(text, "TABLE"), Binds.ATOM) if _is_static(expr) else (text, Binds.PRODUCT)
        raise TypeError(expr)

    def selector(self, expr: ir.Field | ir.Index) -> str:
        if isinstance(expr, ir.Index):
            return f"[{self.view(expr.index)}]"
        if isinstance(expr.base.type, Record):
            return "." + self.shared.attribute_names(expr.base.type)[expr.position]
        return f"[{expr.position}]"

    def argument(self, call: ir.Call, index: int) -> str:
        owned = self.ownership.at(call.args[index])
        return (self.view if owned and self.ownership.lends(call, index, owned) else self.value)(call.args[index])

    def construct(self, expr: ir.Construct, items: list[str]) -> str:
        return (
            f"{self.shared.record(expr.type)}({', '.join(items)})" if isinstance(expr.type, Record) else tuple_of(items)
        )

    def fill(self, expr: ir.Fill, brackets: str) -> str:
        if (expr.length.lo or 0) > MAX_LENGTH:
            raise Problem(expr.pos, f"this array has more than {MAX_LENGTH} elements")
        return f"{self.view(expr.length, Binds.SIGN)} * {brackets.replace('{}', self.value(expr.element))}"

    @staticmethod
    def failure(pos: int, message: str, details: list[str]) -> str:
        return f"fail({', '.join([hex(pos), ascii(message), *details])})"

    def check(self, expr: ir.Within) -> tuple[str, str, str]:
        """The test that a Within passes, then its value, and its failure."""
        first, again = self.twice(expr.value)
        lows, highs = ([self.view(end, Binds.SUM)] if end else [] for end in (expr.low, expr.high))
        if expr.low and not fold.is_stable(expr.low):
            test = " and ".join([f"{first} >= {lows[0]}", *(f"{again} <= {high}" for high in highs)])
        else:
            test = " <= ".join([*lows, first, *highs])
        return test, again, self.failure(expr.pos, expr.message, [again])

    def let(self, expr: ir.Let) -> Code:
        variable, owned = expr.variable, self.ownership.at(expr.value)
        is_inside_let = bool(self.deferred)  # Then this value holds the first use of the outer Let's variable.
        if owned and not self.ownership.written_by(expr.body.calls) & owned.mask:
            self.ownership.locals[variable] = owned
            value = self.code(expr.value)
        else:
            value = (self.value(expr.value), Binds.ATOM) if owned else self.code(expr.value)
        uses = expr.body.reads.count(variable)
        binding = f"({self.name(variable)} := {value[0]})"
        if not _starts_by_reading(expr.body, variable, is_inside_let):
            return f"{self.value(expr.body, Binds.OR)} if {binding} is not None else None", Binds.IF
        self.deferred[variable] = value if uses == 1 else (binding, Binds.ATOM)
        return (self.value(expr.body), Binds.ATOM) if self.ownership.at(expr.body) else self.code(expr.body)

    def primitive(self, expr: ir.Prim) -> Code:
        op, args = expr.op, expr.args
        if op == "join" and len(args) > 3:
            return f"''.join({tuple_of([self.view(arg) for arg in args])})", Binds.ATOM
        if op in _INFIX:
            symbol, binds = _INFIX[op]
            # Parentheses that Python can do without still help the reader of shifts and masks.
            bitwise = Binds.BIT_OR <= binds <= Binds.SHIFT
            least = Binds.PRODUCT if bitwise else binds + 1
            first = self.view(args[0], least if bitwise and not fold.is_prim(args[0], op) else binds)
            return f" {symbol} ".join([first, *[self.view(arg, least) for arg in args[1:]]]), binds
        if op in _COMPARISONS:
            return f"{self.view(args[0], Binds.SUM)} {_COMPARISONS[op]} {self.view(args[1], Binds.SUM)}", Binds.COMPARE
        if op in _FUNCTIONS:
            return f"{_FUNCTIONS[op]}({', '.join([self.view(arg) for arg in args])})", Binds.ATOM
        return self.special(op, args)

    def special(self, op: str, args: list[ir.Expr]) -> Code:
        first, last = args[0], args[-1]
        match op:
            case "wrap":
                value = self.view(first, Binds.PRODUCT)
                if fold.is_const(last) and 0 <= last.value <= MAX_WIDTH:
                    return f"{value} & {self.shared.constant((1 << last.value) - 1, last.type)}", Binds.BIT_AND
                return f"{value} & ((1 << {self.view(last, Binds.PRODUCT)}) - 1)", Binds.BIT_AND
            case "signed":
                value = self.view(first, Binds.PRODUCT)
                if fold.is_const(last) and 0 < last.value <= MAX_WIDTH:
                    sign = again = self.shared.constant(1 << (last.value - 1), last.type)
                else:
                    again = self.fresh("sign")
                    sign = f"({again} := 1 << {self.view(last, Binds.PRODUCT)} >> 1)"
                return f"({value} ^ {sign}) - {again}", Binds.SUM
            case "not" if fold.is_prim(first, "member"):
                return self.membership(first.args, "not in")
            case "not":
                return f"not {self.view(first, Binds.ATOM)}", Binds.NOT
            case "member":
                return self.membership(args, "in")
            case "neg":
                return f"-{self.view(first, Binds.ATOM)}", Binds.SIGN
            case "min" | "max":
                (a, a_again), (b, b_again) = self.twice(first), self.twice(last)
                return f"{a_again} if {a} {'<' if op == 'min' else '>'} {b} else {b_again}", Binds.IF
            case "bit_count" | "bit_length":
                text = self.view(first, Binds.ATOM)
                return f"{f'({text})' if text[0].isdigit() else text}.{op}()", Binds.ATOM
        raise TypeError(op)

    def membership(self, args: list[ir.Expr], test: str) -> Code:
        return f"{self.view(args[0], Binds.SUM)} {test} {{{', '.join(map(self.view, args[1:]))}}}", Binds.COMPARE

    def owned_value(self, expr: ir.Expr, owned: Owned) -> str:
        """Text for a value whose `owned` parts are new objects, so that a variable can update them in place."""
        if isinstance(expr, ir.Construct) and not _is_static(expr):
            items = [
                self.owned_value(item, owned.parts[i]) if i in owned.parts else self.value(item)
                for i, item in enumerate(expr.items)
            ]
            return self.construct(expr, items)
        if isinstance(expr, ir.Fill) and not owned.parts and not owned.is_lazy:
            return self.fill(expr, "[{}]")
        if isinstance(expr, ir.Call) and self.ownership.summary(expr.function).gives_unshared(owned):
            return self.view(expr)
        source = self.ownership.at(expr)
        return self.shared.copy((self.view if source and owned.covers(source) else self.value)(expr, Binds.ATOM), owned)
