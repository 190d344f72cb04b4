"""Turns the records that compiled code has written into the lines that Python would have written."""

import threading
from functools import lru_cache, partial

from ptoref.isa import Isa
from ptoref.machine.compiled import commits
from ptoref.machine.machine import Machine
from ptoref.machine.records import Access, RegisterUse, Span, Step
from ptoref.trace.commit import QUEUES
from ptoref.trace.native.templates import PASSED_OVER, Target, Template, templates_of
from ptoref.trace.native.text import LineWriter, Shape, TypeNames, type_names_of
from ptoref.trace.records import line_of, record_of, tile_entry


def line_writer(machine: Machine) -> LineWriter:
    """The machines of one thread share it, so that each template is made once."""
    return _line_writer(threading.get_ident(), machine.isa, type_names_of(machine), machine.pes > 1)


@lru_cache(8)
def _line_writer(_thread: int, isa: Isa, type_names: TypeNames, has_pe: bool) -> LineWriter:
    return LineWriter(type_names, partial(_templates, isa, has_pe))


def _templates(isa: Isa, has_pe: bool, shape: Shape) -> list[Template]:
    """They are made from the line of a step of that shape."""
    writes, accesses = [RegisterUse(min(QUEUES), 0)] * shape.writes, [Access(0, 0, 0, False)] * shape.accesses
    step = Step(0, b"", isa, [], writes, accesses, stores=[Span(0, b"")] * shape.has_stores)
    step.operation = "any" if shape.has_tiles else None
    record = (
        ({"pe": 0} if has_pe else {}) | record_of(step) | {"wb_valid": shape.wb_valid, "mem_valid": shape.mem_valid}
    )
    if shape.has_tiles:
        record["tiles"] = [tile_entry("any", 0, 0, b"", ())]
    # The fields under a clear flag are 0, and fixed text is quicker to write than a number.
    fixed = ("wb_valid" if shape.wb_valid else "wb_", "mem_valid" if shape.mem_valid else "mem_")
    targets = {key: Target(key) for key in record if key in commits.FIELDS and not key.startswith(fixed)}
    return templates_of(line_of(record, 0), targets | {"cycle": Target(PASSED_OVER)})
