"""Writes routines as Python source for Numba, over the functions in `primitives`.

Every integer is an `i64` or a wider type that holds its value modulo a power of two. Sums, products, left shifts
and bitwise operations commute with that, so they are done at no more than the width that their user needs.
"""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import blake2b

from ptoref.asl.numba import values
from ptoref.asl.numba.layout import UnsupportedError
from ptoref.asl.numba.routine import (
    Branch,
    Break,
    Check,
    Count,
    Do,
    Forever,
    Parameter,
    Return,
    Routine,
    Set,
    Statement,
)
from ptoref.asl.numba.values import INT64_MAX, INT64_MIN, WORD, Node

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"}
_SYMBOLS |= {"eq": "==", "ne": "!=", "lt": "<", "le": "<="}
_MODULAR = {"add", "sub", "mul", "and", "or", "xor", "shl", "signed", "select", "assume"}
_CONDITIONS = values.COMPARISONS | {"both", "not"}
STRING_OPERATIONS = frozenset({"string", "join", "text", "hex"})


def handle(text: str) -> int:
    """The number that stands for a string or a site. It does not depend on the rest of the program."""
    return int.from_bytes(blake2b(text.encode(), digest_size=7).digest(), "little")


def type_name(parameter: Parameter) -> str:
    node = parameter.node
    return f"{'cell' if parameter.is_cell else 'ptr'}{node.storage}" if node.storage else f"i{node.width}"


def signature(routine: Routine) -> str:
    arguments = " ".join(map(type_name, routine.parameters))
    return f"{arguments} -> {' '.join(f'i{result.width}' for result in routine.results)}".strip()


def definition(routine: Routine, lines: list[str]) -> str:
    """A unit of compilation: one function, after declarations of those that it calls."""
    head = [f'{callee.symbol} = declare("{callee.symbol}", "{signature(callee)}")' for callee in routine.callees]
    names = ", ".join(parameter.node.detail for parameter in routine.parameters)
    head += [f'@define("{signature(routine)}")', f"def {routine.symbol}({names}):"]
    return "\n".join([*head, *(f"    {line}" for line in lines)]) + "\n"


def literal(value: int, width: int = WORD) -> str:
    if width > WORD:
        return f'wide("{value:#x}", {width})'
    value = (value - INT64_MIN) % (1 << WORD) + INT64_MIN
    return str(value) if abs(value) < 256 else hex(value)


def _fits_int64(*nodes: Node) -> bool:
    return all(node.lo >= INT64_MIN and node.hi <= INT64_MAX for node in nodes)


def _common(*nodes: Node) -> tuple[int, str]:
    """A width that holds them all, and "u" or "s" for how to read it."""
    lo = min(node.lo for node in nodes)
    return values.width_for(lo, max(node.hi for node in nodes)), "u" if lo >= 0 else "s"


def _bare(code: str) -> str:
    return code[1:-1] if code.startswith("(") else code


