"""Turns statements into items."""

import re
from collections.abc import Iterator

from ptoref.isa.assembler.directives import DIRECTIVES
from ptoref.isa.assembler.expressions import parse_expression
from ptoref.isa.assembler.instructions import parse_instruction
from ptoref.isa.assembler.items import Constant, Content, Item, Label, Listed
from ptoref.isa.assembler.source import Cursor, Mistake, Source
from ptoref.isa.listing import SYMBOL
from ptoref.isa.release import Isa

_LISTED = re.compile(r"([0-9a-f]{1,16}):\s+((?:[0-9a-f]{2}\s)+)", re.ASCII)
_LABEL = re.compile(rf"({SYMBOL.pattern})\s*:", re.ASCII)
_ASSIGNMENT = re.compile(rf"({SYMBOL.pattern})\s*=", re.ASCII)
_DIRECTIVE = re.compile(r"\.[\w.]+")


def parse(source: Source, isa: Isa) -> Iterator[Item]:
    for cursor in source.statements():
        try:
            yield from _statement(cursor, isa)
        except Mistake as mistake:
            source.report(mistake)


def _statement(cursor: Cursor, isa: Isa) -> Iterator[Item]:
    place = cursor.place
    if listed := cursor.take(_LISTED):
        yield Listed(place, int(listed[1], 16), bytes.fromhex(listed[2]))
    while label := cursor.peek(_LABEL):
        yield Label(cursor.place, label[1])
        cursor.move(label.end())
    if cursor.at_end and not listed:
        return

    place = cursor.place
    if assignment := cursor.take(_ASSIGNMENT):
        yield Constant(place, assignment[1], parse_expression(cursor))
    elif directive := cursor.take(_DIRECTIVE):
        if directive[0].lower() not in DIRECTIVES:
            raise Mistake(place, f"unknown directive {directive[0][:40]!r}")
        if item := DIRECTIVES[directive[0].lower()](place, cursor):
            yield item
    else:
        instruction = parse_instruction(isa, cursor)
        yield Content(place, lambda address, lookup: instruction.form.length, instruction.encode, is_instruction=True)
    if not cursor.at_end:
        raise cursor.expected("the end of the line")
