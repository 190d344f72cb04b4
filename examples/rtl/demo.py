"""Finds a planted bug in the example core with random programs, and shrinks the failure to a few instructions."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
SOURCES = [HERE / f"{name}.sv" for name in ("trace_bench", "core", "tile_unit", "converter", "sorter")]
BYTES = 16384  # of the core's memory
SIMULATE = "vvp -n core.vvp +image={memh} +bytes={bytes}"


def ptoref(folder: Path, line: str, show_output: bool = True) -> None:
    print(f"$ ptoref {line}", flush=True)
    output = None if show_output else subprocess.DEVNULL
    subprocess.run([sys.executable, "-m", "ptoref", *shlex.split(line)], cwd=folder, stdout=output, check=True)


def passes(folder: Path, image: Path) -> bool:
    simulation = shlex.split(SIMULATE.format(memh=image, bytes=BYTES))
    trace = subprocess.check_output(simulation, cwd=folder)
    check = [sys.executable, "-m", "ptoref", "check", image, "-"]
    done = subprocess.run(check, cwd=folder, input=trace, stdout=subprocess.PIPE, check=False)
    print(f"{image.name}: {done.stdout.decode().splitlines()[0]}", flush=True)
    return done.returncode == 0


def main(folder: Path) -> None:
    print("\n== Build a SystemVerilog core whose sorter is not stable, and write random programs for it", flush=True)
    bug = '-Ptrace_bench.BUG="unstable_sort"'
    subprocess.run(["iverilog", "-g2012", "-I", HERE, bug, "-o", folder / "core.vvp", *SOURCES], check=True)
    options = f"--only TSORT --types FP32 --layouts NORM --length 3 --max-elements 16 --max-bytes {BYTES}"
    ptoref(folder, f"gen --seed 1 --count 10 -o . {options}", show_output=False)

    print("\n== Simulate each program, and check the core's trace, until one fails", flush=True)
    images = (path.relative_to(folder) for path in sorted(folder.glob("*.memh")))
    failing = next((image for image in images if not passes(folder, image)), None)
    if not failing:
        sys.exit("no program caught the bug")

    print("\n== Shrink that program against the simulator", flush=True)
    ptoref(folder, f"shrink {failing} -o small --run '{SIMULATE}'")


if __name__ == "__main__":
    if shutil.which("iverilog"):
        with TemporaryDirectory() as scratch:
            main(Path(scratch))
    else:
        print("\nWith Icarus Verilog installed, the demo goes on to find a bug in a SystemVerilog core.")
