import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import click
from click.core import ParameterSource

from ptoref.cli.options import NUMBER, Number, numerics_option
from ptoref.cli.paths import OUTPUT
from ptoref.errors import InputError
from ptoref.files import replacing, write_bytes
from ptoref.numeric.formats import lookup
from ptoref.vectors import table
from ptoref.vectors.units import UNITS, Request, vectors

_SATURATIONS = {"off": (False,), "on": (True,), "both": (False, True)}
_SEPARATORS = {"table": " ", "csv": ","}
_KINDS_BY_SUFFIX = {".memh": "memh", ".mem": "memh", ".hex": "memh", ".vmem": "memh", ".csv": "csv"}


@click.command("vectors", short_help="Write stimulus and expected results for one operation.")
@click.argument("operation", type=click.Choice(list(UNITS), case_sensitive=False), metavar="OPERATION")
@click.argument("dtype", metavar="TYPE")
@click.option("--to", metavar="TYPE", help="The type of a conversion's result.")
@click.option("-o", "--output", type=OUTPUT, default="-", help="The file to write. [default: the standard output]")
@click.option("--format", "kind", type=click.Choice(["memh", *_SEPARATORS]), help="[default: by the suffix, or table]")
@click.option("--sv", type=OUTPUT, metavar="FILE", help="Also write the count and the type of the vectors, to include.")
@click.option("--mode", "modes", metavar="MODE,...", multiple=True, help="The rounding modes. [default: all]")
@click.option("--saturate", type=click.Choice(list(_SATURATIONS)), default="both", show_default=True)
@click.option(
    "--width", type=Number("n", 1, 4096), default=32, show_default=True, help="The length of a sort or a dot."
)
@click.option("--count", type=Number("n", 1), default=1000, show_default=True, help="Random vectors for each setting.")
@click.option("--seed", type=NUMBER, default=1, show_default=True)
@numerics_option
def command(
    operation: str,
    dtype: str,
    to: str | None,
    output: str,
    kind: str | None,
    sv: str | None,
    modes: tuple[str, ...],
    saturate: str,
    width: int,
    count: int,
    seed: int,
    numerics: str | None,
) -> None:
    """Write stimulus and expected results for one operation, for a bench of one unit.

    OPERATION is convert, add, sub, mul, div, remainder, minimum, maximum, fma, sqrt, recip, rsqrt, exp, log, compare,
    dot or sort. The vectors are exhaustive where that is small, and favour the edges elsewhere.
    """
    _refuse_foreign_options(operation)
    form, result = lookup(dtype), None if to is None else lookup(to)
    mode_names = [name.strip() for each in modes for name in each.split(",")]
    request = Request(operation, form, result, mode_names, _SATURATIONS[saturate], width, count, seed, numerics)
    title = f"ptoref vectors {operation} {form.lane_name}" + (f" --to {result.lane_name}" if result else "")
    total, last = 0, list[table.Field]()

    def counted() -> Iterator[table.Batch]:
        nonlocal total
        for batch in vectors(request):
            total, last[:] = total + len(batch[0].elements), batch
            yield batch

    kind = kind or _KINDS_BY_SUFFIX.get(Path(output).suffix.lower(), "table")
    with nullcontext(sys.stdout.buffer) if output == "-" else replacing(output) as file:
        file.writelines(table.memh(title, counted()) if kind == "memh" else table.table(counted(), _SEPARATORS[kind]))
    if sv:
        write_bytes(sv, table.include_file(title, last, total).encode())
    if output != "-":
        click.echo(f"wrote {total:,} vectors to {output}")


def _refuse_foreign_options(operation: str) -> None:
    context = click.get_current_context()
    foreign = {name for unit in UNITS.values() for name in unit.options} - set(UNITS[operation].options)
    for option in context.command.params:
        if option.name in foreign and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise InputError(f"{option.opts[0]} does not apply to {operation}")
