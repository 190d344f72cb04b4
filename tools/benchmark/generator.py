"""`ptoref gen` as a whole command with default options, beside the same command of release 0.1.0."""

import subprocess
import tarfile
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from ptoref import paths
from tools.benchmark.commands import PTOREF
from tools.benchmark.timing import Row, best_times

_FIRST_RELEASE = "0d1d6b8"
_PROGRAMS = 200


def _generate(checkout: Path, folder: Path, count: int) -> None:
    """`python -m` takes the package from the working directory."""
    command = [*PTOREF, "gen", "--seed", "1", "--count", str(count), "-o", str(folder)]
    subprocess.run(command, cwd=checkout, check=True, stdout=subprocess.DEVNULL)


def _instructions(folder: Path) -> tuple[int, int]:
    """Those that the programs execute, and those of them that lie at different addresses."""
    executed = static = 0
    for trace in folder.glob("seed*.jsonl"):
        pcs = [orjson.loads(line)["pc"] for line in trace.read_bytes().splitlines()]
        executed, static = executed + len(pcs), static + len(set(pcs))
    return executed, static


def rows() -> Iterator[Row]:
    archive = subprocess.run(["git", "archive", _FIRST_RELEASE], cwd=paths.DATA, capture_output=True, check=False)
    if archive.returncode:  # This is no clone with the project's history.
        return
    with TemporaryDirectory() as name, tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(Path(name, "release"), filter="data")
        runs = (paths.DATA, Path(name, "ours")), (Path(name, "release"), Path(name, "theirs"))
        subprocess.run([*PTOREF, "precompile"], check=True, stdout=subprocess.DEVNULL)
        for run in runs:
            _generate(*run, count=10)  # This fills the cache.
        ours, theirs = best_times(*(partial(_generate, *run, _PROGRAMS) for run in runs), rounds=1)
        counts = zip(*(_instructions(folder) for _, folder in runs), strict=True)
        for kind, target, (our_count, their_count) in zip(("executed", "static"), (0.1, None), counts, strict=True):
            work = f"`gen`, {_PROGRAMS} programs with their traces: each {kind} instruction"
            yield Row(work, "Release 0.1.0", ours / our_count, theirs / their_count, target)
