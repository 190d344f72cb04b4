"""Running assembly text on the Linx targets."""

import ptoref
from tests import programs

FEBRUARY, AUGUST, LATER = "linx-2026-02", "linx-2026-08", "linx-0.58.4"
CODE = 0x10000
STACK = 0x9000
MASK = (1 << 64) - 1


def prepare(isa, text, memory=None, ram=None, **gpr):
    registers = {name: value & MASK for name, value in ({"sp": STACK} | gpr).items()}
    return programs.prepare(text, registers, memory, base=CODE, isa=isa, ram=ram)


def run(isa, text, **setup):
    machine = prepare(isa, text, **setup)
    result = machine.run(max_steps=1000)
    assert result.reason == "end", result
    return machine


def fault_of(isa, text, **setup):
    result = prepare(isa, text, **setup).run(max_steps=1000)
    assert result.reason == "fault", result
    return result.fault


def text_of(isa, code):
    """The text of one instruction, which must assemble to the same bytes."""
    (instruction,) = ptoref.disassemble(bytes.fromhex(code), base=CODE, isa=isa)
    assert ptoref.assemble(instruction.text, base=CODE, isa=isa) == bytes.fromhex(code)
    return instruction.text
