"""Sums, extremes, means and variances, of tiles and of whole arrays."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from ptoref.kernel.arrays import Array, temporary, with_merged_rows
from ptoref.kernel.elements import BOOL, ElementType, find_element
from ptoref.kernel.errors import KernelError
from ptoref.kernel.expressions import readable
from ptoref.kernel.indexing import Extent
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.strips import each_index, first_strip, strips, tile_shape
from ptoref.kernel.tensor import Tensor
from ptoref.kernel.tiles import TileValue, call

_JOINS = {"SUM": np.add, "MAX": np.maximum, "MIN": np.minimum}


def reduced(recorder: Recorder, name: str, source: Tensor, axis: Any, keepdims: bool | None) -> Any:
    """Applies the NumPy reduction of this name. Unlike NumPy's, it keeps its axes unless `keepdims` is false."""
    given = range(source.ndim)[::-1] if axis is None else axis if isinstance(axis, tuple) else [axis]
    if not all(isinstance(each, Integral) and -source.ndim <= int(each) < source.ndim for each in given):
        raise KernelError(f"{source!r} has no axis {axis!r}")
    axes = list(dict.fromkeys(int(each) % source.ndim for each in given))
    if name in ("var", "std"):
        result = _spread(recorder, source, axes, is_root=name == "std")
    else:
        result = _folded(recorder, name.upper(), source, axes)

    if keepdims is None:
        result.kept_axes = tuple(axes)
    if keepdims is None or keepdims:
        return result
    if isinstance(result, TileValue):  # A tile with one axis is a row.
        return result.T if axes == [1] else result
    return readable(recorder, result).without_axes(axes)


def _spread(recorder: Recorder, source: Any, axes: list[int], is_root: bool) -> Any:
    """The variance, or the standard deviation."""
    wide = _working_element(recorder, "MEAN", source.element)
    values = source if source.element == wide else source.astype(wide)
    centred = values - _folded(recorder, "MEAN", values, axes)
    variance = _folded(recorder, "MEAN", centred * centred, axes)
    result = np.sqrt(variance) if is_root else variance
    return result.astype(source.element) if source.element.is_float and source.element != wide else result


def _folded(recorder: Recorder, stem: str, source: Tensor, axes: list[int]) -> Any:
    """The stem is SUM, MAX, MIN or MEAN. The result keeps the axes, each with one element."""
    wide, fold = _working_element(recorder, stem, source.element), stem.replace("MEAN", "SUM")

    value: Any = source
    if isinstance(source, TileValue) and 2 * source.type._replace(element=wide).nbytes <= recorder.rules.largest_tile:
        for each in axes:
            value = _of_tile(fold, value, each == 1, wide)
    else:
        for each in axes:
            value = _of_array(recorder, fold, readable(recorder, value), each, wide)
        value = value if source.is_whole else value[...]

    if stem == "MEAN":
        count = math.prod(source.shape[each] for each in axes)
        value = value / (
            count if isinstance(count, int) else call(recorder, "TEXPANDS", count, shape=1, dtype="S64").astype(wide)
        )
    keeps_type = source.element.is_float or fold != "SUM"
    return value.astype(source.element) if keeps_type and value.element != source.element else value


def _working_element(recorder: Recorder, stem: str, element: ElementType) -> ElementType:
    """Sums of narrow types would soon overflow, or lose their later terms."""
    if stem in ("MAX", "MIN"):
        return find_element(recorder.isa, "U8") if element == BOOL else element
    if element.is_float or stem == "MEAN":
        return find_element(recorder.isa, "FP64" if element.bits == 64 else "FP32")
    return element if element.bits >= 32 else find_element(recorder.isa, "S32" if element.is_signed else "U32")


def _of_tile(stem: str, tile: TileValue, each_row: bool, wide: ElementType) -> TileValue:
    widened: TileValue = tile if tile.element == wide else tile.astype(wide)
    return widened._apply(f"T{'ROW' if each_row else 'COL'}{stem}")


def _of_array(recorder: Recorder, stem: str, source: Array, axis: int, wide: ElementType) -> Array:
    result = target = temporary(recorder, (*source.sizes[:axis], 1, *source.sizes[axis + 1 :]), wide)
    each_row = axis == source.ndim - 1
    if each_row:
        source, target = with_merged_rows(recorder, [source, target])
    else:
        order = [*(n for n in range(source.ndim - 1) if n != axis), axis, -1]
        source, target = source.transpose(order), target.transpose(order)
    *leading, rows, columns = (1,) * (2 - source.ndim) + source.sizes
    height, width = tile_shape(columns, wide.bits)
    kept, folded = ((rows, height), (columns, width))[:: 1 if each_row else -1]

    with each_index(recorder, leading) as index, strips(recorder, *kept) as across:

        def extents(along: Extent) -> list[Extent]:
            return [*index, across, along] if each_row else [*index, along, across]

        def partial(along: Extent) -> Any:
            return _of_tile(stem, source.part(extents(along)).load(), each_row, wide)

        running = partial(first_strip(recorder, *folded))
        if folded[0] > folded[1]:
            with strips(recorder, *folded, start=folded[1]) as along:
                running[:] = _JOINS[stem](running, partial(along))
        target.part(extents(Extent(0, 1))).store(running)
    return result
