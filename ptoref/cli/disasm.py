import sys
from itertools import islice

import click

from ptoref.cli.options import base_option, extension_option, ignoring_run_options, isa_option
from ptoref.errors import InputError
from ptoref.image import Image, read_image
from ptoref.isa import DEFAULT_RELEASE, RELEASES, Isa, load
from ptoref.isa.listing import json_lines, text_lines

_LINES_PER_WRITE = 4096


@click.command("disasm", short_help="List the instructions of a program.")
@click.argument("file", type=click.Path())
@base_option
@isa_option
@extension_option
@ignoring_run_options
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each instruction.")
def command(file: str, base: int, release: str | None, extensions: tuple[str, ...], as_json: bool) -> None:
    """List the instructions of a raw binary, an ELF file or a $readmemh image.

    The other options that set a program up for `run`, such as --reg and --load, are accepted and change nothing.
    """
    image = read_image(file, base)
    if not any(segment.bytes for segment in image.code):
        raise InputError(f"{file}: it holds data, but no code")
    lines = (json_lines if as_json else text_lines)(image, _isa_of(image, release, extensions))
    while batch := "".join(islice(lines, _LINES_PER_WRITE)):
        sys.stdout.write(batch)
    sys.stdout.flush()


def _isa_of(image: Image, stated: str | None, extensions: tuple[str, ...]) -> Isa:
    """A listing does no harm, so the user may overrule the note; any doubt is said aloud."""
    if not stated and image.release not in (*RELEASES, None):
        raise InputError(
            f"{image.name}: it was built for release {image.release}, and ptoref knows {' and '.join(RELEASES)}; "
            "--isa lists it as one of those, where its bytes may mean something else"
        )
    isa = load(stated or image.release or DEFAULT_RELEASE, extensions)
    if image.identity is None and image.kind == "elf" and not stated:
        click.echo(f"{image.name}: it has no ISA note; assuming release {isa.release}", err=True)
    try:
        image.require_identity(isa.identity, stated=True)
    except InputError as doubt:
        click.echo(f"{doubt}; listing it as {isa.release}", err=True)
    return isa
