import json
from collections.abc import Iterable

import click

from ptoref import isa
from ptoref.cli.options import extension_option
from ptoref.cli.paths import INPUT, OUTPUT
from ptoref.coverage import Coverage, report
from ptoref.errors import InputError
from ptoref.files import write_bytes


def merged(paths: Iterable[str]) -> Coverage:
    total = Coverage()
    for path in paths:
        coverage = Coverage.read(path)
        try:
            total.add(coverage)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return total


@click.command("coverage", short_help="Merge coverage files, and show the holes.")
@click.argument("files", nargs=-1, required=True, type=INPUT)
@click.option("-o", "--output", type=OUTPUT, metavar="FILE", help="Write the merged counts.")
@click.option("--html", type=OUTPUT, metavar="FILE", help="Write a page that shows every hole.")
@click.option("--json", "as_json", is_flag=True, help="Print the merged counts.")
@extension_option
def command(
    files: tuple[str, ...], output: str | None, html: str | None, as_json: bool, extensions: tuple[str, ...]
) -> None:
    """Merge the files that `gen` and `regress` write with --coverage, and report what was not reached."""
    coverage = merged(files)
    release = isa.load(coverage.isa or isa.DEFAULT_TARGET, extensions)
    if output:
        coverage.write(output)
    if html:
        write_bytes(html, report.page(coverage, release).encode(errors="replace"))
    lines = [f"{coverage.programs:,} programs for {release.target.name}", *report.summary(coverage, release)]
    click.echo(json.dumps(coverage.as_json()) if as_json else "\n".join(lines))
