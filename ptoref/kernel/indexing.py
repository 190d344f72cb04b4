"""What a subscript selects."""

from typing import Any, NamedTuple

from ptoref.kernel.errors import KernelError
from ptoref.kernel.recorder import Recorder, Value
from ptoref.kernel.scalars import Scalar, compute, integer, require, terms_of
from ptoref.kernel.sizes import as_number, as_size
from ptoref.kernel.terms import values_of


class Extent(NamedTuple):
    start: Scalar | int
    size: int
    is_slice: bool = True
    step: int = 1


def is_whole_axis(key: Any) -> bool:
    return key is Ellipsis or (isinstance(key, slice) and key.start is key.stop is key.step is None)


def select(recorder: Recorder, key: Any, shape: tuple[int, ...]) -> list[Extent]:
    """One extent for each axis."""
    keys = list(key) if isinstance(key, tuple) else [key]
    gap = next((n for n, each in enumerate(keys) if each is Ellipsis), len(keys))
    given = len(keys) - (gap < len(keys))
    if given > len(shape):
        raise KernelError(f"there are {given} subscripts for the shape {shape}")
    keys[gap : gap + 1] = [slice(None)] * (len(shape) - given)
    return [_extent(recorder, each, length) for each, length in zip(keys, shape, strict=True)]


def _extent(recorder: Recorder, key: Any, length: int) -> Extent:
    end = as_number(recorder, length)

    def position(value: Any, default: Any = None) -> Any:
        if value is None and default is not None:
            return default
        operand = integer(recorder, value)
        return value if not isinstance(operand, int) else end + operand if operand < 0 else operand

    if not isinstance(key, slice):
        return _within(recorder, Extent(position(key), 1, is_slice=False), length)
    if is_whole_axis(key):
        return Extent(0, length)
    step = 1 if key.step is None else checked_step(recorder, key.step)
    if step > 0:
        start = position(key.start, 0)
        distance = position(key.stop, end) - start
    else:
        start = position(key.start, end - 1)
        distance = start - position(key.stop, -1)
    count = distance if abs(step) == 1 else (distance + abs(step) - 1) // abs(step)
    size = as_size(recorder, count, -(-length // abs(step)))
    if size < 1:
        raise KernelError("the slice is empty")
    return _within(recorder, Extent(start, size, step=step), length)


def checked_step(recorder: Recorder, step: Any) -> int:
    if isinstance(step, Value) or integer(recorder, step) == 0:
        raise KernelError("the step must be a number other than zero, known before the run")
    return int(step)


def _within(recorder: Recorder, extent: Extent, length: int) -> Extent:
    span = (as_number(recorder, extent.size) - 1) * abs(extent.step) + 1
    lowest = extent.start if extent.step > 0 else extent.start - span + 1
    last = as_number(recorder, length) - span  # the greatest that `lowest` may be
    if isinstance(last, Scalar):
        if recorder.check_bounds:
            holds = (lowest <= last) & (lowest >= 0 if isinstance(lowest, Scalar) else int(lowest >= 0))
            require(recorder, holds.read(recorder), f"a subscript is out of bounds for an axis of {length}")
    elif not isinstance(lowest, Scalar):
        if not 0 <= lowest <= last:
            raise KernelError(f"{lowest}:{lowest + span} is out of bounds for an axis of {length}")
    elif last < 0:
        raise KernelError(f"a slice of {span} is out of bounds for an axis of {length}")
    elif recorder.check_bounds and not _is_surely_within(lowest, last):
        is_within = compute(recorder, "cmp.geu {0}, {1}", last, lowest.read(recorder))
        starts = f"0 to {last}" if extent.step > 0 else f"{span - 1} to {length - 1}"
        require(recorder, is_within, f"a subscript is out of bounds: on an axis of {length}, it must start at {starts}")
    return extent


def _is_surely_within(start: Scalar, last: int) -> bool:
    values = values_of(terms_of(start))
    return values is not None and values[0] >= 0 and values[-1] <= last
