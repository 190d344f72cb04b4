"""Measures the generator: makes single edits to the ASL, and counts those that change the trace of a program."""

import os
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tools.mutate.edits import drawn_edits
from tools.mutate.suites import SUITES, programs_of
from tools.mutate.trials import outcomes


@click.command()
@click.option("--seed", default=1, show_default=True, help="Of the edits and of the programs.")
@click.option("--edits", "wanted", default=200, show_default=True)
@click.option("--programs", "program_count", default=200, show_default=True)
@click.option("--suite", type=click.Choice(SUITES), default="default", show_default=True)
@click.option("--jobs", default=os.cpu_count())
def main(seed: int, wanted: int, program_count: int, suite: str, jobs: int) -> None:
    """Prints each edit with a program that catches it, and then how many were caught.

    An edit that the suite's machines do not contain is set aside, and another is drawn in its place.
    """
    programs = programs_of(suite, seed, program_count)
    edits = drawn_edits(seed)[: 3 * wanted // 2 + 20]  # About one in five is no legal ASL, or is set aside.
    with TemporaryDirectory() as folder:
        os.environ["PTOREF_CACHE"] = folder  # Edited ASL would crowd everything else out of the user's cache.
        results = outcomes(edits, wanted, programs, Path(folder), jobs)
    for edit, outcome in results.items():
        click.echo(f"{outcome!s:<14}{edit}")
    tried = Counter(edit.folder for edit, outcome in results.items() if not outcome.is_absent)
    caught = Counter(edit.folder for edit, outcome in results.items() if outcome.caught_by is not None)
    for name, total in sorted(tried.items()):
        click.echo(f"{name:<20}{caught[name]} of {total}")
    raw = [outcome.caught_by is not None for outcome in results.values()][:wanted]
    click.echo(f"{program_count} programs catch {caught.total()} of {tried.total()} edits")
    click.echo(f"{len(results) - tried.total()} more were set aside; with none set aside, {sum(raw)} of {len(raw)}")


if __name__ == "__main__":
    main()
