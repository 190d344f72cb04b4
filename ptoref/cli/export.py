import click

from ptoref.cli.options import extension_option, isa_option
from ptoref.cli.paths import OUTPUT
from ptoref.export.tablegen import tablegen
from ptoref.files import write_bytes
from ptoref.isa import DEFAULT_TARGET, load


@click.group("export")
def command() -> None:
    """Write the instruction set for other tools."""


@command.command("tablegen")
@click.option("-o", "--output", type=OUTPUT, help="The file to write. [default: the standard output]")
@isa_option
@extension_option
def export_tablegen(output: str | None, target: str | None, extensions: tuple[str, ...]) -> None:
    """The registers, the encodings and an intrinsic for each tile operation, as LLVM TableGen records."""
    text = tablegen(load(target or DEFAULT_TARGET, extensions))
    if output in (None, "-"):
        click.echo(text, nl=False)
    else:
        write_bytes(str(output), text.encode())
