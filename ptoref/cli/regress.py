import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ptoref import isa
from ptoref.cli.checking import check_options
from ptoref.cli.paths import INPUT, OUTPUT, REPORT
from ptoref.cli.program import Setup, program_options, split_setting
from ptoref.errors import InputError, PtorefError
from ptoref.files import declare_input, guarding_inputs, write_bytes
from ptoref.isa.listing import printable
from ptoref.junit import Case, Problem, junit_xml
from ptoref.machine.machine import Machine
from ptoref.numeric.numerics import NAMES, load_numerics
from ptoref.trace.checker import check_trace
from ptoref.trace.manifest import Pair, read_manifest
from ptoref.trace.readers.names import Names
from ptoref.trace.regression import (
    Outcome,
    failure_groups,
    in_processes,
    on_cluster,
    overall_status,
    with_few_heat_maps,
)
from ptoref.trace.regression_page import regression_page
from ptoref.trace.report import Report, counted
from ptoref.trace.report.text import headline
from ptoref.trace.report.wording import errors_text
from ptoref.trace.waivers import Waivers

_MOST_LISTED = 10
_MOST_HEAT_MAPS = 100
_PATHS = ("loads", "extensions", "numerics")  # the fields of Setup that name files
_SETUP_FIELDS = {field.name for field in fields(Setup)}


@click.command("regress", short_help="Check many traces.")
@click.argument("manifest", type=INPUT)
@click.option("--jobs", "-j", type=click.IntRange(1), default=1, show_default=True, help="Check this many at a time.")
@click.option("--scheduler", metavar="ADDRESS", help="Check on the Dask cluster that has this scheduler.")
@click.option("--junit", type=REPORT, metavar="FILE", help="Also write JUnit XML, with the whole report of each pair.")
@click.option("--html", type=REPORT, metavar="FILE", help="Also write one page that links each failure's report.")
@click.option("--coverage", type=OUTPUT, metavar="FILE", help="Also write the coverage of the pairs that pass.")
@click.option("--json", "as_json", is_flag=True, help="Report as one JSON object.")
@check_options
@program_options
def command(
    manifest: str,
    jobs: int,
    scheduler: str | None,
    junit: str | None,
    html: str | None,
    coverage: str | None,
    as_json: bool,
    setup: Setup,
    **options: Any,
) -> None:
    """Check many traces, and group the failures by the first instruction that differs.

    Each line of MANIFEST is {"program": PATH, "trace": PATH}, relative to the manifest. It may add "options".
    """
    pairs = read_manifest(manifest, [name.lstrip("-") for option in _line_options.params for name in option.opts])
    # A mistake in these is one message, not one for each pair.
    load_numerics(setup.numerics, isa.load(setup.target or isa.DEFAULT_TARGET, setup.extensions))
    Names(options["columns"])
    waivers = Waivers(options["unchecked"], options["require"])

    setup = replace(setup, **{name: _in_folder(Path.cwd(), name, getattr(setup, name)) for name in _PATHS})
    if junit or html or coverage:
        _declare_inputs(setup, options, pairs)
    check = partial(check_pair, setup, options)
    with closing(on_cluster(check, pairs, scheduler) if scheduler else in_processes(check, pairs, jobs)) as running:
        arriving = with_few_heat_maps(_with_progress(running, len(pairs)), _MOST_HEAT_MAPS if html else 0)
        finished = {outcome.pair: outcome for outcome in arriving}
    outcomes = [finished[pair] for pair in pairs]

    if junit:  # First, since the standard output may be a closed pipe.
        write_bytes(junit, junit_xml(manifest, list(map(_junit_case, outcomes))))
    if coverage:
        from ptoref.coverage.replay import replayed

        reports = [(each.pair, each.report) for each in outcomes if each.report is not None]
        replayed(partial(_machine_for, setup, options), reports, jobs).write(coverage)
    waived = Counter(dict.fromkeys(waivers.kinds, 0))
    waived.update(kind for each in outcomes if each.report is not None for kind in each.report.unchecked)
    if html:
        page = regression_page(manifest, outcomes, list(_totals(outcomes, waived)))
        write_bytes(html, page.encode(errors="replace"))
    click.echo(json.dumps(_facts(outcomes, waived)) if as_json else "\n".join(_summary(outcomes, waived)))
    sys.exit(overall_status(outcomes))


@click.command(add_help_option=False)
@check_options
@program_options
def _line_options(**_: Any) -> None:
    """What a line of a manifest may set."""


