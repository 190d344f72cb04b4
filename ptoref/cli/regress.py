import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ptoref import isa
from ptoref.cli.checking import check_options
from ptoref.cli.options import OUTPUT
from ptoref.cli.program import Setup, program_options, split_setting
from ptoref.errors import InputError
from ptoref.files import require_output, write_bytes
from ptoref.isa.listing import printable
from ptoref.junit import Case, Problem, junit_xml
from ptoref.trace.checker import check_trace
from ptoref.trace.manifest import Pair, read_manifest
from ptoref.trace.regression import Outcome, failure_groups, in_processes, on_cluster, overall_status
from ptoref.trace.report import Report, counted
from ptoref.trace.text import headline

_MOST_LISTED = 10
_SETUP_FIELDS = {field.name for field in fields(Setup)}


@click.command("regress", short_help="Check many traces.")
@click.argument("manifest", type=click.Path())
@click.option("--jobs", "-j", type=click.IntRange(1), default=1, show_default=True, help="Check this many at a time.")
@click.option("--scheduler", metavar="ADDRESS", help="Check on the Dask cluster that has this scheduler.")
@click.option("--junit", type=OUTPUT, metavar="FILE", help="Also write JUnit XML, with the whole report of each pair.")
@click.option("--json", "as_json", is_flag=True, help="Report as one JSON object.")
@check_options
@program_options
def command(
    manifest: str, jobs: int, scheduler: str | None, junit: str | None, as_json: bool, setup: Setup, **options: Any
) -> None:
    """Check many traces, and group the failures by the first instruction that differs.

    Each line of MANIFEST is {"program": PATH, "trace": PATH}, relative to the manifest. It may add "options".
    """
    pairs = read_manifest(manifest)
    require_output(junit, manifest, *(str(pair.folder / path) for pair in pairs for path in (pair.program, pair.trace)))
    isa.load(extensions=setup.extensions)  # A mistake here is one message, not one for each pair.
    extensions = _folders_in(Path.cwd(), setup.extensions)
    check = partial(
        check_pair, replace(setup, loads=_loads_in(Path.cwd(), setup.loads), extensions=extensions), options
    )
    running = on_cluster(check, pairs, scheduler) if scheduler else in_processes(check, pairs, jobs)
    finished = {outcome.pair: outcome for outcome in _with_progress(running, len(pairs))}
    outcomes = [finished[pair] for pair in pairs]

    click.echo(json.dumps(_facts(outcomes)) if as_json else "\n".join(_summary(outcomes)))
    if junit:
        write_bytes(junit, junit_xml(manifest, list(map(_junit_case, outcomes))))
    sys.exit(overall_status(outcomes))


@click.command(add_help_option=False)
@check_options
@program_options
def _line_options(**_: Any) -> None:
    """What a line of a manifest may set."""


def check_pair(setup: Setup, options: dict[str, Any], pair: Pair) -> Report:
    """A line's own option takes the place of the command line's, or adds to it if it may repeat."""
    try:
        context = _line_options.make_context("options", list(pair.options))
    except click.ClickException as error:
        raise InputError(f"{pair.where}: options: {error.format_message()}") from None
    for name, value in context.params.items():
        if context.get_parameter_source(name) is not ParameterSource.COMMANDLINE:
            continue
        value = _loads_in(pair.folder, value) if name == "loads" else value
        value = _folders_in(pair.folder, value) if name == "extensions" else value
        if name in _SETUP_FIELDS:
            setup = replace(setup, **{name: _combined(getattr(setup, name), value)})
        else:
            options = options | {name: _combined(options[name], value)}
    machine = setup.machine(str(pair.folder / pair.program))
    return check_trace(machine, pair.folder / pair.trace, max_steps=setup.max_steps, **options)


def _combined(general: Any, own: Any) -> Any:
    return general + own if isinstance(own, tuple) else own


def _folders_in(folder: Path, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(str(folder / name) for name in names)


def _loads_in(folder: Path, loads: tuple[str, ...]) -> tuple[str, ...]:
    settings = (split_setting(each, "--load", "ADDR=FILE") for each in loads)
    return tuple(f"{address}={folder / path}" for address, path in settings)


def _with_progress(outcomes: Iterator[Outcome], total: int) -> Iterator[Outcome]:
    if not sys.stderr.isatty():
        yield from outcomes
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task, failed = progress.add_task("0 failed", total=total), 0
        for outcome in outcomes:
            failed += outcome.status != 0
            progress.update(task, advance=1, description=f"{failed:,} failed")
            yield outcome


def _summary(outcomes: list[Outcome]) -> Iterator[str]:
    for name, group in failure_groups(outcomes).items():
        difference = group[0].report.difference if group[0].report else None
        defined = f"  ({difference.asl})" if difference and difference.name == name else ""
        yield f"{name}: {counted(len(group), 'pair')}{defined}"
        for outcome in group[:_MOST_LISTED]:
            yield f"  {printable(headline(outcome.report) if outcome.report else outcome.error or '')}"
        if len(group) > _MOST_LISTED:
            yield f"  and {len(group) - _MOST_LISTED:,} more; --json and --junit list them all"
        yield ""
    passed = [outcome.report for outcome in outcomes if outcome.report and outcome.report.passed]
    if unchecked := Counter(what for report in passed for what in report.not_carried):
        counts = "; ".join(f"{what} ({count:,})" for what, count in unchecked.items())
        yield f"not in some of the traces that passed, so not checked: {counts}"
    errors = sum(outcome.report is None for outcome in outcomes)
    tail = f", {errors:,} could not be checked" if errors else ""
    yield f"{len(passed):,} passed, {len(outcomes) - len(passed) - errors:,} failed{tail}"


def _facts(outcomes: list[Outcome]) -> dict[str, object]:
    return {
        "status": overall_status(outcomes),
        "groups": {name: [each.pair.name for each in group] for name, group in failure_groups(outcomes).items()},
        "pairs": [
            {"program": pair.program, "trace": pair.trace, "error": error, "report": report and report.to_json()}
            for pair, report, error, _ in outcomes
        ],
    }


def _junit_case(outcome: Outcome) -> Case:
    pair, report, error, seconds = outcome
    if report and report.passed:
        return Case(pair.name, seconds, output=str(report), classname=pair.program)
    problem = Problem("failure" if report else "error", str(report or error), outcome.group)
    return Case(pair.name, seconds, problem, classname=pair.program)
