"""Measures the generator: makes single edits to the ASL, and counts those that change the trace of a program."""

import gc
import os
import signal
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from itertools import count, cycle, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import click
import orjson

from ptoref import PtorefError, paths
from ptoref.asl import AslError
from ptoref.gen import Options, Program, generate
from ptoref.trace.records import record_of
from ptoref.workers import worker_pool
from tools.mutate.edits import Edit, drawn_edits
from tools.mutate.schema import Switch, can_be_switched, illegal_edits, schema_texts, write_asl

_TRAPS = {"traps": 0.5, "faults": 0.3, "interrupts": 0.2, "feature_maps": True}
_NUMERICS = paths.DATA / "examples/numerics"
# The programs of a suite take these options in turn.
_SUITES: dict[str, list[dict[str, Any]]] = {
    "default": [{}],
    "traps": [_TRAPS],
    "wide": [
        *[_TRAPS] * 6,
        _TRAPS | {"profile": "pto-v0"},
        _TRAPS | {"profile": "pto-v0"},
        _TRAPS | {"numerics": _NUMERICS / "h100.toml"},
        {"pes": 4},
    ],
}
_SECONDS_TO_HANG = 20  # of CPU time, for one program


class Reference(NamedTuple):
    """A program, and what it does on the ASL as it is."""

    program: Program
    trace: list[int]  # the hash of each record
    reached: set[int]  # the numbers of the edits whose statements it runs


class Outcome(NamedTuple):
    caught_by: int | None  # the index of a program
    is_reached: bool = True

    def __str__(self) -> str:
        return (
            f"caught by {self.caught_by}" if self.caught_by is not None else ("NEVER RUN", "SURVIVES")[self.is_reached]
        )


# Forked workers inherit these.
_switch = Switch()
_references: list[Reference] = []


def trace_of(program: Program, asl: Path) -> Iterator[int]:
    machine = program.machine(asl=asl)
    while step := machine.step():
        yield hash((step.pe, orjson.dumps(record_of(step))))
        if step.fault and not machine.is_handled(step.fault):
            return


def _raise_timeout(*_: object) -> None:
    raise TimeoutError


def _first_to_catch(asl: Path, indices: Sequence[int]) -> Outcome:
    signal.signal(signal.SIGVTALRM, _raise_timeout)
    for index in indices:
        program, expected, _ = _references[index]
        signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_TO_HANG)
        try:
            if any(found != wanted for found, wanted in zip_longest(trace_of(program, asl), expected)):
                return Outcome(index)
        except Exception:  # The edited ASL fails or hangs, where the original gives a trace.
            return Outcome(index)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return Outcome(None, is_reached=bool(indices))


def try_in_schema(number: int, schema: Path) -> Outcome:
    _switch.switched_on = number
    return _first_to_catch(schema, [index for index, each in enumerate(_references) if number in each.reached])


def try_alone(edit: Edit, folder: Path) -> Outcome | None:
    """Translates the ASL with this edit alone. Gives None if that is no legal ASL."""
    try:
        Options().machine(None, asl=write_asl(folder, {edit.file: edit.applied()}))
    except AslError:
        return None
    except PtorefError:  # It is legal, but fails as it starts.
        return Outcome(0)
    return _first_to_catch(folder, range(len(_references)))


def legal_schema(edits: dict[int, Edit], folder: Path) -> tuple[Path, set[int]]:
    """Writes the schema of those edits that are legal ASL, and gives their numbers too."""
    legal = set(edits)
    for attempt in count():
        schema = write_asl(folder / f"schema{attempt}", schema_texts({number: edits[number] for number in legal}))
        try:
            Options().machine(None, asl=schema)
        except AslError as error:
            if not illegal_edits(error) & legal:
                raise
            legal -= illegal_edits(error)
        else:
            return schema, legal
    raise AssertionError


def outcomes(
    edits: list[Edit], programs: list[Program], folder: Path, jobs: int
) -> Generator[tuple[Edit, Outcome], None, None]:
    """In the order of the edits, without those that are no legal ASL."""
    switchable = {number: edit for number, edit in enumerate(edits) if can_be_switched(edit)}
    schema, legal = legal_schema(switchable, folder)
    for program in programs:
        _switch.reached.clear()
        _references.append(Reference(program, list(trace_of(program, schema)), set(_switch.reached)))
    gc.freeze()
    numbers = (number for number in range(len(edits)) if number in legal or number not in switchable)
    # A process keeps every translation that it has made, so each serves only a few edits.
    while batch := list(islice(numbers, 8 * jobs)):
        with worker_pool(jobs, "fork") as pool:
            futures: list[Future[Outcome | None]] = [
                pool.submit(try_in_schema, n, schema)
                if n in legal
                else pool.submit(try_alone, edits[n], folder / str(n))
                for n in batch
            ]
            for number, future in zip(batch, futures, strict=True):
                if outcome := future.result():
                    yield edits[number], outcome


@click.command()
@click.option("--seed", default=1, show_default=True, help="Of the edits and of the programs.")
@click.option("--edits", "wanted", default=200, show_default=True)
@click.option("--programs", "program_count", default=200, show_default=True)
@click.option("--suite", type=click.Choice(list(_SUITES)), default="default", show_default=True)
@click.option("--jobs", default=os.cpu_count())
def main(seed: int, wanted: int, program_count: int, suite: str, jobs: int) -> None:
    """Prints each edit with the first program that catches it, and then the share that was caught."""
    settings = islice(cycle(_SUITES[suite]), program_count)
    programs = [generate(seed, Options(**each), index) for index, each in enumerate(settings)]
    edits = drawn_edits(seed)[: 3 * wanted // 2 + 10]  # About one in ten is no legal ASL.
    tried, caught = Counter[str](), Counter[str]()
    with TemporaryDirectory() as folder, _switch.hosting():
        os.environ["PTOREF_CACHE"] = folder  # Edited ASL would crowd everything else out of the user's cache.
        results = outcomes(edits, programs, Path(folder), jobs)
        for edit, outcome in islice(results, wanted):
            tried[edit.folder] += 1
            caught[edit.folder] += outcome.caught_by is not None
            click.echo(f"{outcome!s:<14}{edit}")
        results.close()
    for name, total in sorted(tried.items()):
        click.echo(f"{name:<20}{caught[name]} of {total}")
    click.echo(f"{program_count} programs catch {caught.total()} of {tried.total()} edits")


if __name__ == "__main__":
    main()
