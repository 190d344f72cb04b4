"""Has compiled code run a stretch of a program, and write its lines."""

from collections.abc import Callable
from functools import partial

import orjson

from ptoref.isa import Isa
from ptoref.machine import commits
from ptoref.machine.recorder import Recorder
from ptoref.machine.records import Access, RegisterUse, Step
from ptoref.trace.commit import QUEUES
from ptoref.trace.native.templates import PASSED_OVER, Template, template_of
from ptoref.trace.native.text import LineWriter


def line_writer(recorder: Recorder, isa: Isa, line_of: Callable[[Step], str]) -> LineWriter:
    """It writes as `line_of` does."""
    return LineWriter(recorder.words, partial(_template, isa, line_of))


def _template(isa: Isa, line_of: Callable[[Step], str], writes: int, accesses: int) -> Template:
    """From a step that has such lists."""
    line = line_of(Step(0, b"", isa, [], [RegisterUse(min(QUEUES), 0)] * writes, [Access(0, 0, 0, False)] * accesses))
    record = orjson.loads(line)
    fields = {key: key for key in record if key in commits.FIELDS} | {"cycle": PASSED_OVER}
    template = template_of(line, record, fields, frozenset())
    assert template
    return template
