"""A stretch of program under construction: its data, a jump over that, and whole blocks of code."""

import re
from dataclasses import dataclass
from functools import cache

from ptoref.gen.bench import Bench, Unfit
from ptoref.gen.dice import Dice
from ptoref.gen.menu import Menu
from ptoref.gen.options import Options
from ptoref.gen.program import Part
from ptoref.isa import Form

COUNTER = 23  # the register that counts the turns of a loop, which nothing else writes
FREE_REGISTERS = range(1, COUNTER)
PUSH_U, PUSH_T = 30, 31
WORD = 1 << 64
_ALIGNMENT = 8


@dataclass(eq=False)
class Label:
    """An address. A field that is relative to the pc gets the distance to it."""

    address: int = 0


@dataclass
class Instruction:
    form: Form
    fields: dict[str, int | Label]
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
def legal_values(form: Form, name: str) -> range | list[int]:
    allowed = [sorted(allowed) for field, allowed in form.constraints if field.name == name]
    return allowed[0] if allowed else form.field(name).values


class Piece:
    def __init__(self, bench: Bench, menu: Menu, options: Options, dice: Dice, title: str = "") -> None:
        self.bench, self.menu, self.options, self.dice = bench, menu, options, dice
        self.isa, self.traits = menu.isa, menu.traits
        self.title = title
        self.code: list[Instruction | Label] = []
        self.is_open = False
        self.queued = {PUSH_T: 0, PUSH_U: 0}  # results that the open block is sure to have pushed
        self._start = bench.end
        self._jump = self.isa.forms["BSTART.DIRECT"], self.isa.forms["C.BSTOP"]
        self._data_start = self._start + sum(form.length for form in self._jump)
        self._data = bytearray()

    def place(self, content: bytes) -> int:
        """Adds data, and gives its address."""
        self._data += bytes(-(self._data_start + len(self._data)) % _ALIGNMENT) + content
        return self._data_start + len(self._data) - len(content)

    def reserve(self, length: int) -> int:
        """Room for results. It is not zero, so that a store of too much, or of nothing, shows."""
        self.bench.require_room(length)
        return self.place(b"\xa5" * length)

    def emit(self, form: Form | str, /, **fields: int | Label) -> None:
        self.code.append(Instruction(self.isa.forms[form] if isinstance(form, str) else form, fields))

    def mark(self, label: Label) -> None:
        self.code.append(label)

    def any_of(self, default: str, *patterns: str) -> Form:
        """One of the chosen forms with such a name or, if there is none, the default."""
        return self.dice.pick(self.menu.like(default, *patterns) or [self.isa.forms[default]])

    def start(self, form: Form | str = "C.BSTART.STD", /, **fields: int | Label) -> None:
        """Opens a block. An open one ends either here or at a BSTOP of its own."""
        if self.dice.chance(0.4):
            self.stop()
        self.start_at_once(form, **fields)

    def start_at_once(self, form: Form | str, /, **fields: int | Label) -> None:
        form = self.isa.forms[form] if isinstance(form, str) else form
        if "BrType" not in fields and any(field.name == "BrType" for field in form.fields):
            fields["BrType"] = self.spelled("transfer", "FALL")
        self.emit(form, **fields)
        self.is_open, self.queued = True, {PUSH_T: 0, PUSH_U: 0}

    def stop(self) -> None:
        if self.is_open:
            self.emit(self.any_of("C.BSTOP", "*BSTOP"))
        self.is_open = False

    def spelled(self, table: str, word: str) -> int:
        """The value of a field that the assembler writes as this word."""
        return next(int(code) for code, words in self.isa.spellings[table].items() if word in words.split("|"))

    def set(self, register: int, value: int | Label) -> None:
        if isinstance(value, Label) or 0 <= value < 1 << 32:
            self.emit("HL.LIU", RegDst=register, uimm32=value)
        else:
            self.emit("HL.LDI", RegDst=register, simm22=self.place((value % WORD).to_bytes(8, "little")) // 8)
        if register in self.queued:
            self.queued[register] += 1

    def registers(self, *values: int | Label) -> list[int]:
        """Puts each value in a register of its own."""
        registers: list[int] = []
        for value in values:
            registers.append(self.dice.pick([each for each in FREE_REGISTERS if each not in registers]))
            self.set(registers[-1], value)
        return registers

    def parts(self) -> list[Part]:
        self.stop()
        if not self._data:
            return [Part(self._start, self._encoded(self._start), True, self.title)]
        self.place(b"")
        entry = self._data_start + len(self._data)
        jump = Instruction(self._jump[0], {"simm25": Label(entry)}).encode(self._start) + self._jump[1].encode()
        return [
            Part(self._start, jump, True, self.title),
            Part(self._data_start, bytes(self._data), False),
            Part(entry, self._encoded(entry), True),
        ]

    def _encoded(self, address: int) -> bytes:
        placed = []
        for item in self.code:
            if isinstance(item, Label):
                item.address = address
            else:
                placed.append((item, address))
                address += item.form.length
        return b"".join(item.encode(pc) for item, pc in placed)
