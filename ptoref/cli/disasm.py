import sys
from itertools import islice

import click

from ptoref.cli.options import base_option, extension_option, ignoring_run_options, isa_option, word_bytes_option
from ptoref.cli.paths import INPUT
from ptoref.errors import InputError
from ptoref.image import Image, read_image
from ptoref.isa import DEFAULT_TARGET, TARGETS, Isa, load
from ptoref.isa.listing import json_lines, text_lines
from ptoref.isa.targets import require_built_for, target_of

_LINES_PER_WRITE = 4096


@click.command("disasm", short_help="List the instructions of a program.")
@click.argument("file", type=INPUT)
@base_option
@word_bytes_option
@isa_option
@extension_option
@ignoring_run_options
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each instruction.")
def command(
    file: str, base: int, word_bytes: int | None, target: str | None, extensions: tuple[str, ...], as_json: bool
) -> None:
    """List the instructions of a raw binary, an ELF file or a text image.

    The other options that set a program up for `run`, such as --reg and --load, are accepted and change nothing.
    """
    image = read_image(file, base, word_bytes)
    if not any(segment.bytes for segment in image.code):
        raise InputError(f"{file}: it holds data, but no code")
    lines = (json_lines if as_json else text_lines)(image, _isa_of(image, target, extensions))
    while batch := "".join(islice(lines, _LINES_PER_WRITE)):
        sys.stdout.write(batch)
    sys.stdout.flush()


def _isa_of(image: Image, stated: str | None, extensions: tuple[str, ...]) -> Isa:
    """A listing does no harm, so the user may overrule the note; any doubt is said aloud."""
    named = target_of(image)
    if not stated and named not in (*TARGETS, None):
        raise InputError(
            f"{image.name}: it was built for release {named}, and the targets are {', '.join(TARGETS)}; "
            "--isa lists it as one of those, where its bytes may mean something else"
        )
    isa = load(stated or named or DEFAULT_TARGET, extensions)
    try:
        require_built_for(image, isa.target, is_stated=stated is not None)
    except InputError as doubt:
        click.echo(f"{doubt}; listing it as {isa.target.name}", err=True)
    return isa
