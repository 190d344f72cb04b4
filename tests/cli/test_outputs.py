"""An output file is written whole or not at all."""

import resource
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.user import ROOT, build, ptoref

WRITERS = {
    "out.bin": "asm p.s -o out.bin",
    "out.elf": "asm p.s -o out.elf",
    "out.jsonl": "run p.bin --trace out.jsonl",
    "out.jsonl.gz": "run p.bin --trace out.jsonl.gz",
    "out.npy": "run p.bin --dump 0:4096=out.npy",
    "out.html": "check p.bin p.jsonl --html out.html",
    "out.xml": "regress manifest --junit out.xml",
    "out.td": "export tablegen -o out.td",
    "seed1-0000.jsonl": "gen --seed 1 --only ADD --length 4 -o .",
}


def allow_only_tiny_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (32, 32))


@pytest.mark.parametrize("name", WRITERS)
def test_a_write_that_fails_halfway_leaves_the_old_file(name):
    build("C.BSTART.STD" + "; addi a0, 1, ->a0" * 20, "p.bin")
    ptoref("run p.bin --trace p.jsonl")
    Path("manifest").write_text('{"program": "p.bin", "trace": "p.jsonl"}')
    Path(name).write_text("old")
    before = sorted(Path().iterdir())

    script = f"import sys; sys.path.insert(0, {str(ROOT)!r}); import ptoref.__main__"
    command = [sys.executable, "-B", "-c", script, *shlex.split(WRITERS[name])]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=allow_only_tiny_files, check=False)
    assert (done.returncode, done.stderr) == (2, f"Error: {name}: File too large\n")
    assert (sorted(Path().iterdir()), Path(name).read_text()) == (before, "old")
