"""`ptoref asl`: the ASL toolchain, on any ASL1 source."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from ptoref.asl import AslRuntimeError, Source, translate
from ptoref.asl.run import run_main
from ptoref.asl.source import with_library
from ptoref.errors import InputError


def read_sources(paths: Sequence[Path]) -> list[Source]:
    """A folder stands for the ASL files under it."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = sorted(path.rglob("*.asl")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: no .asl file is in this folder")
        files |= {file.resolve(): file for file in found}
    return [Source.read(file) for file in files.values()]


def _settings(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"{value!r} is not NAME=VALUE")
    return {name.strip(): text for name, _, text in (value.partition("=") for value in values)}


files_argument = click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
config_option = click.option(
    "--config", multiple=True, metavar="NAME=VALUE", callback=_settings, help="Set a config; VALUE is ASL. May repeat."
)


@click.group("asl")
def command() -> None:
    """Check, run or translate ASL. A folder stands for the .asl files under it."""


@command.command()
@files_argument
@config_option
def check(files: Sequence[Path], config: dict[str, str]) -> None:
    """Report the errors in FILES, which make one program."""
    from ptoref.asl.translator import Translator

    Translator(config).check(with_library(read_sources(files), config))


@command.command()
@files_argument
@config_option
def run(files: Sequence[Path], config: dict[str, str]) -> None:
    """Run `main`, and exit with the value that it returns. A run-time error is status 1."""
    program = translate(read_sources(files), config)
    try:
        status = run_main(program)
    except AslRuntimeError as error:
        raise click.ClickException(str(error)) from None
    # A status has eight bits, and one that is not zero must not look like success.
    raise SystemExit(status % 256 or int(status != 0))


@command.command()
@files_argument
@config_option
def emit(files: Sequence[Path], config: dict[str, str]) -> None:
    """Print the Python that FILES become."""
    from ptoref.asl.translator import Translator

    click.echo(Translator(config).translate(with_library(read_sources(files), config))[1])
