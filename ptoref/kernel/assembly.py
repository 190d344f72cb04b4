"""Writes a flattened kernel as assembly."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ptoref.isa import Isa
from ptoref.isa.listing import printable
from ptoref.isa.printer import printer
from ptoref.kernel import ir
from ptoref.kernel.errors import Site
from ptoref.kernel.flat import Item, Jump, Label, NamedBlock
from ptoref.kernel.registers import PE_NUMBER, choose_registers, transient_registers
from ptoref.kernel.rules import Rules
from ptoref.machine.platform import FINISHER

END_LABEL = ".Lend"  # after the data
READ_PE_NUMBER = "ssrget THREAD_ID"
_PASS = 0x5555


class Line(NamedTuple):
    text: str
    site: Site | None = None
    origin: ir.Block | ir.Compute | None = None

    @property
    def is_label(self) -> bool:
        return self.text.endswith(":")


class Addresses(NamedTuple):
    far: Mapping[str, int]  # of the arrays that do not follow the code
    strides: Mapping[str, int | str]  # of the symbols that each PE has a copy of; empty for one stream


def write_code(rules: Rules, items: list[Item], scratch: ir.Scratch, addresses: Addresses) -> list[Line]:
    return _Writer(rules, items, scratch, addresses).lines


def code_text(lines: list[Line]) -> str:
    """Each line of Python stands as a comment above the instructions that came from it."""
    texts, last_site = [], None
    for line in lines:
        if line.site and line.site != last_site:
            texts.append(printable(f"# {Path(line.site.file).name}:{line.site.line}: {line.site.text}"))
            last_site = line.site
        texts.append(line.text if line.is_label else f"        {line.text}")
    return "\n".join(texts)


def _constant(value: int | str, register: str) -> list[str]:
    if isinstance(value, str) or 0 <= value < 1 << 32:
        return [f"hl.liu {value if isinstance(value, str) or value < 4096 else hex(value)}, ->{register}"]
    if -(1 << 31) <= value < 0:
        return [f"hl.lis {value}, ->{register}"]
    high, low = divmod(value % (1 << 64), 1 << 32)
    return [f"hl.liu {high:#x}, ->t", "slli t#1, 32, ->t", f"hl.liu {low:#x}, ->t", f"or t#1, t#2, ->{register}"]


class _Writer:
    def __init__(self, rules: Rules, items: list[Item], scratch: ir.Scratch, addresses: Addresses) -> None:
        self.lines = [Line("_start:")]
        self._rules = rules
        self._addresses = addresses
        self._transient = transient_registers(items)
        self._scratch = scratch
        self._registers = choose_registers(items, [PE_NUMBER] if addresses.strides else [])
        self._labels = {item: f".L{n}" for n, item in enumerate(each for each in items if isinstance(each, Label))}
        self._body: list[Line] = []  # scalar instructions, until it is known what kind of block they are in

        if addresses.strides:
            self._body.append(Line(f"{READ_PE_NUMBER}, ->{PE_NUMBER}"))
            self._close("C.BSTART.SYS")
        for operand, register in self._registers.items():
            if not isinstance(operand, ir.Register):
                self._body += map(Line, self._constant(operand, register))
        for item in items:
            self._item(item)
        self._finish()

    def _constant(self, value: int | str, register: str) -> list[str]:
        name, _, offset = str(value).partition(" + ")
        address = self._addresses.far.get(name, 0) + int(offset or 0)
        value = address if address >> 32 else value  # A symbol can stand for only 32 bits.
        if (stride := self._addresses.strides.get(name)) is None:
            return _constant(value, register)
        return [*_constant(stride, "u"), *_constant(value, "u"), f"madd {PE_NUMBER}, u#2, u#1, ->{register}"]

    def _item(self, item: Item) -> None:
        match item:
            case Label():
                self._close()
                self.lines.append(Line(f"{self._labels[item]}:"))
            case Jump(target, site, (condition,), if_zero):
                (register,) = self._read((condition,), site)
                self._body.append(Line(f"setc.{'eq' if if_zero else 'ne'} {register}, zero", site))
                self._close(f"BSTART COND, {self._labels[target]}", site)
            case Jump(target, site):
                self._close(f"BSTART DIRECT, {self._labels[target]}", site)
            case ir.Compute():
                self._compute(item)
            case NamedBlock(block):
                registers = self._read(item.operands, block.site)
                self._close()
                self.lines += (Line(text, block.site, block) for text in _header(self._rules, item, registers))

    def _close(self, start: str | None = None, site: Site | None = None) -> None:
        if start or self._body:
            self.lines += [Line(start or "C.BSTART.STD", self._body[0].site if self._body else site), *self._body]
            self._body = []

    def _read(self, operands: tuple[ir.Operand, ...], site: Site) -> list[str]:
        names = []
        for operand, transient in zip(operands, self._transient, strict=False):
            names.append("zero" if operand == 0 else self._registers.get(operand, transient))
            if names[-1] == transient and isinstance(operand, ir.Register):
                texts = [*self._constant(self._scratch.address(operand, 8), "t"), f"ldi [t#1, 0], ->{transient}"]
            else:
                texts = self._constant(operand, transient) if names[-1] == transient else []  # type: ignore[arg-type]
            self._body += (Line(text, site) for text in texts)
        return names

    def _compute(self, item: ir.Compute) -> None:
        texts = [item.text.format(*self._read(item.operands, item.site))]
        arrow = ", ->" if " " in texts[0] else " ->"
        if item.result in self._registers:
            texts[0] += f"{arrow}{self._registers[item.result]}"
        elif item.result:
            texts[0] += f"{arrow}t"
            texts += [*self._constant(self._scratch.address(item.result, 8), "t"), "sdi t#2, [t#1, 0]"]
        self._body += (Line(text, item.site, item) for text in texts)
        if item.is_system:
            self._close("C.BSTART.SYS")

    def _finish(self) -> None:
        """Writes a pass to the finisher, and then jumps past the program, which ends a run that has no finisher."""
        self._close()
        self._body += map(Line, [*_constant(FINISHER, "t"), *_constant(_PASS, "t"), "c.movr zero, ->a0"])
        self._body += map(Line, ["swi t#1, [t#2, 0]", *_constant(END_LABEL, "t"), "setc.tgt t#1"])
        self._close()
        self.lines += [Line("C.BSTART.STD IND"), Line("C.BSTOP")]


def _start(isa: Isa, block: ir.Block) -> str:
    fields = {"DataType": isa.data_types[block.dtype].code}
    if operation := isa.tile_operations.get(block.operation):
        form = isa.forms[operation.forms[0]]
        fields |= {form.selector: operation.selector} if form.selector else {}
    else:  # The moves of shared tiles are forms, but no operations of the catalog.
        form = isa.forms[f"BSTART.{block.operation}"]
    return printer(isa, form).text(int.from_bytes(form.encode(**fields), "little"), 0)


def _header(rules: Rules, placed: NamedBlock, registers: list[str]) -> list[str]:
    block, attributes = placed.block, placed.block.attributes
    if block.operation in ("TLOAD", "TSTORE") and not block.shared:
        (tile,) = block.sources + block.results
        if tile.layout != ir.ROW_MAJOR:
            attributes = attributes._replace(layout=f"ND2{tile.layout}" if block.results else f"{tile.layout}2ND")

    texts = [_start(rules.isa, block)]
    if attributes != ir.Attributes():
        layout, dtype, pad, comparison, rounding, saturate = attributes
        more = f", cmode{comparison}" * bool(comparison) + f", rmode{rounding}" * bool(rounding) + ", sat" * saturate
        texts.append(f"B.DATR {layout}, {dtype}, {pad}{more}")
    if block.post:
        texts.append(f"B.FPATR {', '.join(str(int(field)) for field in block.post)}")
    sizes = iter(registers[len(block.operands) :])
    for n, size in enumerate(block.stated_dimensions):
        if isinstance(size, ir.Ragged):
            texts.append(f"B.DIM {next(sizes)}, 0, ->lb{n}")
        else:
            texts.append(f"{'C.B.DIMI' if size < 256 else 'B.DIM zero,'} {size}, ->lb{n}")
    if block.operands:
        texts.append(f"B.IOR [{', '.join(registers[: len(block.operands)])}]")
    for number, kind, is_result in block.shared:
        result = f"mask={block.mask}, ->S{number}{_capacity(kind.nbytes)}"
        texts.append(f"B.IOS {result if is_result else f'S{number}, mask={block.mask}'}")
    return texts + _bindings(rules, placed)


def _capacity(size: int) -> str:
    return f"<{size}B>" if size < 1024 else f"<{size // 1024}KB>"


def _bindings(rules: Rules, placed: NamedBlock) -> list[str]:
    """Sources go two to a B.IOT, and the first result with the last of them."""
    sizes = [rules.capacity(tile.type, tile.layout) for tile in placed.block.results]
    results = [f", ->{hand}{_capacity(size)}" for hand, size in zip(placed.hands, sizes, strict=True)]
    pairs = ["".join(f"{name}, " for name in placed.names[n : n + 2]) for n in range(0, len(placed.names), 2)]
    results = [""] * (len(pairs) - 1) + (results or [""] * bool(pairs))
    pairs += [""] * (len(results) - len(pairs))
    return [
        f"B.IOT {pair}mask={placed.block.mask}{', last' * (n == len(pairs))}{result}"
        for n, (pair, result) in enumerate(zip(pairs, results, strict=True), 1)
    ]
