"""Instructions whose addresses are still open, and what the syntax of a form says about its fields."""

import re
from dataclasses import dataclass
from functools import cache

from ptoref.gen.bench import Unfit
from ptoref.isa import Decoded, Form, Isa
from ptoref.isa.assembler import assemble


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
        values = {}
        for name, value in self.fields.items():
            if not isinstance(value, Label):
                values[name] = value
            elif name in relative_fields(self.form):
                alignment, scale, offset = relative_fields(self.form)[name]
                distance = value.address - (pc & -alignment) - offset
                if self.stretch > 1 and distance % (self.form.field(name).values.step * scale * self.stretch):
                    raise Unfit("its target lies between those that it can name")
                values[name] = distance // (scale * self.stretch)
            else:
                values[name] = value.address
        try:
            return self.form.encode(**values)
        except ValueError as error:
            raise Unfit(str(error)) from error

    def reach_toward(self, label: Label) -> range | None:
        """The distances at which the label may lie, if this instruction is relative to it."""
        for name, (_, scale, _) in relative_fields(self.form).items():
            if self.fields.get(name) is label:
                values = self.form.field(name).values
                return range(values.start * scale, values.stop * scale)
        return None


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
