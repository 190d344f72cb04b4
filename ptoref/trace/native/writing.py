"""Turns the records that compiled code has written into the lines that Python would have written."""

import threading
from functools import lru_cache, partial

from ptoref.isa import Isa
from ptoref.machine import commits
from ptoref.machine.machine import Machine
from ptoref.machine.records import Access, RegisterUse, Span, Step
from ptoref.trace.commit import QUEUES
from ptoref.trace.native.templates import PASSED_OVER, Template, templates_of
from ptoref.trace.native.text import LineWriter, TypeNames, type_names_of
from ptoref.trace.records import line_of, record_of, tile_entry


def line_writer(machine: Machine) -> LineWriter:
    """The machines of one thread share it, so that each template is made once."""
    return _line_writer(threading.get_ident(), machine.isa, type_names_of(machine))


@lru_cache(8)
def _line_writer(_thread: int, isa: Isa, type_names: TypeNames) -> LineWriter:
    return LineWriter(type_names, partial(_templates, isa))


def _templates(isa: Isa, writes: int, accesses: int, shown: int) -> list[Template]:
    """They are made from the line of a step that has such lists."""
    has_tiles, has_stores = (shown >> commits.FIELDS[name] & 1 for name in commits.BLOCK_LISTS)
    step = Step(0, b"", isa, [], [RegisterUse(min(QUEUES), 0)] * writes, [Access(0, 0, 0, False)] * accesses)
    step.operation, step.stores = "any" if has_tiles else None, [Span(0, b"")] * has_stores
    record = record_of(step)
    if has_tiles:
        record["tiles"] = [tile_entry("any", 0, 0, b"", ())]
    fields = {key: key for key in record if key in commits.FIELDS} | {"cycle": PASSED_OVER}
    return templates_of(line_of(record, 0), fields)
