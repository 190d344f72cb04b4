"""Whole processes: start-up beside importing NumPy, the disassembler beside objdump, and the assembler."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from itertools import count
from pathlib import Path

import ptoref
from ptoref import gen, paths
from tools.benchmark.timing import Row, compare

MEGABYTE = 1 << 20
PTOREF = [sys.executable, "-m", "ptoref"]


def call(*command: str | Path, **variables: str) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)


def run_cold(program: Path) -> None:
    with tempfile.TemporaryDirectory() as empty:
        call(*PTOREF, "run", program, PTOREF_CACHE=empty)


def generated_code() -> bytes:
    code = b""
    for seed in count():
        if len(code) >= MEGABYTE:
            break
        code += b"".join(part.bytes for part in gen.generate(seed).parts)
    return code[:MEGABYTE]


def x86_code(folder: Path) -> bytes:
    library = str(import_module("numpy._core._multiarray_umath").__file__)
    call("objcopy", "-O", "binary", "--only-section=.text", library, folder / "text.bin")
    return (folder / "text.bin").read_bytes()[:MEGABYTE]


def rows() -> Iterator[Row]:
    numpy = '`python -c "import numpy"`', partial(call, sys.executable, "-c", "import numpy")
    with tempfile.TemporaryDirectory() as name:
        small, large, x86 = (Path(name, stem + ".bin") for stem in ("small", "large", "x86"))
        small.write_bytes(ptoref.assemble((paths.DATA / "examples/hash_table/hash_table.s").read_text()))
        call(*PTOREF, "run", small)
        yield compare("`ptoref run`, a small program", partial(call, *PTOREF, "run", small), *numpy, 2.3, rounds=10)
        yield compare("The same, empty cache", partial(run_cold, small), *numpy, 27, rounds=3)
        yield compare("`ptoref disasm`, a small file", partial(call, *PTOREF, "disasm", small), *numpy, 1.5, rounds=10)
        large.write_bytes(generated_code())
        ours, listing = partial(call, *PTOREF, "disasm", large), Path(name, "large.s")
        listing.write_bytes(subprocess.check_output([*PTOREF, "disasm", large]))
        assemble = partial(call, *PTOREF, "asm", listing, "-o", Path(name, "again.bin"))
        yield compare("`ptoref asm`, the listing of 1 MB", assemble, "`ptoref disasm`", ours, 4, rounds=3)
        if shutil.which("objdump") and os.uname().machine == "x86_64":
            x86.write_bytes(x86_code(Path(name)))
            theirs = partial(call, "objdump", "-D", "-b", "binary", "-m", "i386:x86-64", x86)
            yield compare("`ptoref disasm`, 1 MB of generated programs", ours, "objdump on x86-64", theirs, 3, rounds=3)