class Printer:
    def __init__(self, routine: Routine) -> None:
        self.routine = routine

    def source(self, body: list[Statement]) -> str:
        if not (body and isinstance(body[-1], Return)):  # Numba cannot see that the end is out of reach.
            body = [*body, Return([values.ZERO] * len(self.routine.results))]
        return definition(self.routine, list(self.lines(body)))

    def lines(self, body: list[Statement]) -> Iterator[str]:
        for statement in body:
            match statement:
                case Set(target, value):
                    yield f"{target.detail} = {_bare(self.value(value, target.width))}"
                case Do(name, args, targets):
                    call = self.call(name, *(self.value(node, width) for node, width in args))
                    yield f"{', '.join(target.detail for target in targets)} = {call}" if targets else call
                case Check(condition, site):
                    saved = [self.saved(node, length) for node, length in site.saved]
                    yield self.call("require", self.condition(condition), "frame", f'"{site.label}"', *saved)
                case Branch():
                    yield from self.branch(statement, "if")
                case Count(variable, first, stop, step, inner):
                    yield f"{variable.detail} = {self.value(first)}"
                    yield f"while {variable.detail} {'<' if step > 0 else '>'} {self.value(stop)}:"
                    yield from self.indented(inner)
                    yield f"    {variable.detail} = {variable.detail} {'+' if step > 0 else '-'} 1"
                case Forever(inner):
                    yield "while True:"
                    yield from self.indented(inner)
                case Break():
                    yield "break"
                case Return(results):
                    pairs = zip(results, self.routine.results, strict=True)
                    yield f"return {', '.join(_bare(self.value(node, like.width)) for node, like in pairs)}".strip()

    def indented(self, body: list[Statement]) -> list[str]:
        return [f"    {line}" for line in self.lines(body)] or ["    pass"]

    def branch(self, branch: Branch, keyword: str) -> Iterator[str]:
        condition = _bare(self.condition(branch.condition))
        yield f"{keyword} {f'likely({condition})' if branch.likely else condition}:"
        yield from self.indented(branch.then)
        if len(branch.otherwise) == 1 and isinstance(branch.otherwise[0], Branch):
            yield from self.branch(branch.otherwise[0], "elif")
        elif branch.otherwise:
            yield "else:"
            yield from self.indented(branch.otherwise)

    def saved(self, node: Node, length: int) -> str:
        return f"{self.value(node)}, {length}" if node.storage else self.value(node, node.width)

    def call(self, name: str, *args: str | int) -> str:
        return f"{name}({', '.join(_bare(str(arg)) for arg in args)})"

    def condition(self, node: Node) -> str:
        """Code of type boolean."""
        match node.op:
            case "const":
                return str(bool(node.lo))
            case "both":
                return self.call("both", *map(self.condition, node.args))
            case "not":
                return self.call("invert", self.condition(node.args[0]))
            case op if op in values.COMPARISONS:
                width, sign = _common(*node.args)
                left, right = (self.value(arg, width) for arg in node.args)
                if width == WORD and (op in ("eq", "ne") or _fits_int64(*node.args)):
                    return f"({left} {_SYMBOLS[op]} {right})"
                return self.call(op if op in ("eq", "ne") else sign + op, left, right)
        return f"({self.value(node)} != 0)"

    def value(self, node: Node, width: int = WORD) -> str:
        """Code of `width` bits that equals the node modulo 2**width."""
        if node.storage:
            return self.pointer(node)
        if node.op == "const":
            return literal(node.lo, width)
        if node.op in _MODULAR:
            own = min(width, node.width)
            code = self.modular(node, own)
        else:
            code, own = self.exact(node)
        if own == width:
            return code
        return self.call("truncate" if own > width else "zext" if node.lo >= 0 else "sext", code, width)

    def pointer(self, node: Node) -> str:
        match node.op:
            case "table":
                return f'table("{" ".join(map(str, node.detail))}", {node.storage})'
            case "stack":
                return self.call("stack", node.detail, node.storage)
            case "offset":
                return self.call("offset", *map(self.value, node.args))
        return str(node.detail)

    def modular(self, node: Node, width: int) -> str:
        first, last = node.args[0], node.args[-1]
        if node.op == "select":
            return self.call("select", self.condition(first), *(self.value(arg, width) for arg in node.args[1:]))
        left = self.value(first, width)
        match node.op:
            case "assume":
                return left
            case "signed":
                return left if node.detail >= width else self.call("signed", left, node.detail)
            case "shl":
                return self.shift("shl", left, last, width)
            case "and" if last.op == "const" and (last.lo + 1) % (1 << width) == 0:
                return left
        right = self.value(last, width)
        # LLVM may take it that Numba's signed arithmetic does not overflow.
        if width == WORD and (node.op in ("and", "or", "xor") or _fits_int64(node, first, last)):
            return f"({left} {_SYMBOLS[node.op]} {right})"
        return self.call(f"wrapping_{node.op}" if node.op in ("add", "sub", "mul") else f"bit_{node.op}", left, right)

    def shift(self, name: str, code: str, amount: Node, width: int) -> str:
        """LLVM's shifts are undefined from `width` on."""
        if amount.hi < width or name == "ashr":
            return self.call(name, code, self.value(values.apply("min", amount, values.constant(width - 1)), width))
        in_range = self.condition(values.apply("lt", amount, values.constant(width)))
        return self.call("select", in_range, self.call(name, code, self.value(amount, width)), literal(0, width))

    def exact(self, node: Node) -> tuple[str, int]:
        """Code for an operation that needs the whole of its operands, and the width of that code."""
        if node.is_variable:
            return node.detail, node.width
        if node.op in _CONDITIONS:
            return self.call("word", self.condition(node)), WORD
        if node.op == "string":
            self.routine.strings.append(node.detail)
            return literal(handle(node.detail)), WORD
        if node.op in STRING_OPERATIONS:
            raise UnsupportedError("build a string, except in a block that ends in a throw", node.detail)
        first = node.args[0]
        match node.op:
            case "load":
                return self.call("load", *map(self.value, node.args)), max(first.storage, WORD)
            case "shr":
                code = self.value(first, first.width)
                return self.shift("lshr" if first.lo >= 0 else "ashr", code, node.args[1], first.width), first.width
        width, sign = _common(*node.args)
        name = node.op if node.op in ("bit_count", "bit_length") else sign + node.op
        return self.call(name, *(self.value(arg, width) for arg in node.args)), width
