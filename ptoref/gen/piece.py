"""A stretch of program under construction: whole blocks of code, and their data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ptoref.gen.bench import HANDS, Bench, Name, Unfit
from ptoref.gen.code import Instruction, Label, parsed, spelled
from ptoref.gen.dice import Dice
from ptoref.gen.linker import Item, Leap, Opening, jump, link
from ptoref.gen.menu import Menu
from ptoref.gen.options import Options
from ptoref.gen.program import FILLER, Part
from ptoref.isa import Form
from ptoref.machine.feature_map import FeatureMap

REGISTERS = range(1, 24)
PUSH_U, PUSH_T = 30, 31
WORD = 1 << 64
REACH = 128  # the bytes of an arena on either side of its focus


@dataclass
class Arena:
    """Memory that accesses share, so that they overlap."""

    focus: int  # a doubleword that nearly all of them touch
    alias: int | None  # another, whose address differs only in its high bits


@dataclass
class Context:
    """What the pieces of one program share."""

    bench: Bench
    menu: Menu
    options: Options
    dice: Dice
    holes: set[str]  # the bins of coverage to aim at
    has_handlers: bool = False
    feature_map: FeatureMap | None = None
    computed: list[Name] = field(default_factory=list)  # the results of tile operations, oldest first
    floor: list[int] = field(default_factory=lambda: [0] * HANDS)  # A loop cannot name the tiles from before it.
    counters: list[int] = field(default_factory=list)  # the addresses of those of the open loops
    depth: int = 0  # of loops and functions
    arenas: list[Arena] = field(default_factory=list)
    steps: int = 0
    work: int = 0  # about as much as it takes to run: steps, and elements of tiles


class Piece:
    def __init__(self, context: Context, title: str = "") -> None:
        self.context, self.title = context, title
        self.bench, self.menu, self.options, self.dice = context.bench, context.menu, context.options, context.dice
        self.isa, self.traits = self.menu.isa, self.menu.traits
        self.code: list[Item] = []
        self.is_open = False
        self.queued = {PUSH_T: 0, PUSH_U: 0}  # results that the open block is sure to have pushed
        self.free_registers = [each for each in REGISTERS if each != self.bench.base_register]
        self.recent: list[int] = []  # the registers that instructions under test have written, oldest first
        self.results: list[Name] = []  # tiles that are yet to be stored
        self.elements = 0  # of the tiles that it works on
        self.chains = False  # its tile operation is to read the result of an earlier one
        self.most_elements = self.options.max_elements
        self.focus: int | None = None  # if any, operands lie around it, and find what earlier accesses have left
        self._setup: list[Item] | None = None
        self._data: list[Part] = []
        self._pointers: list[tuple[int, Label]] = []
        if self.dice.chance(0.3):
            self.bench.data_cursor = self.bench.space.anywhere(self.dice, 64)

    def place(self, content: bytes, alignment: int = 8, margin: bytes = b"") -> int:
        """Adds an operand in memory, and gives its address. Only some accesses reach the margin after it."""
        if self.focus:
            return self._around(self.focus, len(content), alignment)
        address = self._allocate(len(content) + len(margin), alignment)
        self._data.append(Part(address, content + margin, False))
        return address

    def reserve(self, length: int, alignment: int = 8) -> int:
        """Room for results. It is not zero, so that a store of too much, or of nothing, shows."""
        return self._around(self.focus, length, alignment) if self.focus else self._allocate(length + 1, alignment)

    @contextmanager
    def aimed_at(self, focus: int | None) -> Iterator[None]:
        usual, self.focus = self.focus, focus
        yield
        self.focus = usual

    def place_at(self, address: int, content: bytes) -> None:
        self.bench.space.take(address, len(content))
        self.bench.data.append(range(address, address + len(content)))
        self._data.append(Part(address, content, False))

    def slot(self, value: int | Label | None = None) -> int:
        """The address of a doubleword that no other access shares."""
        address = self._allocate(8, 8)
        if isinstance(value, Label):
            self._pointers.append((address, value))
        else:
            self._data.append(
                Part(address, FILLER * 8 if value is None else (value % WORD).to_bytes(8, "little"), False)
            )
        return address

    def _allocate(self, length: int, alignment: int) -> int:
        bench = self.bench
        wanted = bench.space.anywhere(self.dice, length) if length > 9 and self.dice.chance(0.3) else None
        address = bench.allocate(bench.data_cursor - length if wanted is None else wanted, length, alignment)
        if wanted is None:
            bench.data_cursor = address
        bench.data.append(range(address, address + length))
        return address

    def _around(self, focus: int, length: int, alignment: int) -> int:
        dice = self.dice
        if length > REACH - 16:
            raise Unfit("it is too large to share memory with others")
        focus += dice.pick((0,) * 18 + (8, -8))
        return focus + (0 if dice.chance(0.3) else dice.between(min(0, 8 - length), max(0, 8 - length))) & -alignment

    def emit(self, form: Form | str, /, **fields: int | Label) -> None:
        self.code.append(Instruction(self.isa.forms[form] if isinstance(form, str) else form, fields))

    def line(self, text: str, /, **fields: int | Label) -> None:
        """An instruction as the assembler reads it, but for these fields."""
        decoded = parsed(self.isa, text)
        self.emit(decoded.form, **decoded.operands | fields)

    def mark(self, label: Label) -> None:
        self.code.append(label)

    def jump(self, target: Label) -> None:
        self.stop()
        self.code += jump(self.isa, self.menu.support["BSTART.DIRECT"], target)

    def leap(self, label: Label) -> None:
        """Goes on somewhere else in memory. Nothing may fall through to here."""
        self.stop()
        self.code.append(Leap(label))

    def move_away(self, label: Label | None = None) -> None:
        self.jump(label := label or Label())
        self.leap(label)

    def any_of(self, default: str, *patterns: str) -> Form:
        """One of the chosen forms with such a name or, if there is none, the default."""
        return self.dice.pick(
            self.menu.like(default, *patterns) or [self.menu.support.get(default) or self.isa.forms[default]]
        )

    def start(self, form: Form | str = "C.BSTART.STD", /, **fields: int | Label) -> None:
        """Opens a block. An open one ends either here or at a BSTOP of its own."""
        if self.dice.chance(0.4):
            self.stop()
        self.start_at_once(form, **fields)

    def start_at_once(self, form: Form | str, /, **fields: int | Label) -> None:
        form = self.isa.forms[form] if isinstance(form, str) else form
        if "BrType" not in fields and "BrType" in form.row.get("fields", ()):
            fields["BrType"] = spelled(self.isa, "transfer", "FALL")
        self.code.append(Instruction(form, fields))
        self.is_open, self.queued = True, {PUSH_T: 0, PUSH_U: 0}

    def stop(self) -> None:
        if self.is_open:
            self.emit(self.any_of("C.BSTOP", "*BSTOP"))
        self.is_open = False

    def load(self, register: int, slot: int) -> None:
        if (form := self.menu.support["HL.LDI"]).name == "HL.LDI":
            self.emit(form, RegDst=register, SrcL=self.bench.base_register, simm22=(slot - self.options.origin) // 8)
        else:
            self.emit(form, RegDst=register, simm=Label(slot))

    def store(self, register: int, slot: int) -> None:
        if (form := self.menu.support["HL.SDI"]).name == "HL.SDI":
            self.emit(form, SrcD=register, SrcR=self.bench.base_register, simm22=(slot - self.options.origin) // 8)
        else:
            self.emit(form, SrcL=register, simm=Label(slot))

    def set(self, register: int, value: int | Label) -> None:
        if (form := self.menu.support["HL.LIU"]).name != "HL.LIU":
            self.emit(form, RegDst=register, simm=Label(self.slot(value)))
        elif 0 <= (self.options.addresses.stop if isinstance(value, Label) else value) < 1 << 32:
            self.emit(form, RegDst=register, uimm32=value)
        else:
            self.load(register, self.slot(value))
        if register in self.queued:
            self.queued[register] += 1
        elif self._setup is not None:
            self._setup.append(self.code.pop())
            self.claim(register)

    @property
    def is_packed(self) -> bool:
        return self._setup is not None

    @contextmanager
    def packed(self) -> Iterator[None]:
        """Sets all registers beforehand, in a block of its own, so that nothing comes between the instructions."""
        self.start()
        at, self._setup, free = len(self.code), [], list(self.free_registers)
        yield
        self.code[at:at] = self._setup
        self._setup, self.free_registers = None, free

    def claim(self, register: int) -> None:
        """In packed code, a register has one use."""
        if self.is_packed and register in self.free_registers:
            self.free_registers.remove(register)

    def unused_registers(self, count: int) -> list[int]:
        if count > len(self.free_registers):
            raise Unfit("it needs too many registers")
        return self.dice.sample(self.free_registers, count)

    def registers(self, *values: int | Label) -> list[int]:
        """Puts each value in a register of its own."""
        registers = self.unused_registers(len(values))
        for register, value in zip(registers, values, strict=True):
            self.set(register, value)
        return registers

    def parts(self) -> list[Part]:
        code = link(self.code, self.title, self.bench, self.menu.support["BSTART.DIRECT"], self.dice)
        pointers = (Part(address, label.address.to_bytes(8, "little"), False) for address, label in self._pointers)
        return [*self._data, *pointers, *code]

    def run(self, end: Label | None = None, more_steps: int = 0) -> None:
        """Adds it to the program. The next piece begins where this one ends, or else at `end`, an earlier Opening."""
        self.stop()
        if not end:
            self.code.append(Opening(end := Label()))
        before = self.bench.machine.steps
        self.bench.run(self.parts(), end.address, more_steps)
        self.context.steps += self.bench.machine.steps - before
        self.context.work += self.bench.machine.steps - before + self.elements
