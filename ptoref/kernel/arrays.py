"""Arrays in the machine's memory. Reading a slice loads a tile, and assigning to one stores it."""

import math
from typing import Any

from ptoref.kernel import ir
from ptoref.kernel.elements import Element
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.indexing import Extent, select
from ptoref.kernel.operations import Addressable, new_tile
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.scalars import Scalar, compute, element_bits, terms_of
from ptoref.kernel.tiles import SIZE_LETTERS, TileValue, as_tile, load_scalar


class Array(Addressable):
    def __init__(self, recorder: Recorder, name: str, shape: tuple[int, ...], element: Element, data: bytes) -> None:
        super().__init__(recorder, name, element)
        self.shape = shape
        self.data = data  # at the start of a run; empty for zeros

    def __repr__(self) -> str:
        return f"<array {self.name}: {'x'.join(map(str, self.shape))} {self.element}>"

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def nbytes(self) -> int:
        return self._stride(-1)

    def __getitem__(self, key: Any) -> Any:
        extents = select(self._recorder, key, self.shape)
        if not any(extent.is_slice for extent in extents):
            return load_scalar(self._recorder, self._element_address(extents), self.element)
        kind, stride = self._window(extents)
        tile = new_tile(kind)
        self._recorder.add(ir.load(tile, self._address(extents), stride, here()))
        return TileValue(self._recorder, tile)

    def __setitem__(self, key: Any, value: Any) -> None:
        recorder = self._recorder
        extents = select(recorder, key, self.shape)
        if any(extent.is_slice for extent in extents):
            kind, stride = self._window(extents)
            tile = as_tile(recorder, value, kind).read(recorder)
            recorder.add(ir.store(tile, self._address(extents), stride, here()))
        else:
            operands = element_bits(recorder, value, self.element), self._element_address(extents)
            recorder.add(ir.Compute(f"s{SIZE_LETTERS[self.element.bits]}i {{0}}, [{{1}}, 0]", operands, None, here()))

    def _stride(self, axis: int) -> int:
        """In bytes, of any axis but the last."""
        return math.prod(self.shape[axis + 1 : -1]) * self.element.row_bytes(self.shape[-1])

    def _window(self, extents: list[Extent]) -> tuple[ir.TileType, int]:
        """The tile that the extents select, and the stride of its rows."""
        axes = [axis for axis, extent in enumerate(extents[:-1]) if extent.is_slice]
        if len(axes) > 1:
            raise KernelError(f"a tile has two axes: slice the last axis of {self!r} and at most one other")
        rows, stride = (extents[axes[0]].size, self._stride(axes[0])) if axes else (1, 0)
        return ir.TileType(self.element, rows, extents[-1].size), stride

    def _element_address(self, extents: list[Extent]) -> ir.Operand:
        if self.element.bits < 8:
            raise KernelError(f"the elements of {self!r} are packed; take a slice")
        return self._address(extents)

    def _address(self, extents: list[Extent]) -> ir.Operand:
        starts = [extent.start for extent in extents]
        strides = [*map(self._stride, range(len(starts) - 1)), max(self.element.bits // 8, 1)]
        if self.element.bits < 8:
            if not _is_surely_even(starts[-1]):
                raise KernelError(f"the elements of {self!r} are packed in pairs; start a slice at twice some number")
            starts[-1] = starts[-1] >> 1
        steps = list(zip(starts, strides, strict=True))
        offset = sum(start * stride for start, stride in steps if not isinstance(start, Scalar))
        address: ir.Operand = f"{self.name} + {offset}" if offset else self.name
        for start, stride in steps:
            if isinstance(start, Scalar):
                address = compute(self._recorder, "madd {0}, {1}, {2}", start.read(self._recorder), stride, address)
        return address


def _is_surely_even(value: Scalar | int) -> bool:
    odd_terms = [unknown for unknown, multiple in terms_of(value).items() if multiple % 2]
    return all(each and each.values and all(n % 2 == 0 for n in each.values[:2]) for each in odd_terms)
