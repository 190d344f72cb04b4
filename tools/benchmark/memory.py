"""The peak memory of `ptoref run`, which must grow neither with the amount of code nor with the number of steps."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import ptoref
from tools.benchmark.commands import PTOREF
from tools.benchmark.scalar import straight_code
from tools.benchmark.timing import Row

# A child's peak memory starts at its parent's size. So the command is run by this small script, not by the benchmark.
_MEASURE = """
import resource, subprocess, sys
run = subprocess.run(sys.argv[1:], capture_output=True, text=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, run.stdout, run.stderr)
"""
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
_FEW_STEPS, _MANY_STEPS = 40_000_000, 160_000_000  # Both are enough for regions to be compiled.


def peak_bytes(program: Path, steps: int, *options: str) -> int:
    """The peak memory of a run that must take exactly `steps` steps."""
    command = [*PTOREF, "run", str(program), "--max-steps", str(steps), *options]
    peak, report = subprocess.check_output([sys.executable, "-c", _MEASURE, *command], text=True).split(maxsplit=1)
    if str(steps) not in report.replace(",", ""):
        raise SystemExit(f"{program.name} did not run for {steps} steps: {report}")
    return int(peak) * _RSS_UNIT


def rows() -> Iterator[Row]:
    code = straight_code()
    instructions = len(code) // 4
    start, stop = ptoref.assemble("again: BSTART.STD DIRECT, again"), ptoref.assemble("BSTOP")
    with TemporaryDirectory() as folder:
        small, large, loop = (Path(folder, f"{name}.bin") for name in ("small", "large", "loop"))
        small.write_bytes(code)
        large.write_bytes(10 * code)
        loop.write_bytes(start + 10 * code + stop)
        peak_bytes(large, 10 * instructions)  # This fills the cache.
        for work, options in ("", ()), (", in Python", ("--backend", "python")):
            peaks = peak_bytes(large, 10 * instructions, *options), peak_bytes(small, instructions, *options)
            yield Row(f"Peak memory, 10 MB of code that runs once{work}", "1 MB of code", *peaks, is_memory=True)
        peaks = peak_bytes(loop, _MANY_STEPS), peak_bytes(loop, _FEW_STEPS)
        work = f"Peak memory, a loop of 10 MB for {_MANY_STEPS:,} steps"
        yield Row(work, f"{_FEW_STEPS:,} steps", *peaks, is_memory=True)
