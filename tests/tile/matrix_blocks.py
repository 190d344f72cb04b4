"""Writes the assembly that loads the operands of a matrix operation and runs it."""

from dataclasses import dataclass, field, replace

import numpy as np

from tests import programs

CUBE_CELL_ROWS = {"M16": 16, "M32": 32}


def element_bits(dtype):
    if dtype.endswith("X2"):
        return 4
    return int(dtype[-2:]) if dtype[-2:] in ("16", "32", "64") else 8


def power_of_two(n):
    return 1 << (n - 1).bit_length()


def capacity_for(dtype, layout, rows, columns):
    bits = element_bits(dtype)
    if layout == "ND":
        return max(128, power_of_two(rows * power_of_two(columns) * bits) // 8)
    cell_rows = CUBE_CELL_ROWS.get(layout, 128 // bits)
    return 128 * power_of_two(-(-rows // cell_rows) * -(-columns // (1024 // bits // cell_rows)))


@dataclass
class Matrix:
    dtype: str
    codes: np.ndarray
    layout: str = "ND"
    shared: bool = False
    capacity: int = 0
    mask: str = "1111"

    def __post_init__(self):
        self.codes = np.atleast_2d(np.asarray(self.codes, np.uint64))

    def rows_of_bytes(self):
        if element_bits(self.dtype) > 4:
            return self.codes.astype(f"<u{element_bits(self.dtype) // 8}", order="C").view(np.uint8)
        even = np.pad(self.codes, ((0, 0), (0, self.codes.shape[1] % 2)))
        return (even[:, 0::2] | even[:, 1::2] << 4).astype(np.uint8)

    def load(self, base, stride, name):
        rows, columns = self.codes.shape
        size = programs.size_text(self.capacity or capacity_for(self.dtype, self.layout, rows, columns))
        if self.layout == "ND":
            shape = programs.dimensions(columns, rows, power_of_two(columns))
        else:
            shape = f"B.DATR ND2{self.layout}, DTYPE_NONE, Zero\n{programs.dimensions(columns, rows)}"
        binding = f"B.IOS mask={self.mask}" if self.shared else f"B.IOT mask={self.mask}, last"
        return f"BSTART.TLOAD {self.dtype}\n{shape}B.IOR [{base}, {stride}]\n{binding}, ->{name}<{size}>\nBSTOP\n"


@dataclass
class Product:
    """A matrix block. The operands that it is given decide which operation it is."""

    a: Matrix
    b: Matrix
    a_scales: Matrix | None = None
    b_scales: Matrix | None = None
    c: Matrix | None = None
    bias: Matrix | None = None
    mx: bool = False
    vector: bool = False
    transpose_a: bool = False
    transpose_b: bool = False
    quantization: int = 0
    activation: int = 0
    group_code: int = 0
    row_max: bool = False
    max_abs: bool = False
    earlier_maxima: Matrix | None = None
    parameter_tiles: list[Matrix] = field(default_factory=list)
    registers: list[int] = field(default_factory=list)
    rmode: int = 0
    saturate: bool = False

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def dimensions(self):
        m, k = self.a.codes.shape[:: -1 if self.transpose_a else 1]
        return m, self.b.codes.shape[0 if self.transpose_b else 1], k

    def header(self):
        start = ("TGEMV" if self.vector else "TMATMUL") + "MX" * self.mx + ".ACC" * bool(self.c)
        text = f"BSTART.{start}{'.BIAS' * bool(self.bias)} {self.a.dtype}\n"
        if self.b.dtype != self.a.dtype or self.rmode or self.saturate:
            text += f"B.DATR NORM, {self.b.dtype}, Zero, rmode{self.rmode}{', sat' * self.saturate}\n"
        maxima = [self.row_max, self.group_code, self.earlier_maxima, self.max_abs]
        switches = [int(bool(each)) for each in (*maxima, self.transpose_a, self.transpose_b)]
        text += f"B.FPATR {', '.join(map(str, [self.quantization, self.activation, self.group_code, *switches]))}\n"
        text += programs.dimensions(*self.dimensions)
        return text + (f"B.IOR [{', '.join(['r22', 'r23'][: len(self.registers)])}]\n" if self.registers else "")

    def destinations(self):
        """D goes to n#1, and the maxima to the hand u."""
        m, n, _ = self.dimensions
        size = programs.size_text((self.c and self.c.capacity) or capacity_for("FP32", "M32", m, n))
        return [f"n<{size}>", *["u<1KB>"] * (self.row_max + bool(self.group_code))]

    def setup(self):
        """The program's text, and what `programs.prepare` needs beside it."""
        m, n, _ = self.dimensions
        c = self.c and replace(self.c, capacity=self.c.capacity or capacity_for("FP32", "M32", m, n))
        operands = [c, self.a, self.a_scales, self.b, self.b_scales, self.bias, self.earlier_maxima]
        operands = [*filter(None, operands), *self.parameter_tiles]
        age = sum(not each.shared and each is not c for each in operands)
        gpr, memory, address = dict(zip((22, 23), self.registers, strict=False)), {}, 0
        loads, bindings = "", []
        for index, operand in enumerate(operands):
            data = operand.rows_of_bytes()
            gpr[2 + 2 * index], gpr[3 + 2 * index], memory[address] = address, data.shape[1], data.tobytes()
            address += data.size + -data.size % 8
            name = f"S{index}" if operand.shared else "m" if operand is c else "t"
            loads += operand.load(f"r{2 + 2 * index}", f"r{3 + 2 * index}", name)
            if operand.shared:
                bindings.append(f"B.IOS {name}, mask=1111\n")
            else:
                bindings.append(f"B.IOT {'m#1' if operand is c else f't#{age}'}, mask=1111\n")
                age -= operand is not c
        *others, last = self.destinations()
        bindings += [*(f"B.IOT mask=1111, ->{each}\n" for each in others), f"B.IOT mask=1111, last, ->{last}\n"]
        return f"{loads}{self.header()}{''.join(bindings)}BSTOP\n", {"gpr": gpr, "memory": memory}

    def run(self, **options):
        text, setup = self.setup()
        return programs.run(text, **setup, **options)

    def result(self, **options):
        """The bits of D, and the flags."""
        machine = self.run(**options)
        return machine.tile("n#1").to_bits().tolist(), machine.flags


def product(a_type, a, b_type, b, **options):
    """A product of two local factors."""
    return Product(Matrix(a_type, a, "M16"), Matrix(b_type, b, "N8"), **options)


def floats(values, dtype=np.float32):
    values = np.asarray(values, np.float64).astype(dtype)
    return values.view(f"u{values.itemsize}")


def with_sums(dtype, sums, **options):
    """A block whose sums are exactly `sums`: a C, plus products that are -0, or 0 for integers."""
    sums = np.atleast_2d(np.asarray(sums, np.uint64))
    m, n = sums.shape
    inputs, zero = {"FP32": ("FP16", 0x8000), "S32": ("S8", 0), "U32": ("U8", 0)}[dtype]
    return product(inputs, np.full((m, 1), zero), inputs, np.zeros((1, n)), c=Matrix(dtype, sums, "M16"), **options)
