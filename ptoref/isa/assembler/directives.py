"""The directives: each reads its arguments and gives the item that it stands for."""

import math
import re
import struct
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import TypeVar

from ptoref.isa.assembler.expressions import Expression, Lookup, parse_expression, parse_string
from ptoref.isa.assembler.items import Constant, Content, Item, Origin, Section
from ptoref.isa.assembler.source import Cursor, Mistake, Place
from ptoref.isa.listing import SYMBOL

_FLOAT = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,4})?|inf|nan)(?![\w.])", re.IGNORECASE | re.ASCII)
_T = TypeVar("_T")


def _list(cursor: Cursor, parse: Callable[[Cursor], _T]) -> list[_T]:
    items = [parse(cursor)]
    while cursor.skip(","):
        items.append(parse(cursor))
    return items


def _next_argument(cursor: Cursor, default: int) -> Expression:
    return parse_expression(cursor) if cursor.skip(",") else Expression(cursor.place, [(cursor.place, default)])


def _bounded(expression: Expression, lookup: Lookup, low: int, high: int) -> int:
    if not low <= (value := expression.value(lookup)) <= high:
        raise Mistake(expression.place, f"{value} is out of range; it must be {low} to {high}")
    return value


def _integer(expression: Expression, lookup: Lookup, size: int) -> bytes:
    limit = 1 << 8 * size
    return (_bounded(expression, lookup, -limit // 2, limit - 1) % limit).to_bytes(size, "little")


def _fixed(place: Place, data: bytes) -> Content:
    return Content(place, lambda address, lookup: len(data), lambda address, lookup: data)


def _integers(size: int, place: Place, cursor: Cursor) -> Content:
    values = _list(cursor, parse_expression)

    def encode(address: int, lookup: Lookup) -> bytes:
        def at(here: int) -> Lookup:
            return lambda name, place: here if name == "." else lookup(name, place)

        return b"".join(_integer(value, at(address + n * size), size) for n, value in enumerate(values))

    return Content(place, lambda address, lookup: size * len(values), encode)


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


def _floats(code: str, place: Place, cursor: Cursor) -> Content:
    return _fixed(place, b"".join(_list(cursor, partial(_float, code))))


def _strings(ending: bytes, place: Place, cursor: Cursor) -> Content:
    return _fixed(place, b"".join(text + ending for text in _list(cursor, parse_string)))


def _padding(place: Place, size: Callable[[int, Lookup], int], fill: Expression) -> Content:
    return Content(place, size, lambda address, lookup: _integer(fill, lookup, 1) * size(address, lookup))


def _space(place: Place, cursor: Cursor) -> Content:
    count = parse_expression(cursor)
    return _padding(place, lambda address, lookup: count.value(lookup), _next_argument(cursor, 0))


def _fill(place: Place, cursor: Cursor) -> Content:
    count, size, value = parse_expression(cursor), _next_argument(cursor, 1), _next_argument(cursor, 0)
    return Content(
        place,
        lambda address, lookup: count.value(lookup) * _bounded(size, lookup, 1, 8),
        lambda address, lookup: _integer(value, lookup, size.value(lookup)) * count.value(lookup),
    )


def _align(is_exponent: bool, place: Place, cursor: Cursor) -> Content:
    amount = parse_expression(cursor)

    def size(address: int, lookup: Lookup) -> int:
        boundary = 1 << _bounded(amount, lookup, 0, 63) if is_exponent else amount.value(lookup)
        if boundary < 1 or boundary.bit_count() != 1:
            raise Mistake(amount.place, f"{boundary} is not a power of two; for 2**n bytes, write .p2align n")
        return -address % boundary

    return _padding(place, size, _next_argument(cursor, 0))


def _name(cursor: Cursor) -> str:
    if not (name := cursor.take(SYMBOL)):
        raise cursor.expected("a name")
    return name[0]


def _constant(place: Place, cursor: Cursor) -> Constant:
    place, name = cursor.place, _name(cursor)
    cursor.require(",")
    return Constant(place, name, parse_expression(cursor))


def _section(place: Place, cursor: Cursor) -> Section:
    name = _name(cursor)
    flags = parse_string(cursor) if cursor.skip(",") else b""
    cursor.move(cursor.end)
    return Section(place, name, b"x" in flags or name.split(".")[:2] == ["", "text"])


def _standard_section(name: str, place: Place, cursor: Cursor) -> Section:
    return Section(place, name, name == ".text")


def _ignored(place: Place, cursor: Cursor) -> None:
    cursor.move(cursor.end)


_SYNONYMS: dict[str, Callable[[Place, Cursor], Item | None]] = {
    ".byte": partial(_integers, 1),
    ".half .short .hword .2byte": partial(_integers, 2),
    ".word .long .int .4byte": partial(_integers, 4),
    ".quad .dword .8byte": partial(_integers, 8),
    ".float16": partial(_floats, "e"),
    ".float .single": partial(_floats, "f"),
    ".double": partial(_floats, "d"),
    ".ascii": partial(_strings, b""),
    ".asciz .string": partial(_strings, b"\0"),
    ".space .skip .zero": _space,
    ".fill": _fill,
    ".align .balign": partial(_align, False),
    ".p2align": partial(_align, True),
    ".org": lambda place, cursor: Origin(place, parse_expression(cursor)),
    ".equ .set .equiv": _constant,
    ".section": _section,
    **{name: partial(_standard_section, name) for name in (".text", ".data", ".rodata", ".bss")},
    # They matter only to a linker.
    ".globl .global .local .weak .hidden .type .size .file .ident": _ignored,
}
DIRECTIVES = {name: parse for names, parse in _SYNONYMS.items() for name in names.split()}
