"""Turns bytes into text."""

from collections.abc import Iterator
from typing import NamedTuple

from ptoref.isa.decoder import LONGEST, Decoded
from ptoref.isa.forms import Form
from ptoref.isa.printer import printer
from ptoref.isa.release import DEFAULT_RELEASE, Isa, load


class Instruction(NamedTuple):
    address: int
    bytes: bytes
    text: str  # assembles to these bytes, or to others that mean the same
    legal: bool
    form: Form | None
    reason: str | None  # why it is not legal
    target: int | None  # the address that it branches to or accesses, if it names one


def disassemble(code: bytes, base: int = 0, isa: str | Isa = DEFAULT_RELEASE) -> list[Instruction]:
    """The instructions in `code`, which lies at `base`. Bytes that do not decode come back as data."""
    return list(instructions(code, base, isa))


def instructions(code: bytes, base: int = 0, isa: str | Isa = DEFAULT_RELEASE) -> Iterator[Instruction]:
    """As `disassemble`, one at a time."""
    isa = load(isa) if isinstance(isa, str) else isa
    code, offset = memoryview(code).tobytes(), 0
    while offset < len(code):
        result = isa.decode(code[offset : offset + LONGEST])
        address, form, data = base + offset, result.form, code[offset : offset + result.length]
        offset += result.length
        if isinstance(result, Decoded):
            text, target = printer(isa, result.form)
            word = result.word
            yield Instruction(address, data, text(word, address), True, form, None, target and target(word, address))
        elif form and form.refused:
            yield Instruction(
                address, data, printer(isa, form).text(result.word, address), False, form, result.reason, None
            )
        else:
            yield Instruction(
                address, data, ".byte 0x" + data.hex(",").replace(",", ", 0x"), False, form, result.reason, None
            )
