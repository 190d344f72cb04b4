"""A stretch of program under construction: whole blocks of code, and their data."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ptoref.gen.code import Instruction, Label, parsed, spelled
from ptoref.gen.draft import HANDS, Draft, TileId
from ptoref.gen.linker import Item, JumpSlot, NewSection, jump, link
from ptoref.gen.options import Options
from ptoref.gen.program import FILLER, Part
from ptoref.gen.repertoire import Repertoire
from ptoref.gen.rng import Rng
from ptoref.gen.trials import Rejected
from ptoref.isa import DataType, Form
from ptoref.machine.bindings import Selection
from ptoref.machine.feature_map import FeatureMap

REGISTERS = range(1, 24)
PUSH_U, PUSH_T = 30, 31
WORD = 1 << 64
USUAL_ELEMENTS = 128  # Few tiles have more.
REACH = 128  # the bytes of a hotspot on either side of its address


@dataclass
class Hotspot:
    """Memory that many accesses use, so that they overlap."""

    address: int  # of a doubleword that nearly all of them touch
    alias: int | None  # of another, which differs only in the high bits


@dataclass
class Context:
    """What the fragments of one stream have in common."""

    draft: Draft
    repertoire: Repertoire
    options: Options
    rng: Rng
    accepted_types: Callable[[Selection], list[DataType]]
    holes: set[str] = field(default_factory=set)  # the bins of coverage to aim at
    has_handlers: bool = False
    feature_map: FeatureMap | None = None
    computed: list[TileId] = field(default_factory=list)  # the results of tile operations, oldest first
    unstored: list[TileId] = field(default_factory=list)  # results that are yet to be stored
    # For each hand, the oldest tile that code may name. In a loop, the tiles from before it would age with each turn.
    oldest_visible: list[int] = field(default_factory=lambda: [0] * HANDS)
    counters: list[int] = field(default_factory=list)  # the address of each open loop's counter
    depth: int = 0  # of the open loops and functions
    hotspots: list[Hotspot] = field(default_factory=list)
    system_registers: set[int] = field(default_factory=set)  # the addresses of those that tests have used
    broken_rules: Counter[str] = field(default_factory=Counter)  # how often its traps have shown each
    end_of_memory: int | None = None  # the address after the program, if the RAM ends there and data lies before it
    tested: set[str] = field(default_factory=set)
    steps: int = 0
    work: int = 0  # an estimate of the time that the stream takes: its steps, and the elements of its tiles

    def note_tested(self, fragment: "Fragment", subject: str) -> None:
        self.tested |= {subject, *[item.form.name for item in fragment.code if isinstance(item, Instruction)]}


class Fragment:
    def __init__(self, context: Context, title: str = "") -> None:
        self.context, self.title = context, title
        self.draft, self.options, self.rng = context.draft, context.options, context.rng
        self.repertoire = context.repertoire
        self.isa, self.traits = self.repertoire.isa, self.repertoire.traits
        self.code: list[Item] = []
        self.data: list[Part] = []
        self.is_open = False  # whether the code ends inside a block
        self.queued = {PUSH_T: 0, PUSH_U: 0}  # how many results the open block is sure to have pushed
        self.free_registers = [each for each in REGISTERS if each != self.draft.base_register]
        self.recent: list[int] = []  # the registers that instructions under test have written, oldest first
        self.results: list[TileId] = []  # tiles that are yet to be stored
        self.elements = 0  # in the tiles that the code works on
        self.chains = False  # whether its tile operation is to read the result of an earlier one
        self.extremes = self.rng.chance(0.2)  # whether all its tiles hold only the extreme values of their types
        self.needs_shared = False  # whether its tile operation is to have a shared operand
        self.most_elements = self.options.max_elements
        self.aim: int | None = None  # If set, operands lie around this address, and hold what others have left there.
        self._setup: list[Item] | None = None
        self._pointers: list[tuple[int, Label]] = []
        if self.rng.chance(0.3):
            self.draft.data_cursor = self.draft.space.anywhere(self.rng, 64)

    @property
    def may_have_large_tiles(self) -> bool:
        return self.options.max_elements > USUAL_ELEMENTS

    def place(self, content: bytes, alignment: int = 8, margin: bytes = b"") -> int:
        """Adds an operand in memory, and gives its address. Only some accesses reach the margin after it."""
        if self.aim:
            return self._around(self.aim, len(content), alignment)
        address = self._allocate(len(content) + len(margin), alignment)
        self.data.append(Part(address, content + margin, False))
        return address

    def reserve(self, length: int, alignment: int = 8) -> int:
        """Gives the address of room for results. It holds the filler, so a missing or a stray byte shows."""
        return self._around(self.aim, length, alignment) if self.aim else self._allocate(length + 1, alignment)

    @contextmanager
    def aimed_at(self, aim: int | None) -> Iterator[None]:
        usual, self.aim = self.aim, aim
        yield
        self.aim = usual

    def place_at(self, address: int, content: bytes) -> None:
        self.draft.space.take(address, len(content))
        self.draft.data.append(range(address, address + len(content)))
        self.data.append(Part(address, content, False))

    def slot(self, value: int | Label | None = None) -> int:
        """The address of a doubleword that no other access shares."""
        address = self._allocate(8, 8)
        if isinstance(value, Label):
            self._pointers.append((address, value))
        else:
            self.data.append(
                Part(address, FILLER * 8 if value is None else (value % WORD).to_bytes(8, "little"), False)
            )
        return address

    def _allocate(self, length: int, alignment: int) -> int:
        draft = self.draft
        wanted = draft.space.anywhere(self.rng, length) if length > 9 and self.rng.chance(0.3) else None
        address = draft.allocate(draft.data_cursor - length if wanted is None else wanted, length, alignment)
        if wanted is None:
            draft.data_cursor = address
        draft.data.append(range(address, address + length))
        return address

    def _around(self, aim: int, length: int, alignment: int) -> int:
        rng = self.rng
        if length > REACH - 16:
            raise Rejected("it is too large to share memory with others")
        aim += rng.pick((0,) * 18 + (8, -8))
        return aim + (0 if rng.chance(0.3) else rng.between(min(0, 8 - length), max(0, 8 - length))) & -alignment

    def emit(self, form: Form | str, /, **fields: int | Label) -> None:
        self.code.append(Instruction(self.isa.forms[form] if isinstance(form, str) else form, fields))

    def line(self, text: str, /, **fields: int | Label) -> None:
        """Adds the instruction that this text assembles to, with these fields changed."""
        decoded = parsed(self.isa, text)
        self.emit(decoded.form, **decoded.operands | fields)

    def mark(self, label: Label) -> None:
        self.code.append(label)

    def jump(self, target: Label) -> None:
        self.stop()
        self.code += jump(self.isa, self.repertoire.support["BSTART.DIRECT"], target)

    def new_section(self, label: Label) -> None:
        """Goes on somewhere else in memory. Nothing may fall through to here."""
        self.stop()
        self.code.append(NewSection(label))

    def move_away(self, label: Label | None = None) -> None:
        self.jump(label := label or Label())
        self.new_section(label)

    def any_of(self, default: str, *patterns: str) -> Form:
        """One of the chosen forms with such a name or, if there is none, the default."""
        return self.rng.pick(
            self.repertoire.forms_like(default, *patterns)
            or [self.repertoire.support.get(default) or self.isa.forms[default]]
        )

    def start(self, form: Form | str = "C.BSTART.STD", /, **fields: int | Label) -> None:
        """Opens a block. A block that is still open ends either at this BSTART, or at a BSTOP before it."""
        if self.rng.chance(0.4):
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
        if (form := self.repertoire.support["HL.LDI"]).name == "HL.LDI":
            self.emit(form, RegDst=register, SrcL=self.draft.base_register, simm22=(slot - self.options.origin) // 8)
        else:
            self.emit(form, RegDst=register, simm=Label(slot))

    def store(self, register: int, slot: int) -> None:
        if (form := self.repertoire.support["HL.SDI"]).name == "HL.SDI":
            self.emit(form, SrcD=register, SrcR=self.draft.base_register, simm22=(slot - self.options.origin) // 8)
        else:
            self.emit(form, SrcL=register, simm=Label(slot))

    def set(self, register: int, value: int | Label) -> None:
        if (form := self.repertoire.support["HL.LIU"]).name != "HL.LIU":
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
    def is_back_to_back(self) -> bool:
        return self._setup is not None

    @contextmanager
    def back_to_back(self) -> Iterator[None]:
        """The instructions added within this follow each other directly: their registers are all set beforehand."""
        self.start()
        at, self._setup, free = len(self.code), [], list(self.free_registers)
        yield
        self.code[at:at] = self._setup
        self._setup, self.free_registers = None, free

    def claim(self, register: int) -> None:
        """Code that is back to back sets each register only once, so nothing else may use this one."""
        if self.is_back_to_back and register in self.free_registers:
            self.free_registers.remove(register)

    def unused_registers(self, count: int) -> list[int]:
        if count > len(self.free_registers):
            raise Rejected("it needs too many registers")
        return self.rng.sample(self.free_registers, count)

    def registers(self, *values: int | Label) -> list[int]:
        """Puts each value in a register of its own."""
        registers = self.unused_registers(len(values))
        for register, value in zip(registers, values, strict=True):
            self.set(register, value)
        return registers

    def parts(self) -> list[Part]:
        code = link(self.code, self.title, self.draft, self.isa, self.repertoire.support["BSTART.DIRECT"], self.rng)
        pointers = (Part(address, label.address.to_bytes(8, "little"), False) for address, label in self._pointers)
        return [*self.data, *pointers, *code]

    def run(self, end: Label | None = None, more_steps: int = 0) -> None:
        """Adds the fragment to the draft. The next one begins where this ends, or at the earlier JumpSlot `end`."""
        self.stop()
        if not end:
            self.code.append(JumpSlot(end := Label()))
        before = self.draft.machine.steps
        self.draft.run(self.parts(), end.address, more_steps)
        self.context.steps += self.draft.machine.steps - before
        self.context.work += self.draft.machine.steps - before + self.elements
