from pathlib import Path
from typing import get_args

import click

from ptoref.cli.options import base_option, extension_option, isa_option
from ptoref.errors import InputError
from ptoref.files import MIB, decode_text, read_bytes, write_bytes
from ptoref.image import Kind, format_readmemh, kind_of_name
from ptoref.image.elf_writer import format_elf
from ptoref.isa import DEFAULT_TARGET, load
from ptoref.isa.assembler import assemble_program

MAX_SOURCE_BYTES = 32 * MIB


@click.command("asm")
@click.argument("source", type=click.Path())
@click.option("-o", "--output", type=click.Path(), required=True, help="The file to write.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(get_args(Kind)),
    help="[default: elf for .elf, readmemh for .memh, .hex, .mem, .vmem or .vh, otherwise raw]",
)
@base_option
@isa_option
@extension_option
def command(
    source: str, output: str, kind: Kind | None, base: int, target: str | None, extensions: tuple[str, ...]
) -> None:
    """Assemble a program, or a listing that disasm printed."""
    text = decode_text(read_bytes(source, MAX_SOURCE_BYTES), source)
    if Path(output).is_file() and Path(output).samefile(source):
        raise InputError(f"{output}: the output would overwrite the source")
    program = assemble_program(text, base, load(target or DEFAULT_TARGET, extensions), source)
    if not program.image.segments:
        raise InputError(f"{source}: it has no instructions and no data")

    kind = kind or kind_of_name(output)
    if kind == "elf":
        write_bytes(output, format_elf(program.image))
    elif kind == "readmemh":
        write_bytes(output, format_readmemh(program.image.segments).encode())
    else:
        write_bytes(output, program.raw)
