"""The `%` operators, which split an address between two instructions: its high part, and the rest."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ptoref.isa.assembler.cursor import Cursor
from ptoref.isa.assembler.expression_parser import parse_expression
from ptoref.isa.assembler.expressions import Expression, Lookup
from ptoref.isa.assembler.source import Mistake, Place
from ptoref.isa.operands import signed

_OPERATOR = re.compile(r"%(\w+)")
_OPERATORS = ("hi", "lo", "tpcrel_hi", "tpcrel_lo")
_LOW_BITS = 12


class Split(NamedTuple):
    """How the toolchain of a target splits a distance from the pc: "tpcrel" under "platform" in its manifest."""

    shift: int = _LOW_BITS  # of the high part
    origin_alignment: int = 1  # the distance counts from the pc, rounded down to a multiple of this


@dataclass(eq=False)
class Half:
    place: Place
    operator: str
    argument: Expression
    is_signed: bool  # whether the field that takes it is
    result: int = 0

    def value(self, lookup: Lookup, here: int | None) -> int:
        return self.result


def parse_half(cursor: Cursor, is_signed: bool) -> Half | None:
    place = cursor.place
    if not (operator := cursor.take(_OPERATOR)):
        return None
    if operator[1] not in _OPERATORS:
        raise Mistake(place, f"{operator[0][:40]} is none of the operators {', '.join('%' + x for x in _OPERATORS)}")
    cursor.require("(")
    half = Half(place, operator[1], parse_expression(cursor), is_signed)
    cursor.require(")")
    return half


def resolve(
    halves: Sequence[tuple[int, Half]], split: Split, lookup: Lookup, report: Callable[[Mistake], None]
) -> None:
    """Gives each half its result. The halves come with their addresses, in order."""
    groups: dict[tuple[str, int], tuple[int, list[Half]]] = {}  # the value to split, and the halves that share it
    latest: dict[int, int] = {}  # the address of the last %tpcrel_hi of each target
    arguments = []
    for address, half in halves:
        try:
            arguments.append((address, half, target := half.argument.value(lookup, address)))
        except Mistake as mistake:
            report(mistake)
            continue
        if half.operator == "tpcrel_hi":
            distance = target - (address - address % split.origin_alignment)
            groups["pc", address] = signed(distance % (1 << 64)), [half]

    for address, half, target in arguments:
        if half.operator == "tpcrel_hi":
            latest[target] = address
        elif half.operator != "tpcrel_lo":
            groups.setdefault(("absolute", target), (signed(target), []))[1].append(half)
        # linx64 names the target again, and linx64v5 the label of the instruction with the high part.
        elif group := groups.get(("pc", latest.get(target, target))):
            group[1].append(half)
        else:
            report(Mistake(half.place, "this names neither the target of an earlier %tpcrel_hi nor the label of one"))

    for (origin, _), (value, members) in groups.items():
        _share(value, members, split.shift if origin == "pc" else _LOW_BITS)


def _share(value: int, members: list[Half], shift: int) -> None:
    """`addi` takes only a positive low part, and a load's offset is best centred on zero."""
    lows = [half for half in members if half.operator.endswith("lo")]
    is_centred = bool(lows) and all(half.is_signed for half in lows)
    high = value + is_centred * (1 << shift - 1) >> shift
    for half in members:
        half.result = high if half.operator.endswith("hi") else value - (high << shift)
