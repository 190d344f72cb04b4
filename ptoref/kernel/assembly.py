"""Writes a kernel's steps as assembly."""

from pathlib import Path
from typing import NamedTuple

from ptoref.isa import Isa
from ptoref.isa.listing import printable
from ptoref.isa.printer import printer
from ptoref.kernel import ir
from ptoref.kernel.errors import Site
from ptoref.kernel.flat import Jump, Label, Placed, Step
from ptoref.kernel.registers import TRANSIENT, choose_registers
from ptoref.machine.platform import FINISHER

END_LABEL = ".Lend"  # after the data
_PASS = 0x5555


class Line(NamedTuple):
    text: str
    site: Site | None = None
    origin: ir.Block | ir.Compute | None = None

    @property
    def is_label(self) -> bool:
        return self.text.endswith(":")


def write_code(isa: Isa, steps: list[Step], scratch: ir.Scratch) -> list[Line]:
    return _Writer(isa, steps, scratch).lines


def code_text(lines: list[Line]) -> str:
    """Each line of Python is a comment above what it gave."""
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
    def __init__(self, isa: Isa, steps: list[Step], scratch: ir.Scratch) -> None:
        self.lines = [Line("_start:")]
        self._isa = isa
        self._scratch = scratch
        self._registers = choose_registers(steps)
        self._labels = {step: f".L{n}" for n, step in enumerate(each for each in steps if isinstance(each, Label))}
        self._body: list[Line] = []  # scalar instructions, until it is known what kind of block they are in

        for operand, register in self._registers.items():
            if not isinstance(operand, ir.Register):
                self._body += map(Line, _constant(operand, register))
        for step in steps:
            self._step(step)
        self._finish()

    def _step(self, step: Step) -> None:
        match step:
            case Label():
                self._close()
                self.lines.append(Line(f"{self._labels[step]}:"))
            case Jump(target, site, (condition,), if_zero):
                (register,) = self._read((condition,), site)
                self._body.append(Line(f"setc.{'eq' if if_zero else 'ne'} {register}, zero", site))
                self._close(f"BSTART COND, {self._labels[target]}", site)
            case Jump(target, site):
                self._close(f"BSTART DIRECT, {self._labels[target]}", site)
            case ir.Compute():
                self._compute(step)
            case Placed(block):
                registers = self._read(block.operands, block.site)
                self._close()
                self.lines += (Line(text, block.site, block) for text in _header(self._isa, step, registers))

    def _close(self, start: str | None = None, site: Site | None = None) -> None:
        if start or self._body:
            self.lines += [Line(start or "C.BSTART.STD", self._body[0].site if self._body else site), *self._body]
            self._body = []

    def _read(self, operands: tuple[ir.Operand, ...], site: Site) -> list[str]:
        names = []
        for operand, transient in zip(operands, TRANSIENT, strict=False):
            names.append("zero" if operand == 0 else self._registers.get(operand, transient))
            if names[-1] == transient and isinstance(operand, ir.Register):
                texts = [*_constant(self._scratch.address(operand, 8), "t"), f"ldi [t#1, 0], ->{transient}"]
            else:
                texts = _constant(operand, transient) if names[-1] == transient else []  # type: ignore[arg-type]
            self._body += (Line(text, site) for text in texts)
        return names

    def _compute(self, step: ir.Compute) -> None:
        texts = [step.text.format(*self._read(step.operands, step.site))]
        arrow = ", ->" if " " in texts[0] else " ->"
        if step.result in self._registers:
            texts[0] += f"{arrow}{self._registers[step.result]}"
        elif step.result:
            texts[0] += f"{arrow}t"
            texts += [*_constant(self._scratch.address(step.result, 8), "t"), "sdi t#2, [t#1, 0]"]
        self._body += (Line(text, step.site, step) for text in texts)
        if step.complaint:
            self._close("C.BSTART.SYS")

    def _finish(self) -> None:
        """Tells the finisher. Where there is none, as for a raw binary, the program ends by leaving its bytes."""
        self._close()
        self._body += map(Line, [*_constant(FINISHER, "t"), *_constant(_PASS, "t"), "c.movr zero, ->a0"])
        self._body += map(Line, ["swi t#1, [t#2, 0]", *_constant(END_LABEL, "t"), "setc.tgt t#1"])
        self._close()
        self.lines += [Line("C.BSTART.STD IND"), Line("C.BSTOP")]


def _start(isa: Isa, block: ir.Block) -> str:
    operation = isa.tile_operations[block.operation]
    form = isa.forms[operation.forms[0]]
    fields = {"DataType": isa.data_types[block.dtype].code} | (
        {form.selector: operation.selector} if form.selector else {}
    )
    return printer(isa, form).text(int.from_bytes(form.encode(**fields), "little"), 0)


def _header(isa: Isa, placed: Placed, registers: list[str]) -> list[str]:
    block, attributes, dimensions = placed.block, placed.block.attributes, placed.block.dimensions
    if block.operation in ("TLOAD", "TSTORE"):
        (tile,) = block.sources + block.results
        dimensions = tile.type.dimensions if block.results else ()
        if tile.layout in ir.CUBE_LAYOUTS:
            conversion = f"ND2{tile.layout}" if block.results else f"{tile.layout}2ND"
            attributes, dimensions = attributes._replace(layout=conversion), tile.type.dimensions[:2]

    texts = [_start(isa, block)]
    if attributes != ir.Attributes():
        layout, dtype, pad, comparison, rounding, saturate = attributes
        more = f", cmode{comparison}" * bool(comparison) + f", rmode{rounding}" * bool(rounding) + ", sat" * saturate
        texts.append(f"B.DATR {layout}, {dtype}, {pad}{more}")
    if isa.tile_operations[block.operation].family == "CUBE":
        texts.append("B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0")
    texts += (f"{'C.B.DIMI' if size < 256 else 'B.DIM zero,'} {size}, ->lb{n}" for n, size in enumerate(dimensions))
    if registers:
        texts.append(f"B.IOR [{', '.join(registers)}]")
    return texts + _bindings(placed)


def _bindings(placed: Placed) -> list[str]:
    """Sources go two to a B.IOT, and the first result with the last of them."""
    sizes = [tile.type.capacity(tile.layout) for tile in placed.block.results]
    results = [
        f", ->{hand}<{size}B>" if size < 1024 else f", ->{hand}<{size // 1024}KB>"
        for hand, size in zip(placed.hands, sizes, strict=True)
    ]
    pairs = ["".join(f"{name}, " for name in placed.names[n : n + 2]) for n in range(0, len(placed.names), 2)]
    results = [""] * (len(pairs) - 1) + (results or [""] * bool(pairs))
    pairs += [""] * (len(results) - len(pairs))
    return [
        f"B.IOT {pair}mask=1111{', last' * (n == len(pairs))}{result}"
        for n, (pair, result) in enumerate(zip(pairs, results, strict=True), 1)
    ]
