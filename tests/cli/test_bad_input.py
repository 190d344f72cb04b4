"""Damaged and oversized files, through the command line: a verdict or one message, and never a traceback."""

import json
import random
import re
import shlex
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from ptoref.cli import main
from tests.cli.user import ROOT, build, ptoref
from tests.trace.samples import PROGRAM

ODD_WORDS = [
    *(b"", b"-1", b"0x", b"1e999", b"9" * 5000, b"0x" + b"f" * 40, b"null", b"true", b"[]", b"{}", b'"x"', b"1.5"),
    *(b"\0", b"\xff", b"\\ud800", b"(" * 3000, b"[" * 3000, b"@", b".", b"1<<99999999", b"1/0", b"NaN", b"\n"),
]
RUN = "--max-steps 300 --backend python"
READERS = {
    "p.s": ["asm p.s -o out.bin", "asm p.s -o out.elf"],
    "p.elf": ["disasm p.elf", f"run p.elf {RUN}"],
    "p.bin": ["disasm p.bin --json", f"run p.bin --take-traps --devices --trace out.jsonl {RUN}"],
    "p.memh": ["disasm p.memh", f"run p.memh {RUN}"],
    "data.npy": [f"run p.bin --load 0x20000=data.npy {RUN}"],
    "p.jsonl": [f"check p.bin p.jsonl --html out.html {RUN}"],
    "p.jsonl.gz": [f"check p.bin p.jsonl.gz --json {RUN}"],
    "manifest.jsonl": [f"regress manifest.jsonl --jobs 1 --junit out.xml {RUN}"],
}


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) or 1)
        word = rng.choice(list(re.finditer(rb'"[^"]*"|\w+|^', data)))
        data = rng.choice(
            [
                data[:at] + rng.randbytes(1) + data[at + 1 :],
                data[:at] + rng.choice([b"\xff" * 4, b"\0" * 4, b"\xff" * 8]) + data[at + 4 :],
                data[: word.start()] + rng.choice(ODD_WORDS) + data[word.end() :],
                data[: word.start()] + rng.choice(ODD_WORDS) + data[word.end() :],
                data[:at] + data[at + rng.randint(1, 40) :],
                data[:at] if rng.random() < 0.3 else data[:at] + data[at // 2 : at // 2 + 30] + data[at:],
            ]
        )
    return data


@pytest.fixture
def good_files():
    for name in ("p.elf", "p.memh", "p.bin"):
        build(PROGRAM, name)
    for name in ("p.jsonl", "p.jsonl.gz"):
        ptoref(f"run p.bin --trace {name}")
    np.save("data.npy", np.arange(8, dtype=np.float32))
    pair = {"program": "p.bin", "trace": "p.jsonl", "options": ["--base", "0", "--reg", "x0=0"]}
    Path("manifest.jsonl").write_text(json.dumps(pair) + "\n")


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 600), marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", READERS)
def test_damaged_files(name, seeds, good_files):
    good, statuses = Path(name).read_bytes(), set()
    for seed in seeds:
        Path(name).write_bytes(damaged(good, random.Random(seed)))
        for line in READERS[name]:
            result = CliRunner().invoke(main, shlex.split(line))
            assert isinstance(result.exception, SystemExit | None), f"seed {seed}: {result.exception!r}"
            assert result.exit_code == 0 or result.output.strip(), seed
            statuses.add(result.exit_code)
    assert statuses - {0}


def under_2_gb(line):
    script = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2 << 30,) * 2); import ptoref.__main__"
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r}); {script}", *shlex.split(line)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def oversized_segment():
    build("C.BSTART.STD")
    elf = bytearray(Path("p.elf").read_bytes())
    struct.pack_into("<QQ", elf, int.from_bytes(elf[32:40], "little") + 32, 1 << 40, 1 << 40)
    Path("p.elf").write_bytes(elf)
    return "run p.elf"


def oversized_space():
    Path("p.s").write_text(".space 1 << 40")
    return "asm p.s -o out.bin"


def oversized_line():
    build("C.BSTART.STD", "p.bin")
    with Path("p.jsonl").open("wb") as file:
        file.write(b'{"pc": 0, "insn": "')
        file.truncate(3 << 30)  # with a hole, which takes no disk
    return "check p.bin p.jsonl"


def oversized_array():
    build("C.BSTART.STD", "p.bin")
    with Path("data.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (1 << 40,)})
    return "run p.bin --load 0=data.npy"


def oversized_copy():
    build("MCOPY [a0, a1, a2]", "p.bin")
    return "run p.bin --reg a0=0x20000000000 --reg a2=0x10000000000"


@pytest.mark.parametrize("make", [oversized_segment, oversized_space, oversized_line, oversized_array, oversized_copy])
def test_what_asks_for_too_much_is_refused(make):
    done = under_2_gb(make())
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    assert not list(Path().glob("out.*"))


def test_an_oversized_mset_faults():
    build("MSET [a0, a1, a2]", "p.bin")
    done = under_2_gb("run p.bin --reg a2=0x10000000000")
    assert (done.returncode, done.stdout.split()[0]) == (1, "IllegalInstruction")
