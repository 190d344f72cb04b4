"""The directives for data, symbols and sections. Those that steer the reading of the source are in parser.py."""

import os
import re
from collections.abc import Callable
from functools import partial

from ptoref.isa.assembler import data
from ptoref.isa.assembler.cursor import Cursor
from ptoref.isa.assembler.expression_parser import parse_expression, parse_string
from ptoref.isa.assembler.expressions import Expression, Symbol
from ptoref.isa.assembler.items import Item, Origin, Section
from ptoref.isa.assembler.sections import Sections
from ptoref.isa.assembler.source import Mistake, Place

Directive = Callable[[Sections, Place, Cursor], object]

_SECTION_NAME = re.compile(r'[^\s,"]+')
_LARGEST_NATURAL_ALIGNMENT = 16


def _giving(parse: Callable[..., Item], *settings: object) -> Directive:
    return lambda sections, place, cursor: sections.add(parse(*settings, place, cursor))


def _constant(may_change: bool, sections: Sections, place: Place, cursor: Cursor) -> None:
    place, name = cursor.place, cursor.take_name()
    cursor.require(",")
    sections.add(cursor.scope.define(name, place, parse_expression(cursor), may_change))


def _size(sections: Sections, place: Place, cursor: Cursor) -> None:
    symbol = cursor.scope.refer(cursor.take_name())
    cursor.require(",")
    symbol.size = Symbol(f"the size of {symbol.name}", place, parse_expression(cursor))
    sections.add(symbol.size)


def _common(is_local: bool, sections: Sections, place: Place, cursor: Cursor) -> None:
    name = cursor.take_name()
    cursor.require(",")
    size, zero = sections.value_now(parse_expression(cursor)), Expression.of(place, 0)
    natural = min(1 << max(size - 1, 0).bit_length(), _LARGEST_NATURAL_ALIGNMENT)
    boundary = sections.value_now(data.next_argument(cursor, natural))
    symbol = cursor.scope.define(name, place)
    symbol.common_bytes, symbol.size = size, Symbol(name, place, Expression.of(place, size))
    if not is_local and name not in cursor.scope.local:
        cursor.scope.exported.add(name)
    gap = data.padding(place, lambda lookup, address: data.gap_to(boundary, address, place), zero)
    sections.named(".bss").items += [gap, symbol, data.padding(place, lambda lookup, address: size, zero)]


def _global(sections: Sections, place: Place, cursor: Cursor) -> None:
    cursor.scope.exported.update(data.parse_list(cursor, Cursor.take_name))


def _local(sections: Sections, place: Place, cursor: Cursor) -> None:
    cursor.scope.local.update(data.parse_list(cursor, Cursor.take_name))


def _weak(sections: Sections, place: Place, cursor: Cursor) -> None:
    for name in data.parse_list(cursor, Cursor.take_name):
        cursor.scope.exported.add(name)
        cursor.scope.weak[name] = Symbol(name, place, Expression.of(place, 0))


def _named_section(sections: Sections, cursor: Cursor) -> Section:
    plain = cursor.take(_SECTION_NAME)
    name = plain[0] if plain else os.fsdecode(parse_string(cursor))
    section = sections.named(name, parse_string(cursor) if cursor.skip(",") else None)
    cursor.take_rest()
    return section


def _standard_section(name: str, sections: Sections, place: Place, cursor: Cursor) -> None:
    sections.switch(sections.named(name))


def _error(sections: Sections, place: Place, cursor: Cursor) -> None:
    message = "" if cursor.at_end else parse_string(cursor).decode(errors="replace")
    raise Mistake(
        place, f"the source reports an error: {message[:200]!r}" if message else "the source reports an error"
    )


def _ignored(sections: Sections, place: Place, cursor: Cursor) -> None:
    cursor.take_rest()


_SYNONYMS: dict[str, Directive] = {
    ".byte": _giving(data.integers, 1),
    ".half .short .hword .2byte": _giving(data.integers, 2),
    ".word .long .int .4byte": _giving(data.integers, 4),
    ".quad .dword .8byte": _giving(data.integers, 8),
    ".uleb128": _giving(data.leb128s, False),
    ".sleb128": _giving(data.leb128s, True),
    ".float16": _giving(data.floats, "e"),
    ".float .single": _giving(data.floats, "f"),
    ".double": _giving(data.floats, "d"),
    ".ascii": _giving(data.strings, b""),
    ".asciz .string": _giving(data.strings, b"\0"),
    ".space .skip .zero": _giving(data.space),
    ".fill": _giving(data.fill),
    ".align .balign": _giving(data.align, False),
    ".p2align": _giving(data.align, True),
    ".org": lambda sections, place, cursor: sections.add(Origin(place, parse_expression(cursor))),
    ".equ .set": partial(_constant, True),
    ".equiv": partial(_constant, False),
    ".size": _size,
    ".comm": partial(_common, False),
    ".lcomm": partial(_common, True),
    ".globl .global": _global,
    ".local": _local,
    ".weak": _weak,
    ".section": lambda sections, place, cursor: sections.switch(_named_section(sections, cursor)),
    ".pushsection": lambda sections, place, cursor: sections.push(_named_section(sections, cursor)),
    ".popsection": lambda sections, place, cursor: sections.pop(place),
    ".previous": lambda sections, place, cursor: sections.switch_back(),
    **{name: partial(_standard_section, name) for name in (".text", ".data", ".rodata", ".bss")},
    ".error .err": _error,
    # They matter only to a linker, a debugger or a printed listing.
    ".extern .hidden .protected .internal .type .addrsig .addrsig_sym .option": _ignored,
    ".file .ident .loc .func .endfunc .list .nolist .title .print .warning": _ignored,
}
DIRECTIVES = {name: parse for names, parse in _SYNONYMS.items() for name in names.split()}


def find_directive(name: str) -> Directive | None:
    return _ignored if name.startswith(".cfi_") else DIRECTIVES.get(name)
