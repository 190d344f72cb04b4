"""Parses expressions and strings, with the operators of the GNU assembler."""

import operator
import re
from collections.abc import Callable

from ptoref.isa.assembler.cursor import Cursor
from ptoref.isa.assembler.expressions import WORD_VALUES, Expression, Operation, Step
from ptoref.isa.assembler.source import QUOTED, Mistake, Place
from ptoref.isa.listing import SYMBOL
from ptoref.isa.operands import signed

_MAX_DEPTH = 64
_NUMBER = re.compile(r"[0-9][\w.]*")
_NUMERIC_LABEL = re.compile(r"0*([0-9]+[bf])")
_QUOTED = re.compile(QUOTED)
_UNCLOSED_CHARACTER = re.compile(r"'([ -&(-\[\]-~])(?!')")
_BINARY = re.compile(r"<<|>>|-(?!>)|&&|\|\||[<>=!]=|<>|[+*/%&|^!<>]")
_UNARY = re.compile(r"-(?!>)|[+~!]")
_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{1,2}|[0-3][0-7]{2}|[0-7]{1,2}|.)")
_ESCAPED = dict(zip(b"abfnrtv\\\"'", b"\a\b\f\n\r\t\v\\\"'", strict=True))


def _divide(left: int, right: int) -> int:
    left, right = signed(left), signed(right)
    if right == 0:
        raise ValueError("division by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _shift_count(count: int) -> int:
    if not 0 <= count <= 64:
        raise ValueError(f"a shift by {count}; it must be 0 to 64")
    return count


def _comparison(holds: Callable[[int, int], bool]) -> tuple[int, Operation]:
    return _COMPARING, lambda left, right: -holds(signed(left), signed(right))


_EITHER, _BOTH, _COMPARING, _ADDING, _BITWISE, _MULTIPLYING = range(6)
_OPERATORS: dict[str, tuple[int, Operation]] = {
    "||": (_EITHER, lambda left, right: int(bool(left or right))),
    "&&": (_BOTH, lambda left, right: int(bool(left and right))),
    "==": _comparison(operator.eq),
    "!=": _comparison(operator.ne),
    "<>": _comparison(operator.ne),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "+": (_ADDING, operator.add),
    "-": (_ADDING, operator.sub),
    "&": (_BITWISE, operator.and_),
    "|": (_BITWISE, operator.or_),
    "^": (_BITWISE, operator.xor),
    "!": (_BITWISE, lambda left, right: left | ~right),
    "*": (_MULTIPLYING, operator.mul),
    "/": (_MULTIPLYING, _divide),
    "%": (_MULTIPLYING, lambda left, right: signed(left) - _divide(left, right) * signed(right)),
    "<<": (_MULTIPLYING, lambda left, right: left << _shift_count(right)),
    ">>": (_MULTIPLYING, lambda left, right: left % WORD_VALUES >> _shift_count(right)),
}
# A unary operator is a binary one with a fixed left operand.
_PREFIXES: dict[str, tuple[int, Operation]] = {
    "+": (0, operator.add),
    "-": (0, operator.sub),
    "~": (-1, operator.xor),
    "!": (0, lambda left, right: int(left == right)),
}


def parse_expression(cursor: Cursor, is_operand: bool = False) -> Expression:
    """In an instruction's operand a comparison needs parentheses, since its marks have other uses there."""
    expression = Expression(cursor.place, [])
    _operation(cursor, expression.steps, _ADDING if is_operand else _EITHER, depth=0)
    return expression


def _operation(cursor: Cursor, steps: list[Step], weakest: int, depth: int) -> None:
    _term(cursor, steps, depth)
    while (mark := cursor.peek(_BINARY)) and _OPERATORS[mark[0]][0] >= weakest:
        place, (strength, operation) = cursor.place, _OPERATORS[mark[0]]
        cursor.move(mark.end())
        _operation(cursor, steps, strength + 1, depth + 1)
        steps.append((place, operation))


def _term(cursor: Cursor, steps: list[Step], depth: int) -> None:
    place = cursor.place
    if depth > _MAX_DEPTH:
        raise Mistake(place, f"this expression is nested more than {_MAX_DEPTH} deep")
    if number := cursor.take(_NUMBER):
        label = number[0][-1] in "bf" and _NUMERIC_LABEL.fullmatch(number[0][:40])
        steps.append((place, cursor.scope.refer(label[1]) if label else _number(number[0], place)))
    elif name := cursor.take(SYMBOL):
        steps.append((place, cursor.scope.refer(name[0])))
    elif cursor.skip("."):
        steps.append((place, None))
    elif prefix := cursor.take(_UNARY):
        left, operation = _PREFIXES[prefix[0]]
        steps.append((place, left))
        _term(cursor, steps, depth + 1)
        steps.append((place, operation))
    elif cursor.skip("("):
        _operation(cursor, steps, _EITHER, depth + 1)
        cursor.require(")")
    elif unclosed := cursor.take(_UNCLOSED_CHARACTER):
        steps.append((place, ord(unclosed[1])))
    elif cursor.text.startswith("'", cursor.column):
        if len(character := parse_string(cursor)) != 1:
            raise Mistake(place, "a character must be one byte")
        steps.append((place, character[0]))
    else:
        raise cursor.expected("a number or a symbol")


def _number(text: str, place: Place) -> int:
    digits = text.rstrip("uUlL")  # C's headers have these suffixes.
    is_octal = digits.startswith("0") and digits.isdigit()
    try:
        number = int(digits, 8 if is_octal else 0)
    except ValueError:
        raise Mistake(place, f"{text[:40]!r} is not an integer" + ": a leading 0 makes it octal" * is_octal) from None
    if number >= WORD_VALUES:
        raise Mistake(place, "this number has more than 64 bits")
    return number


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
