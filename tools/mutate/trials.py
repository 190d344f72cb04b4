"""Runs programs on edited ASL, and finds for each edit a program whose trace it changes."""

import gc
import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import orjson

from ptoref import PtorefError
from ptoref.asl import AslError
from ptoref.gen import Options, Program
from ptoref.trace.records import record_of
from ptoref.workers import worker_pool
from tools.mutate.absent import absent_edits
from tools.mutate.edits import Edit, applied_together
from tools.mutate.schema import Switch, can_be_switched, illegal_edits, mark_of, schema_texts, share_a_body, write_asl

# For one program, which needs a small part of either.
_SECONDS_TO_HANG = 10
_MOST_BYTES = 4 << 30
_PROGRAMS_ALONE = 10  # An edit that needs a translation of its own meets so many, and then joins the other such edits.


class Outcome(NamedTuple):
    caught_by: int | None  # the index of a program
    is_reached: bool = True
    is_absent: bool = False  # from the machines that run the programs

    def __str__(self) -> str:
        if self.is_absent:
            return "set aside"
        if self.caught_by is not None:
            return f"caught by {self.caught_by}"
        return "SURVIVES" if self.is_reached else "NEVER RUN"


class _Reference(NamedTuple):
    """A program, and what it does on the ASL as it is."""

    program: Program
    trace: list[int]  # the hash of each record
    reached: set[int]  # the numbers of the edits whose statements it runs


_references: list[_Reference] = []  # Forked workers inherit these.


def outcomes(edits: list[Edit], wanted: int, programs: list[Program], folder: Path, jobs: int) -> dict[Edit, Outcome]:
    """For the first edits that are legal ASL, until `wanted` are not absent. `folder` takes the edited copies."""
    switch = Switch()
    with switch.hosting():
        switchable = {number: edit for number, edit in enumerate(edits) if can_be_switched(edit)}
        schema, legal = _legal_schema(switchable, folder)
        for program in programs:
            switch.reached.clear()
            trace = list(_trace(program, schema))
            _references.append(_Reference(program, trace, {n for n in legal if mark_of(n) in switch.reached}))
        gc.freeze()
        reached = set[int]().union(*(each.reached for each in _references))
        absent = absent_edits({n: edits[n] for n in legal - reached}, set(map(_machine_of, programs)), folder / "rest")

        found: dict[int, Outcome] = {}
        candidates = (number for number in range(len(edits)) if number in legal or number not in switchable)
        while batch := list(islice(candidates, wanted - len(found.keys() - absent))):
            found |= {n: Outcome(None, n in reached, n in absent) for n in batch if n in legal}
            found |= _try_each_alone({n: edits[n] for n in batch if n not in legal}, folder, jobs)

        for index, reference in enumerate(_references):
            alive = {n: edits[n] for n in found if found[n].caught_by is None}
            switched = {n: edit for n, edit in alive.items() if n in reference.reached}
            caught = _caught_among(switched, reference, schema, switch)
            caught += _caught_when_applied({n: edit for n, edit in alive.items() if n not in legal}, reference, folder)
            found |= dict.fromkeys(caught, Outcome(index))
    return {edits[number]: found[number] for number in sorted(found)}


def _machine_of(program: Program) -> Options:
    """The options that decide how the ASL is translated."""
    return replace(program.options.target_only(), pes=program.options.pes)


def _trace(program: Program, asl: Path) -> Iterator[int]:
    machine = program.machine(asl=asl)
    while step := machine.step():
        yield hash((step.pe, orjson.dumps(record_of(step))))
        if step.fault and not machine.is_handled(step.fault):
            return


def _differs(reference: _Reference, asl: Path) -> bool:
    try:
        with _limited():
            return any(new != old for new, old in zip_longest(_trace(reference.program, asl), reference.trace))
    except Exception:  # The edited ASL fails, hangs or runs out of memory, where the original gives a trace.
        return True


@contextmanager
def _limited() -> Iterator[None]:
    """An edit can make a loop endless, or a number so large that it would take all the host's memory."""
    usual, sizes = resource.getrlimit(resource.RLIMIT_AS), Path("/proc/self/statm")
    if sizes.exists():
        in_use = int(sizes.read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + _MOST_BYTES, usual[1]))
    signal.signal(signal.SIGVTALRM, _raise_timeout)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_TO_HANG)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        resource.setrlimit(resource.RLIMIT_AS, usual)


def _raise_timeout(*_: object) -> None:
    raise TimeoutError


def _legal_schema(edits: dict[int, Edit], folder: Path) -> tuple[Path, set[int]]:
    """Writes the schema of those edits that are legal ASL, and gives their numbers too."""
    legal, attempts = set(edits), count()
    while True:
        schema = write_asl(folder / f"schema{next(attempts)}", schema_texts({n: edits[n] for n in legal}))
        try:
            Options().machine(None, asl=schema)
        except AslError as error:
            if not illegal_edits(error) & legal:
                raise
            legal -= illegal_edits(error)
        else:
            return schema, legal


def _caught_among(edits: dict[int, Edit], reference: _Reference, schema: Path, switch: Switch) -> list[int]:
    """Tries the edits together, since most change nothing in any one program, and halves them if the trace differs.

    An edit counts only if it changes the trace alone. If two were to hide each other, the measure would be too low.
    """
    if not edits:
        return []
    if not share_a_body(list(edits.values())):
        switch.switched_on = set(edits)
        if not _differs(reference, schema):
            return []
        if len(edits) == 1:
            return list(edits)
    by_place = sorted(edits.items(), key=lambda item: item[1])  # Neighbours go to different halves.
    return [n for half in (by_place[::2], by_place[1::2]) for n in _caught_among(dict(half), reference, schema, switch)]


def _caught_when_applied(edits: dict[int, Edit], reference: _Reference, folder: Path) -> list[int]:
    """As `_caught_among`, for edits that cannot be switched. Each set of them has a copy of the ASL."""
    if not edits:
        return []
    copy = folder / "-".join(map(str, edits))
    if not _differs(reference, copy if copy.exists() else write_asl(copy, applied_together(edits.values()))):
        return []
    if len(edits) == 1:
        return list(edits)
    return [n for number, edit in edits.items() for n in _caught_when_applied({number: edit}, reference, folder)]


def _try_each_alone(edits: dict[int, Edit], folder: Path, jobs: int) -> dict[int, Outcome]:
    """Leaves out those that are no legal ASL. Workers are renewed, since a process keeps all its translations."""
    found, numbers = dict[int, Outcome](), iter(edits)
    while batch := list(islice(numbers, 4 * jobs)):
        with worker_pool(jobs, "fork") as pool:
            results = pool.map(_try_alone, [edits[n] for n in batch], [folder / str(n) for n in batch])
            found |= {number: outcome for number, outcome in zip(batch, results, strict=True) if outcome}
    return found


def _try_alone(edit: Edit, folder: Path) -> Outcome | None:
    try:
        Options().machine(None, asl=write_asl(folder, {edit.file: edit.applied()}))
    except AslError:
        return None
    except PtorefError:  # It is legal, but fails as it starts.
        return Outcome(0)
    first = [(n, each) for n, each in enumerate(_references) if _machine_of(each.program) == Options()]
    return Outcome(next((index for index, each in first[:_PROGRAMS_ALONE] if _differs(each, folder)), None))
