"""The operands of each kind of unit: all of them where they are few, and otherwise edges and then random ones."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ptoref import isa, numeric
from ptoref.gen import values
from ptoref.gen.rng import Rng
from ptoref.isa import DataType
from ptoref.numeric.formats import Format
from ptoref.vectors import edges
from ptoref.vectors.edges import Patterns

# For each operation: given its other operands, the last operand that brings the result close to `goal`.
_LAST_OPERAND_FOR: dict[str, Callable[..., tuple[Any, Any]]] = {
    "add": lambda fmt, goal, a: numeric.sub(goal, a, fmt),
    "sub": lambda fmt, goal, a: numeric.sub(a, goal, fmt),
    "mul": lambda fmt, goal, a: numeric.div(goal, a, fmt),
    "div": lambda fmt, goal, a: numeric.div(a, goal, fmt),
    "fma": lambda fmt, goal, a, b: numeric.fma(a ^ np.uint64(fmt.sign), b, goal, fmt),
}


def is_exhaustive(fmt: Format, operands: int) -> bool:
    return bool(edges.pattern_count(fmt) ** operands <= edges.MOST_EXHAUSTIVE)


def operands(rng: Rng, fmt: Format, width: int, count: int) -> Patterns:
    """Rows of `width` operands. The last `count` are random, unless the rows are exhaustive."""
    if is_exhaustive(fmt, width):
        return edges.crossed(edges.every_pattern(fmt), width)
    corners = edges.edges(fmt, width)
    rows = random_rows(rng, fmt, width, count)
    return np.concatenate([edges.crossed(corners, width), rows]) if len(corners) else rows


def random_rows(rng: Rng, fmt: Format, width: int, count: int) -> Patterns:
    dtype = _data_type(fmt)
    return np.array([values.elements(rng, dtype, width) for _ in range(count)], np.uint64).reshape(count, width)


def arithmetic_operands(rng: Rng, operation: str, fmt: Format, width: int, count: int) -> Patterns:
    """Like `operands`, but a third of the random rows are steered so that their result is near an edge pattern.

    Such rows cancel, or only just overflow or underflow.
    """
    rows, aimed = operands(rng, fmt, width, count), count // 3
    if operation in _LAST_OPERAND_FOR and aimed and not is_exhaustive(fmt, width):
        corners = edges.edges(fmt, 2)
        goals = np.array([corners[rng.below(len(corners))] for _ in range(aimed)])
        last = _LAST_OPERAND_FOR[operation](fmt, goals, *rows[-aimed:, :-1].T)[0].astype(np.uint64)
        nearby = edges.with_neighbours(last, fmt).reshape(3, aimed)
        rows[-aimed:, -1] = nearby[[rng.below(3) for _ in range(aimed)], range(aimed)]
    return rows


def conversion_sources(rng: Rng, source: Format, result: Format, count: int) -> Patterns:
    if is_exhaustive(source, 1):
        return edges.every_pattern(source)
    systematic = np.union1d(edges.edges(source), edges.rounding_boundaries(source, result))
    random = np.array(values.toward(rng, _data_type(source), _data_type(result), count), np.uint64)
    return np.concatenate([systematic, random])


def _data_type(fmt: Format) -> DataType:
    return isa.load().data_types[fmt.name]
