import click

from ptoref import isa
from ptoref.cli.options import extension_option, isa_option
from ptoref.explain import changes
from ptoref.explain.page import FAMILIES, explain
from ptoref.explain.subjects import tile_blocks


@click.command("explain")
@click.argument("name", required=False)
@click.option("--list", "list_all", is_flag=True, help="Name everything that can be explained.")
@click.option("--changes", "list_changes", is_flag=True, help="Name all that the target and the extensions change.")
@isa_option
@extension_option
def command(
    name: str | None, list_all: bool, list_changes: bool, target: str | None, extensions: tuple[str, ...]
) -> None:
    """Show an instruction's syntax, encoding, block shape and ASL.

    NAME is a mnemonic, a form, a tile operation or a data type, in any case: addi, B.IOT.SRC2, TSORT, E4M3.
    """
    if list_all + list_changes + (name is not None) > 1 or not (
        name or list_all or list_changes or target or extensions
    ):
        raise click.UsageError("give either a NAME, --list or --changes")
    release = isa.load(target or isa.DEFAULT_TARGET, extensions)
    click.echo(explain(name, release) if name else _index(release) if list_all else changes.summary(release))


def _index(release: isa.Isa) -> str:
    groups = {"tile operations": [block.name for block in tile_blocks(release)]}
    for family, title in FAMILIES.items():
        groups[title] = sorted(form.name for form in release.forms.values() if form.family == family)
    groups["data types"] = list(release.data_types)
    return "\n\n".join(changes.indented_list(title, names) for title, names in groups.items() if names)
