"""Comparing the ways in which a machine can run."""

from ptoref.asl.runtime.support import AslRecord
from ptoref.machine import snapshots

COMPILED = ["routines", "always"]


def plain(value):
    if isinstance(value, AslRecord):
        return {name: plain(getattr(value, name)) for name in value.__slots__}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def everything(machine):
    """Every global of the ASL, every tile, and all memory."""
    snapshot = snapshots.take(machine)
    variables = {name: plain(value) for name, value in snapshot.variables.items()}
    return variables, snapshot.buffers, snapshot.cells, snapshot.pages, snapshot.steps, snapshot.exit_status


def steps_in_regions(machine):
    """The steps that the compiled machine did not take one by one. It counts the few that Python took, too."""
    return machine.steps - sum(machine._runner._compiled.driver.visits)
