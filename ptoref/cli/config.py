import click

from ptoref.c import build


@click.command("config", short_help="Print what a C, C++ or SystemVerilog testbench needs.")
@click.option("--sv", is_flag=True, help="The SystemVerilog package.")
@click.option("--cflags", is_flag=True, help="The compiler's options for ptoref.h.")
@click.option("--libs", is_flag=True, help="What to link with.")
@click.option("--shared", is_flag=True, help="The same as a shared library, for a simulator that loads one.")
def command(sv: bool, cflags: bool, libs: bool, shared: bool) -> None:
    """Print what a testbench needs to build against ptoref, on one line.

    \b
        cc bench.c $(ptoref config --cflags --libs)
        verilator --binary $(ptoref config --sv --libs) bench.sv
    """
    if not (sv or cflags or libs or shared):
        raise click.UsageError("Give --sv, --cflags, --libs or --shared.")
    words = [str(build.PACKAGE)] * sv + [f"-I{build.INCLUDE}"] * cflags
    words += [str(build.library(is_shared)) for is_shared, is_wanted in ((False, libs), (True, shared)) if is_wanted]
    click.echo(" ".join(words))
