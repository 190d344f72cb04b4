import click

from ptoref.asl import cache
from ptoref.cli.options import extension_option, numerics_option
from ptoref.cli.program import prepare_to_compile
from ptoref.isa import DEFAULT_TARGET, TARGETS
from ptoref.machine.machine import Machine
from ptoref.machine.spec import PROFILES
from ptoref.trace.native import text


@click.command("precompile")
@click.option(
    "--isa",
    "targets",
    type=click.Choice(TARGETS),
    multiple=True,
    default=[DEFAULT_TARGET],
    show_default=True,
    help="It may repeat.",
)
@click.option("--profile", type=click.Choice(list(PROFILES)), default="hardware", show_default=True)
@extension_option
@numerics_option
def command(targets: tuple[str, ...], profile: str, extensions: tuple[str, ...], numerics: str | None) -> None:
    """Fill the cache ahead of time, as for a CI image.

    It translates the ASL, and compiles the machine and all its tile operations, for runs with these options on this
    kind of processor. PTOREF_CACHE names the folder.
    """
    prepare_to_compile()
    for target in targets:
        Machine(profile, isa=target, extensions=extensions, numerics=numerics).precompile()
    text.compile_all()
    click.echo(f"the cache in {cache.folder()} is ready")
