from typing import get_args

import click

from ptoref.cli.options import Number, base_option, extension_option, isa_option, word_bytes_option
from ptoref.cli.paths import INPUT, OUTPUT
from ptoref.errors import InputError
from ptoref.files import write_bytes
from ptoref.image import Kind, format_image, kind_of_name
from ptoref.isa import DEFAULT_TARGET, load
from ptoref.isa.assembler import assemble_files
from ptoref.isa.listing import SYMBOL

_VALUE = Number(low=-(1 << 63))


def _constants(ctx: click.Context, param: click.Parameter, settings: tuple[str, ...]) -> dict[str, int]:
    constants = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not (SYMBOL.fullmatch(name) and equals):
            raise click.BadParameter(f"{setting!r} is not NAME=VALUE")
        constants[name] = _VALUE.convert(value, param, ctx)
    return constants


@click.command("asm", short_help="Assemble a program, or a listing.")
@click.argument("sources", nargs=-1, required=True, type=INPUT)
@click.option("-o", "--output", type=OUTPUT, required=True, help="The file to write.")
@click.option("--format", "kind", type=click.Choice(get_args(Kind)), help="[default: by the suffix of -o, or else raw]")
@click.option(
    "-I", "folders", metavar="DIR", type=click.Path(), multiple=True, help="Look for included files here too."
)
@click.option(
    "--defsym", "constants", metavar="NAME=VALUE", multiple=True, callback=_constants, help="Define a constant."
)
@base_option
@word_bytes_option
@isa_option
@extension_option
def command(
    sources: tuple[str, ...],
    output: str,
    kind: Kind | None,
    folders: tuple[str, ...],
    constants: dict[str, int],
    base: int,
    word_bytes: int | None,
    target: str | None,
    extensions: tuple[str, ...],
) -> None:
    """Assemble a program from one or more files, or a listing that disasm printed."""
    program = assemble_files(sources, base, load(target or DEFAULT_TARGET, extensions), folders, constants)
    if not program.image.segments:
        raise InputError(f"{sources[0]}: it has no instructions and no data")
    write_bytes(output, format_image(program.image, kind or kind_of_name(output), program.start, word_bytes))
