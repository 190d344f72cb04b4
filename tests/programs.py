"""Running assembly text in tests."""

import numpy as np

import ptoref

CODE = 0x8000_0000
BACKENDS = ["python", "numba"]


def prepare(text, gpr=None, memory=None, profile="hardware", backend="python", base=CODE, **options):
    """A machine that is about to run `text`. `memory` maps addresses to bytes or arrays."""
    machine = ptoref.Machine(profile=profile, backend=backend, **options)
    for address, data in (memory or {}).items():
        machine.memory.write(address, data)
    for name, value in (gpr or {}).items():
        machine.gpr[name] = value
    machine.load(ptoref.assemble(text, base=base, isa=machine.isa), base=base)
    return machine


def run(text, **setup):
    """The machine after `text` has run to its end."""
    machine = prepare(text, **setup)
    result = machine.run(max_steps=1_000_000)
    assert result.reason == "end", result
    return machine


def fault_of(text, **setup):
    result = prepare(text, **setup).run(max_steps=1_000_000)
    assert result.reason == "fault", result
    return result.fault


def read_array(machine, address, dtype, *shape):
    size = np.dtype(dtype).itemsize * int(np.prod(shape))
    return np.frombuffer(machine.memory.read(address, size), dtype).reshape(shape)


def dimensions(valid_columns=None, valid_rows=None, columns=None):
    values = (valid_columns, valid_rows, columns)
    return "".join(f"B.DIM zero, {value}, ->LB{n}\n" for n, value in enumerate(values) if value is not None)


def size_text(capacity):
    return f"{capacity // 1024}KB" if capacity >= 1024 else f"{capacity}B"


def block(start, *lines):
    return "\n".join([f"BSTART.{start}", *lines, "BSTOP\n"])


def tload(dtype, rows, columns, base, stride, capacity, hand="t", physical=None, mask="1111", attributes=""):
    """A TLOAD block. `base` and `stride` name registers. Rows are `physical` wide, or the next power of two."""
    physical = physical or 1 << (columns - 1).bit_length()
    return f"""
        BSTART.TLOAD {dtype}
        {attributes}
        {dimensions(columns, rows, physical)}
        B.IOR [{base}, {stride}]
        B.IOT mask={mask}, last, ->{hand}<{size_text(capacity)}>
        BSTOP
    """


def tstore(dtype, source, base, stride, mask="1111"):
    return f"""
        BSTART.TSTORE {dtype}
        B.IOR [{base}, {stride}]
        B.IOT {source}, mask={mask}, last
        BSTOP
    """
