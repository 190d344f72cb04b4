"""The first record of a trace that we write says which numerics made it, unless they are the default."""

import json

from ptoref.errors import InputError
from ptoref.machine.machine import Machine
from ptoref.numeric.numerics import load_numerics
from ptoref.trace.commit import Record

KEY = "numerics"
_LONGEST_SHOWN = 300


def recorded(machine: Machine) -> Record:
    return {KEY: machine.numerics.tables()} if machine.numerics.settings else {}


def note_on(tables: object, machine: Machine) -> str | None:
    """A note for the report, if the trace's numerics are not the check's. A trace never chooses how it is checked."""
    try:
        if isinstance(tables, dict) and load_numerics(tables, machine.isa).config() == machine.numerics.config():
            return None
    except InputError:
        pass  # A later release may have more keys.
    text = json.dumps(tables)
    shown = text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]} ..."
    return f"the trace was written with other numerics than this check's ({machine.numerics.name}): {shown}"
