"""Measures the generator: makes single edits to the ASL, and counts those that change the trace of a program."""

import os
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from ptoref import paths
from ptoref.gen import Options, generate
from tools.mutate.edits import drawn_edits
from tools.mutate.trials import outcomes

_TRAPS = {"traps": 0.5, "faults": 0.3, "interrupts": 0.2, "feature_maps": True}
_NUMERICS = paths.DATA / "examples/numerics"
# The programs of a suite take these options in turn.
_SUITES: dict[str, list[dict[str, Any]]] = {
    "default": [{}],
    "traps": [_TRAPS],
    "wide": [
        *[_TRAPS] * 6,
        _TRAPS | {"profile": "pto-v0"},
        _TRAPS | {"profile": "pto-v0"},
        _TRAPS | {"numerics": _NUMERICS / "h100.toml"},
        {"pes": 4},
    ],
}


@click.command()
@click.option("--seed", default=1, show_default=True, help="Of the edits and of the programs.")
@click.option("--edits", "wanted", default=200, show_default=True)
@click.option("--programs", "program_count", default=200, show_default=True)
@click.option("--suite", type=click.Choice(list(_SUITES)), default="default", show_default=True)
@click.option("--jobs", default=os.cpu_count())
def main(seed: int, wanted: int, program_count: int, suite: str, jobs: int) -> None:
    """Prints each edit with the first program that catches it, and then the share that was caught."""
    settings = islice(cycle(_SUITES[suite]), program_count)
    programs = [generate(seed, Options(**each), index) for index, each in enumerate(settings)]
    edits = drawn_edits(seed)[: 3 * wanted // 2 + 10]  # About one in ten is no legal ASL.
    tried, caught = Counter[str](), Counter[str]()
    with TemporaryDirectory() as folder:
        os.environ["PTOREF_CACHE"] = folder  # Edited ASL would crowd everything else out of the user's cache.
        results = outcomes(edits, wanted, programs, Path(folder), jobs)
    for edit, outcome in results.items():
        tried[edit.folder] += 1
        caught[edit.folder] += outcome.caught_by is not None
        click.echo(f"{outcome!s:<14}{edit}")
    for name, total in sorted(tried.items()):
        click.echo(f"{name:<20}{caught[name]} of {total}")
    click.echo(f"{program_count} programs catch {caught.total()} of {tried.total()} edits")


if __name__ == "__main__":
    main()
