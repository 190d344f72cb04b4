"""Loading a few tiles and running one operation on them. The sources go to hand t and the result is u#1."""

import functools
from typing import NamedTuple

import numpy as np

import ptoref
from tests.numeric.oracle_formats import MODES, width
from tests.programs import CODE, dimensions, prepare, size_text

ROWS = 256  # the physical rows of a tile, unless a test gives its capacity
MASK = "1000"


class Source(NamedTuple):
    dtype: str
    bits: object  # a matrix of bit patterns, or one row of them
    layout: str = "NORM"
    columns: int | None = None
    capacity: int | None = None
    predicate: bool = False  # stands for the predicate "is not zero"

    @property
    def matrix(self):
        return np.atleast_2d(np.array(self.bits, np.uint64))


def element_bits(dtype):
    bits = width(dtype.removesuffix("X2"))
    return 8 if bits == 6 else bits


def physical(columns):
    return 1 << (columns - 1).bit_length()


def capacity_of(dtype, columns):
    return ROWS * physical(columns) * element_bits(dtype) // 8


def codes(values, dtype):
    """The bit patterns of values in a NumPy type."""
    return np.array(values, dtype).view(f"u{np.dtype(dtype).itemsize}")


def attributes(dtype="DTYPE_NONE", layout="NORM", pad="Zero", more=""):
    return f"B.DATR {layout}, {dtype}, {pad}{more}"


def control(dst, mode=None, saturate=False, **more):
    """The options of a block that converts."""
    rmode = 0 if mode is None else MODES.index(mode) + 1
    return {"result": dst, "header": attributes(dst, more=f", rmode{rmode}" + ", sat" * saturate, **more)}


def block(name, dtype, sources, shape, capacity, header="", hand="u"):
    """`shape` is (valid rows, valid columns, physical columns), each of which may be None."""
    rows, valid_columns, columns = shape
    pairs = [", ".join([*sources[n : n + 2], f"mask={MASK}"]) for n in range(0, max(len(sources), 1), 2)]
    pairs[-1] += f", last, ->{hand}<{size_text(capacity)}>"
    bindings = "".join(f"B.IOT {pair}\n" for pair in pairs)
    return f"{start(name, dtype)}\n{header}\n{dimensions(valid_columns, rows, columns)}{bindings}BSTOP\n"


def start(name, dtype):
    return f"BSTART.{ptoref.isa.load().tile_operations[name].engine} {name}, {dtype}"


@functools.cache
def assembled(text):
    return ptoref.assemble(text)


def run_text(machine, text):
    machine.load(assembled(text), base=CODE)
    return machine.run()


def load(machine, source):
    """Makes the source the newest tile of hand t."""
    matrix, bits = source.matrix, element_bits(source.dtype)
    shape = (*matrix.shape, source.columns or physical(matrix.shape[1]))
    if bits == 4:
        even = np.pad(matrix, ((0, 0), (0, shape[1] % 2)))
        matrix = even[:, 0::2] | even[:, 1::2] << np.uint64(4)
    data = np.ascontiguousarray(matrix.astype(f"<u{max(bits // 8, 1)}"))
    machine.memory.write(0, data.tobytes())
    machine.gpr["s0"] = data[0].nbytes
    capacity = source.capacity or capacity_of(source.dtype, shape[2])
    layout = "" if source.layout == "NORM" else attributes(layout=source.layout)
    text = f"""
        BSTART.TLOAD {source.dtype}
        {layout}
        {dimensions(shape[1], shape[0], shape[2])}
        B.IOR [zero, s0]
        B.IOT mask={MASK}, last, ->{"m" if source.predicate else "t"}<{size_text(capacity)}>
        BSTOP
    """
    if source.predicate:
        text += block("TCMPS", source.dtype, ["m#1"], shape, capacity, attributes(more=", cmode1"), hand="t")
    result = run_text(machine, text)
    assert result.reason == "end", result


def attempt(name, dtype, *sources, shape=None, result=None, capacity=None, header="", registers=(), **options):
    """The machine and how its run ended. `shape` is the first source's by default, and `result` the type `dtype`.

    `prepared` is called with the machine once the sources are loaded.
    """
    prepared = options.pop("prepared", None)
    machine = prepare("BSTOP", **options)
    sources = [each if isinstance(each, Source) else Source(dtype, each) for each in sources]
    for source in sources:
        load(machine, source)
    if prepared:
        prepared(machine)
    shape = shape or sources[0].matrix.shape
    if len(shape) == 2:
        shape = (*shape, physical(shape[1]))
    for n, value in enumerate(registers):
        machine.gpr[f"a{n}"] = int(value) % 2**64
    if len(registers):
        header += f"\nB.IOR [{', '.join(f'a{n}' for n in range(len(registers)))}]"
    names = [f"t#{age}" for age in range(len(sources), 0, -1)]
    capacity = capacity or capacity_of(result or dtype, shape[2] or shape[1] or 64)
    return machine, run_text(machine, block(name, dtype, names, shape, capacity, header))


def execute(*arguments, **options):
    """The bits of the result, as lists, and the flags."""
    machine, result = attempt(*arguments, **options)
    assert result.reason == "end", result
    return machine.tile("u#1").to_bits().tolist(), machine.flags


def refusal(*arguments, **options):
    """The fault of a block, which must have had no effect."""
    machine, result = attempt(*arguments, **options)
    assert result.reason == "fault", result
    assert machine.flags == 0
    assert machine.state["Written"][1] == 0, "no tile may have been pushed on hand u"
    return result.fault


def by_flags(flags, limit=32):
    """Groups of places that raise the same flags, so that one element's flag cannot hide another's."""
    return [(int(value), np.flatnonzero(flags == value)[:limit]) for value in np.unique(flags)]
