"""Turns text into bytes. docs/assembly.md describes the language."""

from ptoref.errors import InputError
from ptoref.image.model import ADDRESS_SPACE
from ptoref.isa.assembler.layout import Layout, Program
from ptoref.isa.assembler.parser import parse
from ptoref.isa.assembler.source import AssemblyError, Source
from ptoref.isa.release import Isa, load
from ptoref.isa.targets import DEFAULT_TARGET

__all__ = ["AssemblyError", "Program", "assemble", "assemble_program"]


def assemble(text: str, base: int = 0, isa: str | Isa = DEFAULT_TARGET) -> bytes:
    """The bytes of a program, to be loaded at `base`."""
    return assemble_program(text, base, isa).raw


def assemble_program(text: str, base: int = 0, isa: str | Isa = DEFAULT_TARGET, name: str = "<source>") -> Program:
    """As `assemble`, with the segments, the symbols and the entry point. `name` is for messages."""
    if not 0 <= base < ADDRESS_SPACE:
        raise InputError(f"the base {base:#x} is not a 64-bit address")
    isa = load(isa) if isinstance(isa, str) else isa
    source = Source(text, name)
    return Layout(source, isa, base).program(parse(source, isa))
