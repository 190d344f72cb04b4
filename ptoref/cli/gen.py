import json
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from ptoref.cli.options import NUMBER, Number, extension_option, isa_option, numerics_option
from ptoref.files import write_bytes
from ptoref.gen import Coverage, Options, Program, generate
from ptoref.gen.generator import always_faults
from ptoref.gen.menu import Menu, menu_for
from ptoref.gen.options import NUMERICS_FILE
from ptoref.isa import DEFAULT_TARGET
from ptoref.machine.spec import PROFILES
from ptoref.numeric import load_numerics
from ptoref.trace.writer import tracing

_Command = Callable[..., None]
_DEFAULTS = Options()
_MOST_NAMED = 40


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
@_setting("max-bytes", Number("bytes"), "The most that a program takes, with its data.")
@_setting("faults", float, "The share of programs that end in a deliberate fault, 0 to 1.")
@_setting("loops", float, "The share of tests that run in a loop, 0 to 1.")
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
def command(seed: int, output: Path, count: int, as_json: bool, target: str | None, **settings: Any) -> None:
    """Write random legal programs: NAME.bin, its trace NAME.jsonl, its image NAME.memh and its listing NAME.s.

    `ptoref regress` takes the manifest.jsonl beside them.
    """
    from rich.console import Console
    from rich.progress import track

    options, coverage, console = Options(**settings, isa=target or DEFAULT_TARGET), Coverage(), Console(stderr=True)
    manifest = []
    for index in track(range(count), "Generating", console=console, transient=True, disable=not console.is_terminal):
        program = generate(seed, options, index)
        _save(program, output, coverage)
        manifest.append(_manifest_line(program))
    if NUMERICS_FILE in options.arguments:
        write_bytes(output / NUMERICS_FILE, load_numerics(options.numerics).to_toml().encode())
    write_bytes(output / "manifest.jsonl", "".join(manifest).encode())

    if as_json:
        click.echo(json.dumps({"programs": count, **coverage.as_json()}))
    else:
        click.echo(f"wrote {count:,} program{'s' * (count > 1)} to {output}")
        click.echo("\n".join(_summary(coverage, menu_for(program.machine().isa, options))))


def _save(program: Program, folder: Path, coverage: Coverage) -> None:
    program.save(folder)
    machine = program.machine()
    with tracing(machine, folder / f"{program.name}.jsonl") as writer:
        for step in coverage.steps(machine):
            writer.write(step)


def _manifest_line(program: Program) -> str:
    fault = program.result.fault
    options = program.options.arguments + (["--expect-fault", fault.name] if fault else [])
    return json.dumps({"program": f"{program.name}.bin", "trace": f"{program.name}.jsonl", "options": options}) + "\n"


def _summary(coverage: Coverage, menu: Menu) -> Iterator[str]:
    yield _reached("operations", coverage.operations, (e.name for e in menu.operations if not always_faults(e, menu)))
    yield _reached("instructions", coverage.instructions, (f.name for f in menu.forms if not always_faults(f, menu)))
    yield _reached("types", coverage.types, (each.name for each in menu.types if menu.operations))
    yield _line("type pairs", f"{len(coverage.operation_types):,} of operation and type")
    for title in ("layouts", "masks", "rounding_modes", "faults"):
        counts = sorted(getattr(coverage, title).items())
        yield _line(title.replace("_", " "), ", ".join(f"{name}:\xa0{n:,}" for name, n in counts) or "none")


def _reached(title: str, counts: Mapping[str, int], wanted: Iterable[str]) -> str:
    names = list(wanted)
    missed = [name for name in names if name not in counts]
    detail = f"; missed: {' '.join(missed)}" if 0 < len(missed) <= _MOST_NAMED else ""
    return _line(title, f"{len(names) - len(missed)} of {len(names)}{detail}")


def _line(title: str, text: str) -> str:
    return textwrap.fill(text, 100, initial_indent=f"  {title:<16}", subsequent_indent=" " * 18).replace("\xa0", " ")
