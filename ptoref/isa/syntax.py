"""Parses the syntax templates of the encodings, which drive both the disassembler and the assembler.

A template is text with `{fields:kind}` for each operand, and parentheses around what is left out when it is all zero.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ptoref.isa.forms import Form
from ptoref.isa.operands import NUMBERS, Named, Number, Spelling
from ptoref.isa.release import Isa

_SPECIAL = re.compile(r"([()]|\{[\w,]+(?::[\w*+]+)?\})")
_OPERAND = re.compile(r"\{(?P<fields>[\w,]+)(?::(?P<kind>\w+)(?:\*(?P<scale>\d+))?(?:\+(?P<offset>\d+))?)?\}")


class Optional(NamedTuple):
    parts: "list[Part]"


Part = str | Named | Number | Optional


def parse_template(isa: Isa, form: Form, template: str) -> list[Part]:
    open_groups: list[list[Part]] = [[]]
    for piece in filter(None, _SPECIAL.split(template)):
        if piece == "(":
            open_groups.append([])
        elif piece == ")":
            closed = open_groups.pop()
            open_groups[-1].append(Optional(closed))
        else:
            operand = _OPERAND.fullmatch(piece)
            open_groups[-1].append(_operand(isa, form, operand) if operand else piece)
    (parts,) = open_groups
    return parts


def operands(parts: list[Part]) -> Iterator[Named | Number]:
    for part in parts:
        if isinstance(part, Optional):
            yield from operands(part.parts)
        elif not isinstance(part, str):
            yield part


def _operand(isa: Isa, form: Form, operand: re.Match[str]) -> Named | Number:
    kind = operand["kind"] or "int"
    if kind not in NUMBERS:
        return Named(form.field(operand["fields"]), _spelling(isa, kind))
    fields = map(form.field, operand["fields"].split(","))
    return NUMBERS[kind](*fields, scale=int(operand["scale"] or 1), offset=int(operand["offset"] or 0))


@cache
def _spelling(isa: Isa, name: str) -> Spelling:
    return Spelling(name, isa.spellings[name])
