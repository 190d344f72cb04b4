"""Measures the generator: makes single edits to the ASL, and counts those that change the trace of a program."""

import gc
import hashlib
import os
import random
import shutil
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
import orjson

from ptoref import Machine, PtorefError, paths
from ptoref.asl.syntax.lexer import INTEGER, STRING, tokenize
from ptoref.gen import Options, Program, generate
from ptoref.machine.stepwise import run_stepwise
from ptoref.trace.records import record_of
from ptoref.workers import worker_pool

_PAIRS = "+ -, == !=, < <=, > >=, && ||, AND OR, TRUE FALSE, SInt UInt, SignExtend ZeroExtend, Min Max, LSL LSR"
_SWAPS = {a: b for pair in _PAIRS.split(", ") for a, b in (pair.split(), pair.split()[::-1])}
_SWAPS |= {"XOR": "OR", "*": "+", "ASR": "LSR", "MOD": "DIVRM", "!": " ", "NOT": " "}
_SUITES = {"default": Options(), "traps": Options(traps=0.6, faults=0.2, interrupts=0.15)}
_suite: list[tuple[Program, bytes]] = []  # each program with its digest, which forked workers inherit


class Edit(NamedTuple):
    file: str
    place: int
    old: str
    new: str

    def __str__(self) -> str:
        text = (paths.ASL / self.file).read_text()
        number = text.count("\n", 0, self.place)
        column = self.place - text.rfind("\n", 0, self.place) - 1
        line = text.splitlines()[number]
        shown = f"{line[:column]}«{self.old}→{self.new}»{line[column + len(self.old) :]}"
        return f"{self.file}:{number + 1}: {shown.strip()}"


def edits_of(file: str) -> Iterator[Edit]:
    """None is in a type, an assertion, a pragma or a message, since no trace shows those."""
    kinds, texts, places = tokenize((paths.ASL / file).read_text(), 0)
    in_type = is_idle = False
    for at, (kind, text, place) in enumerate(zip(kinds, texts, places, strict=True)):
        in_type = (in_type or (text in ("{", "(") and texts[at - 1] in ("integer", "bits"))) and text not in ("}", ")")
        is_idle = (is_idle or kind == STRING or text in ("assert", "pragma")) and text not in (";", "then", "=>")
        if not in_type and not is_idle and (kind == INTEGER or text in _SWAPS):
            yield Edit(file, place, text, str(int(text, 0) + 1) if kind == INTEGER else _SWAPS[text])


def drawn_edits(seed: int) -> list[Edit]:
    """One in each folder comes first. After those, every place in the ASL is as likely as any other."""
    files = sorted(str(path.relative_to(paths.ASL)) for path in paths.ASL.rglob("*.asl"))
    edits = [edit for file in files for edit in edits_of(file)]
    random.Random(seed).shuffle(edits)
    by_folder = groupby(sorted(edits, key=_folder), _folder)
    return list(dict.fromkeys([*(next(group) for _, group in by_folder), *edits]))


def _folder(edit: Edit) -> str:
    return str(Path(edit.file).parent)


def digest(program: Program, asl: Path) -> bytes:
    """Of its trace."""
    machine, total = Machine(backend="python", specialise="never", asl=asl), hashlib.sha256()
    program.load_into(machine)
    run_stepwise(machine, lambda step: total.update(orjson.dumps(record_of(step))), program.result.steps + 1)
    return total.digest()


def first_to_catch(edit: Edit) -> int | None:
    """The index of a program, or their number if none does. None if the edit is no legal ASL."""
    with TemporaryDirectory() as temporary:
        os.environ["PTOREF_CACHE"] = temporary  # Mutants would crowd everything else out of the user's cache.
        asl = Path(shutil.copytree(paths.ASL, Path(temporary, "asl")))
        text = (asl / edit.file).read_text()
        (asl / edit.file).write_text(text[: edit.place] + edit.new + text[edit.place + len(edit.old) :])
        try:
            Machine(backend="python", asl=asl)
        except PtorefError:
            return None
        for index, (program, expected) in enumerate(_suite):
            try:
                if digest(program, asl) != expected:
                    return index
            except Exception:  # It fails where the reference runs.
                return index
        return len(_suite)


def _outcomes(edits: list[Edit], jobs: int) -> Generator[tuple[Edit, int], None, None]:
    """Each mutant has a process of its own, since a process keeps every translation that it has made."""
    for at in range(0, len(edits), jobs):
        with worker_pool(jobs, "fork") as pool:
            batch = edits[at : at + jobs]
            found = zip(batch, pool.map(first_to_catch, batch), strict=True)
            yield from ((edit, index) for edit, index in found if index is not None)


@click.command()
@click.option("--seed", default=1, show_default=True)
@click.option("--edits", "wanted", default=200, show_default=True)
@click.option("--programs", default=200, show_default=True)
@click.option("--suite", type=click.Choice(list(_SUITES)), default="default", show_default=True)
@click.option("--jobs", default=os.cpu_count())
def main(seed: int, wanted: int, programs: int, suite: str, jobs: int) -> None:
    """Prints each edit with the first program that catches it, and then the share that was caught."""
    generated = (generate(seed, _SUITES[suite], index) for index in range(programs))
    _suite[:] = [(program, digest(program, paths.ASL)) for program in generated]
    gc.freeze()
    tried, caught = Counter[str](), Counter[str]()
    with closing(_outcomes(drawn_edits(seed), jobs)) as outcomes:
        for edit, index in islice(outcomes, wanted):
            tried[_folder(edit)] += 1
            caught[_folder(edit)] += index < programs
            click.echo(f"{f'caught by {index}' if index < programs else 'SURVIVES':<14}{edit}")
    for folder, count in sorted(tried.items()):
        click.echo(f"{folder:<20}{caught[folder]} of {count}")
    click.echo(f"{programs} programs catch {caught.total()} of {tried.total()} edits")


if __name__ == "__main__":
    main()
