"""The directives that give bytes. Each reads its arguments and returns an item."""

import math
import re
import struct
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import TypeVar

from ptoref.isa.assembler.cursor import Cursor
from ptoref.isa.assembler.expression_parser import parse_expression, parse_string
from ptoref.isa.assembler.expressions import Expression, Lookup
from ptoref.isa.assembler.items import Content, Data
from ptoref.isa.assembler.source import Mistake, Place
from ptoref.isa.operands import signed

_FLOAT = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,4})?|inf|nan)(?![\w.])", re.IGNORECASE | re.ASCII)
_ARGUMENT = re.compile(r",\s*+(?!,)")
_T = TypeVar("_T")


def parse_list(cursor: Cursor, parse: Callable[[Cursor], _T]) -> list[_T]:
    items = [] if cursor.at_end else [parse(cursor)]
    while cursor.skip(","):
        items.append(parse(cursor))
    return items


def next_argument(cursor: Cursor, default: int) -> Expression:
    """An optional argument, which may be left out even between two commas."""
    is_given = cursor.peek(_ARGUMENT)
    cursor.skip(",")
    return parse_expression(cursor) if is_given else Expression.of(cursor.place, default)


def within(value: int, low: int, high: int, place: Place) -> int:
    if not low <= value <= high:
        raise Mistake(place, f"{value} is out of range; it must be {low} to {high}")
    return value


def _integer(value: int, size: int, place: Place) -> bytes:
    limit = 1 << 8 * size
    return (within(signed(value), -limit // 2, limit - 1, place) % limit).to_bytes(size, "little")


def integers(size: int, place: Place, cursor: Cursor) -> Content | Data:
    values = parse_list(cursor, parse_expression)
    literals = [_integer(value, size, each.place) for each in values if (value := each.literal) is not None]
    if len(literals) == len(values):
        return Data(place, b"".join(literals))

    def encode(lookup: Lookup, address: int) -> bytes:
        return b"".join(
            _integer(each.value(lookup, address + n * size), size, each.place) for n, each in enumerate(values)
        )

    return Content(place, lambda lookup, address: size * len(values), encode)


def _leb128(value: int, is_signed: bool) -> bytes:
    """Seven bits to a byte, with the top bit set in all but the last."""
    value = signed(value) if is_signed else value % (1 << 64)
    bits = max(value, ~value).bit_length() + is_signed
    groups = [value >> low & 0x7F for low in range(0, max(bits, 1), 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])


def leb128s(is_signed: bool, place: Place, cursor: Cursor) -> Content:
    values = parse_list(cursor, parse_expression)

    def encode(lookup: Lookup, address: int) -> bytes:
        return b"".join(_leb128(each.value(lookup, address), is_signed) for each in values)

    return Content(place, lambda lookup, address: len(encode(lookup, address)), encode)


def _float(code: str, cursor: Cursor) -> bytes:
    place = cursor.place
    if not (text := cursor.take(_FLOAT)):
        raise cursor.expected("a decimal number")
    exact, value = Decimal(text[0]), float(text[0])
    # Rounding to odd on the way through a double keeps the second rounding right.
    if code != "d" and math.isfinite(value) and exact != Decimal(value) and not struct.pack("<d", value)[0] & 1:
        value = math.nextafter(value, math.inf if exact > Decimal(value) else -math.inf)
    try:
        if exact.is_finite() and math.isinf(value):
            raise OverflowError
        return struct.pack(f"<{code}", value)
    except OverflowError:
        raise Mistake(place, f"{text[0][:40]} is too large for {struct.calcsize(code)} bytes") from None


def floats(code: str, place: Place, cursor: Cursor) -> Data:
    from ptoref.asl.numba.float_mode import default_float_mode

    with default_float_mode():
        return Data(place, b"".join(parse_list(cursor, partial(_float, code))))


def strings(ending: bytes, place: Place, cursor: Cursor) -> Data:
    return Data(place, b"".join(text + ending for text in parse_list(cursor, parse_string)))


def padding(place: Place, size: Callable[[Lookup, int], int], byte: Expression) -> Content:
    def encode(lookup: Lookup, address: int) -> bytes:
        return _integer(byte.value(lookup, address), 1, byte.place) * size(lookup, address)

    return Content(place, size, encode)


def space(place: Place, cursor: Cursor) -> Content:
    return padding(place, parse_expression(cursor).value, next_argument(cursor, 0))


def fill(place: Place, cursor: Cursor) -> Content:
    count, width, value = parse_expression(cursor), next_argument(cursor, 1), next_argument(cursor, 0)

    def size(lookup: Lookup, address: int) -> int:
        return count.value(lookup, address) * within(width.value(lookup, address), 1, 8, width.place)

    def encode(lookup: Lookup, address: int) -> bytes:
        one = _integer(value.value(lookup, address), width.value(lookup, address), value.place)
        return one * count.value(lookup, address)

    return Content(place, size, encode)


def gap_to(boundary: int, address: int, place: Place) -> int:
    if boundary < 0 or boundary.bit_count() > 1:
        raise Mistake(place, f"{boundary} is not a power of two; for 2**n bytes, write .p2align n")
    return -address % (boundary or 1)


def align(is_exponent: bool, place: Place, cursor: Cursor) -> Content:
    amount = parse_expression(cursor)
    has_byte = cursor.peek(_ARGUMENT)
    byte, most = next_argument(cursor, 0), next_argument(cursor, 0)

    def size(lookup: Lookup, address: int) -> int:
        value = amount.value(lookup, address)
        gap = gap_to(1 << within(value, 0, 63, amount.place) if is_exponent else value, address, amount.place)
        return gap if gap <= (most.value(lookup, address) or gap) else 0

    return padding(place, size, byte)._replace(is_gap=not has_byte)
