"""The tests of `.if` and its like."""

import operator
from collections.abc import Callable
from functools import partial

from ptoref.isa.assembler.cursor import Cursor
from ptoref.isa.assembler.expression_parser import parse_expression, parse_string
from ptoref.isa.assembler.sections import Sections
from ptoref.isa.operands import signed

Test = Callable[[Cursor, Sections], bool]


def _compares(holds: Callable[[int, int], bool], cursor: Cursor, sections: Sections) -> bool:
    return holds(signed(sections.value_now(parse_expression(cursor))), 0)


def _is_defined(cursor: Cursor, sections: Sections) -> bool:
    return cursor.scope.is_defined(cursor.take_name())


def _is_blank(cursor: Cursor, sections: Sections) -> bool:
    return not cursor.take_rest()


def _same_text(cursor: Cursor, sections: Sections) -> bool:
    first, comma, second = cursor.take_rest().partition(",")
    if not comma:
        raise cursor.expected("','")
    return first.split() == second.split()


def _same_strings(cursor: Cursor, sections: Sections) -> bool:
    first = parse_string(cursor)
    cursor.require(",")
    return first == parse_string(cursor)


def _negated(test: Test) -> Test:
    return lambda cursor, sections: not test(cursor, sections)


CONDITIONS: dict[str, Test] = {
    ".if": partial(_compares, operator.ne),
    **{f".if{name}": partial(_compares, getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    ".ifdef": _is_defined,
    ".ifndef": _negated(_is_defined),
    ".ifnotdef": _negated(_is_defined),
    ".ifb": _is_blank,
    ".ifnb": _negated(_is_blank),
    ".ifc": _same_text,
    ".ifnc": _negated(_same_text),
    ".ifeqs": _same_strings,
    ".ifnes": _negated(_same_strings),
}
