"""Matrix products of any size."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ptoref.kernel import ir
from ptoref.kernel.arrays import Array
from ptoref.kernel.capacity import NoRoomError
from ptoref.kernel.errors import KernelError
from ptoref.kernel.expressions import Expression, broadcast, readable
from ptoref.kernel.indexing import Extent
from ptoref.kernel.operands import SharedSource
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.sizes import agree, as_number
from ptoref.kernel.strips import counting, each_index, first_strip, strips
from ptoref.kernel.tiles import TileValue, call

_COLUMNS = 64
_RIGHT_BITS = 8 * 32 * 1024  # With the left factor, C and D, that fills the core.
_DEEPEST = 256
_BLOCKS = 4  # This many blocks of rows share each load of the right factor.


def product(recorder: Recorder, left: Any, right: Any, left_scales: Any = None, right_scales: Any = None) -> Any:
    """The product, as a tile if the factors are tiles and it fits in one, and otherwise as an expression."""
    operands = left, left_scales, right, right_scales
    is_scaled = left_scales is not None or right_scales is not None
    name, arguments = ("TMATMUL_MX", operands) if is_scaled else ("TMATMUL", (left, right))
    if isinstance(right, SharedSource):
        return call(recorder, name, *arguments)
    are_tiles = all(each is None or isinstance(each, TileValue) for each in operands)
    if are_tiles and left.sizes[0] <= recorder.rules.most_product_rows:
        with suppress(NoRoomError):
            return call(recorder, name, *arguments)
    whole = Product(recorder, [None if each is None else _factor(recorder, each) for each in operands])
    return whole[...] if are_tiles else whole


def _factor(recorder: Recorder, value: Any) -> Array:
    array = readable(recorder, value)
    if array.ndim < 2:
        raise KernelError(f"a factor has at least two axes; .reshape() can make a row or a column of {array!r}")
    is_loadable = array.has_dense_rows or array.transpose(*range(array.ndim - 2), -1, -2).has_dense_rows
    return array if is_loadable else array.copy().in_memory()


class Product(Expression):
    """Each sum takes its products in the order that one operation would. Axes before the last two broadcast."""

    def __init__(self, recorder: Recorder, operands: Sequence[Any]) -> None:
        left, left_scales, right, right_scales = operands
        if not agree(recorder, left.sizes[-1], right.sizes[-2]):
            raise KernelError(f"{left!r} cannot be multiplied by {right!r}")
        for scales, factor, axis in (left_scales, left, -1), (right_scales, right, -2):
            if scales is not None:
                _require_scales(recorder, scales, factor, axis)
        leading = broadcast(recorder, [each.sizes[:-2] for each in operands if each is not None])
        sizes = *leading, left.sizes[-2], right.sizes[-1]
        super().__init__(recorder, recorder.rules.sum_element(left.element), sizes, operands)
        self._is_scaled = left_scales is not None or right_scales is not None
        # Scales need room too.
        bits = max(left.element.bits, right.element.bits) * (1 + self._is_scaled)
        self._depth = min(_RIGHT_BITS // _COLUMNS // bits, _DEEPEST)
        if self._is_scaled:
            self._depth = max(
                self._depth, recorder.rules.scale_block(left.element), recorder.rules.scale_block(right.element)
            )

    def write(self, target: Array) -> None:
        recorder, (*leading, rows, _) = self._recorder, self.sizes
        height = recorder.rules.most_product_rows
        panel = _BLOCKS * height
        with each_index(recorder, leading) as index:
            in_panels = as_number(recorder, rows) // panel * panel if rows >= panel else 0
            if rows >= panel:
                with counting(recorder, 0, in_panels, panel) as top:
                    self._panel(target, index, [Extent(top + n * height, height) for n in range(_BLOCKS)])
            if isinstance(rows, ir.Ragged) or rows % panel:
                with strips(recorder, rows, height, in_panels) as down:
                    self._panel(target, index, [down])

    def _panel(self, target: Array, index: list[Extent], blocks: list[Extent]) -> None:
        recorder, (left, left_scales, right, right_scales) = self._recorder, self.operands
        depth = left.sizes[-1]
        with strips(recorder, self.sizes[-1], _COLUMNS) as across:

            def factors(along: Extent) -> Any:
                """The operands for each block of rows in turn. Each is loaded just before it is used."""
                b = [right.part([*index, along, across]).load()]
                if self._is_scaled:
                    b += [
                        None
                        if right_scales is None
                        else right_scales.part([*index, self._groups(along, right), across]).load()
                    ]
                for down in blocks:
                    a = [left.part([*index, down, along]).load()]
                    if self._is_scaled:
                        a += [
                            None
                            if left_scales is None
                            else left_scales.part([*index, down, self._groups(along, left)]).load()
                        ]
                    yield *a, *b

            name = "TMATMUL_MX" if self._is_scaled else "TMATMUL"
            sums = [call(recorder, name, *each) for each in factors(first_strip(recorder, depth, self._depth))]
            if depth > self._depth:
                with strips(recorder, depth, self._depth, self._depth) as along:
                    for running, each in zip(sums, factors(along), strict=True):
                        running[:] = call(recorder, f"{name}_ACC", running, *each)
            for down, running in zip(blocks, sums, strict=True):
                target.part([*index, down, across]).store(running)

    def _groups(self, along: Extent, factor: Array) -> Extent:
        """The extent of the scales that go with a strip of a factor."""
        recorder = self._recorder
        block = recorder.rules.scale_block(factor.element)
        count = -(-along.size // block)
        if isinstance(along.size, ir.Ragged) and count > 1:
            count = ir.Ragged(count, ((as_number(recorder, along.size) + block - 1) // block).read(recorder))
        return Extent(along.start // block, count)


def _require_scales(recorder: Recorder, scales: Array, factor: Array, axis: int) -> None:
    block, other = recorder.rules.scale_block(factor.element), -3 - axis
    if scales.sizes[axis] != -(-factor.sizes[axis] // block) or not agree(
        recorder, scales.sizes[other], factor.sizes[other]
    ):
        raise KernelError(f"{scales!r} must have one scale for each {block} elements of {factor!r} that a sum takes")
