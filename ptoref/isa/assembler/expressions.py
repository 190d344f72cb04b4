"""Integer expressions over numbers, labels and constants, with the operators and precedence of the GNU assembler."""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from ptoref.isa.assembler.source import QUOTED, Cursor, Mistake, Place
from ptoref.isa.listing import SYMBOL

_MAX_BITS = 128
_MAX_DEPTH = 64
_NUMBER = re.compile(r"[0-9][\w.]*")
_QUOTED = re.compile(QUOTED)
_BINARY = re.compile(r"<<|>>|-(?!>)|[+*/%&|^]")
_UNARY = re.compile(r"-(?!>)|[+~]")
_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{1,2}|[0-3][0-7]{2}|[0-7]{1,2}|.)")
_ESCAPED = dict(zip(b"abfnrtv\\\"'", b"\a\b\f\n\r\t\v\\\"'", strict=True))


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise ValueError("division by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _shift_count(count: int) -> int:
    if not 0 <= count <= 64:
        raise ValueError(f"a shift by {count}; it must be 0 to 64")
    return count


Operation = Callable[[int, int], int]
_OPERATORS: dict[str, tuple[int, Operation]] = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "&": (2, operator.and_),
    "|": (2, operator.or_),
    "^": (2, operator.xor),
    "*": (3, operator.mul),
    "/": (3, _divide),
    "%": (3, lambda left, right: left - _divide(left, right) * right),
    "<<": (3, lambda left, right: left << _shift_count(right)),
    ">>": (3, lambda left, right: left >> _shift_count(right)),
}
# A unary operator is a binary one with a fixed left operand.
_PREFIXES: dict[str, tuple[int, Operation]] = {"+": (0, operator.add), "-": (0, operator.sub), "~": (-1, operator.xor)}

# Gives the value of a symbol; `.` is the address of the statement.
Lookup = Callable[[str, Place], int]
_Step = tuple[Place, int | str | Operation]


class Expression(NamedTuple):
    place: Place
    steps: list[_Step]  # in postfix order

    def value(self, lookup: Lookup) -> int:
        stack: list[int] = []
        for place, step in self.steps:
            if isinstance(step, int):
                stack.append(step)
            elif isinstance(step, str):
                stack.append(lookup(step, place))
            else:
                right = stack.pop()
                try:
                    stack[-1] = step(stack[-1], right)
                except ValueError as error:
                    raise Mistake(place, str(error)) from None
            if stack[-1].bit_length() > _MAX_BITS:
                raise Mistake(place, f"this value has more than {_MAX_BITS} bits")
        return stack[0]


def parse_expression(cursor: Cursor) -> Expression:
    expression = Expression(cursor.place, [])
    _operation(cursor, expression.steps, weakest=1, depth=0)
    return expression


def _operation(cursor: Cursor, steps: list[_Step], weakest: int, depth: int) -> None:
    _term(cursor, steps, depth)
    while (mark := cursor.peek(_BINARY)) and _OPERATORS[mark[0]][0] >= weakest:
        place, (strength, operation) = cursor.place, _OPERATORS[mark[0]]
        cursor.move(mark.end())
        _operation(cursor, steps, strength + 1, depth)
        steps.append((place, operation))


def _term(cursor: Cursor, steps: list[_Step], depth: int) -> None:
    place = cursor.place
    if depth > _MAX_DEPTH:
        raise Mistake(place, f"this expression is nested more than {_MAX_DEPTH} deep")
    if number := cursor.take(_NUMBER):
        steps.append((place, _number(number[0], place)))
    elif name := cursor.take(SYMBOL):
        steps.append((place, name[0]))
    elif cursor.skip("."):
        steps.append((place, "."))
    elif prefix := cursor.take(_UNARY):
        left, operation = _PREFIXES[prefix[0]]
        steps.append((place, left))
        _term(cursor, steps, depth + 1)
        steps.append((place, operation))
    elif cursor.skip("("):
        _operation(cursor, steps, 1, depth + 1)
        cursor.require(")")
    elif cursor.text.startswith("'", cursor.column):
        if len(character := parse_string(cursor)) != 1:
            raise Mistake(place, "a character must be one byte")
        steps.append((place, character[0]))
    else:
        raise cursor.expected("a number or a symbol")


def _number(text: str, place: Place) -> int:
    try:
        return int(text, 8 if text.startswith("0") and text.isdigit() else 0)
    except ValueError:
        hint = ": a leading 0 makes it octal" if text.startswith("0") and text.isdigit() else ""
        raise Mistake(place, f"{text[:40]!r} is not an integer{hint}") from None


def parse_string(cursor: Cursor) -> bytes:
    """The UTF-8 bytes of quoted text, with C's escapes."""
    place = cursor.place
    if not (quoted := cursor.take(_QUOTED)):
        raise Mistake(place, "expected text between a pair of quotes")

    def unescape(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        if code[0] in b"01234567":
            return bytes([int(code, 8)])
        if len(code) > 1:
            return bytes([int(code[1:], 16)])
        if code[0] not in _ESCAPED:
            raise Mistake(place, f"unknown escape \\{code.decode(errors='replace')}")
        return bytes([_ESCAPED[code[0]]])

    return _ESCAPE.sub(unescape, quoted[0][1:-1].encode(errors="surrogateescape"))
