import json
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from ptoref.cli.coverage import merged
from ptoref.cli.options import NUMBER, Number, extension_option, isa_option, numerics_option
from ptoref.cli.paths import INPUT, OUTPUT
from ptoref.coverage.report import summary, tally
from ptoref.files import write_bytes
from ptoref.gen.options import ENDS, NUMERICS_FILE, Options
from ptoref.gen.repertoire import Repertoire, repertoire_for
from ptoref.gen.suite import Written, write_programs
from ptoref.isa import DEFAULT_TARGET, load
from ptoref.machine.spec import PROFILES
from ptoref.numeric import load_numerics

_Command = Callable[..., None]
_DEFAULTS = Options()


def _names(flag: str, text: str) -> Callable[[_Command], _Command]:
    return click.option(flag, metavar="NAMES", multiple=True, help=text)


def _setting(name: str, kind: Any, text: str) -> Callable[[_Command], _Command]:
    default = getattr(_DEFAULTS, name.replace("-", "_"))
    return click.option(f"--{name}", type=kind, default=default, show_default=True, help=text)


@click.command("gen", short_help="Write random legal programs, with their traces.")
@click.option("--seed", type=NUMBER, required=True, help="The same seed and options give the same files.")
@click.option("-o", "--output", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--count", type=Number("n", 1, 1_000_000), default=1, show_default=True, help="How many programs.")
@_names("--only", "Test only these operations, instructions or families: TSORT,TCVT,'TROW*',ALU.")
@_names("--exclude", "Test none of these.")
@_names("--types", "Only these data types: FP32,E4M3.")
@_names("--layouts", "Only these layouts of B.DATR: NORM,ND2NZ.")
@_setting("length", Number("n"), "The operations and instructions under test in each program.")
@_setting("max-elements", Number("n"), "The most valid elements in a tile whose shape is free.")
@_setting("max-bytes", Number("bytes"), "The size of a program, with its data.")
@_setting("faults", float, "The share of programs that end in a deliberate fault, 0 to 1.")
@_setting("loops", float, "The share of tests before which a loop opens.")
@_setting("calls", float, "The share of tests before which a function is called.")
@_setting("chains", float, "The share of tile operations that try to read an earlier result.")
@_setting("hazards", float, "The share of tests after which loads and stores meet on the same bytes.")
@_setting("traps", float, "How many faults are handled for each test, 0 to 16. Such programs need --take-traps.")
@_setting("interrupts", float, "The share of programs that have a handler, and are interrupted.")
@_setting("base", Number("addr", 0, (1 << 64) - 1), "Where the programs are loaded and start.")
@_setting("far-memory", Number("bytes", 0), "Let a few strides and branches reach this far above the base.")
@click.option("--pes", type=click.Choice([1, 4]), default=1, help="With 4, each PE has a stream of its own.")
@click.option("--elf", is_flag=True, help="Also write NAME.elf, which the manifest then names.")
@click.option(
    "--end", type=click.Choice(ENDS), help="How they end. [default: fall; finisher with --elf or --self-check]"
)
@click.option("--self-check", is_flag=True, help="They check their own results, and exit with 0 only if all are right.")
@click.option("--feature-maps", is_flag=True, help="Let TIMG2COL succeed. Such programs need --feature-map.")
@click.option("--mix", is_flag=True, help="Take turns at traps, faults, interrupts, feature maps and four PEs.")
@click.option("--aim", type=INPUT, metavar="FILE", multiple=True, help="Favour the holes of this coverage file.")
@click.option("--coverage", "coverage_file", type=OUTPUT, metavar="FILE", help="Count their coverage, and write it.")
@click.option("--jobs", "-j", type=click.IntRange(1), default=1, show_default=True, help="Use this many processes.")
@_setting("profile", click.Choice(list(PROFILES)), "The profile that the programs are for.")
@click.option(
    "--ram", type=Number("bytes", 1, 1 << 64), help="The RAM that they will run in, which allows page faults."
)
@click.option(
    "--collisions/--no-collisions", default=True, help="Whether lanes may store to one address. [default: yes]"
)
@isa_option
@numerics_option
@extension_option
@click.option("--json", "as_json", is_flag=True, help="Print all the counts of the coverage, as one object.")
def command(
    seed: int,
    output: Path,
    count: int,
    jobs: int,
    aim: tuple[str, ...],
    coverage_file: str | None,
    as_json: bool,
    target: str | None,
    **settings: Any,
) -> None:
    """Write random legal programs: NAME.bin, its trace NAME.jsonl, its image NAME.memh and its listing NAME.s.

    `ptoref regress` takes the manifest.jsonl beside them.
    """
    options = Options(**settings, isa=target or DEFAULT_TARGET, aim=merged(aim) if aim else None)
    total, counts_coverage = Written(), bool(coverage_file or as_json)
    with closing(write_programs(seed, options, count, output, jobs, counts_coverage)) as batches:
        for batch in _with_progress(batches, count):
            total.add(batch)
    if NUMERICS_FILE in options.arguments:
        write_bytes(output / NUMERICS_FILE, load_numerics(options.numerics).to_toml().encode())
    write_bytes(output / "manifest.jsonl", "".join(total.manifest).encode())
    if coverage_file:
        total.coverage.write(coverage_file)

    if as_json:
        click.echo(json.dumps(total.coverage.as_json()))
        return
    repertoire = repertoire_for(load(options.isa, options.extensions), options, None)
    chosen = _chosen(repertoire)
    click.echo(f"wrote {count:,} program{'s' * (count > 1)} to {output}, with {total.steps:,} steps")
    if counts_coverage:
        lines = summary(total.coverage, repertoire.isa, chosen)
    else:
        lines = (tally(group, chosen[group], total.tested) for group in ("instructions", "operations") if chosen[group])
    click.echo("\n".join(lines))


def _chosen(repertoire: Repertoire) -> dict[str, list[str]]:
    """The bins that the programs are meant to reach, in the groups that the options narrow."""
    return {
        "operations": [each.name for each in repertoire.operations if not repertoire.always_faults(each)],
        "instructions": [form.name for form in repertoire.forms if not repertoire.always_faults(form)],
        "types": [each.name for each in repertoire.types if repertoire.operations],
    }


def _with_progress(batches: Iterator[Written], total: int) -> Iterator[Written]:
    if not sys.stderr.isatty():
        yield from batches
        return
    from rich.console import Console
    from rich.progress import Progress

    # Without auto_refresh there is no thread, which might hold a lock just when a worker is forked.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as progress:
        task = progress.add_task("Generating", total=total)
        for batch in batches:
            progress.update(task, advance=len(batch.manifest), refresh=True)
            yield batch
