"""`ptoref asl`: the ASL toolchain, on any ASL1 source."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from textwrap import indent

import click

from ptoref.asl import AslRuntimeError, Source, translate
from ptoref.asl.harness.run import run_main
from ptoref.asl.source import with_library
from ptoref.cli.paths import REPORT
from ptoref.errors import InputError
from ptoref.files import declare_input, write_bytes


def asl_files(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the ASL files under it."""
    files: dict[Path, Path] = {}
    for path in paths:
        path.stat()
        found = sorted(path.rglob("*.asl")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: no .asl file is in this folder")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def read_sources(paths: Sequence[Path]) -> list[Source]:
    return [Source.read(file) for file in asl_files(paths)]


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
@click.option("--backend", type=click.Choice(["python", "numba"]), default="python", help="numba prints the loops.")
def emit(files: Sequence[Path], config: dict[str, str], backend: str) -> None:
    """Print the Python that FILES become."""
    if backend == "numba":
        click.echo(translate(read_sources(files), config).loops().source())
        return
    from ptoref.asl.translator import Translator

    click.echo(Translator(config).translate(with_library(read_sources(files), config))[1])


@command.command()
@click.argument("tests", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--spec", multiple=True, required=True, type=click.Path(path_type=Path), help="The ASL under test. May repeat."
)
@config_option
@click.option("--jobs", "-j", type=click.IntRange(min=1), help="Tests to run at once.  [default: one for each CPU]")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=300,
    show_default=True,
    help="Seconds for each test.",
)
@click.option("--junit", type=REPORT, metavar="FILE", help="Write the results as JUnit XML.")
def test(
    tests: Sequence[Path],
    spec: Sequence[Path],
    config: dict[str, str],
    jobs: int | None,
    timeout: float,
    junit: str | None,
) -> None:
    """Run the `main` of each of TESTS on fresh state. A test passes if it returns 0."""
    from ptoref.asl.harness.suite import Specification, run_tests
    from ptoref.junit import Case, Problem, junit_xml

    files = asl_files(tests)
    for file in files:
        declare_input(file)
    specification = Specification(read_sources(spec), config)
    cases = []
    outcomes = run_tests(specification, files, jobs or os.cpu_count() or 1, timeout)
    terminal = sys.stderr.isatty()
    bar = click.progressbar(outcomes, len(files), show_pos=True, file=sys.stderr, hidden=not terminal)
    with closing(outcomes), bar as progress:
        for outcome in progress:
            problem = None if outcome.failure is None else Problem("failure", outcome.failure)
            cases.append(Case(str(outcome.test), outcome.seconds, problem, outcome.output))
            if outcome.failure is not None:
                click.echo("\r\033[K" * terminal, nl=False, err=True)
                click.echo(f"FAILED {outcome.test}")
                click.echo(indent("\n".join([*outcome.output.splitlines()[-20:], outcome.failure]), "  "))
    if junit:
        write_bytes(junit, junit_xml("ptoref asl test", sorted(cases, key=lambda case: case.name)))
    failed = sum(case.problem is not None for case in cases)
    click.echo(f"{len(cases) - failed} passed, {failed} failed")
    raise SystemExit(int(failed > 0))
