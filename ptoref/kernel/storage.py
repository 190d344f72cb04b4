"""The memory behind arrays."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ptoref import isa
from ptoref.extension import Extensions
from ptoref.kernel.elements import ElementType, element_of, pack, unpack
from ptoref.machine.memory import PAGE_SIZE

Pages = NDArray[np.uint8]


def blank_pages(size: int) -> Pages:
    return np.zeros(size + -size % PAGE_SIZE, np.uint8)


def pages_of(target: isa.Isa, values: NDArray[Any], element: ElementType) -> Pages:
    """A copy, in whole pages, so that a machine can map it."""
    bits = pack(target, values, element)
    pages = blank_pages(bits.nbytes)
    pages[: bits.nbytes].view(bits.dtype).reshape(bits.shape)[...] = bits
    return pages


class Buffer:
    """A copy of an array that outlasts a run. Every kernel that is given it reads and writes the same bytes."""

    def __init__(self, values: ArrayLike, dtype: Any = None, *, extensions: Extensions = ()) -> None:
        values, target = np.asarray(values), isa.load(extensions=extensions)
        self.shape = values.shape
        self.element = element_of(target, values, dtype)
        self.pages = pages_of(target, values, self.element)

    def __repr__(self) -> str:
        return f"<buffer: {'x'.join(map(str, self.shape))} {self.element}>"

    def to_numpy(self) -> NDArray[Any]:
        """A copy of what it holds now."""
        return unpack(self.pages.data[: bytes_of(self.shape, self.element)], self.shape, self.element)


def bytes_of(shape: tuple[int, ...], element: ElementType) -> int:
    return math.prod(shape[:-1]) * element.row_bytes(shape[-1])


@dataclass(eq=False)
class Storage:
    """One symbol of the program. Its rows are dense, and each starts on a byte."""

    name: str
    shape: tuple[int, ...]
    element: ElementType
    content: Pages | Buffer | None = None  # at the start of a run; None for zeros
    copies: int = 1  # 4 if each PE has its own, one after another
    written_at: int = 0  # by the recorder's clock

    def __str__(self) -> str:
        return f"{'x'.join(map(str, self.shape))} {self.element}"

    @property
    def nbytes(self) -> int:
        return self.copies * bytes_of(self.shape, self.element)