def check_pair(setup: Setup, options: dict[str, Any], pair: Pair) -> Report:
    setup, options = _with_own_options(setup, options, pair)
    machine = setup.machine(str(pair.folder / pair.program))
    return check_trace(machine, pair.folder / pair.trace, max_steps=setup.stated_max_steps, **options)


def _machine_for(setup: Setup, options: dict[str, Any], pair: Pair) -> Machine:
    return _with_own_options(setup, options, pair)[0].machine(str(pair.folder / pair.program))


def _with_own_options(setup: Setup, options: dict[str, Any], pair: Pair) -> tuple[Setup, dict[str, Any]]:
    """A line's own option takes the place of the command line's, or adds to it if it may repeat."""
    try:
        with guarding_inputs():  # A worker has no outputs, and the parent declares the inputs with their folder.
            context = _line_options.make_context("options", list(pair.options))
    except click.ClickException as error:
        raise InputError(f"{pair.where}: options: {error.format_message()}") from None
    for name, value in context.params.items():
        if context.get_parameter_source(name) is not ParameterSource.COMMANDLINE:
            continue
        if name in _SETUP_FIELDS:
            setup = replace(setup, **{name: _combined(getattr(setup, name), _in_folder(pair.folder, name, value))})
        else:
            options = options | {name: _combined(options[name], value)}
    return setup, options


def _combined(general: Any, own: Any) -> Any:
    return general + own if isinstance(own, tuple) else own


def _in_folder(folder: Path, name: str, value: Any) -> Any:
    """The value of a field of Setup, with its paths taken from this folder."""
    if name == "loads":
        settings = (split_setting(each, "--load", "ADDR=FILE") for each in value)
        return tuple(f"{address}={folder / path}" for address, path in settings)
    if name == "numerics":
        return value if value in (None, *NAMES) else str(folder / value)
    return tuple(str(folder / path) for path in value) if name in _PATHS else value


def _declare_inputs(setup: Setup, options: dict[str, Any], pairs: list[Pair]) -> None:
    """Workers read them, where no guard sees it."""
    for pair in pairs:
        declare_input(pair.folder / pair.program)
        declare_input(pair.folder / pair.trace)
    for pair in {pair.options: pair for pair in pairs}.values():
        own = setup
        with suppress(PtorefError):  # That pair will say what is wrong with its options.
            own, _ = _with_own_options(setup, options, pair)
        own.declare_inputs()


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


def _summary(outcomes: list[Outcome], waived: Counter[str]) -> Iterator[str]:
    for name, group in failure_groups(outcomes).items():
        difference = None if group[0].report is None else group[0].report.difference
        defined = f"  ({difference.asl})" if difference and difference.name == name else ""
        yield f"{name}: {counted(len(group), 'pair')}{defined}"
        for _, report, error, _ in group[:_MOST_LISTED]:
            yield f"  {printable(error or '' if report is None else headline(report))}"
        if len(group) > _MOST_LISTED:
            yield f"  and {len(group) - _MOST_LISTED:,} more; --json, --junit and --html list them all"
        yield ""
    yield from _totals(outcomes, waived)


def _totals(outcomes: list[Outcome], waived: Counter[str]) -> Iterator[str]:
    if waived:
        yield "waived by --unchecked: " + ", ".join(f"{kind} ({counted(n, 'pair')})" for kind, n in waived.items())
    largest: dict[str, int] = {}
    for report in (each.report for each in outcomes if each.report is not None):
        largest |= {function: max(ulps, largest.get(function, 0)) for function, ulps in report.largest_errors.items()}
    if largest:
        yield f"largest error accepted: {errors_text(largest)}"
    passed, errors = sum(bool(each.report) for each in outcomes), sum(each.report is None for each in outcomes)
    tail = f", {errors:,} could not be checked" if errors else ""
    yield f"{passed:,} passed, {len(outcomes) - passed - errors:,} failed{tail}"


def _facts(outcomes: list[Outcome], waived: Counter[str]) -> dict[str, object]:
    return {
        "status": overall_status(outcomes),
        "unchecked": waived,
        "groups": {name: [each.pair.name for each in group] for name, group in failure_groups(outcomes).items()},
        "pairs": [
            {"program": pair.program, "trace": pair.trace, "error": error}
            | {"report": None if report is None else report.to_json()}
            for pair, report, error, _ in outcomes
        ],
    }


def _junit_case(outcome: Outcome) -> Case:
    pair, report, error, seconds = outcome
    if report:
        return Case(pair.name, seconds, output=str(report), classname=pair.program)
    problem = (
        Problem("error", str(error), outcome.group)
        if report is None
        else Problem("failure", str(report), outcome.group)
    )
    return Case(pair.name, seconds, problem, classname=pair.program)
