"""The loops that cut whole arrays into tiles."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ptoref.kernel import ir
from ptoref.kernel.errors import here
from ptoref.kernel.indexing import Extent
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.scalars import ReadOnlyScalar, Scalar, compute
from ptoref.kernel.sizes import as_number
from ptoref.kernel.terms import Unknown

_TILE_BITS = 8 * 16 * 1024  # Four tiles of this size, on four PEs, fill the core.
_WIDEST = 256


def tile_shape(columns: int, bits: int) -> tuple[int, int]:
    """The rows and columns of the tiles for elementwise work whose widest element has these bits."""
    width = min(ir.power_of_two(columns), _WIDEST)
    return _TILE_BITS // max(bits, 32) // width, width


def first_strip(recorder: Recorder, length: int, size: int) -> Extent:
    if length <= size or not isinstance(length, ir.Ragged):
        return Extent(0, min(length, size))
    return Extent(0, ir.Ragged(size, compute(recorder, "min {0}, {1}", length.register, size)))


@contextmanager
def strips(recorder: Recorder, length: int, size: int, start: Scalar | int = 0) -> Iterator[Extent]:
    """Repeats its body for each strip from `start`, which is even. The last may be ragged."""
    is_known = isinstance(start, int) and not isinstance(length, ir.Ragged)
    if isinstance(start, int) and length - start <= size and (is_known or not start):
        yield Extent(start, length - start if start else length)
        return
    end = as_number(recorder, length)
    with counting(recorder, start, end, size) as at:
        if size == 1 or (is_known and not (length - start) % size):
            yield Extent(at, size)
        else:
            yield Extent(at, ir.Ragged(size, compute(recorder, "min {0}, {1}", (end - at).read(recorder), size)))


@contextmanager
def counting(recorder: Recorder, start: Scalar | int, end: Scalar | int, step: int) -> Iterator[Scalar]:
    """A loop whose body changes none of the user's scalars."""
    register = compute(recorder, "c.movr {0}", start.read(recorder) if isinstance(start, Scalar) else start)
    loop = ir.Loop(here())
    recorder.add(loop)
    recorder.open.append(loop.body)
    try:
        counter = ReadOnlyScalar(recorder, register, terms={Unknown(): 2 - step % 2})
        recorder.add(ir.Branch((counter >= end).read(recorder), here(), [ir.Break(here())]))
        yield counter
        recorder.add(ir.Compute("add {0}, {1}", (register, step), register, here()))
    finally:
        recorder.open.pop()


@contextmanager
def each_index(recorder: Recorder, sizes: Sequence[int]) -> Iterator[list[Extent]]:
    """Repeats its body for each element of the axes that come before a tile's."""
    with ExitStack() as loops:
        yield [loops.enter_context(strips(recorder, size, 1))._replace(is_slice=False) for size in sizes]
