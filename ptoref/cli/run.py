import json
import math
import sys
from contextlib import redirect_stdout
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ptoref.cli.console import Console
from ptoref.cli.interrupts import arrange_interrupts, interrupt_options
from ptoref.cli.paths import INPUT, OUTPUT
from ptoref.cli.program import Setup, address_of, program_options, spec_option, split_setting, value_of
from ptoref.cli.progress import run_with_progress
from ptoref.compare.costs import cost_table, line_table
from ptoref.errors import InputError
from ptoref.files import declare_output
from ptoref.image.data import write_data
from ptoref.image.model import MAX_IMAGE_BYTES
from ptoref.machine.machine import Machine
from ptoref.machine.pe_numbers import PES
from ptoref.machine.races import RaceFinder
from ptoref.machine.records import RunResult, flag_names
from ptoref.machine.registers import Registers

if TYPE_CHECKING:
    from ptoref.compare.meter import Meter


class Dump(NamedTuple):
    address: int
    length: int
    path: str
    array_type: Any  # the NumPy type and the shape of a kernel's array


@click.command("run")
@click.argument("program", type=INPUT)
@click.option(
    "--trace", type=OUTPUT, metavar="OUT.jsonl", help="Write one JSON object per instruction; gzipped for OUT.jsonl.gz."
)
@click.option(
    "--trace-dialect",
    type=click.Choice(["ptoref", "linxcore", "linxcore-no-queues"]),
    default="ptoref",
    help="linxcore writes the rows that LinxCore's comparer expects. [default: ptoref]",
)
@click.option("--dump", "dumps", metavar="ADDR:LENGTH=FILE", multiple=True, help="Save memory after the run.")
@click.option("--json", "as_json", is_flag=True, help="Report as one JSON object.")
@spec_option
@click.option("--stats", is_flag=True, help="Count the instructions, the blocks and the bytes moved.")
@click.option("--races", is_flag=True, help="Report PEs that touch the same bytes in no set order. It is slower.")
@interrupt_options
@program_options
def command(
    program: str,
    trace: str | None,
    trace_dialect: str,
    dumps: tuple[str, ...],
    as_json: bool,
    stats: bool,
    races: bool,
    interrupts: tuple[str, ...],
    timer: bool,
    setup: Setup,
) -> None:
    """Run a program to its end, and report how it ended.

    An ADDR or a VALUE may be a symbol of an ELF program. The suffix of a data file chooses its format.
    """
    if stats and setup.spec is not None:
        raise InputError("--stats does not go with --spec: the official ASL does not report what it counts")
    if stats and races:
        raise InputError("--stats and --races do not go together; the same schedule gives the same run twice")
    machine, console = setup.machine(program), Console()
    arrange_interrupts(machine, interrupts, timer)
    if not as_json:
        machine.on_output = console.print_guest
    wanted = [_parse_dump(dump, machine) for dump in dumps]

    meter = _meter(machine) if stats else None
    finder = RaceFinder(machine) if races else None
    listener = meter or finder
    if trace is None:
        limit = setup.limit_of_plain_run(is_stepped=races)
        result = run_with_progress(machine, listener.run if listener else machine.run, *limit)
    else:
        from ptoref.trace.writer import tracing

        with tracing(machine, trace, trace_dialect) as writer:
            if trace == "-":  # The trace has the standard output to itself.
                click.get_current_context().with_resource(redirect_stdout(sys.stderr))
            run = partial(listener.run, on_step=writer.write) if listener else writer.run
            result = run_with_progress(machine, run, setup.max_steps)

    for dump in wanted:
        write_data(dump.path, machine.memory.read(dump.address, dump.length), setup.word_bytes, dump.array_type)
    if as_json:
        facts = _facts(machine, result) | ({"stats": meter.facts()} if meter else {})
        console.say(json.dumps(facts | ({"races": [each.facts() for each in finder.races]} if finder else {})))
    else:
        tables = [cost_table({"": meter.costs}), line_table(meter.lines)] if meter else []
        console.say("\n\n".join(filter(None, [_summary(machine, result), *tables])))
        if finder:
            console.say("\n".join(map(finder.describe, finder.races)) or "no races")
    is_wrong = _uncommitted(machine, result) or (finder and finder.races)
    sys.exit(3 if result.reason == "limit" else 0 if result.passed and not is_wrong else 1)


def _meter(machine: Machine) -> "Meter":
    from ptoref.compare.meter import Meter

    return Meter(machine)


def _uncommitted(machine: Machine, result: RunResult) -> str | None:
    """The tile operation that never ran because the program ended within its block."""
    if result.reason not in ("end", "exit"):
        return None
    pes = map(machine.pe, PES[: machine.pes])
    left = (pe.pending_operation for pe in pes if pe.exit_status is None and pe.pc != machine.stop_pc)
    return next(filter(None, left), None)


