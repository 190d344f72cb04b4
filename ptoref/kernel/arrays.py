"""Arrays in the machine's memory, and views of them. Reading a slice loads a tile, and assigning to one stores it."""

import copy
import math
from collections.abc import Container, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptoref.kernel import ir
from ptoref.kernel.capacity import fits_a_tile, new_tile
from ptoref.kernel.elements import BOOL, ElementType, find_element
from ptoref.kernel.errors import KernelError, here
from ptoref.kernel.indexing import Extent, select
from ptoref.kernel.operands import Addressable, SharedSource
from ptoref.kernel.recorder import Recorder
from ptoref.kernel.scalars import Scalar, compute, element_bits, terms_of
from ptoref.kernel.sizes import as_number, as_size, checked_shape
from ptoref.kernel.storage import Storage, pages_of
from ptoref.kernel.tiles import SIZE_LETTERS, TileValue, as_tile, call, load_scalar

_MOST_GATHERED = 4096  # the elements of one MGATHER, whose tile of offsets must fit in the core too


def temporary(recorder: Recorder, sizes: tuple[int, ...], element: ElementType) -> "Array":
    array = Array(recorder, recorder.temporary(tuple(map(int, sizes)), element))
    return array._with(sizes, array.strides)


def constant(recorder: Recorder, values: NDArray[Any]) -> "Array":
    storage = recorder.temporary(checked_shape(values.shape), find_element(recorder.isa, values.dtype))
    storage.content, storage.copies = pages_of(recorder.isa, values, storage.element), 1
    return Array(recorder, storage)


def stored(recorder: Recorder, tile: TileValue) -> "Array":
    """A copy of the tile in memory."""
    array = temporary(recorder, tile.sizes, tile.element)
    array.store(tile)
    return array


def with_merged_rows(recorder: Recorder, arrays: Sequence["Array"]) -> list["Array"]:
    """Views with fewer axes, of arrays that broadcast to the first. Larger tiles then cover them in fewer steps.

    The axis before the rows joins the rows if, in each array, its parts lie one after another or both are broadcast.
    """
    views = [each._with_rank(arrays[0].ndim) for each in arrays]
    while views[0].ndim > 2 and not isinstance(rows := views[0].sizes[-2], ir.Ragged):
        parts = views[0].sizes[-3]
        varying = [each for each in views if each.sizes[-3:-1] != (1, 1)]
        if rows == 1 or parts == 1:
            break
        if any(1 in each.sizes[-3:-1] or each.strides[-3] != rows * each.strides[-2] for each in varying):
            break
        merged = as_size(recorder, as_number(recorder, parts) * rows, parts * rows)
        views = [
            each._with(
                (*each.sizes[:-3], 1 if each.sizes[-2] == 1 else merged, each.sizes[-1]),
                (*each.strides[:-3], *each.strides[-2:]),
            )
            for each in views
        ]
    return views if views[0].ndim < arrays[0].ndim else list(arrays)


def _dense_strides(sizes: Sequence[int], element: ElementType) -> tuple[int, ...]:
    row = 8 * element.row_bytes(sizes[-1])
    return *(row * math.prod(sizes[axis + 1 : -1]) for axis in range(len(sizes) - 1)), element.bits


