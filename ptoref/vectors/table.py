"""Vectors as columns of bits, and the files that hold them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ptoref.vectors.edges import Patterns

_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)
_ROWS_AT_ONCE = 1 << 13


class Field(NamedTuple):
    name: str
    digits: int  # the hex digits of one element
    elements: Patterns  # a row for each vector
    is_array: bool

    @property
    def names(self) -> list[str]:
        return [f"{self.name}{n}" for n in range(self.elements.shape[1])] if self.is_array else [self.name]

    @property
    def declaration(self) -> str:
        """The field's declaration in SystemVerilog."""
        lanes = f"[{self.elements.shape[1] - 1}:0]" * self.is_array
        return f"logic {lanes}[{4 * self.digits - 1}:0] {self.name};"


def field(name: str, bits: int, values: ArrayLike) -> Field:
    """`values` has one axis, or two for a field that is an array."""
    array = np.asarray(values, np.uint64)
    return Field(name, -(-bits // 4), array.reshape(len(array), -1), array.ndim == 2)


Batch = Sequence[Field]
"""Vectors with one setting of the unit's controls."""


def memh(title: str, batches: Iterable[Batch]) -> Iterator[bytes]:
    """The text for $readmemh, with one word for each vector.

    The first field takes the highest bits of the word. Within an array, element 0 takes the lowest bits.
    """
    for number, batch in enumerate(batches):
        if not number:
            yield f"// {title}\n// {' '.join(each.declaration for each in batch)}\n".encode()
        yield from _lines([each._replace(elements=each.elements[:, ::-1]) for each in batch], "_")


def table(batches: Iterable[Batch], separator: str) -> Iterator[bytes]:
    """A line of field names, and then a line of hex values for each vector."""
    for number, batch in enumerate(batches):
        if not number:
            yield f"{separator.join(name for each in batch for name in each.names)}\n".encode()
        yield from _lines(batch, separator)


def include_file(title: str, batch: Batch, count: int) -> str:
    """A SystemVerilog header that declares the number of vectors, and a struct for the words of `memh`."""
    members = "".join(f"  {each.declaration}\n" for each in batch)
    width = max(each.elements.shape[1] for each in batch)
    sizes = f"localparam int VECTORS = {count}, WIDTH = {width};"
    return f"// {title}\n{sizes}\ntypedef struct packed {{\n{members}}} vector_t;\n"


def _lines(batch: Batch, separator: str) -> Iterator[bytes]:
    for first in range(0, len(batch[0].elements), _ROWS_AT_ONCE):
        columns = []
        for each in batch:
            elements = each.elements[first : first + _ROWS_AT_ONCE]
            text = np.full((*elements.shape, each.digits + 1), ord(separator), np.uint8)
            shifts = np.arange(each.digits, dtype=np.uint64)[::-1] * np.uint64(4)
            text[..., :-1] = _DIGITS[(elements[..., None] >> shifts).astype(np.uint8) & 15]
            columns.append(text.reshape(len(elements), -1))
        lines = np.hstack(columns)
        lines[:, -1] = ord("\n")
        yield lines.tobytes()
