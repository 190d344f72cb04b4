from textwrap import fill

import click

from ptoref import isa
from ptoref.cli.options import extension_option
from ptoref.explain.page import FAMILIES, explain
from ptoref.explain.subjects import tile_blocks


@click.command("explain")
@click.argument("name", required=False)
@click.option("--list", "list_all", is_flag=True, help="Name everything that can be explained.")
@extension_option
def command(name: str | None, list_all: bool, extensions: tuple[str, ...]) -> None:
    """Show an instruction's syntax, encoding, block shape and ASL.

    NAME is a mnemonic, a form, a tile operation or a data type, in any case: addi, B.IOT.SRC2, TSORT, E4M3.
    """
    if list_all == (name is not None):
        raise click.UsageError("give either a NAME or --list")
    release = isa.load(extensions=extensions)
    click.echo(_index(release) if name is None else explain(name, release))


def _index(release: isa.Isa) -> str:
    groups = {"tile operations": [block.name for block in tile_blocks(release)]}
    for family, title in FAMILIES.items():
        groups[title] = sorted(form.name for form in release.forms.values() if form.family == family)
    groups["data types"] = list(release.data_types)
    return "\n\n".join(
        f"{title}\n{fill(' '.join(names), 100, initial_indent='  ', subsequent_indent='  ')}"
        for title, names in groups.items()
        if names
    )
