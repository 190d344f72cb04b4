"""Describes the steps of the reference that a report lists."""

from collections.abc import Sequence

from ptoref.machine.machine import Machine
from ptoref.machine.records import Step
from ptoref.trace.commit import KEPT
from ptoref.trace.report.contents import Difference, Differs, Listed
from ptoref.trace.report.wording import access_text, write_text

_MOST_EFFECTS = 3


def listed(step: Step, number: int, machine: Machine) -> Listed:
    effects = [write_text(each, machine.gpr.names) for each in step.writes if each.selector in KEPT]
    effects += map(access_text, step.accesses[: _MOST_EFFECTS + 1])
    if len(effects) > _MOST_EFFECTS:
        effects[_MOST_EFFECTS:] = ["..."]
    if step.operation:
        tiles = ", ".join(f"{tile.dtype} {tile.rows}x{tile.columns}" for tile in step.tiles)
        effects.append(f"{step.operation} -> {tiles}" if tiles else step.operation)
    if step.fault:
        effects.append(f"{step.fault.name} fault")
    place = f"PE {step.pe} " * (machine.pes > 1) + machine.place(step.pc)
    return Listed(number, step.pc, place, step.bytes.hex(), step.text, "; ".join(effects))


def difference_at(
    steps: Sequence[Step], last_number: int, machine: Machine, line: int | None, differs: Differs | None
) -> Difference:
    """The difference is at the last of `steps`."""
    from ptoref.explain.sources import defining_file, short_path

    *before, here = (listed(step, n, machine) for n, step in enumerate(steps, last_number - len(steps) + 1))
    form, operation = machine.isa.decode(steps[-1].bytes).form, steps[-1].operation
    name = operation or (form.mnemonic if form else None)
    defined = operation or (form.name if form else None)
    asl = short_path(defining_file(defined, machine.isa)) if defined else None
    # A tile operation is completed by the instruction after its header, which may come from a later line.
    source_line = machine.source_line(steps[-1].pc - 1 if operation else steps[-1].pc)
    source = str(source_line) if source_line else None
    if differs is None:
        return Difference(line, instruction=here, name=name, asl=asl, before=before, source=source)
    values = differs.field, differs.expected, differs.actual, differs.detail
    return Difference(line, *values, here, name, asl, before, differs.tile, source)