def _parse_dump(setting: str, machine: Machine) -> Dump:
    """A mistake in the option is found before the run, which may be long."""
    place, path = split_setting(setting, "--dump", "ADDR:LENGTH=FILE")
    start, _, size = place.partition(":")
    sizes = machine.image.symbol_sizes if machine.image else {}
    if not size and not sizes.get(start):
        raise InputError(f"--dump {setting}: it must be ADDR:LENGTH=FILE, or SYMBOL=FILE for a symbol that has a size")
    address, length = address_of(start, machine, "--dump"), value_of(size, machine, "--dump") if size else sizes[start]
    if not 1 <= length <= MAX_IMAGE_BYTES:
        raise InputError(f"--dump {setting}: the length must be 1 to {MAX_IMAGE_BYTES} bytes")
    machine.memory.require_range("dump", address, length)
    declare_output(path)
    return Dump(address, length, path, None if size else _array_type(start, length, machine))


def _array_type(symbol: str, length: int, machine: Machine) -> Any:
    """The NumPy type and the shape of a kernel's array. Packed elements stay packed, so that --load can read them."""
    if not machine.image or symbol not in machine.image.kernel.arrays:
        return None
    from ptoref.kernel.elements import find_element

    dtype, (*rows, columns) = machine.image.kernel.arrays[symbol]
    element = find_element(machine.isa, dtype)
    if element.bits < 8:
        element, columns = find_element(machine.isa, "U8"), element.row_bytes(columns)
    is_whole = min(rows, default=1) > 0 and math.prod(rows) * element.row_bytes(columns) == length
    return (element.numpy_dtype, (*rows, columns)) if is_whole else None


def _facts(machine: Machine, result: RunResult) -> dict[str, object]:
    return {
        "reason": result.reason,
        "steps": result.steps,
        "pc": machine.pc,
        "flags": machine.flags,
        "fault": result.fault and result.fault._asdict(),
        **({"source": source._asdict()} if (source := result.fault and machine.source_of(result.fault)) else {}),
        "exit_status": result.exit_status,
        "uncommitted": _uncommitted(machine, result),
        "output": machine.output.decode(errors="replace"),
        "gpr": _registers(machine.gpr),
    } | (_facts_of_pes(machine, result) if machine.pes == 4 else {})


def _facts_of_pes(machine: Machine, result: RunResult) -> dict[str, object]:
    pes = [
        {"pc": pe.pc, "flags": pe.flags, "exit_status": pe.exit_status, "gpr": _registers(pe.gpr)}
        for pe in map(machine.pe, PES)
    ]
    return {"faulting_pe": result.pe if result.fault else None, "waits": result.waits, "pes": pes}


def _registers(gpr: Registers) -> dict[str, int]:
    return dict(zip(gpr.names, gpr, strict=True))


def _summary(machine: Machine, result: RunResult) -> str:
    machine.focus = result.pe
    steps = f"{result.steps:,} step{'' if result.steps == 1 else 's'}"
    if result.fault:
        lines = [f"{result.fault.name} fault after {steps}: {result.fault.message}"]
        lines += [f"  {source}"] if (source := machine.source_of(result.fault)) else []
    elif result.reason == "exit":
        lines = [f"exited with status {result.exit_status} after {steps}"]
    elif result.reason == "limit":
        lines = [f"gave up at {machine.place(machine.pc)} after {steps}; --max-steps raises the limit"]
    elif result.reason == "deadlock":
        lines = [f"deadlock after {steps}", *(f"  {wait}" for wait in result.waits)]
    else:
        lines = [f"ended at {machine.place(machine.pc)} after {steps}"]
    if operation := _uncommitted(machine, result):
        lines.append(f"its last block was never committed, so {operation} did not run; is a BSTOP missing?")
    for pe in map(machine.pe, PES[: machine.pes]):
        whose = f" of PE {pe.number}" if machine.pes == 4 else ""
        if whose and result.reason == "limit":
            doing = "has finished" if pe.finished else pe.waits_for or f"is at {machine.place(pe.pc)}"
            lines.append(f"PE {pe.number} {doing}")
        if pe.interrupts.is_active and (untaken := pe.interrupts.untaken):
            lines.append(f"interrupts{whose} that were never taken: {' '.join(map(str, untaken))}")
        if flags := flag_names(pe.flags):
            lines.append(f"flags{whose}: {' '.join(flags)}")
        gpr = pe.gpr if whose else machine.gpr
        if registers := [f"{name}={value:#x}" for name, value in _registers(gpr).items() if value]:
            lines.append(f"registers{whose}: {' '.join(registers)}")
    return "\n".join(lines)
