"""Turns the text of an instruction into items, and encodes it."""

from collections.abc import Sequence
from typing import NamedTuple

from ptoref.isa.assembler.expressions import Expression, Lookup
from ptoref.isa.assembler.halves import Half
from ptoref.isa.assembler.items import Content, Data, Item
from ptoref.isa.assembler.matcher import Numbers, match_instruction
from ptoref.isa.assembler.source import Mistake, Place
from ptoref.isa.assembler.symbols import Scope
from ptoref.isa.decoder import broken_rule
from ptoref.isa.disassembler import data_text
from ptoref.isa.forms import Form
from ptoref.isa.loading import load
from ptoref.isa.operands import ADDRESS_MASK, Target
from ptoref.isa.printer import printer
from ptoref.isa.release import Isa
from ptoref.isa.targets import TARGETS


class _Instruction(NamedTuple):
    isa: Isa
    place: Place
    scope: Scope
    form: Form
    word: int
    numbers: Numbers

    @property
    def is_fixed(self) -> bool:
        """Whether it needs neither a symbol nor its own address."""
        return all(
            isinstance(value, Expression) and value.is_fixed and not isinstance(operand, Target)
            for operand, value in self.numbers
        )

    def size(self, lookup: Lookup, address: int) -> int:
        return self.form.length

    def encode(self, lookup: Lookup, address: int) -> bytes:
        try:
            return self.encode_here(lookup, address)
        except Mistake as mistake:
            raise _naming_other_targets(mistake, self.isa, self.place, self.scope, lookup, address) from None

    def encode_here(self, lookup: Lookup, address: int) -> bytes:
        word = self.word
        for operand, expression in self.numbers:
            value = expression.value(lookup, address)
            try:
                word |= operand.encode(value & ADDRESS_MASK if isinstance(operand, Target) else value, address)
            except ValueError as error:
                raise Mistake(expression.place, str(error)) from None
        if self.form.has_rules and not self.form.refused and (reason := broken_rule(self.form, word)):
            raise Mistake(self.place, reason)
        return word.to_bytes(self.form.length, "little")


def _parse(isa: Isa, place: Place, scope: Scope) -> _Instruction:
    return _Instruction(isa, place, scope, *match_instruction(isa, place, scope))


def _no_symbols(*_: object) -> int:
    raise AssertionError("a fixed instruction has no symbols")


def _naming_other_targets(
    mistake: Mistake, isa: Isa, place: Place, scope: Scope, lookup: Lookup | None = None, address: int = 0
) -> Mistake:
    def suits(target: str) -> bool:
        try:
            instruction = _parse(load(target), place, scope)
            if any(isinstance(value, Half) for _, value in instruction.numbers):
                return lookup is None  # Its halves have no values.
            if lookup or instruction.is_fixed:
                instruction.encode_here(lookup or _no_symbols, address)
        except Mistake:
            return False
        return True

    if not (others := [target for target in TARGETS if target != isa.target.name and suits(target)]):
        return mistake
    return Mistake(mistake.place, f"{mistake.message} (this line is for --isa {' or '.join(others)})")


class Instructions:
    def __init__(self, isa: Isa) -> None:
        self._isa = isa
        self._fixed: dict[str, bytes] = {}  # by text, since programs repeat themselves

    def parse(self, place: Place, scope: Scope) -> Sequence[Item]:
        text = place.statement.text[place.column : place.statement.end]
        if text in self._fixed:
            return [Data(place, self._fixed[text], True)]
        try:
            instruction = _parse(self._isa, place, scope)
        except Mistake as mistake:
            raise _naming_other_targets(mistake, self._isa, place, scope) from None
        if instruction.is_fixed:
            data = self._fixed[text] = instruction.encode(_no_symbols, 0)
            return [Data(place, data, True)]
        halves = [value for _, value in instruction.numbers if isinstance(value, Half)]
        return [*halves, Content(place, instruction.size, instruction.encode, True)]

    def is_text_of(self, text: str, data: bytes, address: int) -> bool:
        """Whether this is how the disassembler prints these bytes, as an instruction or as data."""
        if text.startswith("."):
            return text.rstrip() == data_text(data)
        word = int.from_bytes(data, "little")
        form = self._isa.decoder.match(word, len(data))
        if not form or form.length != len(data) or (form.has_rules and not form.refused and broken_rule(form, word)):
            return False
        printed = printer(self._isa, form).text(word, address)
        return text.rstrip() == printed or text.split() == printed.split()
