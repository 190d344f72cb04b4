"""The C interface, as whole processes: one model steps and another checks, beside `json.loads` on those records."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.benchmark.check import parse
from tools.benchmark.commands import PTOREF, call
from tools.benchmark.compiled import assemble
from tools.benchmark.timing import Row, compare


def rows() -> Iterator[Row]:
    call(*PTOREF, "precompile")
    options = subprocess.check_output([*PTOREF, "config", "--cflags", "--libs"], text=True).split()
    with TemporaryDirectory() as name:
        program, trace, pair = (Path(name, each) for each in ("p.elf", "t.jsonl", "pair"))
        call("cc", "-O2", Path(__file__).with_name("pair.c"), *options, "-o", pair)
        assemble("tree", program)
        call(*PTOREF, "run", program, "--reg", "a0=1", "--trace", trace)
        ours = partial(call, pair, program, "--reg", "a0=1")
        yield compare("A step and a check from C, on `tree.c`", ours, "`json.loads`", partial(parse, [trace]), 0.33, 2)
