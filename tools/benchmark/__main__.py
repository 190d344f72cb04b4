"""Prints the tables of docs/performance.md: python -m tools.benchmark [PART...]"""

import os
import sys
from importlib import import_module

PARTS = (
    "compiled",
    "layer",
    "other_numerics",
    "check",
    "bench",
    "blocks",
    "operations",
    "scalar",
    "memory",
    "commands",
    "generator",
    "programs",
    "numeric",
    "pes",
)


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def megabytes(size: float) -> str:
    return f"{size / (1 << 20):.0f} MB"


def main(parts: list[str]) -> None:
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"there is no part {unknown.pop()}; they are {', '.join(PARTS)}")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print("| Work | Time | Beside | Time | Ratio | Target |\n| --- | ---: | --- | ---: | ---: | ---: |")
    for part in parts or PARTS:
        for row in import_module(f"tools.benchmark.{part}").rows():
            show = megabytes if row.is_memory else duration
            target = "" if row.target is None else f"{row.target:g}"
            fields = (row.work, show(row.ours), row.beside, show(row.theirs), f"{row.ratio:.2f}", target)
            print(f"| {' | '.join(fields)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