class Array(Addressable):
    """`at`, `T`, `reshape` and `view` give views of the same memory."""

    def __init__(self, recorder: Recorder, storage: Storage) -> None:
        super().__init__(recorder, storage.element, storage.shape)
        self._scope = recorder.open[0]
        self.storage = storage
        self.name = storage.name
        self.strides = _dense_strides(storage.shape, storage.element)  # in bits
        self._base: ir.Register | None = None  # an address, if the run computes one; otherwise the symbol
        self._offset = 0  # in bytes

    def __repr__(self) -> str:
        return f"<array{f' {self.name}:' * (self.name[0] != '_')} {'x'.join(map(str, self.sizes))} {self.element}>"

    def __len__(self) -> int:
        length: int = self.shape[0]
        return length

    @property
    def nbytes(self) -> int:
        return self.storage.nbytes

    @property
    def place(self) -> object:
        """Equal for views that surely have the same elements in the same order."""
        axes = [(size, stride) for size, stride in zip(self.sizes, self.strides, strict=True) if size != 1]
        return self.storage, self._base, self._offset, self.element.bits, axes, self.sizes[-1] == 1

    def is_all_of(self, storage: Storage) -> bool:
        whole = Array(self._recorder, storage)
        return (self.place, self.sizes, self.element) == (whole.place, whole.sizes, whole.element)

    def _subscript(self, key: Any) -> Any:
        extents = select(self._recorder, key, self.sizes)
        if not any(extent.is_slice for extent in extents):
            return load_scalar(self._recorder, self._element_address(extents), self.element)
        window = self.window(extents)
        return window.load() if window.is_one_tile else window.copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        recorder = self._recorder
        extents = select(recorder, key, self.sizes)
        if any(extent.is_slice for extent in extents):
            self.window(extents)._assign(value)
        else:
            operands = element_bits(recorder, value, self.element), self._element_address(extents)
            recorder.add(ir.Compute(f"s{SIZE_LETTERS[self.element.bits]}i {{0}}, [{{1}}, 0]", operands, None, here()))
            recorder.note_write(self.storage)

    @property
    def at(self) -> "_Views":
        """`a.at[i, :, 8:16]` is a view, where `a[i, :, 8:16]` is a copy."""
        return _Views(self)

    @property
    def T(self) -> "Array":
        return self._with(self.sizes[::-1], self.strides[::-1])

    def transpose(self, *axes: Any) -> "Array":
        order = np.ravel(axes).tolist() if axes else list(range(self.ndim))[::-1]
        if sorted(axis + self.ndim * (axis < 0) for axis in order) != list(range(self.ndim)):
            raise KernelError(f"{order} does not name each axis of {self!r} once")
        return self._with([self.sizes[axis] for axis in order], [self.strides[axis] for axis in order])

    def copy(self) -> Any:
        return self._recorder.library.copied(self._recorder, self)

    def reshape(self, *shape: Any) -> "Array":
        """A view if the elements lie in order, and otherwise a copy."""
        sizes = self._new_sizes(shape[0] if len(shape) == 1 and isinstance(shape[0], tuple | list) else shape)
        dense = zip(self.sizes, self.strides, _dense_strides(self.sizes, self.element), strict=True)
        if any(size != 1 and stride != wanted for size, stride, wanted in dense):
            return self.copy().in_memory().reshape(*shape)  # type: ignore[no-any-return]
        if self.element.bits < 8 and sizes[-1] != self.sizes[-1] and (sizes[-1] | self.sizes[-1]) % 2:
            raise KernelError(f"the elements of {self!r} are packed in pairs, so its rows must stay even")
        return self._with(sizes, _dense_strides(sizes, self.element))

    def view(self, dtype: Any) -> "Array":
        """The same bits as another type. If its width differs, so does the last axis."""
        element, (*sizes, columns) = find_element(self._recorder.isa, dtype), self.sizes
        if element == BOOL != self.element:
            raise KernelError("not all bits are a bool; .astype(bool) converts")
        stride = self.strides[-1]
        if element.bits != self.element.bits:
            is_dense = not isinstance(columns, ir.Ragged) and (columns == 1 or stride == self.element.bits)
            if not is_dense or columns * self.element.bits % element.bits:
                raise KernelError(f"the rows of {self!r} must be dense, of a known length, and whole in {element}")
            columns, stride = columns * self.element.bits // element.bits, element.bits
        view = self._with((*sizes, columns), (*self.strides[:-1], stride))
        view.element = element
        return view

    def address(self) -> ir.Operand:
        self._require_visible(self._recorder)
        if self._base:
            return compute(self._recorder, "add {0}, {1}", self._base, self._offset) if self._offset else self._base
        return f"{self.name} + {self._offset}" if self._offset else self.name

    def window(self, extents: Sequence[Extent]) -> "Array":
        """A view of the extents. If at most one before the last is a slice, the view has the two axes of a tile."""
        view = self._select([*extents[:-1], extents[-1]._replace(is_slice=True)])
        if view.ndim == 1:
            return view._with((1, *view.sizes), (0, *view.strides))
        return view if view.ndim == 2 else self._select(extents)

    def part(self, extents: Sequence[Extent]) -> "Array":
        """The window that supplies these extents of a larger shape, to which this array broadcasts."""
        pairs = zip(self.sizes, extents[len(extents) - self.ndim :], strict=True)
        return self.window([Extent(0, 1, extent.is_slice) if size == 1 else extent for size, extent in pairs])

    def leaves(self) -> Iterator["Array"]:
        yield self

    @property
    def is_one_tile(self) -> bool:
        if self.ndim != 2 or not fits_a_tile(self._recorder.rules, kind := ir.TileType(self.element, *self.sizes)):
            return False
        if self.has_dense_rows:
            return True
        if self.T.has_dense_rows:
            return 2 * kind.nbytes <= self._recorder.rules.largest_tile
        return kind.height * kind.width <= _MOST_GATHERED

    @property
    def has_dense_rows(self) -> bool:
        return self.sizes[-1] == 1 or self.strides[-1] == self.element.bits

    def load(self) -> TileValue:
        recorder = self._recorder
        if self.has_dense_rows:
            tile = new_tile(self._recorder.rules, ir.TileType(self.element, *self.sizes))
            recorder.add(ir.load(tile, self.address(), self.row_stride, here()))
            return TileValue(recorder, tile)
        if self.T.has_dense_rows:
            return self.T.load().T
        return call(recorder, "MGATHER", self, self._offsets())  # type: ignore[no-any-return]

    def store(self, tile: TileValue) -> None:
        recorder = self._recorder
        if self.has_dense_rows:
            recorder.add(ir.store(tile.read(recorder), self.address(), self.row_stride, here()))
        elif self.T.has_dense_rows:
            self.T.store(tile.T)
        else:
            call(recorder, "MSCATTER", self, tile, self._offsets())

    @property
    def row_stride(self) -> int:
        return self._in_bytes(self.strides[0]) if self.sizes[0] != 1 else 0

    def _offsets(self) -> TileValue:
        """The offset of each element in bytes, for a gather or a scatter."""
        strides = [self._in_bytes(stride) for stride in self.strides]
        if sum(abs(stride) * size for stride, size in zip(strides, self.sizes, strict=True)) >> 31:
            raise KernelError(f"a slice with a step in its last axis must lie within 2 GiB, and {self!r} does not")
        down, across = (
            call(self._recorder, "TCI", shape=size, dtype="S32") * stride
            for size, stride in zip(self.sizes, strides, strict=True)
        )
        return down.T + across  # type: ignore[no-any-return]

    def _assign(self, value: Any) -> "Array":
        library = self._recorder.library
        value = library.operand(self._recorder, value)
        if isinstance(value, SharedSource):
            value.store(self)
        elif self.is_one_tile and not getattr(value, "is_whole", False):
            self.store(as_tile(self._recorder, value, ir.TileType(self.element, *self.sizes)))
        else:
            library.assign(self._recorder, self, value)
        self._recorder.note_write(self.storage)
        return self

    def _with(self, sizes: Sequence[int], strides: Sequence[int]) -> "Array":
        self._require_visible(self._recorder)
        view = copy.copy(self)
        view.sizes, view.strides, view.kept_axes = tuple(sizes), tuple(strides), ()
        if any(isinstance(size, ir.Ragged) for size in sizes):
            view._scope, view._site = self._recorder.open[-1], here()
        return view

    def without_axes(self, axes: Container[int]) -> "Array":
        """A view without these axes, which have one element each. If no axis would be left, it has one of those."""
        kept = [pair for axis, pair in enumerate(zip(self.sizes, self.strides, strict=True)) if axis not in axes]
        return self._with(*zip(*kept or [(1, self.element.bits)], strict=True))

    def _with_rank(self, ndim: int) -> "Array":
        """Adds or drops leading axes of one element."""
        return self._with(((1,) * ndim + self.sizes)[-ndim:], ((0,) * ndim + self.strides)[-ndim:])

    def _select(self, extents: Sequence[Extent]) -> "Array":
        recorder, axes = self._recorder, list(zip(extents, self.strides, strict=True))
        kept = [(extent.size, extent.step * stride) for extent, stride in axes if extent.is_slice]
        view = self._with(*zip(*kept or [(1, self.element.bits)], strict=True))
        for (start, *_), stride in axes:
            if stride % 8 and not any(multiple % 2 for multiple in terms_of(start).values()):
                start, stride = start >> 1, 2 * stride
            if isinstance(start, Scalar):
                base = view._base or self.name
                view._base = compute(recorder, "madd {0}, {1}, {2}", start.read(recorder), self._in_bytes(stride), base)
                view._scope, view._site = recorder.open[-1], here()
            else:
                view._offset += self._in_bytes(start * stride)
        return view

    def _in_bytes(self, bits: int) -> int:
        if bits % 8:
            raise KernelError(
                f"the elements of {self!r} are packed in pairs; start a slice at twice some number, and keep rows dense"
            )
        return bits // 8

    def _element_address(self, extents: list[Extent]) -> ir.Operand:
        if self.element.bits < 8:
            raise KernelError(f"the elements of {self!r} are packed; take a slice")
        return self._select(extents).address()

    def _new_sizes(self, shape: Sequence[Any]) -> tuple[int, ...]:
        """Only the first axis may be ragged, and then the new one is -1."""
        gaps = [axis for axis, size in enumerate(shape) if not isinstance(size, Scalar) and size == -1]
        others = [size for axis, size in enumerate(shape) if axis not in gaps[:1]]
        if any(isinstance(size, ir.Ragged) for size in self.sizes):
            known, row = math.prod(checked_shape(others or 1)), math.prod(self.sizes[1:])
            if gaps != [0] or row % known or any(isinstance(size, ir.Ragged) for size in self.sizes[1:]):
                raise KernelError(f"{self!r} is ragged: only its first axis may be, and -1 must split that into more")
            first = as_size(self._recorder, as_number(self._recorder, self.sizes[0]) * (row // known))
            return self.sizes[0] if row == known else first, *others
        missing = math.prod(self.sizes) // math.prod(checked_shape(others or 1))
        sizes = tuple(missing if axis in gaps else int(size) for axis, size in enumerate(shape))
        if not sizes or math.prod(sizes) != math.prod(self.sizes):
            raise KernelError(f"{self!r} cannot take the shape {tuple(shape)}")
        return sizes


class _Views:
    def __init__(self, array: Array) -> None:
        self._array = array

    def __getitem__(self, key: Any) -> Array:
        array, keys = self._array, key if isinstance(key, tuple) else (key,)
        given = tuple(each for each in keys if each is not None)
        extents = select(array._recorder, given, array.sizes)
        view = array._select(extents)
        if len(given) == len(keys):
            return view

        # Each None adds an axis of one element, after those that the keys before it have left.
        axes = list(zip(view.sizes, view.strides, strict=True)) if any(each.is_slice for each in extents) else []
        place = 0
        for each in keys:
            if each is None:
                axes.insert(place, (1, array.element.bits))
            place += array.ndim - len(given) + 1 if each is Ellipsis else each is None or isinstance(each, slice)
        return view._with(*zip(*axes, strict=True))

    def __setitem__(self, key: Any, value: Any) -> None:
        self[key][...] = value
