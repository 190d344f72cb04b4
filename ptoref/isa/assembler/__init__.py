"""Turns text into bytes. docs/assembly.md describes the language."""

from collections.abc import Iterable, Mapping, Sequence

from ptoref.errors import InputError
from ptoref.files import StrPath, decode_text, read_bytes
from ptoref.garbage import collecting_later
from ptoref.image.model import ADDRESS_SPACE
from ptoref.isa.assembler.includes import Includes
from ptoref.isa.assembler.instructions import Instructions
from ptoref.isa.assembler.layout import Layout, Program
from ptoref.isa.assembler.parser import Parser
from ptoref.isa.assembler.sections import Sections
from ptoref.isa.assembler.source import MAX_SOURCE_BYTES, AssemblyError, Source
from ptoref.isa.assembler.symbols import link
from ptoref.isa.assembler.values import Values
from ptoref.isa.loading import load
from ptoref.isa.release import Isa
from ptoref.isa.targets import DEFAULT_TARGET

__all__ = ["AssemblyError", "Program", "assemble", "assemble_files", "assemble_program"]


def assemble(text: str, base: int = 0, isa: str | Isa = DEFAULT_TARGET) -> bytes:
    """The bytes of a program, to be loaded at `base`."""
    return assemble_program(text, base, isa).raw


def assemble_program(text: str, base: int = 0, isa: str | Isa = DEFAULT_TARGET, name: str = "<source>") -> Program:
    """As `assemble`, with the segments, the symbols and the entry point. `name` is for messages."""
    return _assemble(name, [(name, text)], base, isa, (), {})


def assemble_files(
    paths: Sequence[StrPath],
    base: int = 0,
    isa: str | Isa = DEFAULT_TARGET,
    include_folders: Sequence[StrPath] = (),
    constants: Mapping[str, int] | None = None,
) -> Program:
    """Assembles and links one or more files. Each starts with the `constants` defined."""
    texts = ((str(path), decode_text(read_bytes(path, MAX_SOURCE_BYTES), path)) for path in paths)
    return _assemble(str(paths[0]), texts, base, isa, include_folders, constants or {})


@collecting_later()
def _assemble(
    name: str,
    texts: Iterable[tuple[str, str]],
    base: int,
    isa: str | Isa,
    include_folders: Sequence[StrPath],
    constants: Mapping[str, int],
) -> Program:
    if not 0 <= base < ADDRESS_SPACE:
        raise InputError(f"the base {base:#x} is not a 64-bit address")
    isa = load(isa) if isinstance(isa, str) else isa
    source, sections = Source(), Sections(base, Values(isa.registers))
    instructions, includes, scopes = Instructions(isa), Includes(include_folders), []
    for file_name, text in texts:
        parser = Parser(source, sections, instructions, includes)
        parser.read(text, file_name, constants)
        scopes.append(parser.scope)
    symbols = link(scopes, source.report)
    return Layout(source, isa, base).program(name, list(sections.by_name.values()), symbols)
