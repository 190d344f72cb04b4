"""The programs that meet the edits."""

import random
from itertools import cycle
from typing import Any

from ptoref.gen import Options, Program, generate
from ptoref.gen.backends import expect_programs
from ptoref.isa import load
from ptoref.numeric.choices import CONFIGS, POINTS

SUITES = ("default", "wide")

_SMALL_GROUPS = range(2, 9)  # so that a sum of a few products has several


def programs_of(suite: str, seed: int, count: int) -> list[Program]:
    """The wide suite is `--mix` on the default machine, and `--traps` on pto-v0 and on two sets of numerics."""
    if suite == "default":
        expect_programs(Options(), count)
        return [generate(seed, Options(), index) for index in range(count)]
    mix, chooser = Options(mix=True), random.Random(seed)
    others = [Options("pto-v0", mix=True), *(Options(numerics=_any_numerics(chooser)) for _ in range(2))]
    expect_programs(mix, count)
    turns = cycle([mix, others[0], mix, others[1], mix, others[2], mix, mix])
    return [generate(seed, options, index) for index, options in zip(range(count), turns, strict=False)]


def _any_numerics(chooser: random.Random) -> dict[str, Any]:
    """Each type has choices of its own, so that one translation holds them all."""
    tables: dict[str, Any] = {}
    for dtype in load().data_types.values():
        kind = "integer" if dtype.kind.endswith("integer") else "float"
        if dtype.kind == "scale":
            continue
        table = tables[dtype.name] = {}
        for key in CONFIGS:
            point = POINTS[key]
            if kind in point.kinds and (not point.methods or table["sums"] in point.methods):
                table[key] = chooser.choice(_SMALL_GROUPS if key == "group_size" else point.values)
        if "least_exponent" in table:
            table["least_exponent"] = chooser.randrange(-140, 0)
    return tables
