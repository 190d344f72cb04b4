"""Takes topk.s through the assembler, the disassembler, a run and a trace check, then checks a corrupted trace."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

N, K = 4096, 32
SOURCE = Path(__file__).with_name("topk.s")
INPUT = ["--load", "0x10000=scores.npy"]


def heading(text: str) -> None:
    print(f"\n== {text}", flush=True)


def ptoref(folder: Path, *arguments: str, status: int = 0, last_lines: int = 0) -> None:
    print(f"$ ptoref {shlex.join(arguments)}", flush=True)
    command = [sys.executable, "-m", "ptoref", *arguments]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    lines = done.stdout.splitlines(keepends=True)
    if last_lines:
        lines = [f"... ({len(lines) - last_lines} lines before these)\n", *lines[-last_lines:]]
    print("".join(lines), end="", flush=True)
    if done.returncode != status:
        sys.exit(f"that should have ended with status {status}, not {done.returncode}")


def compare_with_numpy(folder: Path, scores: np.ndarray) -> None:
    values, indices = np.load(folder / "values.npy").view(np.float16), np.load(folder / "indices.npy").view(np.uint16)
    expected = np.argsort(-scores, kind="stable")[:K]
    print("scores ", *values[:8], "...")
    print("indices", *indices[:8], "...")
    if not (np.array_equal(indices, expected) and np.array_equal(values, scores[expected])):
        sys.exit(f"NumPy has the indices {expected}")
    print(f"all {K} scores and indices agree with NumPy")


def corrupt_sort(folder: Path) -> None:
    """Flips the lowest bit of the sixth value that TSORT wrote. It is the one block that writes two tiles."""
    records = [json.loads(line) for line in (folder / "good.jsonl").read_text().splitlines()]
    values = next(record["tiles"][0] for record in records if len(record.get("tiles", ())) == 2)
    data = bytearray.fromhex(values["data"])
    data[2 * 5] ^= 1
    values["data"] = data.hex()
    (folder / "bad.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def main(folder: Path) -> None:
    scores = np.random.default_rng(1).lognormal(size=N).astype(np.float16)
    np.save(folder / "scores.npy", scores)
    (folder / SOURCE.name).write_bytes(SOURCE.read_bytes())

    heading("Assemble the program, and list the binary")
    ptoref(folder, "asm", SOURCE.name, "-o", "topk.bin")
    ptoref(folder, "disasm", "topk.bin", last_lines=48)

    heading(f"Find the top {K} of {N:,} scores, on loops that Numba compiles from the ASL (slow the first time)")
    dumps = ["--dump", f"0x20000:{2 * K}=values.npy", "--dump", f"0x21000:{2 * K}=indices.npy"]
    ptoref(folder, "run", "topk.bin", *INPUT, "--backend", "numba", "--trace", "good.jsonl", *dumps)
    compare_with_numpy(folder, scores)

    heading("Check that trace, on the Python backend")
    ptoref(folder, "check", "topk.bin", "good.jsonl", *INPUT, "--backend", "python")

    heading("Check a trace with one wrong element")
    corrupt_sort(folder)
    ptoref(folder, "check", "topk.bin", "bad.jsonl", *INPUT, status=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
