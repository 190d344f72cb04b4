"""What a subscript selects. Where a window starts may depend on data, but its size may not."""

from typing import Any, NamedTuple

from ptoref.kernel import ir
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.scalars import Scalar, combined, compute, constant_of, integer, terms_of


class Extent(NamedTuple):
    start: Scalar | int
    size: int
    is_slice: bool


def select(recorder: Recorder, key: Any, shape: tuple[int, ...]) -> list[Extent]:
    """One extent for each axis."""
    keys = list(key) if isinstance(key, tuple) else [key]
    gap = next((n for n, each in enumerate(keys) if each is Ellipsis), len(keys))
    given = len(keys) - (gap < len(keys))
    if given > len(shape):
        raise KernelError(f"there are {given} subscripts for the shape {shape}")
    keys[gap : gap + 1] = [slice(None)] * (len(shape) - given)
    extents = [_extent(recorder, each, length) for each, length in zip(keys, shape, strict=True)]
    for extent, length in zip(extents, shape, strict=True):
        _require_within(recorder, extent, length)
    return extents


def _extent(recorder: Recorder, key: Any, length: int) -> Extent:
    def position(value: Any, default: int = 0) -> Scalar | int:
        operand = default if value is None else integer(recorder, value)
        return operand + length * (operand < 0) if isinstance(operand, int) else value

    if not isinstance(key, slice):
        integer(recorder, key)
        return Extent(position(key), 1, is_slice=False)
    if key.step is not None:
        raise KernelError("a slice cannot have a step")
    start, stop = position(key.start), position(key.stop, length)
    size = constant_of(combined(terms_of(stop), terms_of(start), -1))
    if size is None:
        raise KernelError("the size of a slice must not depend on the run; write it as `start : start + size`")
    if size < 1:
        raise KernelError("the slice is empty")
    return Extent(start, size, is_slice=True)


def _require_within(recorder: Recorder, extent: Extent, length: int) -> None:
    start, last = extent.start, length - extent.size
    if not isinstance(start, Scalar):
        if not 0 <= start <= last:
            raise KernelError(f"{start}:{start + extent.size} is out of bounds for an axis of {length}")
    elif last < 0:
        raise KernelError(f"a slice of {extent.size} is out of bounds for an axis of {length}")
    elif recorder.check_bounds and not _is_surely_within(start, last):
        holds = compute(recorder, "cmp.geu {0}, {1}", last, start.read(recorder))
        complaint = f"a subscript is out of bounds: on an axis of {length}, it must start at 0 to {last}"
        recorder.add(ir.Compute("assert {0}", (holds,), None, here(), complaint))


def _is_surely_within(start: Scalar, last: int) -> bool:
    lowest = highest = 0
    for unknown, multiple in start.terms.items():
        values = range(1, 2) if unknown is None else unknown.values
        if not values:
            return False
        ends = multiple * values[0], multiple * values[-1]
        lowest, highest = lowest + min(ends), highest + max(ends)
    return lowest >= 0 and highest <= last
