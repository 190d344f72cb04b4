"""Instructions whose addresses are still open, and what the syntax of a form says about its fields."""

import re
from dataclasses import dataclass
from functools import cache

from ptoref.gen.trials import Rejected
from ptoref.isa import Decoded, Form, Isa
from ptoref.isa.assembler import assemble

_WIDEST_REMEMBERED = 12  # bits


@dataclass(eq=False)
class Label:
    """An address. A field that is relative to the pc gets the distance to it."""

    address: int = 0


Fields = dict[str, int | Label]


@dataclass(slots=True)
class Instruction:
    form: Form
    fields: Fields
    stretch: int = 1  # how many times as far as its syntax says it branches

    def encode(self, pc: int) -> bytes:
        form = self.form
        word, tables = form.match, _bits_of_fields(form)
        for name, value in self.fields.items():
            word |= tables[name][self._value_for(value, name, pc) if isinstance(value, Label) else value]
        return word.to_bytes(form.length, "little")

    def _value_for(self, label: Label, name: str, pc: int) -> int:
        if name not in relative_fields(self.form):
            return label.address
        alignment, scale, offset = relative_fields(self.form)[name]
        distance = label.address - (pc & -alignment) - offset
        if self.stretch > 1 and distance % (self.form.field(name).values.step * scale * self.stretch):
            raise Rejected("its target lies between those that it can name")
        return distance // (scale * self.stretch)

    def reach_toward(self, label: Label) -> range | None:
        """The distances at which the label may lie, if this instruction is relative to it."""
        name = next((name for name in relative_fields(self.form) if self.fields.get(name) is label), None)
        return None if name is None else reach_of(self.form, name)


class _BitsOfValues(dict[int, int]):
    """The bits that each value of a field sets in the word. Those of a narrow field are remembered."""

    def __init__(self, form: Form, name: str) -> None:
        self._form, self._name, self._field = form, name, form.field(name)

    def __missing__(self, value: int) -> int:
        if int(value) not in self._field.values:
            raise Rejected(f"{self._form.name}: {self._name} cannot hold {value}")
        bits = self._field.insert(value)
        if self._field.width <= _WIDEST_REMEMBERED:
            self[value] = bits
        return bits


class _BitsOfFields(dict[str, _BitsOfValues]):
    def __init__(self, form: Form) -> None:
        self._form = form

    def __missing__(self, name: str) -> _BitsOfValues:
        return self.setdefault(name, _BitsOfValues(self._form, name))


_bits_of_fields = cache(_BitsOfFields)


def reach_of(form: Form, name: str | None = None) -> range:
    """The distances from the pc that a field can hold. By default it is the form's first such field."""
    name = name or next(iter(relative_fields(form)))
    values, (_, scale, _) = form.field(name).values, relative_fields(form)[name]
    return range(values.start * scale, values.stop * scale)


@cache
def parsed(isa: Isa, line: str) -> Decoded:
    decoded = isa.decode(assemble(line, 0, isa))
    assert isinstance(decoded, Decoded)
    return decoded


@cache
def relative_fields(form: Form) -> dict[str, tuple[int, int, int]]:
    """For each field that holds a distance from the pc: the pc's alignment, the scale and the offset."""
    found = re.findall(r"\{(\w+):(aligned_)?pc\*(\d+)(\+\d+)?\}", form.syntax[0])
    return {name: (4 if aligned else 1, int(scale), int(offset or 0)) for name, aligned, scale, offset in found}


@cache
def field_spelled_by(form: Form, table: str) -> str:
    """The field that the assembler writes with words from a table whose name ends so."""
    return str(re.findall(rf"\{{(\w+):\w*{table}\}}", form.syntax[0])[0])


@cache
def spelled(isa: Isa, table: str, word: str) -> int:
    """The value of a field that the assembler writes as this word."""
    return next(int(code) for code, words in isa.spellings[table].items() if word in words.split("|"))


@cache
def legal_values(form: Form, name: str) -> range | list[int]:
    allowed = [sorted(allowed) for field, allowed in form.constraints if field.name == name]
    return allowed[0] if allowed else form.field(name).values
