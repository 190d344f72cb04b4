import json
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import click
from click.core import ParameterSource

from ptoref import isa
from ptoref.cli.options import Number
from ptoref.cli.paths import INPUT
from ptoref.cli.program import Setup, program_options
from ptoref.errors import InputError
from ptoref.files import write_bytes
from ptoref.isa.targets import choose_target
from ptoref.official import report
from ptoref.official.campaign import Job, Jobs, Models, Outcome, Summary, outcomes
from ptoref.official.shrink import shrink
from ptoref.official.spec import MEMORY_SIZES
from ptoref.trace.report import counted

_GENERATED_RAM = 4096  # as the official model has by default
_GENERATOR_OPTIONS = ("seed", "count", "only", "length", "max_elements")
_LOADER_OPTIONS = (
    *("base", "entry", "registers", "loads", "zeros"),
    *("stop_pc", "stated_max_steps", "take_traps", "devices"),
)


@click.command("diff", short_help="Compare our ASL with the official ASL.")
@click.argument("programs", nargs=-1, type=INPUT)
@click.option("--spec", metavar="FILE", type=INPUT, required=True, help="Your copy of the official ASL.")
@click.option("--seed", type=Number("n"), default=0, show_default=True, help="Of the generated programs.")
@click.option("--count", type=Number("n", 1, 10**6), default=100, show_default=True, help="Generate this many.")
@click.option("--only", metavar="NAMES", multiple=True, help="Generate only these, as for `ptoref gen`.")
@click.option("--length", type=Number("n"), default=2, show_default=True, help="Tests in a generated program.")
@click.option("--max-elements", type=Number("n"), default=16, show_default=True, help="In a generated tile.")
@click.option("--jobs", "-j", type=click.IntRange(1), default=1, show_default=True, help="Use this many processes.")
@click.option("--shrink", "shrinks", type=Number("n"), default=5, show_default=True, help="Shrink this many kinds.")
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Save the program that shows each kind of difference here.",
)
@click.option("--json", "as_json", is_flag=True, help="Report as one JSON object.")
@program_options
def command(
    programs: tuple[str, ...],
    seed: int,
    count: int,
    only: tuple[str, ...],
    length: int,
    max_elements: int,
    jobs: int,
    shrinks: int,
    output: str | None,
    as_json: bool,
    setup: Setup,
) -> None:
    """Run programs on our ASL and on the official ASL, and compare after each instruction.

    Without PROGRAMS it generates random ones, legal and faulting. The profile is pto-v0.
    """
    assert setup.spec is not None
    work: Jobs
    if programs:
        _refuse_options(_GENERATOR_OPTIONS, "is for generated programs, but programs are given")
        ram, target = setup.ram or MEMORY_SIZES[-1], _common_target(programs, setup)
        work = [Job(name, partial(setup.prepare, program=name), setup.max_steps) for name in programs]
    else:
        from ptoref.official.generated import Generated, options_for

        _refuse_options(_LOADER_OPTIONS, "is for given programs, but none is given")
        ram, target = setup.ram or _GENERATED_RAM, setup.target or isa.DEFAULT_TARGET
        work = Generated(seed, count, options_for(ram, only, length, max_elements, target))
    models = Models(setup.spec, ram, setup.take_traps, isa=target)
    if output:
        Path(output).mkdir(parents=True, exist_ok=True)

    summary = Summary()
    with closing(outcomes(models, work, jobs)) as running:
        for outcome in _with_progress(running, len(work)):
            summary.add(outcome)

    facts = report.facts(summary)
    for number, (kind, outcome) in enumerate(summary.examples.items()):
        lines = list(_reproduce(models, kind, outcome, number < shrinks, output))
        facts["differences"][kind]["reproduction"] = lines
        if not as_json:
            title = f"{kind} ({counted(len(summary.differing[kind]), 'program')})"
            click.echo("\n  ".join([title, *report.difference_lines(outcome.name, outcome.verdict), *lines]) + "\n")
    click.echo(json.dumps(facts) if as_json else "\n".join(report.summary_lines(summary, isa.load(target))))
    sys.exit(summary.status)


def _common_target(programs: tuple[str, ...], setup: Setup) -> str:
    targets = {choose_target(setup.image(name), setup.target): name for name in programs}
    if len(targets) > 1:
        raise InputError(", but ".join(f"{name} is for {target}" for target, name in targets.items()))
    return targets.popitem()[0]


def _refuse_options(names: tuple[str, ...], reason: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise InputError(f"{option.opts[0]} {reason}")


def _reproduce(models: Models, kind: str, outcome: Outcome, shrinks: bool, folder: str | None) -> Iterator[str]:
    case = outcome.case
    assert case
    if shrinks and (shrunk := shrink(case, kind, models.ours, models.theirs)):
        case = shrunk.case
        yield from report.difference_lines("shrunk", shrunk.verdict)
        yield from (f"    {line}" for line in case.listing(case.prepare(models.ours())))
    elif not folder:
        return
    if folder:
        path = Path(folder) / (re.sub(r"[^\w.]+", "-", kind) + ".bin")
        write_bytes(path, case.image)
        line = shlex.join(["ptoref", "diff", "--spec", models.spec, str(path)])
        yield f"to repeat it: {line} {case.options(models.ours())}"
    else:
        yield f"with {case.options(models.ours())}; -o DIR saves it"


def _with_progress(running: Iterator[Outcome], total: int) -> Iterator[Outcome]:
    if not sys.stderr.isatty():
        return running
    from rich.console import Console
    from rich.progress import track

    return iter(track(running, "comparing", total, console=Console(stderr=True), transient=True))
