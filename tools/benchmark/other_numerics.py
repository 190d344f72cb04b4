"""The model's layer under other numerics, beside the same layer under the default ones."""

from collections.abc import Iterator
from functools import partial

from ptoref import paths
from ptoref.numeric.numerics import NumericsLike
from tools.benchmark.layer import in_tiles
from tools.benchmark.timing import Row, compare

_NUMERICS: dict[str, NumericsLike] = {
    "`h100.toml`": paths.DATA / "examples/numerics/h100.toml",
    "`v100.toml`": paths.DATA / "examples/numerics/v100.toml",
    '`sums = "unfused"`': {"sums": "unfused"},
    "`0.59`": "0.59",
}


def rows() -> Iterator[Row]:
    program = in_tiles().compile()
    for name, numerics in _NUMERICS.items():
        ours = partial(program.run, numerics=numerics)
        yield compare(f"The BERT layer with {name}", ours, "the default", program.run, rounds=4)
