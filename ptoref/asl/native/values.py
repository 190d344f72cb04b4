"""Pure expressions over unbounded integers, each with an interval that decides its machine type.

Booleans, enumerations and bit vectors are integers here. Nothing wraps: `llvm_values` picks widths that are exact.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ptoref.asl.semantics.operations import OPERATIONS

WORD = 64
INT64_MIN, INT64_MAX = -(1 << 63), (1 << 63) - 1
COMPARISONS = frozenset({"eq", "ne", "lt", "le"})
STRING_OPERATIONS = frozenset({"join", "text", "hex"})  # Only Python does these. Any other string is its handle.

# Owners of memory that are not globals.
HOST_MEMORY, ADDRESSES = "<host>", "<addresses>"


class InFrame(NamedTuple):
    word: int
    owner: str | None  # the global that lies there


@dataclass(eq=False, slots=True)
class Node:
    """An integer from `lo` to `hi` or, if it has `storage`, a pointer to such integers of that many bits."""

    op: str
    args: tuple[Node, ...]
    lo: int
    hi: int
    detail: Any = None  # a variable's name, a table's values, an owner, a width or a length
    storage: int = 0

    @property
    def width(self) -> int:
        return width_for(self.lo, self.hi)

    @property
    def is_variable(self) -> bool:
        return self.op in ("let", "var")  # A "let" is assigned in one place.

    def walk(self) -> Iterator[Node]:
        yield self
        for arg in self.args:
            yield from arg.walk()


def width_for(lo: int, hi: int) -> int:
    """The fewest bits, in whole words, that hold the interval: as unsigned if lo >= 0, otherwise as signed."""
    bits = max(hi.bit_length(), 1) if lo >= 0 else max(~lo, hi).bit_length() + 1
    return -(-bits // WORD) * WORD


def constant(value: int) -> Node:
    return Node("const", (), int(value), int(value))


FALSE = ZERO = constant(0)
TRUE = ONE = constant(1)


def assume(node: Node, lo: int | None, hi: int | None) -> Node:
    """The same value, known to be in an interval at this point of the program."""
    lo, hi = node.lo if lo is None else max(lo, node.lo), node.hi if hi is None else min(hi, node.hi)
    if (lo, hi) == (node.lo, node.hi):
        return node
    return constant(lo) if lo >= hi else Node("assume", (node,), lo, hi)  # An empty interval means dead code.


def apply(op: str, *args: Node) -> Node:
    """One of the IR's operations on integers. A divisor is at least 1, and a left shift's amount is modest."""
    operation, first, last = OPERATIONS[op], args[0], args[-1]
    if first.op == "const":
        if last.op == "const":
            return constant(operation.meaning(*[arg.lo for arg in args]))
        if operation.commutes:
            first, last = args = last, first
    if simpler := _simplify(op, first, last):
        return simpler
    lo, hi = operation.interval(*[(arg.lo, arg.hi) for arg in args])
    assert lo is not None and hi is not None
    return constant(lo) if lo == hi else Node(op, args, lo, hi)


def select(condition: Node, then: Node, otherwise: Node) -> Node:
    """Both arms may be evaluated, so they must be `speculable`."""
    if condition.op == "const":
        return then if condition.lo else otherwise
    return Node("select", (condition, then, otherwise), min(then.lo, otherwise.lo), max(then.hi, otherwise.hi))


def both(first: Node, second: Node) -> Node:
    if first.op == "const":
        return second if first.lo else FALSE
    if second.op == "const":
        return first if second.lo else FALSE
    return Node("both", (first, second), 0, 1)


def negate(condition: Node) -> Node:
    match condition.op, condition.args:
        case "const", _:
            return constant(not condition.lo)
        case "not", (inner,):
            return inner
        case "eq" | "ne", args:
            return apply("ne" if condition.op == "eq" else "eq", *args)
        case "lt" | "le", (left, right):
            return apply("le" if condition.op == "lt" else "lt", right, left)
    return Node("not", (condition,), 0, 1)


def between(value: Node, lo: Node | None, hi: Node | None) -> Node:
    return both(apply("le", lo, value) if lo else TRUE, apply("le", value, hi) if hi else TRUE)


def sign_extend(value: Node, width: int) -> Node:
    if width == 0:
        return ZERO
    half = 1 << (width - 1)
    if value.op == "const":
        return constant(OPERATIONS["signed"].meaning(value.lo, width))
    return value if value.lo >= 0 and value.hi < half else Node("signed", (value,), -half, half - 1, width)


def table(values: list[int], storage: int) -> Node:
    return Node("table", (), min(values, default=0), max(values, default=0), tuple(values), storage)


def in_frame(word: int, lo: int = 0, hi: int = (1 << WORD) - 1, storage: int = WORD, owner: str | None = None) -> Node:
    return Node("frame", (), lo, hi, InFrame(word, owner), storage)


def pointer_at(address: Node, like: Node, owner: str) -> Node:
    return Node("pointer", (address,), like.lo, like.hi, owner, like.storage)


def offset(pointer: Node, index: Node) -> Node:
    return Node("offset", (pointer, index), pointer.lo, pointer.hi, storage=pointer.storage)


def load(pointer: Node, index: Node) -> Node:
    if pointer.op == "offset":
        return load(pointer.args[0], apply("add", pointer.args[1], index))
    if pointer.op == "table" and index.op == "const" and 0 <= index.lo < len(pointer.detail):
        return constant(pointer.detail[index.lo])
    return constant(pointer.lo) if pointer.lo == pointer.hi else Node("load", (pointer, index), pointer.lo, pointer.hi)


def rebuilt(node: Node, *args: Node) -> Node:
    """The same operation on other operands."""
    match node.op:
        case "both":
            return both(*args)
        case "not":
            return negate(*args)
        case "select":
            return select(*args)
        case "signed":
            return sign_extend(args[0], node.detail)
        case "offset" | "pointer" | "address":
            return Node(node.op, args, node.lo, node.hi, node.detail, node.storage)
    return apply(node.op, *args)


def speculable(node: Node) -> bool:
    """Whether it is harmless to evaluate where the intervals may not hold."""
    return not any(n.op == "load" or (n.op in ("div", "mod") and n.args[1].op != "const") for n in node.walk())


def _simplify(op: str, a: Node, b: Node) -> Node | None:
    if op in ("min", "max") and (a.hi <= b.lo or b.hi <= a.lo):
        return a if (a.hi <= b.lo) == (op == "min") else b
    if b.op != "const":
        return None
    value = b.lo
    if op == "sub" and value:
        return apply("add", a, constant(-value))
    if value == OPERATIONS[op].identity:
        return a
    if op == "add" and a.op == "add" and a.args[1].op == "const":
        return apply("add", a.args[0], constant(value + a.args[1].lo))
    if op == "and" and value & (value + 1) == 0 and a.lo >= 0 and a.hi <= value:
        return a
    if op in ("div", "mod") and value & (value - 1) == 0:
        return (
            apply("shr", a, constant(value.bit_length() - 1)) if op == "div" else apply("and", a, constant(value - 1))
        )
    return None
